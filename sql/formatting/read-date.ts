// The first half of to_date and to_timestamp: reading the fields that a template names.
// Unless it begins with FX, a template is lenient about blanks and about which separators the text has.
import type { Environment } from "../core/environment.js";
import { SqlError, SqlState, type ErrorFields } from "../core/errors.js";
import { MONTH_NAMES, WEEKDAY_NAMES } from "../datetime/calendar.js";
import { matchAt } from "../datetime/input/tokens.js";
import { overflow } from "../datetime/instant.js";
import { fitsInt4 } from "../datetime/interval.js";
import { zoneAbbreviated } from "../datetime/zones.js";
import type { Zone } from "../datetime/zones/zone.js";
import type { DatePattern, DatePatternName, DateTemplate } from "./date-template.js";
import { toRoman, type Literal } from "./template.js";

type Field =
  | "century"
  | "year"
  | "month"
  | "week"
  | "weekOfMonth"
  | "dayOfYear"
  | "day"
  | "weekday"
  | "julian"
  | "hour"
  | "minute"
  | "second"
  | "secondOfDay"
  | "millis"
  | "micros"
  | "isPm"
  | "isBc"
  | "offsetHours"
  | "offsetMinutes";

/** What a text said. A field of 0 counts as not given. */
export interface DateFields {
  readonly values: Partial<Record<Field, number>>;
  calendar?: "gregorian" | "iso";
  yearDigits?: number;
  fractionDigits?: number;
  isTwelveHour?: boolean;
  offsetSign?: number;
  zone?: Zone;
}

/** Each with its width, where that is not the length of its name. */
const PLAIN_NUMBERS: Partial<Record<DatePatternName, readonly [Field, number?]>> = {
  CC: ["century"],
  MM: ["month"],
  WW: ["week"],
  IW: ["week"],
  W: ["weekOfMonth"],
  DDD: ["dayOfYear"],
  IDDD: ["dayOfYear", 3],
  DD: ["day"],
  D: ["weekday"],
  J: ["julian"],
  HH: ["hour"],
  HH12: ["hour", 2],
  HH24: ["hour", 2],
  MI: ["minute"],
  SS: ["second"],
  SSSS: ["secondOfDay"],
  SSSSS: ["secondOfDay"],
  TZM: ["offsetMinutes", 2],
};

const GREGORIAN = /^(?:D{1,3}|J|MM|MON(?:TH)?|RM|WW?|Y+|Y,YYY)$/;
const BLANKS = /[ \t\n\r\v\f]*/y;
const INTEGER = /[+-]?\d+/y;
const LETTERS = /[a-z]{0,10}/iy;
const ROMAN_MONTHS = MONTH_NAMES.map((_, index) => toRoman(index + 1));

const isSeparator = (character: string): boolean => /^[\t-\r -/:-@[-`{-~]$/.test(character);

export const badDateText = (message: string, fields?: ErrorFields): SqlError =>
  new SqlError(SqlState.invalidDatetimeFormat, message, fields);

/** The year nearest to 2020 that ends in these digits. */
function completeYear(year: number): number {
  if (year < 70) return year + 2000;
  if (year < 100) return year + 1900;
  if (year < 520) return year + 2000;
  return year < 1000 ? year + 1000 : year;
}

class DateReader {
  readonly #fields: DateFields = { values: {} };
  #position = 0;
  #isExact: boolean;
  /** How many more blanks and separators the text has had than the template, since the last field. */
  #surplus = 0;
  #pattern!: DatePattern;
  /** The current number runs into another, so only its width tells where it ends. */
  #isFixedWidth = false;

  constructor(
    private readonly text: string,
    private readonly environment: Environment,
    private readonly isStandard: boolean,
  ) {
    this.#isExact = isStandard;
  }

  read(template: DateTemplate): DateFields {
    for (const [index, item] of template.entries()) {
      if (this.#position >= this.text.length) {
        if (this.isStandard) throw badDateText("input string is too short for datetime format");
        break;
      }
      if (item.kind === "pattern" && item.name === "FX") {
        this.#isExact = true;
        continue;
      }
      if (item.kind === "pattern" || index === 0) this.#skipBlanks();
      if (item.kind === "literal") this.#skipLiteral(item);
      else this.#readPattern(item, template.at(index + 1));
    }
    if (this.isStandard && this.text.slice(this.#position).trim() !== "") {
      throw badDateText("trailing characters remain in input string after datetime format");
    }
    return this.#fields;
  }

  #skipBlanks(): void {
    if (this.#isExact) return;
    const { length } = matchAt(BLANKS, this.text, this.#position) ?? "";
    this.#position += length;
    this.#surplus += length;
  }

  #skipCharacter(): void {
    this.#position += (this.text.codePointAt(this.#position) ?? 0) > 0xffff ? 2 : 1;
  }

  #skipLiteral({ text, quoted }: Literal): void {
    if (this.isStandard && !this.text.startsWith(text, this.#position)) {
      throw badDateText(`unmatched format character "${text}"`);
    }
    if (this.#isExact) this.#skipCharacter();
    else if (!quoted && isSeparator(text)) {
      if (isSeparator(this.text.charAt(this.#position))) this.#position++;
      else this.#surplus--;
    } else if (this.#surplus > 0) this.#surplus--;
    else this.#skipCharacter();
  }

  #readPattern(pattern: DatePattern, next: DateTemplate[number] | undefined): void {
    const numberFollows = next?.kind === "pattern" ? next.isNumber : /\d/.test(next?.text ?? "");
    this.#pattern = pattern;
    this.#isFixedWidth = numberFollows && !pattern.fill && !pattern.ordinal;
    if (pattern.name.startsWith("I")) this.#setCalendar("iso");
    else if (GREGORIAN.test(pattern.name)) this.#setCalendar("gregorian");
    if (pattern.isNumber) this.#readNumberPattern(pattern.name);
    else this.#readWordPattern(pattern.name);
    if (pattern.isNumber && pattern.ordinal) this.#position += 2;
    this.#surplus = 0;
    this.#skipBlanks();
  }

  #setCalendar(calendar: DateFields["calendar"]): void {
    if ((this.#fields.calendar ??= calendar) === calendar) return;
    throw badDateText("invalid combination of date conventions", {
      hint: "Do not mix Gregorian and ISO week date conventions in a formatting template.",
    });
  }

  #set(field: Field, value: number): void {
    const earlier = this.#fields.values[field];
    if (earlier && earlier !== value) {
      throw badDateText(`conflicting values for "${this.#pattern.spelling}" field in formatting string`);
    }
    this.#fields.values[field] = value;
  }

  #invalid(found: string, detail: string): SqlError {
    return badDateText(`invalid value "${found}" for "${this.#pattern.spelling}"`, { detail });
  }

  #readInteger(width: number): { value: number; length: number } {
    const start = this.#position;
    this.#position += matchAt(BLANKS, this.text, start)?.length ?? 0;
    const field = this.text.slice(this.#position, this.#position + width);
    if (this.#isFixedWidth && field.length < width) {
      throw badDateText(`source string too short for "${this.#pattern.spelling}" formatting field`);
    }
    const digits = this.#isFixedWidth
      ? matchAt(INTEGER, field, 0)
      : matchAt(INTEGER, this.text, this.#position);
    if (!digits) throw this.#invalid(field, "Value must be an integer.");
    if (this.#isFixedWidth && digits.length < width)
      throw this.#invalid(field, `Field requires ${width} characters.`);
    if (!fitsInt4(Number(digits))) {
      throw overflow(`value for "${this.#pattern.spelling}" in source string is out of range`);
    }
    this.#position += digits.length;
    return { value: Number(digits), length: this.#position - start };
  }

  #readNumberPattern(name: DatePatternName): void {
    const plain = PLAIN_NUMBERS[name];
    if (plain) {
      this.#set(plain[0], this.#readInteger(plain[1] ?? name.length).value);
      if (name === "HH" || name === "HH12") this.#fields.isTwelveHour = true;
      if (name === "TZM") this.#fields.offsetSign ??= 1;
    } else if (name === "Q") this.#readInteger(1);
    else if (name === "ID") {
      const { value } = this.#readInteger(1);
      this.#set("weekday", value >= 7 ? 1 : value + 1);
    } else if (name === "MS") this.#readFraction("millis", 3, 3);
    else if (name === "US") this.#readFraction("micros", 6, 6);
    else if (name.startsWith("FF")) {
      this.#fields.fractionDigits = Number(name[2]);
      this.#readFraction("micros", Number(name[2]), 6);
    } else if (name === "Y,YYY") this.#readGroupedYear();
    else {
      const { value, length } = this.#readInteger(name.length);
      this.#set("year", name.length < 4 && length < 4 ? completeYear(value) : value);
      this.#fields.yearDigits = name.length;
    }
  }

  #readFraction(field: Field, width: number, places: number): void {
    const { value, length } = this.#readInteger(width);
    this.#set(field, value * 10 ** Math.max(0, places - length));
  }

  #readGroupedYear(): void {
    const text = matchAt(/[+-]?\d+,\d{1,3}/y, this.text, this.#position);
    if (!text)
      throw this.#invalid(this.text.slice(this.#position), "Value must be thousands, a comma and years.");
    const [thousands, years] = text.split(",").map(Number);
    if (!fitsInt4(thousands * 1000 + years))
      throw overflow('value for "Y,YYY" in source string is out of range');
    this.#set("year", thousands * 1000 + years);
    this.#fields.yearDigits = 4;
    this.#position += text.length;
  }

  /** The position in `words` of the longest that comes next, in any case. */
  #readChoice(words: readonly string[]): number {
    const comesNext = (word: string): boolean =>
      this.text.slice(this.#position, this.#position + word.length).toLowerCase() === word.toLowerCase();
    const word = words
      .filter(comesNext)
      .sort((left, right) => right.length - left.length)
      .at(0);
    if (word === undefined) {
      const [found] = this.text.slice(this.#position).split(/\s/, 1);
      throw this.#invalid(found, "The given value did not match any of the allowed values for this field.");
    }
    this.#position += word.length;
    return words.indexOf(word);
  }

  #readWordPattern(name: DatePatternName): void {
    const names = (full: readonly string[], isShort: boolean): string[] =>
      full.map((word) => (isShort ? word.slice(0, 3) : word));
    const dotted = (...words: string[]): string[] =>
      words.map((word) => (name.includes(".") ? word : word.replaceAll(".", "")));
    if (name === "MONTH" || name === "MON")
      this.#set("month", this.#readChoice(names(MONTH_NAMES, name === "MON")) + 1);
    else if (name === "DAY" || name === "DY")
      this.#set("weekday", this.#readChoice(names(WEEKDAY_NAMES, name === "DY")) + 1);
    else if (name === "RM") this.#set("month", this.#readChoice(ROMAN_MONTHS) + 1);
    else if (name === "TZ") this.#readZone();
    else if (name === "TZH" || name === "OF") this.#readOffset(name === "OF");
    else if (name.includes("M")) {
      this.#set("isPm", this.#readChoice(dotted("A.M.", "P.M.")));
      this.#fields.isTwelveHour = true;
    } else this.#set("isBc", this.#readChoice(dotted("A.D.", "B.C.")));
  }

  #readZone(): void {
    const letters = matchAt(LETTERS, this.text, this.#position) ?? "";
    if (letters === "") return this.#readOffset(true);
    for (let length = letters.length; length > 0; length--) {
      this.#fields.zone = zoneAbbreviated(letters.slice(0, length), this.environment);
      if (!this.#fields.zone) continue;
      this.#fields.offsetSign = undefined;
      this.#position += length;
      return;
    }
    throw this.#invalid(letters, "Time zone abbreviation is not recognized.");
  }

  #readOffset(withMinutes: boolean): void {
    const hasSign = /[-+ ]/.test(this.text.charAt(this.#position));
    if (hasSign) this.#position++;
    // A minus sign may already have been taken for a separator.
    this.#fields.offsetSign =
      (hasSign || this.#surplus > 0) && this.text[this.#position - 1] === "-" ? -1 : 1;
    this.#set("offsetHours", this.#readInteger(2).value);
    if (!withMinutes || this.text[this.#position] !== ":") return;
    this.#position++;
    this.#set("offsetMinutes", this.#readInteger(2).value);
  }
}

/** By the SQL standard's rules, the text must match the template exactly, and both must end together. */
export function readDateFields(
  text: string,
  template: DateTemplate,
  environment: Environment,
  isStandard: boolean,
): DateFields {
  return new DateReader(text, environment, isStandard).read(template);
}
