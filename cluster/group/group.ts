// One group as its node runs it: a store, the locks on its rows, and the transactions that are using them.
//
// Invariant: a group acts on one request of a transaction at a time, reads apart. The gateway sees to that
// in its own process, and `transport/serve.ts` does across a socket.
import type { Counters, FragmentCall, FragmentCaller } from "../../exec/engine.js";
import { runFragment } from "../../exec/fragment.js";
import type { Row } from "../../sql/core/value.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { prefixRange, type Key, type KeyRange } from "../../sql/data/key.js";
import { FINISHED, wait, waitUninterruptibly, type Task } from "../../sql/tasks/task.js";
import type { Damage, Duplicate, History, IndexSummary, Store, StoreCounters } from "../../storage/store.js";
import type { GroupLink, Router } from "../calls/router.js";
import { commitWriteFailed, transactionLost, Unavailable } from "../errors.js";
import { LockWaits, type WaitEdge } from "../locks/lock-waits.js";
import { Signal, type Runtime } from "../runtime.js";
import { ShardMap, type ShardMapUpdate } from "../shards/shard-map.js";
import { runChunk } from "./chunks.js";
import { Committer, hasLostReadLocks } from "./committer.js";
import { readAndLockRow, readRow } from "./lookups.js";
import { exportRows, type ExportedRows } from "./exporter.js";
import { checkMembership } from "./membership.js";
import { Participant } from "./participant.js";
import type * as protocol from "./protocol.js";
import type { GroupService, View, Vote } from "./protocol.js";
import { RangeMover } from "./range-mover.js";
import { Reader } from "./reader.js";
import { RowLocks } from "./row-locks.js";
import { RowWriter } from "./row-writer.js";
import { changedRangesOf, cutsOf, middleOf, sizeOf } from "./surveyor.js";
import { Visibility } from "./visibility.js";

type Request<Method extends keyof GroupService> = Parameters<GroupService[Method]>[0];

export interface GroupOptions {
  readonly id: number;
  readonly store: Store;
  readonly runtime: Runtime;
  /** Replicas have been told that nothing more will commit at or below it. */
  readonly safeTime?: number;
  readonly linkToPeer: (group: number) => GroupLink;
  /** Someone has waited for a lock long enough to suspect a deadlock. */
  readonly onLongWait: () => void;
}

export class Group implements GroupService, Router {
  readonly id: number;
  readonly store: Store;
  readonly runtime: Runtime;
  readonly visibility = new Visibility();
  readonly locks: RowLocks;
  shardMap = ShardMap.EMPTY;

  readonly #participants = new Map<number, Participant>();
  #isAbandoned = false;
  #runningReads: { count: number; ended: Signal | undefined } = { count: 0, ended: undefined };
  #earlierReads = Promise.resolve();
  readonly #writer: RowWriter;
  readonly #committer: Committer;
  readonly #mover: RangeMover;
  readonly #linkToSelf: GroupLink;
  readonly #linkToPeer: GroupOptions["linkToPeer"];
  /** Undefined until it has started. */
  #inDoubt: Set<number> | undefined;

  constructor({ id, store, runtime, safeTime = 0, linkToPeer, onLongWait }: GroupOptions) {
    this.id = id;
    this.store = store;
    this.runtime = runtime;
    this.visibility.raiseFloor(safeTime);
    this.locks = new RowLocks(new LockWaits(runtime, onLongWait), runtime.tuning?.escalationLocks);
    this.#writer = new RowWriter(store, this.locks);
    this.#committer = new Committer(store, this.visibility, runtime);
    this.#mover = new RangeMover(this);
    this.#linkToPeer = linkToPeer;
    const leader = { service: this, local: this };
    this.#linkToSelf = {
      id,
      leader,
      *reach() {
        return leader;
      },
    };
  }

  linkTo(group: number): GroupLink {
    return group === this.id ? this.#linkToSelf : this.#linkToPeer(group);
  }

  /** Runs a fragment over ranges that the group holds, and passes its batches through untouched. */
  run(
    view: View,
    caller: FragmentCaller,
    call: Pick<FragmentCall, "fragment" | "arguments">,
    ranges: readonly KeyRange[],
    feed: Batch | undefined,
    profile: Counters[] | undefined,
  ): Stream {
    return runFragment({
      fragment: call.fragment,
      arguments: call.arguments,
      ranges,
      reader: this.readerFor(view),
      caller,
      feed,
      profile,
    });
  }

  readerFor(view: View): Reader {
    const { readMode, transaction } = view;
    return new Reader(
      this,
      view,
      readMode === "snapshot" ? this.#participants.get(transaction) : this.#enlist(transaction),
    );
  }

  /** The usual case of `finish`, which never waits. False if the transaction has a prepare record to answer. */
  dropUnprepared(transaction: number): boolean {
    const participant = this.#participants.get(transaction);
    if (participant?.isLogged) return false;
    if (participant) this.#end(participant);
    return true;
  }

  /** Wakes all who wait here, for a group that is being closed. */
  abandon(): void {
    this.#isAbandoned = true;
    for (const participant of this.#participants.values()) {
      participant.writes = undefined;
      this.#end(participant);
    }
  }

  /** For a group whose store goes on to another, once no request is running. Prepared writes stay in the store. */
  dropTransactions(): void {
    for (const participant of this.#participants.values()) this.#end(participant);
    this.abandon();
  }

  /** Up to where a replica that has all the records so far may serve reads. Undefined while it is starting. */
  standing(): { safeTime: number; mapVersion: number } | undefined {
    if (this.#inDoubt?.size !== 0) return undefined;
    return { safeTime: this.visibility.safeTime, mapVersion: this.shardMap.version };
  }

  *start({ shardMap, floor, knownGroups }: Request<"start">): ReturnType<GroupService["start"]> {
    const lastTimestamp = Math.max(this.store.lastTimestamp, this.store.horizon, this.visibility.floor);
    const inDoubt = this.#committer.inDoubt();
    this.shardMap = ShardMap.EMPTY.apply(shardMap);
    this.visibility.raiseFloor(Math.max(floor, lastTimestamp));
    this.#inDoubt = new Set(inDoubt);
    yield* checkMembership(this.store, this.id, knownGroups);
    return { inDoubt, outcomes: this.#committer.outcomes(), lastTimestamp };
  }

  *updateShardMap(update: ShardMapUpdate): Task {
    const before = this.shardMap;
    this.shardMap = before.apply(update);
    const lost = update.keyspaces.flatMap(([keyspace, shards]) =>
      shards.filter(
        (shard) =>
          shard.group !== this.id &&
          before.shardsOverlapping(keyspace, [shard]).some((old) => old.group === this.id),
      ),
    );
    if (lost.length === 0) return;
    for (const participant of this.#participants.values()) (participant.lostShards ??= []).push(...lost);
  }

  /** A peer's read can arrive after its transaction's end, and leave a participant behind. */
  *collectGarbage({ horizon, holds, snapshot, lastTransaction, active }: Request<"collectGarbage">): Task {
    const running = new Set(active);
    this.visibility.raiseFloor(snapshot);
    for (const participant of this.#participants.values()) {
      const hasEnded = participant.id <= lastTransaction && !running.has(participant.id);
      if (hasEnded && !participant.writes && participant.preparedAt === undefined) this.#end(participant);
    }
    this.store.collectGarbage(horizon, holds);
  }

  runChunk(request: protocol.ChunkRequest): Task<protocol.ChunkReply> {
    return this.#serveRead(request, request.ranges, runChunk(this, request));
  }

  lookUp(request: protocol.LookupRequest): Task<Row | undefined> {
    return this.#serveRead(request, [prefixRange(request.key)], readRow(this, request, request.view));
  }

  lookUpAndLock(request: protocol.LockingLookupRequest): Task<protocol.LockingLookupReply> {
    return readAndLockRow(this, this.#enlist(request.view.transaction), request);
  }

  writeUnanswered(request: protocol.UnansweredWriteRequest): Task {
    this.#writer.writeAtOnce(this.#enlist(request.transaction), request);
    return FINISHED;
  }

  *confirm(): Task {}

  write(request: protocol.WriteRequest): Task<protocol.WriteReply> {
    return this.#writer.write(this.#enlist(request.view.transaction), request);
  }

  flush({ transaction }: Request<"flush">): Task<Duplicate | undefined> {
    return this.#writer.flush(this.#enlist(transaction));
  }

  lock(request: protocol.LockRequest): Task<protocol.LockReply> {
    return this.#writer.lock(this.#enlist(request.view.transaction), request);
  }

  *undo({ transaction, command, rerunThrough }: Request<"undo">): Task {
    const participant = this.#participants.get(transaction);
    participant?.writes?.rollbackTo(command);
    if (rerunThrough !== undefined) return participant?.reads.forget(command, rerunThrough);
    participant?.release(command);
    participant?.reads.noteLocksReleased();
  }

  validate(request: protocol.ValidateRequest): Task<boolean> {
    return this.#committer.validate(this.#enlist(request.transaction), request);
  }

  *reserve({ transaction, timestamp }: Request<"reserve">): Task<Vote> {
    return this.#committer.reserve(this.#enlist(transaction), timestamp);
  }

  *commit(request: protocol.CommitRequest): Task<Vote> {
    const participant = this.#enlist(request.transaction);
    const vote =
      participant.votedAt === request.timestamp ? "yes" : yield* this.#committer.vote(participant, request);
    if (vote !== "yes") return vote;
    const durable = this.#committer.commit(participant, request);
    this.#end(participant);
    try {
      yield* waitUninterruptibly(durable);
    } catch (error) {
      throw commitWriteFailed(error);
    }
    return vote;
  }

  *prepare(request: protocol.CommitRequest): Task<Vote> {
    const participant = this.#enlist(request.transaction);
    const vote = yield* this.#committer.vote(participant, request);
    if (vote !== "yes") return vote;
    if (participant.hasEnded) throw new Unavailable("the transaction has ended");
    participant.votedAt = request.timestamp;
    if (request.outcomeSlot !== undefined) return vote;
    this.#committer.logPrepared(participant);
    if (participant.hasLocked) yield* this.#committer.untilDurable();
    return vote;
  }

  *finish({ transaction, timestamp }: Request<"finish">): Task {
    const participant = this.#participants.get(transaction);
    let wasLogged: boolean;
    try {
      wasLogged = this.#committer.decide(transaction, timestamp);
    } finally {
      if (participant) this.#end(participant);
    }
    this.#inDoubt?.delete(transaction);
    if (wasLogged) yield* this.#committer.untilDurableInTime();
  }

  *unlock({ transaction }: Request<"unlock">): Task<Vote> {
    const participant = this.#enlist(transaction);
    this.#end(participant);
    yield* this.#committer.untilDurable();
    return hasLostReadLocks(participant) ? "shardMoved" : "yes";
  }

  *outcome({ outcomeSlot }: Request<"outcome">): Task<number | undefined> {
    return this.#committer.outcome(outcomeSlot);
  }

  waits(): Task<WaitEdge[]> {
    return this.locks.waits.waits();
  }

  breakDeadlock(request: Request<"breakDeadlock">): Task {
    return this.locks.waits.breakDeadlock(request);
  }

  *summaries({ indexIds }: Request<"summaries">): Task<[number, IndexSummary][]> {
    return (indexIds ?? this.store.indexIds()).flatMap((id) => {
      const summary = this.store.summary(id);
      return summary ? [[id, summary] as [number, IndexSummary]] : [];
    });
  }

  *counters(): Task<StoreCounters> {
    return this.store.counters;
  }

  *sizes({ ranges }: Request<"sizes">): Task<protocol.RangeSize[]> {
    return ranges.map((range) => sizeOf(this.store, range));
  }

  middle({ index, range }: Request<"middle">): Task<Row | undefined> {
    return middleOf(this.store, index, range);
  }

  cuts({ index, ranges, pieceRows }: Request<"cuts">): Task<Key[]> {
    return cutsOf(this.store, index, ranges, pieceRows);
  }

  *changedRanges(request: protocol.ChangesRequest): Task<KeyRange[]> {
    yield* this.visibility.settle(request.index.id, request.ranges, request.through);
    return yield* changedRangesOf(this.store, request);
  }

  *exportRows(request: Request<"exportRows">): Task<ExportedRows> {
    yield* this.visibility.settle(request.index.id, [request.range], request.through);
    return yield* exportRows(this.store, request);
  }

  *exportHistory({ index, range, after, through }: Request<"exportHistory">): Task<History> {
    yield* this.visibility.settle(index.id, [range], through);
    return yield* this.store.history(index, range, after, through);
  }

  *exportChanges(request: Request<"exportChanges">): ReturnType<GroupService["exportChanges"]> {
    yield* this.visibility.settle(request.index.id, [request.range], request.through);
    return yield* this.store.rowChanges(request);
  }

  verify(): Task<Damage[]> {
    return this.store.verify();
  }

  *beginImport(request: Request<"beginImport">): Task {
    yield* this.#untilReadsEnd();
    this.#mover.beginImport(request.move, request);
    yield* this.#committer.untilDurable();
  }

  importChunk({ move, chunk }: Request<"importChunk">): Task {
    return this.#mover.importChunk(move, chunk);
  }

  copyRange(request: Request<"copyRange">): Task {
    return this.#mover.copy(request);
  }

  *removeRange(request: protocol.IndexRange): Task {
    this.#mover.stopImporting();
    yield* this.#untilReadsEnd();
    this.#mover.remove(request);
    yield* this.#committer.untilDurable();
  }

  *#serveRead<T>(
    { mapVersion, fragment }: Pick<protocol.ChunkRequest, "mapVersion" | "fragment">,
    ranges: readonly KeyRange[],
    read: Task<T>,
  ): Task<T> {
    if (this.#inDoubt?.size !== 0) throw new Unavailable(`group ${this.id} is still starting`);
    if (
      this.shardMap.version < mapVersion ||
      !this.shardMap.isHeldBy(this.id, fragment.index.keyspace, ranges)
    )
      throw new Unavailable("the shard has moved");
    const reads = this.#runningReads;
    reads.count++;
    try {
      return yield* read;
    } finally {
      if (--reads.count === 0) reads.ended?.resolve();
    }
  }

  /** Waits for those that have begun by now. */
  *#untilReadsEnd(): Task {
    const reads = this.#runningReads;
    this.#runningReads = { count: 0, ended: undefined };
    const ended = reads.count > 0 ? (reads.ended = new Signal()).promise : undefined;
    this.#earlierReads = this.#earlierReads.then(() => ended);
    yield* wait(this.#earlierReads);
  }

  #enlist(transaction: number): Participant {
    // An empty participant in the place of a forgotten one would vote yes for writes that are gone.
    if (this.#isAbandoned) throw new Unavailable(`group ${this.id} has stopped`);
    let participant = this.#participants.get(transaction);
    if (!participant) this.#participants.set(transaction, (participant = new Participant(transaction)));
    return participant;
  }

  #end(participant: Participant): void {
    participant.hasEnded = true;
    this.#participants.delete(participant.id);
    // A Map's discarded tables keep their entries from being collected while young, with all that they refer to.
    participant.reads.clear();
    if (!participant.isLogged) participant.writes?.discard();
    participant.writes = undefined;
    if (participant.preparedAt !== undefined) this.visibility.setPrepared(participant, undefined);
    if (!participant.hasLocked) return;
    this.locks.waits.fail(transactionLost, participant);
    participant.release();
  }
}
