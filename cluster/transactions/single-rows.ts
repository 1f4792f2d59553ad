// Reads and writes of one row by its key. Each costs one request at most, and those whose outcome is certain cost none
// of their own: the lock is taken with the read, the write follows unanswered, and the row is not fetched again.
import { RERUN, type FragmentCall, type ScanRequest, type ShardReader } from "../../exec/engine.js";
import { runFragment } from "../../exec/fragment.js";
import type { RowLockMode } from "../../planner/plan/plan.js";
import { HIDDEN_KEY_ID } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import { batchOfRow, rowAt, type Batch, type Stream } from "../../sql/data/batch.js";
import { encodeKey, type Key } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { WriteOperation } from "../../storage/store.js";
import type { GroupLink } from "../calls/router.js";
import { Unavailable } from "../errors.js";
import type { LockingLookupReply } from "../group/protocol.js";
import { shardHolding } from "../shards/shard-map.js";
import type { Access } from "./access.js";
import { LockedRows } from "./locked-rows.js";
import { ask, type Member } from "./members.js";
import { routeKeys } from "./row-routing.js";
import type { GatewayTransaction } from "./transaction.js";

/** Later ones are answered, so that they are paced and their locks can escalate. */
const MAX_UNANSWERED_INSERTS = 64;

/** The key's group, if it is up and no move is in the way. Only a `snapshot` visit passes a fence. */
function linkAtOnce(
  transaction: GatewayTransaction,
  index: IndexLayout,
  key: Key,
  visit: "snapshot" | "read" | "lock",
): GroupLink | undefined {
  const { gateway } = transaction;
  let link = gateway.soleGroup;
  if (!link) {
    const shard = shardHolding(gateway.shardMap.shardsOf(index.keyspace), key);
    if (visit !== "snapshot" && gateway.fence.tryEnter(transaction, [shard], visit === "lock"))
      return undefined;
    link = gateway.linkTo(shard.group);
  }
  return link.leader && link;
}

function memberAtOnce(transaction: GatewayTransaction, index: IndexLayout, key: Key): Member | undefined {
  const link = linkAtOnce(transaction, index, key, "lock");
  return link && transaction.members.enlist(link, link.leader!, true);
}

function* memberInTime(transaction: GatewayTransaction, index: IndexLayout, key: Key): Task<Member> {
  const [{ link }] = yield* routeKeys(transaction, index, [key]);
  return transaction.members.enlist(link, link.leader ?? (yield* link.reach()), true);
}

/** Whatever is in its way is left to the whole machinery of a call. */
export function* lookUp(access: Access, call: FragmentCall): Stream {
  const { view, mapVersion } = access;
  const { fragment } = call;
  const key = call.ranges[0].start;
  const link = linkAtOnce(
    access.transaction,
    fragment.index,
    key,
    view.readMode === "snapshot" ? "snapshot" : "read",
  );
  if (!link) return yield* access.distribute(call);
  const leader = link.leader!;
  access.enlist(link, leader);
  let row: Row | undefined;
  try {
    row = yield* leader.service.lookUp({ view, mapVersion, fragment, arguments: call.arguments, key });
  } catch (error) {
    if (error instanceof Unavailable) return yield* access.distribute(call);
    throw error;
  }
  access.accept(link, leader);
  if (row) yield batchOfRow(row);
}

class OneRowReader implements ShardReader {
  constructor(private readonly row: Row) {}

  *scan({ ranges, positions }: ScanRequest): Stream {
    if (ranges.length > 0) yield batchOfRow(positions.map((position) => this.row[position]));
  }
}

/** For a row that the transaction has just updated. The update's own read of it is on record, and covers this one. */
export function lookUpWritten(access: Access, call: FragmentCall, row: Row): Stream {
  const { fragment, ranges } = call;
  access.transaction.members.checkIntact();
  const reader = new OneRowReader(row);
  return runFragment({ fragment, arguments: call.arguments, ranges, reader, caller: access });
}

export function* lookUpAndLock(access: Access, call: FragmentCall, mode: RowLockMode): Stream {
  const { transaction } = access;
  const { fragment } = call;
  const { index } = fragment;
  const key = call.ranges[0].start;
  const member = memberAtOnce(transaction, index, key) ?? (yield* memberInTime(transaction, index, key));
  const { view, mapVersion } = access;
  const { command } = transaction;
  const request = { view, mapVersion, fragment, arguments: call.arguments, key, command, mode };
  let reply: LockingLookupReply;
  let isLocked = false;
  try {
    reply = yield* ask(member, member.leader.service.lookUpAndLock(request));
    access.accept(member.link, member.leader);
    if (reply.lock !== "none" && reply.lock !== "notTaken") yield* catchUp(transaction, reply.lock);
    isLocked = reply.lock !== "notTaken";
  } finally {
    access.noteRead(isLocked);
  }
  if (isLocked) (transaction.lockedRows ??= new LockedRows()).add(index, key, mode, access.timestamp, member);
  if (reply.row) yield batchOfRow(reply.row);
}

/** The statement goes on from the later timestamp only if nothing that it has done so far would differ there. */
function* catchUp(transaction: GatewayTransaction, lock: "waited" | "newer" | "newerAndFailed"): Task {
  const { catalog } = transaction;
  yield* transaction.resolveContention(lock === "waited" ? lock : "newer");
  if (lock === "newerAndFailed" || transaction.catalog !== catalog) throw RERUN;
}

/** A hidden key is never used twice, and only a pessimistic read locks one before it exists. */
function mayInsertUnanswered(transaction: GatewayTransaction, { columns, key }: IndexLayout): boolean {
  return (
    columns[key[0].position].id === HIDDEN_KEY_ID &&
    transaction.gateway.pessimisticReaders === 0 &&
    transaction.unansweredInserts++ < MAX_UNANSWERED_INSERTS
  );
}

/** Undefined unless the write of this one row can neither wait nor fail. No other write may be under way. */
export function writeUnanswered(
  access: Access,
  index: IndexLayout,
  operation: WriteOperation,
  rows: Batch,
): Task | undefined {
  const { transaction } = access;
  const { id, command, lockedRows, members } = transaction;
  if (operation === "insert" ? !mayInsertUnanswered(transaction, index) : !lockedRows) return undefined;
  const row = rowAt(rows, 0);
  const key = encodeKey(index, (position) => row[position]);
  const mode = operation === "update" ? "noKeyUpdate" : "update";
  const locked = operation === "insert" ? undefined : lockedRows!.find(index, key, mode, access.timestamp);
  const member = operation === "insert" ? memberAtOnce(transaction, index, key) : locked?.member;
  if (!member) return undefined;
  members.checkIntact();
  if (locked) lockedRows!.noteWrite(locked, operation === "update" ? { index, row, command } : undefined);
  member.hasUnconfirmedWrites = true;
  access.statement.writesSent++;
  return member.leader.service.writeUnanswered({ transaction: id, command, index, operation, key, row });
}
