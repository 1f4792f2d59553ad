// Reads a few rows for each of many inputs, as a join's lookups do. The ranges are taken as they come, unsorted,
// and each row is given with the number of the input that it is for.
import { batchOf, withColumns, type Batch, type Stream } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import type { KeyRange } from "../../sql/data/key.js";
import { valueVector } from "../../sql/data/vector.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, Wait } from "../../sql/tasks/task.js";
import type { Lookups, ScanRequest } from "../store.js";
import { hasNewerRows } from "./block-picker.js";
import { findVersion, isLive } from "./lookup.js";
import { RowGatherer } from "./row-gatherer.js";
import { checkRetained, Scan, type PendingProvider, type ScanHost } from "./scan.js";
import type { View } from "./window.js";

/** A larger range is better read as a view of its block. */
const MAX_COPIED_ROWS = 63;
const MAX_BATCH_ROWS = 4096;
const INPUTS_BETWEEN_CLOCK_READINGS = 64;

export class RowLookup {
  readonly #gatherer: RowGatherer;
  #inputs: number[] = [];

  constructor(
    private readonly host: ScanHost,
    private readonly view: View,
    private readonly request: ScanRequest,
    private readonly writes: PendingProvider | undefined,
  ) {
    this.#gatherer = new RowGatherer(view.blobs, request);
  }

  *run({ rangesByInput, areWholeKeys }: Lookups): Stream {
    this.#resume();
    for (let input = 0; input < rangesByInput.length; input++) {
      const ranges = rangesByInput[input];
      for (let position = 0; position < ranges.length; position++) {
        if (areWholeKeys) this.#copyKey(ranges[position], input);
        else if (!this.#copyRange(ranges[position], input)) yield* this.#scan(ranges[position], input);
      }
      if ((input + 1) % INPUTS_BETWEEN_CLOCK_READINGS !== 0) continue;
      const isTimeUp = sliceIsOver();
      if (this.#inputs.length >= (isTimeUp ? 1 : MAX_BATCH_ROWS)) yield this.#take();
      if (isTimeUp) yield* pause();
      this.#resume();
    }
    if (this.#inputs.length > 0) yield this.#take();
  }

  #resume(): void {
    checkRetained(this.host, this.view.through);
    this.view.pending = this.writes?.layersFor(this.view.lastCommand);
  }

  #copyKey({ start }: KeyRange, input: number): void {
    const version = findVersion(this.view, start);
    if (!isLive(version)) return;
    this.#gatherer.add(version);
    this.#inputs.push(input);
  }

  /** False, having done nothing, unless the range is a few rows of one block and no more. */
  #copyRange({ start, end }: KeyRange, input: number): boolean {
    const { view } = this;
    const segment = view.index.segmentAt(start);
    if (end > segment.end || !segment.isPlainAt(view.after) || hasNewerRows(view, segment, start, end))
      return false;
    if (segment.layers.length === 0) return true;
    const block = view.blobs.load(segment.layers[0].handle, view.owner);
    const { count } = block.traits;
    const from = block.seek(start, 0, count);
    const to = block.seek(end, from, Math.min(count, from + MAX_COPIED_ROWS + 1));
    if (to - from > MAX_COPIED_ROWS) return false;
    for (let row = from; row < to; row++) {
      this.#gatherer.addFrom(block, row);
      this.#inputs.push(input);
    }
    return true;
  }

  *#scan(range: KeyRange, input: number): Stream {
    if (this.#inputs.length > 0) yield this.#take();
    const { index, positions, order, bounds } = this.request;
    const request = { index, positions, ranges: [range], order, bounds };
    for (const item of new Scan(this.host, this.view, request, this.writes, undefined).run()) {
      if (item instanceof Wait) yield item;
      else {
        const rows = compactBatch(item);
        yield withColumns(rows, [valueVector(new Array<number>(rows.count).fill(input)), ...rows.columns]);
      }
    }
    this.#resume();
  }

  #take(): Batch {
    const { columns, count } = this.#gatherer.take();
    const inputs = valueVector(this.#inputs);
    this.#inputs = [];
    return batchOf([inputs, ...columns], count);
  }
}
