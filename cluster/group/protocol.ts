// What can be asked of a group. Requests and replies are plain data, so the same calls are made directly
// when the group is in this process and over a socket when it is not.
import type { Counters, Fragment, FragmentArguments, KeyLockMode } from "../../exec/engine.js";
import type { KeyOrder, LockWaitPolicy, RowLockMode } from "../../planner/plan/plan.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import type { Key, KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type {
  Damage,
  Duplicate,
  History,
  IndexSummary,
  ReadRequest,
  RowChanges,
  RowChangesRequest,
  StoreCounters,
  WriteOperation,
} from "../../storage/store.js";
import type { RestartToken } from "../calls/restart-token.js";
import type { WaitSite } from "../locks/deadlock-detector.js";
import type { ShardMapUpdate } from "../shards/shard-map.js";
import type { ExportedRows, ExportRequest } from "./exporter.js";

/**
 * - `snapshot`: leaves no trace.
 * - `recorded`: is remembered, to be validated.
 * - `locked`: takes shared locks, and reads the latest data.
 */
export type ReadMode = "snapshot" | "recorded" | "locked";

/** Who is asking, and what they see: the commits up to `timestamp`, and their own commands before `command`. */
export interface View {
  readonly transaction: number;
  readonly timestamp: number;
  readonly command: number;
  readonly readMode: ReadMode;
  /** 0 for none. */
  readonly lockTimeoutMs: number;
}

export interface ChunkRequest {
  readonly view: View;
  /** The gateway's, when it made the call. A group with an older map could not tell that the keys have left it. */
  readonly mapVersion: number;
  readonly fragment: Fragment;
  readonly arguments: FragmentArguments;
  readonly ranges: readonly KeyRange[];
  readonly order: KeyOrder;
  /** About how many rows of the index the chunk should cover. */
  readonly chunkRows: number;
  /** The fragment's feed, and the ranges of each of its rows. */
  readonly rows: Batch | undefined;
  readonly rowRanges: readonly (readonly KeyRange[])[] | undefined;
}

export interface ChunkReply {
  /** Unless there is one small one, they are packed, so that the caller unpacks each only when it needs it. */
  readonly batches: readonly (Batch | Uint8Array)[];
  /** Undefined if the chunk was the last. */
  readonly token: RestartToken | undefined;
  readonly profile: Counters[] | undefined;
}

/** For a fragment that reads one row at most, whose whole key this is. */
export interface LookupRequest extends Pick<ChunkRequest, "view" | "mapVersion" | "fragment" | "arguments"> {
  readonly key: Key;
}

export interface LockingLookupRequest extends LookupRequest {
  readonly command: number;
  readonly mode: RowLockMode;
}

export interface LockingLookupReply {
  /** What the fragment gives at the view's timestamp or, after `newer`, of the latest version. */
  readonly row: Row | undefined;
  /** How taking the lock went. After `newerAndFailed` it is held, but the fragment failed on the latest version. */
  readonly lock: "notTaken" | Contention | "newerAndFailed";
}

/** An update or a delete of a row that the transaction has locked and seen as it is now, or an insert with a new hidden key. */
export interface UnansweredWriteRequest {
  readonly transaction: number;
  readonly command: number;
  readonly index: IndexLayout;
  readonly operation: WriteOperation;
  readonly key: Key;
  readonly row: Row;
}

export interface RowsRequest {
  readonly view: View;
  /** What the locks and writes are tagged with. */
  readonly command: number;
  readonly index: IndexLayout;
}

export interface WriteRequest extends RowsRequest {
  readonly operation: WriteOperation;
  readonly rows: Batch;
}

export interface LockRequest extends RowsRequest {
  readonly keys: readonly Key[];
  readonly mode: KeyLockMode;
  readonly waitPolicy: LockWaitPolicy;
  readonly wantsRows: boolean;
  /** At this level, a claim that finds its row updated since the snapshot counts it as newer. */
  readonly isRepeatableRead: boolean;
}

/** `newer`: a row was changed after the view's timestamp. `waited`: none was, but there was a wait for a lock. */
export type Contention = "none" | "waited" | "newer";

/** An update or a delete that meets a newer row writes nothing. */
export interface WriteReply {
  readonly contention: Contention;
  readonly duplicate: Duplicate | undefined;
  /** The rows took the bulk path, and can be neither read nor trusted to be unique until `flush`. */
  readonly needsFlush?: boolean;
}

export interface LockReply {
  readonly contention: Contention;
  readonly locked: readonly boolean[];
  /** The latest, if they were wanted. */
  readonly rows: readonly (Row | undefined)[];
}

/** Reads of these indexes by these commands are not validated. */
export interface ReadExemption {
  readonly fromCommand: number;
  readonly throughCommand: number;
  readonly indexIds: readonly number[];
}

/** Asks whether a transaction's reads would give the same rows at `timestamp`. */
export interface ValidateRequest {
  readonly transaction: number;
  readonly timestamp: number;
  /** Later commands' reads are left out. */
  readonly beforeCommand: number;
  /** Dropped or replaced since the transaction's snapshot, so that any read of them fails. */
  readonly retiredIndexIds: readonly number[];
  readonly exemptions: readonly ReadExemption[];
}

/** `tooLate`: the group has already served a read at that timestamp, so propose a later one. */
export type Vote = "yes" | "tooLate" | "readsChanged" | "shardMoved";

export interface CommitRequest extends ValidateRequest {
  /** Where to leave word of the commit, in case the reply is lost or other groups are still to hear of it. */
  readonly outcomeSlot: number | undefined;
}

export type Outcome = readonly [transaction: number, timestamp: number];

export interface IndexRange {
  readonly indexIds: readonly number[];
  readonly range: KeyRange;
}

export interface ChangesRequest extends Omit<ReadRequest, "positions"> {
  readonly after: number;
  readonly through: number;
}

export interface RangeSize {
  readonly rows: number;
  readonly bytes: number;
}

export interface GroupService extends WaitSite {
  /** The first request to a group that has just started. It serves once its transactions in doubt are finished. */
  start(request: {
    readonly shardMap: ShardMapUpdate;
    readonly floor: number;
    /** How many groups the system group has on record. 0 in a new cluster. */
    readonly knownGroups: number;
  }): Task<{
    readonly inDoubt: readonly number[];
    readonly outcomes: readonly Outcome[];
    readonly lastTimestamp: number;
  }>;
  updateShardMap(update: ShardMapUpdate): Task;
  /** Every transaction up to `lastTransaction` has ended, except the `active` ones. */
  collectGarbage(request: {
    readonly horizon: number;
    /** Earlier horizons, by index id, for what change streams need. */
    readonly holds: ReadonlyMap<number, number>;
    /** The newest. The group's safe time reaches it even if nothing reads or commits there. */
    readonly snapshot: number;
    readonly lastTransaction: number;
    readonly active: readonly number[];
  }): Task;

  runChunk(request: ChunkRequest): Task<ChunkReply>;
  lookUp(request: LookupRequest): Task<Row | undefined>;
  /** Locks the row if the fragment gives anything for it. */
  lookUpAndLock(request: LockingLookupRequest): Task<LockingLookupReply>;

  write(request: WriteRequest): Task<WriteReply>;
  /** Returns at once, and takes effect before the caller's next request does. If it cannot, the leader ends. */
  writeUnanswered(request: UnansweredWriteRequest): Task;
  /** Returns once the transaction's earlier requests have taken effect. */
  confirm(request: { readonly transaction: number }): Task;
  flush(request: { readonly transaction: number }): Task<Duplicate | undefined>;
  lock(request: LockRequest): Task<LockReply>;
  /** Undoes the writes of `command` and later ones. Their locks go too or, for a rerun, their reads up to that command. */
  undo(request: {
    readonly transaction: number;
    readonly command: number;
    readonly rerunThrough: number | undefined;
  }): Task;
  validate(request: ValidateRequest): Task<boolean>;

  /** Promises to accept the timestamp in `prepare`. The transaction may go on writing until then. */
  reserve(request: { readonly transaction: number; readonly timestamp: number }): Task<Vote>;
  /** For a transaction that involves no other group, or has been prepared in all. After `yes` it is durable, and forgotten here. */
  commit(request: CommitRequest): Task<Vote>;
  /**
   * After `yes` its writes are durable, and wait for `finish`. It may be repeated with a later timestamp.
   * With an `outcomeSlot` nothing is logged yet, and the same request to `commit` decides for every group.
   */
  prepare(request: CommitRequest): Task<Vote>;
  /** Commits a prepared transaction at `timestamp`, or without one drops any transaction. Returns once durable. */
  finish(request: { readonly transaction: number; readonly timestamp: number | undefined }): Task;
  /** Ends a transaction that only locked, once all that it saw is durable. */
  unlock(request: { readonly transaction: number }): Task<Vote>;
  /** The timestamp of the last commit that used the slot. */
  outcome(request: { readonly outcomeSlot: number }): Task<number | undefined>;

  summaries(request: { readonly indexIds: readonly number[] | undefined }): Task<[number, IndexSummary][]>;
  counters(): Task<StoreCounters>;
  sizes(request: { readonly ranges: readonly IndexRange[] }): Task<RangeSize[]>;
  /** The sharding key of a row near the middle of the range, other than its first. */
  middle(request: { readonly index: IndexLayout; readonly range: KeyRange }): Task<Row | undefined>;
  /** The starts of pieces of about so many rows. */
  cuts(request: {
    readonly index: IndexLayout;
    readonly ranges: readonly KeyRange[];
    readonly pieceRows: number;
  }): Task<Key[]>;
  changedRanges(request: ChangesRequest): Task<KeyRange[]>;
  exportRows(request: ExportRequest): Task<ExportedRows>;
  exportHistory(request: ExportRequest & { readonly after: number }): Task<History>;
  exportChanges(request: RowChangesRequest): Task<RowChanges>;
  verify(): Task<Damage[]>;

  /** Empties the range, and from then on takes the chunks of this move only. */
  beginImport(request: IndexRange & { readonly move: number }): Task;
  importChunk(request: { readonly move: number; readonly chunk: Uint8Array }): Task;
  /** Sends the versions above `after` and up to `through` to another group. */
  copyRange(
    request: IndexRange & {
      readonly move: number;
      readonly to: number;
      readonly after: number;
      readonly through: number;
    },
  ): Task;
  /** Waits for the chunks that may be reading it. */
  removeRange(request: IndexRange): Task;
}
