// The timestamp of a row's last commit, as a column that a scan may ask for after the stored ones.
import { timestamptz } from "../datetime/types.js";
import type { IndexLayout } from "./layout.js";

export const ROW_TIMESTAMP_NAME = "spandrel_commit_timestamp";
const ROW_TIMESTAMP_ID = -2;

const stampedLayouts = new WeakMap<IndexLayout, IndexLayout>();

/** For reading only. The column is NULL in a row that the reader's own transaction has written. */
export function withRowTimestamp(layout: IndexLayout): IndexLayout {
  let stamped = stampedLayouts.get(layout);
  if (!stamped) {
    const column = { id: ROW_TIMESTAMP_ID, type: timestamptz, missing: null };
    stampedLayouts.set(layout, (stamped = { ...layout, columns: [...layout.columns, column] }));
  }
  return stamped;
}

/** Such a read is changed by every write of a row, even one that leaves its values as they were. */
export const hasRowTimestamp = ({ columns }: IndexLayout): boolean =>
  columns[columns.length - 1].id === ROW_TIMESTAMP_ID;
