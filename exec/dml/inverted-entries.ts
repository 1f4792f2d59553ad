// A GIN index has an entry for each term of a row.
import type { SqlArray } from "../../sql/arrays/value.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { BATCH_ROWS, batchOf, vectorIndex, type Batch } from "../../sql/data/batch.js";
import { gatherVector } from "../../sql/data/compact.js";
import { valueAt } from "../../sql/data/vector.js";

/** Entry n has `terms[n]`, and its other columns from the vectors' row `indexes[n]`. */
function entriesOf({ columns }: Batch, terms: readonly number[], indexes: readonly number[]): Batch {
  const gathered = Int32Array.from(indexes);
  const rest = columns.slice(1).map((vector) => gatherVector(vector, gathered));
  return batchOf(
    [{ kind: "numbers", data: Int32Array.from(terms), base: 0, nulls: null }, ...rest],
    terms.length,
  );
}

/** What is written for rows with the layout's columns, except that an inverted index's first is an array of terms. */
export function* storedEntries(layout: IndexLayout, rows: Batch): Iterable<Batch> {
  if (!layout.inverted) return yield rows;
  const terms: number[] = [];
  const indexes: number[] = [];
  for (let row = 0; row < rows.count; row++) {
    const index = vectorIndex(rows, row);
    for (const term of (valueAt(rows.columns[0], index) as SqlArray<number>).elements) {
      terms.push(term!);
      indexes.push(index);
      if (terms.length < BATCH_ROWS) continue;
      yield entriesOf(rows, terms, indexes);
      terms.length = indexes.length = 0;
    }
  }
  if (terms.length > 0) yield entriesOf(rows, terms, indexes);
}
