// Keys and results straight from a group table's cells, with no JavaScript value made for each.
import { allocateArray } from "../../sql/data/pool.js";
import { FEW_ROWS } from "../../sql/data/compact.js";
import { valueVector, type NullFlags, type Vector } from "../../sql/data/vector.js";
import type { GroupTable } from "./group-table.js";

/** For an integer key, of the groups from `start` to `end`. */
export function keyVector(table: GroupTable, part: number, start: number, end: number): Vector {
  if (end - start > FEW_ROWS && table.dictionary.hasNoOthers)
    return cellVector(table, { cellOffset: part }, start, end);
  const keys = [];
  for (let group = start; group < end; group++)
    keys.push(table.dictionary.integerFor(table.cells[group * table.width + part]));
  return valueVector(keys);
}

export function textKeyVector(
  { dictionary, cells, width }: GroupTable,
  part: number,
  start: number,
  end: number,
): Vector {
  return dictionary.textsFor(cells, start * width + part, width, end - start);
}

/** With `startsAsNull`, -0 and NaN are NULL. No integer is either. */
export function cellVector(
  { cells, width }: GroupTable,
  { cellOffset, startsAsNull }: { readonly cellOffset: number; readonly startsAsNull?: boolean },
  start: number,
  end: number,
): Vector {
  const narrow = allocateArray(Int32Array, end - start);
  let nulls: NullFlags = null;
  let isNarrow = true;
  for (let row = 0, at = start * width + cellOffset; row < narrow.length; row++, at += width) {
    const cell = cells[at];
    narrow[row] = cell;
    if ((cell | 0) === cell && cell !== 0) continue;
    if (startsAsNull && (Number.isNaN(cell) || Object.is(cell, -0)))
      (nulls ??= new Uint8Array(narrow.length))[row] = 1;
    else if (cell !== 0) isNarrow = false;
  }
  if (isNarrow) return { kind: "numbers", data: narrow, base: 0, nulls };
  const data = allocateArray(Float64Array, narrow.length);
  for (let row = 0, at = start * width + cellOffset; row < data.length; row++, at += width)
    data[row] = cells[at];
  return { kind: "numbers", data, base: 0, nulls };
}
