// Waiting for the transactions that hold a lock, without asking for one that later transactions would queue behind.
import type { Locker, TableLockMode } from "../../exec/engine.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Gateway } from "../gateway.js";
import { Lock, LockOwner } from "./lock-space.js";
import { TABLE_MODES } from "./modes.js";

interface Waiting {
  readonly id: number;
  readonly options: { readonly lockTimeoutMs: number };
}

/** The holder is given a lock that only the waiter wants, so the wait is seen by the deadlock detector like any other. */
function* untilReleased({ objectLocks, lockWaits }: Gateway, waiting: Waiting, held: Lock): Task {
  const { owner } = held;
  const name = `locker/${owner.id}/${waiting.id}`;
  const mode = TABLE_MODES.accessExclusive;
  // A rollback to a savepoint may release the stand-in before the lock that it stands for.
  while (owner.locks.includes(held)) {
    objectLocks.tryLock(new Lock(objectLocks, owner, mode, owner.locks.at(-1)!.command, name));
    const waiter = new LockOwner(waiting.id);
    try {
      yield* lockWaits.waitFor(new Lock(objectLocks, waiter, mode, 0, name), waiting.options.lockTimeoutMs);
    } finally {
      waiter.release();
    }
  }
}

export function lockersOf(
  gateway: Gateway,
  waiting: Waiting,
  oids: readonly number[],
  against: TableLockMode,
): Locker[] {
  const isInTheWay = ({ owner, name, mode }: Lock): boolean =>
    owner.id !== waiting.id &&
    oids.includes(name as number) &&
    (mode.conflicts & TABLE_MODES[against].bit) !== 0;
  return [...gateway.objectLocks.granted()].filter(isInTheWay).map((held) => ({
    processId: gateway.active.get(held.owner.id)?.processId ?? 0,
    untilReleased: () => untilReleased(gateway, waiting, held),
  }));
}
