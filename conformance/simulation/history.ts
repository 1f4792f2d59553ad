// What every transaction saw and did, and the check that it all could have happened one at a time.
//
// Every value is written once, and every change first reads what it replaces. So a commit whose outcome no client learned
// took effect exactly if someone saw one of its values, since the last transaction reads everything.
import type { Cell } from "../cluster/cells.js";

/** A read of the ids from `first` to `last`, or a write of one cell. A deletion has no value. */
export type Step =
  | Readonly<{ kind: "read"; first: number; last: number; cells: readonly Cell[] }>
  | Readonly<{ kind: "write"; id: number; value: number | undefined }>;

export interface Attempt {
  readonly name: string;
  /**
   * Where its reads must hold: just before its commit, at its `readTimestamp`, or at any one point while it ran.
   * A `stale` read is at its `readTimestamp` too, but need not see what was acknowledged before it.
   */
  readsHold: "atCommit" | "atSnapshot" | "stale" | "anywhere";
  readonly steps: Step[];
  outcome: "aborted" | "unknown" | "committed";
  readonly startedMs: number;
  acknowledgedMs: number;
  readTimestamp: number;
  /** The last that was proposed for it. */
  commitTimestamp: number;
}

type State = ReadonlyMap<number, number>;

const writesOf = ({ steps }: Attempt): (Step & { kind: "write" })[] =>
  steps.filter((step) => step.kind === "write");

function apply(state: Map<number, number>, { id, value }: Step & { kind: "write" }): void {
  if (value === undefined) state.delete(id);
  else state.set(id, value);
}

/** Those that committed, including those that turn out to have. */
function effective(attempts: readonly Attempt[]): Attempt[] {
  const writers = new Map(
    attempts.flatMap((attempt) => writesOf(attempt).map(({ value }) => [value, attempt])),
  );
  const found = new Set(attempts.filter(({ outcome }) => outcome === "committed"));
  for (const reader of found) {
    for (const [id, value] of reader.steps.flatMap((step) => (step.kind === "read" ? step.cells : []))) {
      const writer = writers.get(value);
      if (!writer || writer.outcome === "aborted")
        throw new Error(`${reader.name} read ${value} in cell ${id}, which was never committed`);
      found.add(writer);
    }
  }
  return [...found];
}

/** Describes the first of its reads that would not give the same on top of `start`. */
function wrongRead(attempt: Attempt, start: State): string | undefined {
  const state = new Map(start);
  for (const step of attempt.steps) {
    if (step.kind === "write") {
      apply(state, step);
      continue;
    }
    const expected = [...state]
      .filter(([id]) => id >= step.first && id <= step.last)
      .sort(([a], [b]) => a - b);
    if (expected.join(" ") !== step.cells.join(" "))
      return `${attempt.name} read cells ${step.first} to ${step.last} as [${step.cells.join(" ")}], not [${expected.join(" ")}]`;
  }
  return undefined;
}

/** The commits in timestamp order. A position is a number of them. */
class SerialOrder {
  readonly writers: readonly Attempt[];
  readonly states: State[] = [new Map()];

  constructor(attempts: readonly Attempt[]) {
    this.writers = attempts
      .filter((attempt) => writesOf(attempt).length > 0)
      .sort((a, b) => a.commitTimestamp - b.commitTimestamp);
    for (const writer of this.writers) {
      const state = new Map(this.states.at(-1));
      for (const write of writesOf(writer)) apply(state, write);
      this.states.push(state);
    }
  }

  /** Checks its reads, and gives the position that they held at. That is `earliest` or later, unless it is wrong. */
  place(attempt: Attempt, earliest: number): number {
    const own = this.writers.indexOf(attempt);
    const snapshot = this.writers.filter(
      ({ commitTimestamp }) => commitTimestamp <= attempt.readTimestamp,
    ).length;
    let position = attempt.readsHold === "atCommit" ? own : snapshot;
    if (attempt.readsHold === "anywhere")
      position = Math.max(
        earliest,
        this.states.findIndex((state, at) => at >= earliest && !wrongRead(attempt, state)),
      );
    const problem = wrongRead(attempt, this.states[position]);
    if (problem) throw new Error(problem);
    const ids = writesOf(attempt).map(({ id }) => id);
    const lost = ids.find((id) => this.states[position].get(id) !== this.states[own].get(id));
    if (lost !== undefined)
      throw new Error(`${attempt.name} overwrote a change to cell ${lost} that it had not seen`);
    return position;
  }
}

/** Throws unless the commits, in timestamp order, explain every read, and that order agrees with real time. */
export function checkHistory(attempts: readonly Attempt[]): void {
  const committed = effective(attempts).sort((a, b) => a.startedMs - b.startedMs);
  const order = new SerialOrder(committed);
  /** The position that each one's end showed to have been reached. */
  const reached = new Map<Attempt, number>();
  for (const attempt of committed) {
    let earliest = 0;
    for (const [earlier, position] of reached)
      if (earlier.acknowledgedMs < attempt.startedMs) earliest = Math.max(earliest, position);
    const position = order.place(attempt, earliest);
    if (position < earliest && attempt.readsHold !== "stale")
      throw new Error(
        `${attempt.name} came before ${order.writers[earliest - 1].name}, which had been seen to commit before it began`,
      );
    reached.set(attempt, Math.max(position, order.writers.indexOf(attempt) + 1));
  }
}
