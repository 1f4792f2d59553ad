// Answers questions about a group's keys: how many there are, where to cut them, and which have changed.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import { rowAt, vectorIndex } from "../../sql/data/batch.js";
import { encodeKey, prefixRange, type Key, type KeyRange } from "../../sql/data/key.js";
import { valueAt } from "../../sql/data/vector.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import type { Store } from "../../storage/store.js";
import type { ChangesRequest, IndexRange, RangeSize } from "./protocol.js";

/** Past this many, the changed keys are not listed, and all may have changed. */
const MAX_CHANGED_KEYS = 500_000;

export function sizeOf(store: Store, { indexIds, range }: IndexRange): RangeSize {
  const sizes = indexIds.map((indexId) => store.sizeOf(indexId, range));
  return {
    rows: sizes.reduce((sum, size) => sum + size.rows, 0),
    bytes: sizes.reduce((sum, size) => sum + size.bytes, 0),
  };
}

export function* middleOf(store: Store, index: IndexLayout, range: KeyRange): Task<Row | undefined> {
  const half = Math.floor(store.sizeOf(index.id, range).rows / 2);
  const start = half > 0 ? store.boundary(index, range, half) : undefined;
  if (start === undefined) return undefined;
  const positions = index.key.slice(0, index.shardingKeyLength).map(({ position }) => position);
  const rest = store.scan(
    { index, positions, ranges: [{ start, end: range.end }], order: "forward", bounds: [] },
    { timestamp: Infinity, writes: undefined, command: 0 },
  );
  for (const item of rest) {
    if (item instanceof Wait) yield item;
    else return rowAt(item, 0);
  }
  return undefined;
}

export function* cutsOf(
  store: Store,
  index: IndexLayout,
  ranges: readonly KeyRange[],
  rows: number,
): Task<Key[]> {
  const cuts: Key[] = [];
  for (const { start, end } of ranges) {
    for (
      let cut: Key | undefined = start;
      cut !== undefined;
      cut = store.boundary(index, { start: cut, end }, rows)
    ) {
      cuts.push(cut);
      if (sliceIsOver()) yield* pause();
    }
  }
  return cuts;
}

export function* changedRangesOf(store: Store, request: ChangesRequest): Task<KeyRange[]> {
  const { index, ranges, after, through } = request;
  const positions = index.key.map(({ position }) => position);
  const keys = new Set<Key>();
  for (const item of store.changes({ index, positions, ranges }, after, through, true)) {
    if (item instanceof Wait) yield item;
    else if (keys.size > MAX_CHANGED_KEYS) return [...ranges];
    else {
      for (let row = 0; row < item.count; row++)
        keys.add(
          encodeKey(index, (at) => valueAt(item.columns[positions.indexOf(at)], vectorIndex(item, row))),
        );
    }
  }
  return [...keys].map(prefixRange);
}
