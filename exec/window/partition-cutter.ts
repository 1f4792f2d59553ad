// Recuts a window's sorted chunks between partitions.
import { rowAt, sliceBatch, type Batch } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { partitionPoint, rowComparator } from "../sort/comparator.js";
import type { Workspace } from "../spill/workspace.js";
import { HeldRows, SpilledPartition, type SortedRows, type WindowKeys } from "./sorted-rows.js";

/** For a row's place among its peers, and its arguments as plain values. */
const BYTES_PER_ROW = 24;

export class PartitionCutter {
  /** Held back until it is known whether more follow, so that a lone chunk need not be copied. */
  #previous: Batch | undefined;
  /** The rows of the partition that has not ended are in one of these. */
  #builder: BatchBuilder;
  #spilled: SpilledPartition | undefined;
  #bytes = 0;

  constructor(
    readonly workspace: Workspace,
    readonly width: number,
    readonly keys: WindowKeys,
  ) {
    this.#builder = new BatchBuilder(width);
  }

  /** Gives the partitions that are now whole, which must be used before it is resumed. No `next` ends the input. */
  *add(next: Batch | undefined): Generator<SortedRows> {
    let chunk = this.#previous;
    this.#previous = next;
    if (!chunk) return;
    const ended = next ? this.#countBefore(chunk, next, 0) : chunk.count;
    const open = sliceBatch(chunk, ended, chunk.count - ended);
    chunk = sliceBatch(chunk, 0, ended);
    if (ended > 0 && this.#spilled) {
      const last = this.#countBefore(chunk, this.#spilled.batchAt(0, this.width), 1);
      this.#spilled.append(sliceBatch(chunk, 0, last));
      yield this.#spilled.finish();
      this.close();
      chunk = sliceBatch(chunk, last, ended - last);
    }
    if (chunk.count > 0)
      yield new HeldRows(this.#builder.count > 0 ? this.#takeWith(chunk) : chunk, this.keys);
    if (open.count > 0) this.#keep(open);
  }

  close(): void {
    this.#spilled?.close();
    this.#spilled = undefined;
  }

  /** How many rows are in partitions before that of `other`'s first row, or with `past` in that one too. */
  #countBefore(rows: Batch, other: Batch, past: 0 | 1): number {
    const compare = rowComparator(this.keys.partitionKeys);
    const bound = rowAt(other, 0);
    return partitionPoint(rows.count, (row) => Math.sign(compare(rowAt(rows, row), bound)) < past);
  }

  #takeWith(rows: Batch): Batch {
    this.#builder.add(rows);
    const all = this.#builder.finish();
    this.#builder = new BatchBuilder(this.width);
    this.#bytes = 0;
    return all;
  }

  #keep(rows: Batch): void {
    if (this.#spilled) this.#spilled.append(rows);
    else if (this.#bytes < this.workspace.operatorBytes)
      this.#bytes += this.#builder.add(rows) + rows.count * BYTES_PER_ROW;
    else (this.#spilled = new SpilledPartition(this.workspace, this.keys)).append(this.#takeWith(rows));
  }
}
