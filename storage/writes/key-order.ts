// The order of some rows by their keys. Both sorts are stable, and neither works for long without a look at the clock.
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { RANK_BYTES, type PackedKeys } from "./packed-keys.js";

const ROWS_PER_STEP = 16_384;
/** Up to here, comparing keys is cheaper than counting their digits. */
const FEW_ROWS = 128;
const DIGIT_BITS = 11;
const DIGIT_MASK = 2 ** DIGIT_BITS - 1;
const WORD = 2 ** 32;

function* inSteps(count: number, work: (from: number, to: number) => void): Task {
  for (let from = 0; from < count; from += ROWS_PER_STEP) {
    work(from, Math.min(from + ROWS_PER_STEP, count));
    if (sliceIsOver()) yield* pause();
  }
}

function identity(count: number): Int32Array {
  const order = new Int32Array(count);
  for (let row = 0; row < count; row++) order[row] = row;
  return order;
}

/** Rows in some order, each with the 32 bits of its key that are being sorted by. */
class Arrangement {
  readonly words: Uint32Array;

  constructor(readonly order: Int32Array) {
    this.words = new Uint32Array(order.length);
  }
}

/** Sorts from the least significant digit, and skips the words and digits that would move no row. */
class RadixSort {
  current: Arrangement;
  #spare: Arrangement;

  constructor(private readonly count: number) {
    this.current = new Arrangement(identity(count));
    this.#spare = new Arrangement(new Int32Array(count));
  }

  *byRanks(ranks: Float64Array): Task {
    const { order } = this.current;
    let least = Infinity;
    let greatest = -Infinity;
    let isSorted = true;
    yield* inSteps(this.count, (from, to) => {
      for (let at = from; at < to; at++) {
        const rank = ranks[order[at]];
        if (rank < least) least = rank;
        if (rank < greatest) isSorted = false;
        else greatest = rank;
      }
    });
    if (isSorted) return;
    if (greatest - least < WORD) return yield* this.#byWord(ranks, least, 1, greatest - least);
    // The difference of two such ranks may not be exact, but that of their upper words is.
    const base = Math.floor(least / WORD);
    yield* this.#byWord(ranks, 0, 1, WORD - 1);
    yield* this.#byWord(ranks, base, WORD, Math.floor(greatest / WORD) - base);
  }

  *#byWord(ranks: Float64Array, base: number, unit: number, greatest: number): Task {
    const { order, words } = this.current;
    yield* inSteps(this.count, (from, to) => {
      for (let at = from; at < to; at++) words[at] = Math.floor(ranks[order[at]] / unit) - base;
    });
    for (let shift = 0; 2 ** shift <= greatest; shift += DIGIT_BITS) yield* this.#byDigit(shift);
  }

  *#byDigit(shift: number): Task {
    const source = this.current;
    const target = this.#spare;
    const starts = new Int32Array(DIGIT_MASK + 2);
    yield* inSteps(this.count, (from, to) => countDigits(source.words, shift, starts, from, to));
    for (let digit = 1; digit < starts.length; digit++) starts[digit] += starts[digit - 1];
    yield* inSteps(this.count, (from, to) => scatter(source, target, shift, starts, from, to));
    this.current = target;
    this.#spare = source;
  }
}

function countDigits(words: Uint32Array, shift: number, counts: Int32Array, from: number, to: number): void {
  for (let at = from; at < to; at++) counts[((words[at] >>> shift) & DIGIT_MASK) + 1]++;
}

function scatter(
  { order, words }: Arrangement,
  target: Arrangement,
  shift: number,
  starts: Int32Array,
  from: number,
  to: number,
): void {
  for (let at = from; at < to; at++) {
    const place = starts[(words[at] >>> shift) & DIGIT_MASK]++;
    target.order[place] = order[at];
    target.words[place] = words[at];
  }
}

/** `parts` has, for each column of the key, a safe integer for each row. */
export function* orderOfRanks(parts: readonly Float64Array[]): Task<Int32Array> {
  const sort = new RadixSort(parts[0].length);
  for (const ranks of parts.toReversed()) yield* sort.byRanks(ranks);
  return sort.current.order;
}

/** A stretch of the order whose keys have the same first `depth` bytes. */
interface Tie {
  readonly rows: Int32Array;
  readonly depth: number;
}

/** For a few rows. Each is put in its place by a binary search. */
function sortByInsertion(keys: PackedKeys, { rows, depth }: Tie): void {
  for (let next = 1; next < rows.length; next++) {
    const row = rows[next];
    if (!keys.isBelow(row, rows[next - 1], depth)) continue;
    let low = 0;
    for (let high = next - 1; low < high;) {
      const middle = (low + high) >>> 1;
      if (keys.isBelow(row, rows[middle], depth)) high = middle;
      else low = middle + 1;
    }
    for (let at = next; at > low; at--) rows[at] = rows[at - 1];
    rows[low] = row;
  }
}

/** Sorts by the first few bytes in which the keys differ, and adds the stretches that are still tied to `ties`. */
function* sortByNextBytes(keys: PackedKeys, { rows, depth }: Tie, ties: Tie[]): Task {
  let shared = Infinity;
  let longest = 0;
  yield* inSteps(rows.length, (from, to) => {
    for (let at = from; at < to; at++) {
      shared = keys.sharedLength(rows[0], rows[at], depth, shared);
      longest = Math.max(longest, keys.lengthAt(rows[at]));
    }
  });
  // Keys that have all ended differ at most in how many zeros they end with.
  const haveEnded = longest <= shared;
  const ranks = new Float64Array(rows.length);
  yield* inSteps(rows.length, (from, to) => {
    for (let at = from; at < to; at++)
      ranks[at] = haveEnded ? keys.lengthAt(rows[at]) : keys.rankAt(rows[at], shared);
  });
  const order = yield* orderOfRanks([ranks]);
  const before = rows.slice();
  let first = 0;
  yield* inSteps(rows.length, (from, to) => {
    for (let at = from; at < to; at++) {
      rows[at] = before[order[at]];
      if (at + 1 < rows.length && ranks[order[at + 1]] === ranks[order[at]]) continue;
      if (at > first && !haveEnded)
        ties.push({ rows: rows.subarray(first, at + 1), depth: shared + RANK_BYTES });
      first = at + 1;
    }
  });
}

export function* orderOfKeys(keys: PackedKeys): Task<Int32Array> {
  const order = identity(keys.count);
  const ties: Tie[] = [{ rows: order, depth: 0 }];
  let rowsSinceClock = 0;
  for (let tie; (tie = ties.pop());) {
    if (tie.rows.length > FEW_ROWS) yield* sortByNextBytes(keys, tie, ties);
    else sortByInsertion(keys, tie);
    if ((rowsSinceClock += tie.rows.length) < FEW_ROWS) continue;
    rowsSinceClock = 0;
    if (sliceIsOver()) yield* pause();
  }
  return order;
}
