// Questions about the rows of a batch that is being written.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Value } from "../../sql/core/value.js";
import { pickRows, vectorIndex, type Batch } from "../../sql/data/batch.js";
import { encodeKey, type Key } from "../../sql/data/key.js";
import { valueAt } from "../../sql/data/vector.js";

export function cellAt(rows: Batch, row: number, position: number): Value {
  return valueAt(rows.columns[position], vectorIndex(rows, row));
}

export function keyAt(index: IndexLayout, rows: Batch, row: number): Key {
  return encodeKey(index, (position) => cellAt(rows, row, position));
}

export function keysOf(index: IndexLayout, rows: Batch): Key[] {
  const keys = new Array<Key>(rows.count);
  let current = 0;
  const valueOf = (position: number): Value => valueAt(rows.columns[position], current);
  for (let row = 0; row < rows.count; row++) {
    current = vectorIndex(rows, row);
    keys[row] = encodeKey(index, valueOf);
  }
  return keys;
}

export function rowNumbersWhere(rows: Batch, test: (row: number) => boolean): number[] {
  const numbers: number[] = [];
  for (let row = 0; row < rows.count; row++) if (test(row)) numbers.push(row);
  return numbers;
}

/** As `pickRows`, for row numbers in ascending order. */
export function subset(rows: Batch, numbers: readonly number[]): Batch {
  return numbers.length === rows.count ? rows : pickRows(rows, numbers);
}

export function rowsWhere(rows: Batch, test: (row: number) => boolean): Batch {
  return subset(rows, rowNumbersWhere(rows, test));
}

/** The first row with a NULL in that column, or -1. */
export function firstNull(rows: Batch, position: number): number {
  const vector = rows.columns[position];
  if ("nulls" in vector && vector.nulls === null) return -1;
  if (vector.kind === "dictionary" && rows.count > vector.entries.length && !vector.entries.includes(null))
    return -1;
  for (let row = 0; row < rows.count; row++) {
    if (valueAt(vector, vectorIndex(rows, row)) === null) return row;
  }
  return -1;
}
