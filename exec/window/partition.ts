// One partition of a window's sorted input, and the frame of its current row. Positions count within the partition.
import type { Frame, FrameBound } from "../../planner/plan/plan.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { WindowRow } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import type { Comparator } from "../sort/comparator.js";
import { partitionPoint } from "../sort/external-sort.js";

/** One call's inputs for all rows of the window, in sorted order. */
export interface CallInputs {
  readonly args: readonly (readonly Value[])[];
  readonly filter?: readonly Value[];
  readonly start?: readonly Value[];
  readonly end?: readonly Value[];
}

/** The ORDER BY key, which a RANGE frame with an offset searches. */
export interface RangeKey {
  readonly values: readonly Value[];
  readonly compare: Comparator<Value>;
}

export class Partition implements WindowRow {
  position = -1;
  peerGroup = -1;
  peerStart = 0;
  peerEnd = 0;
  frameStart = 0;
  frameEnd = 0;
  readonly partitionSize: number;

  constructor(
    /** The partition's first row among the window's. */
    readonly offset: number,
    /** Where each group of peers starts, and then the partition's size. */
    readonly peerStarts: readonly number[],
    readonly frame: Frame,
    readonly inputs: CallInputs,
    readonly rangeKey: RangeKey | undefined,
  ) {
    this.partitionSize = peerStarts.at(-1)!;
  }

  advance(): boolean {
    if (++this.position === this.partitionSize) return false;
    if (this.position === this.peerEnd) {
      this.peerStart = this.peerEnd;
      this.peerEnd = this.peerStarts[++this.peerGroup + 1];
    }
    this.frameStart = this.#edge(this.frame.start, this.inputs.start, 0);
    this.frameEnd = Math.max(this.frameStart, this.#edge(this.frame.end, this.inputs.end, 1));
    return true;
  }

  argument(index: number, position: number): Value {
    return this.inputs.args[index][this.offset + position];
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
  #edge(bound: FrameBound, values: readonly Value[] | undefined, past: 0 | 1): number {
    if (bound.kind === "unbounded") return past ? this.partitionSize : 0;
    const { unit } = this.frame;
    const value = values ? values[this.offset + this.position] : 0;
    if (unit === "range") {
      const isAtPeers = !values || this.rangeKey!.values[this.offset + this.position] === null;
      if (isAtPeers) return this.peerStarts[this.peerGroup + past];
      return this.#search(checkNotNull(value, past), past);
    }
    const distance = checkOffset(value, past) * (bound.kind === "preceding" ? -1 : 1);
    if (unit === "rows") return clamp(this.position + distance + past, this.partitionSize);
    return this.peerStarts[clamp(this.peerGroup + distance + past, this.peerStarts.length - 1)];
  }

  /** The first row that sorts at or after `value`, or with `past` strictly after it. */
  #search(value: Value, past: 0 | 1): number {
    const { values, compare } = this.rangeKey!;
    return partitionPoint(this.partitionSize, (position) => {
      const order = compare(values[this.offset + position], value);
      return order < 0 || (past === 1 && order === 0);
    });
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
