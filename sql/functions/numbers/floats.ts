// Arithmetic on floats. Unlike IEEE 754, finite operands never give an infinity, and non-zero ones never zero.
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar } from "../../core/function.js";
import { float4, float8, floatOverflow, floatUnderflow } from "../../types/float.js";
import { divisionByZero } from "../../types/value-errors.js";
import { operator, pure } from "../declare.js";
import { widthPairs } from "./width-pairs.js";

export const isInfinite = (value: number): boolean => value === Infinity || value === -Infinity;

/** Gives `result` back, unless it overflowed from those operands. */
export function checkOverflow(result: number, left: number, right = 0): number {
  if (isInfinite(result) && !isInfinite(left) && !isInfinite(right)) throw floatOverflow();
  return result;
}

/** For a result that is zero only if an operand is zero or infinite. */
export function checkRange(result: number, left: number, right = 1): number {
  if (result !== 0) return checkOverflow(result, left, right);
  if (left !== 0 && right !== 0 && !isInfinite(left) && !isInfinite(right)) throw floatUnderflow();
  return result;
}

export const addDoubles = (a: number, b: number): number => checkOverflow(a + b, a, b);
export const addReals = (a: number, b: number): number => checkOverflow(Math.fround(a + b), a, b);

function quotient(dividend: number, divisor: number): number {
  if (divisor === 0 && !Number.isNaN(dividend)) throw divisionByZero();
  return dividend / divisor;
}

operator("+", "float4pl", [float4, float4], float4, addReals);
operator("-", "float4mi", [float4, float4], float4, (a, b) => addReals(a, -b));
operator("*", "float4mul", [float4, float4], float4, (a, b) => checkRange(Math.fround(a * b), a, b));
operator("/", "float4div", [float4, float4], float4, (a, b) => checkRange(Math.fround(quotient(a, b)), a, b));

const DOUBLE_ARITHMETIC = [
  ["+", "pl", addDoubles],
  ["-", "mi", (a: number, b: number) => checkOverflow(a - b, a, b)],
  ["*", "mul", (a: number, b: number) => checkRange(a * b, a, b)],
] as const;

for (const { prefix, left, right, wider } of widthPairs([float4, float8])) {
  if (wider === float4) continue;
  for (const [symbol, suffix, run] of DOUBLE_ARITHMETIC) {
    const arithmetic = { operator: symbol, limit: Number.MAX_VALUE };
    scalar({
      name: prefix + suffix,
      operator: symbol,
      arithmetic,
      args: [left, right],
      returns: float8,
      run,
    });
  }
  operator("/", `${prefix}div`, [left, right], float8, (a, b) => checkRange(quotient(a, b), a, b));
}

for (const type of [float4, float8]) {
  operator("+", `${type.name}up`, [type], type, (value) => value);
  operator("-", `${type.name}um`, [type], type, (value) => -value);
  operator("@", `${type.name}abs`, [type], type, Math.abs);
  pure("abs", [type], type, Math.abs);
}

export function roundHalfToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

pure(["round", "dround"], [float8], float8, roundHalfToEven);
pure(["trunc", "dtrunc"], [float8], float8, Math.trunc);
pure(["ceil", "ceiling"], [float8], float8, Math.ceil);
pure("floor", [float8], float8, Math.floor);
pure("sign", [float8], float8, (value) => Math.sign(value) || 0);

const badPower = (message: string): SqlError =>
  new SqlError(SqlState.invalidArgumentForPowerFunction, message);

/** These three take any numbers with the signs of the real arguments, so numeric uses them too. */
export function checkSquareRoot(value: number): void {
  if (value < 0) throw badPower("cannot take square root of a negative number");
}

export function checkLogarithm(value: number): number {
  if (!(value <= 0)) return value;
  const message = `cannot take logarithm of ${value === 0 ? "zero" : "a negative number"}`;
  throw new SqlError(SqlState.invalidArgumentForLogarithm, message);
}

export function checkPower(base: number, exponent: number, exponentIsWhole: boolean): void {
  if (base === 0 && exponent < 0) throw badPower("zero raised to a negative power is undefined");
  if (base < 0 && !exponentIsWhole)
    throw badPower("a negative number raised to a non-integer power yields a complex result");
}

export function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && isInfinite(exponent))) return 1;
  if (Number.isNaN(exponent)) return NaN;
  checkPower(base, exponent, Math.floor(exponent) === exponent);
  // JavaScript's own operator is an ulp off for some powers of ten.
  const exact = base === 10 && Number.isSafeInteger(exponent);
  return checkRange(exact ? Number(`1e${exponent}`) : base ** exponent, base, exponent);
}

function squareRoot(value: number): number {
  checkSquareRoot(value);
  return Math.sqrt(value);
}

operator("^", "dpow", [float8, float8], float8, power);
pure(["pow", "power"], [float8, float8], float8, power);
operator("|/", "dsqrt", [float8], float8, squareRoot);
pure("sqrt", [float8], float8, squareRoot);
operator("||/", "dcbrt", [float8], float8, Math.cbrt);
pure("cbrt", [float8], float8, Math.cbrt);
pure(["exp", "dexp"], [float8], float8, (value) => checkRange(Math.exp(value), value));
pure(["ln", "dlog1"], [float8], float8, (value) => Math.log(checkLogarithm(value)));
pure(["log", "log10", "dlog10"], [float8], float8, (value) => Math.log10(checkLogarithm(value)));
