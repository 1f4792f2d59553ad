// The range that holds some keys, or those of a batch that has all the columns of an index.
import { cellAt, keyAt } from "../../exec/dml/rows.js";
import { HIDDEN_KEY_ID } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Value } from "../../sql/core/value.js";
import { vectorIndex, type Batch } from "../../sql/data/batch.js";
import { afterPrefix, encodeKeyPrefix, type Key, type KeyRange } from "../../sql/data/key.js";
import { valueAt } from "../../sql/data/vector.js";

/** The least range that holds these keys, or all that begin with them. There must be one. */
export function spanOfKeys(keys: readonly Key[]): KeyRange {
  let least = keys[0];
  let greatest = keys[0];
  for (const key of keys) {
    if (key < least) least = key;
    else if (key > greatest) greatest = key;
  }
  return { start: least, end: afterPrefix(greatest) };
}

/** A range that holds all the rows' keys. It looks at the first key column only, and encodes no row's key. */
export function spanOfRows(index: IndexLayout, rows: Batch): KeyRange {
  const { position } = index.key[0];
  const ordering = index.columns[position].type.ordering!;
  const vector = rows.columns[position];
  let least: Value = null;
  let greatest: Value = null;
  let hasNull = false;
  for (let row = 0; row < rows.count; row++) {
    const value = valueAt(vector, vectorIndex(rows, row));
    if (value === null) hasNull = true;
    else if (least === null || greatest === null) least = greatest = value;
    else if (ordering.compare(value, greatest) > 0) greatest = value;
    else if (ordering.compare(value, least) < 0) least = value;
  }
  const extremes = hasNull ? [least, greatest, null] : [least, greatest];
  return spanOfKeys(extremes.map((value) => encodeKeyPrefix(index, [value])));
}

/**
 * A range that holds the rows' keys, and no other that anyone could want: they differ only in an integer at their end,
 * which counts up by one. New hidden keys may have gaps, since those went to other partitions.
 */
export function exactSpanOfRows(index: IndexLayout, rows: Batch, areNew: boolean): KeyRange | undefined {
  const { position: last } = index.key.at(-1)!;
  const { type, id } = index.columns[last];
  if (index.unique || type.representation !== "integer") return undefined;
  const mayHaveGaps = areNew && id === HIDDEN_KEY_ID && index.key.length === 1;
  for (let row = 0, previous = NaN; row < rows.count; row++) {
    const value = cellAt(rows, row, last);
    if (typeof value !== "number") return undefined;
    if (row > 0 && (mayHaveGaps ? value <= previous : value !== previous + 1)) return undefined;
    previous = value;
  }
  for (const { position } of index.key.slice(0, -1)) {
    const first = cellAt(rows, 0, position);
    for (let row = 1; row < rows.count; row++) if (cellAt(rows, row, position) !== first) return undefined;
  }
  return spanOfKeys([keyAt(index, rows, 0), keyAt(index, rows, rows.count - 1)]);
}
