// The Store: it turns each change into a log record and applies it, and hands each read to the code in `reads/`.
import type { IndexLayout } from "../sql/catalog/layout.js";
import { hasRowTimestamp } from "../sql/catalog/row-timestamps.js";
import type { Row } from "../sql/core/value.js";
import type { Stream } from "../sql/data/batch.js";
import type { Key, KeyRange } from "../sql/data/key.js";
import { wait, type Task } from "../sql/tasks/task.js";
import type { BlobStore } from "./blocks/blob-store.js";
import type { Head } from "./checkpoint/manifest.js";
import { ByteReader, ByteWriter, encodeWith } from "./format/bytes.js";
import type { StoredIndex } from "./indexes/stored-index.js";
import type { Log } from "./log/log.js";
import { readRecord, writeRecord, type LogRecord } from "./log/records.js";
import { Maintenance } from "./maintenance.js";
import { ChangeReader, mayHaveChanged } from "./reads/changes.js";
import { exportVersions } from "./reads/export.js";
import { findBoundary, sizeOf } from "./reads/extent.js";
import { readHistory } from "./reads/history.js";
import { findVersion, isLive } from "./reads/lookup.js";
import { RowChangeReader } from "./reads/row-changes.js";
import { wholeRow } from "./reads/row-gatherer.js";
import { RowLookup } from "./reads/row-lookup.js";
import { withRowTimestamps } from "./reads/row-timestamps.js";
import { checkRetained, Scan } from "./reads/scan.js";
import { latestView, type View } from "./reads/window.js";
import type { StoreState } from "./state.js";
import { summaryOf } from "./statistics/summary.js";
import type {
  Damage,
  Effects,
  History,
  IndexSummary,
  PreparedTransaction,
  ReadRequest,
  RowChanges,
  RowChangesRequest,
  ScanProgress,
  ScanRequest,
  Snapshot,
  Store,
  StoreCounters,
  WriteSet,
} from "./store.js";
import { verifyStore } from "./verify.js";
import type { Version } from "./versions/version.js";
import type { IndexWrites, WriteHost } from "./writes/index-writes.js";
import { PendingWrites } from "./writes/pending-writes.js";

const ofIndex = (writes: WriteSet | undefined, indexId: number): IndexWrites | undefined =>
  (writes as PendingWrites | undefined)?.ofIndex(indexId);

export class Ressi implements Store, WriteHost {
  readonly blobs: BlobStore;
  readonly counters: StoreCounters;
  readonly metadata: ReadonlyMap<string, Uint8Array>;
  readonly prepared: ReadonlyMap<string, PreparedTransaction>;
  readonly spilledWrites: Set<IndexWrites>;
  readonly noIndex: StoredIndex;
  protected readonly state: StoreState;
  readonly #log: Log;
  protected readonly maintenance: Maintenance;
  readonly #record = new ByteWriter();
  #runningExports = 0;
  #closing: Promise<void> | undefined;

  /** The state has been recovered from `head` and the log. */
  constructor(state: StoreState, log: Log, head: Head) {
    this.state = state;
    this.#log = log;
    this.blobs = state.blobs;
    this.counters = state.blobs.counters;
    this.metadata = state.metadata;
    this.spilledWrites = state.spilledWrites;
    this.noIndex = state.noIndex;
    this.prepared = state.prepared;
    this.maintenance = new Maintenance(state, log, head);
    this.maintenance.nudge();
  }

  get lastTimestamp(): number {
    return this.state.lastTimestamp;
  }

  get horizon(): number {
    return this.state.horizon;
  }

  get isDurable(): boolean {
    return this.#log.isDurable;
  }

  get isBehind(): boolean {
    return this.maintenance.isBehind;
  }

  waitForRoom(): Task {
    return this.maintenance.waitForRoom();
  }

  waitForOverdueFolds(): Task {
    return this.maintenance.waitForOverdueFolds();
  }

  *secure(_blockIds: Iterable<number>): Task {
    yield* wait(this.blobs.disk.written());
  }

  index(id: number): StoredIndex {
    return this.state.index(id);
  }

  scan(request: ScanRequest, { timestamp, writes, command }: Snapshot, progress?: ScanProgress): Stream {
    const { id, name } = request.index;
    const view = this.#view(id, name, timestamp, timestamp, command - 1);
    const pending = ofIndex(writes, id);
    return hasRowTimestamp(request.index)
      ? withRowTimestamps(view, request, (keyed) => this.#scan(view, keyed, pending, progress))
      : this.#scan(view, request, pending, progress);
  }

  latestRow(index: IndexLayout, key: Key, writes?: WriteSet): Row | undefined {
    const version = findVersion(this.#latestView(index.id, writes, index.name), key);
    return isLive(version) ? wholeRow(this.blobs, index, (column) => version.cell(column)) : undefined;
  }

  exists(indexId: number, key: Key, writes?: WriteSet): boolean {
    return isLive(findVersion(this.#latestView(indexId, writes), key));
  }

  lastChange(indexId: number, key: Key, after: number): number {
    const index = this.index(indexId);
    if (index.lastStamp <= after || index.segmentAt(key).lastStamp <= after) return 0;
    checkRetained(this.state, after);
    const stamp = findVersion(this.#view(indexId, indexId, after, Infinity), key)?.stamp ?? 0;
    return stamp > after ? stamp : 0;
  }

  mayHaveChanged(indexId: number, ranges: readonly KeyRange[], after: number): boolean {
    return mayHaveChanged(this.index(indexId), ranges, after);
  }

  changes(request: ReadRequest, after: number, through: number, everyUpdate = false): Stream {
    const { id, name } = request.index;
    return new ChangeReader(this.#view(id, name, after, through), request, everyUpdate).run(this.state);
  }

  history(index: IndexLayout, range: KeyRange, after: number, through: number): Task<History> {
    return readHistory(this.state, this.#view(index.id, index.name, after, through), index, range);
  }

  rowChanges(request: RowChangesRequest): Task<RowChanges> {
    const { index, after, through } = request;
    return new RowChangeReader(this.#view(index.id, index.name, after, through), request).run();
  }

  verify(): Task<Damage[]> {
    return verifyStore(this.state);
  }

  beginWrites(): WriteSet {
    return new PendingWrites(this);
  }

  commit(writes: WriteSet | undefined, timestamp: number, effects?: Effects): void {
    const pending = writes as PendingWrites | undefined;
    this.#apply({ kind: "commit", timestamp, changes: pending?.changesAt(timestamp) ?? [], effects });
    pending?.release();
  }

  prepare(id: string, writes: WriteSet, note: Uint8Array): void {
    const pending = writes as PendingWrites;
    this.#apply({ kind: "prepare", id, note, changes: pending.changesAt(0) });
    pending.release();
  }

  decide(id: string, timestamp: number | undefined, effects?: Effects): void {
    this.#apply({ kind: "decide", id, timestamp, effects });
  }

  durable(): Promise<void> {
    return this.#log.durable();
  }

  collectGarbage(horizon: number, holds?: ReadonlyMap<number, number>): void {
    if (this.#runningExports > 0) return;
    this.state.collectGarbage(horizon, holds);
    this.maintenance.nudge();
  }

  indexIds(): number[] {
    return [...this.state.indexes.values()].filter(({ isEmpty }) => !isEmpty).map(({ id }) => id);
  }

  sizeOf(indexId: number, range: KeyRange): { readonly rows: number; readonly bytes: number } {
    return sizeOf(this.#latestView(indexId, undefined), range);
  }

  boundary(index: IndexLayout, range: KeyRange, rows: number, backward = false): Key | undefined {
    return findBoundary(this.#latestView(index.id, undefined, index.name), index, range, rows, backward);
  }

  summary(indexId: number): IndexSummary | undefined {
    return this.state.indexes.has(indexId) ? summaryOf(this.#latestView(indexId, undefined)) : undefined;
  }

  *exportRange(
    indexId: number,
    range: KeyRange,
    after: number,
    through: number,
    send: (chunk: Uint8Array) => Task,
  ): Task {
    if (after > 0) checkRetained(this.state, after);
    this.#runningExports++;
    try {
      yield* exportVersions(this.#view(indexId, indexId, after, through), range, (versions) =>
        this.#sendVersions(indexId, versions, send),
      );
    } finally {
      this.#runningExports--;
    }
  }

  *importChunk(chunk: Uint8Array): Task {
    yield* this.waitForRoom();
    this.#apply(
      readRecord(new ByteReader(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)), this.blobs),
    );
  }

  removeRange(indexId: number, range: KeyRange): void {
    if (range.start < range.end) this.#apply({ kind: "removeRange", indexId, range });
  }

  async checkpoint(): Promise<void> {
    this.maintenance.wantCheckpoint();
    await this.maintenance.idle();
    await this.blobs.disk.written();
  }

  close(): Promise<void> {
    return (this.#closing ??= this.maintenance
      .stop()
      .then(() => this.#log.close())
      .then(() => this.blobs.disk.close()));
  }

  #scan(view: View, request: ScanRequest, writes: IndexWrites | undefined, progress?: ScanProgress): Stream {
    if (request.lookups) return new RowLookup(this.state, view, request, writes).run(request.lookups);
    return new Scan(this.state, view, request, writes, progress).run();
  }

  #view(indexId: number, owner: string | number, after: number, through: number, lastCommand = 0): View {
    return {
      blobs: this.blobs,
      index: this.index(indexId),
      owner,
      after,
      through,
      pending: undefined,
      lastCommand,
    };
  }

  #latestView(indexId: number, writes: WriteSet | undefined, owner: string | number = indexId): View {
    return latestView(this.blobs, this.index(indexId), ofIndex(writes, indexId)?.layersFor(Infinity), owner);
  }

  #apply(record: LogRecord): void {
    this.#record.clear();
    writeRecord(this.#record, record);
    this.#log.append(this.#record.written);
    this.state.logBytes += this.#record.length;
    this.state.apply(record);
    this.maintenance.nudge();
  }

  /** A chunk is an import record with about a patch's worth of versions. */
  *#sendVersions(indexId: number, all: readonly Version[], send: (chunk: Uint8Array) => Task): Task {
    const { blockBytes, foldVersions } = this.blobs.limits;
    for (let end = 0; end < all.length;) {
      const start = end;
      for (let bytes = 0; end < all.length && bytes < blockBytes && end - start < 4 * foldVersions; end++)
        bytes += all[end].storedBytes;
      const versions = all.slice(start, end);
      yield* send(
        encodeWith((writer) =>
          writeRecord(writer, { kind: "import", indexId, horizon: this.horizon, versions }),
        ),
      );
    }
    yield* this.blobs.pace();
  }
}
