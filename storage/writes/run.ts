// A run is a sorted sequence of blocks that holds some of a write set's versions, stamped with their command numbers.
import type { BlockHandle } from "../blocks/block-cache.js";
import type { RowFormat } from "../format/row-format.js";

export interface Run {
  /** Never empty. Their key ranges ascend and do not overlap. */
  readonly blocks: readonly BlockHandle[];
  /**
   * Until the write set is sealed, rows of different formats stay in different runs. Otherwise a column
   * whose addition is rolled back would live on in the blocks, and pass for the next one that is given its id.
   */
  readonly format: RowFormat;
  readonly firstCommand: number;
  readonly rows: number;
  /** The versions of later commands have been rolled back. */
  through: number;
}

export function runOf(blocks: readonly BlockHandle[], format: RowFormat): Run {
  let firstCommand = Infinity;
  let rows = 0;
  for (const { descriptor } of blocks) {
    firstCommand = Math.min(firstCommand, descriptor.minStamp);
    rows += descriptor.count;
  }
  return { blocks, format, firstCommand, rows, through: Infinity };
}
