// The one source of timestamps. Every transaction runs through the gateway, so no clocks need agree.
//
// Invariant: timestamps never go back, across restarts and steps of the wall clock alike, and a snapshot
// includes every transaction that was acknowledged before it was taken.
import type { Staleness } from "../../exec/engine.js";
import { SqlError, SqlState, unreachable } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import { sleep, type Runtime } from "../runtime.js";
import type { SystemLog } from "./system-log.js";

const DEFAULT_RETENTION_MICROS = 3600e6;
const MAX_SNAPSHOT_AGE_MICROS = 10e6;
const MAX_SLEEP_MS = 60_000;

export class Clock {
  /** The newest acknowledged commit. A read here seldom has anything to wait for, and with one group never. */
  snapshot = 0;
  retentionMicros: number;
  /** Older versions may be gone. */
  horizon: number;
  #last = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly log: SystemLog,
  ) {
    this.retentionMicros = log.get<number>("setting", "retention") ?? DEFAULT_RETENTION_MICROS;
    this.horizon = log.get<number>("setting", "catalogHorizon") ?? 0;
    this.acknowledge(log.lastTimestamp);
  }

  /** At or above every timestamp so far. */
  get last(): number {
    return this.#last;
  }

  /** Above every timestamp so far. */
  next(): number {
    return (this.#last = Math.max(this.#last + 1, this.runtime.nowMicros()));
  }

  acknowledge(timestamp: number): void {
    if (timestamp > this.snapshot) this.snapshot = timestamp;
    if (timestamp > this.#last) this.#last = timestamp;
  }

  /** While nothing commits, so that a snapshot's timestamp can be read at again for the whole retention. */
  *keepSnapshotRecent(): Task {
    if (this.snapshot < this.runtime.nowMicros() - MAX_SNAPSHOT_AGE_MICROS) yield* this.publish(this.next());
  }

  /** Acknowledges a timestamp that no commit has logged. Otherwise a restart could commit below it again. */
  *publish(timestamp: number): Task {
    if (timestamp <= this.snapshot) return;
    yield* this.log.write([], timestamp);
    this.acknowledge(timestamp);
  }

  *setRetention(micros: number): Task {
    if (micros === this.retentionMicros) return;
    yield* this.log.write([["setting", "retention", micros]]);
    this.retentionMicros = micros;
  }

  /** Moves the horizon as far as retention and the oldest snapshot in use allow. */
  advanceHorizon(oldestInUse: number): number {
    const expired = this.runtime.nowMicros() - this.retentionMicros;
    return (this.horizon = Math.max(this.horizon, Math.min(expired, oldestInUse, this.snapshot)));
  }

  /** A bounded staleness gets the newest snapshot, which is as cheap as any older one. */
  *timestampFor(staleness: Staleness): Task<number> {
    switch (staleness.kind) {
      case "strong":
      case "maxStaleness":
        return this.snapshot;
      case "minReadTimestamp":
        return yield* this.#settle(Math.max(staleness.timestamp, this.snapshot));
      case "exactStaleness":
        return yield* this.#settle(this.#checkRetained(this.runtime.nowMicros() - staleness.micros));
      case "readTimestamp":
        return this.#checkRetained(yield* this.#settle(staleness.timestamp));
      default:
        return unreachable(staleness);
    }
  }

  #checkRetained(timestamp: number): number {
    if (timestamp >= Math.max(this.horizon, this.runtime.nowMicros() - this.retentionMicros))
      return timestamp;
    throw new SqlError(SqlState.snapshotTooOld, "snapshot too old", {
      detail: `Old versions are kept for ${this.retentionMicros / 1e6} seconds.`,
      hint: "Read at a later time, or raise spandrel.version_retention before the versions expire.",
    });
  }

  /** Waits for a time to come, and sees to it that nothing commits at or below it afterwards, even after a restart. */
  *#settle(timestamp: number): Task<number> {
    if (timestamp <= this.snapshot) return timestamp;
    for (let ahead; (ahead = timestamp - Math.max(this.#last, this.runtime.nowMicros())) > 0;)
      yield* sleep(this.runtime, Math.min(Math.ceil(ahead / 1000), MAX_SLEEP_MS));
    yield* this.publish(this.next());
    return timestamp;
  }
}
