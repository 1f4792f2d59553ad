// Everything that reads more than one key goes window by window. A window is a key range within one segment and within
// one block of each run, so it needs only a few blocks at once.
//
// Invariant: a window is planned and opened with no pause between, so it sees one state of the store. Only keys are
// carried from one window to the next, so folds, splits and spills may happen in between.
import type { Key } from "../../sql/data/key.js";
import type { BlobStore } from "../blocks/blob-store.js";
import type { BlockHandle } from "../blocks/block-cache.js";
import { overlapsKeys } from "../blocks/descriptor.js";
import { inactiveBlocksFor, type InactiveBlock } from "../indexes/inactive-area.js";
import type { Layer, Segment } from "../indexes/segment.js";
import type { StoredIndex } from "../indexes/stored-index.js";
import { firstWhere } from "../search.js";
import { Part } from "../versions/merge.js";
import { VersionList } from "../versions/version-list.js";
import type { VersionMap } from "../versions/version-map.js";
import type { Version } from "../versions/version.js";
import type { Run } from "../writes/run.js";

/** A write set's versions in one index. Those in memory are the newest, and later runs are newer than earlier ones. */
export interface PendingLayers {
  readonly runs: readonly Run[];
  readonly memory: VersionMap | undefined;
}

/** Which versions a read wants. It may get older ones too. */
export interface View {
  readonly blobs: BlobStore;
  readonly index: StoredIndex;
  /** The index's name if it is known, or else its id, for messages. */
  readonly owner: string | number;
  /** The committed versions that were current at any time from `after` to `through`. */
  readonly after: number;
  readonly through: number;
  pending: PendingLayers | undefined;
  readonly lastCommand: number;
}

/** The newest version of every key. */
export function latestView(
  blobs: BlobStore,
  index: StoredIndex,
  pending?: PendingLayers,
  owner: string | number = index.id,
): View {
  return { blobs, index, owner, after: Infinity, through: Infinity, pending, lastCommand: Infinity };
}

/** The lowest key above `key`. */
export const justAfter = (key: Key): Key => `${key}\x00`;

interface RunBlock {
  readonly handle: BlockHandle;
  readonly through: number;
}

const NONE: readonly never[] = [];

function blockPart(
  view: View,
  handle: BlockHandle,
  start: Key,
  end: Key,
  through: number,
  pending: boolean,
  stamp: number | undefined,
): Part | undefined {
  const { firstKey, lastKey, count, minStamp } = handle.descriptor;
  if ((stamp ?? minStamp) > through || !overlapsKeys(handle.descriptor, start, end)) return undefined;
  const block = view.blobs.load(handle, view.owner);
  const from = start <= firstKey ? 0 : block.seek(start, 0, count);
  const to = end > lastKey ? count : block.seek(end, from, count);
  return from < to ? new Part(block, from, to, through, pending, stamp) : undefined;
}

export function layerParts(view: View, layers: readonly Layer[], start: Key, end: Key): Part[] {
  const parts: Part[] = [];
  for (const { handle, stamp } of layers) {
    const part = blockPart(view, handle, start, end, view.through, false, stamp);
    if (part) parts.push(part);
  }
  return parts;
}

export function inactiveParts(view: View, blocks: readonly InactiveBlock[], start: Key, end: Key): Part[] {
  const parts: Part[] = [];
  for (const block of blocks) {
    view.blobs.counters.inactiveBlocksRead++;
    const from = block.start > start ? block.start : start;
    const part = blockPart(
      view,
      block.handle,
      from,
      block.end < end ? block.end : end,
      view.through,
      false,
      block.stamp,
    );
    if (part) parts.push(part);
  }
  return parts;
}

export class Window {
  readonly segment: Segment;
  layers: readonly Layer[];
  inactive: readonly InactiveBlock[] = NONE;
  runBlocks: readonly RunBlock[] = NONE;
  readonly #view: View;

  /** Plans the first window of a range, or the last if `backward`. It loads nothing. */
  constructor(
    view: View,
    public start: Key,
    public end: Key,
    backward = false,
  ) {
    this.#view = view;
    const segment = (this.segment = backward ? view.index.segmentBefore(end) : view.index.segmentFrom(start));
    if (segment.start > this.start) this.start = segment.start;
    if (segment.end < this.end) this.end = segment.end;
    if (view.pending && view.pending.runs.length > 0) this.#planRuns(view.pending.runs, backward);
    this.layers = this.coversSegment
      ? segment.layers
      : segment.layers.filter(({ handle }) => overlapsKeys(handle.descriptor, this.start, this.end));
    if (view.after < segment.foldedThrough)
      this.inactive = inactiveBlocksFor(view.index.inactive, this.start, this.end, view.after, view.through);
  }

  get coversSegment(): boolean {
    return this.start === this.segment.start && this.end === this.segment.end;
  }

  get hasPending(): boolean {
    return this.runBlocks.length > 0 || (this.#view.pending?.memory?.hasKeyIn(this.start, this.end) ?? false);
  }

  /** The one block of a run that is all there is in the window, if that is so. */
  get soleRunBlock(): RunBlock | undefined {
    const hasCommitted =
      this.layers.length + this.inactive.length > 0 || this.segment.patch.hasKeyIn(this.start, this.end);
    return this.runBlocks.length === 1 && !hasCommitted ? this.runBlocks[0] : undefined;
  }

  /** Narrows the window until no block or map has more than about `rows` rows in it. */
  narrow(rows: number, backward: boolean): void {
    const clipAt = (key: Key | undefined): void => {
      if (key === undefined) return;
      if (backward) this.start = key;
      else this.end = justAfter(key);
    };
    for (const { handle } of [...this.layers, ...this.runBlocks]) {
      const part = blockPart(this.#view, handle, this.start, this.end, Infinity, false, undefined);
      if (part && part.to - part.from > rows)
        clipAt(part.source.keyAt(backward ? part.to - rows : part.from + rows - 1));
    }
    for (const versions of [this.segment.patch, this.#view.pending?.memory]) {
      if (versions && versions.count > rows)
        clipAt(
          backward
            ? versions.keyBefore(this.start, this.end, rows)
            : versions.keyAfter(this.start, this.end, rows),
        );
    }
  }

  /** Loads what it has planned. `forBlocks` also measures the rows that are in memory. */
  open(forBlocks = false): Part[] {
    const { start, end, segment } = this;
    const { blobs, after, through, pending, lastCommand } = this.#view;
    const parts: (Part | undefined)[] = inactiveParts(this.#view, this.inactive, start, end);
    parts.push(...layerParts(this.#view, this.layers, start, end));
    const memoryPart = (versions: readonly Version[], isPending: boolean): Part | undefined => {
      if (versions.length === 0) return undefined;
      const list = new VersionList(versions, forBlocks ? blobs.limits.largeValueBytes : undefined);
      return new Part(list, 0, versions.length, Infinity, isPending, undefined);
    };
    if (segment.patch.count > 0)
      parts.push(memoryPart(segment.patch.collect(start, end, after, through), false));
    for (const block of this.runBlocks)
      parts.push(blockPart(this.#view, block.handle, start, end, block.through, true, undefined));
    if (pending?.memory)
      parts.push(memoryPart(pending.memory.collect(start, end, lastCommand, lastCommand), true));
    return parts.filter((part) => part !== undefined);
  }

  #planRuns(runs: readonly Run[], backward: boolean): void {
    const found: RunBlock[] = [];
    for (const { blocks, firstCommand, through } of runs) {
      if (firstCommand > this.#view.lastCommand) continue;
      const handle = backward
        ? blocks[firstWhere(blocks, ({ descriptor }) => descriptor.firstKey >= this.end) - 1]
        : blocks[firstWhere(blocks, ({ descriptor }) => descriptor.lastKey >= this.start)];
      if (!handle) continue;
      const { firstKey, lastKey } = handle.descriptor;
      if (backward && firstKey > this.start) this.start = firstKey;
      if (!backward && lastKey < this.end) this.end = justAfter(lastKey);
      found.push({ handle, through: Math.min(through, this.#view.lastCommand) });
    }
    this.runBlocks = found.filter(({ handle }) => overlapsKeys(handle.descriptor, this.start, this.end));
  }
}

/** The windows of a range, each planned only when it is asked for. */
export function* windowsOf(view: View, start: Key, end: Key): Generator<Window, void, void> {
  for (let from = start; from < end;) {
    const window = new Window(view, from, end);
    yield window;
    from = window.end;
  }
}
