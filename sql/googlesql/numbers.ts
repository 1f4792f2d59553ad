// GoogleSQL's arithmetic and mathematical functions. Nothing overflows silently, but a float may underflow.
// NUMERIC has 29 digits before the point and 9 after it.
import { scalar } from "../core/function.js";
import { canonicalInteger, type Integer } from "../core/value.js";
import { bitwise } from "../functions/numbers/integers.js";
import {
  logToBase,
  numericExp,
  numericLn,
  numericPower,
  numericRoot,
} from "../functions/numbers/numerics.js";
import * as decimals from "../numeric/decimal.js";
import { digitCount, divideTruncating, remainderExact } from "../numeric/exact.js";
import { parseDecimal } from "../numeric/formats.js";
import { arrayOf, type SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { float8, floatOverflow } from "../types/float.js";
import { checkInt8, int8 } from "../types/integer.js";
import { numeric, type Decimal } from "../types/numeric.js";
import { text } from "../types/text.js";
import { divisionByZero, invalidParameter, outOfRange } from "../types/value-errors.js";
import { define, inGoogleSql } from "./declare.js";

export const NUMERIC_PRECISION = 38;
export const NUMERIC_SCALE = 9;
/** Enough that rounding a root or a logarithm to `NUMERIC_SCALE` gives the nearest value. */
const WORKING_SCALE = 30;

/** Also for the infinities and NaN that PostgreSQL's dialect can store. */
const numericOverflow = (): Error => outOfRange("NUMERIC overflow");

export function fitNumeric(value: Decimal): Decimal {
  const rounded = value.scale > NUMERIC_SCALE ? decimals.round(value, NUMERIC_SCALE) : value;
  if (
    decimals.isFinite(rounded) &&
    digitCount(rounded.unscaled) - rounded.scale <= NUMERIC_PRECISION - NUMERIC_SCALE
  )
    return rounded;
  throw numericOverflow();
}

export const fittedNumeric = define("$fit", [numeric], numeric, fitNumeric);

function finite(result: number, ...operands: number[]): number {
  if (Number.isFinite(result) || !operands.every(Number.isFinite)) return result;
  throw floatOverflow();
}

function nonZero<Divisor extends Integer>(divisor: Divisor): Divisor {
  if (divisor === 0) throw divisionByZero();
  return divisor;
}

define("$multiply", [float8, float8], float8, (a, b) => finite(a * b, a, b));
define("$divide", [float8, float8], float8, (a, b) => finite(a / nonZero(b), a, b));
define("$divide", [numeric, numeric], numeric, (a, b) => {
  nonZero(b.unscaled);
  if (!decimals.isFinite(a) || !decimals.isFinite(b)) throw numericOverflow();
  return fitNumeric(decimals.divideToScale(a, b, NUMERIC_SCALE));
});
define("ieee_divide", [float8, float8], float8, (a, b) => a / b);
define("div", [int8, int8], int8, (a, b) => checkInt8(divideTruncating(a, nonZero(b))));
define("div", [numeric, numeric], numeric, (a, b) => fitNumeric(decimals.divideToInteger(a, b)));
define("mod", [int8, int8], int8, (a, b) => remainderExact(a, nonZero(b)));
define("mod", [numeric, numeric], numeric, decimals.modulo);

define("is_nan", [float8], bool, Number.isNaN);
define("is_inf", [float8], bool, (value) => Math.abs(value) === Infinity);
define("sign", [int8], int8, (value) => Math.sign(Number(value)));
define("sign", [float8], float8, (value) => Math.sign(value) + 0);
define("sign", [numeric], numeric, (value) => decimals.decimal(decimals.signOf(value)));

export const roundHalfAway = (value: number): number => Math.sign(value) * Math.round(Math.abs(value));

function toPlaces(value: number, places: Integer, whole: (value: number) => number): number {
  if (places === 0 || !Number.isFinite(value)) return whole(value);
  const unit = 10 ** Math.abs(Number(places));
  if (places < 0) return unit === Infinity ? 0 : finite(whole(value / unit) * unit, value);
  return Math.abs(value * unit) < 2 ** 53 ? whole(value * unit) / unit : value;
}

const clampedPlaces = (places: Integer): number =>
  Math.max(-NUMERIC_PRECISION, Math.min(NUMERIC_SCALE, Number(places)));
const noPlaces = { defaults: [0] };

function roundNumeric(value: Decimal, places: Integer, mode = "ROUND_HALF_AWAY_FROM_ZERO"): Decimal {
  if (mode !== "ROUND_HALF_EVEN" && mode !== "ROUND_HALF_AWAY_FROM_ZERO")
    throw invalidParameter(`invalid rounding mode "${mode}"`);
  const kept = clampedPlaces(places);
  const [away, toward] = [decimals.round(value, kept), decimals.truncate(value, kept)];
  if (mode !== "ROUND_HALF_EVEN" || !decimals.isFinite(value)) return fitNumeric(away);
  const isTie = decimals.compareDecimals(decimals.add(away, toward), decimals.add(value, value)) === 0;
  const lastDigit =
    BigInt(decimals.unscaledAt(toward, Math.max(kept, 0))) / 10n ** BigInt(Math.max(-kept, 0));
  return fitNumeric(isTie && lastDigit % 2n === 0n ? toward : away);
}

define("round", [float8, int8], float8, (value, places) => toPlaces(value, places, roundHalfAway), noPlaces);
define("trunc", [float8, int8], float8, (value, places) => toPlaces(value, places, Math.trunc), noPlaces);
define("round", [numeric, int8, text], numeric, roundNumeric, { defaults: [0, "ROUND_HALF_AWAY_FROM_ZERO"] });
define(
  "trunc",
  [numeric, int8],
  numeric,
  (value, places) => decimals.truncate(value, clampedPlaces(places)),
  noPlaces,
);

/** An argument outside the domain is an error. NaN gives NaN. */
function inDomain(name: string, compute: (...args: number[]) => number): (...args: number[]) => number {
  return (...args) => {
    const result = compute(...args);
    if (Number.isFinite(result) || !args.every(Number.isFinite)) return result;
    throw outOfRange(`floating point error in function ${name.toUpperCase()}(${args.join(", ")})`);
  };
}

const FLOAT_FUNCTIONS = {
  exp: Math.exp,
  ln: Math.log,
  log: Math.log,
  log10: Math.log10,
  sqrt: Math.sqrt,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  sinh: Math.sinh,
  cosh: Math.cosh,
  atanh: Math.atanh,
};
for (const [name, compute] of Object.entries(FLOAT_FUNCTIONS))
  define(name, [float8], float8, inDomain(name, compute));
define(
  "log",
  [float8, float8],
  float8,
  inDomain("log", (value, base) => (base > 0 ? Math.log(value) / Math.log(base) : NaN)),
);
define(
  "pow power",
  [float8, float8],
  float8,
  inDomain("pow", (base, exponent) =>
    base === 1 || (base === -1 && Math.abs(exponent) === Infinity) ? 1 : base ** exponent,
  ),
);

const widened = (value: Decimal): Decimal => decimals.round(value, WORKING_SCALE);
const TEN = decimals.decimal(10);
define("sqrt", [numeric], numeric, (value) => fitNumeric(numericRoot(widened(value))));
define("exp", [numeric], numeric, (value) => fitNumeric(numericExp(widened(value))));
define("ln log", [numeric], numeric, (value) => fitNumeric(numericLn(widened(value))));
define("log10", [numeric], numeric, (value) => fitNumeric(logToBase(TEN, widened(value))));
define("log", [numeric, numeric], numeric, (value, base) => fitNumeric(logToBase(base, widened(value))));
define("pow power", [numeric, numeric], numeric, (base, exponent) =>
  fitNumeric(numericPower(widened(base), exponent)),
);

export const numericOfFloat = (value: number): Decimal => {
  if (!Number.isFinite(value)) throw outOfRange(`illegal conversion of ${value} to NUMERIC`);
  return fitNumeric(parseDecimal(String(value)));
};

const unsigned = (value: Integer): bigint => BigInt.asUintN(64, BigInt(value));
export const signed = (bits: bigint): Integer => canonicalInteger(BigInt.asIntN(64, bits));
const onesIn = (bits: bigint): number => bits.toString(2).replaceAll("0", "").length;
const bitsOf = (bytes: Buffer): bigint => BigInt(`0x0${bytes.toString("hex")}`);

function bytesLike({ length }: Buffer, bits: bigint): Buffer {
  const digits = BigInt.asUintN(8 * length, bits).toString(16);
  return length === 0 ? Buffer.alloc(0) : Buffer.from(digits.padStart(2 * length, "0"), "hex");
}

function shiftCount(count: Integer, width: number): bigint {
  if (count < 0) throw outOfRange("bitwise shift by a negative offset");
  return BigInt(count > width ? width : count);
}

define("$shift_left", [int8, int8], int8, (value, count) => signed(unsigned(value) << shiftCount(count, 64)));
define("$shift_right", [int8, int8], int8, (value, count) =>
  signed(unsigned(value) >> shiftCount(count, 64)),
);
define("$shift_left", [bytea, int8], bytea, (bytes, count) =>
  bytesLike(bytes, bitsOf(bytes) << shiftCount(count, 8 * bytes.length)),
);
define("$shift_right", [bytea, int8], bytea, (bytes, count) =>
  bytesLike(bytes, bitsOf(bytes) >> shiftCount(count, 8 * bytes.length)),
);
define("$bitwise_not", [int8], int8, (value) => signed(~BigInt(value)));
define("$bitwise_not", [bytea], bytea, (bytes) => Buffer.from(bytes.map((byte) => ~byte)));
define("bit_count", [int8], int8, (value) => onesIn(unsigned(value)));
define("bit_count", [bytea], int8, (bytes) => onesIn(bitsOf(bytes)));

for (const [name, combine] of Object.entries(bitwise)) {
  define(`$bitwise_${name}`, [int8, int8], int8, combine);
  define(`$bitwise_${name}`, [bytea, bytea], bytea, (left, right) => {
    if (left.length !== right.length)
      throw invalidParameter("bitwise operands of BYTES must have equal lengths");
    return Buffer.from(left.map((byte, index) => Number(combine(byte, right[index]))));
  });
}

export function reverseBits(value: Integer, preservesSign: boolean): Integer {
  const digits = Array.from(unsigned(value).toString(2).padStart(64, "0"));
  const sign = preservesSign ? digits.shift() : "";
  return signed(BigInt(`0b${sign}${digits.reverse().join("")}`));
}
define("bit_reverse", [int8, bool], int8, reverseBits);

function dotProduct(left: SqlArray, right: SqlArray, term = (a: number, b: number): number => a * b): number {
  if (left.elements.length !== right.elements.length) throw invalidParameter("the vectors differ in length");
  if (left.elements.includes(null) || right.elements.includes(null))
    throw invalidParameter("a vector holds a NULL");
  return left.elements.reduce<number>(
    (sum, a, index) => sum + term(a as number, right.elements[index] as number),
    0,
  );
}

const vectors = [arrayOf(float8), arrayOf(float8)] as const;
define("dot_product", vectors, float8, (left, right) => dotProduct(left, right));
define("euclidean_distance", vectors, float8, (left, right) =>
  Math.sqrt(dotProduct(left, right, (a, b) => (a - b) ** 2)),
);
define("cosine_distance", vectors, float8, (left, right) => {
  const lengths = Math.sqrt(dotProduct(left, left)) * Math.sqrt(dotProduct(right, right));
  if (lengths === 0) throw invalidParameter("cannot compute the cosine distance to a zero vector");
  return 1 - dotProduct(left, right) / lengths;
});

const volatile = { ...inGoogleSql, volatility: "volatile" } as const;
scalar({ ...volatile, name: "rand", args: [], returns: float8, run: () => Math.random() });
scalar({
  ...volatile,
  name: "$is_in_sample",
  args: [float8],
  returns: bool,
  run(percent) {
    if (!(percent >= 0 && percent <= 100))
      throw invalidParameter("sample percentage must be between 0 and 100");
    return Math.random() * 100 < percent;
  },
});
