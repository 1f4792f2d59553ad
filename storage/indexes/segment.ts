// A segment is one key range of an index, and all that is current in it: usually one block, and a patch of newer versions.
// A committed run adds its blocks as more layers, until a fold makes one block of them again.
//
// Invariants: a key's state at a timestamp is its version with the highest stamp up to that timestamp, whichever layer
// holds it. Only the part of a block within the segment's range counts. The inactive area has versions of these keys
// only from before `foldedThrough`, and each is older than any version of its key that is still here.
import type { Key } from "../../sql/data/key.js";
import type { BlockHandle } from "../blocks/block-cache.js";
import { Operation } from "../versions/source.js";
import { VersionMap } from "../versions/version-map.js";
import type { Version } from "../versions/version.js";

export interface Layer {
  readonly handle: BlockHandle;
  /** A run's commit timestamp. Undefined if the block's rows have their own. */
  readonly stamp: number | undefined;
}

export const maxStampOf = (layer: Layer): number => layer.stamp ?? layer.handle.descriptor.maxStamp;

export interface SegmentShape {
  readonly start: Key;
  readonly end: Key;
  readonly layers: readonly Layer[];
  readonly foldedThrough: number;
}

/** Whether it is at most one whole block of live rows, apart from its patch. */
export function isTidy({ start, end, layers }: SegmentShape): boolean {
  if (layers.length !== 1) return layers.length === 0;
  const { firstKey, lastKey, inserts, count } = layers[0].handle.descriptor;
  return inserts === count && firstKey >= start && lastKey < end;
}

export class Segment implements SegmentShape {
  readonly start: Key;
  readonly end: Key;
  readonly foldedThrough: number;
  /** Replaced, never changed in place. */
  layers: readonly Layer[] = [];
  isTidy = true;
  readonly patch = new VersionMap();
  /** The blobs that hold the patch as of the last checkpoint, and the versions that it has gained since. */
  deltas: readonly number[] = [];
  unsaved: Version[] = [];
  /** The highest stamp in the layers, and the highest of any change to the range. */
  layerStamp = 0;
  lastStamp: number;
  /** Changes whenever its contents do. */
  revision = 0;
  /** What its patch has cost scans, counted in versions visited. */
  scanCost = 0;
  /** Once others have taken its place. */
  isRetired = false;
  #patchRows = 0;

  constructor(
    readonly id: number,
    readonly indexId: number,
    shape: SegmentShape,
  ) {
    this.start = shape.start;
    this.end = shape.end;
    this.foldedThrough = this.lastStamp = shape.foldedThrough;
    for (const layer of shape.layers) this.addLayer(layer);
  }

  get isEmpty(): boolean {
    return this.layers.length === 0 && this.patch.count === 0;
  }

  /** An estimate. A block that several segments share counts for the one in which it starts. */
  get size(): { readonly rows: number; readonly bytes: number } {
    let rows = this.#patchRows;
    let bytes = this.patch.count === 0 ? 0 : (Math.max(0, rows) * this.patch.storedBytes) / this.patch.count;
    for (const { descriptor } of this.ownBlocks()) {
      const added = descriptor.inserts - descriptor.deletes;
      rows += added;
      bytes += (Math.max(0, added) * (descriptor.bytes + descriptor.largeBytes)) / descriptor.count;
    }
    return { rows, bytes };
  }

  /** An estimate of what its patch has made old in its blocks. Any such row may be the one with the large values. */
  get replacedBytes(): number {
    const rows = this.patch.keyCount - Math.max(0, this.#patchRows);
    if (rows <= 0) return 0;
    let bytes = 0;
    for (const { descriptor } of this.ownBlocks())
      bytes += descriptor.bytes * Math.min(1, rows / descriptor.count) + descriptor.largeBytes;
    return bytes;
  }

  /** Whether, apart from its patch, a read at the timestamp sees just the rows of its one block, if it has one. */
  isPlainAt(timestamp: number): boolean {
    return this.isTidy && timestamp >= this.layerStamp && timestamp >= this.foldedThrough;
  }

  ownBlocks(): BlockHandle[] {
    return this.layers
      .map(({ handle }) => handle)
      .filter(({ descriptor }) => descriptor.firstKey >= this.start);
  }

  addLayer(layer: Layer): void {
    this.layers = [...this.layers, layer];
    this.isTidy = isTidy(this);
    this.layerStamp = Math.max(this.layerStamp, maxStampOf(layer));
    this.lastStamp = Math.max(this.lastStamp, this.layerStamp);
    this.revision++;
  }

  addVersion(version: Version): void {
    this.patch.add(version);
    this.unsaved.push(version);
    if (version.stamp > this.lastStamp) this.lastStamp = version.stamp;
    this.#patchRows += rowsAddedBy(version.operation);
    this.revision++;
  }
}

export function rowsAddedBy(operation: Operation): number {
  return operation === Operation.insert ? 1 : operation === Operation.delete ? -1 : 0;
}
