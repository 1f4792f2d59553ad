// The committed versions of one index: a directory of segments that covers all keys, and an inactive area.
// Every change to either is made here, so that the next checkpoint and the background work hear of it.
import { MAX_KEY, type Key, type KeyRange } from "../../sql/data/key.js";
import type { BlobStore } from "../blocks/blob-store.js";
import type { BlockHandle } from "../blocks/block-cache.js";
import { overlapsKeys } from "../blocks/descriptor.js";
import { firstWhere } from "../search.js";
import type { Version } from "../versions/version.js";
import { mayHoldKeys, type InactiveBlock } from "./inactive-area.js";
import { rowsAddedBy, Segment, type Layer, type SegmentShape } from "./segment.js";

/** What the indexes of a store keep account of together. */
export class Ledger {
  patchBytes = 0;
  /** Since the last checkpoint. */
  readonly unsavedSegments = new Set<Segment>();
  retiredSegmentIds: number[] = [];
  /** By id, with undefined for those that have gone. */
  readonly unsavedInactive = new Map<number, InactiveBlock | undefined>();
  readonly foldQueue = new Set<Segment>();

  /** Called when a read has added to the queue. */
  onFoldWanted = (): void => {};

  constructor(readonly blobs: BlobStore) {}

  isPatchFull(segment: Segment): boolean {
    const { foldVersions, blockBytes } = this.blobs.limits;
    return segment.patch.count >= foldVersions || segment.patch.storedBytes >= blockBytes * 2;
  }

  noteChange(segment: Segment): void {
    this.unsavedSegments.add(segment);
    this.considerFolding(segment);
  }

  considerFolding(segment: Segment): void {
    if (!segment.isTidy || this.isPatchFull(segment)) this.foldQueue.add(segment);
  }
}

export class StoredIndex {
  segments: Segment[];
  inactive: InactiveBlock[] = [];
  lastStamp = 0;
  /** The highest at which its garbage has been collected since the store was opened. */
  horizon = 0;
  /** What `removeRange` has taken since the store was opened, for the scans that were running. */
  readonly removals: KeyRange[] = [];
  /** Running totals, to tell when its summary is out of date. */
  rowsAdded = 0;
  versionsAdded = 0;
  readonly #ledger: Ledger;
  #lastVisited = 0;

  /** `segments` are in order and cover all keys. */
  constructor(
    readonly id: number,
    ledger: Ledger,
    segments: Segment[],
  ) {
    this.#ledger = ledger;
    this.segments = segments;
    for (const segment of segments) this.lastStamp = Math.max(this.lastStamp, segment.lastStamp);
  }

  static empty(id: number, ledger: Ledger, segmentId: number): StoredIndex {
    const shape = { start: "", end: MAX_KEY, layers: [], foldedThrough: 0 };
    return new StoredIndex(id, ledger, [new Segment(segmentId, id, shape)]);
  }

  get isEmpty(): boolean {
    return this.inactive.length === 0 && this.segments.every(({ isEmpty }) => isEmpty);
  }

  /** Of the segment that holds the key. */
  positionOf(key: Key): number {
    const { segments } = this;
    let low = 0;
    let high = segments.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (segments[middle].start <= key) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  segmentAt(key: Key): Segment {
    return this.segments[this.positionOf(key)];
  }

  /** The same, but with no search for a reader that goes from each segment to the next. */
  segmentFrom(start: Key): Segment {
    const next = this.#lastVisited + 1;
    this.#lastVisited =
      next < this.segments.length && this.segments[next].start === start ? next : this.positionOf(start);
    return this.segments[this.#lastVisited];
  }

  /** The one that holds the keys just below `end`. */
  segmentBefore(end: Key): Segment {
    const position = this.positionOf(end);
    return this.segments[position > 0 && this.segments[position].start === end ? position - 1 : position];
  }

  segmentsIn(start: Key, end: Key): Segment[] {
    const first = this.positionOf(start);
    let last = first;
    while (last < this.segments.length && this.segments[last].start < end) last++;
    return this.segments.slice(first, last);
  }

  addVersion(version: Version): void {
    const segment = this.segmentAt(version.key);
    this.#patch(segment, version);
    if (segment.unsaved.length === 1) this.#ledger.unsavedSegments.add(segment);
    if (this.#ledger.isPatchFull(segment)) this.#ledger.foldQueue.add(segment);
    if (version.stamp > this.lastStamp) this.lastStamp = version.stamp;
    this.rowsAdded += rowsAddedBy(version.operation);
    this.versionsAdded++;
  }

  /** A patch is folded early once it has cost scans about what a fold costs, so that much-read data ends up in blocks. */
  chargeScan(segment: Segment, versionsVisited: number): void {
    segment.scanCost += versionsVisited;
    if (segment.scanCost < this.#ledger.blobs.limits.foldScanCost) return;
    segment.scanCost = 0;
    this.#ledger.foldQueue.add(segment);
    this.#ledger.onFoldWanted();
  }

  /** A block that falls between the existing ones becomes a segment as it is. Others wait for a fold. */
  addRun(blocks: readonly BlockHandle[], stamp: number): void {
    for (const handle of blocks) {
      const { firstKey, lastKey, inserts, deletes, count } = handle.descriptor;
      const { layers } = this.segmentAt(firstKey);
      const cutsBlock = layers.some(
        ({ handle: { descriptor } }) => descriptor.firstKey <= firstKey && descriptor.lastKey >= firstKey,
      );
      // Cutting a block is the lesser evil when many of the run's fall within it.
      if (layers.length > 0 && (!cutsBlock || layers.length > 2)) this.#splitAt(firstKey);
      for (const segment of this.segmentsIn(firstKey, `${lastKey}\x00`)) {
        segment.addLayer({ handle, stamp });
        this.#ledger.noteChange(segment);
      }
      this.rowsAdded += inserts - deletes;
      this.versionsAdded += count;
    }
    this.lastStamp = Math.max(this.lastStamp, stamp);
  }

  /** Puts new segments in the place of some neighbours, covering the same keys, and deals `versions` out to their patches. */
  replace(old: readonly Segment[], shapes: readonly SegmentShape[], versions: readonly Version[]): void {
    const segments = shapes.map((shape) => new Segment(this.#ledger.blobs.nextId++, this.id, shape));
    this.segments.splice(this.positionOf(old[0].start), old.length, ...segments);
    for (const segment of old) this.#retire(segment);
    for (const version of versions) this.#patch(this.segmentAt(version.key), version);
    for (const segment of segments) this.#ledger.noteChange(segment);
  }

  /** Adds what a fold of `range` has replaced to the inactive area. */
  file(layers: readonly Layer[], { start, end }: KeyRange): void {
    const foldId = this.#ledger.blobs.nextId++;
    const filedAt = Math.max(this.lastStamp, this.inactive.at(-1)?.filedAt ?? 0);
    for (const { handle, stamp } of layers)
      this.inactive.push(this.#newInactive({ handle, stamp, foldId, filedAt }, start, end));
  }

  removeRange(range: KeyRange): void {
    const { start, end } = range;
    this.#splitAt(start);
    this.#splitAt(end);
    const removed = this.segmentsIn(start, end);
    for (const segment of removed) {
      this.rowsAdded -= segment.size.rows;
      this.#ledger.blobs.garbageBytes += segment.size.bytes;
    }
    this.replace(removed, [{ start, end, layers: [], foldedThrough: 0 }], []);
    this.inactive = this.inactive.flatMap((block) => {
      if (!mayHoldKeys(block, start, end)) return [block];
      this.#forget(block);
      const { descriptor } = block.handle;
      return [
        [block.start, start],
        [end, block.end],
      ]
        .filter(([from, to]) => from < to && overlapsKeys(descriptor, from, to))
        .map(([from, to]) => this.#newInactive(block, from, to));
    });
    this.removals.push(range);
  }

  collectGarbage(horizon: number): void {
    this.horizon = Math.max(this.horizon, horizon);
    const count = firstWhere(this.inactive, ({ filedAt }) => filedAt > horizon);
    if (count > 0) for (const block of this.inactive.splice(0, count)) this.#forget(block);
    // Only a fold frees a replaced row, and no write or scan may ever come to ask for one.
    const { foldQueue, blobs } = this.#ledger;
    for (const segment of this.segments)
      if (segment.lastStamp <= horizon && segment.replacedBytes >= blobs.limits.blockBytes / 4)
        foldQueue.add(segment);
  }

  /** For an empty index, which must not be changed afterwards. */
  destroy(): void {
    for (const segment of this.segments) this.#retire(segment);
  }

  *blobIds(): Iterable<number> {
    for (const segment of this.segments) {
      for (const { handle } of segment.layers) yield handle.id;
      yield* segment.deltas;
    }
    for (const { handle } of this.inactive) yield handle.id;
  }

  #patch(segment: Segment, version: Version): void {
    const before = segment.patch.memoryBytes;
    segment.addVersion(version);
    this.#ledger.patchBytes += segment.patch.memoryBytes - before;
  }

  #retire(segment: Segment): void {
    segment.isRetired = true;
    this.#ledger.patchBytes -= segment.patch.memoryBytes;
    this.#ledger.foldQueue.delete(segment);
    this.#ledger.unsavedSegments.delete(segment);
    this.#ledger.retiredSegmentIds.push(segment.id);
  }

  #splitAt(key: Key): void {
    const segment = this.segmentAt(key);
    if (key === segment.start || key >= segment.end) return;
    const half = (start: Key, end: Key): SegmentShape => ({
      start,
      end,
      layers: segment.layers.filter(({ handle }) => overlapsKeys(handle.descriptor, start, end)),
      foldedThrough: segment.foldedThrough,
    });
    this.replace([segment], [half(segment.start, key), half(key, segment.end)], segment.patch.all());
  }

  #newInactive(like: Layer & Pick<InactiveBlock, "foldId" | "filedAt">, start: Key, end: Key): InactiveBlock {
    const { handle, stamp, foldId, filedAt } = like;
    const block = {
      id: this.#ledger.blobs.nextId++,
      indexId: this.id,
      foldId,
      filedAt,
      start,
      end,
      handle,
      stamp,
    };
    this.#ledger.unsavedInactive.set(block.id, block);
    return block;
  }

  #forget(block: InactiveBlock): void {
    this.#ledger.unsavedInactive.set(block.id, undefined);
    this.#ledger.blobs.garbageBytes += block.handle.descriptor.bytes + block.handle.descriptor.largeBytes;
  }
}
