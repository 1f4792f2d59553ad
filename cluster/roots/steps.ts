// What a root can have its transaction do at the gateway. Each method is one of `Transaction` or `DataAccess`, with plain data for arguments.
import type {
  AdvisoryLockRequest,
  Counters,
  FragmentCall,
  Locker,
  TableLockMode,
  KeyLockMode,
} from "../../exec/engine.js";
import type { LockWaitPolicy, RowLockMode } from "../../planner/plan/plan.js";
import type { CatalogChange } from "../../sql/catalog/catalog.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import type { Key, KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Duplicate, WriteOperation } from "../../storage/store.js";
import type { ForwardedCall } from "../admin/forwarding.js";
import { uninterruptibly } from "../concurrency.js";
import { changedRanges } from "../shards/surveys.js";
import { Access, type AccessPosition } from "../transactions/access.js";
import type { GatewayTransaction } from "../transactions/transaction.js";
import { HeldStream, type AnyStream } from "./held-stream.js";
import type { AccessName, LockersRequest, StreamPart } from "./protocol.js";
import type { RootLink } from "./root-link.js";

export interface StepOutcome {
  readonly value?: unknown;
  readonly mustRerun?: true;
  readonly duplicate?: Duplicate;
}

interface Viewed {
  readonly access: AccessName;
}

interface OfKeys<Mode = RowLockMode> extends Viewed {
  readonly index: IndexLayout;
  readonly keys: readonly Key[];
  readonly mode: Mode;
}

export interface CallRequest extends Viewed, Omit<FragmentCall, "feed" | "profile"> {
  readonly stream: number;
  readonly rows: Batch | undefined;
  readonly rowRanges: readonly (readonly KeyRange[])[] | undefined;
  readonly isProfiled: boolean;
}

export interface CallProfile {
  readonly union: Counters;
  readonly runs: (readonly Counters[])[];
}

export class Steps {
  readonly #link: RootLink;
  readonly #transaction: GatewayTransaction;
  /** All by the root's numbers. */
  readonly #statements = new Map<number, Access>();
  readonly #savepoints = new Map<number, number>();
  readonly #streams = new Map<number, HeldStream>();
  #running: Access | undefined;
  #lockers: readonly Locker[] = [];

  constructor(link: RootLink, transaction: GatewayTransaction) {
    this.#link = link;
    this.#transaction = transaction;
  }

  /** A cursor may outlive its transaction. */
  get isOver(): boolean {
    return this.#transaction.state === "ended" && this.#statements.size === 0 && this.#streams.size === 0;
  }

  get statementTimestamp(): number | undefined {
    return this.#running?.timestamp;
  }

  noteRead(): void {
    if (this.#running) this.#running.statement.hasRead = true;
    this.#transaction.noteRead("snapshot", false);
  }

  *abandon(): Task {
    for (const stream of this.#streams.values()) yield* stream.close();
    for (const access of this.#statements.values()) access.close();
    yield* this.#transaction.rollback();
  }

  /** For one that has only read, at this timestamp, through a gateway that has gone. */
  resume({ timestamp }: { readonly timestamp: number }): Task {
    return this.#transaction.resumeAt(timestamp);
  }

  *startStatement({ statement }: { readonly statement: number }): Task<AccessPosition> {
    const { gateway, roots } = this.#link;
    yield* gateway.refreshStatistics();
    const access = (this.#running = (yield* this.#transaction.startStatement()) as Access);
    this.#statements.set(statement, access);
    yield* roots.untilEntitled();
    return access.position;
  }

  *closeStatement({ statement }: { readonly statement: number }): Task {
    this.#statements.get(statement)?.close();
    this.#statements.delete(statement);
  }

  undoStatement(): Task {
    return this.#transaction.undoStatement();
  }

  *savepoint({ savepoint }: { readonly savepoint: number }): Task {
    this.#savepoints.set(savepoint, this.#transaction.savepoint());
  }

  /** One from before this gateway is from before all that the transaction has done here. */
  rollbackTo({ savepoint }: { readonly savepoint: number }): Task {
    return this.#transaction.rollbackTo(this.#savepoints.get(savepoint) ?? 0);
  }

  lockObject({ oid, mode, noWait }: { oid: number; mode: TableLockMode; noWait: boolean | undefined }): Task {
    return this.#transaction.lockObject(oid, mode, noWait);
  }

  /** Gives their process ids. */
  *lockersOf({ oids, mode }: LockersRequest): Task<number[]> {
    this.#lockers = yield* this.#transaction.lockersOf(oids, mode);
    return this.#lockers.map(({ processId }) => processId);
  }

  /** Of the latest `lockersOf`. */
  untilReleased({ position }: { readonly position: number }): Task {
    return this.#lockers[position].untilReleased();
  }

  changeCatalog({
    changes,
    mode,
  }: {
    changes: readonly CatalogChange[];
    mode: "shareUpdateExclusive" | undefined;
  }): Task {
    return this.#transaction.changeCatalog(changes, mode);
  }

  publishCatalog({ changes }: { readonly changes: readonly CatalogChange[] }): Task {
    return this.#transaction.publishCatalog(changes);
  }

  lockAdvisory({ request }: { readonly request: AdvisoryLockRequest }): Task<boolean> {
    if (request.scope === "session") this.#link.lockHolders.add(this.#transaction.processId);
    return this.#link.gateway.advisoryLocks.lock(this.#transaction, request);
  }

  *pendingCommitTimestamp(): Task {
    this.#transaction.pendingCommitTimestamp();
  }

  commit(): Task {
    return uninterruptibly(this.#commit());
  }

  rollback(): Task {
    return this.#transaction.rollback();
  }

  write({
    access,
    index,
    operation,
    rows,
  }: Viewed & { index: IndexLayout; operation: WriteOperation; rows: Batch }): Task {
    return this.#view(access).write(index, operation, rows);
  }

  flushWrites({ access }: Viewed): Task {
    return this.#view(access).flushWrites();
  }

  lockRows({
    access,
    index,
    keys,
    mode,
    waitPolicy,
  }: OfKeys & { waitPolicy: LockWaitPolicy }): Task<readonly boolean[]> {
    return this.#view(access).lockRows(index, keys, mode, waitPolicy);
  }

  lockLatest({ access, index, keys, mode }: OfKeys<KeyLockMode>): Task<readonly (Row | undefined)[]> {
    return this.#view(access).lockLatest(index, keys, mode);
  }

  meetNewerRow({ access }: Viewed): Task {
    return this.#view(access).meetNewerRow();
  }

  *nextCommand({ access, latest }: Viewed & { readonly latest: boolean }): Task<AccessPosition> {
    return ((yield* this.#view(access).nextCommand(latest)) as Access).position;
  }

  changedSince({ access, after, index }: Viewed & { after: number; index: IndexLayout }): Task<KeyRange[]> {
    return changedRanges(this.#link.gateway, index, after, this.#view(access).timestamp);
  }

  /** The stream ends with a `CallProfile`, if one is asked for. */
  call({ access, stream, rows, rowRanges, isProfiled, ...call }: CallRequest): Task<StreamPart> {
    const view = this.#view(access);
    function* run(): AnyStream {
      const profile: CallProfile = { union: {}, runs: [] };
      const collector = {
        union: profile.union,
        addOperators: (counters: readonly Counters[]) => profile.runs.push(counters),
      };
      yield* view.call({
        ...call,
        feed: rows && { rows, ranges: rowRanges! },
        profile: isProfiled ? collector : undefined,
      });
      return isProfiled ? profile : undefined;
    }
    return this.#hold(stream, run());
  }

  callFunction({ access, stream, call }: Viewed & { stream: number; call: ForwardedCall }): Task<StreamPart> {
    return this.#hold(
      stream,
      this.#link.roots.options.duties.callFunction(this.#transaction, this.#view(access), call),
    );
  }

  *pull({ stream }: { readonly stream: number }): Task<StreamPart> {
    const held = this.#streams.get(stream)!;
    try {
      return yield* held.pull();
    } finally {
      if (held.hasEnded) this.#streams.delete(stream);
    }
  }

  *closeStream({ stream }: { readonly stream: number }): Task {
    const held = this.#streams.get(stream);
    this.#streams.delete(stream);
    if (held) yield* held.close();
  }

  #hold(stream: number, source: AnyStream): Task<StreamPart> {
    this.#streams.set(stream, new HeldStream(source));
    return this.pull({ stream });
  }

  #view({ statement, command, latest, advancedTo }: AccessName): Access {
    const first = this.#statements.get(statement) ?? this.#running!;
    if (command === first.position.command) return first;
    return new Access(this.#transaction, first.statement, command, latest, advancedTo);
  }

  *#commit(): Task {
    const transaction = this.#transaction;
    const { roots } = this.#link;
    const { hasChangedCatalog } = transaction;
    yield* transaction.commit();
    if (hasChangedCatalog) yield* roots.spreadCatalog();
    if (transaction.commitTimestamp !== undefined) yield* roots.waitOut(transaction.commitTimestamp);
  }
}
