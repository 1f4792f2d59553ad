// Sorts any number of rows, stably. Past its budget it writes sorted runs to a file, and merges them a batch at a time:
// all rows up to the least of the runs' current last rows are sure to come next, and are sorted in memory.
import { BATCH_ROWS, rowAt, sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import type { Run } from "../run.js";
import { Spool } from "../spill/spool.js";
import { workspaceOf } from "../spill/workspace.js";
import { rowComparator, type OrderedColumn } from "./comparator.js";
import { sorted } from "./sort-order.js";

/** A run is written in at least so many batches, so that a batch of each of so many runs fits the budget. */
const BATCHES_PER_RUN = 128;
const SORTING_BYTES_PER_ROW = 16;

/** The rows of a run that have not been merged yet, as row numbers of the spool. */
interface SortedRun {
  next: number;
  readonly end: number;
  current?: Batch;
}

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
    yield* merge(run, spool, runs, width, keys);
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

function* writeRun(run: Run, spool: Spool, rows: Batch): Task<SortedRun> {
  const next = spool.rowCount;
  const step = Math.min(BATCH_ROWS, Math.ceil(rows.count / BATCHES_PER_RUN));
  for (let start = 0; start < rows.count; start += step) {
    spool.append(sliceBatch(rows, start, Math.min(step, rows.count - start)));
    if (run.shouldPause(BATCH_ROWS)) yield* pause();
  }
  return { next, end: spool.rowCount };
}

function* merge(
  run: Run,
  spool: Spool,
  runs: readonly SortedRun[],
  width: number,
  keys: readonly OrderedColumn[],
): Stream {
  const compare = rowComparator(keys);
  for (;;) {
    const open = runs.filter(({ next, end }) => next < end);
    if (open.length === 0) return;
    const heads = open.map((each) => (each.current ??= spool.rowsFrom(each.next, each.end - each.next)));
    const lasts = heads.map((head) => rowAt(head, head.count - 1));
    const bound = lasts.reduce((least, row) => (compare(row, least) < 0 ? row : least));
    const bounding = lasts.indexOf(bound);
    const builder = new BatchBuilder(width);
    open.forEach((each, index) => {
      const head = heads[index];
      // A later run's ties must wait for those that the bounding run has yet to give.
      const taken = partitionPoint(head.count, (row) => {
        const order = compare(rowAt(head, row), bound);
        return order < 0 || (order === 0 && index <= bounding);
      });
      builder.add(sliceBatch(head, 0, taken));
      each.next += taken;
      each.current = taken < head.count ? sliceBatch(head, taken, head.count - taken) : undefined;
    });
    yield yield* sorted(run, builder.finish(), keys);
    if (run.shouldPause(BATCH_ROWS)) yield* pause();
  }
}

/** How many of the first numbers pass a test that, once it has failed, fails for all later ones. */
export function partitionPoint(count: number, passes: (index: number) => boolean): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
