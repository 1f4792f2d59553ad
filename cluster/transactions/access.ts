// One statement's reads, writes and row locks, sent to the groups that hold the keys.
import {
  DuplicateKey,
  RERUN,
  type DataAccess,
  type FragmentCall,
  type KeyLockMode,
  type ShardReader,
} from "../../exec/engine.js";
import type { LockWaitPolicy, RowLockMode } from "../../planner/plan/plan.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import { pickRows, type Batch, type Stream } from "../../sql/data/batch.js";
import type { Key, KeyRange } from "../../sql/data/key.js";
import { FINISHED, type Task } from "../../sql/tasks/task.js";
import type { WriteOperation } from "../../storage/store.js";
import { DistributedCall, type CallOrigin } from "../calls/distributed-call.js";
import { callsOtherShards } from "../calls/fragment-shape.js";
import type { GroupLink, Leader, ReplicaChooser } from "../calls/router.js";
import { inParallel } from "../concurrency.js";
import type { Contention, LockReply, ReadMode, View, WriteReply } from "../group/protocol.js";
import { changedRanges } from "../shards/surveys.js";
import { WriteTally } from "../statistics.js";
import type { LockedRow } from "./locked-rows.js";
import { ask, type Member } from "./members.js";
import { routeKeys, routeRows, type Destination } from "./row-routing.js";
import { lookUp, lookUpAndLock, lookUpWritten, writeUnanswered } from "./single-rows.js";
import { exemptFromValidation } from "./skip-locked.js";
import type { GatewayTransaction } from "./transaction.js";
import { WritePipeline } from "./write-pipeline.js";

/** What a statement's views share. */
export class Statement {
  hasRead = false;
  /** Requests to other processes, and those of them that met a newer row and so wrote nothing. */
  writesSent = 0;
  writesRefused = 0;
  /** The ids of the indexes that have bulk writes not yet flushed. */
  unflushed: Set<number> | undefined = undefined;

  constructor(
    readonly firstCommand: number,
    public timestamp: number,
  ) {}
}

function worstOf(replies: readonly { readonly contention: Contention }[]): Contention {
  let worst: Contention = "none";
  for (const { contention } of replies) if (contention !== "none" && worst !== "newer") worst = contention;
  return worst;
}

/** Tells the views of one statement apart. */
export interface AccessPosition {
  readonly command: number;
  readonly latest: number | undefined;
  readonly advancedTo: number;
}

export class Access implements DataAccess, CallOrigin {
  readonly transaction: GatewayTransaction;
  readonly statement: Statement;
  readonly #command: number;
  /** Set in a view of all that has been committed. What it reads is kept from changing by locks, and is not recorded. */
  readonly #latest: number | undefined;
  /** How far a nested command has moved past its statement's timestamp. */
  readonly #advancedTo: number;
  readonly isNested: boolean;
  #isOpen: boolean;

  constructor(
    transaction: GatewayTransaction,
    statement: Statement,
    command: number,
    latest: number | undefined,
    advancedTo = 0,
  ) {
    this.transaction = transaction;
    this.statement = statement;
    this.#command = command;
    this.#latest = latest;
    this.#advancedTo = advancedTo;
    this.isNested = command !== statement.firstCommand;
    this.#isOpen = !this.isNested;
  }

  get timestamp(): number {
    return Math.max(this.statement.timestamp, this.#latest ?? 0, this.#advancedTo);
  }

  get position(): AccessPosition {
    return { command: this.#command, latest: this.#latest, advancedTo: this.#advancedTo };
  }

  get view(): View {
    const transaction = this.transaction;
    return {
      transaction: transaction.id,
      timestamp: this.timestamp,
      command: this.#command,
      readMode: this.#readMode,
      lockTimeoutMs: transaction.options.lockTimeoutMs,
    };
  }

  get mapVersion(): number {
    return this.transaction.gateway.shardMap.version;
  }

  get replicas(): ReplicaChooser | undefined {
    const { gateway, isDetached } = this.transaction;
    return isDetached && this.#readMode === "snapshot" ? gateway.replication?.reads : undefined;
  }

  get #readMode(): ReadMode {
    return this.#latest === undefined ? this.transaction.readMode : "snapshot";
  }

  enlist(link: GroupLink, leader: Leader): void {
    const readMode = this.#readMode;
    if (readMode === "snapshot") this.transaction.members.checkIntact();
    else this.transaction.members.enlist(link, leader, readMode === "locked");
  }

  accept(link: GroupLink, leader: Leader): void {
    this.transaction.members.checkIntact();
    if (this.#readMode === "recorded") this.transaction.members.noteRead(link, leader);
  }

  noteRead(isLocked: boolean): void {
    this.statement.hasRead = true;
    if (this.#latest === undefined) this.transaction.noteRead(this.#readMode, isLocked);
  }

  call(call: FragmentCall): Stream {
    const { lookup, fragment, ranges } = call;
    if (lookup?.lock && this.#mayLockWhileReading) return lookUpAndLock(this, call, lookup.lock);
    const locked = lookup && this.#lockedRow(fragment.index, ranges[0].start, "share");
    this.noteRead(locked !== undefined);
    const update = locked?.update;
    if (update?.index === fragment.index && update.command < this.#command)
      return lookUpWritten(this, call, update.row);
    const link = this.transaction.gateway.soleGroup;
    const leader = link?.leader;
    if (leader?.local && !call.profile && !call.feed && !call.hashPartitions && ranges.length > 0) {
      this.#enlistReader(link!, leader);
      return leader.local.run(this.view, this, call, ranges, undefined, undefined);
    }
    if (lookup) return lookUp(this, call);
    const { tableCache, clock } = this.transaction.gateway;
    const isSnapshot =
      this.#readMode === "snapshot" && !this.transaction.hasWritten && this.timestamp <= clock.last;
    return tableCache && isSnapshot
      ? tableCache.read(call, this.timestamp, () => this.distribute(call))
      : this.distribute(call);
  }

  *distribute(call: FragmentCall): Stream {
    const { id, gateway, members } = this.transaction;
    if (callsOtherShards(call.fragment)) yield* members.confirmWrites(id);
    if (!gateway.soleGroup && this.#readMode !== "snapshot") {
      yield* gateway.fence.enterRanges(this.transaction, call.fragment.index.keyspace, call.ranges);
      if (callsOtherShards(call.fragment)) {
        gateway.fence.enterAnywhere(this.transaction);
        for (const link of gateway.groups) this.#enlistReader(link, link.leader ?? (yield* link.reach()));
      }
    }
    yield* new DistributedCall(gateway, this, call).run();
  }

  soleReader(): ShardReader | undefined {
    const link = this.transaction.gateway.soleGroup;
    const leader = link?.leader;
    if (!leader?.local) return undefined;
    this.noteRead(false);
    this.#enlistReader(link!, leader);
    return leader.local.readerFor(this.view);
  }

  write(index: IndexLayout, operation: WriteOperation, rows: Batch): Task {
    if (rows.count === 0) return FINISHED;
    const transaction = this.transaction;
    transaction.noteWrite();
    transaction.stamps?.noteWrite(index, operation, rows);
    (transaction.tally ??= new WriteTally()).add(index, operation, rows.count);
    const sent =
      rows.count === 1 && !this.#hasWritesUnderWay && writeUnanswered(this, index, operation, rows);
    if (sent) return sent;
    transaction.lockedRows?.forgetUpdates(index.id);
    const sole = this.#soleMember();
    return sole ? this.#writeInProcess(sole, index, operation, rows) : this.#send(index, operation, rows);
  }

  flushWrites(): Task {
    return this.#hasWritesUnderWay ? this.#flush() : FINISHED;
  }

  *#flush(): Task {
    if (this.transaction.pipeline) yield* this.#drain();
    if (!this.statement.unflushed) return;
    this.statement.unflushed = undefined;
    const { id, members } = this.transaction;
    const unflushed = members.all.filter((member) => member.needsFlush);
    for (const member of unflushed) member.needsFlush = false;
    const duplicates = yield* members.askEach((service) => service.flush({ transaction: id }), unflushed);
    const duplicate = duplicates.find((found) => found);
    if (duplicate) throw new DuplicateKey(duplicate.index, duplicate.row);
  }

  *lockRows(
    index: IndexLayout,
    keys: readonly Key[],
    mode: RowLockMode,
    waitPolicy: LockWaitPolicy,
  ): Task<readonly boolean[]> {
    if (keys.length === 1 && waitPolicy === "wait" && this.#lockedRow(index, keys[0], mode)) return [true];
    if (waitPolicy === "skipLocked")
      exemptFromValidation(this.transaction, this.statement.firstCommand, index);
    const { contention, locked } = yield* this.#lock(index, keys, mode, waitPolicy, false);
    if (contention === "newer") throw RERUN;
    return locked;
  }

  *lockLatest(
    index: IndexLayout,
    keys: readonly Key[],
    mode: KeyLockMode,
  ): Task<readonly (Row | undefined)[]> {
    if (this.transaction.pipeline) yield* this.#drain();
    if (this.statement.unflushed?.has(index.id)) yield* this.flushWrites();
    return (yield* this.#lock(index, keys, mode, "wait", true)).rows;
  }

  meetNewerRow(): Task {
    return this.transaction.resolveContention("newer");
  }

  *nextCommand(latest: boolean): Task<DataAccess> {
    const transaction = this.transaction;
    if (this.#hasWritesUnderWay) yield* this.#flush();
    const timestamp = latest ? transaction.gateway.clock.next() : this.#latest;
    const advancedTo = Math.max(this.#advancedTo, transaction.nestedTimestamp());
    return new Access(transaction, this.statement, ++transaction.command, timestamp, advancedTo);
  }

  changedSince(earlier: DataAccess, index: IndexLayout): Task<KeyRange[]> {
    return changedRanges(this.transaction.gateway, index, earlier.timestamp, this.timestamp);
  }

  close(): void {
    if (this.#isOpen) this.transaction.closeStatement();
    this.#isOpen = false;
  }

  get #hasWritesUnderWay(): boolean {
    return this.statement.unflushed !== undefined || this.transaction.pipeline?.isEmpty === false;
  }

  /** Only the running statement's view can move forward, and a pessimistic read takes a lock of its own. */
  get #mayLockWhileReading(): boolean {
    return (
      this.#latest === undefined &&
      this.#readMode !== "locked" &&
      this.transaction.isRunning(this.statement) &&
      !this.#hasWritesUnderWay
    );
  }

  #lockedRow(index: IndexLayout, key: Key, mode: RowLockMode): LockedRow | undefined {
    return this.transaction.lockedRows?.find(index, key, mode, this.timestamp);
  }

  *#writeInProcess(member: Member, index: IndexLayout, operation: WriteOperation, rows: Batch): Task {
    const reply = yield* this.#writeAt(member, index, operation, rows);
    if (reply.contention !== "none" || reply.duplicate) yield* this.#settle([reply]);
  }

  /** For a group whose part in a read the gateway does not see. */
  #enlistReader(link: GroupLink, leader: Leader): void {
    this.enlist(link, leader);
    this.accept(link, leader);
  }

  /** With one group in this process there is nothing to route, to wait for, or to lose on the way. */
  #soleMember(): Member | undefined {
    const link = this.transaction.gateway.soleGroup;
    return link?.leader?.local && this.transaction.members.enlist(link, link.leader, true);
  }

  *#requestsTo<T>(
    destinations: readonly Destination[],
    request: (member: Member, at: Destination) => Task<T>,
  ): Task<Task<T>[]> {
    const { members } = this.transaction;
    const requests: Task<T>[] = [];
    for (const destination of destinations) {
      members.checkIntact();
      const { link } = destination;
      const member = members.enlist(link, link.leader ?? (yield* link.reach()), true);
      requests.push(ask(member, request(member, destination)));
    }
    return requests;
  }

  *#writeAt(member: Member, index: IndexLayout, operation: WriteOperation, rows: Batch): Task<WriteReply> {
    const { command } = this.transaction;
    const reply = yield* member.leader.service.write({ view: this.view, command, index, operation, rows });
    if (reply.contention === "newer" && operation !== "insert") this.statement.writesRefused++;
    if (reply.needsFlush) {
      member.needsFlush = true;
      (this.statement.unflushed ??= new Set()).add(index.id);
    }
    return reply;
  }

  *#send(index: IndexLayout, operation: WriteOperation, rows: Batch): Task {
    const transaction = this.transaction;
    const pipeline = (transaction.pipeline ??= new WritePipeline());
    const destinations = yield* routeRows(transaction, index, rows);
    const link = destinations.length === 1 ? destinations[0].link : undefined;
    const shape = { command: transaction.command, index, operation, rowCount: rows.count, link };
    while (pipeline.holdsBack(shape)) yield* pipeline.settleOldest((replies) => this.#settle(replies));
    const requests = yield* this.#requestsTo(destinations, (member, { positions }) =>
      this.#writeAt(member, index, operation, positions ? pickRows(rows, positions) : rows),
    );
    this.statement.writesSent += requests.length;
    pipeline.send(shape, inParallel(requests));
  }

  *#drain(): Task {
    const pipeline = this.transaction.pipeline!;
    while (!pipeline.isEmpty) yield* pipeline.settleOldest((replies) => this.#settle(replies));
  }

  *#settle(replies: readonly WriteReply[]): Task {
    const contention = worstOf(replies);
    const duplicate = replies.find((reply) => reply.duplicate)?.duplicate;
    // A duplicate is one at every level, but SERIALIZABLE may not report it to a transaction that read its absence.
    if (contention !== "none" && (!duplicate || this.#readMode === "recorded"))
      yield* this.transaction.resolveContention(contention);
    if (duplicate) throw new DuplicateKey(duplicate.index, duplicate.row);
    if (contention === "newer") throw RERUN;
  }

  *#lock(
    index: IndexLayout,
    keys: readonly Key[],
    mode: KeyLockMode,
    waitPolicy: LockWaitPolicy,
    wantsRows: boolean,
  ): Task<LockReply> {
    const { command } = this.transaction;
    const isRepeatableRead = this.transaction.options.isolation === "repeatable read";
    const lockAt = ({ leader }: Member, some: readonly Key[]): Task<LockReply> =>
      leader.service.lock({
        view: this.view,
        command,
        index,
        keys: some,
        mode,
        waitPolicy,
        wantsRows,
        isRepeatableRead,
      });
    const sole = this.#soleMember();
    const reply = yield* sole ? lockAt(sole, keys) : this.#lockAcrossGroups(index, keys, lockAt);
    if (reply.contention !== "none") yield* this.transaction.resolveContention(reply.contention);
    return reply;
  }

  *#lockAcrossGroups(
    index: IndexLayout,
    keys: readonly Key[],
    lockAt: (member: Member, keys: readonly Key[]) => Task<LockReply>,
  ): Task<LockReply> {
    if (this.transaction.pipeline) yield* this.#drain();
    const destinations = yield* routeKeys(this.transaction, index, keys);
    const requests = yield* this.#requestsTo(destinations, (member, { positions }) =>
      lockAt(member, positions?.map((position) => keys[position]) ?? keys),
    );
    const replies = yield* inParallel(requests);
    if (replies.length === 1) return replies[0];
    const locked = new Array<boolean>(keys.length);
    const rows = new Array<Row | undefined>(keys.length);
    destinations.forEach(({ positions }, n) =>
      positions!.forEach((position, within) => {
        locked[position] = replies[n].locked[within];
        rows[position] = replies[n].rows[within];
      }),
    );
    return { contention: worstOf(replies), locked, rows };
  }
}
