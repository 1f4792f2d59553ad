// Blobs are the immutable values of a store: blocks, large values and deltas. They are written under ascending ids, as
//
//     b/<id>       the bytes, or a block's head
//     b/<id>/<n>   a block's part
//     d/<id>       a small record, so that opening can list them without reading them: 0 and the size, or 1 and a descriptor
//
// Invariant: a blob is deleted only by a checkpoint at which nothing refers to it. One that a crash orphans goes the same way.
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, wait, type Task } from "../../sql/tasks/task.js";
import type { CheckedDisk } from "../disk/checked-disk.js";
import { undecodable } from "../disk/disk-errors.js";
import { keysUnder, numberKey, type DiskEntry } from "../disk/disk.js";
import { ByteReader, ByteWriter, encodeWith } from "../format/bytes.js";
import { LargeValue, readCell, writeCell, type Cell } from "../format/cell.js";
import { encodingOf, type Column } from "../format/row-format.js";
import type { Limits } from "../limits.js";
import type { StoreCounters } from "../store.js";
import type { Span } from "../versions/merge.js";
import { BlockCache, BlockHandle } from "./block-cache.js";
import { encodeBlock } from "./block-encoder.js";
import { Block, type BlockHost } from "./block.js";
import { readDescriptor, writeDescriptor } from "./descriptor.js";

const BYTES = "b/";
const RECORDS = "d/";
const RecordKind = { plain: 0, block: 1 } as const;
/** What a loaded block's objects take, however small it is. */
const BLOCK_OVERHEAD_BYTES = 2048;
const DELETIONS_PER_BATCH = 128;
/** The deleted bytes that may stay on the disk, as a share of those that are kept. */
const MAX_UNRECLAIMED = 1 / 2;
/** A column that takes more of a full block is stored apart. */
const MAX_HEAD_COLUMN_SHARE = 1 / 256;

/** From here on, an id means the same blob in all of a group's replicas. */
export const FIRST_SHARED_ID = 2 ** 48;

export const isBlobKey = (key: string): boolean => key.startsWith(BYTES) || key.startsWith(RECORDS);

/** Blocks that replace some in use are cached as they are written. */
export type BlockPurpose = "inUse" | "unread" | "inactive" | "run";

/** A block's handle, or another blob's size. */
type Blob = BlockHandle | number;

const partKey = (id: number, number: number): string =>
  `${BYTES}${numberKey(id)}/${number.toString(16).padStart(3, "0")}`;

const sizeOf = (blob: Blob): number => (typeof blob === "number" ? blob : blob.descriptor.bytes);

export class BlobStore {
  nextId = 1;
  /** For the blobs of runs, which the log names. */
  takeRunId = (): number => this.nextId++;
  totalBytes = 0;
  /** Since the last checkpoint. What was written has usually replaced as much, so both tell how much the next may delete. */
  writtenBytes = 0;
  garbageBytes = 0;
  /** How many values have been read from the disk. */
  readCount = 0;
  readonly cache: BlockCache;
  readonly #blobs = new Map<number, Blob>();
  /** For a block's head and its parts. One that is begun while another has paused makes its own. */
  #scratch: readonly [ByteWriter, ByteWriter] | undefined;
  readonly #loadedInactive: BlockHandle[] = [];
  #unreclaimedBytes = 0;

  constructor(
    readonly disk: CheckedDisk,
    readonly limits: Limits,
    readonly counters: StoreCounters,
  ) {
    this.cache = new BlockCache(limits.cacheBytes);
  }

  async open(nextId: number): Promise<void> {
    this.nextId = nextId;
    for await (const some of this.disk.entries(...keysUnder(RECORDS))) {
      for (const [key, record] of some) {
        const id = Number.parseInt(key.slice(RECORDS.length), 16);
        this.#register(id, record);
        if (id < FIRST_SHARED_ID) this.nextId = Math.max(this.nextId, id + 1);
      }
    }
  }

  has(id: number): boolean {
    return this.#blobs.has(id);
  }

  handle(id: number): BlockHandle {
    const blob = this.#blobs.get(id);
    if (!(blob instanceof BlockHandle)) throw this.disk.damaged(`the descriptor of block ${id} is missing`);
    return blob;
  }

  /** `owner` names the index, for messages. */
  load(handle: BlockHandle, owner: string | number): Block {
    if (handle.block) {
      handle.lastUse = this.cache.now;
      return handle.block;
    }
    this.counters.blocksLoaded++;
    if (handle.descriptor.summary.isEmpty) this.#loadedInactive.push(handle);
    const description = `block ${handle.id} of ${typeof owner === "string" ? `"${owner}"` : `index ${owner}`}`;
    return this.#cacheBlock(handle, this.read(handle.id, description), description);
  }

  /** Fetches what reading these columns would read from the disk. Undefined if there is nothing to wait for. */
  prefetch(
    handles: readonly BlockHandle[],
    columns: readonly Column[],
    owner: string | number,
  ): Promise<void> | undefined {
    if (!this.disk.raw.getMany) return undefined;
    const partKeys = (): string[] =>
      handles.flatMap(
        ({ id, block }) => block?.unloadedParts(columns).map((number) => partKey(id, number)) ?? [],
      );
    const unloaded = handles.filter(({ block }) => !block);
    if (unloaded.length === 0) {
      const keys = partKeys();
      return keys.length > 0 ? this.disk.prefetch(keys) : undefined;
    }
    const fetchParts = (): Promise<void> => {
      for (const handle of unloaded) if (this.#blobs.has(handle.id)) this.load(handle, owner);
      return this.disk.prefetch(partKeys());
    };
    // A damaged head is for its reader to report.
    return this.disk
      .prefetch(unloaded.map(({ id }) => BYTES + numberKey(id)))
      .then(fetchParts)
      .catch(() => {});
  }

  /** Most are read only by the transactions that were running during their fold, and would slowly fill the cache. */
  evictInactive(): void {
    for (const handle of this.#loadedInactive.splice(0)) this.cache.evict(handle);
  }

  read(id: number, description: string): Buffer {
    return this.#readKey(BYTES + numberKey(id), description);
  }

  #readKey(key: string, description: string): Buffer {
    this.readCount++;
    const bytes = this.disk.get(key, () => description);
    if (!bytes) throw this.disk.damaged(`${description} is missing`);
    return bytes;
  }

  /** The cell itself, or the string that it stands for. */
  inline(cell: Cell): Cell {
    if (typeof cell !== "object" || cell === null) return cell;
    this.counters.largeValuesLoaded++;
    const what = `large value ${cell.id}`;
    return this.#decode(what, () => readCell(new ByteReader(this.read(cell.id, what))));
  }

  *writeBlock(spans: readonly Span[], purpose: BlockPurpose): Task<BlockHandle> {
    const [headWriter, partWriter] = this.#scratch ?? [new ByteWriter(), new ByteWriter()];
    this.#scratch = undefined;
    const takeId = purpose === "run" ? this.takeRunId : (): number => this.nextId++;
    const id = takeId();
    const descriptor = yield* encodeBlock(headWriter, spans, {
      largeValueBytes: this.limits.largeValueBytes,
      partBytes: this.limits.blockBytes * MAX_HEAD_COLUMN_SHARE,
      withSummaries: purpose !== "inactive",
      storeLargeValue: (value, column) => this.#writeLargeValue(takeId(), value, column),
      storePart: (bytes) => partWriter.bytes(bytes),
    });
    const handle = new BlockHandle(id, descriptor);
    const head = this.#add(id, handle, headWriter.written);
    const parts: Buffer[] = [];
    for (const reader = new ByteReader(partWriter.written); !reader.isAtEnd;)
      parts.push(this.disk.put(partKey(id, parts.length), reader.bytes()));
    if (purpose === "inUse") this.#cacheWritten(handle, head.subarray(0, headWriter.length), parts);
    headWriter.clear();
    partWriter.clear();
    this.#scratch = [headWriter, partWriter];
    return handle;
  }

  /** `id` must come from `nextId`. */
  write(id: number, bytes: Buffer): void {
    this.#add(id, bytes.length, bytes);
  }

  /** What long work calls between blocks: it gives up the slice if that is over, and waits while the disk is behind. */
  *pace(): Task {
    if (this.disk.backlogBytes > this.limits.backlogBytes) yield* wait(this.disk.written());
    else if (sliceIsOver()) yield* pause();
  }

  /** All that the disk has of a blob, its record first. Throws if it is damaged. One that has been deleted has nothing. */
  entriesOf(id: number): DiskEntry[] {
    const blob = this.#blobs.get(id);
    if (blob === undefined) return [];
    const isBlock = blob instanceof BlockHandle;
    const description = `${isBlock ? "block" : "blob"} ${id}`;
    const entry = (key: string, what = description): DiskEntry => [key, this.#readKey(key, what)];
    const entries = [
      entry(RECORDS + numberKey(id), `the descriptor of ${description}`),
      entry(BYTES + numberKey(id)),
    ];
    for (let number = 0; isBlock && number < blob.descriptor.partCount; number++)
      entries.push(entry(partKey(id, number)));
    return entries;
  }

  /** Takes a copy of another replica's blob, as `entriesOf` gave it. */
  adopt(id: number, entries: readonly DiskEntry[]): void {
    if (this.has(id)) return;
    for (const [key, value] of entries) this.disk.put(key, value);
    this.#register(id, entries[0][1]);
    this.writtenBytes += this.bytesOf([id]);
  }

  withLargeValues(roots: Iterable<number>): Set<number> {
    const reached = new Set<number>();
    for (const id of roots) {
      reached.add(id);
      const blob = this.#blobs.get(id);
      if (blob instanceof BlockHandle) for (const large of blob.descriptor.largeValueIds) reached.add(large);
    }
    return reached;
  }

  /** The ids of all blobs but these and the large values that they refer to. */
  allExcept(roots: Iterable<number>): number[] {
    const reached = this.withLargeValues(roots);
    const others: number[] = [];
    for (const id of this.#blobs.keys()) if (!reached.has(id)) others.push(id);
    return others;
  }

  bytesOf(ids: readonly number[]): number {
    return ids.reduce((sum, id) => sum + sizeOf(this.#blobs.get(id)!), 0);
  }

  *deleteAll(ids: readonly number[]): Task {
    this.#unreclaimedBytes += this.bytesOf(ids);
    for (const [position, id] of ids.entries()) {
      this.#delete(id);
      if (position % DELETIONS_PER_BATCH === DELETIONS_PER_BATCH - 1) yield* wait(this.disk.written());
    }
    // LevelDB frees space only as later writes push it to, and none may come. Making it costs a rewrite of what is left.
    if (this.#unreclaimedBytes < Math.max(this.totalBytes * MAX_UNRECLAIMED, this.limits.logBytes)) return;
    this.#unreclaimedBytes = 0;
    yield* wait(this.disk.written());
    this.disk.raw.reclaim(...keysUnder(BYTES)).catch((error: unknown) => this.disk.fail(error));
  }

  #delete(id: number): void {
    const blob = this.#blobs.get(id)!;
    this.#blobs.delete(id);
    this.totalBytes -= sizeOf(blob);
    if (blob instanceof BlockHandle) {
      this.cache.evict(blob);
      for (let number = 0; number < blob.descriptor.partCount; number++)
        this.disk.delete(partKey(id, number));
    }
    this.disk.delete(BYTES + numberKey(id));
    this.disk.delete(RECORDS + numberKey(id));
  }

  #register(id: number, record: Buffer): void {
    const reader = new ByteReader(record);
    const blob =
      reader.byte() === RecordKind.block ? new BlockHandle(id, readDescriptor(reader)) : reader.varint();
    this.#blobs.set(id, blob);
    this.totalBytes += sizeOf(blob);
  }

  #writeLargeValue(id: number, value: string, column: Column): LargeValue {
    const large = new LargeValue(id, value.length);
    const bytes = encodeWith((writer) => writeCell(writer, value, encodingOf(column)));
    this.write(large.id, bytes);
    return large;
  }

  #add(id: number, blob: Blob, bytes: Buffer): Buffer {
    const record = encodeWith((writer) => {
      writer.byte(typeof blob === "number" ? RecordKind.plain : RecordKind.block);
      if (typeof blob === "number") writer.varint(blob);
      else writeDescriptor(writer, blob.descriptor);
    });
    this.disk.put(RECORDS + numberKey(id), record);
    this.#blobs.set(id, blob);
    this.totalBytes += sizeOf(blob);
    this.writtenBytes += sizeOf(blob);
    return this.disk.put(BYTES + numberKey(id), bytes);
  }

  #decode<Result>(what: string, read: () => Result): Result {
    try {
      return read();
    } catch (error) {
      throw undecodable(this.disk.raw.name, what, error);
    }
  }

  #cacheWritten(handle: BlockHandle, head: Buffer, parts: Buffer[]): void {
    const block = this.#cacheBlock(handle, head, `block ${handle.id}`, parts);
    for (const column of block.format.columns) block.cells(column);
    parts.length = 0;
  }

  #cacheBlock(handle: BlockHandle, head: Buffer, description: string, parts?: readonly Buffer[]): Block {
    const host: BlockHost = {
      cache: this.cache,
      readPart: (number) => parts?.[number] ?? this.#readKey(partKey(handle.id, number), description),
      decode: (read) => this.#decode(description, read),
    };
    const block = host.decode(() => new Block(handle, head, host));
    this.cache.add(handle, head.length + BLOCK_OVERHEAD_BYTES);
    return (handle.block = block);
  }
}
