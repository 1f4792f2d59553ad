// Reads intervals: PostgreSQL's `1 year 2 mons ago`, the SQL standard's `1-2 3 4:05:06`, and ISO 8601's `P1Y2M`.
import type { Environment } from "../../core/environment.js";
import { canonicalInteger, type Integer } from "../../core/value.js";
import { addExact, multiplyExact, negateExact } from "../../numeric/exact.js";
import {
  exactOfWhole,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  roundHalfEven,
  timeOfClock,
} from "../instant.js";
import { fieldRangeOf, intervalModifier } from "../interval-modifier.js";
import {
  DAYS_PER_MONTH,
  extremeSign,
  fitsInt4,
  fitsInt8,
  infiniteInterval,
  intervalOverflow,
  type Interval,
} from "../interval.js";
import { unitNamed, type Unit } from "../units.js";
import { keywordNamed } from "./keywords.js";
import { Complaints, matchAt, readClock, tokenize, type Token } from "./tokens.js";

type Total = "years" | "months" | "days" | "micros";

const UNIT_SIZES: Partial<Record<Unit, readonly [Total, number]>> = {
  microsecond: ["micros", 1],
  millisecond: ["micros", 1000],
  second: ["micros", MICROS_PER_SECOND],
  minute: ["micros", MICROS_PER_MINUTE],
  hour: ["micros", MICROS_PER_HOUR],
  day: ["days", 1],
  week: ["days", 7],
  month: ["months", 1],
  year: ["years", 1],
  decade: ["years", 10],
  century: ["years", 100],
  millennium: ["years", 1000],
};

/** Adds up quantities, refusing any step that overflows. */
class IntervalSum {
  readonly #totals: Record<Total, Integer> = { years: 0, months: 0, days: 0, micros: 0 };

  constructor(readonly complaints: Complaints) {}

  #addWhole(total: Total, amount: Integer): void {
    const fits = total === "micros" ? fitsInt8 : fitsInt4;
    this.#totals[total] = addExact(this.#totals[total], amount);
    if (!fits(amount) || !fits(this.#totals[total])) throw this.complaints.fieldOverflow();
  }

  /** A fraction of a year is rounded to months; that of any other unit spills into days and time. */
  #addFraction(total: Total, amount: number): void {
    if (total === "years") this.#addWhole("months", roundHalfEven(amount * 12));
    else if (total === "months") this.#addFraction("days", amount * DAYS_PER_MONTH);
    else if (total === "days") {
      this.#addWhole("days", Math.trunc(amount) + 0);
      this.#addFraction("micros", (amount % 1) * MICROS_PER_DAY);
    } else this.#addWhole("micros", Math.trunc(amount) + roundHalfEven(amount % 1) + 0);
  }

  add(unit: Unit, whole: Integer, fraction = 0): void {
    const size = UNIT_SIZES[unit];
    if (!size) throw this.complaints.badFormat();
    this.#addWhole(size[0], multiplyExact(whole, size[1]));
    if (fraction !== 0) this.#addFraction(size[0], fraction * size[1]);
  }

  negate(): void {
    for (const total of ["years", "months", "days", "micros"] as const) {
      const amount = negateExact(this.#totals[total]);
      this.#totals[total] = 0;
      this.#addWhole(total, amount);
    }
  }

  finish(): Interval {
    const months = Number(this.#totals.years) * 12 + Number(this.#totals.months);
    if (!fitsInt4(months)) throw intervalOverflow();
    const interval = { months, days: Number(this.#totals.days), micros: this.#totals.micros };
    return extremeSign(interval) === 0 ? interval : infiniteInterval(months);
  }
}

const wholeOf = (digits: string): Integer =>
  digits.length <= 15 ? Number(digits) : canonicalInteger(BigInt(digits));

/** Reads from right to left, since a unit follows its number. */
class TraditionalReader {
  readonly #seen = new Set<Unit>();
  /** The unit of the next number. After `ago` there is none. */
  #unit: Unit | undefined;
  #awaitsNumber = false;
  readonly #minutesFirst: boolean;
  /** In the SQL standard, a single leading minus applies to every field. */
  readonly #allNegative: boolean;

  constructor(
    private readonly tokens: readonly Token[],
    private readonly sum: IntervalSum,
    typmod: number,
    style: string,
  ) {
    const range = fieldRangeOf(typmod);
    this.#unit = range?.last ?? "second";
    this.#minutesFirst = range?.first === "minute" && range.last === "second";
    this.#allNegative =
      style === "sql_standard" &&
      tokens.every(({ text }, index) => (index === 0 ? text.startsWith("-") : !/^[+-]/.test(text)));
  }

  read(): Interval {
    const isAgo = this.tokens.at(-1)?.text === "ago";
    if (isAgo) this.#unit = undefined;
    for (const { kind, text } of this.tokens.slice(0, isAgo ? -1 : undefined).reverse()) {
      if (kind === "word") this.#readUnit(text);
      else {
        const isNegative = this.#allNegative || text.startsWith("-");
        const unsigned = text.replace(/^[+-]/, "");
        if (text.includes(":")) this.#readClock(unsigned, isNegative);
        else this.#readQuantity(unsigned, isNegative);
        this.#awaitsNumber = false;
      }
    }
    if (this.#seen.size === 0 || this.#awaitsNumber) throw this.sum.complaints.badFormat();
    if (isAgo) this.sum.negate();
    return this.sum.finish();
  }

  #claim(...units: Unit[]): void {
    if (units.some((unit) => this.#seen.has(unit))) throw this.sum.complaints.badFormat();
    for (const unit of units) this.#seen.add(unit);
  }

  #readUnit(word: string): void {
    if (this.#awaitsNumber) throw this.sum.complaints.badFormat();
    if (keywordNamed(word)?.kind === "noise") return;
    this.#unit = unitNamed(word);
    if (!this.#unit) throw this.sum.complaints.badFormat();
    this.#awaitsNumber = true;
  }

  #readClock(text: string, isNegative: boolean): void {
    const { hour, minute, micros } = readClock(text, this.sum.complaints, this.#minutesFirst);
    const size = addExact(multiplyExact(exactOfWhole(hour), MICROS_PER_HOUR), timeOfClock(0, minute, micros));
    // PostgreSQL checks the size without its sign, and so cannot read the least time that it prints.
    const total = isNegative ? negateExact(size) : size;
    if (!fitsInt8(total)) throw this.sum.complaints.fieldOverflow();
    this.#claim("hour", "minute", "second", "millisecond", "microsecond");
    this.sum.add("microsecond", total);
    this.#unit = "day";
  }

  #readQuantity(text: string, isNegative: boolean): void {
    const match = /^(\d*)(?:(\.\d*)|-(\d*))?$/.exec(text);
    if (!match) throw this.sum.complaints.badFormat();
    let whole = wholeOf(match[1]);
    if (match[3] !== undefined) {
      if (Number(match[3]) >= 12) throw this.sum.complaints.fieldOverflow();
      whole = addExact(multiplyExact(whole, 12), Number(match[3]));
      this.#unit = "month";
    }
    const unit = this.#unit;
    if (!unit) throw this.sum.complaints.badFormat();
    const fraction = Number(`0${match[2] ?? ""}`);
    this.sum.add(unit, isNegative ? negateExact(whole) : whole, isNegative ? -fraction : fraction);
    this.#claim(unit);
    if (unit === "second" && fraction !== 0) this.#claim("millisecond", "microsecond");
    if (unit === "hour") this.#unit = "day";
  }
}

const ISO_NUMBER = /-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/y;
const MAX_ISO_NUMBER = 1e15;

/** What differs between the parts of an ISO 8601 duration before and after its `T`. */
interface IsoSection {
  readonly designators: ReadonlyMap<string, Unit>;
  readonly units: readonly Unit[];
  readonly separator: string;
  readonly runTogether: RegExp;
}

const ISO_DATE: IsoSection = {
  designators: new Map<string, Unit>([
    ["Y", "year"],
    ["M", "month"],
    ["W", "week"],
    ["D", "day"],
  ]),
  units: ["year", "month", "day"],
  separator: "-",
  runTogether: /^(-?)(\d{4})(\d\d)(\d\d)(\.\d*)?$/,
};

const ISO_TIME: IsoSection = {
  designators: new Map<string, Unit>([
    ["H", "hour"],
    ["M", "minute"],
    ["S", "second"],
  ]),
  units: ["hour", "minute", "second"],
  separator: ":",
  runTogether: /^(-?)(\d\d)(\d\d)(\d\d)(\.\d*)?$/,
};

function addIsoNumber(sum: IntervalSum, unit: Unit, text: string): void {
  const value = Number(text);
  if (Math.abs(value) > MAX_ISO_NUMBER) throw sum.complaints.fieldOverflow();
  sum.add(unit, Math.trunc(value) + 0, value % 1);
}

function readIsoSection(text: string, section: IsoSection, sum: IntervalSum): void {
  const runTogether = section.runTogether.exec(text);
  if (runTogether) {
    const [, sign, first, second, third, fraction = ""] = runTogether;
    for (const [index, digits] of [first, second, third + fraction].entries()) {
      addIsoNumber(sum, section.units[index], sign + digits);
    }
    return;
  }
  let isDesignated: boolean | undefined;
  for (let position = 0, index = 0; position < text.length; position++, index++) {
    const number = matchAt(ISO_NUMBER, text, position);
    if (!number) throw sum.complaints.badFormat();
    position += number.length;
    const designated = section.designators.get(text[position]);
    isDesignated ??= designated !== undefined;
    const isSeparated =
      position === text.length || (text[position] === section.separator && position + 1 < text.length);
    const unit = isDesignated ? designated : isSeparated ? section.units.at(index) : undefined;
    if (!unit) throw sum.complaints.badFormat();
    addIsoNumber(sum, unit, number);
  }
}

function readIso(text: string, sum: IntervalSum): Interval {
  for (const [index, part] of text.slice(1).split("T").entries()) {
    readIsoSection(part, index === 0 ? ISO_DATE : ISO_TIME, sum);
  }
  return sum.finish();
}

function readInterval(text: string, typmod: number, style: string): Interval {
  const sum = new IntervalSum(new Complaints("interval", text));
  if (text.length > 1 && text.startsWith("P")) return readIso(text, sum);
  const tokens = tokenize(text);
  if (!tokens) throw sum.complaints.badFormat();
  if (tokens.length === 1 && /^[+-]?infinity$/.test(tokens[0].text)) {
    return infiniteInterval(tokens[0].text.startsWith("-") ? -1 : 1);
  }
  return new TraditionalReader(tokens, sum, typmod, style).read();
}

/** The typmod says what a bare number is: `INTERVAL '90' DAY` is not ninety seconds. */
export function parseInterval(text: string, environment: Environment, typmod = -1): Interval {
  return intervalModifier.apply(
    readInterval(text, typmod, environment.settings.intervalStyle),
    typmod,
    false,
  );
}
