// The versions of one index that folds have replaced, and its deletions, in blocks filed by time.
//
// Invariant: the blocks are in the order of the folds that filed them, so the versions of a key are in order too. All in a
// block were replaced by its `filedAt`. A read at a timestamp therefore needs only a suffix, and garbage is a prefix.
import type { Key, KeyRange } from "../../sql/data/key.js";
import { overlapsKeys } from "../blocks/descriptor.js";
import { firstWhere } from "../search.js";
import type { Layer } from "./segment.js";

/** Only the rows within its range count. */
export interface InactiveBlock extends Layer, KeyRange {
  readonly id: number;
  readonly indexId: number;
  /** Ascends with time, and is shared by the blocks that one fold filed. */
  readonly foldId: number;
  readonly filedAt: number;
}

export function mayHoldKeys(block: InactiveBlock, start: Key, end: Key): boolean {
  return overlapsKeys(block.handle.descriptor, start, end) && block.start < end && block.end > start;
}

/** Those that may have versions of these keys that were current at some time from `after` to `through`. */
export function inactiveBlocksFor(
  blocks: readonly InactiveBlock[],
  start: Key,
  end: Key,
  after: number,
  through: number,
): InactiveBlock[] {
  const found: InactiveBlock[] = [];
  for (
    let position = firstWhere(blocks, ({ filedAt }) => filedAt > after);
    position < blocks.length;
    position++
  ) {
    const block = blocks[position];
    if (mayHoldKeys(block, start, end) && (block.stamp ?? block.handle.descriptor.minStamp) <= through)
      found.push(block);
  }
  return found;
}
