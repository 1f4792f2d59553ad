// When a read at a timestamp may go ahead in a group.
//
// Invariant: once a range has been read at a timestamp, it reads the same at that timestamp for ever. The
// floor keeps later commits above it, and the read waits for commits below it that are still under way.
import type { KeyRange } from "../../sql/data/key.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { Signal } from "../runtime.js";
import type { Participant } from "./participant.js";

interface Sync {
  readonly durable: Promise<void>;
  /** The least timestamp among its commits. */
  timestamp: number;
}

export class Visibility {
  /** Nothing more may be prepared at or below it. */
  floor = 0;
  readonly #prepared: Participant[] = [];
  readonly #syncs: Sync[] = [];

  /** Every commit at or below it has been ordered in the log. */
  get safeTime(): number {
    return this.#prepared.reduce((least, { preparedAt }) => Math.min(least, preparedAt! - 1), this.floor);
  }

  raiseFloor(timestamp: number): void {
    if (timestamp > this.floor) this.floor = timestamp;
  }

  /** Sets, raises or (with undefined) clears the timestamp at which a transaction is prepared. */
  setPrepared(participant: Participant, timestamp: number | undefined): void {
    const prepared = this.#prepared;
    if (participant.preparedAt !== undefined) {
      prepared[prepared.indexOf(participant)] = prepared[prepared.length - 1];
      prepared.pop();
    }
    if (timestamp !== undefined) prepared.push(participant);
    participant.preparedAt = timestamp;
    participant.preparedAtChanged?.resolve();
    participant.preparedAtChanged = undefined;
  }

  /** Notes a commit that is in memory, and on disk once `durable` resolves. */
  addCommit(timestamp: number, durable: Promise<void>): void {
    const last = this.#syncs.at(-1);
    if (last?.durable === durable) {
      last.timestamp = Math.min(last.timestamp, timestamp);
      return;
    }
    this.#syncs.push({ durable, timestamp });
    // One that fails stays, so that its readers fail too.
    durable.then(
      () => this.#syncs.shift(),
      () => undefined,
    );
  }

  /** Returns once the ranges hold all that they ever will up to `timestamp`, and durably. */
  *settle(indexId: number, ranges: readonly KeyRange[], timestamp: number): Task {
    this.raiseFloor(timestamp);
    for (;;) {
      const obstacle =
        this.preparedWrite({ index: { id: indexId }, ranges }, timestamp, undefined) ??
        this.unsyncedCommit(timestamp);
      if (!obstacle) return;
      yield* wait(obstacle);
    }
  }

  /** What to wait for before asking again, if another transaction may yet commit here at or below `timestamp`. */
  preparedWrite(
    read: { readonly index: { readonly id: number }; readonly ranges: readonly KeyRange[] },
    timestamp: number,
    reader: Participant | undefined,
  ): Promise<void> | undefined {
    for (const writer of this.#prepared) {
      if (
        writer === reader ||
        writer.preparedAt! > timestamp ||
        !writer.mayHaveWritten(read.index.id, read.ranges)
      )
        continue;
      return (writer.preparedAtChanged ??= new Signal()).promise;
    }
    return undefined;
  }

  /** The same, if a commit at or below `timestamp` could still be lost. */
  unsyncedCommit(timestamp: number): Promise<void> | undefined {
    for (const sync of this.#syncs) if (sync.timestamp <= timestamp) return sync.durable;
    return undefined;
  }
}
