// Dates, times and timestamps as numbers. A date is days and a timestamp microseconds since 2000-01-01,
// or ±Infinity. A time is microseconds since midnight, up to and including 24:00.
//
// A timestamp is a `number` within 285 years of 2000 and a bigint beyond, so calendar work splits it
// into a day and a time, which are always numbers.
import { SqlError, SqlState } from "../core/errors.js";
import type { Integer } from "../core/value.js";
import { addExact, divideRounding, multiplyExact } from "../numeric/exact.js";
import { dayOfCivil, UNIX_EPOCH_DAY } from "./calendar.js";

export type Timestamp = Integer;

export interface TimeWithZone {
  readonly time: number;
  /** Seconds east of Greenwich. */
  readonly offset: number;
}

export const MICROS_PER_SECOND = 1_000_000;
export const MICROS_PER_MINUTE = 60_000_000;
export const MICROS_PER_HOUR = 3_600_000_000;
export const MICROS_PER_DAY = 86_400_000_000;
export const SECONDS_PER_DAY = 86_400;
export const UNIX_EPOCH = UNIX_EPOCH_DAY * MICROS_PER_DAY;
export const MAX_SECOND_DIGITS = 6;

const BIG_DAY = BigInt(MICROS_PER_DAY);
const FIRST_DAY = dayOfCivil(-4713, 11, 24);
const END_OF_DATES = dayOfCivil(5_874_898, 1, 1);
const END_OF_TIMESTAMPS = dayOfCivil(294_277, 1, 1);

/** The brand keeps the compiler from concluding that a finite value is no `number`. */
type Infinite = number & { readonly infinite: true };

export const isInfinite = (value: Integer): value is Infinite => value === Infinity || value === -Infinity;
export const overflow = (message: string): SqlError => new SqlError(SqlState.datetimeFieldOverflow, message);

export function dayOf(timestamp: Timestamp): number {
  if (typeof timestamp === "number") return Math.floor(timestamp / MICROS_PER_DAY);
  return Number((timestamp - BigInt(timeOf(timestamp))) / BIG_DAY);
}

export function timeOf(timestamp: Timestamp): number {
  if (typeof timestamp === "number") return timestamp - dayOf(timestamp) * MICROS_PER_DAY;
  return Number(((timestamp % BIG_DAY) + BIG_DAY) % BIG_DAY);
}

/** Unchecked. `time` may lie outside the day. */
export const timestampOf = (day: number, time: Integer): Timestamp =>
  addExact(multiplyExact(day, MICROS_PER_DAY), time);

export const secondsOf = (timestamp: Timestamp): number =>
  dayOf(timestamp) * SECONDS_PER_DAY + Math.floor(timeOf(timestamp) / MICROS_PER_SECOND);

export const isValidDate = (day: number): boolean => day >= FIRST_DAY && day < END_OF_DATES;

export function isValidTimestamp(timestamp: Timestamp): boolean {
  if (typeof timestamp === "number") return true;
  const day = dayOf(timestamp);
  return day >= FIRST_DAY && day < END_OF_TIMESTAMPS;
}

export function checkedDate(day: number): number {
  if (isValidDate(day)) return day;
  throw overflow("date out of range");
}

export function checkedTimestamp(timestamp: Timestamp): Timestamp {
  if (isValidTimestamp(timestamp)) return timestamp;
  throw overflow("timestamp out of range");
}

export function midnightOf(date: number): Timestamp {
  if (isInfinite(date)) return date;
  if (date >= END_OF_TIMESTAMPS) throw overflow("date out of range for timestamp");
  return timestampOf(date, 0);
}

export const timeOfClock = (hour: number, minute: number, micros: number): number =>
  hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + micros;
export const hourOf = (time: number): number => Math.trunc(time / MICROS_PER_HOUR);
export const minuteOf = (time: number): number => Math.trunc(time / MICROS_PER_MINUTE) % 60;
export const microsOfMinute = (time: number): number => time % MICROS_PER_MINUTE;

/** Allows a leap second, and 24:00:00. */
export function isValidClock(hour: number, minute: number, micros: number): boolean {
  if (!(hour >= 0 && minute >= 0 && minute < 60 && micros >= 0)) return false;
  return micros <= 61 * MICROS_PER_SECOND && timeOfClock(hour, minute, micros) <= MICROS_PER_DAY;
}

/** Rounds to so many digits after the seconds, halves away from zero. */
export function roundMicros<Micros extends Integer>(micros: Micros, digits: number): Micros {
  if (digits < 0 || digits >= MAX_SECOND_DIGITS || isInfinite(micros)) return micros;
  const unit = 10 ** (MAX_SECOND_DIGITS - digits);
  return multiplyExact(divideRounding(micros, unit), unit) as Micros;
}

/** C's `rint`, which is how PostgreSQL turns fractional seconds into microseconds. Never -0. */
export function roundHalfEven(value: number): number {
  const rounded = Math.round(value);
  return (rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded) + 0;
}

/** A whole number of any size as an `Integer`. */
export const exactOfWhole = (value: number): Integer =>
  Number.isSafeInteger(value) ? value + 0 : BigInt(value);
