// A transaction, as the gateway runs it: its timestamp, its commands, and its locks on catalog objects.
//
// Invariant: under SERIALIZABLE, all that it has read holds at its timestamp. The timestamp moves forward only
// after the earlier statements' reads have been validated up to the new one, and a statement that has itself
// read is then run again.
import {
  RERUN,
  type DataAccess,
  type Locker,
  type TableLockMode,
  type Transaction,
  type TransactionOptions,
} from "../../exec/engine.js";
import type { Catalog, CatalogChange } from "../../sql/catalog/catalog.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { FINISHED, finished, wait, type Task } from "../../sql/tasks/task.js";
import { uninterruptibly, unlessUnavailable } from "../concurrency.js";
import {
  concurrentUpdate,
  groupRestarted,
  lockNotAvailable,
  readsChanged,
  serializationFailure,
} from "../errors.js";
import type { Gateway } from "../gateway.js";
import type { CommitRequest, Contention, ReadExemption, ReadMode } from "../group/protocol.js";
import { Lock, LockOwner, type LockName } from "../locks/lock-space.js";
import { lockersOf } from "../locks/lockers.js";
import { TABLE_MODES } from "../locks/modes.js";
import type { Footprint } from "../shards/fence.js";
import { sessionOwnerId } from "../system/advisory-locks.js";
import type { CatalogDelta } from "../system/catalog-history.js";
import type { WriteTally } from "../statistics.js";
import { Access, Statement } from "./access.js";
import { CatalogEdits, lockNameOf, nameHasChangedHands } from "./catalog-edits.js";
import { CommitStamps, PENDING_TIMESTAMP } from "./commit-stamps.js";
import type { LockedRows } from "./locked-rows.js";
import { accepts, Members } from "./members.js";
import type { WritePipeline } from "./write-pipeline.js";

const NO_EXEMPTIONS: readonly ReadExemption[] = [];

export function readModeOf({ isolation, readOnly, staleness, readLockMode }: TransactionOptions): ReadMode {
  if (isolation !== "serializable" || readOnly || staleness.kind !== "strong") return "snapshot";
  return readLockMode === "pessimistic" ? "locked" : "recorded";
}

export class GatewayTransaction implements Transaction {
  readonly age: number;
  readonly members = new Members();
  readTimestamp: number | undefined = undefined;
  commitTimestamp: number | undefined = undefined;
  /** Its first timestamp, which a cursor may still be reading at. */
  oldestTimestamp = Infinity;
  /** What its next locks and writes are tagged with. */
  command = 0;
  state: "running" | "committing" | "ended" = "running";
  /** Its place among the active ones, or -1. */
  activeAt = -1;
  exemptions = NO_EXEMPTIONS;
  /** The shards that it has used, if there are groups to move them to. */
  footprint: Footprint | undefined = undefined;
  tally: WriteTally | undefined = undefined;
  pipeline: WritePipeline | undefined = undefined;
  stamps: CommitStamps | undefined = undefined;
  lockedRows: LockedRows | undefined = undefined;
  unansweredInserts = 0;
  hasRefreshed = false;

  #base: Catalog | undefined;
  #edits: CatalogEdits | undefined;
  #statement: Statement | undefined;
  #openStatements = 0;
  #objectOwner: LockOwner | undefined;
  #advisoryOwner: LockOwner | undefined;
  /** The first command that did each. */
  #firstRead = Infinity;
  #firstUnrecordedRead = Infinity;
  /** Of something that others are free to change. */
  #firstUnlockedRead = Infinity;
  #firstWrite = Infinity;
  #hasReadPessimistically = false;
  #isCatchUpDue = false;

  constructor(
    readonly gateway: Gateway,
    readonly id: number,
    readonly options: TransactionOptions,
  ) {
    this.age = options.age ?? id;
  }

  get processId(): number {
    return this.options.processId;
  }

  get catalog(): Catalog {
    return this.#edits?.catalog ?? this.#base ?? this.gateway.catalog;
  }

  get hasChangedCatalog(): boolean {
    return this.#edits !== undefined && !this.#edits.isEmpty;
  }

  get hasWritten(): boolean {
    return this.#firstWrite !== Infinity || this.hasChangedCatalog;
  }

  /** Whether it may commit at any timestamp while it holds its locks, with no read left to validate up to that one. */
  get isSecuredByLocks(): boolean {
    return this.options.isolation !== "serializable" || this.#firstUnlockedRead === Infinity;
  }

  get readMode(): ReadMode {
    return this.state === "running" ? readModeOf(this.options) : "snapshot";
  }

  /** It has neither written nor locked rows, so no group need know of it. */
  get isDetached(): boolean {
    return !this.hasWritten && !this.members.lastLocked;
  }

  /** Goes on with a transaction that has read at this timestamp through an earlier gateway, which kept any record of that. */
  resumeAt(timestamp: number): Task {
    const { clock, active } = this.gateway;
    if (timestamp < clock.horizon) throw new SqlError(SqlState.snapshotTooOld, "snapshot too old");
    active.add(this);
    this.noteRead("snapshot", false);
    return this.#moveAfterCatalogCommits(timestamp);
  }

  startStatement(): Task<DataAccess> {
    const command = ++this.command;
    this.gateway.active.add(this);
    const moving = this.#moveForStatement(command);
    return moving ? this.#openStatementAfter(moving, command) : finished(this.#openStatement(command));
  }

  /**
   * Under READ COMMITTED each statement of a volatile routine sees what has been committed by then; otherwise this is 0.
   * It does not pass a schema change, because its plans are for the calling statement's catalog.
   */
  nestedTimestamp(): number {
    const { isolation, staleness } = this.options;
    if (isolation !== "read committed" || staleness.kind !== "strong") return 0;
    const { clock, catalogs } = this.gateway;
    const timestamp = clock.snapshot;
    return !catalogs.obstacleAt(timestamp) && catalogs.at(timestamp) === this.#base ? timestamp : 0;
  }

  closeStatement(): void {
    if (--this.#openStatements === 0 && this.state === "ended") this.gateway.active.remove(this);
  }

  *undoStatement(): Task {
    const { firstCommand, writesSent, writesRefused } = this.#statement!;
    if (this.#firstRead >= firstCommand) this.#firstRead = Infinity;
    if (this.#firstUnlockedRead >= firstCommand) this.#firstUnlockedRead = Infinity;
    if (this.#firstUnrecordedRead >= firstCommand) this.#firstUnrecordedRead = Infinity;
    const undoing = this.#undo(firstCommand, this.command);
    // With only reads to forget, the next attempt need not wait, which matters while it holds a hot row.
    if (writesSent > 0 && writesSent === writesRefused) this.gateway.background.start(undoing);
    else yield* undoing;
  }

  savepoint(): number {
    return ++this.command;
  }

  rollbackTo(savepoint: number): Task {
    this.lockedRows = undefined;
    this.#firstUnlockedRead = this.#firstRead;
    this.#objectOwner?.release(savepoint);
    this.#advisoryOwner?.release(savepoint);
    return this.#undo(savepoint, undefined);
  }

  lockObject(oid: number, mode: TableLockMode, noWait = false): Task {
    // Only an online change can have replaced an object that it holds, and that waits for this transaction.
    if (this.#holds(oid, mode)) return FINISHED;
    const seen = this.#base ?? this.gateway.catalog;
    const request = this.#requestLock(oid, mode);
    if (request && noWait) throw lockNotAvailable(`relation "${this.catalog.get(oid)?.name ?? oid}"`);
    return request || seen !== this.gateway.catalog ? this.#finishLocking(oid, seen, request) : FINISHED;
  }

  lockersOf(oids: readonly number[], mode: TableLockMode): Task<Locker[]> {
    return finished(lockersOf(this.gateway, this, oids, mode));
  }

  *changeCatalog(changes: readonly CatalogChange[], mode: TableLockMode = "accessExclusive"): Task {
    yield* this.#lockChanged(changes, mode);
    this.#edits ??= new CatalogEdits((this.#base ??= this.gateway.catalog));
    this.#edits.add(this.command, changes);
  }

  *publishCatalog(changes: readonly CatalogChange[]): Task {
    yield* this.#lockChanged(changes, "shareUpdateExclusive");
    const courier = this.gateway.begin(this.options) as GatewayTransaction;
    courier.#edits = new CatalogEdits(this.gateway.catalog);
    courier.#edits.add(0, changes);
    yield* uninterruptibly(courier.commit());
    yield* uninterruptibly(this.#refresh(this.#statement!.firstCommand));
  }

  commit(): Task {
    if (
      this.hasWritten ||
      this.members.all.length > 0 ||
      this.members.doom ||
      this.stamps ||
      this.hasRefreshed
    )
      return this.#commit();
    this.#end();
    return FINISHED;
  }

  *#commit(): Task {
    const { members, gateway } = this;
    this.state = "committing";
    try {
      members.checkIntact();
      if (this.pipeline?.isEmpty === false)
        yield* new Access(this, this.#statement!, ++this.command, undefined).flushWrites();
      this.stamps?.checkStored();
      if (this.hasWritten) {
        this.#checkReadsAreOnRecord();
        const changes = this.hasChangedCatalog ? this.#edits!.changes : undefined;
        const { tableCache } = gateway;
        const { tally } = this;
        if (tally) tableCache?.beginCommit(tally);
        try {
          this.commitTimestamp = yield* gateway.coordinator.commit(this, changes);
        } finally {
          if (tally) tableCache?.endCommit(tally, this.commitTimestamp ?? gateway.clock.last);
        }
        gateway.clock.acknowledge(this.commitTimestamp);
        if (tally) gateway.noteCommitted(tally);
      } else {
        if (members.all.length > 0) yield* this.#unlockRows();
        // It may have seen commits whose own clients have not heard yet.
        if (this.hasRefreshed) yield* gateway.clock.publish(this.readTimestamp!);
      }
    } finally {
      this.#end();
    }
  }

  *rollback(): Task {
    this.#end();
  }

  noteRead(readMode: ReadMode, isLocked: boolean): void {
    if (readMode === "locked" && !this.#hasReadPessimistically) {
      this.#hasReadPessimistically = true;
      this.gateway.pessimisticReaders++;
    }
    if (!isLocked) this.#firstUnlockedRead = Math.min(this.#firstUnlockedRead, this.command);
    this.#firstRead = Math.min(this.#firstRead, this.command);
    if (readMode === "snapshot")
      this.#firstUnrecordedRead = Math.min(this.#firstUnrecordedRead, this.command);
  }

  isRunning(statement: Statement): boolean {
    return this.#statement === statement && this.state === "running";
  }

  noteWrite(): void {
    if (this.state === "ended") throw new Error("a transaction was written to after its end");
    this.#firstWrite = Math.min(this.#firstWrite, this.command);
  }

  pendingCommitTimestamp(): number {
    this.stamps ??= new CommitStamps(this, this.command);
    return PENDING_TIMESTAMP;
  }

  advisoryOwner(): LockOwner {
    return (this.#advisoryOwner ??= new LockOwner(sessionOwnerId(this.processId)));
  }

  validationAt(
    timestamp: number,
    beforeCommand: number,
    ownDelta: CatalogDelta | undefined,
    outcomeSlot: number | undefined,
  ): CommitRequest {
    const retiredIndexIds = this.gateway.catalogs.retiredSince(this.readTimestamp ?? timestamp, ownDelta);
    return {
      transaction: this.id,
      timestamp,
      beforeCommand,
      retiredIndexIds,
      exemptions: this.exemptions,
      outcomeSlot,
    };
  }

  /** Does what the isolation level asks for when a row lock was waited for, or its row is newer than the statement. */
  *resolveContention(contention: Exclude<Contention, "none">): Task {
    const statement = this.#statement!;
    if (contention === "waited" && this.readMode !== "recorded") return;
    if (this.options.isolation === "repeatable read") throw concurrentUpdate();
    if (!(yield* this.#refresh(statement.firstCommand)))
      throw contention === "newer" ? concurrentUpdate() : readsChanged();
    if (statement.hasRead) throw RERUN;
  }

  /** After waiting for an object or an advisory lock, a transaction should see what its holder did. */
  *catchUpAfterWait(mayRerun: boolean): Task {
    const statement = this.#statement;
    const { isolation } = this.options;
    if (!statement) return;
    if (statement.hasRead && !(mayRerun && isolation === "serializable")) {
      this.#isCatchUpDue = isolation === "serializable";
    } else if (yield* this.#refresh(statement.firstCommand)) {
      if (statement.hasRead) throw RERUN;
    } else if (isolation === "serializable" && this.members.all.some((member) => member.hasLocked)) {
      throw readsChanged();
    }
  }

  /** Takes a new timestamp if one is due. Gives a task if that cannot be done at once. */
  #moveForStatement(command: number): Task<unknown> | undefined {
    const { clock, catalogs } = this.gateway;
    const { staleness, isolation } = this.options;
    const isStrong = staleness.kind === "strong";
    if (this.readTimestamp !== undefined && !(isStrong && isolation === "read committed"))
      return this.#isCatchUpDue ? this.#refresh(command) : undefined;
    if (!isStrong) return this.#moveToThePast();
    const timestamp = Math.max(clock.snapshot, this.readTimestamp ?? 0);
    if (catalogs.obstacleAt(timestamp)) return this.#moveAfterCatalogCommits(timestamp);
    this.#moveTo(timestamp);
    return undefined;
  }

  *#moveToThePast(): Task {
    yield* this.#moveAfterCatalogCommits(yield* this.gateway.clock.timestampFor(this.options.staleness));
  }

  *#openStatementAfter(moving: Task<unknown>, command: number): Task<DataAccess> {
    yield* moving;
    return this.#openStatement(command);
  }

  #openStatement(command: number): DataAccess {
    this.#isCatchUpDue = false;
    this.#openStatements++;
    this.#statement = new Statement(command, this.readTimestamp!);
    return new Access(this, this.#statement, command, undefined);
  }

  /** `seen` is the catalog from before the lock was asked for. */
  *#finishLocking(oid: number, seen: Catalog, request: Lock | undefined): Task {
    if (request) yield* this.gateway.lockWaits.waitFor(request, this.options.lockTimeoutMs);
    if (seen.get(oid) !== this.gateway.catalog.get(oid)) yield* this.#rerunWithLatestCatalog();
    if (request) yield* this.catchUpAfterWait(true);
  }

  *#lockChanged(changes: readonly CatalogChange[], mode: TableLockMode): Task {
    for (const { oid, object } of changes) {
      yield* this.lockObject(oid, mode);
      if (!object) continue;
      const seen = this.#base ?? this.gateway.catalog;
      const request = this.#requestLock(lockNameOf(object), "accessExclusive");
      if (request) yield* this.gateway.lockWaits.waitFor(request, this.options.lockTimeoutMs);
      if (nameHasChangedHands(object, seen, this.gateway.catalog)) yield* this.#rerunWithLatestCatalog();
    }
  }

  #holds(name: LockName, mode: TableLockMode): boolean {
    const owner = this.#objectOwner;
    return owner !== undefined && this.gateway.objectLocks.holds(owner, name, TABLE_MODES[mode]);
  }

  /** Gives the request if it must wait. */
  #requestLock(name: LockName, modeName: TableLockMode): Lock | undefined {
    const { objectLocks } = this.gateway;
    const mode = TABLE_MODES[modeName];
    if (this.#holds(name, modeName)) return undefined;
    if (!this.#statement) this.gateway.active.add(this);
    const request = new Lock(
      objectLocks,
      (this.#objectOwner ??= new LockOwner(this.id)),
      mode,
      this.command,
      name,
    );
    return objectLocks.tryLock(request) ? undefined : request;
  }

  *#rerunWithLatestCatalog(): Task<never> {
    if (yield* this.#refresh(this.#statement?.firstCommand ?? Infinity)) throw RERUN;
    throw serializationFailure("a concurrent schema change");
  }

  /** Moves to the present, unless a command before `beforeCommand` has read something that would tell. */
  *#refresh(beforeCommand: number): Task<boolean> {
    const { isolation, staleness } = this.options;
    if (staleness.kind !== "strong") return false;
    const timestamp = this.gateway.clock.next();
    if (isolation !== "read committed" && this.#firstRead < beforeCommand) {
      this.members.checkIntact();
      if (this.#firstUnrecordedRead < beforeCommand || this.members.dropRestarted()) return false;
      if (this.#firstUnlockedRead < beforeCommand && !(yield* this.#readsHoldAt(timestamp, beforeCommand)))
        return false;
    }
    yield* this.#moveAfterCatalogCommits(timestamp);
    this.hasRefreshed = true;
    if (this.#statement?.firstCommand === beforeCommand) this.#statement.timestamp = timestamp;
    return true;
  }

  *#readsHoldAt(timestamp: number, beforeCommand: number): Task<boolean> {
    const request = this.validationAt(timestamp, beforeCommand, undefined, undefined);
    return !(yield* this.members.askEach((service) => service.validate(request))).includes(false);
  }

  *#moveAfterCatalogCommits(timestamp: number): Task {
    this.oldestTimestamp = Math.min(this.oldestTimestamp, timestamp);
    for (let obstacle; (obstacle = this.gateway.catalogs.obstacleAt(timestamp));) yield* wait(obstacle);
    this.#moveTo(timestamp);
  }

  #moveTo(timestamp: number): void {
    this.readTimestamp = timestamp;
    this.oldestTimestamp = Math.min(this.oldestTimestamp, timestamp);
    const base = this.gateway.catalogs.at(timestamp);
    if (base !== this.#base) this.#edits?.rebase(base);
    this.#base = base;
  }

  #undo(command: number, rerunThrough: number | undefined): Task {
    this.pipeline?.abandon(command);
    this.lockedRows?.forgetUpdates();
    this.#edits?.undo(command, this.#base!);
    if (this.stamps && this.stamps.firstCommand >= command) this.stamps = undefined;
    this.stamps?.undo(command);
    if (this.#firstWrite >= command) this.#firstWrite = Infinity;
    const request = { transaction: this.id, command, rerunThrough };
    return uninterruptibly(this.members.tellEach((service) => service.undo(request)));
  }

  #checkReadsAreOnRecord(): void {
    if (this.options.isolation !== "serializable") return;
    const group = this.members.dropRestarted();
    if (group !== undefined) throw groupRestarted(group);
    if (this.#firstUnrecordedRead !== Infinity)
      throw serializationFailure("a write after reads that were made as read-only");
  }

  *#unlockRows(): Task {
    const locked = this.members.all.filter((member) => member.hasLocked);
    if (locked.length === 0) return;
    const votes = yield* this.members.askEach((service) => service.unlock({ transaction: this.id }), locked);
    votes.forEach(accepts);
  }

  /** Nothing waits for the groups to hear: each hears before the session's next request. */
  #end(): void {
    if (this.state === "ended") return;
    this.state = "ended";
    if (this.#hasReadPessimistically) this.gateway.pessimisticReaders--;
    this.pipeline?.abandon(0);
    for (const { link, leader } of this.members.all) {
      if (link.leader !== leader || leader.local?.dropUnprepared(this.id)) continue;
      const request = leader.service.finish({ transaction: this.id, timestamp: undefined });
      this.gateway.background.start(unlessUnavailable(request));
    }
    if (this.members.all.length > 0) this.members.all.length = 0;
    this.#objectOwner?.release();
    this.#advisoryOwner?.release();
    this.footprint = undefined;
    if (this.#openStatements === 0) this.gateway.active.remove(this);
  }
}
