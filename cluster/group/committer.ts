// A group's part in validating and committing transactions.
//
// Invariant: a transaction commits at exactly the timestamp that the gateway proposed, which is above the
// floor of every group that it involves. Validation waits only for transactions prepared at lower
// timestamps, so it cannot deadlock, and of two that conflict exactly one fails.

import { wait, waitUninterruptibly, type Task } from "../../sql/tasks/task.js";
import type { Effects, Store } from "../../storage/store.js";
import { Signal, type Runtime } from "../runtime.js";
import { rangesOverlap } from "../shards/shard-map.js";
import type { Participant } from "./participant.js";
import type { CommitRequest, Outcome, ValidateRequest, Vote } from "./protocol.js";
import { hasChanged, isToBeValidated, type Read } from "./read-set.js";
import type { Visibility } from "./visibility.js";

const NO_NOTE = new Uint8Array();
/** How long a decision's record waits to share another's sync. */
const DECISION_SYNC_DELAY_MS = 10;
const OUTCOMES = "outcome/";

const TIMESTAMP_AT = 8;

function packOutcome(transaction: number, timestamp: number): Buffer {
  const bytes = Buffer.allocUnsafe(2 * TIMESTAMP_AT);
  bytes.writeDoubleLE(transaction);
  bytes.writeDoubleLE(timestamp, TIMESTAMP_AT);
  return bytes;
}

function unpackOutcome(bytes: Uint8Array): Outcome {
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  return [view.getFloat64(0, true), view.getFloat64(TIMESTAMP_AT, true)];
}

function hasLeftGroup(
  { index, ranges }: Pick<Read, "index" | "ranges">,
  { lostShards }: Participant,
): boolean {
  if (!lostShards) return false;
  return lostShards.some(
    (shard) => shard.keyspace === index.keyspace && ranges.some((range) => rangesOverlap(range, shard)),
  );
}

export function hasLostReadLocks(participant: Participant): boolean {
  return participant.lockedReads?.some((read) => hasLeftGroup(read, participant)) ?? false;
}

export class Committer {
  #delayedSync: Signal | undefined;

  constructor(
    private readonly store: Store,
    private readonly visibility: Visibility,
    private readonly runtime: Runtime,
  ) {}

  *validate(participant: Participant, request: ValidateRequest): Task<boolean> {
    const { timestamp, retiredIndexIds } = request;
    this.visibility.raiseFloor(timestamp);
    for (const read of participant.reads.all) {
      if (!isToBeValidated(read, request)) continue;
      const { index, ranges } = read;
      if (retiredIndexIds.includes(index.id)) return false;
      if (read.isLocked && !participant.lostShards) continue;
      for (let write; (write = this.visibility.preparedWrite(read, timestamp, participant));)
        yield* wait(write);
      if (hasLeftGroup(read, participant)) return false;
      const mayHaveChanged = this.store.mayHaveChanged(index.id, ranges, read.timestamp);
      if (mayHaveChanged && (yield* hasChanged(this.store, read, timestamp))) return false;
      if (hasLeftGroup(read, participant)) return false;
      read.timestamp = timestamp;
    }
    return true;
  }

  reserve(participant: Participant, timestamp: number): Vote {
    participant.hasReserved = this.#admit(participant, timestamp);
    return participant.hasReserved ? "yes" : "tooLate";
  }

  *vote(participant: Participant, request: ValidateRequest): Task<Vote> {
    if (participant.writes && !participant.isLogged) yield* participant.writes.seal();
    if (hasLostReadLocks(participant)) return "shardMoved";
    if (participant.lacksLock) return "readsChanged";
    if (!participant.hasReserved && !this.#admit(participant, request.timestamp)) return "tooLate";
    participant.hasReserved = false;
    return (yield* this.validate(participant, request)) ? "yes" : "readsChanged";
  }

  /** Orders the commit in the log. The caller releases its locks, and then waits for what this gives. */
  commit(participant: Participant, { timestamp, outcomeSlot }: CommitRequest): Promise<void> {
    const effects: Effects | undefined =
      outcomeSlot === undefined
        ? undefined
        : { metadata: [[OUTCOMES + outcomeSlot, packOutcome(participant.id, timestamp)]] };
    this.store.commit(participant.writes, timestamp, effects);
    participant.writes = undefined;
    const durable = this.store.durable();
    this.visibility.addCommit(timestamp, durable);
    return durable;
  }

  logPrepared(participant: Participant): void {
    if (participant.isLogged || !participant.writes || participant.writes.isEmpty) return;
    this.store.prepare(String(participant.id), participant.writes, NO_NOTE);
    participant.isLogged = true;
  }

  /** Gives whether there was a prepare record to answer. */
  decide(transaction: number, timestamp: number | undefined): boolean {
    if (timestamp !== undefined) this.visibility.raiseFloor(timestamp);
    if (!this.store.prepared.has(String(transaction))) return false;
    this.store.decide(String(transaction), timestamp);
    return true;
  }

  inDoubt(): number[] {
    return [...this.store.prepared.keys()].map(Number);
  }

  outcome(slot: number): number | undefined {
    const recorded = this.store.metadata.get(OUTCOMES + slot);
    return recorded && unpackOutcome(recorded)[1];
  }

  outcomes(): Outcome[] {
    return [...this.store.metadata]
      .filter(([name]) => name.startsWith(OUTCOMES))
      .map(([, bytes]) => unpackOutcome(bytes));
  }

  *untilDurable(): Task {
    if (!this.store.isDurable) yield* waitUninterruptibly(this.store.durable());
  }

  /** For records that nobody is held up by. */
  *untilDurableInTime(): Task {
    if (!this.#delayedSync) {
      const due = (this.#delayedSync = new Signal());
      this.runtime.setTimer(DECISION_SYNC_DELAY_MS, () => {
        this.#delayedSync = undefined;
        due.resolve();
      });
    }
    yield* waitUninterruptibly(this.#delayedSync.promise);
    yield* this.untilDurable();
  }

  #admit(participant: Participant, timestamp: number): boolean {
    const { visibility } = this;
    const isInTime = timestamp > visibility.floor;
    if (isInTime) visibility.setPrepared(participant, timestamp);
    // Whoever waits for an earlier proposal must not go on waiting: it may itself be waited for elsewhere.
    else if (participant.preparedAt !== undefined) visibility.setPrepared(participant, visibility.floor + 1);
    return isInTime;
  }
}
