// The integer types. They share one representation and ordering, so widening one changes nothing.
import type { SqlError } from "../core/errors.js";
import { defineType } from "../core/type.js";
import { canonicalInteger, type Integer } from "../core/value.js";
import { integerOrdering } from "../data/key.js";
import { formatScaled } from "../numeric/digits.js";
import { trimSpace } from "./characters.js";
import { expectLength, invalidInput, outOfRange } from "./value-errors.js";

export const INT2_MAX = 0x7fff;
export const INT4_MAX = 0x7fffffff;
export const INT8_MAX = 2n ** 63n - 1n;
export const INT8_MIN = -(2n ** 63n);

const tooLarge = (typeName: string): SqlError => outOfRange(`${typeName} out of range`);

/** These three refuse a result that the type cannot hold, and give it in its canonical form. */
export function checkInt2(value: Integer): number {
  if (value > INT2_MAX || value < -INT2_MAX - 1) throw tooLarge("smallint");
  return Number(value) | 0;
}

export function checkInt4(value: Integer): number {
  if (value > INT4_MAX || value < -INT4_MAX - 1) throw tooLarge("integer");
  return Number(value) | 0;
}

/** A `number` given to it must be safe. */
export function checkInt8(value: Integer): Integer {
  if (typeof value === "number") return value + 0;
  if (value > INT8_MAX || value < INT8_MIN) throw tooLarge("bigint");
  return canonicalInteger(value);
}

/** Up to 15 plain digits with an optional minus sign, which is nearly all input. NaN for anything else. */
function parsePlainInteger(text: string): number {
  const start = text.charCodeAt(0) === 45 ? 1 : 0;
  if (text.length === start || text.length > 15) return NaN;
  let value = 0;
  for (let index = start; index < text.length; index++) {
    const digit = text.charCodeAt(index) - 48;
    if (digit < 0 || digit > 9) return NaN;
    value = value * 10 + digit;
  }
  return start === 1 ? 0 - value : value;
}

const INTEGER_SYNTAX = /^([+-]?)(0x[\da-f_]+|0o[0-7_]+|0b[01_]+|\d[\d_]*)$/i;

/**
 * Decimal, 0x, 0o or 0b digits with single underscores between them. Undefined if the text is none of these,
 * and an infinity if it has more than `maxDigits` significant digits.
 */
export function parseIntegerSyntax(text: string, maxDigits: number): Integer | undefined {
  const match = INTEGER_SYNTAX.exec(trimSpace(text));
  if (!match || match[2].includes("__") || match[2].endsWith("_")) return undefined;
  const digits = match[2].replaceAll("_", "");
  const negative = match[1] === "-";
  if (digits.replace(/^(0[xob])?0*/i, "").length > maxDigits) return negative ? -Infinity : Infinity;
  return canonicalInteger(negative ? -BigInt(digits) : BigInt(digits));
}

function parseInteger(text: string, typeName: string, min: Integer, max: Integer): Integer {
  const value = parseIntegerSyntax(text, 64);
  if (value === undefined) throw invalidInput(typeName, text);
  if (value < min || value > max) throw outOfRange(`value "${text}" is out of range for type ${typeName}`);
  return value;
}

export function sendInt4(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeInt32BE(value | 0);
  return bytes;
}

export function sendInt8(value: Integer): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  if (typeof value === "bigint") bytes.writeBigInt64BE(value);
  else {
    bytes.writeInt32BE(Math.floor(value / 2 ** 32));
    bytes.writeUInt32BE(value >>> 0, 4);
  }
  return bytes;
}

export function receiveInt8(bytes: Buffer): Integer {
  const value = expectLength(bytes, 8).readInt32BE() * 2 ** 32 + bytes.readUInt32BE(4);
  return Number.isSafeInteger(value) ? value : bytes.readBigInt64BE();
}

const common = { category: "N", representation: "integer", ordering: integerOrdering } as const;
const format = (value: Integer): string => formatScaled(value, 0);

export const int2 = defineType<number>({
  ...common,
  oid: 21,
  arrayOid: 1005,
  name: "int2",
  displayName: "smallint",
  length: 2,
  parse(text) {
    const value = parsePlainInteger(text);
    return Math.abs(value) <= INT2_MAX ? value : Number(parseInteger(text, "smallint", ~INT2_MAX, INT2_MAX));
  },
  format,
  receive: (bytes) => expectLength(bytes, 2).readInt16BE(),
  send: (value) => sendInt4(value).subarray(2),
});

export const int4 = defineType<number>({
  ...common,
  oid: 23,
  arrayOid: 1007,
  name: "int4",
  displayName: "integer",
  length: 4,
  parse(text) {
    const value = parsePlainInteger(text);
    return Math.abs(value) <= INT4_MAX ? value : Number(parseInteger(text, "integer", ~INT4_MAX, INT4_MAX));
  },
  format,
  receive: (bytes) => expectLength(bytes, 4).readInt32BE(),
  send: sendInt4,
});

export const int8 = defineType<Integer>({
  ...common,
  oid: 20,
  arrayOid: 1016,
  name: "int8",
  displayName: "bigint",
  length: 8,
  parse(text) {
    const value = parsePlainInteger(text);
    return Number.isNaN(value) ? parseInteger(text, "bigint", INT8_MIN, INT8_MAX) : value;
  },
  format,
  receive: receiveInt8,
  send: sendInt8,
});

export const oid = defineType<number>({
  ...common,
  oid: 26,
  arrayOid: 1028,
  name: "oid",
  preferred: true,
  length: 4,
  parse: (text) => Number(parseInteger(text, "oid", ~INT4_MAX, 2 ** 32 - 1)) >>> 0,
  format,
  receive: (bytes) => expectLength(bytes, 4).readUInt32BE(),
  send: sendInt4,
});
