// Locks that applications name themselves. A session's own locks never exclude each other, whatever their scope.
import type { AdvisoryLockRequest, AdvisoryLocks, Transaction } from "../../exec/engine.js";
import type { Task } from "../../sql/tasks/task.js";
import { Lock, LockOwner, LockSpace } from "../locks/lock-space.js";
import type { LockWaits } from "../locks/lock-waits.js";
import { ROW_MODES, type LockMode } from "../locks/modes.js";
import type { GatewayTransaction } from "../transactions/transaction.js";

/** Negative, to tell it from a transaction's id. */
export const sessionOwnerId = (processId: number): number => -1 - processId;

export const processIdOfSessionOwner = (ownerId: number): number => -1 - ownerId;

const modeOf = (shared: boolean): LockMode => (shared ? ROW_MODES.share : ROW_MODES.update);
const holdingName = (name: string, shared: boolean): string => `${shared ? "shared" : "exclusive"} ${name}`;

interface Holding {
  /** One each, so that a shared lock outlives an exclusive one on the same name. */
  readonly owner: LockOwner;
  count: number;
}

export class AdvisoryLockTable implements AdvisoryLocks {
  readonly space = new LockSpace();
  readonly #bySession = new Map<number, Map<string, Holding>>();

  constructor(private readonly waits: LockWaits) {}

  *lock(user: Transaction, { name, shared, scope, noWait }: AdvisoryLockRequest): Task<boolean> {
    const transaction = user as GatewayTransaction;
    const { processId, lockTimeoutMs } = transaction.options;
    const held = scope === "session" && this.#bySession.get(processId)?.get(holdingName(name, shared));
    if (held) {
      held.count++;
      return true;
    }

    const owner =
      scope === "session" ? new LockOwner(sessionOwnerId(processId)) : transaction.advisoryOwner();
    const request = new Lock(this.space, owner, modeOf(shared), transaction.command, name);
    const mustWait = !this.space.tryLock(request);
    if (mustWait && noWait) return false;
    try {
      if (mustWait) yield* this.waits.waitFor(request, lockTimeoutMs);
    } catch (error) {
      // It may have been granted just as the wait was cancelled.
      if (scope === "session") owner.release();
      throw error;
    }
    if (scope === "session") this.#holdingsOf(processId).set(holdingName(name, shared), { owner, count: 1 });
    // Running the statement again would count a session's lock twice.
    if (mustWait) yield* transaction.catchUpAfterWait(scope === "transaction");
    return true;
  }

  *unlock(processId: number, name: string, shared: boolean): Task<boolean> {
    const holdings = this.#bySession.get(processId);
    const held = holdings?.get(holdingName(name, shared));
    if (!held) return false;
    if (--held.count === 0) {
      holdings!.delete(holdingName(name, shared));
      held.owner.release();
    }
    return true;
  }

  unlockAll(processId: number): void {
    const holdings = this.#bySession.get(processId);
    this.#bySession.delete(processId);
    for (const { owner } of holdings?.values() ?? []) owner.release();
  }

  #holdingsOf(processId: number): Map<string, Holding> {
    if (!this.#bySession.has(processId)) this.#bySession.set(processId, new Map());
    return this.#bySession.get(processId)!;
  }
}
