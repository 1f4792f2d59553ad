// Advisory locks, as a root takes them. It counts each session's own, to know who has lost any when the link closes.
import type { AdvisoryLockRequest, AdvisoryLocks, Transaction } from "../../exec/engine.js";
import type { Task } from "../../sql/tasks/task.js";
import { unlessUnavailable } from "../concurrency.js";
import type { RemoteTransaction } from "./remote-transaction.js";
import type { RootEngine } from "./root-engine.js";

export class RemoteAdvisoryLocks implements AdvisoryLocks {
  /** By process id. A request that was cancelled may have been granted, and counts. */
  readonly #counts = new Map<number, number>();

  constructor(private readonly engine: RootEngine) {}

  *lock(user: Transaction, request: AdvisoryLockRequest): Task<boolean> {
    const transaction = user as RemoteTransaction;
    const { processId } = transaction.options;
    if (request.scope === "transaction") return yield* transaction.locking("lockAdvisory", { request });
    let isGranted = true;
    try {
      return (isGranted = yield* transaction.ask("lockAdvisory", { request }));
    } finally {
      if (isGranted) this.#add(processId, 1);
    }
  }

  *unlock(processId: number, name: string, shared: boolean): Task<boolean> {
    const { link } = this.engine;
    if (!link || !this.#counts.has(processId)) return false;
    const wasHeld = (yield* unlessUnavailable(link.service.unlock({ processId, name, shared }))) ?? false;
    if (wasHeld) this.#add(processId, -1);
    return wasHeld;
  }

  unlockAll(processId: number): void {
    const { link } = this.engine;
    if (this.#counts.delete(processId)) link?.send(link.service.unlockAll({ processId }));
  }

  /** Forgets them too. */
  takeHolders(): Set<number> {
    const holders = [...this.#counts].filter(([, count]) => count > 0).map(([processId]) => processId);
    this.#counts.clear();
    return new Set(holders);
  }

  #add(processId: number, count: number): void {
    this.#counts.set(processId, (this.#counts.get(processId) ?? 0) + count);
  }
}
