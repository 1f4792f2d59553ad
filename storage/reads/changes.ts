// Finds the old and new rows of changes, for validating what a transaction has read.
import type { Stream } from "../../sql/data/batch.js";
import type { KeyRange } from "../../sql/data/key.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause } from "../../sql/tasks/task.js";
import { maxStampOf } from "../indexes/segment.js";
import type { StoredIndex } from "../indexes/stored-index.js";
import type { ReadRequest } from "../store.js";
import { mergeParts, type Part, type Span } from "../versions/merge.js";
import { Operation } from "../versions/source.js";
import { findVersion, prefixOfRange } from "./lookup.js";
import { RowGatherer } from "./row-gatherer.js";
import { checkRetained, type ScanHost } from "./scan.js";
import { windowsOf, type View, type Window } from "./window.js";

export function mayHaveChanged(index: StoredIndex, ranges: readonly KeyRange[], after: number): boolean {
  if (index.lastStamp <= after) return false;
  const { segments } = index;
  for (const { start, end } of ranges) {
    for (let at = index.positionOf(start); at < segments.length && segments[at].start < end; at++)
      if (segments[at].lastStamp > after) return true;
  }
  return false;
}

/** The changes are the view's commits above `after`. */
export class ChangeReader {
  readonly #view: View;
  readonly #request: ReadRequest;
  readonly #everyUpdate: boolean;
  readonly #gatherer: RowGatherer;

  constructor(view: View, request: ReadRequest, everyUpdate: boolean) {
    this.#view = view;
    this.#request = request;
    this.#everyUpdate = everyUpdate;
    this.#gatherer = new RowGatherer(view.blobs, request);
  }

  *run(host: ScanHost): Stream {
    const view = this.#view;
    checkRetained(host, view.after);
    if (view.index.lastStamp <= view.after) return;
    for (const range of this.#request.ranges) {
      if (this.#isUnchangedPoint(range)) continue;
      for (const window of windowsOf(view, range.start, range.end)) {
        checkRetained(host, view.after);
        if (this.#mayHaveChanges(window)) this.#gatherChanges(mergeParts(window.open()));
        if (this.#gatherer.count > 0) yield this.#gatherer.take();
        if (window.end < range.end && sliceIsOver()) yield* pause();
      }
    }
  }

  #isUnchangedPoint({ start, end }: KeyRange): boolean {
    const key = prefixOfRange(start, end);
    if (key === undefined) return false;
    const segment = this.#view.index.segmentAt(key);
    if (segment.lastStamp <= this.#view.after && segment.end >= end) return true;
    const version = findVersion(this.#view, key);
    return version !== undefined && version.stamp <= this.#view.after;
  }

  #mayHaveChanges(window: Window): boolean {
    const { after, through } = this.#view;
    if (window.segment.lastStamp <= after) return false;
    if ([...window.layers, ...window.inactive].some((layer) => maxStampOf(layer) > after)) return true;
    return window.segment.patch
      .collect(window.start, window.end, Infinity, through)
      .some(({ stamp }) => stamp > after);
  }

  #gatherChanges(spans: readonly Span[]): void {
    const { after } = this.#view;
    let previous: Span | undefined;
    for (const span of spans) {
      const { part } = span;
      const older = previous?.superseded ? previous : undefined;
      previous = span;
      if (part.maxStamp <= after) continue;
      for (let row = span.from; row < span.to; row++)
        if (part.stampAt(row) > after) this.#gatherChange(older, part, row);
    }
  }

  #gatherChange(older: Span | undefined, { source }: Part, row: number): void {
    const hadRow = older !== undefined && older.part.source.operationAt(older.from) !== Operation.delete;
    const hasRow = source.operationAt(row) !== Operation.delete;
    if (hadRow && hasRow && !this.#everyUpdate) {
      const { blobs } = this.#view;
      const isSame = this.#request.positions.every((position) => {
        const column = this.#gatherer.columns[position];
        return Object.is(
          blobs.inline(older.part.source.cellAt(older.from, column)),
          blobs.inline(source.cellAt(row, column)),
        );
      });
      if (isSame) return;
    }
    if (hadRow) this.#gatherer.addFrom(older.part.source, older.from);
    if (hasRow) this.#gatherer.addFrom(source, row);
  }
}
