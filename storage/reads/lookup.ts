// Finds one key's version without a merge, and without decoding any column but the key's.
import type { Key } from "../../sql/data/key.js";
import type { BlockHandle } from "../blocks/block-cache.js";
import type { Block } from "../blocks/block.js";
import type { Cell } from "../format/cell.js";
import type { Column } from "../format/row-format.js";
import { inactiveBlocksFor } from "../indexes/inactive-area.js";
import type { Layer } from "../indexes/segment.js";
import { firstWhere } from "../search.js";
import { Operation, type StoredRow } from "../versions/source.js";
import { justAfter, type PendingLayers, type View } from "./window.js";

export class BlockRow implements StoredRow {
  constructor(
    readonly block: Block,
    readonly row: number,
    readonly stamp: number,
    readonly operation: Operation,
  ) {}

  cell(column: Column): Cell {
    return this.block.cellAt(this.row, column);
  }
}

export const isLive = (row: StoredRow | undefined): row is StoredRow =>
  row !== undefined && row.operation !== Operation.delete;

function findInBlock(
  view: View,
  handle: BlockHandle,
  runStamp: number | undefined,
  key: Key,
  through: number,
): StoredRow | undefined {
  const { firstKey, lastKey, count, repeats, minStamp } = handle.descriptor;
  if (key > lastKey || key < firstKey || (runStamp ?? minStamp) > through) return undefined;
  const block = view.blobs.load(handle, view.owner);
  const first = block.find(key);
  if (first < 0) return undefined;
  const last = repeats ? block.seek(justAfter(key), first, count) - 1 : first;
  for (let row = last; row >= first; row--) {
    const stamp = runStamp ?? block.stampAt(row);
    if (stamp <= through) return new BlockRow(block, row, stamp, block.operationAt(row));
  }
  return undefined;
}

function findInLayers(
  view: View,
  layers: readonly Layer[],
  key: Key,
  known: StoredRow | undefined,
): StoredRow | undefined {
  let newest = known;
  for (const { handle, stamp } of layers) {
    const found = findInBlock(view, handle, stamp, key, view.through);
    if (found && (!newest || found.stamp > newest.stamp)) newest = found;
  }
  return newest;
}

export function findPending(view: View, { memory, runs }: PendingLayers, key: Key): StoredRow | undefined {
  let found: StoredRow | undefined = memory?.find(key, view.lastCommand);
  for (let position = runs.length - 1; position >= 0 && !found; position--) {
    const { blocks, through } = runs[position];
    const handle = blocks[firstWhere(blocks, ({ descriptor }) => descriptor.lastKey >= key)];
    if (handle) found = findInBlock(view, handle, undefined, key, Math.min(through, view.lastCommand));
  }
  return found;
}

/** The newest version that the view has of exactly this key, which may be a deletion. */
export function findVersion(view: View, key: Key): StoredRow | undefined {
  const pending = view.pending && findPending(view, view.pending, key);
  if (pending) return pending;
  const segment = view.index.segmentAt(key);
  const patched = segment.patch.find(key, view.through);
  if (patched && patched.stamp >= segment.layerStamp) return patched;
  const current = findInLayers(view, segment.layers, key, patched);
  if (current || view.after >= segment.foldedThrough) return current;
  const inactive = inactiveBlocksFor(view.index.inactive, key, justAfter(key), view.after, view.through);
  view.blobs.counters.inactiveBlocksRead += inactive.length;
  return findInLayers(view, inactive, key, undefined);
}

/** The prefix, if the range is all the keys that begin with one. If it is a whole key, the range has no other. */
export function prefixOfRange(start: Key, end: Key): Key | undefined {
  const { length } = start;
  if (end.length !== length + 1 || end.charCodeAt(length) !== 255) return undefined;
  for (let at = length - 1; at >= 0; at--) if (start.charCodeAt(at) !== end.charCodeAt(at)) return undefined;
  return start;
}
