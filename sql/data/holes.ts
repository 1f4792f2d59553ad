// Selections that leave out only a few rows, as that of a block with some updated ones does. Whoever knows those
// holes can go through the block's rows in a row, which is faster, and drop them afterwards.
import type { Batch } from "./batch.js";

/** With more of its rows missing, a selection is better followed. */
const MAX_SHARE_OF_HOLES = 1 / 4;

const holesBySelection = new WeakMap<Int32Array, Int32Array>();

/** Writes the rows below `length` that are not `holes`, and gives their number. Holes ascend. */
export function writeRowsAround(holes: Int32Array, length: number, rows: Int32Array): number {
  let count = 0;
  for (let index = 0, row = 0; index <= holes.length; index++, row++) {
    for (const end = index < holes.length ? holes[index] : length; row < end; row++) rows[count++] = row;
  }
  return count;
}

export function selectionAround(holes: Int32Array, length: number): Int32Array {
  const selection = new Int32Array(length - holes.length);
  writeRowsAround(holes, length, selection);
  if (holes.length <= length * MAX_SHARE_OF_HOLES) holesBySelection.set(selection, holes);
  return selection;
}

/** If the batch is the whole of such a selection. */
export function holesIn({ selection, count }: Batch): Int32Array | undefined {
  return selection?.length === count ? holesBySelection.get(selection) : undefined;
}

/** Takes the holes out of the first `count` of `rows`, which ascend, and gives how many are left. */
export function dropHoles(holes: Int32Array, rows: Int32Array, count: number): number {
  let kept = 0;
  for (let at = 0, index = 0, hole = -1; at < count; at++) {
    const row = rows[at];
    while (hole < row) hole = index < holes.length ? holes[index++] : 2 ** 30;
    if (hole !== row) rows[kept++] = row;
  }
  return kept;
}
