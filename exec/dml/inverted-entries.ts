// A GIN index has an entry for each term of a row.
import type { SqlArray } from "../../sql/arrays/value.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import { BATCH_ROWS, batchFromRows, rowsOf, type Batch } from "../../sql/data/batch.js";

/** What is written for rows with the layout's columns, except that an inverted index's first is an array of terms. */
export function* storedEntries(layout: IndexLayout, rows: Batch): Iterable<Batch> {
  if (!layout.inverted) return yield rows;
  let entries: Row[] = [];
  for (const row of rowsOf(rows)) {
    for (const term of (row[0] as SqlArray).elements) {
      entries.push(row.with(0, term));
      if (entries.length < BATCH_ROWS) continue;
      yield batchFromRows(entries, layout.columns.length);
      entries = [];
    }
  }
  if (entries.length > 0) yield batchFromRows(entries, layout.columns.length);
}
