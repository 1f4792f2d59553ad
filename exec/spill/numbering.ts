// Partitioning loses the order of rows. Where it matters, they are numbered first and sorted by that afterwards.
import type { Column } from "../../planner/plan/expr.js";
import { batchOf, pickRows, type Batch, type Stream } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { Wait } from "../../sql/tasks/task.js";
import { int8 } from "../../sql/types/integer.js";
import type { Run } from "../run.js";
import { sortedBatches } from "../sort/external-sort.js";
import { freshColumn } from "./inlet.js";

export const numberColumn = (): Column => freshColumn({ type: int8, typmod: -1 });

export function* mapBatches(rows: Stream, change: (batch: Batch) => Batch): Stream {
  for (const item of rows) {
    const changed = item instanceof Wait ? item : change(item);
    if (changed instanceof Wait || changed.count > 0) yield changed;
  }
}

/** Adds a last column that counts from 0. */
export function numbered(rows: Stream): Stream {
  let base = 0;
  return mapBatches(rows, (batch) => {
    const data = new Int32Array(batch.count);
    for (let row = 0; row < data.length; row++) data[row] = row;
    const numbers = { kind: "numbers", data, base, nulls: null } as const;
    base += batch.count;
    return batchOf([...compactBatch(batch).columns, numbers], batch.count);
  });
}

export const withoutLastColumn = (batch: Batch): Batch => ({ ...batch, columns: batch.columns.slice(0, -1) });

/** Sorts by the column after the first `width`, and drops it. Rows without a number come last. */
export function inNumberOrder(run: Run, rows: Stream, width: number): Stream {
  const key = { position: width, type: int8, descending: false, nullsFirst: false };
  return mapBatches(sortedBatches(run, rows, width + 1, [key]), withoutLastColumn);
}

export function rowsWhere(batch: Batch, passes: (row: number) => boolean): Batch {
  const rows: number[] = [];
  for (let row = 0; row < batch.count; row++) if (passes(row)) rows.push(row);
  return pickRows(batch, rows);
}
