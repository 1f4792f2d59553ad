// The character types. All sort by code point, which is also the order of their UTF-8 bytes.
import { SqlError, SqlState } from "../core/errors.js";
import { defineType, type Modifier, type Ordering, type SqlType } from "../core/type.js";
import { encodeBytesKey } from "../data/key.js";
import { characterCount, characterOffset, decodeUtf8, trimPadding, utf8Bytes } from "./characters.js";
import { expectLength, invalidParameter } from "./value-errors.js";

/** Moves surrogates above the rest of the basic plane, where the characters that they stand for belong. */
const inCodePointOrder = (unit: number): number => (unit >= 0xe000 ? unit - 0x800 : unit + 0x2000);

function compareUnits(left: string, leftEnd: number, right: string, rightEnd: number): number {
  const end = leftEnd < rightEnd ? leftEnd : rightEnd;
  for (let index = 0; index < end; index++) {
    const a = left.charCodeAt(index);
    const b = right.charCodeAt(index);
    if (a === b) continue;
    return a < 0xd800 || b < 0xd800 ? a - b : inCodePointOrder(a) - inCodePointOrder(b);
  }
  return leftEnd - rightEnd;
}

export function compareText(left: string, right: string): number {
  return compareUnits(left, left.length, right, right.length);
}

// oxlint-disable-next-line no-control-regex -- NUL is the one byte that a key escapes.
const NEEDS_ENCODING = /[^\x01-\x7f]/;

export const textOrdering: Ordering<string> = {
  compare: compareText,
  encodeKey: (value) => (NEEDS_ENCODING.test(value) ? encodeBytesKey(utf8Bytes(value)) : `${value}\x00\x01`),
};

function unpaddedLength(value: string): number {
  let end = value.length;
  while (end > 0 && value.charCodeAt(end - 1) === 32) end--;
  return end;
}

/** A bpchar keeps its trailing blanks, but they never count. */
const paddedOrdering: Ordering<string> = {
  compare: (left, right) => compareUnits(left, unpaddedLength(left), right, unpaddedLength(right)),
  encodeKey: (value) => textOrdering.encodeKey(trimPadding(value)),
  hashKey: trimPadding,
};

/** Which of its UTF-8 bytes a type's values are compared by, if they are: all, or those before the padding. */
export function bytewise({ ordering, representation }: SqlType): "whole" | "unpadded" | undefined {
  if (representation !== "text") return undefined;
  return ordering === textOrdering ? "whole" : ordering === paddedOrdering ? "unpadded" : undefined;
}

/** PostgreSQL's typmods for these types and for numeric count a four-byte header. */
export const TYPMOD_OFFSET = 4;
const MAX_DECLARED_LENGTH = 10485760;

function lengthModifier(shortName: string, displayName: string, pads: boolean): Modifier<string> {
  const format = (typmod: number): string => `${displayName}(${typmod - TYPMOD_OFFSET})`;
  return {
    parse(numbers) {
      if (numbers.length !== 1) throw invalidParameter("invalid type modifier");
      if (numbers[0] < 1) throw invalidParameter(`length for type ${shortName} must be at least 1`);
      if (numbers[0] > MAX_DECLARED_LENGTH)
        throw invalidParameter(`length for type ${shortName} cannot exceed ${MAX_DECLARED_LENGTH}`);
      return numbers[0] + TYPMOD_OFFSET;
    },
    format,
    apply(value, typmod, explicit) {
      const length = typmod - TYPMOD_OFFSET;
      if (length < 0 || (!pads && value.length <= length)) return value;
      const missing = length - characterCount(value);
      if (missing >= 0) return pads && missing > 0 ? value + " ".repeat(missing) : value;
      const end = characterOffset(value, length);
      if (!explicit && unpaddedLength(value) > end)
        throw new SqlError(SqlState.stringDataRightTruncation, `value too long for type ${format(typmod)}`);
      return value.slice(0, end);
    },
  };
}

/** What every type whose value is its own text declares. */
export const plainText = {
  category: "S",
  representation: "text",
  parse: (value: string): string => value,
  format: (value: string): string => value,
  receive: decodeUtf8,
  send: (value: string): Buffer => Buffer.from(value),
} as const;

export const text = defineType<string>({
  ...plainText,
  oid: 25,
  arrayOid: 1009,
  name: "text",
  preferred: true,
  ordering: textOrdering,
});

export const varchar = defineType<string>({
  ...plainText,
  oid: 1043,
  arrayOid: 1015,
  name: "varchar",
  displayName: "character varying",
  ordering: textOrdering,
  modifier: lengthModifier("varchar", "character varying", false),
});

export const bpchar = defineType<string>({
  ...plainText,
  oid: 1042,
  arrayOid: 1014,
  name: "bpchar",
  displayName: "character",
  ordering: paddedOrdering,
  modifier: lengthModifier("char", "character", true),
});

const MAX_NAME_BYTES = 63;

/** Cuts an identifier to 63 bytes, between characters. */
export function truncateName(value: string): string {
  if (value.length * 3 <= MAX_NAME_BYTES) return value;
  return value.slice(0, new TextEncoder().encodeInto(value, new Uint8Array(MAX_NAME_BYTES)).read);
}

export const name = defineType<string>({
  ...plainText,
  oid: 19,
  arrayOid: 1003,
  name: "name",
  length: 64,
  parse: truncateName,
  receive(bytes) {
    if (bytes.length > MAX_NAME_BYTES) throw new SqlError(SqlState.nameTooLong, "identifier too long");
    return decodeUtf8(bytes);
  },
  ordering: textOrdering,
});

export const charOfByte = (byte: number): string => (byte === 0 ? "" : String.fromCharCode(byte));
export const byteOfChar = (value: string): number => value.charCodeAt(0) || 0;

/** The catalogs' one-byte type, held as the character with that code, or as "" for zero. */
export const char = defineType<string>({
  oid: 18,
  arrayOid: 1002,
  name: "char",
  displayName: '"char"',
  category: "Z",
  length: 1,
  representation: "text",
  parse(value) {
    if (/^\\[0-7]{3}$/.test(value)) return charOfByte(Number.parseInt(value.slice(1), 8) & 255);
    return utf8Bytes(value.slice(0, 2)).slice(0, 1);
  },
  format: (value) => (byteOfChar(value) < 128 ? value : `\\${byteOfChar(value).toString(8)}`),
  receive: (bytes) => charOfByte(expectLength(bytes, 1)[0]),
  send: (value) => Buffer.of(byteOfChar(value)),
  ordering: textOrdering,
});
