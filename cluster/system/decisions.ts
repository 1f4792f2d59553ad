// What became of two-phase commits. The system group coordinates them all.
//
// Invariant: a transaction has committed exactly if its decision is in the system log, and the decision stays
// there until every group has applied it durably. So one that is neither logged nor being decided has aborted.
import { wait, type Task } from "../../sql/tasks/task.js";
import { Signal } from "../runtime.js";
import type { EntryChange, SystemLog } from "./system-log.js";

export class Decisions {
  readonly #deciding = new Map<number, Signal>();
  readonly #committed: Map<number, number>;
  /** Deleted with the next decision, so that they cost no record of their own. */
  #applied: number[] = [];

  constructor(private readonly log: SystemLog) {
    this.#committed = new Map(log.list<number>("decision"));
  }

  /** Before the first prepare request. */
  open(transaction: number): void {
    this.#deciding.set(transaction, new Signal());
  }

  *commit(transaction: number, timestamp: number, alongside: readonly EntryChange[]): Task {
    const obsolete = this.#applied.map((applied): EntryChange => ["decision", applied, undefined]);
    this.#applied = [];
    yield* this.log.write([...obsolete, ...alongside, ["decision", transaction, timestamp]], timestamp);
    this.#committed.set(transaction, timestamp);
    this.#close(transaction);
  }

  abort(transaction: number): void {
    this.#close(transaction);
  }

  markApplied(transaction: number): void {
    this.#committed.delete(transaction);
    this.#applied.push(transaction);
  }

  /** Its commit timestamp, or undefined if it aborted. */
  *outcomeOf(transaction: number): Task<number | undefined> {
    const deciding = this.#deciding.get(transaction);
    if (deciding) yield* wait(deciding.promise);
    return this.#committed.get(transaction);
  }

  /** Once every group has recovered. Transaction ids start again with each run, so none may be left behind. */
  *forgetEarlierRuns(): Task {
    if (this.#committed.size === 0) return;
    yield* this.log.write(
      [...this.#committed.keys()].map((transaction) => ["decision", transaction, undefined]),
    );
    this.#committed.clear();
  }

  #close(transaction: number): void {
    this.#deciding.get(transaction)?.resolve();
    this.#deciding.delete(transaction);
  }
}
