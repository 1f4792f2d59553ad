// The values of numeric, and their exact arithmetic.
//
// Invariant: `scale` is the number of digits shown after the point, from 0 to MAX_SCALE, so 1.50 and 1.5 are
// equal but differ. NaN and the infinities are those doubles in `unscaled`, with scale 0.
import type { Integer } from "../core/value.js";
import { compareFloats } from "../types/float.js";
import { divisionByZero, outOfRange } from "../types/value-errors.js";
import {
  absExact,
  addExact,
  bigPowerOfTen,
  digitCount,
  divideRounding,
  divideTruncating,
  multiplyExact,
  negateExact,
  powerOfTen,
  remainderExact,
  shiftDigits,
} from "./exact.js";

/** The number `unscaled` × 10^-`scale`. */
export interface Decimal {
  readonly unscaled: Integer;
  readonly scale: number;
}

export const MAX_SCALE = 16383;
export const MAX_WHOLE_DIGITS = 131072;
/** Inexact results get at least so many significant digits, and at most so many after the point. */
export const MIN_SIGNIFICANT_DIGITS = 16;
export const MAX_RESULT_SCALE = 1000;

export const decimal = (unscaled: Integer, scale = 0): Decimal => ({ unscaled, scale });
export const ZERO = decimal(0);
export const ONE = decimal(1);
export const NAN = decimal(NaN);

export const numericOverflow = (): Error => outOfRange("value overflows numeric format");

export const isFinite = ({ unscaled }: Decimal): boolean =>
  typeof unscaled === "bigint" || Number.isFinite(unscaled);
export const isNan = ({ unscaled }: Decimal): boolean => Number.isNaN(unscaled);
export const signOf = ({ unscaled }: Decimal): number => (unscaled > 0 ? 1 : unscaled < 0 ? -1 : 0);

/** Stands for a value beside NaN or an infinity, where only its sign matters and IEEE 754 has the answer. */
const standIn = (value: Decimal): number => (isFinite(value) ? signOf(value) : Number(value.unscaled));

const SURELY_IN_RANGE = bigPowerOfTen(1000);

/** Refuses a finite number with too many digits before the point. */
export function checkedDecimal(unscaled: Integer, scale: number): Decimal {
  if (typeof unscaled === "bigint" && (unscaled > SURELY_IN_RANGE || unscaled < -SURELY_IN_RANGE))
    if (digitCount(unscaled) - scale > MAX_WHOLE_DIGITS) throw numericOverflow();
  return { unscaled, scale };
}

/** A finite value times 10^scale, rounded to an integer. */
export const unscaledAt = (value: Decimal, scale: number): Integer =>
  shiftDigits(value.unscaled, scale - value.scale);

/** Applies an operation to two finite values at the larger of their scales. */
export function atCommonScale(
  left: Decimal,
  right: Decimal,
  operation: (left: Integer, right: Integer) => Integer,
): Decimal {
  const scale = Math.max(left.scale, right.scale);
  return checkedDecimal(operation(unscaledAt(left, scale), unscaledAt(right, scale)), scale);
}

export function compareDecimals(left: Decimal, right: Decimal): number {
  if (!isFinite(left) || !isFinite(right)) return compareFloats(standIn(left), standIn(right));
  const scale = Math.max(left.scale, right.scale);
  const a = unscaledAt(left, scale);
  const b = unscaledAt(right, scale);
  return a < b ? -1 : a > b ? 1 : 0;
}

export const negate = (value: Decimal): Decimal => decimal(negateExact(value.unscaled), value.scale);
export const abs = (value: Decimal): Decimal => (value.unscaled < 0 ? negate(value) : value);

export function add(left: Decimal, right: Decimal): Decimal {
  if (!isFinite(left) || !isFinite(right)) return decimal(standIn(left) + standIn(right));
  return atCommonScale(left, right, addExact);
}

export const subtract = (left: Decimal, right: Decimal): Decimal => add(left, negate(right));

export function multiply(left: Decimal, right: Decimal): Decimal {
  if (!isFinite(left) || !isFinite(right)) return decimal(standIn(left) * standIn(right));
  const product = checkedDecimal(multiplyExact(left.unscaled, right.unscaled), left.scale + right.scale);
  return product.scale > MAX_SCALE ? round(product, MAX_SCALE) : product;
}

/** PostgreSQL holds a number in base 10,000, and its result scales depend on the first of those digits. */
export function leadingGroup(value: Decimal): { weight: number; digit: number } {
  if (value.unscaled === 0) return { weight: 0, digit: 0 };
  const weight = Math.floor((digitCount(value.unscaled) - value.scale - 1) / 4);
  const dropped = value.scale + weight * 4;
  const magnitude = absExact(value.unscaled);
  const digit =
    dropped > 0 ? divideTruncating(magnitude, powerOfTen(dropped)) : shiftDigits(magnitude, -dropped);
  return { weight, digit: Number(digit) };
}

/** The scale of an inexact result whose first digit is near 10^`magnitude`. */
export function resultScale(magnitude: number, ...operands: Decimal[]): number {
  let scale = MIN_SIGNIFICANT_DIGITS - magnitude;
  for (const operand of operands) scale = Math.max(scale, operand.scale);
  return Math.min(Math.max(scale, 0), MAX_RESULT_SCALE);
}

function divideNonFinite(left: Decimal, right: Decimal): Decimal {
  if (right.unscaled === 0 && !isNan(left)) throw divisionByZero();
  return decimal(standIn(left) / standIn(right) + 0);
}

export function divide(left: Decimal, right: Decimal): Decimal {
  if (!isFinite(left) || !isFinite(right)) return divideNonFinite(left, right);
  if (right.unscaled === 0) throw divisionByZero();
  const dividend = leadingGroup(left);
  const divisor = leadingGroup(right);
  const weight = dividend.weight - divisor.weight - (dividend.digit <= divisor.digit ? 1 : 0);
  return divideToScale(left, right, resultScale(weight * 4, left, right));
}

/** The rounded quotient of two finite values. */
export function divideToScale(left: Decimal, right: Decimal, scale: number): Decimal {
  const shift = scale + right.scale - left.scale;
  const dividend = shiftDigits(left.unscaled, Math.max(shift, 0));
  return checkedDecimal(divideRounding(dividend, shiftDigits(right.unscaled, Math.max(-shift, 0))), scale);
}

/** Within these, `divide` gives at least four places more than are kept. */
export const MAX_SHORTCUT_PLACES = 4;
const MAX_SHORTCUT_QUOTIENT = 1e10;
/** Rounding to those four places can carry a fraction that is nearer than this to a half or a whole onto it. */
const SHORTCUT_MARGIN = 1e-3;

/** A double that rounds to the same integer as `divide`'s result, in any direction. NaN if that is not certain. */
export function quotientForRounding(dividend: number, divisor: number): number {
  const quotient = dividend / divisor;
  if (!(Math.abs(quotient) < MAX_SHORTCUT_QUOTIENT)) return NaN;
  const halves = Math.round(quotient * 2);
  if (Math.abs(quotient - halves / 2) > SHORTCUT_MARGIN) return quotient;
  return Math.abs(dividend) < 2 ** 51 && halves * divisor === dividend * 2 ? halves / 2 : NaN;
}

/**
 * A stand-in for `divide(left, right)` that gives the same when it is rounded to `places`, in any direction.
 * The quotient's sixteen digits would mostly need a bigint, and this does not.
 */
export function divideForRounding(left: Decimal, right: Decimal, places: number): Decimal {
  const isPlain = places >= 0 && places <= MAX_SHORTCUT_PLACES && isFinite(left) && isFinite(right);
  if (!isPlain) return divide(left, right);
  const shift = places + right.scale - left.scale;
  const dividend = shiftDigits(left.unscaled, Math.max(shift, 0));
  const divisor = shiftDigits(right.unscaled, Math.max(-shift, 0));
  if (typeof dividend !== "number" || typeof divisor !== "number") return divide(left, right);
  const quotient = quotientForRounding(dividend, divisor);
  return Number.isNaN(quotient) ? divide(left, right) : decimal(Math.round(quotient * 1e4) + 0, places + 4);
}

export function divideToInteger(left: Decimal, right: Decimal): Decimal {
  if (!isFinite(left) || !isFinite(right)) return divideNonFinite(left, right);
  if (right.unscaled === 0) throw divisionByZero();
  return checkedDecimal(atCommonScale(left, right, divideTruncating).unscaled, 0);
}

export function modulo(left: Decimal, right: Decimal): Decimal {
  if (isNan(left) || isNan(right)) return NAN;
  if (right.unscaled === 0) throw divisionByZero();
  if (!isFinite(left)) return NAN;
  return isFinite(right) ? atCommonScale(left, right, remainderExact) : left;
}

function dropDigits(value: Decimal, places: number, divideBy: typeof divideRounding): Decimal {
  if (!isFinite(value)) return value;
  const scale = Math.min(Math.max(places, -MAX_WHOLE_DIGITS - 1), MAX_SCALE);
  if (scale >= value.scale) return scale === value.scale ? value : decimal(unscaledAt(value, scale), scale);
  const kept = divideBy(value.unscaled, powerOfTen(value.scale - scale));
  return scale >= 0 ? checkedDecimal(kept, scale) : checkedDecimal(shiftDigits(kept, -scale), 0);
}

/** To so many places after the point, or before it if negative. Halves go away from zero. */
export const round = (value: Decimal, places = 0): Decimal => dropDigits(value, places, divideRounding);
export const truncate = (value: Decimal, places = 0): Decimal => dropDigits(value, places, divideTruncating);

export function floor(value: Decimal): Decimal {
  const whole = truncate(value);
  return compareDecimals(whole, value) > 0 ? subtract(whole, ONE) : whole;
}

export const ceiling = (value: Decimal): Decimal => negate(floor(negate(value)));

/** The same number without zeros at the end of its fraction. */
export function trimScale(value: Decimal): Decimal {
  let { unscaled, scale } = value;
  if (unscaled === 0) return ZERO;
  for (let step = scale; step > 0; step = Math.min(step, scale)) {
    if (remainderExact(unscaled, powerOfTen(step)) === 0) {
      unscaled = divideTruncating(unscaled, powerOfTen(step));
      scale -= step;
    } else step >>= 1;
  }
  return scale === value.scale ? value : decimal(unscaled, scale);
}

export const isWhole = (value: Decimal): boolean => trimScale(value).scale === 0;
