// Sorts any number of rows. Past its budget it writes sorted runs to a file, and merges them a batch at a time:
// all rows up to the least of the runs' current last rows are sure to come next, and are sorted in memory.
import type { Row } from "../../sql/core/value.js";
import { BATCH_ROWS, rowAt, sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import { HeldMemory } from "../heap.js";
import type { Run } from "../run.js";
import { Spool } from "../spill/spool.js";
import { workspaceOf } from "../spill/workspace.js";
import { rowComparator, type Comparator, type OrderedColumn } from "./comparator.js";
import { sorted } from "./sort-order.js";

/** A run is written in at least so many batches, so that a batch of each of so many runs fits the budget. */
const BATCHES_PER_RUN = 128;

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
  const { directory, operatorBytes } = workspaceOf(run);
  const runs: SortedRun[] = [];
  let spool: Spool | undefined;
  let builder = new BatchBuilder(width);
  let memory = new HeldMemory();
  try {
    for (const item of input) {
      if (item instanceof Wait) yield item;
      else memory.add(builder.add(item));
      if (memory.bytes < operatorBytes) continue;
      runs.push(
        yield* writeRun(run, (spool ??= new Spool(directory, 0)), yield* sorted(run, builder.finish(), keys)),
      );
      builder = new BatchBuilder(width);
      memory = new HeldMemory();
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
    const bound = heads
      .map((head) => rowAt(head, head.count - 1))
      .reduce((least, row) => (compare(row, least) < 0 ? row : least));
    const builder = new BatchBuilder(width);
    open.forEach((each, index) => {
      const head = heads[index];
      const taken = countUpTo(head, bound, compare);
      builder.add(sliceBatch(head, 0, taken));
      each.next += taken;
      each.current = taken < head.count ? sliceBatch(head, taken, head.count - taken) : undefined;
    });
    yield yield* sorted(run, builder.finish(), keys);
    if (run.shouldPause(BATCH_ROWS)) yield* pause();
  }
}

function countUpTo(rows: Batch, bound: Row, compare: Comparator<Row>): number {
  return partitionPoint(rows.count, (row) => compare(rowAt(rows, row), bound) <= 0);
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
