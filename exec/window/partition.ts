// Walks a window's sorted rows: the current row, its partition and its frame. Positions count within the partition.
import type { Frame, FrameBound } from "../../planner/plan/plan.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { WindowRow } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import { partitionPoint, type Comparator } from "../sort/comparator.js";
import type { Sequence, SortedRows } from "./sorted-rows.js";

/** One call's inputs for all rows of the window, in sorted order. */
export interface CallInputs {
  readonly args: readonly Sequence<Value>[];
  readonly filter?: Sequence<Value>;
  readonly start?: Sequence<Value>;
  readonly end?: Sequence<Value>;
}

/** The ORDER BY key, which a RANGE frame with an offset searches. */
export interface RangeKey {
  readonly values: Sequence<Value>;
  readonly compare: Comparator<Value>;
}

export class Partition implements WindowRow {
  position = -1;
  peerGroup = -1;
  peerStart = 0;
  peerEnd = 0;
  frameStart = 0;
  frameEnd = 0;
  partitionSize = 0;
  /** The partition's first row among all. */
  offset = 0;
  #number = -1;
  /** The partition's first group of peers among all, and how many it has. */
  #firstGroup = 0;
  #groupCount = 0;

  constructor(
    readonly rows: SortedRows,
    readonly frame: Frame,
    readonly inputs: CallInputs,
    readonly rangeKey: RangeKey | undefined,
  ) {}

  /** There must be a next row. */
  advance(): void {
    if (++this.position === this.partitionSize) this.#enterNextPartition();
    if (this.position === this.peerEnd) {
      this.peerStart = this.peerEnd;
      this.peerEnd = this.#groupStart(++this.peerGroup + 1);
    }
    this.frameStart = this.#edge(this.frame.start, this.inputs.start, 0);
    this.frameEnd = Math.max(this.frameStart, this.#edge(this.frame.end, this.inputs.end, 1));
  }

  #enterNextPartition(): void {
    const { partitionStarts } = this.rows;
    this.offset += this.partitionSize;
    this.#firstGroup = partitionStarts[++this.#number];
    this.#groupCount = partitionStarts[this.#number + 1] - this.#firstGroup;
    this.partitionSize = this.#groupStart(this.#groupCount);
    this.position = this.peerEnd = this.frameStart = this.frameEnd = 0;
    this.peerGroup = -1;
  }

  #groupStart(group: number): number {
    return this.rows.peerStarts.at(this.#firstGroup + group)! - this.offset;
  }

  argument(index: number, position: number): Value {
    return this.inputs.args[index].at(this.offset + position)!;
  }

  isExcluded(position: number): boolean {
    const { exclude } = this.frame;
    if (exclude === "none") return false;
    if (position === this.position) return exclude !== "ties";
    return exclude !== "currentRow" && position >= this.peerStart && position < this.peerEnd;
  }

  framePosition(nth: number): number | undefined {
    const step = nth < 0 ? -1 : 1;
    let position = nth < 0 ? this.frameEnd - 1 : this.frameStart;
    let toSkip = nth < 0 ? -nth - 1 : nth;
    if (this.frame.exclude === "none") {
      position += step * toSkip;
      toSkip = 0;
    }
    for (; position >= this.frameStart && position < this.frameEnd; position += step) {
      if (!this.isExcluded(position) && toSkip-- === 0) return position;
    }
    return undefined;
  }

  /** `past` is 0 for the frame's start, and 1 for its end, which is just past its last row. */
  #edge(bound: FrameBound, values: Sequence<Value> | undefined, past: 0 | 1): number {
    if (bound.kind === "unbounded") return past ? this.partitionSize : 0;
    const { unit } = this.frame;
    const value = values ? values.at(this.offset + this.position)! : 0;
    if (unit === "range") {
      const isAtPeers = !values || this.rangeKey!.values.at(this.offset + this.position) === null;
      if (isAtPeers) return past ? this.peerEnd : this.peerStart;
      return this.#search(checkNotNull(value, past), past);
    }
    const distance = checkOffset(value, past) * (bound.kind === "preceding" ? -1 : 1);
    if (unit === "rows") return clamp(this.position + distance + past, this.partitionSize);
    return this.#groupStart(clamp(this.peerGroup + distance + past, this.#groupCount));
  }

  /** The first row that sorts at or after `value`, or with `past` strictly after it. It is mostly just beyond the last row's. */
  #search(value: Value, past: 0 | 1): number {
    const { values, compare } = this.rangeKey!;
    const isBefore = (position: number): boolean =>
      Math.sign(compare(values.at(this.offset + position)!, value)) < past;
    let low = past ? this.frameEnd : this.frameStart;
    if (low > 0 && !isBefore(low - 1)) low = 0;
    let span = 1;
    while (low + span <= this.partitionSize && isBefore(low + span - 1)) {
      low += span;
      span *= 2;
    }
    return low + partitionPoint(Math.min(span - 1, this.partitionSize - low), (step) => isBefore(low + step));
  }
}

const clamp = (value: number, max: number): number => Math.max(0, Math.min(value, max));
const edgeName = (past: 0 | 1): string => (past ? "ending" : "starting");

function checkNotNull(value: Value, past: 0 | 1): Value {
  if (value === null)
    throw new SqlError(SqlState.nullValueNotAllowed, `frame ${edgeName(past)} offset must not be null`);
  return value;
}

function checkOffset(value: Value, past: 0 | 1): number {
  const offset = Number(checkNotNull(value, past));
  if (offset < 0)
    throw new SqlError(
      SqlState.invalidPrecedingOrFollowingSize,
      `frame ${edgeName(past)} offset must not be negative`,
    );
  return offset;
}
