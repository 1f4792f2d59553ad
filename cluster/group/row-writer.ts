// Writes and locking reads in one group: lock the keys, see whether the rows are newer than the
// statement's view, and only then record the change.
import { keysOf } from "../../exec/dml/rows.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import { BATCH_ROWS, rowAt } from "../../sql/data/batch.js";
import { ALL_KEYS, encodeKey, type Key } from "../../sql/data/key.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Duplicate, Store } from "../../storage/store.js";
import { lockNotAvailable } from "../errors.js";
import { Lock } from "../locks/lock-space.js";
import { ROW_MODES, type LockMode } from "../locks/modes.js";
import { exactSpanOfRows, spanOfKeys, spanOfRows } from "./batch-keys.js";
import type { Participant } from "./participant.js";
import type {
  LockReply,
  LockRequest,
  RowsRequest,
  UnansweredWriteRequest,
  View,
  WriteReply,
  WriteRequest,
} from "./protocol.js";
import type { RowLocks } from "./row-locks.js";

const WRITTEN: WriteReply = { contention: "none", duplicate: undefined };
const WRITTEN_AFTER_WAIT: WriteReply = { contention: "waited", duplicate: undefined };
const ROW_IS_NEWER: WriteReply = { contention: "newer", duplicate: undefined };

/** For fewer, it does not pay to ask whether one range could lock them. */
const MIN_RANGE_ROWS = 32;

const modeOf = ({ operation }: WriteRequest): LockMode =>
  operation === "update" ? ROW_MODES.noKeyUpdate : ROW_MODES.update;

export class RowWriter {
  constructor(
    private readonly store: Store,
    private readonly locks: RowLocks,
  ) {}

  write(participant: Participant, request: WriteRequest): Task<WriteReply> {
    participant.hasLocked = true;
    const { index, rows } = request;
    const isAppending = participant.unflushed?.has(index.id) ?? false;
    if (rows.count < MIN_RANGE_ROWS && !isAppending && !this.locks.hasManyLocks(participant))
      return this.#writeRows(participant, request);
    return this.#writeMany(participant, request, isAppending);
  }

  writeAtOnce(
    participant: Participant,
    { command, index, operation, key, row }: UnansweredWriteRequest,
  ): void {
    if (operation === "insert") {
      participant.hasLocked = true;
      const space = this.locks.spaceOf(index);
      // The gateway knew of no pessimistic reader, but one may have come here first by way of another group.
      if (!space.tryLock(new Lock(space, participant, ROW_MODES.update, command, key)))
        participant.lacksLock = true;
    }
    (participant.writes ??= this.store.beginWrites()).write(index, operation, key, row, command);
  }

  *flush(participant: Participant): Task<Duplicate | undefined> {
    if (!participant.unflushed) return undefined;
    participant.unflushed = undefined;
    return yield* participant.writes!.flush();
  }

  *lock(participant: Participant, request: LockRequest): Task<LockReply> {
    const { view, command, index, keys, waitPolicy } = request;
    participant.hasLocked = true;
    const space = this.locks.spaceOf(index);
    const mode = ROW_MODES[request.mode === "claim" ? "noKeyUpdate" : request.mode];
    const locked = keys.map(() => true);
    let waited = false;
    if (waitPolicy === "wait" && this.locks.shouldEscalate(participant, keys.length))
      waited = yield* this.locks.escalate(participant, request, mode, spanOfKeys(keys), () => keys);
    else {
      for (let position = 0; position < keys.length; position++) {
        // A rerun keeps its locks, and this one would hide from other workers a row that it may not want.
        if (waitPolicy === "skipLocked" && this.#isNewer(view, index, keys[position]))
          return { contention: "newer", locked, rows: [] };
        if (request.mode === "claim" && this.#sharePresentKey(participant, request, keys[position])) continue;
        const lock = new Lock(space, participant, mode, command, keys[position]);
        if (space.tryLock(lock)) continue;
        if (waitPolicy === "noWait") throw lockNotAvailable(`row in relation "${index.name}"`);
        if (waitPolicy === "skipLocked") locked[position] = false;
        else {
          waited = true;
          yield* this.locks.waitFor(lock, participant, view);
        }
      }
    }
    const isNewer = yield* this.#anyLockedIsNewer(request, locked);
    const rows = request.wantsRows
      ? keys.map((key) => this.store.latestRow(index, key, participant.writes))
      : [];
    return { contention: isNewer ? "newer" : waited ? "waited" : "none", locked, rows };
  }

  /** Takes a key-share lock, if the key is present and nobody is removing it. That settles that an insert of it conflicts. */
  #sharePresentKey(participant: Participant, { command, index }: RowsRequest, key: Key): boolean {
    if (!this.store.exists(index.id, key, participant.writes)) return false;
    const space = this.locks.spaceOf(index);
    return space.tryLock(new Lock(space, participant, ROW_MODES.keyShare, command, key));
  }

  /** Undefined if it met a newer row, and otherwise whether it waited. */
  *#lockEach(
    participant: Participant,
    request: WriteRequest,
    keys: readonly Key[],
  ): Task<boolean | undefined> {
    const { view, command, index, operation, rows } = request;
    const space = this.locks.spaceOf(index);
    let waited = false;
    for (let row = 0; row < keys.length; row++) {
      const lock = new Lock(space, participant, modeOf(request), command, keys[row]);
      if (operation === "update" && space.hasRangeLocks)
        lock.columns = this.#changedColumns(participant, index, keys[row], rowAt(rows, row));
      if (!space.tryLock(lock)) {
        if (operation === "insert" && this.#sharePresentKey(participant, request, keys[row])) continue;
        waited = true;
        yield* this.locks.waitFor(lock, participant, view);
      }
      if (operation !== "insert" && this.#isNewer(view, index, keys[row])) return undefined;
    }
    return waited;
  }

  *#writeRows(participant: Participant, request: WriteRequest): Task<WriteReply> {
    const { view, command, index, operation, rows } = request;
    const keys = keysOf(index, rows);
    const waited = yield* this.#lockEach(participant, request, keys);
    if (waited === undefined) return ROW_IS_NEWER;

    const writes = (participant.writes ??= this.store.beginWrites());
    for (let row = 0; row < keys.length; row++) {
      const values = rowAt(rows, row);
      if (operation === "insert" && this.store.exists(index.id, keys[row], writes)) {
        const contention = this.#isNewer(view, index, keys[row]) ? "newer" : "none";
        return { contention, duplicate: { index, row: values } };
      }
      writes.write(index, operation, keys[row], values, command);
    }
    return waited ? WRITTEN_AFTER_WAIT : WRITTEN;
  }

  /** Once a command has appended to an index, all its writes to that index must be appended. */
  *#writeMany(participant: Participant, request: WriteRequest, isAppending: boolean): Task<WriteReply> {
    const { view, index, operation, rows } = request;
    const { locks } = this;
    const keys = (): Key[] => keysOf(index, rows);
    let span =
      rows.count >= MIN_RANGE_ROWS ? exactSpanOfRows(index, rows, operation === "insert") : undefined;
    let waited: boolean | undefined = false;
    if (!span || !locks.tryLockAll(participant, request, modeOf(request), span)) {
      if (this.#shouldEscalate(participant, request, isAppending)) {
        span = spanOfRows(index, rows);
        waited = yield* locks.escalate(participant, request, modeOf(request), span, keys);
      } else if (isAppending) {
        span = undefined;
        waited = yield* this.#lockEach(participant, request, keys());
      } else return yield* this.#writeRows(participant, request);
    }
    const mayBeNewer =
      span && operation !== "insert" && this.store.mayHaveChanged(index.id, [span], view.timestamp);
    if (waited === undefined || (mayBeNewer && keys().some((key) => this.#isNewer(view, index, key))))
      return ROW_IS_NEWER;
    return yield* this.#append(participant, request, waited);
  }

  #shouldEscalate(
    participant: Participant,
    { index, rows, operation }: WriteRequest,
    isAppending: boolean,
  ): boolean {
    if (this.locks.shouldEscalate(participant, rows.count)) return true;
    if (isAppending && this.locks.hasManyLocks(participant)) return true;
    // This is how a load or an index build begins.
    return (
      operation === "insert" &&
      rows.count >= BATCH_ROWS &&
      !this.store.mayHaveChanged(index.id, [ALL_KEYS], 0)
    );
  }

  *#append(participant: Participant, request: WriteRequest, waited: boolean): Task<WriteReply> {
    const { view, command, index, operation, rows } = request;
    (participant.unflushed ??= new Set()).add(index.id);
    participant.writes ??= this.store.beginWrites();
    const duplicate = yield* participant.writes.append(index, operation, rows, command);
    const isNewer =
      duplicate &&
      this.#isNewer(
        view,
        index,
        encodeKey(index, (position) => duplicate.row[position]),
      );
    return { contention: isNewer ? "newer" : waited ? "waited" : "none", duplicate, needsFlush: true };
  }

  /** A pessimistic statement has read the latest rows, and locked them. */
  #isNewer(view: View, index: IndexLayout, key: Key): boolean {
    return view.readMode !== "locked" && this.store.lastChange(index.id, key, view.timestamp) > 0;
  }

  *#anyLockedIsNewer(request: LockRequest, locked: readonly boolean[]): Task<boolean> {
    const { view, index, keys, mode, isRepeatableRead } = request;
    const readsRow = mode === "claim" ? isRepeatableRead : mode !== "keyShare";
    for (let position = 0; position < keys.length; position++) {
      if (!locked[position] || !this.#isNewer(view, index, keys[position])) continue;
      if (readsRow || (yield* this.#hasComeOrGone(view, index, keys[position]))) return true;
    }
    return false;
  }

  /** All that a key-share lock or a claim cares about. */
  *#hasComeOrGone({ timestamp }: View, index: IndexLayout, key: Key): Task<boolean> {
    const ranges = [{ start: key, end: `${key}\0` }];
    const scan = this.store.scan(
      { index, positions: [], ranges, order: "any", bounds: [] },
      { timestamp, writes: undefined, command: 0 },
    );
    let existed = false;
    for (const item of scan) {
      if (item instanceof Wait) yield item;
      else existed = true;
    }
    return existed !== this.store.exists(index.id, key);
  }

  #changedColumns(participant: Participant, index: IndexLayout, key: Key, row: Row): number[] | undefined {
    const old = this.store.latestRow(index, key, participant.writes);
    return (
      old &&
      index.columns.filter((_, position) => !Object.is(old[position], row[position])).map(({ id }) => id)
    );
  }
}
