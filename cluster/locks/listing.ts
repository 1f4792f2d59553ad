// The cluster's locks as pg_locks shows them.
import type { ListedLock, TableLockMode } from "../../exec/engine.js";
import type { Task } from "../../sql/tasks/task.js";
import { inParallel, unlessUnavailable } from "../concurrency.js";
import type { Gateway } from "../gateway.js";
import { processIdOfSessionOwner } from "../system/advisory-locks.js";
import type { Lock, LockSpace } from "./lock-space.js";
import { ROW_MODES, TABLE_MODES, type LockMode } from "./modes.js";

const MODE_NAMES = new Map<LockMode, TableLockMode>([
  ...Object.entries(TABLE_MODES).map(([name, mode]) => [mode, name as TableLockMode] as const),
  [ROW_MODES.share, "share"],
  [ROW_MODES.update, "exclusive"],
]);

/** A transaction that has ended is left out. */
function processIdsOf(gateway: Gateway, ownerIds: readonly number[]): number[] {
  return ownerIds.flatMap((id) =>
    id < 0 ? processIdOfSessionOwner(id) : (gateway.active.get(id)?.processId ?? []),
  );
}

function listSpace(gateway: Gateway, space: LockSpace, kind: ListedLock["kind"]): ListedLock[] {
  const describe = (
    { owner, name, mode }: Lock,
    granted: boolean,
    blockerIds: readonly number[],
  ): ListedLock[] =>
    processIdsOf(gateway, [owner.id]).map((processId) => {
      const blockers = processIdsOf(gateway, blockerIds);
      return { processId, kind, name, mode: MODE_NAMES.get(mode)!, granted, blockers };
    });
  // A session and its transaction may each hold the same advisory lock, which is listed once.
  const granted = [...space.granted()].flatMap((lock) => describe(lock, true, []));
  const distinct = new Map(granted.map((lock) => [[lock.processId, lock.mode, lock.name].join(), lock]));
  return [
    ...distinct.values(),
    ...space.waiters.flatMap((waiter) => describe(waiter.request, false, space.blockersOf(waiter))),
  ];
}

export function* listLocks(gateway: Gateway): Task<ListedLock[]> {
  const leaders = gateway.groups.flatMap((group) => group.leader ?? []);
  const waits = yield* inParallel(leaders.map(({ service }) => unlessUnavailable(service.waits())));
  const rows = waits
    .flatMap((some) => some ?? [])
    .flatMap(({ waiter, blockers }) =>
      processIdsOf(gateway, [waiter]).map((processId): ListedLock => ({
        processId,
        kind: "row",
        name: 0,
        mode: "exclusive",
        granted: false,
        blockers: processIdsOf(gateway, blockers),
      })),
    );
  // The locks on new objects' names are the ones that are not numbers.
  const relations = listSpace(gateway, gateway.objectLocks, "relation").filter(
    ({ name }) => typeof name === "number",
  );
  return [...relations, ...listSpace(gateway, gateway.advisoryLocks.space, "advisory"), ...rows];
}
