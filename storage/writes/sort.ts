// Sorts the rows of some appended batches by key, in slices. Rows with equal keys keep their order.
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { Span, wholePart } from "../versions/merge.js";
import type { BatchSource } from "./batch-source.js";
import { orderOfKeys, orderOfRanks } from "./key-order.js";
import { PackedKeys } from "./packed-keys.js";

const SPANS_PER_STEP = 1024;

/** The keys of all the rows, numbered through the batches: as bytes, unless all have ranks. */
class Keys {
  constructor(
    readonly count: number,
    private readonly ranks: readonly Float64Array[] | undefined,
    private readonly bytes: PackedKeys | undefined,
  ) {}

  static *of(sources: readonly BatchSource[]): Task<Keys> {
    const count = sources.reduce((sum, source) => sum + source.traits.count, 0);
    const hasRanks = sources.every(({ ranks }) => ranks);
    const ranks = hasRanks ? sources[0].ranks!.map(() => new Float64Array(count)) : undefined;
    const bytes: PackedKeys[] = [];
    let at = 0;
    for (const source of sources) {
      if (ranks) for (const [part, joined] of ranks.entries()) joined.set(source.ranks![part], at);
      else bytes.push(source.keys);
      at += source.traits.count;
      if (sliceIsOver()) yield* pause();
    }
    return new Keys(count, ranks, ranks ? undefined : yield* PackedKeys.join(bytes));
  }

  order(): Task<Int32Array> {
    return this.ranks ? orderOfRanks(this.ranks) : orderOfKeys(this.bytes!);
  }

  isBelow(left: number, right: number): boolean {
    if (!this.ranks) return this.bytes!.isBelow(left, right);
    for (let part = 0; part < this.ranks.length; part++) {
      const ranks = this.ranks[part];
      if (ranks[left] !== ranks[right]) return ranks[left] < ranks[right];
    }
    return false;
  }
}

export function isStrictlyAscending(source: BatchSource): boolean {
  const keys = new Keys(source.traits.count, source.ranks, source.ranks ? undefined : source.keys);
  for (let row = 1; row < keys.count; row++) if (!keys.isBelow(row - 1, row)) return false;
  return true;
}

/** Gives `take` the rows in order, some whole keys at a time. */
export function* sortRows(sources: readonly BatchSource[], take: (spans: readonly Span[]) => Task): Task {
  const keys = yield* Keys.of(sources);
  const parts = sources.map(wholePart);
  const firstRows: number[] = [];
  const partOf = new Int32Array(keys.count);
  let rows = 0;
  for (const [position, { to }] of parts.entries()) {
    firstRows.push(rows);
    partOf.fill(position, rows, (rows += to));
  }
  const order = yield* keys.order();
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
    if (at < keys.count && (superseded || spans.length < SPANS_PER_STEP)) continue;
    if (sliceIsOver()) yield* pause();
    yield* take(spans);
    spans = [];
  }
}
