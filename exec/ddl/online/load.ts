// Fills an index that no writer touches yet: in bulk from a snapshot, and then from the rows that changed meanwhile.
// This leaves few rows for the backfill, which must go row by row.
//
// Invariant: after each round, the index has exactly the entries of its table at that round's snapshot.
import { setTimeout as delay } from "node:timers/promises";
import { ALL_KEYS, unionRanges, type KeyRange } from "../../../sql/data/key.js";
import { wait, type Task } from "../../../sql/tasks/task.js";
import type { DataAccess } from "../../engine.js";
import type { Entries } from "./entries.js";
import { StepSize } from "./step-size.js";

/** So many changed rows are not worth another round. */
const FEW_ROWS = 1024;
/** Writers may be faster than the rounds. */
const MAX_ROUNDS = 4;

/** The table is cut into parts, and each part into pieces only when its turn comes. */
const PART_ROWS = 65_536;
const PIECE_ROWS = 256;
/** The first step is large enough for storage to take it in bulk. */
const STEPS = { first: 9, fewest: 1, most: 32, targetMs: 10 };

/** After each batch that met writers of the table, which then have every process to themselves. */
const REST_MS = 2;

/** Gives the number of entries. */
function* copy(
  entries: Entries,
  view: DataAccess,
  ranges: readonly KeyRange[],
  operation: "insert" | "delete",
  writer: DataAccess,
): Task<number> {
  const { ddl, progress } = entries;
  let count = 0;
  yield* entries.forEachBatch(view, ranges, function* (batch) {
    count += batch.count;
    if (operation === "insert") progress.rowsDone += batch.count;
    yield* writer.write(entries.layout, operation, batch);
    const writers = yield* ddl.session.transaction.lockersOf([progress.table], "share");
    if (writers.length > 0) yield* wait(delay(REST_MS));
  });
  return count;
}

/** In steps, because one scan of the whole table would have its nodes read ahead, in whole blocks, while writers wait. */
function* copyAll(entries: Entries, view: DataAccess, writer: DataAccess): Task {
  const size = new StepSize(STEPS);
  for (const part of yield* entries.divide([ALL_KEYS], PART_ROWS)) {
    const pieces = yield* entries.divide([part], PIECE_ROWS);
    while (pieces.length > 0) {
      const ranges = unionRanges(pieces.splice(0, size.pieces));
      yield* size.timing(copy(entries, view, ranges, "insert", writer));
    }
  }
}

/** Gives the view whose entries the index has. */
export function* load(entries: Entries): Task<DataAccess> {
  const { ddl, progress, tableLayout } = entries;
  let loaded = yield* entries.now();
  progress.begin("building index: loading", ddl.session.engine.statistics.ofIndex(tableLayout.id)?.rows);
  yield* entries.write(0, (writer) => copyAll(entries, loaded, writer));
  for (let round = 0, count = Infinity; round < MAX_ROUNDS && count > FEW_ROWS; round++) {
    const now = yield* entries.now();
    const changed = yield* now.changedSince(loaded, tableLayout);
    if (changed.length === 0) return now;
    progress.begin("building index: catching up", changed.length);
    yield* entries.write(0, function* (writer) {
      count = yield* copy(entries, loaded, changed, "delete", writer);
      yield* writer.flushWrites();
      count = Math.max(count, yield* copy(entries, now, changed, "insert", writer));
    });
    loaded = now;
  }
  return loaded;
}
