// What a group's store offers: versioned rows in key order, and the writes that transactions have pending.
//
// The caller owns locks and timestamps. It promises that the versions of one key are committed in timestamp
// order, and that nothing is committed at or below a timestamp in a range that has been read at it.
// A change is applied and ordered in the log at once, and survives a crash once `durable()` has resolved.
import type { IndexLayout } from "../sql/catalog/layout.js";
import type { KeyMark } from "../sql/catalog/statistics.js";
import type { Integer, Row } from "../sql/core/value.js";
import type { Batch, Stream } from "../sql/data/batch.js";
import type { Key, KeyRange } from "../sql/data/key.js";
import type { Task } from "../sql/tasks/task.js";

export type WriteOperation = "insert" | "update" | "delete";

/** Some columns of some keys. */
export interface ReadRequest {
  readonly index: IndexLayout;
  /** The batches' columns, as positions in `index.columns`. */
  readonly positions: readonly number[];
  readonly ranges: readonly KeyRange[];
}

/** The ranges of a read, as they belong to the rows of a join's other side. */
export interface Lookups {
  readonly rangesByInput: readonly (readonly KeyRange[])[];
  /** Whether each range is one whole key. */
  readonly areWholeKeys: boolean;
}

export interface ScanRequest extends ReadRequest {
  /** With these, rows come input by input, and the batches have the input's number as an extra first column. */
  readonly lookups?: Lookups;
  readonly order: "any" | "forward" | "backward";
  /** Inclusive bounds on `integer` columns. Rows outside them may be left out. */
  readonly bounds: readonly { readonly position: number; readonly min: Integer; readonly max: Integer }[];
  readonly threshold?: Threshold;
  readonly wanted?: readonly WantedValues[];
  /** Takes `seeks` and `rows read`. */
  readonly counters?: Record<string, number>;
}

/** What a scan sees: the commits up to `timestamp` (Infinity for all), under the writes of commands before `command`. */
export interface Snapshot {
  readonly timestamp: number;
  readonly writes: WriteSet | undefined;
  readonly command: number;
}

/** Set before each batch: the scan has looked at no key from `reached` on (backward: at none below it). */
export interface ScanProgress {
  reached: Key;
}

/** Thrown by a scan whose remaining keys were given to `removeRange` while it ran. */
export class RangeRemoved extends Error {}

/** An inserted row whose key exists, with all the columns of `index`. */
export interface Duplicate {
  readonly index: IndexLayout;
  readonly row: Row;
}

/**
 * One transaction's uncommitted rows in one store. It moves them to disk by itself when they are many.
 * Command numbers never decrease, except after `rollbackTo`. Rows have all the columns of their index.
 * It cannot be scanned once it has been committed, prepared or discarded.
 */
export interface WriteSet {
  readonly isEmpty: boolean;
  /** Records a change, and checks nothing: the caller has locked the key, and asked `Store.exists` if it inserts. */
  write(index: IndexLayout, operation: WriteOperation, key: Key, row: Row, command: number): void;
  /**
   * The bulk path, which makes no key per row. The caller has locked every key that the rows may have, and
   * calls `flush` before the next command. Inserts are checked for duplicates here or there.
   */
  append(
    index: IndexLayout,
    operation: WriteOperation,
    rows: Batch,
    command: number,
  ): Task<Duplicate | undefined>;
  flush(): Task<Duplicate | undefined>;
  /** Undoes the writes of this command and all later ones. */
  rollbackTo(command: number): void;
  /** Whether it may have written a key in these ranges. */
  overlaps(indexId: number, ranges: readonly KeyRange[]): boolean;
  /** Ends the writing, and waits while the store is behind. Call it before choosing a commit timestamp. */
  seal(): Task;
  /** For a set that will not be committed or prepared. */
  discard(): void;
}

/** What a log record does besides writing rows, atomically with them. */
export interface Effects {
  /** Undefined deletes an entry. */
  readonly metadata: readonly (readonly [name: string, value: Uint8Array | undefined])[];
}

export interface PreparedTransaction {
  /** Whatever the caller wants to know of it after reopening. */
  readonly note: Uint8Array;
}

/** Tells a scan that only the first rows in the order of an `integer` column are wanted. Rows after `last` may be left out. */
export interface Threshold {
  readonly position: number;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
  /** The reader sets and tightens it while the scan runs. */
  last: number | undefined;
}

/** Some values of an `integer` column, such as a join's keys. Rows with any other may be left out. */
export interface WantedValues {
  /** Among the scan's `positions`. */
  readonly column: number;
  mayBeBetween(min: number, max: number): boolean;
}

/** One commit to one key. The row is null for a deletion. */
export type RowVersion = readonly [key: Key, timestamp: number, row: Row | null];

/** The versions of a range's first keys, by key and then from old to new. The other keys are from `end` on. */
export interface History {
  readonly versions: readonly RowVersion[];
  readonly end: Key;
}

/** One commit to one key. The old row is null if there was none, and the new one if it was deleted. */
export type RowChange = readonly [timestamp: number, oldRow: Row | null, newRow: Row | null];

/** The commits above `after` and up to `through`. */
export interface RowChangesRequest {
  readonly index: IndexLayout;
  readonly positions: readonly number[];
  readonly range: KeyRange;
  readonly after: number;
  readonly through: number;
  /** Instead, the rows that there were at `through`, which `after` must equal. */
  readonly asInserts: boolean;
}

/** Those of a range's first keys, by key and then from old to new. The other keys are from `end` on. */
export interface RowChanges {
  readonly changes: readonly RowChange[];
  readonly end: Key;
  /** Less than was asked for if some keys have too many versions. Changes above it may then be missing. */
  readonly through: number;
}

export interface Damage {
  /** Undefined if it is in the store's own directory. */
  readonly indexId: number | undefined;
  readonly message: string;
}

export interface ColumnSummary {
  readonly id: number;
  readonly nulls: number;
  /** Of the numbers in it. `min > max` if there are none. */
  readonly min: number;
  readonly max: number;
  readonly sketch: Uint8Array;
}

/** Plain data. `combineSummaries` makes the planner's statistics from those of all the stores. */
export interface IndexSummary {
  readonly rows: number;
  readonly bytes: number;
  readonly columns: readonly ColumnSummary[];
  readonly keySample: readonly KeyMark[];
}

export interface StoreCounters {
  blocksLoaded: number;
  /** Blocks of the inactive area that reads consulted, cached or not. */
  inactiveBlocksRead: number;
  largeValuesLoaded: number;
  folds: number;
  checkpoints: number;
}

export interface Store {
  /** The highest timestamp of any commit or import, also after reopening. 0 in a new store. */
  readonly lastTimestamp: number;
  /** Reads below it fail with 72000. */
  readonly horizon: number;
  readonly metadata: ReadonlyMap<string, Uint8Array>;
  /** Those not yet decided, also after reopening. */
  readonly prepared: ReadonlyMap<string, PreparedTransaction>;
  readonly counters: Readonly<StoreCounters>;

  /** Ordered scans start with small batches, so that a LIMIT reads little. It never yields an empty batch. */
  scan(request: ScanRequest, snapshot: Snapshot, progress?: ScanProgress): Stream;
  /** The latest committed row, under all of `writes`. */
  latestRow(index: IndexLayout, key: Key, writes?: WriteSet): Row | undefined;
  exists(indexId: number, key: Key, writes?: WriteSet): boolean;
  /** The timestamp of the key's latest commit, deletions included, if that is above `after`. Otherwise 0. */
  lastChange(indexId: number, key: Key, after: number): number;
  /** False only if nothing was committed in these ranges above `after`. It loads nothing. */
  mayHaveChanged(indexId: number, ranges: readonly KeyRange[], after: number): boolean;
  /**
   * The old and new rows of every commit above `after` and up to `through`, in no order.
   * Updates that left all the requested columns as they were are left out, unless `everyUpdate`.
   */
  changes(request: ReadRequest, after: number, through: number, everyUpdate?: boolean): Stream;
  /** The commits above `after` and up to `through`, some thousands at a time. */
  history(index: IndexLayout, range: KeyRange, after: number, through: number): Task<History>;
  /** For a held index, this reaches back past the store's horizon. */
  rowChanges(request: RowChangesRequest): Task<RowChanges>;
  /** Reads every block, large value and delta from the disk, and the directory too. The log is checked on opening. */
  verify(): Task<Damage[]>;

  /** Cheap. */
  beginWrites(): WriteSet;
  /** `writes` must be sealed. With none, the record has only its effects: a 2PC decision, a sequence's range. */
  commit(writes: WriteSet | undefined, timestamp: number, effects?: Effects): void;
  prepare(id: string, writes: WriteSet, note: Uint8Array): void;
  /** Commits a prepared transaction, or aborts it if there is no timestamp. Only the effects apply if `id` is unknown. */
  decide(id: string, timestamp: number | undefined, effects?: Effects): void;
  /** Resolves when every record so far is durable. Callers share syncs and promises, which resolve in order. */
  durable(): Promise<void>;
  readonly isDurable: boolean;

  /**
   * Lets go of the versions that no read at `horizon` or later needs. Call it every few seconds.
   * `holds` has earlier horizons for some indexes, by id.
   */
  collectGarbage(horizon: number, holds?: ReadonlyMap<number, number>): void;

  /** Those that have rows or history here. */
  indexIds(): number[];
  /** An estimate that loads nothing if the range spans whole blocks. */
  sizeOf(indexId: number, range: KeyRange): { readonly rows: number; readonly bytes: number };
  /**
   * A key strictly inside the range and between values of the sharding key, about `rows` rows from its start
   * (or its end, if `backward`), for chunks and splits. Undefined if the range has no more than that.
   */
  boundary(index: IndexLayout, range: KeyRange, rows: number, backward?: boolean): Key | undefined;
  /** The same object until the index has changed by a fair share. */
  summary(indexId: number): IndexSummary | undefined;

  /**
   * Passes on every retained version above `after` and up to `through`, as chunks for `importChunk`.
   * Start with `after` 0; to catch up, go on from the last `through`.
   */
  exportRange(
    indexId: number,
    range: KeyRange,
    after: number,
    through: number,
    send: (chunk: Uint8Array) => Task,
  ): Task;
  /** Logged. Chunks must come in order and once each, into a range that was empty: call `removeRange` first. */
  importChunk(chunk: Uint8Array): Task;
  /** Logged. Forgets the range at once, with its history. This is also how an index is dropped. */
  removeRange(indexId: number, range: KeyRange): void;

  /** Resolves when background work has nothing left to do and a checkpoint holds every record so far. */
  checkpoint(): Promise<void>;
  /** Also closes the disk. */
  close(): Promise<void>;
}
