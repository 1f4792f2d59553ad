// A DistributedApply's rows go only where their keys are.
import type { FragmentCall } from "../../exec/engine.js";
import { batchFromRows, pickRows } from "../../sql/data/batch.js";
import { firstEndingAfter, type KeyRange } from "../../sql/data/key.js";
import type { ShardMap } from "../shards/shard-map.js";

export type Feed = NonNullable<FragmentCall["feed"]>;

function overlapsAny(sorted: readonly KeyRange[], { start, end }: KeyRange): boolean {
  const first = firstEndingAfter(sorted, start);
  return first < sorted.length && sorted[first].start < end;
}

/**
 * Addresses each hash partition to the first key of a shard in a different group. No chunk or split can divide a
 * range of one key, so a partition runs exactly once, wherever that key then is.
 */
export function withPartitionFeed(call: FragmentCall, shardMap: ShardMap): FragmentCall {
  const shards = shardMap.shardsOf(call.fragment.index.keyspace);
  const firsts = shards.filter((shard) => shards.find(({ group }) => group === shard.group) === shard);
  const ranges = firsts.map(({ start }) => ({ start, end: `${start}\x00` }));
  const rows = ranges.map((_, partition) => [partition, ranges.length]);
  return { ...call, ranges, feed: { rows: batchFromRows(rows, 2), ranges: ranges.map((range) => [range]) } };
}

export function feedWithin(feed: Feed, ranges: readonly KeyRange[]): Feed {
  const kept: number[] = [];
  for (let row = 0; row < feed.rows.count; row++)
    if (feed.ranges[row].some((range) => overlapsAny(ranges, range))) kept.push(row);
  if (kept.length === feed.rows.count) return feed;
  return { rows: pickRows(feed.rows, kept), ranges: kept.map((row) => feed.ranges[row]) };
}
