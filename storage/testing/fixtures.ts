// Small layouts, sizes and short cuts for the tests of a store.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row, Value } from "../../sql/core/value.js";
import { rowsOf, type Stream } from "../../sql/data/batch.js";
import { ALL_KEYS, encodeKey, type Key } from "../../sql/data/key.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { ScanRequest, Store, WriteOperation } from "../store.js";

export const TEST_MEMORY_BYTES = 64 * 2 ** 20;

/** The first `keyLength` columns are an ascending key. The first has a negative id, as a hidden key does. */
export function layoutOf(id: number, types: readonly SqlType[], keyLength = 1): IndexLayout {
  return {
    id,
    keyspace: id,
    name: `table${id}`,
    columns: types.map((type, position) => ({ id: position === 0 ? -1 : position + 1, type, missing: null })),
    key: types.slice(0, keyLength).map((_, position) => ({ position, descending: false, nullsFirst: false })),
    shardingKeyLength: 1,
  };
}

export const keyOf = (index: IndexLayout, row: Row): Key => encodeKey(index, (position) => row[position]);

export function wholeScan(index: IndexLayout): ScanRequest {
  return {
    index,
    positions: index.columns.map((_, position) => position),
    ranges: [ALL_KEYS],
    order: "forward",
    bounds: [],
  };
}

export function* collectRows(stream: Stream): Task<Value[][]> {
  const rows: Value[][] = [];
  for (const item of stream) {
    if (item instanceof Wait) yield item;
    else for (const row of rowsOf(item)) rows.push(row);
  }
  return rows;
}

export function scanRows(store: Store, request: ScanRequest, timestamp = Infinity): Promise<Value[][]> {
  return runTaskAsync(collectRows(store.scan(request, { timestamp, writes: undefined, command: 0 })));
}

/** Commits at the next timestamp, and gives that once it is durable. */
export async function commitRows(
  store: Store,
  index: IndexLayout,
  operation: WriteOperation,
  rows: readonly Row[],
): Promise<number> {
  const writes = store.beginWrites();
  for (const row of rows) writes.write(index, operation, keyOf(index, row), row, 1);
  await runTaskAsync(writes.seal());
  const timestamp = store.lastTimestamp + 1;
  store.commit(writes, timestamp);
  await store.durable();
  return timestamp;
}
