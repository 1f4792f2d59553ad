// Divides rows among spools by the hash of their keys. Rows with equal keys share one, and keep their order in it.
import type { Column } from "../../planner/plan/expr.js";
import { pickRows, sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { allocateArray } from "../../sql/data/pool.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import type { Run } from "../run.js";
import { hashRows, type HashedColumn } from "./row-hash.js";
import { Spool } from "./spool.js";
import { workspaceOf } from "./workspace.js";

const PARTITION_BITS = 4;
export const PARTITION_COUNT = 2 ** PARTITION_BITS;
const HASH_SHIFT = 32 - PARTITION_BITS;
/** Rows are gathered until there is a megabyte to write, or as much as the operator's memory allows. */
const MAX_GATHERED_BYTES = 2 ** 20;
const MAX_GATHERED_ROWS = 8192;

/** Keys that are not among `columns` are outer references, and the same for every row. */
export function hashedColumns(keys: readonly Column[], columns: readonly Column[]): HashedColumn[] {
  return keys
    .map(({ id, type }) => ({ type, position: columns.findIndex((column) => column.id === id) }))
    .filter(({ position }) => position >= 0);
}

/** Sorts the rows by partition into `rows`, and gives where each partition ends there. */
function sortByPartition(hashes: Int32Array, rows: Int32Array): Int32Array {
  const next = new Int32Array(PARTITION_COUNT + 1);
  for (let row = 0; row < hashes.length; row++) next[(hashes[row] >>> HASH_SHIFT) + 1]++;
  for (let partition = 0; partition < PARTITION_COUNT; partition++) next[partition + 1] += next[partition];
  for (let row = 0; row < hashes.length; row++) rows[next[hashes[row] >>> HASH_SHIFT]++] = row;
  return next.subarray(0, PARTITION_COUNT);
}

function splitBatch(batch: Batch, hashes: Int32Array): Batch[] {
  const rows = allocateArray(Int32Array, batch.count);
  const ends = sortByPartition(hashes, rows);
  const sorted = pickRows(batch, rows);
  return Array.from(ends, (end, partition) => {
    const start = partition === 0 ? 0 : ends[partition - 1];
    return sliceBatch(sorted, start, end - start);
  });
}

export class Partitions {
  readonly spools: readonly Spool[];

  /** Up to `memoryBytes` of the rows stay out of the files. */
  constructor(
    readonly run: Run,
    memoryBytes = 0,
  ) {
    this.spools = Array.from(
      { length: PARTITION_COUNT },
      () => new Spool(workspaceOf(run), memoryBytes / PARTITION_COUNT),
    );
  }

  /** Partitions that are to be read side by side need the same `seed`, and one that is divided again needs another. */
  *fill(rows: Stream, width: number, keys: readonly HashedColumn[], seed: number): Task {
    const maxBytes = Math.min(MAX_GATHERED_BYTES, workspaceOf(this.run).operatorBytes / PARTITION_COUNT);
    const gathering = this.spools.map(() => ({ builder: new BatchBuilder(width), bytes: 0 }));
    const write = (partition: number): void => {
      const { builder } = gathering[partition];
      if (builder.count > 0) this.spools[partition].appendCompact(builder.finish());
      gathering[partition] = { builder: new BatchBuilder(width), bytes: 0 };
    };
    for (const item of rows) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      splitBatch(item, hashRows(item, keys, seed)).forEach((piece, partition) => {
        const gathered = gathering[partition];
        gathered.bytes += gathered.builder.add(piece);
        if (gathered.bytes >= maxBytes || gathered.builder.count >= MAX_GATHERED_ROWS) write(partition);
      });
      if (this.run.shouldPause(item.count)) yield* pause();
    }
    for (let partition = 0; partition < PARTITION_COUNT; partition++) write(partition);
  }

  close(): void {
    for (const spool of this.spools) spool.close();
  }
}

/** One of two inputs that are divided alike. */
export interface PairedInput {
  readonly rows: Stream;
  readonly width: number;
  readonly keys: readonly HashedColumn[];
}

/** Divides both inputs, in their order, and gives what `combine` makes of each pair of partitions. */
export function* byPartitionPairs(
  run: Run,
  inputs: readonly [PairedInput, PairedInput],
  seed: number,
  combine: (first: Spool, second: Spool, firstTotal: number, secondTotal: number) => Stream,
): Stream {
  const sides = inputs.map(() => new Partitions(run));
  try {
    for (const [side, { rows, width, keys }] of inputs.entries())
      yield* sides[side].fill(rows, width, keys, seed);
    const [firstTotal, secondTotal] = sides.map(({ spools }) =>
      spools.reduce((sum, { rowCount }) => sum + rowCount, 0),
    );
    for (let partition = 0; partition < PARTITION_COUNT; partition++) {
      const [first, second] = sides.map(({ spools }) => spools[partition]);
      yield* combine(first, second, firstTotal, secondTotal);
      first.close();
      second.close();
    }
  } finally {
    for (const side of sides) side.close();
  }
}
