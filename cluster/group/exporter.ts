// Gives out an index's stored rows a piece at a time, with no plan and no transaction, for backups and checks.
import { keyAt } from "../../exec/dml/rows.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Batch } from "../../sql/data/batch.js";
import { approximateBytes, compactBatch } from "../../sql/data/compact.js";
import type { Key, KeyRange } from "../../sql/data/key.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Store } from "../../storage/store.js";

const ENOUGH_BYTES = 1 << 20;

export interface ExportRequest {
  readonly index: IndexLayout;
  readonly range: KeyRange;
  readonly through: number;
}

/** The first of a range's rows, in key order. The others are from `end` on. */
export interface ExportedRows {
  readonly batches: readonly Batch[];
  readonly end: Key;
}

export function* exportRows(store: Store, { index, range, through }: ExportRequest): Task<ExportedRows> {
  const scan = store.scan(
    { index, positions: [...index.columns.keys()], ranges: [range], order: "forward", bounds: [] },
    { timestamp: through, writes: undefined, command: 0 },
  );
  const batches: Batch[] = [];
  let bytes = 0;
  for (const item of scan) {
    if (item instanceof Wait) {
      yield item;
      continue;
    }
    const batch = compactBatch(item);
    batches.push(batch);
    bytes += approximateBytes(batch);
    if (bytes >= ENOUGH_BYTES) return { batches, end: `${keyAt(index, batch, batch.count - 1)}\0` };
  }
  return { batches, end: range.end };
}
