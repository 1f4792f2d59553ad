// A run is a sorted sequence of blocks that holds some of a write set's versions, stamped with their command numbers.
import type { BlockHandle } from "../blocks/block-cache.js";

export interface Run {
  /** Never empty. Their key ranges ascend and do not overlap. */
  readonly blocks: readonly BlockHandle[];
  readonly firstCommand: number;
  readonly rows: number;
  /** The versions of later commands have been rolled back. */
  through: number;
}

export function runOf(blocks: readonly BlockHandle[]): Run {
  let firstCommand = Infinity;
  let rows = 0;
  for (const { descriptor } of blocks) {
    firstCommand = Math.min(firstCommand, descriptor.minStamp);
    rows += descriptor.count;
  }
  return { blocks, firstCommand, rows, through: Infinity };
}
