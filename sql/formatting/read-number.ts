// to_number. Each pattern consumes about one character, and whatever is no digit, point or sign is passed over.
import { SqlError, SqlState } from "../core/errors.js";
import { decimal, multiply, type Decimal } from "../numeric/decimal.js";
import { parseDecimal } from "../numeric/formats.js";
import { raise } from "../numeric/transcendental.js";
import { numeric, numericTypmod } from "../types/numeric.js";
import type { NumberPatternName, NumberTemplate } from "./number-template.js";
import { fromRoman } from "./template.js";

const isDigit = (character: string | undefined): boolean => /^\d$/.test(character ?? "");
const isSign = (character: string | undefined): character is "+" | "-" =>
  character === "+" || character === "-";

class NumberReader {
  #position = 0;
  #sign: string | undefined;
  #whole = "";
  #fraction: string | undefined;

  constructor(
    private readonly characters: readonly string[],
    private readonly template: NumberTemplate,
  ) {}

  get #next(): string | undefined {
    return this.characters[this.#position];
  }

  get #hasDigits(): boolean {
    return this.#whole !== "" || Boolean(this.#fraction);
  }

  read(): string {
    for (const item of this.template.items) {
      if (this.#next === undefined) break;
      if (item.kind === "literal") this.#position++;
      else this.#readPattern(item.name);
    }
    return `${this.#sign ?? " "}${this.#whole}${this.#fraction ? `.${this.#fraction}` : ""}`;
  }

  #readPattern(name: NumberPatternName): void {
    if (name === "9" || name === "0" || name === ".") this.#readPlace(name !== ".");
    else if (name === "," && this.#next === "," && !this.template.has.has("FM")) this.#position++;
    else if (name === "L") this.#skipDecoration(1);
    else if (name === "TH" && !this.template.has.has(".")) this.#skipDecoration(2);
    else if (name === "MI") this.#readSign("-");
    else if (name === "PL") this.#readSign("+");
    else if (name === "SG") this.#readSign("+-");
    else if (name === "RN") this.#readRoman();
  }

  #skipDecoration(count: number): void {
    for (let left = count; left > 0 && /^[^\d.,+-]/.test(this.#next ?? ""); left--) this.#position++;
  }

  #readSign(allowed: string): void {
    if (allowed.includes(this.#next!)) this.#sign = this.characters[this.#position++];
    else this.#skipDecoration(1);
  }

  #readRoman(): void {
    const [text, numeral] = /^\s*([IVXLCDM]*)/.exec(
      this.characters.slice(this.#position).join("").toUpperCase(),
    )!;
    const value = fromRoman(numeral);
    if (value === undefined) throw new SqlError(SqlState.invalidTextRepresentation, "invalid Roman numeral");
    this.#whole = String(value);
    this.#position += text.length;
  }

  #readPlace(isDigitPlace: boolean): void {
    const { has, anchoredSign, fractionPlaces } = this.template;
    if (this.#next === " ") this.#position++;
    if (
      isDigitPlace &&
      !this.#sign &&
      !this.#hasDigits &&
      (isSign(this.#next) || (this.#next === "<" && has.has("PR")))
    ) {
      this.#sign = this.characters[this.#position++] === "+" ? "+" : "-";
    }
    const character = this.characters[this.#position++];
    if (isDigit(character)) {
      if (this.#fraction === undefined) this.#whole += character;
      else if (this.#fraction.length < fractionPlaces) this.#fraction += character;
      else return;
    } else if (character === "." && has.has(".") && this.#fraction === undefined) this.#fraction = "";
    else {
      const hasFreeSign = has.has("MI") || has.has("PL") || has.has("SG");
      if (hasFreeSign && this.#hasDigits && isSign(character)) this.#sign ??= character;
      return;
    }
    if (anchoredSign && !this.#sign && this.#hasDigits && isSign(this.#next)) {
      this.#sign = this.characters[this.#position++];
    }
  }
}

export function readNumber(text: string, template: NumberTemplate): Decimal {
  if (template.has.has("EEEE"))
    throw new SqlError(SqlState.featureNotSupported, '"EEEE" not supported for input');
  const value = parseDecimal(new NumberReader(Array.from(text), template).read());
  if (template.has.has("RN")) return value;
  numeric.modifier!.apply(value, numericTypmod(template.wholePlaces + value.scale, value.scale), false);
  if (template.shift === 0) return value;
  return multiply(value, raise(decimal(10), decimal(-template.shift)));
}
