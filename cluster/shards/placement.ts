// Chooses the next shard to move.
//
// Invariant: a move narrows the gap between the two groups that it involves, so moves come to an end.
import { FIRST_GROUP, type Shard } from "./shard-map.js";

export interface ShardWeight {
  readonly shard: Shard;
  readonly bytes: number;
  readonly isHot: boolean;
  readonly canMove: boolean;
}

export interface Move {
  readonly shard: Shard;
  readonly to: number;
}

/** Moves the shard that comes closest to levelling the heaviest group and the lightest, if they differ by more than `slack`. */
function level(
  shards: readonly ShardWeight[],
  groupCount: number,
  slack: number,
  weightOf: (shard: ShardWeight) => number,
): Move | undefined {
  const totals = new Array<number>(groupCount).fill(0);
  for (const entry of shards) totals[entry.shard.group - FIRST_GROUP] += weightOf(entry);
  const [most, least] = [Math.max(...totals), Math.min(...totals)];
  const gap = most - least;
  if (gap <= slack) return undefined;
  const from = FIRST_GROUP + totals.indexOf(most);
  const miss = (entry: ShardWeight): number => Math.abs(gap / 2 - weightOf(entry));
  const [best] = shards
    .filter((entry) => entry.canMove && entry.shard.group === from && miss(entry) < gap / 2)
    .sort((left, right) => miss(left) - miss(right));
  return best && { shard: best.shard, to: FIRST_GROUP + totals.indexOf(least) };
}

/**
 * Hot shards are spread first, and then each table's own bytes, so that a scan of it keeps every node busy.
 * Small tables stay together, where a transaction over several needs no second phase, until they add up.
 */
export function planMove(
  shards: readonly ShardWeight[],
  groupCount: number,
  shardBytes: number,
): Move | undefined {
  const byKeyspace = new Map<number, ShardWeight[]>(shards.map(({ shard }) => [shard.keyspace, []]));
  for (const entry of shards) byKeyspace.get(entry.shard.keyspace)!.push(entry);
  const tables = [...byKeyspace.values()];
  const split = tables.filter((table) => table.length > 1);
  const whole = tables.filter((table) => table.length === 1).flat();

  const byLoad = (entry: ShardWeight): number => Number(entry.isHot);
  const bySize = (entry: ShardWeight): number => entry.bytes;
  for (const table of split) {
    const move = table.some(byLoad)
      ? level(table, groupCount, 1, byLoad)
      : level(table, groupCount, shardBytes, bySize);
    if (move) return move;
  }
  return level(whole, groupCount, 4 * shardBytes, bySize);
}
