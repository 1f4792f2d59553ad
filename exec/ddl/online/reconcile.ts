// Puts right the entries of the rows that changed after an index was loaded, while writers keep it up too.
//
// Invariant: whoever adds or removes a row's entry holds the lock on its key, and a writer locks it even if it is absent.
// The transactions here are short and give up a wait at once, so a writer never waits long for one.
import { setTimeout as delay } from "node:timers/promises";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Key, KeyRange } from "../../../sql/data/key.js";
import { pause, wait, type Task } from "../../../sql/tasks/task.js";
import { keysOf, rowsWhere } from "../../dml/rows.js";
import { deleteIfStored, lockEntries, withWholeKey } from "../../dml/unfinished-index.js";
import { RerunStatement, type DataAccess } from "../../engine.js";
import type { Entries } from "./entries.js";
import { StepSize } from "./step-size.js";

/** A changed range is mostly one row, and at most about so many. */
const PIECE_ROWS = 8;
/** Each row may cost the loading of a block, and nothing else runs meanwhile. */
const STEPS = { first: 8, fewest: 8, most: 128, targetMs: 5 };
const LOCK_WAIT_MS = 5;
const REST_MS = 10;

function metWriter(error: unknown): boolean {
  const code = error instanceof SqlError && error.code;
  return (
    error instanceof RerunStatement ||
    code === SqlState.lockNotAvailable ||
    code === SqlState.deadlockDetected
  );
}

/** Gives `work` a few of the changed rows at a time, and fewer where it is slow or meets writers. */
function* forChangedRows(
  entries: Entries,
  loaded: DataAccess,
  phase: string,
  work: (ranges: readonly KeyRange[], writer: DataAccess) => Task,
): Task {
  const { progress, tableLayout } = entries;
  const changed = yield* (yield* entries.now()).changedSince(loaded, tableLayout);
  const pieces = yield* entries.divide(changed, PIECE_ROWS);
  progress.begin(phase, pieces.length);
  const size = new StepSize(STEPS);
  while (progress.rowsDone < pieces.length) {
    const some = pieces.slice(progress.rowsDone, progress.rowsDone + size.pieces);
    try {
      yield* entries.write(LOCK_WAIT_MS, (writer) => size.timing(work(some, writer)));
      progress.rowsDone += some.length;
      yield* pause();
    } catch (error) {
      if (!metWriter(error)) throw error;
      if (size.pieces === 1) yield* wait(delay(REST_MS));
      size.halve();
    }
  }
}

/** For an index that every writer deletes from and none adds to. */
export function removeStaleEntries(entries: Entries, loaded: DataAccess): Task {
  return forChangedRows(entries, loaded, "delete-only: removing stale entries", (ranges, writer) =>
    entries.forEachBatch(loaded, ranges, (batch) => deleteIfStored(writer, entries.layout, batch)),
  );
}

/** A row whose entry has changed between the two readings was written by someone who saw to its entry. */
function* addMissing(entries: Entries, ranges: readonly KeyRange[], writer: DataAccess): Task {
  const { layout } = entries;
  const whole = withWholeKey(layout);
  const missing = new Set<Key>();
  yield* entries.forEachBatch(yield* entries.now(), ranges, function* (batch) {
    const isStored = yield* lockEntries(writer, layout, batch);
    for (const [row, key] of keysOf(whole, batch).entries()) if (!isStored[row]) missing.add(key);
  });
  if (missing.size === 0) return;
  yield* entries.forEachBatch(yield* entries.now(), ranges, (batch) => {
    const keys = keysOf(whole, batch);
    const stillMissing = rowsWhere(batch, (row) => missing.has(keys[row]));
    return writer.write(layout, "insert", stillMissing);
  });
}

/** For an index that every writer keeps up. Throws DuplicateKey. */
export function backfill(entries: Entries, loaded: DataAccess): Task {
  return forChangedRows(entries, loaded, "write-only: backfilling", (ranges, writer) =>
    addMissing(entries, ranges, writer),
  );
}
