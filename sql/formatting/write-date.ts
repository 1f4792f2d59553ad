// to_char for timestamps and intervals. A template is compiled to one small function for each of its items.
import { SqlError, SqlState } from "../core/errors.js";
import {
  civilOfDay,
  dayOfCivil,
  dayOfYear,
  isoDayOfYear,
  isoWeekdayOf,
  isoWeekOf,
  isoYearOf,
  JULIAN_DAY_OF_EPOCH,
  MONTH_NAMES,
  periodOfYear,
  WEEKDAY_NAMES,
  weekdayOf,
  yearOfEra,
} from "../datetime/calendar.js";
import {
  dayOf,
  hourOf,
  MICROS_PER_SECOND,
  microsOfMinute,
  minuteOf,
  secondsOf,
  timeOf,
  type Timestamp,
} from "../datetime/instant.js";
import { fieldsOfInterval } from "../datetime/interval-output.js";
import { DAYS_PER_MONTH, type Interval } from "../datetime/interval.js";
import type { Zone } from "../datetime/zones/zone.js";
import { parseDateTemplate, type DatePattern, type DatePatternName } from "./date-template.js";
import { inCaseOf, ordinalSuffix, toRoman } from "./template.js";

/** A timestamp or an interval, taken apart. An interval's fields are counts, and may be negative. */
interface Moment {
  readonly isInterval: boolean;
  readonly date: number;
  readonly year: number;
  readonly month: number;
  readonly day: number;
  readonly hour: number;
  readonly minute: number;
  /** Within the minute. */
  readonly micros: number;
  readonly instant: Timestamp;
  readonly zone: Zone | undefined;
}

export function momentOfTimestamp(instant: Timestamp, zone?: Zone): Moment {
  const local = zone ? zone.toLocal(instant) : instant;
  const date = dayOf(local);
  const { year, month, day } = civilOfDay(date);
  const time = timeOf(local);
  const [hour, minute, micros] = [hourOf(time), minuteOf(time), microsOfMinute(time)];
  return { isInterval: false, date, year, month, day, hour, minute, micros, instant, zone };
}

export function momentOfInterval(interval: Interval): Moment {
  const {
    years: year,
    months: month,
    days: day,
    hours: hour,
    minutes: minute,
    micros,
  } = fieldsOfInterval(interval);
  const date = dayOfCivil(year, month, day);
  return { isInterval: true, date, year, month, day, hour, minute, micros, instant: 0, zone: undefined };
}

type Writer = (moment: Moment) => string;

const secondOf = (moment: Moment): number => Math.trunc(moment.micros / MICROS_PER_SECOND);
const yearShown = (moment: Moment, year = moment.year): number =>
  moment.isInterval ? year : yearOfEra(year);
const isoYearShown = (moment: Moment): number => yearShown(moment, isoYearOf(moment.date));
const offsetOf = ({ zone, instant }: Moment): number => zone?.offsetOf(instant) ?? 0;

function yearDayOf({ isInterval, year, month, day, date }: Moment): number {
  return isInterval ? (year * 12 + month) * DAYS_PER_MONTH + day : dayOfYear(date);
}

/** The width is of the digits alone. */
type NumberField = readonly [width: number, read: (moment: Moment) => number];

const fraction = (digits: number): NumberField => [
  digits,
  (moment) => Math.trunc((moment.micros % MICROS_PER_SECOND) / 10 ** (6 - digits)),
];
const clockHour: NumberField = [2, ({ hour }) => hour % 12 || 12];
const secondOfDay: NumberField = [1, (moment) => moment.hour * 3600 + moment.minute * 60 + secondOf(moment)];

const NUMBERS: Partial<Record<DatePatternName, NumberField>> = {
  CC: [2, ({ isInterval, year }) => (isInterval ? Math.trunc(year / 100) : periodOfYear(year, 100))],
  YYYY: [4, yearShown],
  YYY: [3, (moment) => yearShown(moment) % 1000],
  YY: [2, (moment) => yearShown(moment) % 100],
  Y: [1, (moment) => yearShown(moment) % 10],
  IYYY: [4, isoYearShown],
  IYY: [3, (moment) => isoYearShown(moment) % 1000],
  IY: [2, (moment) => isoYearShown(moment) % 100],
  I: [1, (moment) => isoYearShown(moment) % 10],
  MM: [2, ({ month }) => month],
  WW: [2, (moment) => Math.trunc((yearDayOf(moment) - 1) / 7) + 1],
  IW: [2, ({ date }) => isoWeekOf(date)],
  W: [1, ({ day }) => Math.trunc((day - 1) / 7) + 1],
  DDD: [3, yearDayOf],
  IDDD: [3, ({ date }) => isoDayOfYear(date)],
  DD: [2, ({ day }) => day],
  D: [1, ({ date }) => weekdayOf(date) + 1],
  ID: [1, ({ date }) => isoWeekdayOf(date)],
  J: [1, ({ date }) => date + JULIAN_DAY_OF_EPOCH],
  HH: clockHour,
  HH12: clockHour,
  HH24: [2, ({ hour }) => hour],
  MI: [2, ({ minute }) => minute],
  SS: [2, secondOf],
  SSSS: secondOfDay,
  SSSSS: secondOfDay,
  MS: fraction(3),
  US: fraction(6),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((digits) => [`FF${digits}`, fraction(digits)])),
  TZM: [2, (moment) => Math.floor(Math.abs(offsetOf(moment)) / 60) % 60],
};

/** FM does not strip these, whose leading zeros have meaning. */
const ALWAYS_PADDED = /^(?:MS|US|FF\d|TZM)$/;
/** In these a minus sign counts towards the width. */
const SIGN_TAKES_A_PLACE = /^(?:MS|US|FF\d|DDD?|WW)$/;
const NEEDS_CALENDAR = /^(?:A\.?D\.?|B\.?C\.?|MON(?:TH)?|DA?Y|I?D|TZ[HM]?|OF)$/;

const TWO_DIGITS = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, "0"));

function padNumber(value: number, width: number, signTakesAPlace = false): string {
  if (width === 2 && value >= 0 && value < 100) return TWO_DIGITS[value];
  if (value >= 0) return String(value).padStart(width, "0");
  return `-${String(-value).padStart(signTakesAPlace ? width - 1 : width, "0")}`;
}

function writeOffset(moment: Moment, width: number, withMinutes: boolean): string {
  const offset = offsetOf(moment);
  const minutes = Math.floor(Math.abs(offset) / 60);
  const hours = (offset < 0 ? "-" : "+") + padNumber(Math.floor(minutes / 60), width);
  return withMinutes && offset % 3600 !== 0 ? `${hours}:${padNumber(minutes % 60, 2)}` : hours;
}

/** An interval's months count round the year in the direction of its sign. */
function romanMonth({ year, month }: Moment): string {
  if (month === 0) return year === 0 ? "" : toRoman(year > 0 ? 12 : 1);
  return toRoman(month > 0 ? month : 13 + month);
}

function textWriter({ name, spelling, fill, translate }: DatePattern): Writer {
  const choose = (words: readonly string[], width: number, index: (moment: Moment) => number): Writer => {
    const shown = words.map((word) => inCaseOf(spelling, word).padEnd(fill || translate ? 0 : width));
    return (moment) => shown[index(moment)];
  };
  const shortened = (names: readonly string[]): string[] => names.map((word) => word.slice(0, 3));
  switch (name) {
    case "AD":
    case "BC":
    case "A.D.":
    case "B.C.":
      return choose(name.includes(".") ? ["A.D.", "B.C."] : ["AD", "BC"], 0, ({ year }) => Number(year <= 0));
    case "AM":
    case "PM":
    case "A.M.":
    case "P.M.":
      return choose(name.includes(".") ? ["A.M.", "P.M."] : ["AM", "PM"], 0, ({ hour }) =>
        Number(hour % 24 >= 12),
      );
    case "MONTH":
      return choose(MONTH_NAMES, 9, ({ month }) => month - 1);
    case "MON":
      return choose(shortened(MONTH_NAMES), 0, ({ month }) => month - 1);
    case "DAY":
      return choose(WEEKDAY_NAMES, 9, ({ date }) => weekdayOf(date));
    case "DY":
      return choose(shortened(WEEKDAY_NAMES), 0, ({ date }) => weekdayOf(date));
    case "RM":
      return (moment) => romanMonth(moment) && inCaseOf(spelling, romanMonth(moment)).padEnd(fill ? 0 : 4);
    case "Q":
      return ({ month }) => (month === 0 ? "" : String(Math.trunc((month - 1) / 3) + 1));
    case "Y,YYY":
      return (moment) =>
        `${Math.trunc(yearShown(moment) / 1000)},${padNumber(yearShown(moment) % 1000, 3, true)}`;
    case "TZ":
      return ({ zone, instant }) => inCaseOf(spelling, zone?.abbreviationAt(secondsOf(instant)) ?? "");
    case "TZH":
      return (moment) => writeOffset(moment, 2, false);
    case "OF":
      return (moment) => writeOffset(moment, fill ? 0 : 2, true);
    default:
      return () => "";
  }
}

function numberWriter({ name, fill }: DatePattern, [fullWidth, read]: NumberField): Writer {
  const width = fill && !ALWAYS_PADDED.test(name) ? 0 : fullWidth;
  const signTakesAPlace = SIGN_TAKES_A_PLACE.test(name);
  return (moment) => padNumber(read(moment), width, signTakesAPlace);
}

function patternWriter(pattern: DatePattern): Writer {
  const field = NUMBERS[pattern.name];
  const write = field ? numberWriter(pattern, field) : textWriter(pattern);
  const { ordinal } = pattern;
  if (!ordinal || !pattern.isNumber || pattern.name === "TZM") return write;
  return (moment) => {
    const digits = write(moment);
    return digits && digits + inCaseOf(ordinal, ordinalSuffix(digits));
  };
}

export function compileDateWriter(template: string): Writer {
  const items = parseDateTemplate(template);
  const needsCalendar = items.some((item) => item.kind === "pattern" && NEEDS_CALENDAR.test(item.name));
  const writers = items.map((item) => (item.kind === "literal" ? item.text : patternWriter(item)));
  return (moment) => {
    if (needsCalendar && moment.isInterval) {
      throw new SqlError(
        SqlState.invalidDatetimeFormat,
        "invalid format specification for an interval value",
        {
          hint: "Intervals are not tied to specific calendar dates.",
        },
      );
    }
    let text = "";
    for (const writer of writers) text += typeof writer === "string" ? writer : writer(moment);
    return text;
  };
}
