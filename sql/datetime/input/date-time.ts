// Reads dates and times in every form that PostgreSQL does (its manual's "Date/Time Input Interpretation").
// A token's meaning depends on which parts are already known, and no part may be given twice.
import type { Environment } from "../../core/environment.js";
import { invalidParameter } from "../../types/value-errors.js";
import { civilOfDay, dayOfCivil, daysInMonth, JULIAN_DAY_OF_EPOCH } from "../calendar.js";
import { dayOf, isValidClock, MICROS_PER_DAY, MICROS_PER_HOUR, timeOf, timeOfClock } from "../instant.js";
import { fitsInt4 } from "../interval.js";
import { dateStyleOf } from "../output.js";
import { sessionZone, UTC, zoneAbbreviated, zoneNamed } from "../zones.js";
import { FixedZone, type Zone } from "../zones/zone.js";
import { keywordNamed, type Keyword } from "./keywords.js";
import { Complaints, microsOfFraction, readClock, tokenize, type Token } from "./tokens.js";

export interface DateTimeInput {
  readonly special?: "epoch" | "infinity" | "-infinity";
  /** Absent only when a time of day was asked for. */
  readonly day?: number;
  readonly time: number;
  readonly zone?: Zone;
  /** The zone was given as an abbreviation or a number, rather than by name. */
  readonly zoneIsOffset: boolean;
}

type Part = "year" | "month" | "day" | "time" | "zone" | "weekday" | "meridiem" | "era" | "dst";

const MAX_OFFSET_HOURS = 15;

/** `+8`, `-0330` or `+05:45:30`, as seconds east. */
export function readOffset(text: string, complaints: Complaints): number {
  const match = /^([+-])(\d*)(?::(\d*)(?::(\d*))?)?(.*)$/.exec(text);
  if (!match) throw complaints.badFormat();
  const [, sign, first, second, third, junk] = match;
  const runTogether = second === undefined && junk === "" && first.length > 2;
  const hours = runTogether ? Math.floor(Number(first) / 100) : Number(first);
  const minutes = runTogether ? Number(first) % 100 : Number(second ?? 0);
  const seconds = Number(third ?? 0);
  if (hours > MAX_OFFSET_HOURS || minutes >= 60 || seconds >= 60) throw complaints.offsetOverflow();
  if (junk !== "") throw complaints.badFormat();
  const total = hours * 3600 + minutes * 60 + seconds;
  return sign === "-" ? 0 - total : total;
}

class DateTimeReader {
  readonly #known = new Set<Part>();
  #year = 0;
  #month = 0;
  #day = 0;
  #time = 0;
  #clockOverflows = false;
  #yearIsShort = false;
  /** The date came from the clock or a Julian day, so no rule about years applies to it. */
  #dateIsExact = false;
  #monthIsNamed = false;
  #dayOfYear: number | undefined;
  #zone: Zone | undefined;
  #zoneIsOffset = false;
  #meridiem: "am" | "pm" | undefined;
  #isBeforeChrist = false;
  #special: DateTimeInput["special"];
  #label: "julian" | "time" | "other" | undefined;

  constructor(
    private readonly tokens: readonly Token[],
    private readonly timeOnly: boolean,
    private readonly complaints: Complaints,
    private readonly environment: Environment,
  ) {}

  read(): DateTimeInput {
    for (const [index, { kind, text }] of this.tokens.entries()) {
      if (kind === "word") this.#readWord(text);
      else if (kind === "signed") this.#setOffset(text);
      else if (this.#label) this.#readLabelled(kind, text);
      else if (kind === "clock") this.#readClock(text);
      else if (kind === "compound") this.#readCompound(text, index);
      else if (this.timeOnly) this.#readNumberOfTime(text, index);
      else this.#readNumber(text);
    }
    if (this.#label) throw this.complaints.badFormat();
    if (this.#special) return { special: this.#special, time: 0, zoneIsOffset: false };
    const day = this.#finishDate();
    const time = this.#finishTime();
    if (this.timeOnly ? !this.#known.has("time") : day === undefined) throw this.complaints.badFormat();
    return { day, time, zone: this.#finishZone(), zoneIsOffset: this.#zoneIsOffset };
  }

  #claim(...parts: Part[]): void {
    for (const part of parts) {
      if (this.#known.has(part)) throw this.complaints.badFormat();
      this.#known.add(part);
    }
  }

  /** The known parts of the date, as some of the letters `ymd`. */
  #dateSoFar(): string {
    const known = this.#known;
    return (known.has("year") ? "y" : "") + (known.has("month") ? "m" : "") + (known.has("day") ? "d" : "");
  }

  #setExactDate(days: number): void {
    this.#claim("year", "month", "day");
    ({ year: this.#year, month: this.#month, day: this.#day } = civilOfDay(days));
    this.#dateIsExact = true;
  }

  #setTime(time: number): void {
    this.#claim("time");
    this.#time = time;
  }

  #setZone(zone: Zone, isOffset: boolean): void {
    this.#claim("zone");
    this.#zone = zone;
    this.#zoneIsOffset = isOffset;
  }

  #setOffset(text: string): void {
    this.#setZone(new FixedZone(readOffset(text, this.complaints)), true);
  }

  #readClock(text: string): void {
    const { hour, minute, micros } = readClock(text, this.complaints);
    if (!isValidClock(hour, minute, micros)) throw this.complaints.fieldOverflow();
    this.#setTime(timeOfClock(hour, minute, micros));
  }

  #readLabelled(kind: Token["kind"], text: string): void {
    const label = this.#label;
    this.#label = undefined;
    if (label === "time") {
      if (kind === "clock") this.#readClock(text);
      else if (kind === "compound") this.#readTimeWithOffset(text);
      else this.#readRunTogetherTime(text);
      return;
    }
    const julian = label === "julian" && /^(\d+)(?:(\.\d*)|(-.*))?$/.exec(text);
    if (!julian) throw this.complaints.badFormat();
    this.#setExactDate(this.#integer(julian[1]) - JULIAN_DAY_OF_EPOCH);
    if (julian[2]) this.#setTime(Math.trunc(Number(`0${julian[2]}`) * MICROS_PER_DAY));
    if (julian[3]) {
      this.#setTime(0);
      this.#setOffset(julian[3]);
    }
  }

  /** Whether, where a time is wanted, this token is a date in front of it. */
  #isLeadingDate(index: number): boolean {
    if (index > 0 || this.tokens.length < 2) return false;
    return this.tokens.at(-1)!.kind === "compound" || this.tokens[1].kind === "clock";
  }

  #readCompound(text: string, index: number): void {
    const isDate = this.timeOnly ? this.#isLeadingDate(index) : !this.#dateSoFar().endsWith("md");
    if (isDate) return this.#readDate(text);
    if (/^\d/.test(text)) return this.#readTimeWithOffset(text);
    const zone = zoneNamed(text);
    if (!zone) throw invalidParameter(`time zone "${text}" not recognized`);
    this.#setZone(zone, false);
  }

  /** As in `040506-08`. */
  #readTimeWithOffset(text: string): void {
    const sign = text.indexOf("-");
    if (sign < 0 || this.#known.has("time")) throw this.complaints.badFormat();
    this.#setOffset(text.slice(sign));
    this.#readRunTogetherTime(text.slice(0, sign));
  }

  #readDate(text: string): void {
    if (/[^a-z\d]{2}$/.test(text)) throw this.complaints.badFormat();
    const numbers: string[] = [];
    let monthIsNamed = false;
    for (const [part] of text.matchAll(/\d+|[a-z]+/g)) {
      const keyword = keywordNamed(part);
      if (/^\d/.test(part)) numbers.push(part);
      else if (keyword?.kind === "month") {
        this.#claim("month");
        this.#month = keyword.month;
        monthIsNamed = true;
      } else throw this.complaints.badFormat();
    }
    for (const digits of numbers) this.#readDatePart(digits, monthIsNamed);
    if (this.#dateSoFar() !== "ymd" || this.#known.size > (this.#zone ? 4 : 3))
      throw this.complaints.badFormat();
  }

  #readNumber(text: string): void {
    const date = this.#dateSoFar();
    const point = text.indexOf(".");
    if (point >= 0 && date === "") this.#readDate(text);
    else if (point >= 0 || date === "ymd") this.#readRunTogetherTime(text);
    else if (text.length >= 6 && (date === "" || !this.#known.has("time"))) this.#readRunTogetherDate(text);
    else this.#readDatePart(text, this.#monthIsNamed);
  }

  #readNumberOfTime(text: string, index: number): void {
    const isDate =
      text.includes(".") && this.#isLeadingDate(index) && this.tokens.at(-1)!.kind === "compound";
    if (isDate) this.#readDate(text);
    else this.#readRunTogetherTime(text);
  }

  #readRunTogetherDate(digits: string): void {
    this.#setYear(digits.slice(0, -4));
    this.#claim("month", "day");
    this.#month = Number(digits.slice(-4, -2));
    this.#day = Number(digits.slice(-2));
  }

  #readRunTogetherTime(text: string): void {
    const match = /^(\d\d)(\d\d)(\d\d)?(\.\d*)?$/.exec(text);
    if (!match) throw this.complaints.badFormat();
    const micros = Number(match[3] ?? 0) * 1e6 + microsOfFraction(match[4] ?? "");
    const [hour, minute] = [Number(match[1]), Number(match[2])];
    this.#setTime(timeOfClock(hour, minute, micros));
    this.#clockOverflows = this.timeOnly && !isValidClock(hour, minute, micros);
  }

  #integer(digits: string): number {
    if (!fitsInt4(Number(digits))) throw this.complaints.fieldOverflow();
    return Number(digits);
  }

  #setYear(digits: string): void {
    this.#claim("year");
    this.#year = this.#integer(digits);
    this.#yearIsShort = digits.length <= 2;
  }

  /** Which part of the date a number is, given those before it. */
  #nextDatePart(isLong: boolean, monthIsNamed: boolean): "year" | "month" | "day" | undefined {
    const { order } = dateStyleOf(this.environment);
    const looksLikeYear = isLong || order === "YMD";
    switch (this.#dateSoFar()) {
      case "":
        return looksLikeYear ? "year" : order === "DMY" ? "day" : "month";
      case "y":
      case "d":
        return "month";
      case "m":
        return monthIsNamed && looksLikeYear ? "year" : "day";
      case "ym":
        return "day";
      case "md":
        return "year";
      default:
        return undefined;
    }
  }

  #readDatePart(digits: string, monthIsNamed: boolean): void {
    const value = this.#integer(digits);
    const date = this.#dateSoFar();
    if (date === "y" && digits.length === 3 && value >= 1 && value <= 366) {
      this.#claim("month", "day");
      this.#dayOfYear = value;
      return;
    }
    if (date === "ym" && monthIsNamed && digits.length >= 3 && this.#yearIsShort) {
      // What was taken for a short year, as in `08-Jan-1999` under YMD, was the day.
      this.#claim("day");
      [this.#day, this.#year, this.#yearIsShort] = [this.#year, value, false];
      return;
    }
    const part = this.#nextDatePart(digits.length >= 3, monthIsNamed);
    if (part === undefined) throw this.complaints.badFormat();
    if (part === "year") return this.#setYear(digits);
    this.#claim(part);
    if (part === "month") this.#month = value;
    else this.#day = value;
  }

  #readWord(word: string): void {
    const keyword = keywordNamed(word);
    if (keyword) return this.#readKeyword(keyword);
    const abbreviated = zoneAbbreviated(word, this.environment);
    const zone = abbreviated ?? zoneNamed(word);
    if (!zone) throw this.complaints.badFormat();
    this.#setZone(zone, abbreviated !== undefined);
  }

  #readKeyword(keyword: Keyword): void {
    switch (keyword.kind) {
      case "noise":
        return;
      case "now":
        return this.#readNow();
      case "midnightUtc":
        this.#setTime(0);
        return this.#setZone(UTC, true);
      case "am":
      case "pm":
        this.#meridiem = keyword.kind;
        return this.#claim("meridiem");
      case "ad":
      case "bc":
        this.#isBeforeChrist = keyword.kind === "bc";
        return this.#claim("era");
      case "dst":
        return this.#claim("dst");
      case "label": {
        const lacksDate = keyword.label === "time" && !this.timeOnly && this.#dateSoFar() !== "ymd";
        if (this.#label || lacksDate) throw this.complaints.badFormat();
        this.#label = keyword.label;
        return;
      }
      default:
        if (this.timeOnly) throw this.complaints.badFormat();
        return this.#readDateKeyword(keyword);
    }
  }

  #readDateKeyword(keyword: Keyword): void {
    if (keyword.kind === "month") this.#readMonthName(keyword.month);
    else if (keyword.kind === "relativeDay") this.#setExactDate(dayOf(this.#localNow()) + keyword.days);
    else if (keyword.kind === "special") {
      this.#claim("year", "month", "day", "time", "zone");
      this.#special = keyword.value;
    } else this.#claim("weekday");
  }

  #readMonthName(month: number): void {
    const numberWasDay = this.#known.has("month") && !this.#monthIsNamed && !this.#known.has("day");
    if (numberWasDay && this.#month >= 1 && this.#month <= 31) {
      this.#claim("day");
      this.#day = this.#month;
    } else this.#claim("month");
    this.#month = month;
    this.#monthIsNamed = true;
  }

  #localNow(): number {
    return Number(sessionZone(this.environment).toLocal(this.environment.transactionStart));
  }

  #readNow(): void {
    this.#setTime(timeOf(this.#localNow()));
    if (this.timeOnly) return;
    this.#setExactDate(dayOf(this.#localNow()));
    this.#setZone(
      new FixedZone(sessionZone(this.environment).offsetOf(this.environment.transactionStart)),
      true,
    );
  }

  #finishYear(): number {
    const year = this.#year;
    if (this.#dateIsExact) return year;
    if (this.#yearIsShort && !this.#isBeforeChrist) return year + (year < 70 ? 2000 : 1900);
    if (year === 0) throw this.complaints.fieldOverflow();
    return this.#isBeforeChrist ? 1 - year : year;
  }

  #finishDate(): number | undefined {
    const date = this.#dateSoFar();
    if (date === "") return undefined;
    const year = date.includes("y") ? this.#finishYear() : 0;
    if (this.#dayOfYear !== undefined) return dayOfCivil(year, 1, this.#dayOfYear);
    const badMonth = date.includes("m") && (this.#month < 1 || this.#month > 12);
    if (badMonth || (date.includes("d") && (this.#day < 1 || this.#day > 31))) {
      throw this.complaints.fieldOverflow('Perhaps you need a different "DateStyle" setting.');
    }
    if (date !== "ymd") throw this.complaints.badFormat();
    if (this.#day > daysInMonth(year, this.#month)) throw this.complaints.fieldOverflow();
    return dayOfCivil(year, this.#month, this.#day);
  }

  #finishTime(): number {
    if (this.#clockOverflows) throw this.complaints.fieldOverflow();
    if (!this.#meridiem) return this.#time;
    const halfDay = 12 * MICROS_PER_HOUR;
    if (this.#time >= halfDay + MICROS_PER_HOUR) throw this.complaints.fieldOverflow();
    return (this.#time % halfDay) + (this.#meridiem === "pm" ? halfDay : 0);
  }

  #finishZone(): Zone | undefined {
    if (!this.#known.has("dst")) return this.#zone;
    if (!this.#zoneIsOffset || this.#zone?.fixedOffset === undefined) throw this.complaints.badFormat();
    return new FixedZone(this.#zone.fixedOffset + 3600);
  }
}

export function readDateTime(
  text: string,
  typeName: string,
  environment: Environment,
  { timeOnly = false } = {},
): DateTimeInput {
  const complaints = new Complaints(typeName, text);
  const tokens = tokenize(text);
  if (!tokens) throw complaints.badFormat();
  return new DateTimeReader(tokens, timeOnly, complaints, environment).read();
}
