// Works out the order of a batch's rows, in steps that the scheduler can get between. The sort is stable.
//
// Each key is first turned into ranks: small whole numbers that order as the values do. When all keys have
// ranks, a radix sort takes them from the last to the first. Otherwise rows are merged by comparison.
import type { Value } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import { gatherValues, indexesOf } from "../../sql/data/compact.js";
import type { Vector } from "../../sql/data/vector.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { Run } from "../run.js";
import { valueComparator, type Comparator, type OrderedColumn } from "./comparator.js";

const MIN_RADIX_ROWS = 256;
const RADIX_BITS = 11;
const RADIX = 2 ** RADIX_BITS;
const FIRST_RUN_ROWS = 1024;
const ROWS_PER_STEP = 16384;

interface Ranks {
  readonly ranks: Float64Array;
  readonly greatest: number;
}

/** `rows` must have no selection and no offset. */
export function* sorted(run: Run, rows: Batch, keys: readonly OrderedColumn[]): Task<Batch> {
  if (rows.count < 2 || keys.length === 0) return rows;
  return {
    columns: rows.columns,
    count: rows.count,
    offset: 0,
    selection: yield* sortOrder(run, rows, keys),
  };
}

function* sortOrder(run: Run, rows: Batch, keys: readonly OrderedColumn[]): Task<Int32Array> {
  const order = indexesOf(rows);
  const ranked = keys.map((key) =>
    rows.count < MIN_RADIX_ROWS ? undefined : ranksOf(rows.columns[key.position], key, order),
  );
  if (ranked.every((ranks) => ranks !== undefined)) return yield* radixSort(run, order, ranked);
  const comparators = keys.map((key, part): Comparator<number> => {
    const ranks = ranked[part]?.ranks;
    if (ranks) return (left, right) => ranks[left] - ranks[right];
    const values = gatherValues(rows.columns[key.position], order);
    const compare = valueComparator(key);
    return (left, right) => compare(values[left], values[right]);
  });
  return yield* mergeSort(
    run,
    order,
    comparators.reduceRight((rest, first) => (left, right) => first(left, right) || rest(left, right)),
  );
}

function ranksOf(vector: Vector, key: OrderedColumn, indexes: Int32Array): Ranks | undefined {
  if (vector.kind === "dictionary") {
    const entryRanks = denseRanks(vector.entries, valueComparator(key));
    const ranks = new Float64Array(indexes.length);
    for (let row = 0; row < ranks.length; row++) ranks[row] = entryRanks[vector.codes[row]];
    return { ranks, greatest: vector.entries.length };
  }
  if (key.type.representation !== "integer") return undefined;
  const numbers = numbersOf(vector, indexes.length);
  return numbers && integerRanks(numbers, key);
}

function denseRanks(values: readonly Value[], compare: Comparator<Value>): Int32Array {
  const sorted = [...values.keys()].sort((left, right) => compare(values[left], values[right]));
  const ranks = new Int32Array(values.length);
  for (let at = 1; at < sorted.length; at++) {
    ranks[sorted[at]] =
      ranks[sorted[at - 1]] + (compare(values[sorted[at - 1]], values[sorted[at]]) === 0 ? 0 : 1);
  }
  return ranks;
}

/** Integers, perhaps all shifted by the same amount, with NaN for NULL. Undefined if there is a bigint. */
function numbersOf(vector: Vector, count: number): Float64Array | undefined {
  const numbers = new Float64Array(count);
  if (vector.kind === "numbers") {
    numbers.set(vector.data);
    if (vector.nulls) for (let row = 0; row < count; row++) if (vector.nulls[row]) numbers[row] = NaN;
    return numbers;
  }
  if (vector.kind !== "values") return undefined;
  for (let row = 0; row < count; row++) {
    const value = vector.values[row];
    if (typeof value === "bigint") return undefined;
    numbers[row] = (value as number | null) ?? NaN;
  }
  return numbers;
}

/** Rewrites `numbers` in place. */
function integerRanks(numbers: Float64Array, { descending, nullsFirst }: OrderedColumn): Ranks | undefined {
  let min = Infinity;
  let max = -Infinity;
  for (const number of numbers) {
    if (number < min) min = number;
    if (number > max) max = number;
  }
  const greatest = max - min + 2;
  if (!Number.isSafeInteger(greatest)) return undefined;
  const nullRank = nullsFirst ? 0 : greatest;
  for (let row = 0; row < numbers.length; row++) {
    const number = numbers[row];
    if (Number.isNaN(number)) numbers[row] = nullRank;
    else numbers[row] = (descending ? max - number : number - min) + 1;
  }
  return { ranks: numbers, greatest };
}

function* radixSort(run: Run, initial: Int32Array, keys: readonly Ranks[]): Task<Int32Array> {
  let order = initial;
  let spare: Int32Array = new Int32Array(order.length);
  const digits = new Uint16Array(order.length);
  for (const { ranks, greatest } of keys.toReversed()) {
    for (let unit = 1; unit <= greatest; unit *= RADIX) {
      distribute(order, spare, digits, ranks, 1 / unit);
      [order, spare] = [spare, order];
      if (run.shouldPause(order.length)) yield* pause();
    }
  }
  return order;
}

function distribute(
  source: Int32Array,
  target: Int32Array,
  digits: Uint16Array,
  ranks: Float64Array,
  scale: number,
): void {
  const starts = new Int32Array(RADIX + 1);
  for (let row = 0; row < ranks.length; row++) {
    const digit = (ranks[row] * scale) & (RADIX - 1);
    digits[row] = digit;
    starts[digit + 1]++;
  }
  for (let digit = 0; digit < RADIX; digit++) starts[digit + 1] += starts[digit];
  for (let at = 0; at < source.length; at++) target[starts[digits[source[at]]]++] = source[at];
}

function* mergeSort(run: Run, initial: Int32Array, compare: Comparator<number>): Task<Int32Array> {
  const count = initial.length;
  let order = initial;
  for (let start = 0; start < count; start += FIRST_RUN_ROWS) {
    order.subarray(start, start + FIRST_RUN_ROWS).sort(compare);
    if (run.shouldPause(Math.min(count, FIRST_RUN_ROWS))) yield* pause();
  }
  let spare: Int32Array = new Int32Array(count > FIRST_RUN_ROWS ? count : 0);
  for (let width = FIRST_RUN_ROWS; width < count; width *= 2) {
    for (let start = 0; start < count; start += 2 * width) {
      const middle = Math.min(count, start + width);
      const merge = { left: start, middle, right: middle, end: Math.min(count, middle + width) };
      for (let at = start; at < merge.end; at += ROWS_PER_STEP) {
        mergeSome(order, spare.subarray(at, Math.min(merge.end, at + ROWS_PER_STEP)), merge, compare);
        if (run.shouldPause(FIRST_RUN_ROWS)) yield* pause();
      }
    }
    [order, spare] = [spare, order];
  }
  return order;
}

/** Fills `target` from two sorted runs of `source`, and advances `left` and `right` past what it took. */
function mergeSome(
  source: Int32Array,
  target: Int32Array,
  merge: { left: number; middle: number; right: number; end: number },
  compare: Comparator<number>,
): void {
  let { left, right } = merge;
  for (let at = 0; at < target.length; at++) {
    const takesLeft =
      right === merge.end || (left < merge.middle && compare(source[left], source[right]) <= 0);
    target[at] = source[takesLeft ? left++ : right++];
  }
  merge.left = left;
  merge.right = right;
}
