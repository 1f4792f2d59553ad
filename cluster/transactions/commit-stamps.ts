// Rows that are to hold their transaction's commit timestamp.
//
// Until the commit they hold a placeholder, and are locked and checked like any others. The commit reserves its
// timestamp in every group, which holds back all later reads there, and then replaces the rows. So the timestamp
// may be part of a key, even one that belongs in another shard.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { unsupported, type SqlError } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import { batchFromRows, pickRows, rowsOf, type Batch } from "../../sql/data/batch.js";
import { encodeKey } from "../../sql/data/key.js";
import { timestamptz } from "../../sql/datetime/types.js";
import type { Task } from "../../sql/tasks/task.js";
import type { WriteOperation } from "../../storage/store.js";
import { isLockRefusal, serializationFailure } from "../errors.js";
import type { View, WriteRequest } from "../group/protocol.js";
import { accepts, ask, type Member } from "./members.js";
import { routeRows } from "./row-routing.js";
import type { GatewayTransaction } from "./transaction.js";

/** 2285-01-01 00:00:00 UTC: later than any commit, and the same at every precision. */
export const PENDING_TIMESTAMP = (Date.UTC(2285, 0, 1) - Date.UTC(2000, 0, 1)) * 1000;

interface LoggedWrite {
  readonly command: number;
  readonly index: IndexLayout;
  readonly operation: WriteOperation;
  readonly row: Row;
}

const isPending = (index: IndexLayout, row: Row, position: number): boolean =>
  row[position] === PENDING_TIMESTAMP && index.columns[position].type === timestamptz;

const hasPending = (index: IndexLayout, row: Row): boolean =>
  row.some((_, position) => isPending(index, row, position));

const conflict = (): SqlError => serializationFailure("a lock on the key that the commit timestamp gives");

export class CommitStamps {
  #writes: LoggedWrite[] = [];
  readonly #indexIds = new Set<number>();

  constructor(
    private readonly transaction: GatewayTransaction,
    /** The first command that asked for the placeholder. */
    readonly firstCommand: number,
  ) {}

  noteWrite(index: IndexLayout, operation: WriteOperation, rows: Batch): void {
    if (!index.columns.some(({ type }) => type === timestamptz)) return;
    for (const row of rowsOf(rows)) {
      if (hasPending(index, row)) this.#indexIds.add(index.id);
      if (this.#indexIds.has(index.id))
        this.#writes.push({ command: this.transaction.command, index, operation, row });
    }
  }

  undo(fromCommand: number): void {
    this.#writes = this.#writes.filter(({ command }) => command < fromCommand);
  }

  checkStored(): void {
    if (this.#writes.length > 0) return;
    throw unsupported(
      "spandrel.pending_commit_timestamp() as anything but the whole value of a timestamptz column",
    );
  }

  /** Gives a timestamp that every member will accept, once the rows hold it. */
  *apply(): Task<number> {
    const { id, gateway, members } = this.transaction;
    for (;;) {
      const timestamp = gateway.clock.next();
      const replacements = yield* this.#routeReplacements(timestamp);
      const votes = yield* members.askEach((service) => service.reserve({ transaction: id, timestamp }));
      if (votes.filter(accepts).length < votes.length) continue;
      for (const [member, request] of replacements) yield* this.#write(member, request);
      const duplicates = yield* members.askEach((service) => service.flush({ transaction: id }));
      if (duplicates.some((duplicate) => duplicate)) throw conflict();
      return timestamp;
    }
  }

  #pendingRows(): Map<IndexLayout, Row[]> {
    const last = new Map(
      this.#writes.map((write) => [
        `${write.index.id}/${encodeKey(write.index, (at) => write.row[at])}`,
        write,
      ]),
    );
    const pending = [...last.values()].filter(
      ({ index, operation, row }) => operation !== "delete" && hasPending(index, row),
    );
    const byIndex = new Map(pending.map(({ index }): [IndexLayout, Row[]] => [index, []]));
    for (const { index, row } of pending) byIndex.get(index)!.push(row);
    return byIndex;
  }

  *#routeReplacements(timestamp: number): Task<[Member, WriteRequest][]> {
    const { transaction } = this;
    const command = ++transaction.command;
    // Whoever holds a lock may be waiting for the reservation, so this must not wait for them.
    const view: View = {
      transaction: transaction.id,
      timestamp,
      command,
      readMode: "snapshot",
      lockTimeoutMs: 1,
    };
    const requests: [Member, WriteRequest][] = [];
    for (const [index, pending] of this.#pendingRows()) {
      const stamped = pending.map((row) =>
        row.map((value, at) => (isPending(index, row, at) ? timestamp : value)),
      );
      for (const operation of ["delete", "insert"] as const) {
        const all = batchFromRows(operation === "delete" ? pending : stamped, index.columns.length);
        for (const { link, positions } of yield* routeRows(transaction, index, all)) {
          const member = transaction.members.enlist(link, yield* link.reach(), true);
          requests.push([
            member,
            { view, command, index, operation, rows: positions ? pickRows(all, positions) : all },
          ]);
        }
      }
    }
    return requests;
  }

  *#write(member: Member, request: WriteRequest): Task {
    try {
      const { duplicate } = yield* ask(member, member.leader.service.write(request));
      if (duplicate) throw conflict();
    } catch (error) {
      throw isLockRefusal(error) ? conflict() : error;
    }
  }
}
