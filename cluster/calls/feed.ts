// A DistributedApply's rows go only where their keys are.
import type { FragmentCall } from "../../exec/engine.js";
import { pickRows } from "../../sql/data/batch.js";
import type { KeyRange } from "../../sql/data/key.js";

export type Feed = NonNullable<FragmentCall["feed"]>;

function overlapsAny(sorted: readonly KeyRange[], { start, end }: KeyRange): boolean {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle].end > start) high = middle;
    else low = middle + 1;
  }
  return low < sorted.length && sorted[low].start < end;
}

export function feedWithin(feed: Feed, ranges: readonly KeyRange[]): Feed {
  const kept: number[] = [];
  for (let row = 0; row < feed.rows.count; row++)
    if (feed.ranges[row].some((range) => overlapsAny(ranges, range))) kept.push(row);
  if (kept.length === feed.rows.count) return feed;
  return { rows: pickRows(feed.rows, kept), ranges: kept.map((row) => feed.ranges[row]) };
}
