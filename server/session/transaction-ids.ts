// Transaction ids. Nothing in the engine needs one, so a transaction gets its id when SQL first asks for it.
//
// Invariant: ids only grow, across restarts too, and a snapshot calls a transaction ended only if it was rolled back
// or its commit is visible at the snapshot's timestamp. So `id < pg_snapshot_xmin(…)` is safe for reading an outbox.

import type { Transaction } from "../../exec/engine.js";
import { statementOf } from "../../exec/session.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { scalar } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Integer } from "../../sql/core/value.js";
import { int8 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import {
  formatSnapshot,
  pgSnapshot,
  txidSnapshot,
  xid8,
  type Snapshot,
} from "../../sql/types/transaction-ids.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import type { Instance } from "./instance.js";
import { sessionIn } from "./session-in.js";
import type { Session } from "./session.js";

const KEPT_OUTCOMES = 16384;

interface Holder {
  readonly id: number;
  readonly session: Session;
  readonly blockStart: number;
}

class TransactionIds {
  #latest: number | undefined;
  readonly #running = new Map<Transaction, Holder>();
  /** By id: the timestamp from which its work is visible, or null if it was rolled back. */
  readonly #outcomes = new Map<number, number | null>();
  readonly #committed = new WeakSet<Transaction>();
  #latestForgottenCommit = 0;

  idOf({ block }: Session): number | undefined {
    return this.#running.get(block.transaction)?.id;
  }

  assign(session: Session): number {
    const known = this.idOf(session);
    if (known !== undefined) return known;
    this.#settle();
    const { block, engine } = session;
    const { transaction } = block;
    const id = (this.#latest = engine.allocateHiddenKeys(1));
    this.#running.set(transaction, { id, session, blockStart: block.startedAt });
    block.onCommit(() => this.#committed.add(transaction));
    return id;
  }

  /** Notes the outcomes of those that have ended. A block lets go of its transaction a little before that commits. */
  #settle(): void {
    for (const [transaction, { id, session, blockStart }] of this.#running) {
      const { status, begun, startedAt } = session.block;
      if (begun ? begun === transaction : status === "implicit" && startedAt === blockStart) continue;
      this.#running.delete(transaction);
      this.#outcomes.set(id, transaction.commitTimestamp ?? (this.#committed.has(transaction) ? 0 : null));
    }
    for (const [id, timestamp] of this.#outcomes) {
      if (this.#outcomes.size <= KEPT_OUTCOMES) break;
      this.#outcomes.delete(id);
      this.#latestForgottenCommit = Math.max(this.#latestForgottenCommit, timestamp ?? 0);
    }
  }

  #next({ engine }: Session): number {
    return (this.#latest ??= engine.allocateHiddenKeys(1)) + 1;
  }

  snapshot(session: Session, timestamp: number): Snapshot {
    this.#settle();
    if (timestamp < this.#latestForgottenCommit)
      throw new SqlError(SqlState.snapshotTooOld, "snapshot too old to say which transactions had ended");
    const unseen = [...this.#running.values()].map(({ id }) => id);
    for (const [id, committedAt] of this.#outcomes)
      if (committedAt !== null && committedAt > timestamp) unseen.push(id);
    unseen.sort((a, b) => a - b);
    const xmax = this.#next(session);
    return { xmin: unseen[0] ?? xmax, xmax, running: unseen };
  }

  /** Null for one that ended long ago. */
  status(session: Session, id: number): string | null {
    if (id >= this.#next(session)) throw invalidParameter(`transaction ID ${id} is in the future`);
    this.#settle();
    if ([...this.#running.values()].some((holder) => holder.id === id)) return "in progress";
    if (!this.#outcomes.has(id)) return null;
    return this.#outcomes.get(id) === null ? "aborted" : "committed";
  }
}

const byInstance = new WeakMap<Instance, TransactionIds>();

function idsOf(environment: Environment): TransactionIds {
  const { instance } = sessionIn(environment);
  if (!byInstance.has(instance)) byInstance.set(instance, new TransactionIds());
  return byInstance.get(instance)!;
}

/** Each node knows the outcomes of its own transactions only. */
function allIdsOf(environment: Environment, name: string): TransactionIds {
  if (sessionIn(environment).instance.neighbours)
    throw unsupported(`${name}() on a cluster of several machines`);
  return idsOf(environment);
}

const TRAITS = { volatility: "stable", needsSession: true } as const;

function defineFunctions(
  names: { current: string; snapshot: string; status: string },
  id: SqlType<Integer>,
  snapshot: SqlType<string>,
): void {
  scalar({
    ...TRAITS,
    name: names.current,
    args: [],
    returns: id,
    run() {
      return idsOf(this).assign(sessionIn(this));
    },
  });
  scalar({
    ...TRAITS,
    name: `${names.current}_if_assigned`,
    args: [],
    returns: id,
    run() {
      const session = sessionIn(this);
      return session.transaction.hasWritten
        ? idsOf(this).assign(session)
        : (idsOf(this).idOf(session) ?? null);
    },
  });
  scalar({
    ...TRAITS,
    name: names.snapshot,
    args: [],
    returns: snapshot,
    run() {
      return formatSnapshot(
        allIdsOf(this, names.snapshot).snapshot(sessionIn(this), statementOf(this).access.timestamp),
      );
    },
  });
  scalar({
    ...TRAITS,
    name: names.status,
    args: [id],
    returns: text,
    volatility: "volatile",
    run(asked) {
      return allIdsOf(this, names.status).status(sessionIn(this), Number(asked));
    },
  });
}

defineFunctions(
  { current: "pg_current_xact_id", snapshot: "pg_current_snapshot", status: "pg_xact_status" },
  xid8,
  pgSnapshot,
);
defineFunctions(
  { current: "txid_current", snapshot: "txid_current_snapshot", status: "txid_status" },
  int8,
  txidSnapshot,
);
