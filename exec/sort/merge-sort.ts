// A stable sort of row numbers by comparison, in steps that the scheduler can get between.
import { pause, type Task } from "../../sql/tasks/task.js";
import type { Run } from "../run.js";
import type { Comparator } from "./comparator.js";

const FIRST_RUN_ROWS = 1024;
const ROWS_PER_STEP = 16384;

/** May sort `initial` in place, or give another array. */
export function* mergeSort(run: Run, initial: Int32Array, compare: Comparator<number>): Task<Int32Array> {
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
