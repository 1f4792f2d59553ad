// The operators and functions of numeric.
import type { Integer } from "../../core/value.js";
import {
  abs,
  add,
  atCommonScale,
  ceiling,
  compareDecimals,
  decimal,
  divide,
  divideToInteger,
  floor,
  isFinite,
  isNan,
  isWhole,
  modulo,
  multiply,
  NAN,
  negate,
  numericOverflow,
  ONE,
  round,
  signOf,
  subtract,
  trimScale,
  truncate,
  ZERO,
  type Decimal,
} from "../../numeric/decimal.js";
import { greatestCommonDivisor, leastCommonMultiple, multiplyExact } from "../../numeric/exact.js";
import { exponential, logarithm, naturalLog, raise, squareRoot } from "../../numeric/transcendental.js";
import { int4, int8 } from "../../types/integer.js";
import { numeric } from "../../types/numeric.js";
import { outOfRange } from "../../types/value-errors.js";
import { operator, pure } from "../declare.js";
import { checkLogarithm, checkPower, checkSquareRoot, power } from "./floats.js";

const one = [numeric] as const;
const two = [numeric, numeric] as const;

operator("+", "numeric_add", two, numeric, add);
operator("-", "numeric_sub", two, numeric, subtract);
operator("*", "numeric_mul", two, numeric, multiply);
export const numericDivide = operator("/", "numeric_div", two, numeric, divide);
operator("%", "numeric_mod", two, numeric, modulo);
operator("+", "numeric_uplus", one, numeric, (value) => value);
operator("-", "numeric_uminus", one, numeric, negate);
operator("@", "numeric_abs", one, numeric, abs);

pure("abs", one, numeric, abs);
pure("mod", two, numeric, modulo);
pure("div", two, numeric, divideToInteger);
pure("numeric_inc", one, numeric, (value) => add(value, ONE));
pure("sign", one, numeric, (value) => (isNan(value) ? NAN : decimal(signOf(value))));
pure("round", one, numeric, round);
pure("round", [numeric, int4], numeric, round);
pure("trunc", one, numeric, truncate);
pure("trunc", [numeric, int4], numeric, truncate);
pure(["ceil", "ceiling"], one, numeric, ceiling);
pure("floor", one, numeric, floor);
pure("scale", one, int4, (value) => (isFinite(value) ? value.scale : null));
pure("min_scale", one, int4, (value) => (isFinite(value) ? trimScale(value).scale : null));
pure("trim_scale", one, numeric, trimScale);

for (const [name, compute] of Object.entries({ gcd: greatestCommonDivisor, lcm: leastCommonMultiple }))
  pure(name, two, numeric, (a, b) => (isFinite(a) && isFinite(b) ? atCommonScale(a, b, compute) : NAN));

/** The largest whose factorial numeric can hold. */
const MAX_FACTORIAL_ARGUMENT = 32177;

/** Halving the range keeps the factors of like size, which is much faster for large ones. */
function productOfRange(first: number, last: number): Integer {
  if (first >= last) return first;
  const middle = (first + last) >> 1;
  return multiplyExact(productOfRange(first, middle), productOfRange(middle + 1, last));
}

pure("factorial", [int8], numeric, (count) => {
  if (count < 0) throw outOfRange("factorial of a negative number is undefined");
  if (count > MAX_FACTORIAL_ARGUMENT) throw numericOverflow();
  return decimal(productOfRange(1, Number(count)));
});

export function numericRoot(value: Decimal): Decimal {
  checkSquareRoot(signOf(value));
  return isFinite(value) ? squareRoot(value) : value;
}

pure(["sqrt", "numeric_sqrt"], one, numeric, numericRoot);

export function numericExp(value: Decimal): Decimal {
  if (isFinite(value)) return exponential(value);
  return value.unscaled < 0 ? ZERO : value;
}

pure(["exp", "numeric_exp"], one, numeric, numericExp);

export function numericLn(value: Decimal): Decimal {
  if (!isNan(value)) checkLogarithm(signOf(value));
  return isFinite(value) ? naturalLog(value) : value;
}

pure(["ln", "numeric_ln"], one, numeric, numericLn);

export function logToBase(base: Decimal, value: Decimal): Decimal {
  if (isNan(base) || isNan(value)) return NAN;
  checkLogarithm(Math.min(signOf(base), signOf(value)));
  if (!isFinite(base)) return isFinite(value) ? ZERO : NAN;
  return isFinite(value) ? logarithm(base, value) : value;
}

pure(["log", "numeric_log"], two, numeric, logToBase);
pure(["log", "log10"], one, numeric, (value) => logToBase(decimal(10), value));

/** A double that behaves as this base does when the exponent is not finite. */
function baseStandIn(base: Decimal): number {
  return isFinite(base) ? signOf(base) * 2 ** compareDecimals(abs(base), ONE) : Number(base.unscaled);
}

/** A double that behaves as this exponent does when the base is not finite. */
function exponentStandIn(exponent: Decimal): number {
  if (!isFinite(exponent)) return Number(exponent.unscaled);
  if (!isWhole(exponent)) return signOf(exponent) / 2;
  return signOf(exponent) * (modulo(exponent, decimal(2)).unscaled === 0 ? 2 : 1);
}

export function numericPower(base: Decimal, exponent: Decimal): Decimal {
  if (!isFinite(base) || !isFinite(exponent))
    return decimal(power(baseStandIn(base), exponentStandIn(exponent)) + 0);
  checkPower(signOf(base), signOf(exponent), isWhole(exponent));
  return raise(base, exponent);
}

operator("^", "numeric_power", two, numeric, numericPower);
pure(["pow", "power"], two, numeric, numericPower);
