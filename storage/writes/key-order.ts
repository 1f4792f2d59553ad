// The order of some rows by their keys. Both sorts are stable, and neither works for long without a look at the clock.
import type { Key } from "../../sql/data/key.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";

const ROWS_PER_STEP = 16_384;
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

/** One pass of a merge sort, which joins each two neighbouring stretches of `width` rows. It can stop anywhere. */
class MergePass {
  #left = 0;
  #middle = 0;
  #right = 0;
  #end = 0;
  #isInOrder = false;

  constructor(
    private readonly keys: readonly Key[],
    private readonly source: Int32Array,
    private readonly target: Int32Array,
    private readonly width: number,
  ) {}

  fill(from: number, to: number): void {
    const { keys, source, target } = this;
    for (let at = from; at < to; at++) {
      if (at === this.#end) this.#startPair(at);
      const takesRight =
        this.#left === this.#middle ||
        (!this.#isInOrder && this.#right < this.#end && keys[source[this.#right]] < keys[source[this.#left]]);
      target[at] = source[takesRight ? this.#right++ : this.#left++];
    }
  }

  #startPair(first: number): void {
    const { keys, source, width } = this;
    const middle = Math.min(first + width, keys.length);
    this.#left = first;
    this.#middle = this.#right = middle;
    this.#end = Math.min(middle + width, keys.length);
    this.#isInOrder = middle === this.#end || keys[source[middle - 1]] <= keys[source[middle]];
  }
}

export function* orderOfKeys(keys: readonly Key[]): Task<Int32Array> {
  let order = identity(keys.length);
  let spare: Int32Array = new Int32Array(keys.length);
  for (let width = 1; width < keys.length; width *= 2) {
    const pass = new MergePass(keys, order, spare, width);
    yield* inSteps(keys.length, (from, to) => pass.fill(from, to));
    [order, spare] = [spare, order];
  }
  return order;
}
