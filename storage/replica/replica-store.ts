// A store whose log is shared with other replicas. While it follows, it is given their records; once it leads, it is
// written like any store. Each replica folds and checkpoints for itself, so only the blobs of runs are the same in all.
//
// Invariant: a checkpoint holds only records that the shared log has. So opening it again forgets whatever a deposed leader applied.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { pack, unpack } from "../../sql/core/portable.js";
import type { KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { FIRST_SHARED_ID } from "../blocks/blob-store.js";
import type { BlockHandle } from "../blocks/block-cache.js";
import type { Head } from "../checkpoint/manifest.js";
import type { DiskEntry } from "../disk/disk.js";
import { ByteReader } from "../format/bytes.js";
import type { Log } from "../log/log.js";
import { readRecord, type LogRecord } from "../log/records.js";
import { recoverStore, type StoreOptions } from "../open.js";
import { Ressi } from "../ressi.js";
import type { StoreState } from "../state.js";
import { StoreCopier } from "./copy.js";

const RUN_IDS_PER_EPOCH = 2 ** 30;
const BLOB_BATCH_BYTES = 4 << 20;
const RETENTION = "retention";
/** The other replicas collect garbage when the horizon has moved this far. */
const RETENTION_STEP_MICROS = 10e6;

type Retention = readonly [horizon: number, holds: readonly (readonly [number, number])[]];

/** Its `open` gives no entries. They come through `replay`. */
export interface SharedLog extends Log {
  /** Whether writers must wait until more of it has been truncated. */
  readonly isFull: boolean;
  waitForRoom(): Task;
  /** Returns once most replicas have these blocks on their disks. */
  share(blockIds: readonly number[]): Task;
}

export type ShippedBlob = readonly [id: number, entries: readonly DiskEntry[]];

export class ReplicaStore extends Ressi {
  /** When it last took a blob, by `performance.now()`. */
  blobsAddedAt = performance.now();
  readonly #log: SharedLog;
  #retention: Retention | undefined;
  #sharedHorizon = 0;

  constructor(state: StoreState, log: SharedLog, head: Head) {
    super(state, log, head);
    this.#log = log;
    for (const id of this.blobs.allExcept(state.blobIds()))
      if (id >= FIRST_SHARED_ID) state.awaitedBlobs.add(id);
  }

  static open(options: StoreOptions, log: SharedLog): Promise<ReplicaStore> {
    return recoverStore(options, () => log, ReplicaStore);
  }

  override get isBehind(): boolean {
    return super.isBehind || this.#log.isFull;
  }

  /** Of the records that no checkpoint has yet. */
  get unsavedBytes(): number {
    return this.state.logBytes;
  }

  override *waitForRoom(): Task {
    yield* this.#log.waitForRoom();
    yield* super.waitForRoom();
  }

  override *secure(blockIds: Iterable<number>): Task {
    const ids = [...blockIds];
    if (ids.length > 0) yield* this.#log.share(ids);
    yield* super.secure(ids);
  }

  override collectGarbage(horizon: number, holds: ReadonlyMap<number, number> = new Map()): void {
    this.#retention = [horizon, [...holds]];
    if (horizon >= this.#sharedHorizon + RETENTION_STEP_MICROS) this.#shareRetention();
    super.collectGarbage(horizon, holds);
  }

  /** A follower must know that a dropped index has expired before it finds it empty. */
  override removeRange(indexId: number, range: KeyRange): void {
    this.#shareRetention();
    super.removeRange(indexId, range);
  }

  /** No two leaders have the same epoch, so none numbers a run as another did. */
  lead(epoch: number): void {
    let taken = 0;
    this.blobs.takeRunId = () => {
      const id = FIRST_SHARED_ID + epoch * RUN_IDS_PER_EPOCH + taken++;
      if (taken <= RUN_IDS_PER_EPOCH && Number.isSafeInteger(id)) return id;
      throw new SqlError(SqlState.programLimitExceeded, "a group's leader has run out of ids for blocks");
    };
  }

  /** Applies all of an entry's records, unless they name blobs that it lacks. Then it applies none, and gives the blocks' ids. */
  replay(entry: Buffer): number[] {
    const named: number[] = [];
    const handle = (id: number): BlockHandle => {
      named.push(id);
      return (this.blobs.has(id) ? this.blobs.handle(id) : undefined)!;
    };
    const records: LogRecord[] = [];
    for (const reader = new ByteReader(entry); !reader.isAtEnd;) records.push(readRecord(reader, { handle }));
    if (this.lacking(named).length > 0) return named;
    const retentionBefore = this.metadata.get(RETENTION);
    for (const record of records) this.state.apply(record);
    const retention = this.metadata.get(RETENTION);
    if (retention !== retentionBefore) {
      const [horizon, holds] = unpack<Retention>(retention!);
      super.collectGarbage(horizon, new Map(holds));
    }
    for (const id of this.blobs.withLargeValues(named)) this.state.awaitedBlobs.delete(id);
    this.state.logBytes += entry.length;
    this.maintenance.nudge();
    return [];
  }

  /** Of these blocks, and of the large values of those that it has. */
  lacking(blockIds: readonly number[]): number[] {
    return [...this.blobs.withLargeValues(blockIds)].filter((id) => !this.blobs.has(id));
  }

  /** The first few of those that it has. */
  readBlobs(ids: readonly number[]): ShippedBlob[] {
    const found: ShippedBlob[] = [];
    let bytes = 0;
    for (const id of ids) {
      if (bytes >= BLOB_BATCH_BYTES) break;
      const entries = this.blobs.entriesOf(id);
      if (entries.length > 0) found.push([id, entries]);
      for (const [, value] of entries) bytes += value.length;
    }
    return found;
  }

  /** They are kept until a record names them, or until `forgetAwaitedBlobs`. */
  addBlobs(shipped: readonly ShippedBlob[]): Promise<void> {
    for (const [id, entries] of shipped) {
      this.blobs.adopt(id, entries);
      this.state.awaitedBlobs.add(id);
    }
    this.blobsAddedAt = performance.now();
    return this.blobs.disk.written();
  }

  /** Returns once blocks that it has are on its disk, to stay. Another request may have added them a moment ago. */
  keep(blockIds: readonly number[]): Task {
    for (const id of this.blobs.withLargeValues(blockIds)) this.state.awaitedBlobs.add(id);
    this.blobsAddedAt = performance.now();
    return super.secure(blockIds);
  }

  /** For the runs of transactions that never committed. */
  forgetAwaitedBlobs(): void {
    const { awaitedBlobs } = this.state;
    this.blobs.garbageBytes += this.blobs.bytesOf([...awaitedBlobs].filter((id) => this.blobs.has(id)));
    awaitedBlobs.clear();
  }

  /** Starts a checkpoint, ahead of any folds that are due. */
  saveSoon(): void {
    this.state.logBytes = Math.max(this.state.logBytes, this.blobs.limits.logBytes);
    this.maintenance.nudge();
  }

  copier(): StoreCopier {
    return new StoreCopier(this.blobs.disk);
  }

  #shareRetention(): void {
    if (!this.#retention || this.#retention[0] === this.#sharedHorizon) return;
    [this.#sharedHorizon] = this.#retention;
    this.commit(undefined, 0, { metadata: [[RETENTION, pack(this.#retention)]] });
  }
}
