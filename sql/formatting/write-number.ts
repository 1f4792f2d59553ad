// to_char for numbers.
import {
  abs,
  compareDecimals,
  decimal,
  isFinite,
  round,
  subtract,
  truncate,
  type Decimal,
} from "../numeric/decimal.js";
import { absExact, digitCount, remainderExact, shiftDigits } from "../numeric/exact.js";
import { decimalToNumber, formatDecimal, formatScaled } from "../numeric/formats.js";
import type { NumberPattern, NumberTemplate } from "./number-template.js";
import { inCaseOf, MAX_ROMAN, ordinalSuffix, toRoman } from "./template.js";

const ROMAN_WIDTH = 15;

/** Fills the template's places, from left to right, with a number's digits and point. */
class NumberWriter {
  readonly #digits: string;
  readonly #fill: boolean;
  /** How many places come before the first digit. */
  readonly #padding: number;
  /** With FM, the index of the last digit to show, which is the point itself when only zeros follow it. */
  readonly #lastShown: number | undefined;
  /** A lone zero before the point is not shown. */
  readonly #hidesZero: boolean;
  /** The place after which a trailing sign goes. */
  readonly #finalPlace: number;
  /** What goes just before the first digit, until it has been written. */
  #leadingSign: string;
  #place = 0;
  #afterDigit = false;

  constructor(
    private readonly template: NumberTemplate,
    digits: string,
    private readonly isNegative: boolean,
  ) {
    const { wholePlaces, fractionPlaces, has } = template;
    const wholeDigits = digits.includes(".") ? digits.indexOf(".") : digits.length;
    this.#digits =
      wholeDigits > wholePlaces ? `${"#".repeat(wholePlaces)}.${"#".repeat(fractionPlaces)}` : digits;
    this.#fill = has.has("FM");
    this.#padding = Math.max(0, wholePlaces - wholeDigits);
    this.#hidesZero =
      template.firstZeroPlace === Infinity && this.#digits.startsWith("0") && fractionPlaces > 0;
    this.#lastShown = this.#fill && has.has(".") ? this.#findLastShown() : undefined;
    this.#finalPlace = wholePlaces + fractionPlaces - (has.has(".") ? 0 : 1);
    this.#leadingSign = this.#chooseLeadingSign();
  }

  #findLastShown(): number | undefined {
    if (!this.#digits.includes(".")) return undefined;
    const lastZeroPlace = Math.min(this.#digits.length - 1, this.template.zeroPlaces - this.#padding);
    return Math.max(this.#digits.replace(/0+$/, "").length - 1, lastZeroPlace);
  }

  get #blank(): string {
    return this.#fill ? "" : " ";
  }

  get #sign(): string {
    return this.isNegative ? "-" : "+";
  }

  #chooseLeadingSign(): string {
    const { has, anchoredSign } = this.template;
    if (anchoredSign) return anchoredSign === "before" ? this.#sign : "";
    if (has.has("MI") || has.has("SG")) return "";
    return !this.isNegative ? this.#blank : has.has("PR") ? "<" : "-";
  }

  #trailingSign(): string {
    if (this.template.has.has("PR")) return this.isNegative ? ">" : this.#blank;
    return this.template.anchoredSign === "after" ? this.#sign : "";
  }

  #digitAt(index: number, isZeroPlace: boolean): string {
    const digit = this.#digits.charAt(index);
    if (digit === ".") return digit;
    if (index > (this.#lastShown ?? Infinity) && !isZeroPlace) return "";
    if (index === 0 && this.#hidesZero) return this.#endsAtPoint ? "0" : this.#blank;
    this.#afterDigit = true;
    return digit;
  }

  get #endsAtPoint(): boolean {
    return this.#lastShown !== undefined && this.#digits[this.#lastShown] === ".";
  }

  #writePlace(isZeroPlace: boolean): string {
    const place = this.#place++;
    const index = place - this.#padding;
    const showsZero = index < 0 && place >= this.template.firstZeroPlace;
    let text = "";
    if ((index >= 0 || showsZero) && (index > 0 || !this.#hidesZero || this.#endsAtPoint)) {
      text = this.#leadingSign;
      this.#leadingSign = "";
    }
    this.#afterDigit = showsZero;
    text += index >= 0 ? this.#digitAt(index, isZeroPlace) : showsZero ? "0" : this.#blank;
    return place === this.#finalPlace ? text + this.#trailingSign() : text;
  }

  write({ name, spelling }: NumberPattern): string {
    switch (name) {
      case "9":
      case "0":
      case ".":
        return this.#writePlace(name === "0");
      case ",":
        return this.#afterDigit ? "," : this.#blank;
      case "L":
        return " ";
      case "MI":
        return this.isNegative ? "-" : this.#blank;
      case "PL":
        return this.isNegative ? this.#blank : "+";
      case "SG":
        return this.#sign;
      case "TH":
        if (this.isNegative || this.template.has.has(".") || this.#digits.includes("#")) return "";
        return inCaseOf(spelling, ordinalSuffix(this.#digits));
      default:
        return "";
    }
  }
}

function fillTemplate(template: NumberTemplate, write: (pattern: NumberPattern) => string): string {
  let text = "";
  for (const item of template.items) text += item.kind === "literal" ? item.text : write(item);
  return text;
}

function writeDigits(template: NumberTemplate, digits: string, isNegative: boolean): string {
  const writer = new NumberWriter(template, digits, isNegative);
  return fillTemplate(template, (pattern) => writer.write(pattern));
}

/** What a template makes of all numbers of one shape: stretches of their digits, each after some fixed text. */
type Layout = readonly Readonly<{ text: string; start: number; end: number }>[];

const MAX_LAID_OUT_DIGITS = 32;
/** Stands for a digit. No text holds it. */
const ANY_DIGIT = "\0";
const layouts = new WeakMap<NumberTemplate, Map<number, Layout>>();

/** Only the digits from `start` to `end` vary. */
function layoutOf(
  template: NumberTemplate,
  digits: string,
  isNegative: boolean,
  start: number,
  end: number,
): Layout {
  const masked =
    digits.slice(0, start) + digits.slice(start, end).replace(/\d/g, ANY_DIGIT) + digits.slice(end);
  const layout: { text: string; start: number; end: number }[] = [];
  let place = -1;
  for (const text of writeDigits(template, masked, isNegative).split(ANY_DIGIT)) {
    place = masked.indexOf(ANY_DIGIT, place + 1);
    const last = layout.at(-1);
    if (text === "" && last?.end === place) last.end++;
    else layout.push({ text, start: place, end: place + 1 });
  }
  // Nothing was cut out after the last part.
  layout.at(-1)!.end--;
  return layout;
}

/** Apart from TH, a template looks only at how many digits there are, and at the zeros at either end. */
function writeByLayout(template: NumberTemplate, digits: string, isNegative: boolean): string {
  if (template.has.has("TH")) return writeDigits(template, digits, isNegative);
  const start = digits[0] === "0" ? 1 : 0;
  let end = digits.length;
  while (end > start && digits[end - 1] === "0") end--;
  const shape = ((digits.length * MAX_LAID_OUT_DIGITS + end) * 2 + start) * 2 + Number(isNegative);
  let known = layouts.get(template);
  if (!known) layouts.set(template, (known = new Map()));
  let layout = known.get(shape);
  if (!layout) known.set(shape, (layout = layoutOf(template, digits, isNegative, start, end)));
  let written = "";
  for (const part of layout) written += part.text + digits.slice(part.start, part.end);
  return written;
}

function writeRoman(template: NumberTemplate, value: Decimal): string {
  const whole = isFinite(value) ? decimalToNumber(round(value)) : 0;
  const numeral = whole >= 1 && whole <= MAX_ROMAN ? toRoman(whole) : "#".repeat(ROMAN_WIDTH);
  const padded = numeral.padStart(template.has.has("FM") ? 0 : ROMAN_WIDTH);
  return fillTemplate(template, ({ name, spelling }) => (name === "RN" ? inCaseOf(spelling, padded) : ""));
}

function writeScientific({ wholePlaces, fractionPlaces }: NumberTemplate, value: Decimal): string {
  if (!isFinite(value)) return ` ${"#".repeat(wholePlaces)}.${"#".repeat(fractionPlaces + 4)}`;
  const lessOne = value.unscaled === 0 ? 0 : digitCount(value.unscaled) - 1;
  const exponent = value.unscaled === 0 ? 0 : lessOne - value.scale;
  const significand = formatScaled(
    shiftDigits(absExact(value.unscaled), fractionPlaces - lessOne),
    fractionPlaces,
  );
  const power = (exponent < 0 ? "-" : "+") + String(Math.abs(exponent)).padStart(2, "0");
  return `${value.unscaled < 0 ? "-" : " "}${significand}e${power}`;
}

function roundHalfToEven(value: Decimal, places: number): Decimal {
  const [away, toward] = [round(value, places), truncate(value, places)];
  const isHalfway = compareDecimals(subtract(away, value), subtract(value, toward)) === 0;
  return isHalfway && remainderExact(toward.unscaled, 2) === 0 ? toward : away;
}

/** A float shows no more than its `significantDigits`, unless its whole part has more. */
export function writeNumber(template: NumberTemplate, value: Decimal, significantDigits = Infinity): string {
  if (template.has.has("RN")) return writeRoman(template, value);
  if (template.has.has("EEEE")) return writeScientific(template, value);
  const isFloat = significantDigits !== Infinity;
  const shifted = isFinite(value) ? decimal(shiftDigits(value.unscaled, template.shift), value.scale) : value;
  const room = isFloat ? significantDigits - formatDecimal(abs(round(shifted))).length : Infinity;
  const shape =
    room < template.fractionPlaces ? { ...template, fractionPlaces: Math.max(0, room) } : template;
  const shown = (isFloat && isFinite(value) ? roundHalfToEven : round)(shifted, shape.fractionPlaces);
  const digits = formatDecimal(abs(shown));
  const isNegative = (isFloat ? value : shown).unscaled < 0;
  const hasLayout = shape === template && isFinite(value) && digits.length < MAX_LAID_OUT_DIGITS;
  return (hasLayout ? writeByLayout : writeDigits)(shape, digits, isNegative);
}
