// All that a store holds in memory.
//
// Invariant: apart from folds and garbage collection, which no permitted read can tell, it changes only by applying
// log records. So the last checkpoint and the log after it give the same state again.
import type { KeyRange } from "../sql/data/key.js";
import type { BlobStore } from "./blocks/blob-store.js";
import { Ledger, StoredIndex } from "./indexes/stored-index.js";
import type { IndexChanges, LogRecord, PrepareRecord } from "./log/records.js";
import type { Effects } from "./store.js";
import type { IndexWrites } from "./writes/index-writes.js";

export class StoreState {
  lastTimestamp = 0;
  horizon = 0;
  /** Of the records since the last checkpoint. */
  logBytes = 0;
  readonly indexes = new Map<number, StoredIndex>();
  readonly metadata = new Map<string, Uint8Array>();
  readonly prepared = new Map<string, PrepareRecord>();
  readonly spilledWrites = new Set<IndexWrites>();
  /** Those that a leader has sent ahead of the record that names them. */
  readonly awaitedBlobs = new Set<number>();
  readonly ledger: Ledger;
  /** Stands for any index that has never had a row. */
  readonly noIndex: StoredIndex;
  /** The entries that have changed since the last checkpoint. */
  readonly unsavedMetadata = new Set<string>();
  readonly unsavedPrepared = new Set<string>();

  constructor(readonly blobs: BlobStore) {
    this.ledger = new Ledger(blobs);
    this.noIndex = StoredIndex.empty(0, this.ledger, 0);
  }

  /** For reading. */
  index(id: number): StoredIndex {
    return this.indexes.get(id) ?? this.noIndex;
  }

  /** It takes the record's versions for its own. */
  apply(record: LogRecord): void {
    switch (record.kind) {
      case "commit":
        return this.#commit(record.changes, record.timestamp, record.effects);
      case "prepare":
        this.prepared.set(record.id, record);
        this.unsavedPrepared.add(record.id);
        return;
      case "decide":
        return this.#decide(record.id, record.timestamp, record.effects);
      case "import": {
        const index = this.#indexToChange(record.indexId);
        for (const version of record.versions) index.addVersion(version);
        this.lastTimestamp = Math.max(this.lastTimestamp, index.lastStamp);
        this.horizon = Math.max(this.horizon, record.horizon);
        return;
      }
      case "removeRange":
        return this.#removeRange(record.indexId, record.range);
    }
  }

  collectGarbage(horizon: number, holds?: ReadonlyMap<number, number>): void {
    this.horizon = Math.max(this.horizon, horizon);
    for (const index of this.indexes.values())
      index.collectGarbage(Math.min(this.horizon, holds?.get(index.id) ?? Infinity));
    this.blobs.evictInactive();
  }

  /** Those that something refers to. */
  *blobIds(): Iterable<number> {
    for (const index of this.indexes.values()) yield* index.blobIds();
    yield* this.awaitedBlobs;
    for (const writes of this.spilledWrites) yield* writes.blobIds();
    for (const { changes } of this.prepared.values())
      for (const { blocks } of changes) for (const { id } of blocks) yield id;
  }

  #indexToChange(id: number): StoredIndex {
    let index = this.indexes.get(id);
    if (!index) {
      index = StoredIndex.empty(id, this.ledger, this.blobs.nextId++);
      this.indexes.set(id, index);
      this.ledger.noteChange(index.segments[0]);
    }
    return index;
  }

  #commit(changes: readonly IndexChanges[], timestamp: number, effects: Effects | undefined): void {
    for (const { indexId, versions, blocks } of changes) {
      const index = this.#indexToChange(indexId);
      for (const version of versions) index.addVersion(version);
      if (blocks.length > 0) index.addRun(blocks, timestamp);
    }
    if (timestamp > this.lastTimestamp) this.lastTimestamp = timestamp;
    if (effects) this.#applyEffects(effects);
  }

  #decide(id: string, timestamp: number | undefined, effects: Effects | undefined): void {
    const changes = this.prepared.get(id)?.changes ?? [];
    if (this.prepared.delete(id)) this.unsavedPrepared.add(id);
    if (timestamp === undefined) return this.#commit([], this.lastTimestamp, effects);
    const stamped = changes.map((each) => ({
      ...each,
      versions: each.versions.map((version) => version.with(timestamp, version.operation)),
    }));
    this.#commit(stamped, timestamp, effects);
  }

  #applyEffects({ metadata }: Effects): void {
    for (const [name, value] of metadata) {
      if (value) this.metadata.set(name, new Uint8Array(value));
      else this.metadata.delete(name);
      this.unsavedMetadata.add(name);
    }
  }

  #removeRange(indexId: number, range: KeyRange): void {
    const index = this.indexes.get(indexId);
    index?.removeRange(range);
    if (!index?.isEmpty) return;
    index.destroy();
    this.indexes.delete(indexId);
  }
}
