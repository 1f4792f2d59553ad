// A store whose whole folder has gone opens as a new, empty one. The system group and the groups therefore
// vouch for each other: a group writes a first record when it joins, before the system group counts it.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { waitUninterruptibly, type Task } from "../../sql/tasks/task.js";
import type { Store } from "../../storage/store.js";

/** Below every real commit. */
const JOINED_AT = 1;

const missing = (what: string, folder: string): SqlError =>
  new SqlError(
    SqlState.dataCorrupted,
    `the store of ${what} is missing: "${folder}" in the data directory is empty`,
    {
      hint: "Restore the data directory from a backup.",
    },
  );

export function* checkMembership(store: Store, group: number, knownGroups: number): Task {
  if (knownGroups === 0 && store.lastTimestamp > JOINED_AT) throw missing("the system group", "system");
  if (store.lastTimestamp > 0) return;
  if (group <= knownGroups) throw missing(`group ${group}`, `groups/${group}`);
  store.commit(undefined, JOINED_AT);
  yield* waitUninterruptibly(store.durable());
}
