// Numeric as text, in PostgreSQL's binary format, and as a double.
import { canonicalInteger, type Integer } from "../core/value.js";
import { trimSpace } from "../types/characters.js";
import { parseNonFinite } from "../types/float.js";
import { parseIntegerSyntax } from "../types/integer.js";
import { expectLength, invalidBinary, invalidInput } from "../types/value-errors.js";
import {
  checkedDecimal,
  decimal,
  isFinite,
  MAX_SCALE,
  MAX_WHOLE_DIGITS,
  numericOverflow,
  truncate,
  type Decimal,
} from "./decimal.js";
import { formatScaled } from "./digits.js";
import { absExact, DOUBLE_POWERS, shiftDigits } from "./exact.js";

/** A double holds any integer of so many digits exactly. */
const SAFE_DIGITS = 15;

/** A short run of digits with an optional minus sign and point, which is nearly all input. */
function parsePlainDecimal(text: string): Decimal | undefined {
  if (text.length > SAFE_DIGITS) return undefined;
  const start = text.charCodeAt(0) === 45 ? 1 : 0;
  let unscaled = 0;
  let point = -1;
  for (let index = start; index < text.length; index++) {
    const digit = text.charCodeAt(index) - 48;
    if (digit >= 0 && digit <= 9) unscaled = unscaled * 10 + digit;
    else if (digit === -2 && point < 0) point = index;
    else return undefined;
  }
  if (text.length === (point < 0 ? start : start + 1)) return undefined;
  return { unscaled: start === 1 ? 0 - unscaled : unscaled, scale: point < 0 ? 0 : text.length - point - 1 };
}

const DECIMAL_SYNTAX = /^([+-]?)([\d_]*)(?:\.([\d_]*))?(?:e([+-]?[\d_]+))?$/i;
const STRAY_UNDERSCORE = /(?<!\d)_|_(?!\d)/;

function parseWithExponent(text: string): Decimal | undefined {
  const match = DECIMAL_SYNTAX.exec(STRAY_UNDERSCORE.test(text) ? "" : text.replaceAll("_", ""));
  if (!match) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  if (whole === "" && fraction === "") return undefined;
  const digits = (whole + fraction).replace(/^0+/, "");
  const scale = fraction.length - Number(exponent);
  const tooLarge = digits === "" ? scale < -(2 ** 30) : digits.length - scale > MAX_WHOLE_DIGITS;
  if (tooLarge || scale > MAX_SCALE) throw numericOverflow();
  const unscaled = canonicalInteger(BigInt(`${sign}0${digits}`));
  return scale >= 0 ? decimal(unscaled, scale) : decimal(shiftDigits(unscaled, -scale));
}

function parseOtherDecimal(text: string): Decimal {
  const trimmed = trimSpace(text);
  const finite = parseWithExponent(trimmed);
  if (finite) return finite;
  const special = parseNonFinite(trimmed);
  if (special !== undefined && !/^[+-]n/i.test(trimmed)) return decimal(special);
  const integer = parseIntegerSyntax(trimmed, MAX_WHOLE_DIGITS * 4);
  if (integer === undefined) throw invalidInput("numeric", text);
  if (!isFinite(decimal(integer))) throw numericOverflow();
  return checkedDecimal(integer, 0);
}

export const parseDecimal = (text: string): Decimal => parsePlainDecimal(text) ?? parseOtherDecimal(text);

export { formatScaled };

export const formatDecimal = (value: Decimal): string => formatScaled(value.unscaled, value.scale);

/** The nearest double; an infinity or zero if it is out of range. */
export function decimalToNumber({ unscaled, scale }: Decimal): number {
  if (typeof unscaled === "number" && scale < DOUBLE_POWERS.length) return unscaled / DOUBLE_POWERS[scale];
  return Number(`${unscaled}e-${scale}`);
}

/** Keeps so many significant digits, as a cast from a float does. */
export function decimalOfNumber(value: number, digits = SAFE_DIGITS): Decimal {
  if (!Number.isFinite(value)) return decimal(value);
  const written = value.toExponential(digits - 1);
  if (digits > SAFE_DIGITS) return parseDecimal(written.replace(/\.?0*e/, "e"));
  const mark = written.indexOf("e");
  let unscaled = Math.round(Number(written.slice(0, mark)) * DOUBLE_POWERS[digits - 1]) + 0;
  let scale = digits - 1 - Number(written.slice(mark + 1));
  for (; scale > 0 && unscaled % 10 === 0; scale--) unscaled /= 10;
  return scale >= 0 ? decimal(unscaled, scale) : decimal(shiftDigits(unscaled, -scale));
}

// The binary format is four 16-bit fields (count, weight, sign, scale) and then digits in base 10,000,
// of which the first is worth 10,000^weight.
const HEADER_BYTES = 8;
const NEGATIVE = 0x4000;
const SPECIAL_SIGNS = new Map([
  [0xc000, NaN],
  [0xd000, Infinity],
  [0xf000, -Infinity],
]);

export function sendDecimal(value: Decimal): Buffer {
  const { unscaled, scale } = value;
  if (!isFinite(value)) {
    const [sign] = [...SPECIAL_SIGNS].find(([, special]) => Object.is(special, unscaled))!;
    return Buffer.of(0, 0, 0, 0, sign >> 8, 0, 0, 0);
  }
  const fractionGroups = Math.ceil(scale / 4);
  const digits = unscaled === 0 ? "" : String(absExact(unscaled)) + "0".repeat(fractionGroups * 4 - scale);
  const groups: number[] = [];
  for (let end = ((digits.length - 1) & 3) + 1; end <= digits.length; end += 4)
    groups.push(Number(digits.slice(Math.max(end - 4, 0), end)));
  const weight = unscaled === 0 ? 0 : groups.length - fractionGroups - 1;
  while (groups.at(-1) === 0) groups.pop();

  const bytes = Buffer.allocUnsafe(HEADER_BYTES + groups.length * 2);
  bytes.writeUInt16BE(groups.length, 0);
  bytes.writeInt16BE(weight, 2);
  bytes.writeUInt16BE(unscaled < 0 ? NEGATIVE : 0, 4);
  bytes.writeUInt16BE(scale, 6);
  groups.forEach((group, index) => bytes.writeUInt16BE(group, HEADER_BYTES + index * 2));
  return bytes;
}

function receiveGroups(bytes: Buffer, count: number): Integer {
  let digits = "0";
  let small = 0;
  for (let index = 0; index < count; index++) {
    const group = bytes.readUInt16BE(HEADER_BYTES + index * 2);
    if (group > 9999) throw invalidBinary('invalid digit in external "numeric" value');
    if (count <= 3) small = small * 10000 + group;
    else digits += String(group).padStart(4, "0");
  }
  return count <= 3 ? small : canonicalInteger(BigInt(digits));
}

export function receiveDecimal(bytes: Buffer): Decimal {
  const count = bytes.length < HEADER_BYTES ? 0 : bytes.readUInt16BE(0);
  const sign = expectLength(bytes, HEADER_BYTES + count * 2).readUInt16BE(4);
  if (SPECIAL_SIGNS.has(sign)) return decimal(SPECIAL_SIGNS.get(sign)!);
  if (sign !== 0 && sign !== NEGATIVE) throw invalidBinary('invalid sign in external "numeric" value');
  const scale = bytes.readUInt16BE(6);
  if (scale > MAX_SCALE) throw invalidBinary('invalid scale in external "numeric" value');
  const magnitude = receiveGroups(bytes, count);
  const unscaled = sign === NEGATIVE && magnitude !== 0 ? -magnitude : magnitude;
  return truncate(decimal(unscaled, (count - 1 - bytes.readInt16BE(2)) * 4), scale);
}
