// Rows move between operators, storage and nodes as batches: some rows of some vectors.
// A batch is immutable, so a consumer may keep it, and a filter passes its input's vectors on untouched.
import type { Row, Value } from "../core/value.js";
import type { Wait } from "../tasks/task.js";
import { valueAt, valueVector, type Vector } from "./vector.js";

/** What producers aim for. Consumers accept any count. */
export const BATCH_ROWS = 4096;

/** Row n is at index `offset + n` of the vectors or, with a selection, at `selection[offset + n]`. */
export interface Batch {
  readonly columns: readonly Vector[];
  readonly count: number;
  readonly offset: number;
  readonly selection: Int32Array | null;
}

/**
 * Lazy batches. A consumer passes Waits on, and leaving the loop early closes the stream:
 *
 *     for (const item of stream) {
 *       if (item instanceof Wait) yield item;
 *       else use(item);
 *     }
 *
 * So a stream's `finally` blocks must not wait.
 */
export type Stream<Result = void> = Generator<Batch | Wait, Result, void>;

export function batchOf(columns: readonly Vector[], count: number): Batch {
  return { columns, count, offset: 0, selection: null };
}

export function batchFromRows(rows: readonly Row[], width: number): Batch {
  const columns: Vector[] = [];
  for (let column = 0; column < width; column++) columns.push(valueVector(rows.map((row) => row[column])));
  return batchOf(columns, rows.length);
}

export const batchOfRow = (row: Row): Batch =>
  batchOf(
    row.map((value) => valueVector([value])),
    1,
  );

export function vectorIndex(batch: Batch, row: number): number {
  return batch.selection ? batch.selection[batch.offset + row] : batch.offset + row;
}

export function rowAt(batch: Batch, row: number): Value[] {
  const { columns } = batch;
  const index = vectorIndex(batch, row);
  const values = new Array<Value>(columns.length);
  for (let column = 0; column < columns.length; column++) values[column] = valueAt(columns[column], index);
  return values;
}

export function rowsOf(batch: Batch): Value[][] {
  const rows: Value[][] = [];
  for (let row = 0; row < batch.count; row++) rows.push(rowAt(batch, row));
  return rows;
}

export function sliceBatch(batch: Batch, start: number, count: number): Batch {
  return { columns: batch.columns, count, offset: batch.offset + start, selection: batch.selection };
}

/** The same rows with other columns, which must be indexed as the batch's own are. */
export function withColumns(batch: Batch, columns: readonly Vector[]): Batch {
  return { columns, count: batch.count, offset: batch.offset, selection: batch.selection };
}

/** Gives the same rows with only the columns at these positions. */
export function columnPicker(positions: readonly number[]): (batch: Batch) => Batch {
  return (batch) =>
    withColumns(
      batch,
      positions.map((position) => batch.columns[position]),
    );
}

/** The given rows of a batch, in the given order. */
export function pickRows(batch: Batch, rows: ArrayLike<number>): Batch {
  const selection = new Int32Array(rows.length);
  for (let row = 0; row < rows.length; row++) selection[row] = vectorIndex(batch, rows[row]);
  return { columns: batch.columns, count: rows.length, offset: 0, selection };
}
