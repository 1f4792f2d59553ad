// Reads key ranges at a snapshot. Many rows of a block come as views of its columns; a few, or scattered ones, are copied.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { joinBatches } from "../../sql/data/builder.js";
import { FEW_ROWS } from "../../sql/data/compact.js";
import { intersectRanges, MAX_KEY, type Key, type KeyRange } from "../../sql/data/key.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, wait } from "../../sql/tasks/task.js";
import type { Block } from "../blocks/block.js";
import type { Descriptor } from "../blocks/descriptor.js";
import type { Segment } from "../indexes/segment.js";
import { RangeRemoved, type ScanProgress, type ScanRequest } from "../store.js";
import type { Source } from "../versions/source.js";
import { BlockPicker } from "./block-picker.js";
import { maskedRows, mergedRows, selectionOf, type LiveRows, type Selection } from "./live-rows.js";
import { findVersion, isLive, prefixOfRange } from "./lookup.js";
import { canBeMasked } from "./masked-block.js";
import { ReadAhead } from "./read-ahead.js";
import { RowGatherer } from "./row-gatherer.js";
import { isBestAtEnd, isBeyondThreshold, summaryAt } from "./threshold.js";
import { Window, type PendingLayers, type View } from "./window.js";

/** An ordered scan's first window. Each is four times the one before. */
const FIRST_WINDOW_ROWS = 16;
const WHOLE_WINDOW_ROWS = 4096;
/** How many copied rows make a batch. */
const GATHERED_ROWS = 256;
/** Rows that would come in smaller batches than this are copied. */
const MIN_SPAN_ROWS = 32;
/** More are copied into one. */
const MAX_BATCHES_PER_WINDOW = 24;

export interface ScanHost {
  readonly horizon: number;
}

/** Asked anew for each window, because a write set may spill while it is scanned. */
export interface PendingProvider {
  layersFor(lastCommand: number): PendingLayers;
}

export function checkRetained(host: ScanHost, timestamp: number): void {
  if (timestamp >= host.horizon) return;
  throw new SqlError(SqlState.snapshotTooOld, "snapshot too old", {
    detail: "The versions at this read timestamp are no longer kept.",
    hint: "Read at a later timestamp, or raise spandrel.version_retention.",
  });
}

export class Scan {
  readonly #host: ScanHost;
  readonly #view: View;
  readonly #request: ScanRequest;
  readonly #writes: PendingProvider | undefined;
  readonly #progress: ScanProgress | undefined;
  readonly #gatherer: RowGatherer;
  readonly #backward: boolean;
  #removalsSeen: number;
  #windowRows: number;
  #reached: Key = "";

  constructor(
    host: ScanHost,
    view: View,
    request: ScanRequest,
    writes: PendingProvider | undefined,
    progress: ScanProgress | undefined,
  ) {
    this.#host = host;
    this.#view = view;
    this.#request = request;
    this.#writes = writes;

    this.#gatherer = new RowGatherer(view.blobs, request);
    const isReversed = isBestAtEnd(view.index, request);
    this.#backward = isReversed || request.order === "backward";
    // Its reader takes an unordered scan to go forward, and must assume that all of this one was read.
    if (isReversed && progress) progress.reached = MAX_KEY;
    this.#progress = isReversed ? undefined : progress;
    this.#removalsSeen = view.index.removals.length;
    this.#windowRows = request.order === "any" ? WHOLE_WINDOW_ROWS : FIRST_WINDOW_ROWS;
  }

  *run(): Stream {
    const { ranges, counters } = this.#request;
    const picker =
      ranges.length > 1 && !this.#backward
        ? new BlockPicker(this.#view, (segment) => this.#blockToPickFrom(segment))
        : undefined;
    for (let step = 0; step < ranges.length; step++) {
      const range = ranges[this.#backward ? ranges.length - 1 - step : step];
      if (counters) counters.seeks = (counters.seeks ?? 0) + 1;
      this.#resume();
      let isPicked = picker?.pick(range);
      if (!isPicked && picker && picker.count > 0) {
        yield* this.#takePicked(picker);
        this.#resume();
        isPicked = picker.pick(range);
      }
      if (isPicked) this.#reached = range.end;
      else if (!this.#readAsPoint(range)) yield* this.#readRange(range);
      if (picker && picker.count >= this.#windowRows) yield* this.#takePicked(picker);
      if (this.#gatherer.count >= Math.min(this.#windowRows, GATHERED_ROWS)) {
        this.#growWindow();
        yield this.#takeGathered();
      }
    }
    if (picker && picker.count > 0) yield* this.#takePicked(picker);
    if (this.#gatherer.count > 0) yield this.#takeGathered();
  }

  #growWindow(): void {
    this.#windowRows = Math.min(this.#windowRows * 4, WHOLE_WINDOW_ROWS);
  }

  #blockToPickFrom({ layers: [{ handle }] }: Segment): Block | undefined {
    if (this.#isOutOfBounds(handle.descriptor)) return undefined;
    const block = this.#view.blobs.load(handle, this.#view.owner);
    return this.#hasLargeValues(block) ? undefined : block;
  }

  *#takePicked(picker: BlockPicker): Stream {
    const picked = picker.take();
    if (picked.count < MIN_SPAN_ROWS) {
      for (const row of picked.selection!) this.#gatherer.addFrom(picked.source, row);
      if (this.#gatherer.count < Math.min(this.#windowRows, GATHERED_ROWS)) return;
    }
    this.#growWindow();
    const viewed = picked.count >= MIN_SPAN_ROWS ? this.#viewOf(picked) : undefined;
    if (this.#gatherer.count > 0) yield this.#takeGathered();
    if (viewed) yield this.#counted(viewed);
  }

  /** Brings the view up to date after a pause. */
  #resume(): void {
    const view = this.#view;
    checkRetained(this.#host, view.through);
    view.pending = this.#writes?.layersFor(view.lastCommand);
    while (this.#removalsSeen < view.index.removals.length) {
      const removed = view.index.removals[this.#removalsSeen++];
      if (intersectRanges([removed], this.#request.ranges).length > 0)
        throw new RangeRemoved(`keys of ${this.#request.index.name} left this store during a scan`);
    }
  }

  #readAsPoint({ start, end }: KeyRange): boolean {
    const key = prefixOfRange(start, end);
    if (key === undefined) return false;
    const version = findVersion(this.#view, key);
    if (!version) return false;
    if (isLive(version)) this.#gatherer.add(version);
    this.#reached = this.#backward ? start : end;
    return true;
  }

  *#readRange(range: KeyRange): Stream {
    let { start, end } = range;
    const { blobs } = this.#view;
    let ahead: ReadAhead | undefined;
    while (start < end) {
      this.#resume();
      const window = new Window(this.#view, start, end, this.#backward);
      this.#skipByBounds(window);
      if (this.#windowRows < WHOLE_WINDOW_ROWS) window.narrow(this.#windowRows, this.#backward);
      const { readCount } = blobs;
      const batches = this.#batchesIn(window);
      const hasMissed = blobs.readCount > readCount;
      if (this.#backward) this.#reached = end = window.start;
      else this.#reached = start = window.end;
      const hasMore = start < end;
      if (hasMore) {
        this.#growWindow();
        if (this.#gatherer.count > 0) batches.push(this.#gatherer.take());
      }
      if (hasMore && hasMissed && !this.#backward) ahead ??= this.#readAheadTo(end);
      const arrival = hasMore ? ahead?.advance(start, hasMissed) : undefined;
      for (const batch of batches) yield this.#counted(batch);
      if (arrival) yield* wait(arrival);
      if (batches.length === 0 && hasMore && sliceIsOver()) yield* pause();
    }
  }

  #readAheadTo(end: Key): ReadAhead {
    const columns = this.#request.positions.map((position) => this.#gatherer.columns[position]);
    return new ReadAhead(this.#view, columns, end, (descriptor) => this.#isOutOfBounds(descriptor));
  }

  /** A block of nothing but inserts hides no live row, so it can be left out even under a patch. */
  #skipByBounds(window: Window): void {
    const { bounds, threshold, wanted } = this.#request;
    if ((bounds.length === 0 && !threshold && !wanted) || window.inactive.length > 0) return;
    window.layers = window.layers.filter(
      ({ handle: { descriptor } }) =>
        descriptor.inserts < descriptor.count || !this.#isOutOfBounds(descriptor),
    );
  }

  #isOutOfBounds(descriptor: Descriptor): boolean {
    const request = this.#request;
    if (isBeyondThreshold(descriptor, request)) return true;
    for (const { position, min, max } of request.bounds) {
      const summary = summaryAt(descriptor, request, position);
      if (summary && (summary.max < min || summary.min > max)) return true;
    }
    for (const values of request.wanted ?? []) {
      const summary = summaryAt(descriptor, request, request.positions[values.column]);
      if (summary && !values.mayBeBetween(summary.min, summary.max)) return true;
    }
    return false;
  }

  #batchesIn(window: Window): Batch[] {
    const view = this.#view;
    const { order } = this.#request;
    const handle = window.layers.at(0)?.handle;
    const isClean = window.segment.patch.count === 0;
    const mayBeViewed = order === "any" || (order === "forward" && isClean && this.#gatherer.count === 0);
    if (!mayBeViewed || !canBeMasked(view, window) || (handle && handle.descriptor.largeBytes > 0))
      return this.#batchesOf(mergedRows.resultFor(view, window));
    if (!isClean) return maskedRows.resultFor(view, window).map((selection) => this.#viewOf(selection));
    if (!handle) return [];
    const source = view.blobs.load(handle, view.owner);
    return [this.#viewOf({ source, count: handle.descriptor.count, offset: 0, selection: null })];
  }

  /** Rows that it copies stay in the gatherer, unless views must follow them. */
  #batchesOf(rows: LiveRows): Batch[] {
    const isOrdered = this.#request.order !== "any";
    const isScattered = isOrdered && rows.count < rows.spans.length * MIN_SPAN_ROWS;
    if (
      rows.count <= FEW_ROWS ||
      isScattered ||
      rows.bySource.some(({ source }) => this.#hasLargeValues(source))
    ) {
      this.#gather(rows);
      return [];
    }
    const selections = isOrdered
      ? rows.spans.map((span) => selectionOf([span], this.#backward))
      : rows.bySource;
    let batches = this.#viewsOf(selections);
    if (this.#backward) batches.reverse();
    if (batches.length > MAX_BATCHES_PER_WINDOW) batches = [joinBatches(batches)];
    if (this.#gatherer.count > 0) batches.unshift(this.#gatherer.take());
    return batches;
  }

  #hasLargeValues(source: Source): boolean {
    return this.#request.positions.some((position) =>
      source.hasLargeValues(this.#gatherer.columns[position]),
    );
  }

  #viewsOf(selections: readonly Selection[]): Batch[] {
    const views = new Map<Source, Batch>();
    return selections.map((selected) => {
      const { source, count, offset, selection } = selected;
      if (!views.has(source)) views.set(source, this.#viewOf(selected));
      return { columns: views.get(source)!.columns, count, offset, selection };
    });
  }

  #viewOf({ source, count, offset, selection }: Selection): Batch {
    const { index, positions } = this.#request;
    const columns = positions.map((position) =>
      source.values(this.#gatherer.columns[position], index.columns[position].type),
    );
    return { columns, count, offset, selection };
  }

  #gather({ spans }: LiveRows): void {
    const mayLoadLarge = this.#request.bounds.length > 0;
    for (const { part, from, to } of this.#backward ? spans.toReversed() : spans) {
      // The bounds save loading a large value for a row that the filter would reject.
      const checksBounds = mayLoadLarge && this.#hasLargeValues(part.source);
      for (let step = 0; step < to - from; step++) {
        const row = this.#backward ? to - 1 - step : from + step;
        if (!checksBounds || this.#isInBounds(part.source, row)) this.#gatherer.addFrom(part.source, row);
      }
    }
  }

  #isInBounds(source: Source, row: number): boolean {
    return this.#request.bounds.every(({ position, min, max }) => {
      const cell = source.cellAt(row, this.#gatherer.columns[position]) as number | bigint | null;
      return cell !== null && cell >= min && cell <= max;
    });
  }

  #takeGathered(): Batch {
    return this.#counted(this.#gatherer.take());
  }

  #counted(batch: Batch): Batch {
    const { counters } = this.#request;
    if (counters) counters["rows read"] = (counters["rows read"] ?? 0) + batch.count;
    if (this.#progress) this.#progress.reached = this.#reached;
    return batch;
  }
}
