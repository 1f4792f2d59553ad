// Some whole partitions of a window's sorted input, with the places where partitions and groups of peers begin.
// They are in memory, except for a partition that is too large for that, which is read back from a file by pages.
import type { Value } from "../../sql/core/value.js";
import { BATCH_ROWS, batchOf, rowAt, sliceBatch, withColumns, type Batch } from "../../sql/data/batch.js";
import { compactBatch, gatherValues, indexesOf } from "../../sql/data/compact.js";
import {
  valueAt,
  valueVector,
  type NumberVector,
  type TextVector,
  type Vector,
} from "../../sql/data/vector.js";
import { text } from "../../sql/types/text.js";
import { rowComparator, valueComparator, type OrderedColumn } from "../sort/comparator.js";
import { slicesOf } from "../sort/external-sort.js";
import { Spool } from "../spill/spool.js";
import type { Workspace } from "../spill/workspace.js";

export interface Sequence<T> {
  at(index: number): T | undefined;
}

export interface SortedRows {
  readonly count: number;
  /** The first row of each group of peers, and then `count`. */
  readonly peerStarts: Sequence<number>;
  /** The first group of peers of each partition, and then the number of groups. */
  readonly partitionStarts: readonly number[];
  column(position: number): Sequence<Value>;
  /** At least one of the rows from `start` on, as a compact batch of the first `width` columns. */
  batchAt(start: number, width: number): Batch;
}

export interface WindowKeys {
  readonly partitionKeys: readonly OrderedColumn[];
  readonly orderKeys: readonly OrderedColumn[];
}

const Change = { peers: 1, partition: 2 } as const;

/** Raises each row's mark to `mark` if its value differs from that of the row before. */
function markChanges(
  marks: Uint8Array,
  mark: number,
  vector: Vector,
  order: Int32Array,
  key: OrderedColumn,
): void {
  if (vector.kind === "numbers" && !vector.nulls && key.type.representation === "integer") {
    const { data } = vector;
    for (let row = 1; row < order.length; row++)
      if (data[order[row]] !== data[order[row - 1]]) marks[row] = mark;
    return;
  }
  const compare = valueComparator(key);
  const isBytewise = key.type.ordering === text.ordering;
  for (let row = 1; row < order.length; row++) {
    const previous = order[row - 1];
    if (vector.kind === "text" && !vector.nulls) {
      if (hasSameBytes(vector, previous, order[row])) continue;
      if (isBytewise) {
        marks[row] = mark;
        continue;
      }
    }
    if (compare(valueAt(vector, previous), valueAt(vector, order[row])) !== 0) marks[row] = mark;
  }
}

function hasSameBytes({ bytes, offsets }: TextVector, left: number, right: number): boolean {
  const [start, otherStart] = [offsets[left], offsets[right]];
  let remaining = offsets[left + 1] - start;
  if (remaining !== offsets[right + 1] - otherStart) return false;
  while (remaining > 0 && bytes[start + remaining - 1] === bytes[otherStart + remaining - 1]) remaining--;
  return remaining === 0;
}

/** Unlike an array of any values, it does not box each double. */
class Numbers implements Sequence<Value> {
  readonly #values: Float64Array;

  constructor({ data, base }: NumberVector, order: Int32Array) {
    const values = (this.#values = new Float64Array(order.length));
    for (let row = 0; row < order.length; row++)
      values[row] = base === 0 ? data[order[row]] : base + data[order[row]];
  }

  at(index: number): number {
    return this.#values[index];
  }
}

function sequenceOf(vector: Vector, order: Int32Array): Sequence<Value> {
  return vector.kind === "numbers" && !vector.nulls
    ? new Numbers(vector, order)
    : gatherValues(vector, order);
}

function changesIn(rows: Batch, { partitionKeys, orderKeys }: WindowKeys): Uint8Array {
  const marks = new Uint8Array(rows.count);
  const order = indexesOf(rows);
  for (const key of orderKeys) markChanges(marks, Change.peers, rows.columns[key.position], order, key);
  for (const key of partitionKeys)
    markChanges(marks, Change.partition, rows.columns[key.position], order, key);
  return marks;
}

export class HeldRows implements SortedRows {
  readonly count: number;
  readonly peerStarts = [0];
  readonly partitionStarts = [0];
  readonly #columns: Sequence<Value>[] = [];

  constructor(
    readonly rows: Batch,
    keys: WindowKeys,
  ) {
    this.count = rows.count;
    const marks = changesIn(rows, keys);
    for (let row = 1; row <= marks.length; row++) {
      const mark = row === marks.length ? Change.partition : marks[row];
      if (mark === Change.partition) this.partitionStarts.push(this.peerStarts.length);
      if (mark !== 0) this.peerStarts.push(row);
    }
  }

  column(position: number): Sequence<Value> {
    return (this.#columns[position] ??= sequenceOf(this.rows.columns[position], indexesOf(this.rows)));
  }

  batchAt(start: number, width: number): Batch {
    const rows = sliceBatch(this.rows, start, Math.min(BATCH_ROWS, this.count - start));
    return compactBatch(withColumns(rows, rows.columns.slice(0, width)));
  }
}

/** A frame has two ends and a current row, and a search for an end passes through a few pages more. */
const CACHED_PAGES = 16;

interface Page<T> {
  readonly start: number;
  readonly values: readonly T[];
}

class PagedColumn<T extends Value> implements Sequence<T> {
  /** The latest first. */
  readonly #pages: Page<T>[] = [];

  constructor(
    readonly spool: Spool,
    readonly position: number,
  ) {}

  at(index: number): T {
    const pages = this.#pages;
    let place = 0;
    while (
      place < pages.length &&
      !(index >= pages[place].start && index - pages[place].start < pages[place].values.length)
    )
      place++;
    const page = pages[place] ?? this.#read(index);
    for (place = Math.min(place, CACHED_PAGES - 1); place > 0; place--) pages[place] = pages[place - 1];
    pages[0] = page;
    return page.values[index - page.start];
  }

  #read(index: number): Page<T> {
    const start = index + 1 - this.spool.rowsUpTo(index, Infinity).count;
    const rows = this.spool.rowsFrom(start, Infinity);
    return { start, values: gatherValues(rows.columns[this.position], indexesOf(rows)) as T[] };
  }
}

/** One partition. It must be closed. */
export class SpilledPartition implements SortedRows {
  readonly peerStarts: Sequence<number>;
  readonly partitionStarts = [0];
  readonly #rows: Spool;
  readonly #peers: Spool;
  #lastRow: Value[] | undefined;

  constructor(
    workspace: Workspace,
    readonly keys: WindowKeys,
  ) {
    this.#rows = new Spool(workspace, 0);
    this.#peers = new Spool(workspace, 0);
    this.peerStarts = new PagedColumn<number>(this.#peers, 0);
  }

  get count(): number {
    return this.#rows.rowCount;
  }

  append(rows: Batch): void {
    for (const page of slicesOf(rows)) this.#appendPage(page);
  }

  #appendPage(page: Batch): void {
    const marks = changesIn(page, this.keys);
    if (!this.#lastRow || rowComparator(this.keys.orderKeys)(this.#lastRow, rowAt(page, 0)) !== 0)
      marks[0] = Change.peers;
    const starts: number[] = [];
    for (let row = 0; row < marks.length; row++) if (marks[row] !== 0) starts.push(this.count + row);
    this.#addPeerStarts(starts);
    this.#lastRow = rowAt(page, page.count - 1);
    this.#rows.append(page);
  }

  #addPeerStarts(starts: readonly number[]): void {
    this.#peers.append(batchOf([valueVector(starts)], starts.length));
  }

  finish(): this {
    this.partitionStarts.push(this.#peers.rowCount);
    this.#addPeerStarts([this.count]);
    return this;
  }

  column(position: number): Sequence<Value> {
    return new PagedColumn(this.#rows, position);
  }

  batchAt(start: number, width: number): Batch {
    const rows = this.#rows.rowsFrom(start, Infinity);
    return withColumns(rows, rows.columns.slice(0, width));
  }

  close(): void {
    this.#rows.close();
    this.#peers.close();
  }
}
