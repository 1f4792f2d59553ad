// Roots, logarithms and powers of finite numerics, to the scales that PostgreSQL chooses. Callers check that
// the arguments are in the function's domain.
//
// The work is done in binary fixed point, where a bigint `x` at `bits` stands for x / 2^bits.
import { canonicalInteger } from "../core/value.js";
import { divisionByZero } from "../types/value-errors.js";
import {
  abs,
  checkedDecimal,
  compareDecimals,
  decimal,
  divideToScale,
  leadingGroup,
  MAX_RESULT_SCALE,
  MAX_WHOLE_DIGITS,
  multiply,
  negate,
  numericOverflow,
  ONE,
  resultScale,
  round,
  subtract,
  trimScale,
  type Decimal,
} from "./decimal.js";
import { absExact, bigPowerOfTen, digitCount, divideRounding, multiplyExact, shiftDigits } from "./exact.js";
import { decimalToNumber } from "./formats.js";

const GUARD_DIGITS = 24;
/** Past this, e^x is refused and e^-x is zero. */
const MAX_EXP_ARGUMENT = 6000;
/** PostgreSQL's rounding of log10(e), on which the scale of a borderline result depends. */
// oxlint-disable-next-line approx-constant
const LOG10_E = 0.434294481903252;

const bitsFor = (digits: number): bigint =>
  BigInt(Math.ceil((Math.max(digits, 0) + GUARD_DIGITS) * Math.log2(10)));

function fromFixedPoint(value: bigint, bits: bigint, scale: number): Decimal {
  return checkedDecimal(divideRounding(value * bigPowerOfTen(scale), 1n << bits), scale);
}

/** The position of a non-zero value's first digit: 0 for units, -1 for tenths. */
const magnitudeOf = (value: Decimal): number => digitCount(value.unscaled) - value.scale - 1;

/** Of a non-zero value's size, which may be far outside a double's range. */
function approximateLog10(value: Decimal): number {
  const excess = Math.max(digitCount(value.unscaled) - 17, 0);
  return Math.log10(Number(absExact(shiftDigits(value.unscaled, -excess)))) + excess - value.scale;
}

const SMALL_SQUARE = 2n ** 200n;

function integerSquareRoot(value: bigint): bigint {
  if (value === 0n) return 0n;
  // From a guess that is good to half of the bits, one step of Newton's method gives nearly all of them.
  const shift = value < SMALL_SQUARE ? 0n : BigInt(value.toString(16).length - 2);
  let root =
    shift === 0n
      ? BigInt(Math.ceil(Math.sqrt(Number(value))))
      : (integerSquareRoot(value >> (2n * shift)) + 1n) << shift;
  do root = (root + value / root) >> 1n;
  while (root * root > value);
  return root;
}

export function squareRoot(
  value: Decimal,
  scale = resultScale(leadingGroup(value).weight * 2 + 1, value),
): Decimal {
  const workingScale = Math.max(scale + 1, Math.ceil(value.scale / 2));
  const root = integerSquareRoot(BigInt(value.unscaled) * bigPowerOfTen(workingScale * 2 - value.scale));
  return round(decimal(canonicalInteger(root), workingScale), scale);
}

/** ln(numerator / denominator) for a ratio near 1, as twice the series for atanh. */
function logOfRatio(numerator: bigint, denominator: bigint, bits: bigint): bigint {
  if (numerator < denominator) return -logOfRatio(denominator, numerator, bits);
  let term = ((numerator - denominator) << bits) / (numerator + denominator);
  const square = (term * term) >> bits;
  let sum = 0n;
  for (let n = 1n; term !== 0n; n += 2n, term = (term * square) >> bits) sum += term / n;
  return sum * 2n;
}

function fixedPointLog(value: Decimal, bits: bigint): bigint {
  const halvings = BigInt(Math.round(approximateLog10(value) * Math.log2(10)));
  const numerator = BigInt(value.unscaled) << (halvings < 0n ? -halvings : 0n);
  const denominator = bigPowerOfTen(value.scale) << (halvings > 0n ? halvings : 0n);
  const rest = logOfRatio(numerator, denominator, bits);
  return halvings === 0n ? rest : rest + halvings * logOfRatio(2n, 1n, bits);
}

/** Enough to bring any allowed argument well below 1, where the series is short. */
const EXP_HALVINGS = 18n;

function fixedPointExp(exponent: bigint, bits: bigint): bigint {
  const small = exponent >> EXP_HALVINGS;
  let sum = 0n;
  for (let n = 1n, term = 1n << bits; term !== 0n; n++) {
    sum += term;
    term = ((term * small) >> bits) / n;
  }
  for (let squarings = 0n; squarings < EXP_HALVINGS; squarings++) sum = (sum * sum) >> bits;
  return sum;
}

export function exponential(value: Decimal): Decimal {
  const approximate = decimalToNumber(value);
  if (approximate >= MAX_EXP_ARGUMENT) throw numericOverflow();
  if (approximate <= -MAX_EXP_ARGUMENT) return decimal(0, MAX_RESULT_SCALE);
  const magnitude = Math.trunc(approximate * LOG10_E);
  const scale = resultScale(magnitude, value);
  const bits = bitsFor(scale + Math.max(magnitude, 0));
  const exponent = (BigInt(value.unscaled) << bits) / bigPowerOfTen(value.scale);
  return fromFixedPoint(fixedPointExp(exponent, bits), bits, scale);
}

/** Roughly where the first digit of the value's logarithm is. */
function magnitudeOfLog(value: Decimal): number {
  const distance = abs(subtract(value, ONE));
  if (distance.unscaled === 0) return 0;
  if (compareDecimals(distance, decimal(1, 1)) <= 0) return magnitudeOf(distance);
  return Math.trunc(Math.log10(Math.abs(approximateLog10(value) * Math.LN10)));
}

function logToScale(value: Decimal, scale: number): Decimal {
  const bits = bitsFor(scale);
  return fromFixedPoint(fixedPointLog(value, bits), bits, scale);
}

export const naturalLog = (value: Decimal): Decimal =>
  logToScale(value, resultScale(magnitudeOfLog(value), value));

export function logarithm(base: Decimal, value: Decimal): Decimal {
  const baseMagnitude = magnitudeOfLog(base);
  const magnitude = magnitudeOfLog(value) - baseMagnitude;
  const scale = resultScale(magnitude, base, value);
  const bits = bitsFor(scale + Math.max(magnitude, 0) - Math.min(baseMagnitude, 0));
  const divisor = fixedPointLog(base, bits);
  if (divisor === 0n) throw divisionByZero();
  return divideToScale(decimal(fixedPointLog(value, bits)), decimal(divisor), scale);
}

/** By repeated squaring, keeping only the digits that can affect the result. */
function wholePower(base: Decimal, exponent: Decimal, count: number): Decimal {
  const magnitude = base.unscaled === 0 ? 0 : count * approximateLog10(base);
  if (magnitude > MAX_WHOLE_DIGITS) throw numericOverflow();
  if (magnitude + 1 < -MAX_RESULT_SCALE) return decimal(0, MAX_RESULT_SCALE);
  const scale = resultScale(Math.trunc(magnitude), base, exponent);
  const significant = Math.max(scale + Math.ceil(magnitude), 0) + GUARD_DIGITS;
  function product(left: Decimal, right: Decimal): Decimal {
    const exact = multiplyExact(left.unscaled, right.unscaled);
    const excess = typeof exact === "number" ? 0 : Math.max(digitCount(exact) - significant, 0);
    return decimal(shiftDigits(exact, -excess), left.scale + right.scale - excess);
  }
  let result = ONE;
  for (const bit of Math.abs(count).toString(2)) {
    result = product(result, result);
    if (bit === "1") result = product(result, base);
  }
  return count < 0 ? divideToScale(ONE, result, scale) : divideToScale(result, ONE, scale);
}

/** As e^(exponent × ln base), for a positive base. */
function realPower(base: Decimal, exponent: Decimal): Decimal {
  const roughScale = Math.max(8 - magnitudeOfLog(base), 0);
  const rough = decimalToNumber(round(multiply(logToScale(base, roughScale), exponent), roughScale));
  if (rough > MAX_EXP_ARGUMENT + 20) throw numericOverflow();
  if (rough < -MAX_EXP_ARGUMENT - 20) return decimal(0, MAX_RESULT_SCALE);
  const magnitude = Math.trunc(rough * LOG10_E);
  const scale = resultScale(magnitude, base, exponent);
  if (compareDecimals(base, ONE) === 0) return round(ONE, scale);
  const bits = bitsFor(scale + Math.max(magnitude, 0) + Math.max(magnitudeOf(exponent), 0));
  const product = (fixedPointLog(base, bits) * BigInt(exponent.unscaled)) / bigPowerOfTen(exponent.scale);
  return fromFixedPoint(fixedPointExp(product, bits), bits, scale);
}

export function raise(base: Decimal, exponent: Decimal): Decimal {
  const { unscaled: count, scale } = trimScale(exponent);
  if (scale === 0 && typeof count === "number" && (count | 0) === count)
    return wholePower(base, exponent, count);
  if (base.unscaled === 0) return decimal(0, resultScale(0));
  const result = realPower(abs(base), exponent);
  return base.unscaled < 0 && BigInt(count) % 2n !== 0n ? negate(result) : result;
}
