// What a transaction has read in one group, kept to learn later whether it would still read the same.
//
// Invariant: the set may claim more than was read, which can only cost a needless abort, and never less.
import type { ScanRequest } from "../../exec/engine.js";
import { hasRowTimestamp } from "../../sql/catalog/row-timestamps.js";
import { intersectRanges, unionRanges, type Key, type KeyRange } from "../../sql/data/key.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Store } from "../../storage/store.js";
import type { ValidateRequest } from "./protocol.js";

/** Past this many, reads are merged, and lose their filters. */
const MAX_READS = 16_384;
const MAX_MERGED_RANGES = 1024;

export interface Read extends Pick<ScanRequest, "index" | "positions" | "mayPass"> {
  ranges: readonly KeyRange[];
  /** It is known to hold up to here. */
  timestamp: number;
  /** It is of one row, which the transaction has kept locked since. */
  isLocked: boolean;
  /** They differ in a read that was merged from many. */
  readonly command: number;
  readonly lastCommand: number;
}

/** For a scan that was closed early, having given only the rows on one side of `reached`. */
export function narrowRead(read: Read, reached: Key, backward: boolean): void {
  const { start } = read.ranges[0];
  const { end } = read.ranges.at(-1)!;
  read.ranges = intersectRanges(read.ranges, [backward ? { start: reached, end } : { start, end: reached }]);
}

/** Fills the gaps between neighbours until few enough ranges are left. */
function coarsen(ranges: readonly KeyRange[]): KeyRange[] {
  const stride = Math.ceil(ranges.length / MAX_MERGED_RANGES);
  const coarse: KeyRange[] = [];
  for (let first = 0; first < ranges.length; first += stride)
    coarse.push({ start: ranges[first].start, end: ranges[Math.min(first + stride, ranges.length) - 1].end });
  return coarse;
}

function merge(reads: readonly Read[]): Read {
  return {
    index: reads[0].index,
    positions: [...new Set(reads.flatMap((read) => read.positions))],
    mayPass: undefined,
    isLocked: false,
    ranges: coarsen(unionRanges(reads.flatMap((read) => read.ranges))),
    timestamp: reads.reduce((least, read) => Math.min(least, read.timestamp), Infinity),
    command: reads.reduce((least, read) => Math.min(least, read.command), Infinity),
    lastCommand: reads.reduce((greatest, read) => Math.max(greatest, read.lastCommand), 0),
  };
}

export function isToBeValidated(read: Read, { beforeCommand, exemptions }: ValidateRequest): boolean {
  if (read.command >= beforeCommand) return false;
  for (const { fromCommand, throughCommand, indexIds } of exemptions) {
    if (read.command >= fromCommand && read.lastCommand <= throughCommand && indexIds.includes(read.index.id))
      return false;
  }
  return true;
}

/** Whether a commit up to `timestamp` has an old or a new row that the read would have given. */
export function* hasChanged(store: Store, read: Read, timestamp: number): Task<boolean> {
  const isAnyWrite = hasRowTimestamp(read.index);
  for (const item of store.changes(read, read.timestamp, timestamp, isAnyWrite)) {
    if (item instanceof Wait) yield item;
    else if (isAnyWrite || (read.mayPass?.(item) ?? true)) return true;
  }
  return false;
}

export class ReadSet {
  #reads: Read[] = [];

  get all(): readonly Read[] {
    return this.#reads;
  }

  add({ index, positions, ranges, mayPass }: ScanRequest, timestamp: number, command: number): Read {
    if (this.#reads.length >= MAX_READS) this.#mergeByIndex();
    const read = {
      index,
      positions,
      mayPass,
      ranges,
      timestamp,
      isLocked: false,
      command,
      lastCommand: command,
    };
    this.#reads.push(read);
    return read;
  }

  lastFrom(index: Read["index"], start: Key): Read | undefined {
    return this.#reads.findLast((read) => read.index.id === index.id && read.ranges[0]?.start === start);
  }

  clear(): void {
    this.#reads = [];
  }

  noteLocksReleased(): void {
    for (const read of this.#reads) read.isLocked = false;
  }

  forget(fromCommand: number, throughCommand: number): void {
    this.#reads = this.#reads.filter(
      (read) => read.command < fromCommand || read.lastCommand > throughCommand,
    );
  }

  /** By layout rather than by id, since positions mean something else once a column has been dropped. */
  #mergeByIndex(): void {
    const byIndex = new Map<Read["index"], Read[]>(this.#reads.map((read) => [read.index, []]));
    for (const read of this.#reads) byIndex.get(read.index)!.push(read);
    this.#reads = [...byIndex.values()].map(merge);
  }
}
