// An interval keeps months, days and microseconds apart, because their lengths depend on where they are added.
//
// Invariant: either all three parts are finite, or all are the same infinity.
import { SqlError, SqlState } from "../core/errors.js";
import type { Integer } from "../core/value.js";
import {
  addExact,
  divideTruncating,
  multiplyExact,
  negateExact,
  remainderExact,
  subtractExact,
} from "../numeric/exact.js";
import { INT4_MAX, INT8_MAX, INT8_MIN } from "../types/integer.js";
import { divisionByZero } from "../types/value-errors.js";
import {
  exactOfWhole,
  isInfinite,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_SECOND,
  roundHalfEven,
  SECONDS_PER_DAY,
  timestampOf,
} from "./instant.js";

export interface Interval {
  readonly months: number;
  readonly days: number;
  readonly micros: Integer;
}

/** How long a month is taken to be where no date says. */
export const DAYS_PER_MONTH = 30;

export const ZERO_INTERVAL: Interval = { months: 0, days: 0, micros: 0 };

export const intervalOverflow = (): SqlError =>
  new SqlError(SqlState.datetimeFieldOverflow, "interval out of range");

export const fitsInt4 = (value: Integer): boolean => value >= -INT4_MAX - 1 && value <= INT4_MAX;
export const fitsInt8 = (value: Integer): boolean =>
  typeof value === "number" ? Number.isFinite(value) : value >= INT8_MIN && value <= INT8_MAX;

export function infiniteInterval(sign: Integer): Interval {
  const infinity = sign > 0 ? Infinity : -Infinity;
  return { months: infinity, days: infinity, micros: infinity };
}

export const isInfiniteInterval = (interval: Interval): boolean => isInfinite(interval.months);

/** The binary format spends its two most extreme values on the infinities. */
export function extremeSign({ months, days, micros }: Interval): number {
  if (months !== days) return 0;
  if (months === INT4_MAX && micros === INT8_MAX) return 1;
  return months === -INT4_MAX - 1 && micros === INT8_MIN ? -1 : 0;
}

export function checkedInterval(months: number, days: number, micros: Integer): Interval {
  if (!fitsInt4(months) || !fitsInt4(days) || !fitsInt8(micros)) throw intervalOverflow();
  const interval = { months: months | 0, days: days | 0, micros };
  if (extremeSign(interval) !== 0) throw intervalOverflow();
  return interval;
}

/** The length in microseconds by which intervals compare. */
export function spanOf({ months, days, micros }: Interval): Integer {
  return isInfinite(months) ? months : timestampOf(months * DAYS_PER_MONTH + days, micros);
}

/** Whole hours, and the microseconds left over. Both have the interval's sign. */
export function splitHours(micros: Integer): { hours: number; rest: number } {
  return {
    hours: Number(divideTruncating(micros, MICROS_PER_HOUR)),
    rest: Number(remainderExact(micros, MICROS_PER_HOUR)),
  };
}

export function negateInterval(interval: Interval): Interval {
  if (isInfiniteInterval(interval)) return infiniteInterval(-interval.months);
  return checkedInterval(-interval.months, -interval.days, negateExact(interval.micros));
}

function combineInfinite(left: number, right: number): Interval {
  if (Number.isNaN(left + right)) throw intervalOverflow();
  return infiniteInterval(left + right);
}

export function addIntervals(left: Interval, right: Interval): Interval {
  if (isInfiniteInterval(left) || isInfiniteInterval(right))
    return combineInfinite(left.months, right.months);
  return checkedInterval(
    left.months + right.months,
    left.days + right.days,
    addExact(left.micros, right.micros),
  );
}

export function subtractIntervals(left: Interval, right: Interval): Interval {
  if (isInfiniteInterval(left) || isInfiniteInterval(right))
    return combineInfinite(left.months, -right.months);
  const micros = subtractExact(left.micros, right.micros);
  return checkedInterval(left.months - right.months, left.days - right.days, micros);
}

const roundToMicros = (value: number): number => roundHalfEven(value * MICROS_PER_SECOND) / MICROS_PER_SECOND;

/** Scales each part. Fractions of months become days, and fractions of days become time. */
function scaleParts(interval: Interval, scale: (part: number) => number): Interval {
  const months = scale(interval.months);
  const days = scale(interval.days);
  if (!fitsInt4(Math.trunc(months)) || !fitsInt4(Math.trunc(days))) throw intervalOverflow();
  const spareDays = roundToMicros((months % 1) * DAYS_PER_MONTH);
  const spareSeconds = roundToMicros(((days % 1) + (spareDays % 1)) * SECONDS_PER_DAY);
  const wholeDays = Math.trunc(days) + Math.trunc(spareDays) + Math.trunc(spareSeconds / SECONDS_PER_DAY);
  const micros = scale(Number(interval.micros)) + (spareSeconds % SECONDS_PER_DAY) * MICROS_PER_SECOND;
  if (!Number.isFinite(micros)) throw intervalOverflow();
  return checkedInterval(Math.trunc(months), wholeDays, exactOfWhole(roundHalfEven(micros)));
}

export function multiplyInterval(interval: Interval, factor: number): Interval {
  if (!isInfiniteInterval(interval) && Number.isFinite(factor)) {
    return scaleParts(interval, (part) => part * factor);
  }
  return combineInfinite(Number(spanOf(interval)) * factor, 0);
}

export function divideInterval(interval: Interval, divisor: number): Interval {
  if (divisor === 0) throw divisionByZero();
  if (isInfiniteInterval(interval)) return combineInfinite(interval.months / divisor, 0);
  return scaleParts(interval, (part) => part / divisor);
}

/** Moves whole `unit`s from `small` to `large`. */
function carry(large: number, small: Integer, unit: number): [large: number, small: Integer] {
  return [large + Number(divideTruncating(small, unit)), remainderExact(small, unit)];
}

/** Borrows one `unit` from `large` if `direction`, the sign of what is smaller, is the opposite of its own. */
function agree(
  large: number,
  small: Integer,
  unit: number,
  direction = small,
): [large: number, small: Integer] {
  const borrowed = large > 0 && direction < 0 ? 1 : large < 0 && direction > 0 ? -1 : 0;
  if (!fitsInt4(large)) throw intervalOverflow();
  return [large - borrowed, addExact(small, multiplyExact(borrowed, unit))];
}

export function justifyHours(interval: Interval): Interval {
  if (isInfiniteInterval(interval)) return interval;
  const [days, micros] = agree(...carry(interval.days, interval.micros, MICROS_PER_DAY), MICROS_PER_DAY);
  return checkedInterval(interval.months, days, micros);
}

export function justifyDays(interval: Interval): Interval {
  if (isInfiniteInterval(interval)) return interval;
  const [months, days] = agree(...carry(interval.months, interval.days, DAYS_PER_MONTH), DAYS_PER_MONTH);
  return checkedInterval(months, Number(days), interval.micros);
}

export function justifyInterval(interval: Interval): Interval {
  if (isInfiniteInterval(interval)) return interval;
  const [allDays, time] = carry(interval.days, interval.micros, MICROS_PER_DAY);
  const [allMonths, restOfDays] = carry(interval.months, allDays, DAYS_PER_MONTH);
  const [months, signedDays] = agree(allMonths, restOfDays, DAYS_PER_MONTH, restOfDays || time);
  const [days, micros] = agree(Number(signedDays), time, MICROS_PER_DAY);
  return checkedInterval(months, days, micros);
}
