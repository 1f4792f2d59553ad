// A group's locks on rows: by key, by range once a transaction has many, and by range and column for pessimistic reads.
import type { ScanRequest } from "../../exec/engine.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { hasRowTimestamp } from "../../sql/catalog/row-timestamps.js";
import type { Key, KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { transactionLost } from "../errors.js";
import { Lock, LockSpace } from "../locks/lock-space.js";
import type { LockWaits } from "../locks/lock-waits.js";
import { ROW_MODES, type LockMode } from "../locks/modes.js";
import type { Participant } from "./participant.js";
import type { RowsRequest, View } from "./protocol.js";

/** A transaction that holds this many locks in a group takes a range for each further batch. */
const ESCALATION_LOCKS = 16_384;
/** A range would save little for a batch of less than this share of that, and could shut out many rows. */
const MIN_ESCALATED_SHARE = 1 / 256;

function escalatedLock(
  space: LockSpace,
  owner: Participant,
  mode: LockMode,
  command: number,
  span: KeyRange,
): Lock {
  const lock = new Lock(space, owner, mode, command, span.start);
  lock.range = span;
  lock.isEscalated = true;
  return lock;
}

export class RowLocks {
  readonly #spaces = new Map<number, LockSpace>();

  constructor(
    readonly waits: LockWaits,
    private readonly escalationLocks = ESCALATION_LOCKS,
  ) {}

  shouldEscalate(participant: Participant, count: number): boolean {
    const limit = this.escalationLocks;
    return count >= limit * MIN_ESCALATED_SHARE && participant.locks.length + count > limit;
  }

  hasManyLocks(participant: Participant): boolean {
    return participant.locks.length >= this.escalationLocks;
  }

  /** For a range that holds only the keys that are wanted. It is refused if any is contended, so that waits keep their order. */
  tryLockAll(
    participant: Participant,
    { command, index }: RowsRequest,
    mode: LockMode,
    span: KeyRange,
  ): boolean {
    const space = this.spaceOf(index);
    const range = escalatedLock(space, participant, mode, command, span);
    return space.waiters.length === 0 && space.namesLockedAgainst(range).size === 0 && space.tryLock(range);
  }

  spaceOf(index: IndexLayout): LockSpace {
    let space = this.#spaces.get(index.id);
    if (!space) this.#spaces.set(index.id, (space = new LockSpace()));
    return space;
  }

  forgetIndex(indexId: number): void {
    if (this.#spaces.get(indexId)?.isUnused) this.#spaces.delete(indexId);
  }

  /** For a request that `tryLock` has refused. */
  *waitFor(request: Lock, participant: Participant, view: View): Task {
    yield* this.waits.waitFor(request, view.lockTimeoutMs);
    if (participant.hasEnded) throw transactionLost();
  }

  /** Locks `span` in place of the keys in it. Gives whether it waited. */
  *escalate(
    participant: Participant,
    { view, command, index }: RowsRequest,
    mode: LockMode,
    span: KeyRange,
    keys: () => readonly Key[],
  ): Task<boolean> {
    const space = this.spaceOf(index);
    const range = escalatedLock(space, participant, mode, command, span);
    let waited = !space.tryLock(range);
    if (waited) yield* this.waitFor(range, participant, view);

    const leftOut = range.leftOut!;
    if (leftOut.size === 0) return waited;
    for (const key of keys().filter((candidate) => leftOut.has(candidate))) {
      const request = new Lock(space, participant, mode, command, key);
      if (space.tryLock(request)) continue;
      waited = true;
      yield* this.waitFor(request, participant, view);
    }
    return waited;
  }

  /** Keeps rows from entering or leaving the scan's ranges, and the columns that it reads from changing. */
  *lockRead(participant: Participant, view: View, { index, positions, ranges }: ScanRequest): Task {
    if (participant.hasEnded) throw transactionLost();
    const space = this.spaceOf(index);
    const columns = hasRowTimestamp(index)
      ? undefined
      : positions.map((position) => index.columns[position].id);
    participant.hasLocked = true;
    (participant.lockedReads ??= []).push({ index, ranges });
    for (const range of ranges) {
      const request = new Lock(space, participant, ROW_MODES.share, view.command, range.start);
      request.range = range;
      request.columns = columns;
      if (!space.tryLock(request)) yield* this.waitFor(request, participant, view);
    }
  }
}
