// Runs a fragment that reads one row by its whole key, and locks the row for a statement that is about to change it.
// If the row has changed since the statement's view, its latest version is read under the lock. That saves
// running the statement again, and with it the round trips during which others would wait for the row.
import { SqlError } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import { rowAt } from "../../sql/data/batch.js";
import { prefixRange } from "../../sql/data/key.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { Lock } from "../locks/lock-space.js";
import { ROW_MODES } from "../locks/modes.js";
import type { Group } from "./group.js";
import type { Participant } from "./participant.js";
import type { LockingLookupReply, LockingLookupRequest, LookupRequest, View } from "./protocol.js";

const NO_CALLS = {
  call(): never {
    throw new Error("a lookup called another shard");
  },
};

export function* readRow(group: Group, request: LookupRequest, view: View): Task<Row | undefined> {
  let row: Row | undefined;
  for (const item of group.run(view, NO_CALLS, request, [prefixRange(request.key)], undefined, undefined)) {
    if (item instanceof Wait) yield item;
    else if (item.count > 0) row = rowAt(item, 0);
  }
  return row;
}

export function* readAndLockRow(
  group: Group,
  participant: Participant,
  request: LockingLookupRequest,
): Task<LockingLookupReply> {
  const { view, command, fragment, key, mode } = request;
  const { store, locks, visibility } = group;
  participant.hasLocked = true;
  const row = yield* readRow(group, request, view);
  const space = locks.spaceOf(fragment.index);
  // Whether a write must wait for a pessimistic reader depends on the columns that it turns out to change.
  if (!row || space.hasRangeLocks) return { row, lock: "notTaken" };
  const read = view.readMode === "recorded" ? participant.reads.lastFrom(fragment.index, key) : undefined;
  const lock = new Lock(space, participant, ROW_MODES[mode], command, key);
  const waits = !space.tryLock(lock);
  if (waits) yield* locks.waitFor(lock, participant, view);
  if (read) read.isLocked = true;
  if (store.lastChange(fragment.index.id, key, view.timestamp) === 0)
    return { row, lock: waits ? "waited" : "none" };

  // The floor is above every commit, and under the lock none can follow.
  const timestamp = visibility.floor;
  if (read) read.timestamp = timestamp;
  try {
    return {
      row: yield* readRow(group, request, { ...view, timestamp, readMode: "snapshot" }),
      lock: "newer",
    };
  } catch (error) {
    // The transaction may not be allowed to see that row, nor an error that comes of it.
    if (error instanceof SqlError) return { row: undefined, lock: "newerAndFailed" };
    throw error;
  }
}
