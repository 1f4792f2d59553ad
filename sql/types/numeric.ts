// The type numeric. `sql/numeric/` has its arithmetic, and `fixed.ts` the form that columns with a scale take.
import { defineType, type Modifier, type Ordering } from "../core/type.js";
import type { Integer } from "../core/value.js";
import { encodeIntegerKey, invertBytes } from "../data/key.js";
import { compareDecimals, isFinite, isNan, round, trimScale, type Decimal } from "../numeric/decimal.js";
import { absExact, DOUBLE_POWERS, powerOfTen } from "../numeric/exact.js";
import { formatDecimal, parseDecimal, receiveDecimal, sendDecimal } from "../numeric/formats.js";
import { TYPMOD_OFFSET } from "./text.js";
import { invalidParameter, outOfRange } from "./value-errors.js";

export type { Decimal };

const MAX_PRECISION = 1000;

export const numericTypmod = (precision: number, scale: number): number =>
  ((precision << 16) | (scale & 0x7ff)) + TYPMOD_OFFSET;
export const precisionOfTypmod = (typmod: number): number => (typmod - TYPMOD_OFFSET) >> 16;
export const scaleOfTypmod = (typmod: number): number => (((typmod - TYPMOD_OFFSET) & 0x7ff) ^ 1024) - 1024;

function fieldOverflow(typmod: number, complaint: string): Error {
  const field = `A field with precision ${precisionOfTypmod(typmod)}, scale ${scaleOfTypmod(typmod)}`;
  return outOfRange("numeric field overflow", { detail: `${field} ${complaint}.` });
}

/** Refuses a number, already rounded for the typmod, that has too many digits for it. */
export function checkPrecision(unscaled: Integer, scale: number, typmod: number): void {
  const wholeDigits = precisionOfTypmod(typmod) - scaleOfTypmod(typmod);
  if (absExact(unscaled) < powerOfTen(Math.max(wholeDigits + scale, 0))) return;
  const bound = wholeDigits === 0 ? "1" : `10^${wholeDigits}`;
  throw fieldOverflow(typmod, `must round to an absolute value less than ${bound}`);
}

export const numericModifier: Modifier<Decimal> = {
  parse(numbers) {
    if (numbers.length < 1 || numbers.length > 2) throw invalidParameter("invalid NUMERIC type modifier");
    const [precision, scale = 0] = numbers;
    if (precision < 1 || precision > MAX_PRECISION)
      throw invalidParameter(`NUMERIC precision ${precision} must be between 1 and ${MAX_PRECISION}`);
    if (Math.abs(scale) > MAX_PRECISION)
      throw invalidParameter(`NUMERIC scale ${scale} must be between -${MAX_PRECISION} and ${MAX_PRECISION}`);
    return numericTypmod(precision, scale);
  },
  format: (typmod) => `numeric(${precisionOfTypmod(typmod)},${scaleOfTypmod(typmod)})`,
  apply(value, typmod) {
    if (typmod < 0 || isNan(value)) return value;
    if (!isFinite(value)) throw fieldOverflow(typmod, "cannot hold an infinite value");
    const rounded = round(value, scaleOfTypmod(typmod));
    checkPrecision(rounded.unscaled, rounded.scale, typmod);
    return rounded;
  },
};

/** A byte for the sign, and for other than zero the exponent and the significant digits, ended by 0. */
function encodeDecimalKey(value: Decimal): string {
  const { unscaled, scale } = value;
  if (unscaled === 0) return "\x03";
  if (!isFinite(value)) return isNan(value) ? "\x06" : unscaled > 0 ? "\x05" : "\x01";
  const digits = String(absExact(unscaled));
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  const magnitude = `${encodeIntegerKey(digits.length - scale)}${digits.slice(0, end)}\x00`;
  return unscaled > 0 ? `\x04${magnitude}` : `\x02${invertBytes(magnitude)}`;
}

export const decimalOrdering = {
  compare: compareDecimals,
  encodeKey: encodeDecimalKey,
  hashKey(value: Decimal): Integer | string {
    const { unscaled, scale } = value.scale === 0 ? value : trimScale(value);
    if (scale === 0) return unscaled;
    // No two numbers of up to 15 digits have the same nearest double.
    if (absExact(unscaled) < 1e15 && scale < DOUBLE_POWERS.length)
      return Number(unscaled) / DOUBLE_POWERS[scale];
    return `${unscaled}e-${scale}`;
  },
} satisfies Ordering<Decimal>;

export const numeric = defineType<Decimal>({
  oid: 1700,
  arrayOid: 1231,
  name: "numeric",
  category: "N",
  representation: "object",
  parse: parseDecimal,
  format: formatDecimal,
  receive: receiveDecimal,
  send: sendDecimal,
  ordering: decimalOrdering,
  modifier: numericModifier,
});
