// Puts the versions of several sources in one order: by key, and within a key from old to new.
//
// The work is in proportion to how much the sources interleave, not to their size: rows that only one source has
// are passed over by a search and come out as one span. So a small patch over a large block is cheap.
import type { Key } from "../../sql/data/key.js";
import { Operation, type Source } from "./source.js";

/** The rows of a source that take part in a merge. */
export class Part {
  constructor(
    readonly source: Source,
    readonly from: number,
    readonly to: number,
    /** Rows with a higher stamp are left out. */
    readonly through: number,
    /** Pending versions are newer than all committed ones, and those of a later part newer than an earlier one's. */
    readonly pending: boolean,
    /** A committed run's timestamp, which stands for the command numbers in its blocks. */
    readonly stamp: number | undefined,
  ) {}

  stampAt(row: number): number {
    return this.stamp ?? this.source.stampAt(row);
  }

  get maxStamp(): number {
    return this.stamp ?? this.source.traits.maxStamp;
  }
}

/** Consecutive rows of a part, all with different keys. */
export class Span {
  /** Stands for the rows' own operations when they are written to a block. */
  operation: Operation | undefined = undefined;

  constructor(
    readonly part: Part,
    readonly from: number,
    readonly to: number,
    /** If so, the next span has newer versions of the same keys. Both are one row, unless the merge was by stretches. */
    public superseded: boolean,
  ) {}

  slice(from: number, to: number): Span {
    const span = new Span(this.part, from, to, this.superseded);
    span.operation = this.operation;
    return span;
  }
}

export const wholePart = (source: Source): Part =>
  new Part(source, 0, source.traits.count, Infinity, false, undefined);

export function countRows(spans: readonly Span[]): number {
  let rows = 0;
  for (const span of spans) rows += span.to - span.from;
  return rows;
}

class Cursor {
  row: number;
  key: Key;

  constructor(
    readonly part: Part,
    readonly order: number,
  ) {
    this.row = part.from;
    this.key = part.source.keyAt(part.from);
  }

  /** False at the end. */
  moveTo(row: number): boolean {
    this.row = row;
    if (row >= this.part.to) return false;
    this.key = this.part.source.keyAt(row);
    return true;
  }
}

/** Keeps the cursors sorted with the lowest last. */
function enqueue(queue: Cursor[], cursor: Cursor): void {
  let low = 0;
  let high = queue.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    const other = queue[middle];
    if (other.key > cursor.key || (other.order > cursor.order && other.key === cursor.key)) low = middle + 1;
    else high = middle;
  }
  for (let position = queue.length; position > low; position--) queue[position] = queue[position - 1];
  queue[low] = cursor;
}

/** Adds the stretches of rows between `from` and `to` for which `keep` holds. */
export function addStretches(
  spans: Span[],
  part: Part,
  from: number,
  to: number,
  keep: (row: number) => boolean,
): void {
  let start = from;
  for (let row = from; row <= to; row++) {
    if (row < to && keep(row)) continue;
    if (row > start) spans.push(new Span(part, start, row, false));
    start = row + 1;
  }
}

function addVisible(spans: Span[], part: Part, from: number, to: number): void {
  if (part.maxStamp <= part.through) spans.push(new Span(part, from, to, false));
  else addStretches(spans, part, from, to, (row) => part.stampAt(row) <= part.through);
}

/** Takes the cursor's rows below `limit`, the lowest key of any other cursor. */
function takeRowsBelow(spans: Span[], queue: Cursor[], cursor: Cursor, limit: Key): void {
  const { part, row } = cursor;
  let hasMore = cursor.moveTo(row + 1);
  if (hasMore && cursor.key < limit) hasMore = cursor.moveTo(part.source.seek(limit, row + 2, part.to));
  addVisible(spans, part, row, cursor.row);
  if (hasMore) enqueue(queue, cursor);
}

const ageOf = ({ part, from }: Span): number => (part.pending ? Number.MAX_VALUE : part.stampAt(from));

/** Takes every version of the lowest key. */
function takeKey(spans: Span[], queue: Cursor[]): void {
  const key = queue[queue.length - 1].key;
  const first = spans.length;
  let inOrder = true;
  while (queue.length > 0 && queue[queue.length - 1].key === key) {
    const cursor = queue.pop()!;
    const { part } = cursor;
    let hasMore: boolean;
    do {
      if (part.stampAt(cursor.row) <= part.through) {
        const span = new Span(part, cursor.row, cursor.row + 1, true);
        inOrder &&= spans.length === first || ageOf(spans[spans.length - 1]) <= ageOf(span);
        spans.push(span);
      }
      hasMore = cursor.moveTo(cursor.row + 1);
    } while (hasMore && cursor.key === key);
    if (hasMore) enqueue(queue, cursor);
  }
  if (!inOrder) for (const span of spans.splice(first).sort((a, b) => ageOf(a) - ageOf(b))) spans.push(span);
  if (spans.length > first) spans[spans.length - 1].superseded = false;
}

/** Whether all of one part's versions are visible, newer than all of another's, and not deletions. */
function replaces(newer: Part, older: Part): boolean {
  const { repeats, deletes } = newer.source.traits;
  if (repeats || deletes > 0 || older.source.traits.repeats) return false;
  if (newer.maxStamp > newer.through || older.maxStamp > older.through) return false;
  return newer.pending || (!older.pending && newer.stamp !== undefined && newer.stamp > older.maxStamp);
}

/** Takes all the rows in which the two lowest cursors, and no other, go on having the same keys. False if they cannot be. */
function takeStretch(spans: Span[], queue: Cursor[]): boolean {
  const older = queue[queue.length - 1];
  const newer = queue[queue.length - 2];
  const limit = queue.length > 2 ? queue[queue.length - 3].key : undefined;
  if (limit === older.key || !replaces(newer.part, older.part)) return false;
  const { source } = older.part;
  const end = limit === undefined ? older.part.to : source.seek(limit, older.row, older.part.to);
  const most = Math.min(end - older.row, newer.part.to - newer.row);
  let count = 1;
  while (count < most && source.hasSameKey(older.row + count, newer.part.source, newer.row + count)) count++;
  queue.length -= 2;
  for (const cursor of [older, newer]) {
    spans.push(new Span(cursor.part, cursor.row, cursor.row + count, cursor === older));
    if (cursor.moveTo(cursor.row + count)) enqueue(queue, cursor);
  }
  return true;
}

/**
 * No part may be empty. `byStretches` is for callers that only sort the live from the dead: where a run has
 * replaced many rows in a row, they get one span of the old and one of the new.
 */
export function mergeParts(parts: readonly Part[], byStretches = false): Span[] {
  const spans: Span[] = [];
  if (parts.length === 1 && !parts[0].source.traits.repeats) {
    addVisible(spans, parts[0], parts[0].from, parts[0].to);
    return spans;
  }
  const queue: Cursor[] = [];
  for (let order = 0; order < parts.length; order++) enqueue(queue, new Cursor(parts[order], order));
  while (queue.length > 0) {
    const lowest = queue[queue.length - 1];
    const next = queue.length > 1 ? queue[queue.length - 2] : undefined;
    const isShared = lowest.key === next?.key;
    if (isShared && byStretches && takeStretch(spans, queue)) continue;
    if (isShared || lowest.part.source.traits.repeats) takeKey(spans, queue);
    else if (next) takeRowsBelow(spans, queue, queue.pop()!, next.key);
    else addVisible(spans, queue.pop()!.part, lowest.row, lowest.part.to);
  }
  return spans;
}

export const liveSpansOf = (parts: readonly Part[]): Span[] => liveSpans(mergeParts(parts, true));

/** The newest version of each key, unless that is a deletion. */
export function liveSpans(spans: readonly Span[]): Span[] {
  const live: Span[] = [];
  for (const span of spans) {
    if (span.superseded) continue;
    const { source } = span.part;
    if (source.traits.deletes === 0) live.push(span);
    else
      addStretches(
        live,
        span.part,
        span.from,
        span.to,
        (row) => source.operationAt(row) !== Operation.delete,
      );
  }
  return live;
}

/** All that `liveSpans` leaves out. */
export function deadSpans(spans: readonly Span[]): Span[] {
  const dead: Span[] = [];
  for (const [position, span] of spans.entries()) {
    const { source } = span.part;
    const before = dead.length;
    if (span.superseded) dead.push(span.slice(span.from, span.to));
    else if (source.traits.deletes > 0)
      addStretches(
        dead,
        span.part,
        span.from,
        span.to,
        (row) => source.operationAt(row) === Operation.delete,
      );
    // The version that superseded the last one lives on, so among the dead that one ends its key.
    if (dead.length === before && position > 0 && spans[position - 1].superseded)
      dead[before - 1].superseded = false;
  }
  return dead;
}
