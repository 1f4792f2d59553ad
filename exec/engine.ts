// What the executor and sessions need from below. `cluster/` implements it, for one process and for many.
import type { KeyOrder, LockWaitPolicy, Plan, RowLockMode } from "../planner/plan/plan.js";
import type { Catalog, CatalogChange } from "../sql/catalog/catalog.js";
import type { SequenceDefinition } from "../sql/catalog/definitions.js";
import type { IndexLayout } from "../sql/catalog/layout.js";
import type { Statistics } from "../sql/catalog/statistics.js";
import type { Environment } from "../sql/core/environment.js";
import { StacklessError } from "../sql/core/errors.js";
import type { Integer, Row, Value } from "../sql/core/value.js";
import type { Batch, Stream } from "../sql/data/batch.js";
import type { Key, KeyRange } from "../sql/data/key.js";
import type { Task } from "../sql/tasks/task.js";
import type { Lookups } from "../storage/store.js";
import type { Threshold, WantedValues } from "../storage/store.js";

export interface Engine {
  /** The latest committed version. */
  readonly catalog: Catalog;
  /** How many node processes hold the shards. 0 when they are all in this one, so that a call ships nothing. */
  readonly nodeCount: number;
  /** Set where the gateway is another process, whose death only a read-only transaction survives. */
  readonly outlivesGateway?: boolean;
  readonly statistics: Statistics;
  /** Brings `statistics` up to date with what has been committed. Call it before planning; it is free if they are. */
  refreshStatistics(): Task;
  /** Cheap: nothing is registered anywhere until the transaction reads or writes. */
  begin(options: TransactionOptions): Transaction;
  /** For OIDs, index ids, keyspaces and sequence counters. Never repeats, and starts at `FIRST_USER_OID`. */
  allocateId(): Task<number>;
  /** The first of `count` consecutive hidden keys. They never repeat, and those of one root grow with time. */
  allocateHiddenKeys(count: number): number;
  /** Cuts all keys into consecutive ranges, between values of the sharding key, by the rows that lie within `ranges`. */
  divideKeys(index: IndexLayout, ranges: readonly KeyRange[], division: KeyDivision): Task<KeyRange[]>;
  /** How long old versions stay readable. The whole cluster has one value, which is kept across restarts. */
  readonly versionRetentionMicros: number;
  setVersionRetention(micros: number): Task;
  /** Every lock on a catalog object and every advisory lock, held or awaited. Of row locks, those awaited. */
  listLocks(): Task<ListedLock[]>;
  readonly sequences: Sequences;
  readonly advisoryLocks: AdvisoryLocks;
}

/** At most so many parts of about equal size, or parts of about so many rows. */
export type KeyDivision = { readonly count: number } | { readonly rows: number };

export type IsolationLevel = "serializable" | "repeatable read" | "read committed";

/** Times are in microseconds, and timestamps are timestamptz values. */
export type Staleness =
  | Readonly<{ kind: "strong" }>
  | Readonly<{ kind: "exactStaleness" | "maxStaleness"; micros: number }>
  | Readonly<{ kind: "readTimestamp" | "minReadTimestamp"; timestamp: number }>;

/** The session owns this object and may change it; the transaction reads it at each use. */
export interface TransactionOptions {
  /** Whose session it is, for advisory locks and deadlock detection. */
  readonly processId: number;
  isolation: IsolationLevel;
  readLockMode: "optimistic" | "pessimistic";
  /** Anything but `strong` makes the transaction read-only. */
  staleness: Staleness;
  /** 0 for none. */
  lockTimeoutMs: number;
  /** A promise that it will neither write nor lock rows from now on, so its reads need not be remembered. */
  readOnly?: boolean;
  /** A retry passes the failed attempt's `Transaction.age`. */
  age?: number;
}

export type TableLockMode =
  | "accessShare"
  | "rowShare"
  | "rowExclusive"
  | "shareUpdateExclusive"
  | "share"
  | "shareRowExclusive"
  | "exclusive"
  | "accessExclusive";

/**
 * Thrown by anything in a statement that met newer data or a newer catalog, once the transaction has moved
 * its timestamp forward. The caller calls `Transaction.undoStatement`, then plans and runs the statement again.
 */
export class RerunStatement extends Error {}

/** The one that is thrown, since a contended row causes many and a stack trace is slow to make. */
export const RERUN = new RerunStatement();

/** Thrown by `write` or `flushWrites`. `row` is the one refused, with all the columns of `index`. */
export class DuplicateKey extends StacklessError {
  constructor(
    readonly index: IndexLayout,
    readonly row: Row,
  ) {
    super(`duplicate key in ${index.name}`);
  }
}

export interface Locker {
  readonly processId: number;
  /** Holds up nobody else. Deadlocks and `lock_timeout` end it, as they do a wait for a lock. */
  untilReleased(): Task;
}

export interface Transaction {
  readonly age: number;
  /** As of the transaction's timestamp (the latest before it has one), with its own changes. */
  readonly catalog: Catalog;
  readonly hasChangedCatalog: boolean;
  /** Rows or catalog. */
  readonly hasWritten: boolean;
  /** Known once they have been chosen. */
  readonly readTimestamp: number | undefined;
  readonly commitTimestamp: number | undefined;

  /** Takes the next command number, and a timestamp if the isolation level wants a new one. Plan after it, not before. */
  startStatement(): Task<DataAccess>;
  /** Undoes the latest statement's writes and catalog changes, and keeps its locks. */
  undoStatement(): Task;
  savepoint(): number;
  /** Undoes writes and catalog changes since then, and releases the locks taken since. */
  rollbackTo(savepoint: number): Task;

  /** Held to the end. Throws RerunStatement if the object is no longer as `catalog` has it. Cheap when already held. */
  lockObject(oid: number, mode: TableLockMode, noWait?: boolean): Task;
  /** The other transactions whose locks on the objects conflict with `mode` now. */
  lockersOf(oids: readonly number[], mode: TableLockMode): Task<Locker[]>;
  /**
   * Locks the objects and their new names first, so it may throw RerunStatement. The mode is `accessExclusive`,
   * unless the change is one that writers may be late to see.
   * Rows of layouts that no object has any longer are deleted once no snapshot can need them.
   */
  changeCatalog(changes: readonly CatalogChange[], mode?: "shareUpdateExclusive"): Task;
  /**
   * Commits such a change at once, whatever becomes of the transaction, which keeps its locks and moves to the present.
   * For a transaction's only statement, if that has read nothing but views of the latest data.
   */
  publishCatalog(changes: readonly CatalogChange[]): Task;

  /** What to store where the commit timestamp is to go. */
  pendingCommitTimestamp(): number;

  /** Returns once it is durable. If it throws, the transaction is over, and is rolled back unless the code is 08007. */
  commit(): Task;
  rollback(): Task;
}

/** `claim` is for a key that will be inserted if it is absent. One that is present is only kept from going. */
export type KeyLockMode = RowLockMode | "claim";

/** One statement's view: its timestamp, and its transaction's writes from earlier commands. A cursor keeps its own. */
export interface DataAccess extends FragmentCaller {
  readonly timestamp: number;
  /** Whether it came from `nextCommand`. */
  readonly isNested: boolean;
  /**
   * Locks the rows' keys, then records the change. `rows` has all the columns of `index`.
   * - `insert` throws DuplicateKey, here or from `flushWrites`, if the key exists in the latest data.
   * - `update` (the key stays) and `delete` are for rows that this statement read. If one has changed since, they
   *   throw RerunStatement or 40001. In a secondary index they follow the row's own write, and check nothing.
   * Later writes of a command see its earlier ones: delete a key, and it can be inserted.
   */
  write(index: IndexLayout, operation: "insert" | "update" | "delete", rows: Batch): Task;
  /** Ends the statement's writing. Large write sets are checked for duplicates only here. */
  flushWrites(): Task;
  /** Locks rows that this statement read; if one has changed since, as `write`. False for a key that was skipped. */
  lockRows(
    index: IndexLayout,
    keys: readonly Key[],
    mode: RowLockMode,
    waitPolicy: LockWaitPolicy,
  ): Task<readonly boolean[]>;
  /**
   * For constraints and ON CONFLICT: locks the keys, present or not, and gives their latest rows, this command's
   * writes included. Where that is newer than the statement's view, it refreshes or fails as the level requires.
   */
  lockLatest(index: IndexLayout, keys: readonly Key[], mode: KeyLockMode): Task<readonly (Row | undefined)[]>;
  /** For a check on the latest data that found a row which this view lacks: refreshes or fails as the level requires. */
  meetNewerRow(): Task;
  /**
   * A view for a later command within this statement, which sees all that was written so far.
   * With `latest` it also sees all that others have committed, for constraint checks and backfills under a lock.
   */
  nextCommand(latest: boolean): Task<DataAccess>;
  /** Ranges that hold every row which others added, removed or updated, from `earlier` up to this view. */
  changedSince(earlier: DataAccess, index: IndexLayout): Task<KeyRange[]>;
  /**
   * Lets go of the snapshot. Until then its versions are retained, even after the transaction has ended.
   * Only the view that `startStatement` gave needs it.
   */
  close(): void;
}

/** The part of a plan below a DistributedUnion. The same object is used for every call, so it can be cached by identity. */
export interface Fragment {
  readonly plan: Plan;
  /** Whose keyspace it runs on. */
  readonly index: IndexLayout;
  /** Whether it reads all its input before giving a row (an aggregate, a Top), and so prefers large chunks. */
  readonly blocking: boolean;
  /** Whether only the caller knows when it has enough rows, as for LIMIT with SKIP LOCKED. It prefers small chunks. */
  readonly stopsEarly?: boolean;
}

/** What a fragment needs besides data. Plain data, once `environment.session` is left out. */
export interface FragmentArguments {
  readonly parameters: readonly Value[];
  /** The values of the fragment's outer references, in the order of `outerReferences`. */
  readonly outerValues: readonly Value[];
  /** Compact batches for the fragment's Broadcasts. A node is sent them once, and gives every chunk the same objects. */
  readonly broadcast?: readonly Batch[];
  /** For a fragment that is only a scan, in the caller's own process. */
  readonly wanted?: readonly WantedValues[];
  readonly environment: Environment;
  /** Under EXPLAIN ANALYZE. */
  readonly profiled: boolean;
}

/** Counts by label, such as `rows read`. */
export type Counters = Record<string, number>;

export interface FragmentCall {
  readonly fragment: Fragment;
  readonly arguments: FragmentArguments;
  readonly ranges: readonly KeyRange[];
  /** Set if the fragment reads only the row whose whole key starts the one range. */
  readonly lookup?: {
    /** If it gives anything, the caller will at once lock the row like this, so that may be done along with the read. */
    readonly lock: RowLockMode | undefined;
  };
  /** Unless `any`, results arrive in order of key range. */
  readonly order: KeyOrder;
  /** In place of `ranges`: runs it once for each group that holds the keyspace, fed the run's number and the number of runs. */
  readonly hashPartitions?: true;
  /** A DistributedApply's rows, and each one's ranges. A shard is fed only the rows that overlap the keys it is given. */
  readonly feed?: { readonly rows: Batch; readonly ranges: readonly (readonly KeyRange[])[] };
  /**
   * Under EXPLAIN ANALYZE. The cluster adds `shards called`, `calls`, `rows shipped` and `restarts` to
   * `union`, and passes on each run's `FragmentRun.profile`.
   */
  readonly profile?: { readonly union: Counters; addOperators(profile: readonly Counters[]): void };
}

export interface FragmentCaller {
  /** Runs the fragment wherever the ranges live now. Failures and moves are hidden: every row arrives once. */
  call(call: FragmentCall): Stream;
  /** If one store in this process holds every row, a reader of it. */
  soleReader?(): ShardReader | undefined;
}

/** One run of a fragment, on the node that holds `ranges`. `runFragment` in `exec/fragment.ts` takes it. */
export interface FragmentRun {
  readonly fragment: Fragment;
  readonly arguments: FragmentArguments;
  /** They start and end between values of the sharding key. */
  readonly ranges: readonly KeyRange[];
  readonly reader: ShardReader;
  /** For unions within the fragment. */
  readonly caller: FragmentCaller;
  readonly feed?: Batch;
  /** If `arguments.profiled`, an empty list that the run fills with each operator's counters. */
  readonly profile?: Counters[];
}

/** Inclusive bounds on an `integer`-represented column. Rows outside them fail the scan's filter, so blocks may be skipped. */
export interface ColumnBounds {
  readonly position: number;
  readonly min: Integer;
  readonly max: Integer;
}

export interface ScanRequest {
  readonly index: IndexLayout;
  /** The batches' columns, as positions in `index.columns`. */
  readonly positions: readonly number[];
  readonly ranges: readonly KeyRange[];
  readonly order: KeyOrder;
  readonly bounds: readonly ColumnBounds[];
  readonly threshold?: Threshold;
  readonly wanted?: readonly WantedValues[];
  /** With these, rows come input by input, and the batches have the input's number as an extra first column. */
  readonly lookups?: Lookups;
  /** For read validation: whether any of these rows, given as the scan gives them, may pass the scan's filter. */
  readonly mayPass?: (rows: Batch) => boolean;
  /** Under EXPLAIN ANALYZE, for `seeks` and `rows read`. */
  readonly counters?: Counters;
}

/** Reads this node's rows as the calling statement sees them, and records the read in its transaction. */
export interface ShardReader {
  scan(request: ScanRequest): Stream;
}

/** Counters are not transactional. A value that was handed out is never handed out again, even after a crash. */
export interface Sequences {
  /** Undefined once a sequence that does not cycle is exhausted. */
  next(sequence: SequenceDefinition): Task<Integer | undefined>;
  set(sequence: SequenceDefinition, value: Integer, isCalled: boolean): Task;
  /** `covered` is how many more values can be drawn without a write to the log. */
  state(
    sequence: SequenceDefinition,
  ): Task<{ readonly lastValue: Integer; readonly isCalled: boolean; readonly covered: number }>;
}

export interface ListedLock {
  readonly processId: number;
  readonly kind: "relation" | "advisory" | "row";
  /** An OID, or an advisory lock's name. 0 for a row. */
  readonly name: number | string;
  /** Advisory and row locks are listed as `share` or `exclusive`. */
  readonly mode: TableLockMode;
  readonly granted: boolean;
  /** The process ids of those that it waits for. */
  readonly blockers: readonly number[];
}

export interface AdvisoryLockRequest {
  readonly name: string;
  readonly shared: boolean;
  /** A session's lock outlives the transaction, and counts how often it was taken. */
  readonly scope: "session" | "transaction";
  readonly noWait: boolean;
}

export interface AdvisoryLocks {
  /** False if `noWait` and it is taken. After a wait the transaction refreshes, so it may throw RerunStatement. */
  lock(transaction: Transaction, request: AdvisoryLockRequest): Task<boolean>;
  unlock(processId: number, name: string, shared: boolean): Task<boolean>;
  unlockAll(processId: number): void;
}
