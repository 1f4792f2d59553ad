// A transaction whose root is not the gateway's own process. It passes each step on, and remembers what it is told.
import {
  DuplicateKey,
  RERUN,
  type DataAccess,
  type Locker,
  type TableLockMode,
  type Transaction,
  type TransactionOptions,
} from "../../exec/engine.js";
import type { Catalog, CatalogChange } from "../../sql/catalog/catalog.js";
import type { SqlError } from "../../sql/core/errors.js";
import { FINISHED, type Task } from "../../sql/tasks/task.js";
import type { ForwardedCall } from "../admin/forwarding.js";
import { uninterruptibly, unlessUnavailable } from "../concurrency.js";
import { outcomeUnknown, serializationFailure, Unavailable } from "../errors.js";
import { PENDING_TIMESTAMP } from "../transactions/commit-stamps.js";
import type { GatewayLink } from "./gateway-link.js";
import type { AnyStream } from "./held-stream.js";
import type { TransactionState } from "./protocol.js";
import { RemoteAccess, type RemoteStatement } from "./remote-access.js";
import type { RootEngine } from "./root-engine.js";
import type { StepOutcome, Steps } from "./steps.js";

type Step = {
  [Name in keyof Steps]: Steps[Name] extends (fields: never) => Task<unknown> ? Name : never;
}[keyof Steps];
type FieldsOf<Name extends Step> = Parameters<Steps[Name]>[0];
type ValueOf<Name extends Step> = ReturnType<Steps[Name]> extends Task<infer Value> ? Value : never;

const gatewayLost = (): SqlError =>
  serializationFailure("a change of gateway", "The gateway has lost this transaction's locks and writes.");

export class RemoteTransaction implements Transaction {
  /** Set by reads from replicas, until the gateway has been told. */
  hasUnreportedReads = false;
  #link: GatewayLink | undefined;
  #state: TransactionState | undefined;
  #catalog: Catalog | undefined;
  #statement: RemoteStatement | undefined;
  #access: RemoteAccess | undefined;
  /** For its statements, savepoints and streams. */
  #lastNumber = 0;
  #requestsUnderWay = 0;
  #holdsLocks = false;
  #hasEnded = false;
  /** As `oid mode`. */
  readonly #objectLocks = new Set<string>();

  constructor(
    readonly engine: RootEngine,
    private readonly id: number,
    readonly options: TransactionOptions,
  ) {}

  get age(): number {
    return this.#state?.age ?? this.options.age ?? 0;
  }

  get catalog(): Catalog {
    return (
      (this.readTimestamp !== undefined || this.hasChangedCatalog ? this.#catalog : undefined) ??
      this.engine.catalog
    );
  }

  get hasChangedCatalog(): boolean {
    return this.#state?.hasChangedCatalog ?? false;
  }

  get hasWritten(): boolean {
    return this.#state?.hasWritten ?? false;
  }

  get isDetached(): boolean {
    return this.#state?.isDetached ?? true;
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  get readTimestamp(): number | undefined {
    return this.#state?.readTimestamp;
  }

  get commitTimestamp(): number | undefined {
    return this.#state?.commitTimestamp;
  }

  /** Whether the gateway has anything of it that matters. */
  get #needsItsGateway(): boolean {
    return this.#holdsLocks || !this.isDetached;
  }

  nextNumber(): number {
    return ++this.#lastNumber;
  }

  hear(state: TransactionState): void {
    this.#state = state;
    if (state.catalog)
      this.#catalog =
        state.catalog.length > 0 ? this.engine.catalog.apply(state.catalog) : this.engine.catalog;
    if (this.#statement && state.statementTimestamp !== undefined)
      this.#statement.timestamp = state.statementTimestamp;
  }

  *startStatement(): Task<DataAccess> {
    this.#statement = undefined;
    for (;;) {
      if (!this.#link?.isOpen) yield* this.#relink();
      const number = this.nextNumber();
      const link = this.#link!;
      try {
        const position = yield* this.ask("startStatement", { statement: number });
        this.#statement = {
          number,
          link,
          firstCommand: position.command,
          timestamp: this.#state!.statementTimestamp!,
        };
        return (this.#access = new RemoteAccess(this, this.#statement, position));
      } catch (error) {
        // It may have been opened just as the wait for it was cancelled.
        this.tell("closeStatement", { statement: number });
        if (link.isOpen || this.#needsItsGateway) throw error;
      }
    }
  }

  undoStatement(): Task {
    this.hasUnreportedReads = false;
    return uninterruptibly(this.ask("undoStatement", undefined));
  }

  savepoint(): number {
    const savepoint = this.nextNumber();
    this.tell("savepoint", { savepoint });
    return savepoint;
  }

  rollbackTo(savepoint: number): Task {
    this.#objectLocks.clear();
    return this.#link?.isOpen ? uninterruptibly(this.ask("rollbackTo", { savepoint })) : FINISHED;
  }

  *lockObject(oid: number, mode: TableLockMode, noWait?: boolean): Task {
    if (this.#objectLocks.has(`${oid} ${mode}`)) return;
    yield* this.locking("lockObject", { oid, mode, noWait });
    this.#objectLocks.add(`${oid} ${mode}`);
  }

  *lockersOf(oids: readonly number[], mode: TableLockMode): Task<Locker[]> {
    const processIds = yield* this.ask("lockersOf", { oids, mode });
    return processIds.map((processId, position) => ({
      processId,
      untilReleased: () => this.ask("untilReleased", { position }),
    }));
  }

  changeCatalog(changes: readonly CatalogChange[], mode?: "shareUpdateExclusive"): Task {
    return this.locking("changeCatalog", { changes, mode });
  }

  publishCatalog(changes: readonly CatalogChange[]): Task {
    return this.locking("publishCatalog", { changes });
  }

  *commit(): Task {
    const link = this.#link;
    if (!this.#needsItsGateway && !this.#mayHaveMoved) return this.#end("commit");
    this.#hasEnded = true;
    if (!link?.isOpen) {
      if (this.#needsItsGateway) throw gatewayLost();
      return;
    }
    try {
      yield* uninterruptibly(this.#send(link, "commit", undefined));
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      if (this.hasWritten) throw outcomeUnknown(error.message);
      if (this.#needsItsGateway) throw gatewayLost();
    }
  }

  /** A client that has heard of it may count on the locks being free, on any node. */
  *rollback(): Task {
    if (this.#hasEnded || !this.#needsItsGateway) return this.#end("rollback");
    this.#hasEnded = true;
    yield* uninterruptibly(unlessUnavailable(this.#send(this.#link!, "rollback", undefined)));
  }

  pendingCommitTimestamp(): number {
    this.#holdsLocks = true;
    this.tell("pendingCommitTimestamp", undefined);
    return PENDING_TIMESTAMP;
  }

  /** `onIdle` is called when all that the function has given so far has been passed on. */
  callFunction(call: ForwardedCall, onIdle: () => void): AnyStream {
    return this.#access!.callFunction(call, onIdle);
  }

  /** For a step after which the transaction may hold something that the gateway must not lose. */
  *locking<Name extends Step>(step: Name, fields: FieldsOf<Name>): Task<ValueOf<Name>> {
    if (!this.#link) yield* this.#relink();
    this.#holdsLocks = true;
    return yield* this.ask(step, fields);
  }

  *ask<Name extends Step>(step: Name, fields: FieldsOf<Name>, link = this.#link): Task<ValueOf<Name>> {
    if (!link) yield* this.#relink();
    try {
      return (yield* this.#send(link ?? this.#link!, step, fields)) as ValueOf<Name>;
    } catch (error) {
      throw error instanceof Unavailable ? gatewayLost() : error;
    }
  }

  /** For a step that nobody waits for. Later ones still follow it. */
  tell<Name extends Step>(step: Name, fields: FieldsOf<Name>, link = this.#link): void {
    link?.send(this.#send(link, step, fields));
  }

  /** After a wait for a lock it may have seen commits whose own clients have not heard yet, and its end must wait for that. */
  get #mayHaveMoved(): boolean {
    return this.#state?.hasRefreshed ?? false;
  }

  #end(step: "commit" | "rollback"): void {
    if (!this.#hasEnded) this.tell(step, undefined);
    this.#hasEnded = true;
  }

  *#relink(): Task {
    if (this.#needsItsGateway) throw gatewayLost();
    const timestamp = this.readTimestamp;
    const link = yield* this.engine.reachGateway();
    this.#link = link;
    try {
      if (timestamp !== undefined) yield* this.#send(link, "resume", { timestamp });
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
    }
  }

  *#send(link: GatewayLink, step: Step, fields: object | undefined): Task<unknown> {
    const request = {
      ...fields,
      transaction: this.id,
      step,
      options: this.options,
      hasRead: this.hasUnreportedReads,
    };
    this.hasUnreportedReads = false;
    this.#requestsUnderWay++;
    link.transactions.set(this.id, this);
    try {
      const { value, mustRerun, duplicate } = (yield* link.service.transact(request)) as StepOutcome;
      if (mustRerun) throw RERUN;
      if (duplicate) throw new DuplicateKey(duplicate.index, duplicate.row);
      return value;
    } finally {
      if (--this.#requestsUnderWay === 0 && this.#hasEnded) link.transactions.delete(this.id);
    }
  }
}
