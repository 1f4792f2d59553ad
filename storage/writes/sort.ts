// Sorts the rows of some appended batches by key, in slices. Rows with equal keys keep their order.
import type { Key } from "../../sql/data/key.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { Span, wholePart } from "../versions/merge.js";
import type { BatchSource } from "./batch-source.js";

/** How many rows are merged between looks at the clock. */
const ROWS_PER_STEP = 16384;

/** The keys of all the rows, numbered through the batches. */
class Keys {
  readonly count: number;
  readonly #ranks: readonly Float64Array[] = [];
  readonly #bytes: readonly Key[] | undefined;

  constructor(sources: readonly BatchSource[]) {
    this.count = sources.reduce((sum, source) => sum + source.traits.count, 0);
    if (sources.some(({ ranks }) => !ranks))
      this.#bytes = sources.length === 1 ? sources[0].keys : sources.flatMap(({ keys }) => keys);
    else
      this.#ranks = sources[0].ranks!.map((ranks, part) =>
        sources.length === 1 ? ranks : this.#join(sources, part),
      );
  }

  isBelow(left: number, right: number): boolean {
    if (this.#bytes) return this.#bytes[left] < this.#bytes[right];
    for (let part = 0; part < this.#ranks.length; part++) {
      const ranks = this.#ranks[part];
      if (ranks[left] !== ranks[right]) return ranks[left] < ranks[right];
    }
    return false;
  }

  #join(sources: readonly BatchSource[], part: number): Float64Array {
    const joined = new Float64Array(this.count);
    let at = 0;
    for (const { ranks, traits } of sources) {
      joined.set(ranks![part], at);
      at += traits.count;
    }
    return joined;
  }
}

export function isStrictlyAscending(source: BatchSource): boolean {
  const keys = new Keys([source]);
  for (let row = 1; row < keys.count; row++) if (!keys.isBelow(row - 1, row)) return false;
  return true;
}

function mergePairs(
  keys: Keys,
  from: Int32Array,
  into: Int32Array,
  width: number,
  start: number,
  stop: number,
): void {
  for (let first = start; first < stop; first += 2 * width) {
    const middle = Math.min(first + width, stop);
    const end = Math.min(middle + width, stop);
    let left = first;
    let right = middle;
    let at = first;
    if (middle < end && keys.isBelow(from[middle], from[middle - 1])) {
      while (left < middle && right < end)
        into[at++] = keys.isBelow(from[right], from[left]) ? from[right++] : from[left++];
    }
    while (left < middle) into[at++] = from[left++];
    while (right < end) into[at++] = from[right++];
  }
}

function* sortedOrder(keys: Keys): Task<Int32Array> {
  let order = new Int32Array(keys.count).map((_, row) => row);
  let spare = new Int32Array(keys.count);
  for (let width = 1; width < keys.count; width *= 2) {
    const step = Math.max(ROWS_PER_STEP, 2 * width);
    for (let start = 0; start < keys.count; start += step) {
      mergePairs(keys, order, spare, width, start, Math.min(start + step, keys.count));
      if (sliceIsOver()) yield* pause();
    }
    [order, spare] = [spare, order];
  }
  return order;
}

/** Gives `take` the rows in order, some whole keys at a time. */
export function* sortRows(sources: readonly BatchSource[], take: (spans: readonly Span[]) => Task): Task {
  const keys = new Keys(sources);
  const parts = sources.map(wholePart);
  const firstRows: number[] = [];
  const partOf = new Int32Array(keys.count);
  let rows = 0;
  for (const [position, { to }] of parts.entries()) {
    firstRows.push(rows);
    partOf.fill(position, rows, (rows += to));
  }
  const order = yield* sortedOrder(keys);
  const isSuperseded = (at: number): boolean =>
    at + 1 < keys.count && !keys.isBelow(order[at], order[at + 1]);
  let spans: Span[] = [];
  let followsOlder = false;
  for (let at = 0; at < keys.count;) {
    const first = order[at];
    const superseded = isSuperseded(at);
    let length = 1;
    if (!superseded && !followsOlder) {
      while (
        order[at + length] === first + length &&
        partOf[first + length] === partOf[first] &&
        !isSuperseded(at + length)
      )
        length++;
    }
    const from = first - firstRows[partOf[first]];
    spans.push(new Span(parts[partOf[first]], from, from + length, superseded));
    followsOlder = superseded;
    at += length;
    if (at < keys.count && (superseded || spans.length < ROWS_PER_STEP / 4)) continue;
    yield* take(spans);
    spans = [];
  }
}
