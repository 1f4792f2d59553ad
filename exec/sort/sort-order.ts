// Works out the order of a batch's rows, in steps that the scheduler can get between. The sort is stable.
//
// It is a radix sort from the most significant digit, over the words of `key-parts.ts`. A range of rows is divided by
// the highest bits in which its words differ, and a range whose words are equal goes on to the next word.
import type { Batch } from "../../sql/data/batch.js";
import { indexesOf } from "../../sql/data/compact.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { pool } from "../parallel/pool.js";
import type { Run } from "../run.js";
import type { Comparator, OrderedColumn } from "./comparator.js";
import { comparingPart, keyParts, type KeyPart } from "./key-parts.js";
import { mergeSort } from "./merge-sort.js";
import { sortStretches, type Stretch } from "./shared-ranges.js";

const MIN_RADIX_ROWS = 64;
const MAX_DIGIT_BITS = 11;
const MAX_INSERTION_ROWS = 24;
const ROWS_PER_STEP = 65536;
/** From so many rows on, the workers take some stretches of the order. */
const MIN_SHARED_ROWS = 2 ** 17;
const MIN_STRETCHES = 12;
const MAX_STRETCH_ROWS = 2 ** 18;

/** `rows` must have no selection and no offset. */
export function* sorted(run: Run, rows: Batch, keys: readonly OrderedColumn[]): Task<Batch> {
  const { columns, count } = rows;
  if (count < 2 || keys.length === 0) return rows;
  const selection = indexesOf(rows);
  if (count >= MIN_RADIX_ROWS) yield* new RadixSort(run, rows, keys, selection).sort();
  else {
    const comparators = keys.map((key) => comparingPart(columns[key.position], count, key));
    selection.sort(
      comparators.reduceRight((rest, first) => (left, right) => first(left, right) || rest(left, right)),
    );
  }
  return { columns, count, offset: 0, selection };
}

/** Rows that agree on all words before this one. */
interface Range {
  readonly start: number;
  readonly end: number;
  readonly part: number;
  readonly depth: number;
  /** Whether the words have been made. */
  readonly isFilled: boolean;
}

class RadixSort {
  readonly #parts: KeyPart[] = [];
  #keysTaken = 0;
  #pending: Range[] = [];
  readonly #words: Uint32Array;
  readonly #spareWords: Uint32Array;
  readonly #spareOrder: Int32Array;
  readonly #starts = new Int32Array(2 ** MAX_DIGIT_BITS + 1);

  constructor(
    readonly run: Run,
    readonly rows: Batch,
    readonly keys: readonly OrderedColumn[],
    readonly order: Int32Array,
  ) {
    this.#words = new Uint32Array(rows.count);
    this.#spareWords = new Uint32Array(rows.count);
    this.#spareOrder = new Int32Array(rows.count);
  }

  *sort(): Task {
    const { run, rows, keys, order } = this;
    const whole = { start: 0, end: order.length, part: 0, depth: 0, isFilled: false };
    const isShared = order.length >= MIN_SHARED_ROWS && pool.workerCount > 0;
    const stretchRows = isShared ? Math.min(order.length / MIN_STRETCHES, MAX_STRETCH_ROWS) : 0;
    const unsorted = yield* this.#sortRanges([whole], stretchRows);
    if (unsorted.length > 0)
      yield* sortStretches(run, rows, keys, order, this.#stretchesOf(unsorted, stretchRows));
  }

  /** Joins neighbouring ranges until they have `rowCount` rows. */
  #stretchesOf(ranges: Range[], rowCount: number): Stretch[] {
    const groups: Range[][] = [];
    for (const range of ranges.sort((left, right) => left.start - right.start)) {
      const last = groups.at(-1);
      if (last && range.end - last[0].start <= rowCount) last.push(range);
      else groups.push([range]);
    }
    return groups.map((group) => ({
      start: group[0].start,
      end: group.at(-1)!.end,
      sort: () => this.#sortRanges(group),
    }));
  }

  /** Gives the ranges of at most `leftRows` that it comes to, which it leaves as they are. */
  *#sortRanges(ranges: Range[], leftRows = 0): Task<Range[]> {
    const left: Range[] = [];
    this.#pending = ranges;
    for (let range; (range = this.#pending.pop());) {
      const { start, end, depth } = range;
      if (end - start <= leftRows) {
        left.push(range);
        continue;
      }
      const part = this.#part(range.part);
      if (typeof part === "function") yield* this.#sortByComparing(range, part);
      else if (!range.isFilled && !part.fill(this.#words, this.order, start, end, depth))
        this.#schedule(start, end, range.part + 1, 0);
      else if (end - start <= MAX_INSERTION_ROWS) this.#sortByInsertion(range, start, end);
      else yield* this.#divide(range);
      if (this.run.shouldPause(end - start)) yield* pause();
    }
    return left;
  }

  /** A key is prepared only once rows tie on those before it. */
  #part(index: number): KeyPart {
    if (index === this.#parts.length) {
      const key = this.keys[this.#keysTaken++];
      this.#parts.push(...keyParts(this.rows.columns[key.position], this.rows.count, key));
    }
    return this.#parts[index];
  }

  #schedule(start: number, end: number, part: number, depth: number): void {
    if (part < this.#parts.length || this.#keysTaken < this.keys.length)
      this.#pending.push({ start, end, part, depth, isFilled: false });
  }

  #scheduleTies({ part, depth }: Range, start: number, end: number): void {
    const current = this.#parts[part];
    if (typeof current !== "function" && current.isLong) this.#schedule(start, end, part, depth + 1);
    else this.#schedule(start, end, part + 1, 0);
  }

  *#sortByComparing(range: Range, compare: Comparator<number>): Task {
    const { order } = this;
    order.set(yield* mergeSort(this.run, order.subarray(range.start, range.end), compare), range.start);
    if (this.#keysTaken === this.keys.length && range.part === this.#parts.length - 1) return;
    for (let start = range.start, end = start + 1; end <= range.end; end++) {
      if (end < range.end && compare(order[start], order[end]) === 0) continue;
      if (end - start > 1) this.#scheduleTies(range, start, end);
      start = end;
    }
  }

  #sortByInsertion(range: Range, from: number, to: number): void {
    const { order } = this;
    const words = this.#words;
    for (let next = from + 1; next < to; next++) {
      const word = words[next];
      const row = order[next];
      let at = next;
      for (; at > from && words[at - 1] > word; at--) {
        words[at] = words[at - 1];
        order[at] = order[at - 1];
      }
      words[at] = word;
      order[at] = row;
    }
    for (let start = from, end = from + 1; end <= to; end++) {
      if (end < to && words[start] === words[end]) continue;
      if (end - start > 1) this.#scheduleTies(range, start, end);
      start = end;
    }
  }

  *#divide(range: Range): Task {
    const { start, end } = range;
    const differingBits = 32 - Math.clz32(this.#differences(start, end));
    if (differingBits === 0) return this.#scheduleTies(range, start, end);
    const digitBits = Math.min(differingBits, MAX_DIGIT_BITS, 31 - Math.clz32(end - start));
    const shift = differingBits - digitBits;
    const mask = 2 ** digitBits - 1;
    this.#findStarts(start, end, shift, mask);
    for (let from = start; from < end; from += ROWS_PER_STEP) {
      this.#scatter(from, Math.min(end, from + ROWS_PER_STEP), shift, mask);
      if (end - start > ROWS_PER_STEP && this.run.shouldPause(ROWS_PER_STEP)) yield* pause();
    }
    this.#takeBuckets(range, shift, mask);
  }

  #differences(start: number, end: number): number {
    const words = this.#words;
    const first = words[start];
    let bits = 0;
    for (let at = start; at < end; at++) bits |= words[at] ^ first;
    return bits;
  }

  #findStarts(start: number, end: number, shift: number, mask: number): void {
    const words = this.#words;
    const starts = this.#starts.fill(0, 0, mask + 2);
    for (let at = start; at < end; at++) starts[((words[at] >>> shift) & mask) + 1]++;
    starts[0] = start;
    for (let digit = 0; digit <= mask; digit++) starts[digit + 1] += starts[digit];
  }

  /** Leaves each digit's start at its end. */
  #scatter(from: number, to: number, shift: number, mask: number): void {
    const { order } = this;
    const [words, starts, spareWords, spareOrder] = [
      this.#words,
      this.#starts,
      this.#spareWords,
      this.#spareOrder,
    ];
    for (let at = from; at < to; at++) {
      const word = words[at];
      const target = starts[(word >>> shift) & mask]++;
      spareWords[target] = word;
      spareOrder[target] = order[at];
    }
  }

  #takeBuckets(range: Range, shift: number, mask: number): void {
    const { part, depth } = range;
    this.#words.set(this.#spareWords.subarray(range.start, range.end), range.start);
    this.order.set(this.#spareOrder.subarray(range.start, range.end), range.start);
    for (let digit = 0, start = range.start; digit <= mask; start = this.#starts[digit++]) {
      const end = this.#starts[digit];
      if (end - start < 2) continue;
      if (shift === 0) this.#scheduleTies(range, start, end);
      else if (end - start <= MAX_INSERTION_ROWS) this.#sortByInsertion(range, start, end);
      else this.#pending.push({ start, end, part, depth, isFilled: true });
    }
  }
}
