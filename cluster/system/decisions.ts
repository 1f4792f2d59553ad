// What became of two-phase commits. The system group's log decides those that change the catalog. Any other is decided
// by the commit record of one of its own groups, which leaves the outcome in a numbered slot of that group's store.
//
// Invariant: a transaction has committed exactly if that record is durable, and the outcome stays where it is until
// every group has applied it durably. So one that is neither on record nor being decided has aborted.
import { wait, type Task } from "../../sql/tasks/task.js";
import type { Outcome } from "../group/protocol.js";
import { Signal } from "../runtime.js";
import type { EntryChange, SystemLog } from "./system-log.js";

class Deciding {
  /** The group that has been asked to commit it. */
  decider: number | undefined = undefined;
  /** Made by the first who waits. */
  ended: Signal | undefined = undefined;
}

export class Decisions {
  readonly #deciding = new Map<number, Deciding>();
  /** Their timestamps. */
  readonly #committed: Map<number, number>;
  readonly #logged: Set<number>;
  /** Deleted with the next decision, so that they cost no record of their own. */
  #applied: number[] = [];
  readonly #freeSlots: number[] = [];
  #slotCount = 0;
  /** The first timestamp of the last run that began. Older outcomes are for other transactions with the same ids. */
  #runStart: number;
  #hasRunBegun = false;

  constructor(private readonly log: SystemLog) {
    this.#committed = new Map(log.list<number>("decision"));
    this.#logged = new Set(this.#committed.keys());
    this.#runStart = log.get<number>("setting", "runStart") ?? 0;
  }

  /** A slot serves one commit at a time, so the groups need remember only the last for each. */
  takeSlot(): number {
    return this.#freeSlots.pop() ?? this.#slotCount++;
  }

  freeSlot(slot: number): void {
    this.#freeSlots.push(slot);
  }

  /** Before the first prepare request. */
  open(transaction: number): void {
    this.#deciding.set(transaction, new Deciding());
  }

  *commitInSystemLog(transaction: number, timestamp: number, alongside: readonly EntryChange[]): Task {
    const obsolete = this.#applied.map((applied): EntryChange => ["decision", applied, undefined]);
    this.#applied = [];
    yield* this.log.write([...obsolete, ...alongside, ["decision", transaction, timestamp]], timestamp);
    this.#logged.add(transaction);
    this.settle(transaction, timestamp);
  }

  /** Just before the group's present leader is asked to commit. Should that never answer, its successor tells. */
  delegate(transaction: number, group: number): void {
    this.#deciding.get(transaction)!.decider = group;
  }

  /** Without a timestamp it has aborted. Only the first call counts. */
  settle(transaction: number, timestamp: number | undefined): void {
    const deciding = this.#deciding.get(transaction);
    if (!deciding) return;
    if (timestamp !== undefined) this.#committed.set(transaction, timestamp);
    this.#deciding.delete(transaction);
    deciding.ended?.resolve();
  }

  /** Takes what a group's slots hold as it starts. Its last leader has gone, so what they lack will never commit. */
  learn(group: number, outcomes: readonly Outcome[]): void {
    const recent = new Map(outcomes.filter(([, timestamp]) => timestamp > this.#runStart));
    if (!this.#hasRunBegun)
      for (const [transaction, timestamp] of recent) this.#committed.set(transaction, timestamp);
    for (const [transaction, { decider }] of this.#deciding)
      if (decider === group) this.settle(transaction, recent.get(transaction));
  }

  markApplied(transaction: number): void {
    this.#committed.delete(transaction);
    if (this.#logged.delete(transaction)) this.#applied.push(transaction);
  }

  /** Its commit timestamp, or undefined if it aborted. At the start of a run, every group must have been heard first. */
  *outcomeOf(transaction: number): Task<number | undefined> {
    const deciding = this.#deciding.get(transaction);
    if (deciding) yield* wait((deciding.ended ??= new Signal()).promise);
    return this.#committed.get(transaction);
  }

  /** Once every group has recovered. Transaction ids start again with each run, so none may be left behind. */
  *beginRun(timestamp: number): Task {
    const obsolete = [...this.#logged].map((logged): EntryChange => ["decision", logged, undefined]);
    this.#logged.clear();
    this.#committed.clear();
    this.#runStart = timestamp;
    this.#hasRunBegun = true;
    yield* this.log.write([...obsolete, ["setting", "runStart", timestamp]], timestamp);
  }
}
