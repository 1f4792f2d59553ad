// The second step of COPY FROM: one column of the records becomes a vector.
//
// Invariant: a type's own input function decides what a field means. The loops here that work on bytes take only
// the plainest spellings, for which they give the same value, and leave all else to that function.
import { isAscii, isUtf8 } from "node:buffer";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError } from "../../sql/core/errors.js";
import type { SqlType, Typed } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { valueVector, type Vector } from "../../sql/data/vector.js";
import { dayOfCivil, daysInMonth } from "../../sql/datetime/calendar.js";
import { date } from "../../sql/datetime/types.js";
import { decodeUtf8 } from "../../sql/types/characters.js";
import { storedType } from "../../sql/types/fixed.js";
import { INT2_MAX, INT4_MAX, int2, int4, int8 } from "../../sql/types/integer.js";
import { precisionOfTypmod } from "../../sql/types/numeric.js";
import { bpchar, text, TYPMOD_OFFSET, varchar } from "../../sql/types/text.js";
import { receiveValue } from "../../sql/types/receive.js";
import { ByteWriter } from "./byte-writer.js";
import { FieldDictionary, NO_CODE } from "./field-dictionary.js";
import { DEFAULT_FIELD, NULL_FIELD, type RecordReader } from "./records.js";

/** The records as one batch of work, and where its faults go. */
export interface Conversion {
  readonly records: RecordReader;
  /** What is known of all the records' bytes. `unchecked` ones are checked a field at a time. */
  readonly content: "ascii" | "utf8" | "unchecked" | "binary";
  readonly environment: Environment;
  reject(row: number, column: number, error: SqlError): void;
}

export function contentOf({ span }: RecordReader): Conversion["content"] {
  if (span.includes(0)) return "unchecked";
  return isAscii(span) ? "ascii" : isUtf8(span) ? "utf8" : "unchecked";
}

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
const SPACE = 0x20;
const MIN_DICTIONARY_ROWS = 256;
const MAX_LOOPED_BYTES = 256;
const MAX_EXACT = 1e15 - 1;
const LIMITS = new Map<SqlType, number>([
  [int2, INT2_MAX],
  [int4, INT4_MAX],
  [int8, MAX_EXACT],
  [date, MAX_EXACT],
]);

/** `[-]digits[.digits]` times 10^scale, if that is whole. NaN for any other spelling. */
function scaledDigits(bytes: Buffer, start: number, end: number, scale: number): number {
  const isNegative = bytes[start] === MINUS;
  const first = isNegative ? start + 1 : start;
  if (first >= end) return NaN;
  let value = 0;
  let missing = scale;
  let hasPoint = false;
  for (let at = first; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >= 0 && digit <= 9) value = value * 10 + digit;
    else if (bytes[at] !== POINT || hasPoint || at === first || scale === 0) return NaN;
    else {
      hasPoint = true;
      missing -= end - at - 1;
    }
  }
  if (missing < 0) return NaN;
  for (; missing > 0; missing--) value *= 10;
  return isNegative ? 0 - value : value;
}

/** Negative, and too much so for a sum to make up for it, unless both bytes are digits. */
function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return tens >>> 0 <= 9 && ones >>> 0 <= 9 ? tens * 10 + ones : -10_000;
}

/** The date that `YYYY-MM-DD` is. NaN for any other spelling. */
function isoDate(bytes: Buffer, start: number, end: number): number {
  if (end - start !== 10 || bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return NaN;
  const year = twoDigits(bytes, start) * 100 + twoDigits(bytes, start + 2);
  const month = twoDigits(bytes, start + 5);
  const day = twoDigits(bytes, start + 8);
  const exists = year >= 1 && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
  return exists ? dayOfCivil(year, month, day) : NaN;
}

export class ColumnConverter {
  readonly #column: number;
  readonly #type: SqlType;
  readonly #typmod: number;
  /** The greatest magnitude that is taken from a loop over bytes, or -1 if none serves this type. */
  readonly #limit: number;
  /** The text of the column's default, for each DEFAULT marker in the records, last first. */
  #defaults: (string | null)[] = [];
  #dictionary: FieldDictionary | null | undefined = undefined;

  constructor(column: number, declared: Typed) {
    let { type, typmod } = declared;
    const stored = storedType(declared);
    while (type.base) ({ type, typmod } = type.base);
    this.#column = column;
    this.#type = declared.type.base ? type : stored;
    this.#typmod = typmod;
    const isFixed = this.#type.scale !== undefined;
    this.#limit = isFixed
      ? Math.min(10 ** precisionOfTypmod(typmod) - 1, MAX_EXACT)
      : (LIMITS.get(type) ?? -1);
  }

  countDefaults({ starts, width, count }: RecordReader): number {
    let defaults = 0;
    for (let row = 0; row < count; row++)
      if (starts[row * width + this.#column] === DEFAULT_FIELD) defaults++;
    return defaults;
  }

  convert(conversion: Conversion, defaults: readonly (string | null)[] = []): Vector {
    this.#defaults = defaults.toReversed();
    const type = this.#type;
    const isPlain = conversion.content === "ascii" || conversion.content === "utf8";
    if (isPlain && (type === text || type === varchar || type === bpchar))
      return this.#codes(conversion) ?? this.#texts(conversion);
    if (isPlain && this.#limit >= 0) return this.#numbers(conversion) ?? this.#values(conversion, defaults);
    return this.#values(conversion, defaults);
  }

  /** By the type's input function. Null also for a field that is rejected. */
  #value(conversion: Conversion, row: number): Value {
    const { records, content, environment } = conversion;
    const field = row * records.width + this.#column;
    const start = records.starts[field];
    if (start === NULL_FIELD) return null;
    try {
      let value: NonNullable<Value>;
      if (content === "binary")
        value = receiveValue(this.#type, records.bytes.subarray(start, records.ends[field]));
      else {
        const spelling =
          start === DEFAULT_FIELD ? this.#defaults.pop()! : fieldText(conversion, start, records.ends[field]);
        if (spelling === null) return null;
        value = this.#type.parse(spelling, environment);
      }
      return this.#typmod < 0 ? value : (this.#type.modifier?.apply(value, this.#typmod, false) ?? value);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      conversion.reject(row, this.#column, error);
      return null;
    }
  }

  #values(conversion: Conversion, defaults: readonly (string | null)[]): Vector {
    this.#defaults = defaults.toReversed();
    const values: Value[] = [];
    for (let row = 0; row < conversion.records.count; row++) values.push(this.#value(conversion, row));
    return valueVector(values);
  }

  /** Undefined if a value is too large for a number. */
  #numbers(conversion: Conversion): Vector | undefined {
    const { bytes, starts, ends, width, count } = conversion.records;
    const limit = this.#limit;
    const isDate = this.#type === date;
    const scale = this.#type.scale ?? 0;
    const data = new Float64Array(count);
    let nulls: Uint8Array | null = null;
    for (let row = 0, field = this.#column; row < count; row++, field += width) {
      const start = starts[field];
      if (start >= 0) {
        const plain = isDate
          ? isoDate(bytes, start, ends[field])
          : scaledDigits(bytes, start, ends[field], scale);
        if (Math.abs(plain) <= limit) {
          data[row] = plain;
          continue;
        }
      }
      const value = this.#value(conversion, row);
      if (typeof value === "number") data[row] = value;
      else if (value === null) (nulls ??= new Uint8Array(count))[row] = 1;
      else return undefined;
    }
    return { kind: "numbers", data, base: 0, nulls };
  }

  /** Undefined, for good, once the column has shown too many values, or a field that is a default or is rejected. */
  #codes(conversion: Conversion): Vector | undefined {
    const { bytes, starts, ends, width, count } = conversion.records;
    if (count < MIN_DICTIONARY_ROWS || this.#dictionary === null) return undefined;
    const dictionary = this.#dictionary ?? new FieldDictionary();
    const { entries } = dictionary;
    const input = viewOf(bytes);
    const codes = new Uint8Array(count);
    this.#dictionary = null;
    for (let row = 0, field = this.#column; row < count; row++, field += width) {
      const start = starts[field];
      if (start === NULL_FIELD) continue;
      const code = start < 0 ? NO_CODE : dictionary.codeOf(input, start, ends[field] - start);
      if (code === NO_CODE) return undefined;
      if (code === entries.length) {
        const value = this.#value(conversion, row);
        if (value === null) return undefined;
        entries.push(value);
      }
      codes[row] = code;
    }
    this.#dictionary = dictionary;
    return { kind: "dictionary", codes, entries: entries.slice() };
  }

  #texts(conversion: Conversion): Vector {
    const { bytes, starts, ends, width, count } = conversion.records;
    const maxLength = this.#typmod < 0 ? Infinity : this.#typmod - TYPMOD_OFFSET;
    const pads = this.#type === bpchar && this.#typmod >= 0;
    // Padding counts characters, which are bytes only in ASCII.
    const copiesUpTo = pads && conversion.content !== "ascii" ? -1 : maxLength;
    const output = new ByteWriter(
      pads ? count * Math.min(maxLength, 256) : this.#totalBytes(conversion.records) + 4,
    );
    const input = viewOf(bytes);
    const target = viewOf(output.bytes);
    const offsets = new Uint32Array(count + 1);
    let nulls: Uint8Array | null = null;
    for (let row = 0, field = this.#column; row < count; row++, field += width) {
      const start = starts[field];
      const length = ends[field] - start;
      if (start >= 0 && length <= copiesUpTo) {
        // A word at a time runs up to three bytes past the field, on both sides.
        const isShort = length <= MAX_LOOPED_BYTES && start + length + 4 <= bytes.length;
        if (
          isShort &&
          output.length + length + 4 <= target.byteLength &&
          output.bytes.length === target.byteLength
        ) {
          for (let at = 0; at < length; at += 4)
            target.setInt32(output.length + at, input.getInt32(start + at, true), true);
          output.length += length;
        } else output.append(bytes, start, start + length);
        if (pads) output.repeat(SPACE, maxLength - length);
      } else {
        const value = this.#value(conversion, row);
        if (value === null) (nulls ??= new Uint8Array(count))[row] = 1;
        else output.string(value as string);
      }
      offsets[row + 1] = output.length;
    }
    const content = output.bytes.subarray(0, output.length);
    return { kind: "text", bytes: content, offsets, ascii: isAscii(content), nulls };
  }

  #totalBytes({ starts, ends, width, count }: RecordReader): number {
    let total = 0;
    for (let row = 0, field = this.#column; row < count; row++, field += width) {
      if (starts[field] >= 0) total += ends[field] - starts[field];
    }
    return total;
  }
}

const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length);

function fieldText({ records, content }: Conversion, start: number, end: number): string {
  if (content === "unchecked") return decodeUtf8(records.bytes.subarray(start, end));
  return records.bytes.toString(content === "ascii" ? "latin1" : "utf8", start, end);
}
