// The range that holds some keys, or those of a batch that has all the columns of an index.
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
