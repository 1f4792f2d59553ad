// Keys are bytes that sort as their rows do, held in a string with one byte per character, because
// JavaScript compares, hashes and slices strings faster than Buffers. They are part of the stored format.
//
// A key is its columns, one after another. Each is a marker byte and, unless it is NULL, the type's
// `encodeKey`, inverted if the column is descending. So a parent's key is a prefix of its children's.
import type { IndexLayout, KeyColumn } from "../catalog/layout.js";
import type { SqlType } from "../core/type.js";
import type { Integer, Row, Value } from "../core/value.js";

export type Key = string;

/** From `start`, up to but not including `end`. A list of ranges is sorted and has no overlaps. */
export interface KeyRange {
  readonly start: Key;
  readonly end: Key;
}

const NULL_FIRST = "\x01";
export const NOT_NULL = "\x02";
const NULL_LAST = "\x03";

/** Above every marker byte. */
export const MAX_KEY: Key = "\xff";
export const ALL_KEYS: KeyRange = { start: "", end: MAX_KEY };

/** The end of all keys that begin with `prefix`, which must be a whole number of columns. */
export const afterPrefix = (prefix: Key): Key => prefix + MAX_KEY;
export const prefixRange = (prefix: Key): KeyRange => ({ start: prefix, end: afterPrefix(prefix) });

export function invertBytes(bytes: string): string {
  let inverted = "";
  for (let index = 0; index < bytes.length; index++)
    inverted += String.fromCharCode(255 - bytes.charCodeAt(index));
  return inverted;
}

export function encodeKeyColumn(column: Omit<KeyColumn, "position">, type: SqlType, value: Value): Key {
  if (value === null) return column.nullsFirst ? NULL_FIRST : NULL_LAST;
  const bytes = type.ordering!.encodeKey(value);
  return NOT_NULL + (column.descending ? invertBytes(bytes) : bytes);
}

/** The key prefix for the values of the first few key columns. */
export function encodeKeyPrefix(index: IndexLayout, values: Row): Key {
  let key = "";
  for (let part = 0; part < values.length; part++) {
    const column = index.key[part];
    key += encodeKeyColumn(column, index.columns[column.position].type, values[part]);
  }
  return key;
}

/** The key of a row, given a way to read the index's columns by position. */
export function encodeKey(index: IndexLayout, valueOf: (position: number) => Value): Key {
  let key = "";
  let sawNull = false;
  for (let part = 0; part < index.key.length; part++) {
    if (part === index.unique?.length && (!sawNull || !index.unique.nullsDistinct)) break;
    const column = index.key[part];
    const value = valueOf(column.position);
    sawNull ||= value === null;
    key += encodeKeyColumn(column, index.columns[column.position].type, value);
  }
  return key;
}

export function firstEndingAfter(ranges: readonly KeyRange[], key: Key): number {
  let low = 0;
  let high = ranges.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ranges[middle].end <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function intersectRanges(left: readonly KeyRange[], right: readonly KeyRange[]): KeyRange[] {
  if (left.length === 0 || right.length === 0) return [];
  const ranges: KeyRange[] = [];
  let l = firstEndingAfter(left, right[0].start);
  for (let r = firstEndingAfter(right, left[0].start); l < left.length && r < right.length;) {
    const start = left[l].start > right[r].start ? left[l].start : right[r].start;
    const end = left[l].end < right[r].end ? left[l++].end : right[r++].end;
    if (start < end) ranges.push({ start, end });
  }
  return ranges;
}

/** Sorts ranges, drops empty ones and joins those that touch. */
export function unionRanges(ranges: readonly KeyRange[]): KeyRange[] {
  const sorted = ranges.filter(({ start, end }) => start < end).sort((a, b) => compareKeys(a.start, b.start));
  const joined: KeyRange[] = [];
  for (const range of sorted) {
    const last = joined.at(-1);
    if (!last || last.end < range.start) joined.push(range);
    else if (last.end < range.end) joined[joined.length - 1] = { start: last.start, end: range.end };
  }
  return joined;
}

export function compareKeys(left: Key, right: Key): number {
  return left < right ? -1 : left > right ? 1 : 0;
}

/**
 * The `encodeKey` of every `integer`-represented type, so that an int8 can seek in an int4 column.
 * The first byte is 128 plus the number of bytes that follow, or 127 minus it for a negative number.
 */
export function encodeIntegerKey(value: Integer): string {
  if (typeof value === "number" && value >= 0 && value <= 0xffffffff) {
    if (value < 0x100) return String.fromCharCode(129, value);
    if (value < 0x10000) return String.fromCharCode(130, value >>> 8, value & 255);
    if (value < 0x1000000) return String.fromCharCode(131, value >>> 16, (value >>> 8) & 255, value & 255);
    return String.fromCharCode(132, value >>> 24, (value >>> 16) & 255, (value >>> 8) & 255, value & 255);
  }
  if (typeof value === "number" && value >= 2 ** 48 && value < 2 ** 56) {
    // As long as a timestamp of these decades.
    const high = Math.floor(value / 2 ** 32);
    const low = value >>> 0;
    return String.fromCharCode(
      135,
      high >>> 16,
      (high >>> 8) & 255,
      high & 255,
      low >>> 24,
      (low >>> 16) & 255,
      (low >>> 8) & 255,
      low & 255,
    );
  }
  if (value === Infinity) return "\xff";
  if (value === -Infinity) return "\x00";
  if (value < 0) return invertBytes(encodeIntegerKey(-value));
  const bytes: number[] = [];
  if (typeof value === "number")
    for (let rest = value; rest > 0; rest = Math.floor(rest / 256)) bytes.unshift(rest % 256);
  else for (let rest = value; rest > 0n; rest >>= 8n) bytes.unshift(Number(rest & 255n));
  return (
    String.fromCharCode(128 + Math.min(bytes.length, 125)) +
    (bytes.length < 125 ? "" : encodeIntegerKey(bytes.length)) +
    String.fromCharCode(...bytes)
  );
}

/** The ordering of every `integer`-represented type. */
export const integerOrdering = {
  compare: (left: Integer, right: Integer): number => (left < right ? -1 : left > right ? 1 : 0),
  encodeKey: encodeIntegerKey,
};

/** An `encodeKey` for bytes of any length: 0 is escaped as 0 255, and 0 1 ends them. */
export function encodeBytesKey(bytes: string): string {
  return `${bytes.replaceAll("\x00", "\x00\xff")}\x00\x01`;
}
