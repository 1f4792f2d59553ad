// bit and bit varying. A value is its text, a string of 0s and 1s, which also sorts as the bits do.
import { SqlError, SqlState } from "../core/errors.js";
import { defineType, type Modifier } from "../core/type.js";
import { sendInt4 } from "../types/integer.js";
import { textOrdering } from "../types/text.js";
import { expectLength, invalidBinary, invalidParameter } from "../types/value-errors.js";

const MAX_DECLARED_BITS = 83_886_080;

function checkDigits(digits: string, invalid: RegExp, base: string): string {
  const [found] = invalid.exec(digits) ?? [];
  if (found === undefined) return digits;
  throw new SqlError(SqlState.invalidTextRepresentation, `"${found}" is not a valid ${base} digit`);
}

function parseBits(text: string): string {
  if (!/^x/i.test(text)) return checkDigits(text.replace(/^b/i, ""), /[^01]/u, "binary");
  const digits = checkDigits(text.slice(1), /[^\da-fA-F]/u, "hexadecimal");
  return digits.replace(/./g, (digit) => parseInt(digit, 16).toString(2).padStart(4, "0"));
}

function receiveBits(bytes: Buffer): string {
  const length = expectLength(bytes.subarray(0, 4), 4).readInt32BE();
  if (length < 0) throw invalidBinary("invalid length in external bit string");
  const packed = expectLength(bytes.subarray(4), Math.ceil(length / 8));
  return Array.from(packed, (byte) => byte.toString(2).padStart(8, "0"))
    .join("")
    .slice(0, length);
}

function sendBits(bits: string): Buffer {
  const packed = (bits.match(/.{1,8}/g) ?? []).map((byte) => parseInt(byte.padEnd(8, "0"), 2));
  return Buffer.concat([sendInt4(bits.length), Buffer.from(packed)]);
}

function lengthModifier(typeName: string, apply: Modifier<string>["apply"]): Modifier<string> {
  return {
    parse(numbers) {
      if (numbers.length !== 1) throw invalidParameter("invalid type modifier");
      if (numbers[0] >= 1 && numbers[0] <= MAX_DECLARED_BITS) return numbers[0];
      throw invalidParameter(`length for type ${typeName} must be between 1 and ${MAX_DECLARED_BITS}`);
    },
    format: (length) => `${typeName}(${length})`,
    apply: (bits, length, explicit) =>
      length < 0 || bits.length === length ? bits : apply(bits, length, explicit),
  };
}

const common = {
  category: "V",
  representation: "text",
  parse: parseBits,
  format: (bits: string) => bits,
  receive: receiveBits,
  send: sendBits,
  ordering: textOrdering,
} as const;

export const bit = defineType<string>({
  ...common,
  oid: 1560,
  arrayOid: 1561,
  name: "bit",
  modifier: lengthModifier("bit", (bits, length, explicit) => {
    if (explicit) return bits.slice(0, length).padEnd(length, "0");
    const message = `bit string length ${bits.length} does not match type bit(${length})`;
    throw new SqlError(SqlState.stringDataLengthMismatch, message);
  }),
});

export const varbit = defineType<string>({
  ...common,
  oid: 1562,
  arrayOid: 1563,
  name: "varbit",
  displayName: "bit varying",
  preferred: true,
  modifier: lengthModifier("bit varying", (bits, length, explicit) => {
    if (explicit || bits.length < length) return bits.slice(0, length);
    throw new SqlError(
      SqlState.stringDataRightTruncation,
      `bit string too long for type bit varying(${length})`,
    );
  }),
});
