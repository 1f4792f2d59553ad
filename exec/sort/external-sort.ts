// Sorts any number of rows, stably. Past its budget it writes sorted runs to a file, and merges them.
import { BATCH_ROWS, sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { pause, Wait } from "../../sql/tasks/task.js";
import type { Run } from "../run.js";
import { Spool } from "../spill/spool.js";
import { workspaceOf } from "../spill/workspace.js";
import type { OrderedColumn } from "./comparator.js";
import { mergeRuns, writeRun, type SortedRun } from "./sorted-runs.js";
import { sorted } from "./sort-order.js";

const SORTING_BYTES_PER_ROW = 16;

/** Gives large batches: a single one, whose selection is over all of its vectors' rows, if the rows fit in memory. */
export function* sortedRows(
  run: Run,
  input: Iterable<Batch | Wait>,
  width: number,
  keys: readonly OrderedColumn[],
): Stream {
  const workspace = workspaceOf(run);
  const runs: SortedRun[] = [];
  let spool: Spool | undefined;
  let builder = new BatchBuilder(width);
  let bytes = 0;
  try {
    for (const item of input) {
      if (item instanceof Wait) yield item;
      else bytes += builder.add(item) + item.count * SORTING_BYTES_PER_ROW;
      if (bytes < workspace.operatorBytes) continue;
      runs.push(
        yield* writeRun(run, (spool ??= new Spool(workspace, 0)), yield* sorted(run, builder.finish(), keys)),
      );
      builder = new BatchBuilder(width);
      bytes = 0;
    }
    const last = yield* sorted(run, builder.finish(), keys);
    if (!spool) {
      if (last.count > 0) yield last;
      return;
    }
    runs.push(yield* writeRun(run, spool, last));
    yield* mergeRuns(run, runs, width, keys);
  } finally {
    spool?.close();
  }
}

export function slicesOf(rows: Batch): Batch[] {
  const slices: Batch[] = [];
  for (let start = 0; start < rows.count; start += BATCH_ROWS)
    slices.push(sliceBatch(rows, start, Math.min(BATCH_ROWS, rows.count - start)));
  return slices;
}

export function* inBatches(run: Run, rows: Batch): Stream {
  for (const slice of slicesOf(rows)) {
    yield slice;
    if (run.shouldPause(slice.count)) yield* pause();
  }
}

/** As `sortedRows`, in batches of the usual size. */
export function* sortedBatches(
  run: Run,
  input: Iterable<Batch | Wait>,
  width: number,
  keys: readonly OrderedColumn[],
): Stream {
  for (const item of sortedRows(run, input, width, keys)) {
    if (item instanceof Wait) yield item;
    else yield* inBatches(run, item);
  }
}
