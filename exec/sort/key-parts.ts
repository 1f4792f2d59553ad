// A sort key as a sequence of 32-bit words that order, unsigned, as its values do. A word is only made for rows that tie
// on those before it, so a long text costs as much as its distinguishing prefix. What has no such form is compared.
import { orderingOf } from "../../sql/core/comparison.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { valueAt, type NullFlags, type TextVector, type Vector } from "../../sql/data/vector.js";
import { unpaddedEnd } from "../../sql/types/characters.js";
import { bytewise } from "../../sql/types/text.js";
import { valueComparator, type Comparator, type OrderedColumn } from "./comparator.js";

export interface WordPart {
  /** Whether it has any number of words, rather than one. */
  readonly isLong: boolean;
  /** Sets `words[at]` to the word at `depth` of row `order[at]`. False if all of these rows have ended before it. */
  fill(words: Uint32Array, order: Int32Array, from: number, to: number, depth: number): boolean;
}

export type KeyPart = WordPart | Comparator<number>;

class OneWord implements WordPart {
  readonly isLong = false;
  readonly #mask: number;

  constructor(
    readonly byRow: Uint32Array,
    descending: boolean,
  ) {
    this.#mask = descending ? -1 : 0;
  }

  fill(words: Uint32Array, order: Int32Array, from: number, to: number): boolean {
    const { byRow } = this;
    const mask = this.#mask;
    for (let at = from; at < to; at++) words[at] = byRow[order[at]] ^ mask;
    return true;
  }
}

/** Padding with zeros keeps the order, since text has no zero byte and no encoded key is a prefix of another. */
class Bytes implements WordPart {
  readonly isLong = true;
  readonly #mask: number;

  constructor(
    readonly bytes: Uint8Array,
    readonly offsets: Uint32Array,
    readonly ends: Uint32Array,
    descending: boolean,
  ) {
    this.#mask = descending ? -1 : 0;
  }

  fill(words: Uint32Array, order: Int32Array, from: number, to: number, depth: number): boolean {
    const { bytes, offsets, ends } = this;
    const mask = this.#mask;
    let hasBytes = false;
    for (let at = from; at < to; at++) {
      const start = offsets[order[at]] + depth * 4;
      const length = ends[order[at]] - start;
      let word = 0;
      if (length >= 4)
        word = (bytes[start] << 24) | (bytes[start + 1] << 16) | (bytes[start + 2] << 8) | bytes[start + 3];
      else for (let index = 0; index < length; index++) word |= bytes[start + index] << (24 - 8 * index);
      if (length > 0) hasBytes = true;
      words[at] = word ^ mask;
    }
    return hasBytes;
  }
}

function nullParts(nulls: NullFlags, { nullsFirst }: OrderedColumn): KeyPart[] {
  return nulls ? [new OneWord(new Uint32Array(nulls), nullsFirst)] : [];
}

/** NULLs become 0. Undefined if there is a bigint. */
function numbersOf(vector: Vector, count: number): { numbers: Float64Array; nulls: NullFlags } | undefined {
  const numbers = new Float64Array(count);
  if (vector.kind === "numbers") {
    const { data, nulls } = vector;
    numbers.set(data.subarray(0, count));
    if (nulls) for (let row = 0; row < count; row++) if (nulls[row]) numbers[row] = 0;
    return { numbers, nulls };
  }
  let nulls: NullFlags = null;
  for (let row = 0; row < count; row++) {
    const value = valueAt(vector, row);
    if (typeof value === "bigint") return undefined;
    if (value === null) (nulls ??= new Uint8Array(count))[row] = 1;
    else numbers[row] = value as number;
  }
  return { numbers, nulls };
}

/** Undefined if the integers are too far apart for one word. */
function distancesFromLeast(integers: Float64Array): Uint32Array | undefined {
  let min = Infinity;
  let max = -Infinity;
  for (let row = 0; row < integers.length; row++) {
    if (integers[row] < min) min = integers[row];
    if (integers[row] > max) max = integers[row];
  }
  if (!(max - min < 2 ** 32)) return undefined;
  const distances = new Uint32Array(integers.length);
  for (let row = 0; row < integers.length; row++) distances[row] = integers[row] - min;
  return distances;
}

/** A double's bits order as it does once a positive one's sign is set and a negative one is inverted. NaN is greatest. */
function doubleWords(numbers: Float64Array): Uint32Array[] {
  const halves = new Int32Array(numbers.buffer);
  const [high, low] = [new Uint32Array(numbers.length), new Uint32Array(numbers.length)];
  for (let row = 0; row < numbers.length; row++) {
    if (Number.isNaN(numbers[row])) high[row] = -1;
    else {
      const sign = numbers[row] < 0 ? -1 : 0;
      high[row] = (halves[2 * row + 1] | 0x80000000) ^ sign;
      low[row] = halves[2 * row] ^ sign;
    }
  }
  return [high, low];
}

function numberParts(vector: Vector, count: number, key: OrderedColumn): KeyPart[] | undefined {
  const found = numbersOf(vector, count);
  if (!found) return undefined;
  const distances = key.type.representation === "integer" ? distancesFromLeast(found.numbers) : undefined;
  const words = distances ? [distances] : doubleWords(found.numbers);
  return [...nullParts(found.nulls, key), ...words.map((byRow) => new OneWord(byRow, key.descending))];
}

function denseRanks(values: readonly Value[], compare: Comparator<Value>): Int32Array {
  const sorted = [...values.keys()].sort((left, right) => compare(values[left], values[right]));
  const ranks = new Int32Array(values.length);
  for (let at = 1; at < sorted.length; at++) {
    const isPeer = compare(values[sorted[at - 1]], values[sorted[at]]) === 0;
    ranks[sorted[at]] = ranks[sorted[at - 1]] + (isPeer ? 0 : 1);
  }
  return ranks;
}

function encodedKeys(
  vector: Vector,
  count: number,
  type: SqlType,
): Pick<TextVector, "bytes" | "offsets" | "nulls"> {
  const ordering = orderingOf(type);
  const offsets = new Uint32Array(count + 1);
  const keys: string[] = [];
  let nulls: NullFlags = null;
  for (let row = 0; row < count; row++) {
    const value = valueAt(vector, row);
    const key = value === null ? "" : ordering.encodeKey(value);
    if (value === null) (nulls ??= new Uint8Array(count))[row] = 1;
    keys.push(key);
    offsets[row + 1] = offsets[row] + key.length;
  }
  return { bytes: Buffer.from(keys.join(""), "latin1"), offsets, nulls };
}

function endsBeforePadding({ bytes, offsets }: TextVector, count: number): Uint32Array {
  const ends = new Uint32Array(count);
  for (let row = 0; row < count; row++) ends[row] = unpaddedEnd(bytes, offsets[row], offsets[row + 1]);
  return ends;
}

/** A locale's order has no key, and a container might hold text in one. */
const hasKeys = ({ category, representation, element, fields, base }: SqlType): boolean =>
  !(category === "S" && representation === "object") && !element && !fields && !base;

export function comparingPart(vector: Vector, count: number, key: OrderedColumn): Comparator<number> {
  const values: Value[] = [];
  for (let row = 0; row < count; row++) values.push(valueAt(vector, row));
  const compare = valueComparator(key);
  return (left, right) => compare(values[left], values[right]);
}

export function keyParts(vector: Vector, count: number, key: OrderedColumn): KeyPart[] {
  const { type } = key;
  if (vector.kind === "dictionary") {
    const entryRanks = denseRanks(vector.entries, valueComparator(key));
    const ranks = new Uint32Array(count);
    for (let row = 0; row < count; row++) ranks[row] = entryRanks[vector.codes[row]];
    return [new OneWord(ranks, false)];
  }
  const isNumeric = type.representation === "integer" || type.representation === "float";
  const numeric = isNumeric ? numberParts(vector, count, key) : undefined;
  if (numeric) return numeric;
  if (!hasKeys(type)) return [comparingPart(vector, count, key)];
  const comparison = bytewise(type);
  const isBytewise = vector.kind === "text" && comparison !== undefined;
  const { bytes, offsets, nulls } = isBytewise ? vector : encodedKeys(vector, count, type);
  const ends =
    isBytewise && comparison === "unpadded" ? endsBeforePadding(vector, count) : offsets.subarray(1);
  return [...nullParts(nulls, key), new Bytes(bytes, offsets, ends, key.descending)];
}
