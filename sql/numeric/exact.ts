// Arithmetic on finite `Integer`s of any size. Each tries doubles first, and its result is canonical.
import { canonicalInteger, type Integer } from "../core/value.js";

const SAFE = Number.MAX_SAFE_INTEGER;

/** Every power of ten that a double holds exactly. */
export const DOUBLE_POWERS: readonly number[] = Array.from({ length: 23 }, (_, n) => Number(`1e${n}`));
const BIG_POWERS: readonly bigint[] = Array.from({ length: 128 }, (_, n) => 10n ** BigInt(n));

export const bigPowerOfTen = (exponent: number): bigint => BIG_POWERS[exponent] ?? 10n ** BigInt(exponent);
export const powerOfTen = (exponent: number): Integer =>
  exponent <= 15 ? DOUBLE_POWERS[exponent] : bigPowerOfTen(exponent);

export const negateExact = (value: Integer): Integer => (typeof value === "number" ? 0 - value : -value);
export const absExact = (value: Integer): Integer => (value < 0 ? -value : value);

export function addExact(left: Integer, right: Integer): Integer {
  if (typeof left === "number" && typeof right === "number") {
    const sum = left + right;
    if (sum <= SAFE && sum >= -SAFE) return sum;
  }
  return canonicalInteger(BigInt(left) + BigInt(right));
}

export const subtractExact = (left: Integer, right: Integer): Integer => addExact(left, negateExact(right));

export function multiplyExact(left: Integer, right: Integer): Integer {
  if (typeof left === "number" && typeof right === "number") {
    const product = left * right;
    if (product <= SAFE && product >= -SAFE) return product + 0;
  }
  return canonicalInteger(BigInt(left) * BigInt(right));
}

/** Has the sign of the dividend. The divisor must not be zero, here and below. */
export function remainderExact(dividend: Integer, divisor: Integer): Integer {
  if (typeof dividend === "number" && typeof divisor === "number") return (dividend % divisor) + 0;
  return canonicalInteger(BigInt(dividend) % BigInt(divisor));
}

export function divideTruncating(dividend: Integer, divisor: Integer): Integer {
  if (typeof dividend === "number" && typeof divisor === "number") return Math.trunc(dividend / divisor) + 0;
  return canonicalInteger(BigInt(dividend) / BigInt(divisor));
}

/** Rounds halves away from zero. */
export function divideRounding(dividend: Integer, divisor: Integer): Integer {
  if (typeof dividend === "number" && typeof divisor === "number") {
    const quotient = Math.trunc(dividend / divisor) + 0;
    if (Math.abs(dividend % divisor) * 2 < Math.abs(divisor)) return quotient;
    return dividend < 0 === divisor < 0 ? quotient + 1 : quotient - 1;
  }
  const doubled = (BigInt(dividend) << 1n) / BigInt(divisor);
  return canonicalInteger((doubled < 0n ? doubled - 1n : doubled + 1n) / 2n);
}

/** Multiplies by 10^places, rounding if `places` is negative. */
export function shiftDigits(value: Integer, places: number): Integer {
  if (places === 0 || value === 0) return value;
  return places > 0 ? multiplyExact(value, powerOfTen(places)) : divideRounding(value, powerOfTen(-places));
}

/** The number of decimal digits; 0 for zero. */
export function digitCount(value: Integer): number {
  const magnitude = absExact(value);
  if (typeof magnitude === "bigint") {
    // Start from a count that is at most two too low. Printing in hexadecimal takes only linear time.
    const approximate = Number(magnitude);
    let count = Math.floor(
      approximate < Infinity ? Math.log10(approximate) : (magnitude.toString(16).length - 1) * Math.log10(16),
    );
    for (let bound = bigPowerOfTen(count); bound <= magnitude; bound *= 10n) count++;
    return count;
  }
  let count = 0;
  while (DOUBLE_POWERS[count] <= magnitude) count++;
  return count;
}

export function greatestCommonDivisor(left: Integer, right: Integer): Integer {
  while (right !== 0) [left, right] = [right, remainderExact(left, right)];
  return absExact(left);
}

export function leastCommonMultiple(left: Integer, right: Integer): Integer {
  if (left === 0 || right === 0) return 0;
  return absExact(multiplyExact(divideTruncating(left, greatestCommonDivisor(left, right)), right));
}
