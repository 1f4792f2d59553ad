// GoogleSQL's functions of dates and timestamps. A date part arrives as text in lower case.
import { scalar } from "../core/function.js";
import type { Integer } from "../core/value.js";
import * as calendar from "../datetime/calendar.js";
import {
  dayOf,
  hourOf,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  microsOfMinute,
  minuteOf,
  timeOf,
  UNIX_EPOCH,
  type Timestamp,
} from "../datetime/instant.js";
import { date, timestamptz } from "../datetime/types.js";
import {
  addExact,
  divideTruncating,
  multiplyExact,
  negateExact,
  remainderExact,
  subtractExact,
} from "../numeric/exact.js";
import { arrayOf } from "../types/array.js";
import { checkInt8, int8 } from "../types/integer.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { generateArray } from "./arrays.js";
import { define, inGoogleSql } from "./declare.js";
import {
  dayOfFields,
  DEFAULT_ZONE,
  formatTimestamp,
  googleZone,
  inDateRange,
  instantAt,
  inTimestampRange,
  invalidTime,
  parseDate,
  parseTimestamp,
} from "./time.js";

const { civilOfDay, dayOfCivil, floorMod, UNIX_EPOCH_DAY, weekdayOf } = calendar;
const inDefaultZone = { defaults: [DEFAULT_ZONE] };

export const MICROS_IN = new Map([
  ["microsecond", 1],
  ["millisecond", 1000],
  ["second", MICROS_PER_SECOND],
  ["minute", MICROS_PER_MINUTE],
  ["hour", MICROS_PER_HOUR],
  ["day", MICROS_PER_DAY],
]);
export const MONTHS_IN = new Map([
  ["month", 1],
  ["quarter", 3],
  ["year", 12],
]);
const FIRST_WEEKDAYS = new Map([
  ["week", 0],
  ["isoweek", 1],
  ...calendar.WEEKDAY_NAMES.map((name, index) => [`week(${name.toLowerCase()})`, index] as const),
]);

export function unsupportedPart(part: string, typeName: string): never {
  throw invalidParameter(`date part ${part.toUpperCase()} is not supported here for ${typeName}`);
}

export const microsIn = (count: Integer, part: string, typeName: string): Integer =>
  part === "nanosecond"
    ? divideTruncating(count, 1000)
    : multiplyExact(count, MICROS_IN.get(part) ?? unsupportedPart(part, typeName));

function plusParts(day: number, count: Integer, part: string): number {
  const months = MONTHS_IN.get(part);
  if (months) return calendar.addMonths(day, Number(count) * months);
  return day + Number(count) * (part === "day" ? 1 : part === "week" ? 7 : unsupportedPart(part, "DATE"));
}

function monthNumber(day: number): number {
  const { year, month } = civilOfDay(day);
  return year * 12 + month - 1;
}

function startOfPart(day: number, part: string): number {
  if (part === "day") return day;
  if (part === "isoyear") return calendar.isoYearStart(calendar.isoYearOf(day));
  const weekday = FIRST_WEEKDAYS.get(part);
  if (weekday !== undefined) return day - floorMod(weekdayOf(day) - weekday, 7);
  const { year, month } = civilOfDay(day);
  return dayOfCivil(year, month - ((month - 1) % (MONTHS_IN.get(part) ?? unsupportedPart(part, "DATE"))), 1);
}

/** How many times a part begins after `earlier`, up to `later`. */
function partsBetween(later: number, earlier: number, part: string): number {
  if (part === "isoyear") return calendar.isoYearOf(later) - calendar.isoYearOf(earlier);
  const [end, start] = [startOfPart(later, part), startOfPart(earlier, part)];
  const months = MONTHS_IN.get(part);
  return months ? (monthNumber(end) - monthNumber(start)) / months : (end - start) / (part === "day" ? 1 : 7);
}

/** The days before a year's first such weekday are in week 0. */
export const weekOfYear = (day: number, firstWeekday: number): number =>
  Math.floor((calendar.dayOfYear(day) + 6 - floorMod(weekdayOf(day) - firstWeekday, 7)) / 7);

const DATE_FIELDS = new Map<string, (day: number) => number>([
  ...[...FIRST_WEEKDAYS].map(([part, first]) => [part, (day: number) => weekOfYear(day, first)] as const),
  ["isoweek", calendar.isoWeekOf],
  ["isoyear", calendar.isoYearOf],
  ["dayofweek", (day) => weekdayOf(day) + 1],
  ["dayofyear", calendar.dayOfYear],
  ["day", (day) => civilOfDay(day).day],
  ["month", (day) => civilOfDay(day).month],
  ["quarter", (day) => Math.ceil(civilOfDay(day).month / 3)],
  ["year", (day) => civilOfDay(day).year],
]);
export const CLOCK_FIELDS = new Map<string, (time: number) => number>([
  ["hour", hourOf],
  ["minute", minuteOf],
  ["second", (time) => Math.trunc(microsOfMinute(time) / MICROS_PER_SECOND)],
  ["millisecond", (time) => Math.trunc((time % MICROS_PER_SECOND) / 1000)],
  ["microsecond", (time) => time % MICROS_PER_SECOND],
  ["nanosecond", (time) => (time % MICROS_PER_SECOND) * 1000],
]);

const dateField = (part: string, day: number): number =>
  (DATE_FIELDS.get(part) ?? unsupportedPart(part, "DATE"))(day);
const localOf = (timestamp: Timestamp, zone: string): Timestamp =>
  googleZone(zone).toLocal(inTimestampRange(timestamp));
export const dateAt = (timestamp: Timestamp, zone = DEFAULT_ZONE): number =>
  inDateRange(dayOf(localOf(timestamp, zone)));
export const midnightAt = (day: number, zone = DEFAULT_ZONE): Timestamp =>
  instantAt(inDateRange(day), 0, googleZone(zone));

define("extract", [text, date], int8, (part, day) => dateField(part, inDateRange(day)));
define(
  "extract",
  [text, timestamptz, text],
  int8,
  (part, timestamp, zone) => {
    const local = localOf(timestamp, zone);
    return CLOCK_FIELDS.get(part)?.(timeOf(local)) ?? dateField(part, dayOf(local));
  },
  inDefaultZone,
);

define("date", [int8, int8, int8], date, (...fields) => {
  const day = dayOfFields(Number(fields[0]), Number(fields[1]), Number(fields[2]));
  if (day === undefined) throw invalidTime("DATE", fields.join("-"));
  return day;
});
define("date", [timestamptz, text], date, dateAt, inDefaultZone);
define("date", [date], date, (day) => day);
define("date", [text], date, (spelling) =>
  spelling.includes(":") ? dateAt(parseTimestamp(spelling)) : parseDate(spelling),
);
define("date_add adddate", [date, int8, text], date, (day, count, part) =>
  inDateRange(plusParts(day, count, part)),
);
define("date_sub subdate", [date, int8, text], date, (day, count, part) =>
  inDateRange(plusParts(day, -count, part)),
);
define("date_diff", [date, date, text], int8, (later, earlier, part) =>
  partsBetween(inDateRange(later), inDateRange(earlier), part),
);
define("date_trunc", [date, text], date, (day, part) => inDateRange(startOfPart(inDateRange(day), part)));
define(
  "last_day",
  [date, text],
  date,
  (day, part) => {
    if (part === "isoyear") return inDateRange(calendar.isoYearStart(calendar.isoYearOf(day) + 1) - 1);
    return inDateRange(plusParts(startOfPart(day, part), 1, FIRST_WEEKDAYS.has(part) ? "week" : part) - 1);
  },
  { defaults: ["month"] },
);
define("unix_date", [date], int8, (day) => inDateRange(day) - UNIX_EPOCH_DAY);
define("date_from_unix_date", [int8], date, (days) => inDateRange(Number(days) + UNIX_EPOCH_DAY));
define(
  "generate_date_array",
  [date, date, int8, text],
  arrayOf(date),
  (first, last, step, part) =>
    generateArray(inDateRange(first), inDateRange(last), step, (previous) => plusParts(previous, step, part)),
  { defaults: [1, "day"] },
);

const later = (timestamp: Timestamp, count: Integer, part: string): Timestamp =>
  addExact(inTimestampRange(timestamp), microsIn(count, part, "TIMESTAMP"));

define("timestamp", [text, text], timestamptz, parseTimestamp, inDefaultZone);
define("timestamp", [date, text], timestamptz, midnightAt, inDefaultZone);
define("timestamp", [timestamptz], timestamptz, (timestamp) => timestamp);
define("string", [timestamptz, text], text, formatTimestamp, inDefaultZone);
define("timestamp_add", [timestamptz, int8, text], timestamptz, (timestamp, count, part) =>
  inTimestampRange(later(timestamp, count, part)),
);
define("timestamp_sub", [timestamptz, int8, text], timestamptz, (timestamp, count, part) =>
  inTimestampRange(later(timestamp, negateExact(count), part)),
);
define("timestamp_diff", [timestamptz, timestamptz, text], int8, (end, start, part) => {
  const micros = subtractExact(inTimestampRange(end), inTimestampRange(start));
  return part === "nanosecond"
    ? checkInt8(multiplyExact(micros, 1000))
    : divideTruncating(micros, microsIn(1, part, "TIMESTAMP"));
});
define(
  "timestamp_trunc",
  [timestamptz, text, text],
  timestamptz,
  (timestamp, part, zone) => {
    const local = localOf(timestamp, zone);
    if (!CLOCK_FIELDS.has(part)) return midnightAt(startOfPart(dayOf(local), part), zone);
    return inTimestampRange(subtractExact(timestamp, timeOf(local) % (MICROS_IN.get(part) ?? 1)));
  },
  inDefaultZone,
);
define(
  "generate_timestamp_array",
  [timestamptz, timestamptz, int8, text],
  arrayOf(timestamptz),
  (first, last, step, part) =>
    generateArray(first, last, microsIn(step, part, "TIMESTAMP"), (previous) => later(previous, step, part)),
);

/** Rounded down. */
export function sinceUnixEpoch(timestamp: Timestamp, unit: number): Integer {
  const micros = subtractExact(inTimestampRange(timestamp), UNIX_EPOCH);
  return subtractExact(divideTruncating(micros, unit), remainderExact(micros, unit) < 0 ? 1 : 0);
}

for (const [name, unit] of Object.entries({ seconds: MICROS_PER_SECOND, millis: 1000, micros: 1 })) {
  define(`unix_${name}`, [timestamptz], int8, (timestamp) => sinceUnixEpoch(timestamp, unit));
  define(`timestamp_${name}`, [int8], timestamptz, (count) =>
    inTimestampRange(addExact(multiplyExact(count, unit), UNIX_EPOCH)),
  );
}

const stable = { ...inGoogleSql, volatility: "stable" } as const;
scalar({
  ...stable,
  name: "current_timestamp",
  args: [],
  returns: timestamptz,
  run() {
    return this.statementStart;
  },
});
scalar({
  ...stable,
  ...inDefaultZone,
  name: "current_date",
  args: [text],
  returns: date,
  run(zone) {
    return dateAt(this.statementStart, zone);
  },
});
