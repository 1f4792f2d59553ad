// A session's transaction as its client sees it: implicit or explicit, its modes, savepoints and failure.
//
// Invariant: whatever a rollback must take back, apart from the engine's data, is in one undo log. Savepoints,
// reruns and rollbacks all unwind that log, so none of them can forget a kind of change.
import { runOnCommitActions } from "../../exec/ddl/temporary.js";
import type { DataAccess, Transaction, TransactionOptions } from "../../exec/engine.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { FINISHED, type Task } from "../../sql/tasks/task.js";
import { FatalError } from "../errors.js";
import type { TransactionModes } from "../settings/values.js";
import { DeferredChecks } from "./deferred.js";
import { runStatement } from "./run-statement.js";
import type { Session } from "./session.js";

/** `implicit` lasts to the end of a simple query, or to the next Sync. `failed` waits for a ROLLBACK. */
export type TransactionStatus = "idle" | "implicit" | "explicit" | "failed";

interface Savepoint {
  readonly name: string;
  readonly modes: TransactionModes;
  readonly undoLength: number;
  /** Undefined until the engine's transaction has begun. */
  inEngine: number | undefined;
}

const activeTransaction = (message: string): SqlError => new SqlError(SqlState.activeSqlTransaction, message);

export class TransactionBlock {
  status: TransactionStatus = "idle";
  /** Whether other statements share the implicit transaction. */
  isShared = false;
  /** Whether the implicit transaction is known to end after the running statement. */
  isEnding = false;
  /** Whether the client fetches the running statement's rows a page at a time. */
  isPaged = false;
  /** Set while a statement that can still be rerun is at work. */
  runningAccess: DataAccess | undefined;
  startedAt = 0;
  lastCommitTimestamp: number | undefined;

  readonly #session: Session;
  #modes: TransactionModes | undefined;
  /** Begins with the first statement that needs data. */
  #transaction: Transaction | undefined;
  #options: TransactionOptions | undefined;
  #lastReadTimestamp: number | undefined;
  #statementCount = 0;
  /** Whether this transaction was taken for a lone query, and whether such a guess has ever been wrong. */
  #guess: "none" | "made" | "wrong" = "none";
  #lastAge: number | undefined;
  /** Set when this is another attempt at a transaction that failed. */
  #retry: { readonly age: number | undefined; readonly pessimistic: boolean } | undefined;
  readonly #undo: (() => void)[] = [];
  readonly #afterCommit: (() => void)[] = [];
  readonly #savepoints: Savepoint[] = [];
  #deferred: DeferredChecks | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  get modes(): TransactionModes {
    return this.#modes ?? this.#session.settings.current.defaultModes;
  }

  get begun(): Transaction | undefined {
    return this.#transaction;
  }

  get transaction(): Transaction {
    return this.#transaction ?? this.#beginInEngine();
  }

  get hasChangedCatalog(): boolean {
    return this.#transaction?.hasChangedCatalog ?? false;
  }

  get readsThePast(): boolean {
    return (this.#options ?? this.#session.settings.current).staleness.kind !== "strong";
  }

  get readTimestamp(): number | undefined {
    return this.#transaction?.readTimestamp ?? this.#lastReadTimestamp;
  }

  get deferred(): DeferredChecks {
    return (this.#deferred ??= new DeferredChecks((undo) => this.onRollback(undo), this.#session));
  }

  /** Every statement is in a transaction. This opens an implicit one if there is none. */
  open(): void {
    if (this.status !== "idle") return;
    const { settings, statementStart } = this.#session;
    this.status = "implicit";
    this.startedAt = statementStart;
    this.#modes = settings.current.defaultModes;
    if (settings.current.transactionTimeoutMs > 0) this.#startTimer(settings.current.transactionTimeoutMs);
  }

  #startTimer(timeoutMs: number): void {
    const error = new FatalError(
      SqlState.transactionTimeout,
      "terminating connection due to transaction timeout",
    );
    this.#timer = setTimeout(() => this.#session.client.close(error), timeoutMs);
  }

  expectUsable(): void {
    if (this.status !== "failed") return;
    throw new SqlError(
      SqlState.inFailedSqlTransaction,
      "current transaction is aborted, commands ignored until end of transaction block",
    );
  }

  #beginInEngine(): Transaction {
    const { engine, processId, settings } = this.#session;
    const { readLockMode, staleness, lockTimeoutMs } = settings.current;
    if (
      this.status === "explicit" &&
      (staleness.kind === "maxStaleness" || staleness.kind === "minReadTimestamp")
    ) {
      throw activeTransaction("bounded staleness cannot be used inside a transaction block");
    }
    const { isolation, readOnly } = this.modes;
    this.#options = {
      processId,
      isolation: isolation === "read uncommitted" ? "read committed" : isolation,
      readLockMode,
      staleness,
      lockTimeoutMs,
      readOnly: readOnly && this.#savepoints.length === 0 && !this.#session.hasTemporarySchema,
      age: this.#retry?.age,
    };
    const transaction = (this.#transaction = engine.begin(this.#options));
    for (const savepoint of this.#savepoints) savepoint.inEngine = transaction.savepoint();
    return transaction;
  }

  startStatement(): Task<DataAccess> {
    const { transaction } = this;
    const { lockTimeoutMs, readLockMode } = this.#session.settings.current;
    this.#options!.lockTimeoutMs = lockTimeoutMs;
    this.#options!.readLockMode = this.#retry?.pessimistic ? "pessimistic" : readLockMode;
    if (this.#guess === "made") {
      this.#guess = "wrong";
      this.#options!.readOnly = false;
    }
    this.#statementCount++;
    return transaction.startStatement();
  }

  startNestedStatement(outer: DataAccess): Task<DataAccess> {
    this.#statementCount++;
    return outer.nextCommand(false);
  }

  /**
   * Called before a statement that neither writes nor locks. If it is the only one, its reads need no record.
   *
   * A paged query has no Sync behind it yet, but is nearly always alone. Where a record would tie it to a gateway that
   * can die, it is taken to be. If a write does follow, that fails as a conflict does, and the session guesses no more.
   */
  willOnlyRead(): void {
    const options = this.#options!;
    if (this.isShared || this.status !== "implicit" || this.#statementCount !== 1 || options.readOnly) return;
    if (this.isEnding) options.readOnly = true;
    else if (this.isPaged && this.#guess === "none" && this.#session.engine.outlivesGateway) {
      this.#guess = "made";
      options.readOnly = true;
    }
  }

  expectNoQueryYet(what: string): void {
    if (this.#transaction) throw activeTransaction(`${what} must be set before any query`);
  }

  setModes(changes: Partial<TransactionModes>): void {
    const before = this.modes;
    const after = { ...before, ...changes };
    const inSubtransaction = this.#savepoints.length > 0;
    if (after.isolation !== before.isolation || changes.deferrable !== undefined) {
      const command = `SET TRANSACTION ${changes.isolation ? "ISOLATION LEVEL" : "[NOT] DEFERRABLE"}`;
      if (this.#transaction) throw activeTransaction(`${command} must be called before any query`);
      if (inSubtransaction) throw activeTransaction(`${command} must not be called in a subtransaction`);
    }
    if (before.readOnly && !after.readOnly) {
      if (inSubtransaction) {
        throw activeTransaction("cannot set transaction read-write mode inside a read-only transaction");
      }
      this.expectNoQueryYet("transaction read-write mode");
    }
    this.#modes = after;
  }

  onRollback(undo: () => void): void {
    this.#undo.push(undo);
  }

  onCommit(action: () => void): void {
    this.#afterCommit.push(action);
    this.onRollback(() => this.#afterCommit.pop());
  }

  /** A place in the undo log, for `unwindTo`. */
  get undoLength(): number {
    return this.#undo.length;
  }

  unwindTo(undoLength: number): void {
    while (this.#undo.length > undoLength) this.#undo.pop()!();
  }

  savepoint(name: string): void {
    const { modes } = this;
    this.#savepoints.push({
      name,
      modes,
      undoLength: this.#undo.length,
      inEngine: this.#transaction?.savepoint(),
    });
  }

  #findSavepoint(name: string): number {
    const index = this.#savepoints.findLastIndex((savepoint) => savepoint.name === name);
    if (index >= 0) return index;
    throw new SqlError(SqlState.invalidSavepointSpecification, `savepoint "${name}" does not exist`);
  }

  release(name: string): void {
    const index = this.#findSavepoint(name);
    this.#modes = this.#savepoints[index].modes;
    this.#savepoints.length = index;
  }

  *rollbackTo(name: string): Task {
    this.#savepoints.length = this.#findSavepoint(name) + 1;
    yield* this.#undoSince(this.#savepoints.at(-1));
    this.status = "explicit";
  }

  /** Without a savepoint, undoes the whole transaction. */
  *#undoSince(savepoint: Savepoint | undefined): Task {
    this.#session.portals.close("");
    this.unwindTo(savepoint?.undoLength ?? 0);
    if (savepoint) this.#modes = savepoint.modes;
    if (savepoint?.inEngine !== undefined) yield* this.transaction.rollbackTo(savepoint.inEngine);
    else yield* this.#leaveEngine()?.rollback() ?? [];
  }

  #leaveEngine(): Transaction | undefined {
    const transaction = this.#transaction;
    this.#lastReadTimestamp = this.readTimestamp;
    this.#lastAge = transaction?.age;
    this.#transaction = this.#options = undefined;
    return transaction;
  }

  /** After an error. Locks are given up at once, without waiting for the client's ROLLBACK. */
  *fail(): Task {
    if (this.status === "idle" || this.status === "failed") return;
    if (this.status === "implicit") return yield* this.rollback();
    this.status = "failed";
    try {
      yield* this.#undoSince(this.#savepoints.at(-1));
    } catch {
      // The engine has lost the transaction, so no savepoint can bring it back.
      this.#savepoints.length = 0;
      yield* this.#undoSince(undefined);
    }
  }

  *rollback(): Task {
    try {
      yield* this.#undoSince(undefined);
    } finally {
      this.#end();
    }
  }

  /** Rolls back, and gives the next transaction this one's age, so that it is not a deadlock's victim forever. */
  *rollbackForRetry(pessimistic: boolean): Task {
    const age = this.#transaction?.age ?? this.#lastAge;
    yield* this.rollback();
    this.#retry = { age, pessimistic };
  }

  /** If it throws, the caller must call `fail`, which then ends the transaction. */
  commit(): Task {
    const session = this.#session;
    this.status = "implicit";
    const hasWorkLeft = this.#deferred !== undefined || session.portals.hasNamed || this.#hasCommitActions;
    return hasWorkLeft ? this.#finishWorkAndCommit() : this.#commitInEngine();
  }

  get #hasCommitActions(): boolean {
    return this.#options?.readOnly === false && this.#session.hasTemporarySchema;
  }

  *#finishWorkAndCommit(): Task {
    const session = this.#session;
    const deferred = this.#deferred;
    if (deferred) yield* runStatement(session, (context) => deferred.run(context));
    session.portals.close("");
    if (session.portals.hasNamed) yield* session.portals.keepOnlyHeld();
    if (this.#hasCommitActions) yield* runStatement(session, runOnCommitActions);
    yield* this.#commitInEngine();
  }

  #commitInEngine(): Task {
    this.#session.portals.close("");
    this.#session.checkInterrupts();
    const transaction = this.#leaveEngine();
    const committing = transaction?.commit() ?? FINISHED;
    if (committing !== FINISHED) return this.#endAfter(committing, transaction!);
    this.#endCommitted();
    return FINISHED;
  }

  *#endAfter(committing: Task, transaction: Transaction): Task {
    yield* committing;
    this.lastCommitTimestamp = transaction.commitTimestamp ?? this.lastCommitTimestamp;
    this.#endCommitted();
  }

  #endCommitted(): void {
    for (const action of this.#afterCommit) action();
    this.#session.settings.endLocalValues();
    this.#end();
  }

  #end(): void {
    this.status = "idle";
    this.isShared = this.isPaged = false;
    this.#statementCount = 0;
    if (this.#guess === "made") this.#guess = "none";
    this.#session.preventRetry();
    this.#modes = this.#deferred = this.#retry = undefined;
    if (this.#undo.length > 0) this.#undo.length = this.#afterCommit.length = 0;
    if (this.#savepoints.length > 0) this.#savepoints.length = 0;
    if (this.#timer) clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
