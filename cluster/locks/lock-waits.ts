// Waiting for locks in one process: timeouts, cancels, and telling the deadlock detector when to look.
import { wait, type Task } from "../../sql/tasks/task.js";
import { deadlockDetected, lockTimedOut } from "../errors.js";
import { Signal, type Runtime } from "../runtime.js";
import type { WaitSite } from "./deadlock-detector.js";
import type { Lock, LockOwner, Waiter } from "./lock-space.js";

/** A cycle can only be closed by a new wait, so each is reported once it has lasted between one and two of these. */
const TICK_MS = 10;
/** And now and then after that, in case the detector's look was cut short. */
const TICKS_BETWEEN_REMINDERS = 50;

export interface WaitEdge {
  /** Names this wait among those of its process. */
  readonly wait: number;
  readonly waiter: number;
  readonly blockers: readonly number[];
}

class PendingLock implements Waiter {
  readonly outcome = new Signal<Error | undefined>();
  ticks = 0;

  constructor(
    readonly id: number,
    readonly request: Lock,
  ) {}

  granted(): void {
    this.outcome.resolve(undefined);
  }

  fail(error: Error): void {
    this.outcome.resolve(error);
    this.request.space.cancel(this);
  }
}

export class LockWaits implements WaitSite {
  readonly #pending = new Map<number, PendingLock>();
  #lastId = 0;
  #isTicking = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly onLongWait: () => void,
  ) {}

  /** For a request that `tryLock` has just refused. `timeoutMs` is 0 for none. */
  *waitFor(request: Lock, timeoutMs: number): Task {
    const pending = new PendingLock(++this.#lastId, request);
    request.space.waiters.push(pending);
    this.#pending.set(pending.id, pending);
    if (!this.#isTicking) this.#scheduleTick();
    const cancelTimeout =
      timeoutMs > 0 ? this.runtime.setTimer(timeoutMs, () => pending.fail(lockTimedOut())) : undefined;
    try {
      const failure = yield* wait(pending.outcome.promise);
      if (failure) throw failure;
    } finally {
      cancelTimeout?.();
      this.#pending.delete(pending.id);
      request.space.cancel(pending);
    }
  }

  *waits(): Task<WaitEdge[]> {
    return [...this.#pending.values()]
      .filter((pending) => pending.request.space.waiters.includes(pending))
      .map((pending) => ({
        wait: pending.id,
        waiter: pending.request.owner.id,
        blockers: pending.request.space.blockersOf(pending),
      }));
  }

  *breakDeadlock({ wait: waitId, detail }: Parameters<WaitSite["breakDeadlock"]>[0]): Task {
    this.#pending.get(waitId)?.fail(deadlockDetected(detail));
  }

  /** Ends the waits of one owner, or without one, all. */
  fail(error: () => Error, owner?: LockOwner): void {
    for (const pending of this.#pending.values())
      if (!owner || pending.request.owner === owner) pending.fail(error());
  }

  #scheduleTick(): void {
    this.#isTicking = true;
    this.runtime.setTimer(TICK_MS, () => this.#tick());
  }

  #tick(): void {
    this.#isTicking = false;
    if (this.#pending.size === 0) return;
    this.#scheduleTick();
    let isDue = false;
    for (const pending of this.#pending.values())
      if (pending.ticks++ % TICKS_BETWEEN_REMINDERS === 1) isDue = true;
    if (isDue) this.onLongWait();
  }
}
