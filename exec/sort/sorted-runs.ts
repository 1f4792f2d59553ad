// Sorted runs on disk, and their merge. Each run has a batch or two in memory. All rows up to the least of the runs' last
// loaded rows are sure to come next, and are sorted in memory, so no row is compared with another one by one.
import type { Row } from "../../sql/core/value.js";
import { BATCH_ROWS, sliceBatch, vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { valueAt } from "../../sql/data/vector.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { Run } from "../run.js";
import type { Spool } from "../spill/spool.js";
import { partitionPoint, rowComparator, type OrderedColumn } from "./comparator.js";
import { sorted } from "./sort-order.js";

/** A run is written in at least so many batches, so that what half as many runs have loaded fits the budget. */
const BATCHES_PER_RUN = 256;

export class SortedRun {
  /** The rows that are in memory and have not been merged. */
  readonly loaded: Batch[] = [];

  /** `next` and `end` are row numbers of the spool. */
  constructor(
    readonly spool: Spool,
    public next: number,
    readonly end: number,
  ) {}

  /** With a whole batch beyond the one that is being used up, every round of the merge takes about a batch of each run. */
  load(): boolean {
    while (this.loaded.length < 2 && this.next < this.end) {
      const batch = this.spool.rowsFrom(this.next, this.end - this.next);
      this.loaded.push(batch);
      this.next += batch.count;
    }
    return this.loaded.length > 0;
  }

  /** Moves its first rows, as long as they pass. */
  giveTo(builder: BatchBuilder, passes: (batch: Batch, row: number) => boolean): void {
    for (let batch = this.loaded.at(0); batch && passes(batch, 0); batch = this.loaded.at(0)) {
      const taken = partitionPoint(batch.count, passes.bind(undefined, batch));
      builder.add(sliceBatch(batch, 0, taken));
      if (taken < batch.count) this.loaded[0] = sliceBatch(batch, taken, batch.count - taken);
      else this.loaded.shift();
    }
  }
}

export function* writeRun(run: Run, spool: Spool, rows: Batch): Task<SortedRun> {
  const first = spool.rowCount;
  const step = Math.min(BATCH_ROWS, Math.ceil(rows.count / BATCHES_PER_RUN));
  for (let start = 0; start < rows.count; start += step) {
    spool.append(sliceBatch(rows, start, Math.min(step, rows.count - start)));
    if (run.shouldPause(step)) yield* pause();
  }
  return new SortedRun(spool, first, spool.rowCount);
}

export function* mergeRuns(
  run: Run,
  runs: readonly SortedRun[],
  width: number,
  keys: readonly OrderedColumn[],
): Stream {
  const compare = rowComparator(keys.map((key, position) => ({ ...key, position })));
  const keyAt = (batch: Batch, row: number): Row =>
    keys.map(({ position }) => valueAt(batch.columns[position], vectorIndex(batch, row)));
  for (let open = runs; (open = open.filter((each) => each.load())).length > 0;) {
    const lasts = open.map(({ loaded }) => keyAt(loaded.at(-1)!, loaded.at(-1)!.count - 1));
    let bounding = 0;
    for (let index = 1; index < lasts.length; index++)
      if (compare(lasts[index], lasts[bounding]) < 0) bounding = index;
    const builder = new BatchBuilder(width);
    for (const [index, each] of open.entries()) {
      // A later run's ties must wait for those that the bounding run has yet to give.
      each.giveTo(builder, (batch, row) => {
        const order = compare(keyAt(batch, row), lasts[bounding]);
        return order < 0 || (order === 0 && index <= bounding);
      });
      if (run.shouldPause(BATCH_ROWS)) yield* pause();
    }
    yield yield* sorted(run, builder.finish(), keys);
  }
}
