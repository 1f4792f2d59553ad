// Keys that are all integers are not stored: they are made from the key columns when needed, and a search
// turns its key back into numbers once and then compares those.
import { encodeIntegerKey, invertBytes, NOT_NULL, type Key } from "../../sql/data/key.js";
import type { NumberVector } from "../../sql/data/vector.js";

const NOT_NULL_CODE = NOT_NULL.charCodeAt(0);
/** A timestamp takes seven, which are not always exact in a double. */
const MAX_PARSED_BYTES = 7;

const MIN_GUESSED_ROWS = 32;
const MAX_STEP_FROM_GUESS = 8;

/** The search key's numbers. It is filled anew by each search. */
const sought: number[] = [];

export class IntegerKeys {
  readonly #columns: readonly NumberVector[];
  readonly #descending: readonly boolean[];
  /** How many parts the search key has. */
  #parts = 0;
  /** Whether the search key sorts after the rows that agree with it on those parts. */
  #isAfter = false;

  constructor(columns: readonly NumberVector[], descending: readonly boolean[]) {
    this.#columns = columns;
    this.#descending = descending;
  }

  keyAt(row: number): Key {
    let key = "";
    for (let part = 0; part < this.#columns.length; part++) {
      const { base, data } = this.#columns[part];
      const bytes = encodeIntegerKey(base + data[row]);
      key += NOT_NULL + (this.#descending[part] ? invertBytes(bytes) : bytes);
    }
    return key;
  }

  isSame(row: number, others: IntegerKeys, otherRow: number): boolean {
    for (let part = 0; part < this.#columns.length; part++) {
      const own = this.#columns[part];
      const other = others.#columns[part];
      if (own.base + own.data[row] !== other.base + other.data[otherRow]) return false;
    }
    return true;
  }

  /** As `Source.seek`, or -1 if the key is not made of plain, small integers. */
  seek(key: Key, from: number, to: number): number {
    if (!this.#parse(key)) return -1;
    const threshold = this.#isAfter ? 1 : 0;
    let low = from;
    let high = to;
    if (to - from >= MIN_GUESSED_ROWS && this.#parts > 0) {
      // Keys are mostly spread evenly, so a few steps from a guess, each twice the last, usually enclose the row.
      let probe = this.#guess(from, to);
      for (let step = 1; step <= MAX_STEP_FROM_GUESS && probe >= low && probe < high; step *= 2) {
        const isBelow = this.#compare(probe) < threshold;
        if (isBelow) low = probe + 1;
        else high = probe;
        probe += isBelow ? step : -step;
      }
    }
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#compare(middle) < threshold) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Where the search key's first part would be if that column's values were spread evenly. */
  #guess(from: number, to: number): number {
    const { base, data } = this.#columns[0];
    const share = (sought[0] - base - data[from]) / (data[to - 1] - data[from]);
    return share > 0 ? from + Math.round(Math.min(share, 1) * (to - 1 - from)) : from;
  }

  /** Whether the row has exactly the key of the `seek` just before. */
  wasSought(row: number): boolean {
    return this.#parts === this.#columns.length && !this.#isAfter && this.#compare(row) === 0;
  }

  #compare(row: number): number {
    for (let part = 0; part < this.#parts; part++) {
      const column = this.#columns[part];
      const value = column.base + column.data[row];
      if (value !== sought[part]) return value < sought[part] === this.#descending[part] ? 1 : -1;
    }
    return 0;
  }

  #parse(key: Key): boolean {
    let at = 0;
    let part = 0;
    for (; part < this.#columns.length && at < key.length && key.charCodeAt(at) === NOT_NULL_CODE; part++) {
      if (at + 1 === key.length) return false;
      const head = key.charCodeAt(at + 1);
      const isInverted = head < 128;
      const mask = isInverted ? 255 : 0;
      const length = (head ^ mask) - 128;
      const end = at + 2 + length;
      if (length < 1 || length > MAX_PARSED_BYTES || end > key.length) return false;
      let magnitude = 0;
      for (at += 2; at < end; at++) magnitude = magnitude * 256 + (key.charCodeAt(at) ^ mask);
      if (magnitude > Number.MAX_SAFE_INTEGER) return false;
      const isNegative = isInverted !== this.#descending[part];
      const hasLeadingZero = key.charCodeAt(end - length) === mask;
      if (hasLeadingZero && (length > 1 || isNegative)) return false;
      sought[part] = isNegative ? -magnitude : magnitude;
    }
    this.#parts = part;
    this.#isAfter = at < key.length && (part === this.#columns.length || key.charCodeAt(at) > NOT_NULL_CODE);
    return true;
  }
}
