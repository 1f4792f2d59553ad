// An index that is still being built lacks some of its table's entries, and under a unique key it may have another row's.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Batch } from "../../sql/data/batch.js";
import { encodeKey, type Key } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { DataAccess } from "../engine.js";
import { keysOf, rowsWhere } from "./rows.js";

/** Under it, the entries of different rows have different keys. */
export const withWholeKey = (layout: IndexLayout): IndexLayout => ({ ...layout, unique: undefined });

/** Locks the entries' keys, and gives for each whether that very entry is stored. */
export function* lockEntries(access: DataAccess, layout: IndexLayout, entries: Batch): Task<boolean[]> {
  const stored = yield* access.lockLatest(layout, keysOf(layout, entries), "update");
  const whole = withWholeKey(layout);
  const isStored = (key: Key, row: number): boolean =>
    stored[row] !== undefined && encodeKey(whole, (position) => stored[row]![position]) === key;
  return keysOf(whole, entries).map(isStored);
}

export function* deleteIfStored(access: DataAccess, layout: IndexLayout, entries: Batch): Task {
  // What the build has written since the statement's snapshot is no conflict.
  const latest = yield* access.nextCommand(true);
  const isStored = yield* lockEntries(latest, layout, entries);
  const doomed = rowsWhere(entries, (row) => isStored[row]);
  yield* latest.write(layout, "delete", doomed);
}
