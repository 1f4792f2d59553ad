// Deals rows or keys out to the groups that hold them, once no move is in the way.
import { keysOf } from "../../exec/dml/rows.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Batch } from "../../sql/data/batch.js";
import type { Key } from "../../sql/data/key.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import type { GroupLink } from "../calls/router.js";
import { spanOfRows } from "../group/batch-keys.js";
import { shardHolding, type Shard, type ShardMap } from "../shards/shard-map.js";
import type { GatewayTransaction } from "./transaction.js";

export interface Destination {
  readonly link: GroupLink;
  /** Which of the rows or keys go there. Undefined for all. */
  readonly positions: readonly number[] | undefined;
}

interface Placement {
  readonly shards: readonly Shard[];
  /** Undefined if one group has all the shards. */
  readonly positionsByGroup?: Map<number, number[]>;
}

function placeKeys(map: ShardMap, index: IndexLayout, keys: readonly Key[]): Placement {
  const all = map.shardsOf(index.keyspace);
  const shards = new Set<Shard>();
  const positionsByGroup = new Map<number, number[]>();
  keys.forEach((key, position) => {
    const shard = shardHolding(all, key);
    shards.add(shard);
    const positions = positionsByGroup.get(shard.group);
    if (positions) positions.push(position);
    else positionsByGroup.set(shard.group, [position]);
  });
  return {
    shards: [...shards],
    positionsByGroup: positionsByGroup.size === 1 ? undefined : positionsByGroup,
  };
}

/** A batch that lies within one group, as in a load in key order, needs no key per row. */
function placeRows(map: ShardMap, index: IndexLayout, rows: Batch): Placement {
  const all = map.shardsOf(index.keyspace);
  if (all.length === 1) return { shards: all };
  if (rows.count > 1) {
    const shards = map.shardsOverlapping(index.keyspace, [spanOfRows(index, rows)]);
    if (shards.every(({ group }) => group === shards[0].group)) return { shards };
  }
  return placeKeys(map, index, keysOf(index, rows));
}

function* route(transaction: GatewayTransaction, place: (map: ShardMap) => Placement): Task<Destination[]> {
  const { gateway } = transaction;
  for (;;) {
    const { shards, positionsByGroup } = place(gateway.shardMap);
    const obstacle = gateway.fence.tryEnter(transaction, shards, true);
    if (obstacle) yield* wait(obstacle);
    else if (!positionsByGroup) return [{ link: gateway.linkTo(shards[0].group), positions: undefined }];
    else
      return [...positionsByGroup].map(([group, positions]) => ({ link: gateway.linkTo(group), positions }));
  }
}

export const routeRows = (
  transaction: GatewayTransaction,
  index: IndexLayout,
  rows: Batch,
): Task<Destination[]> => route(transaction, (map) => placeRows(map, index, rows));

export const routeKeys = (
  transaction: GatewayTransaction,
  index: IndexLayout,
  keys: readonly Key[],
): Task<Destination[]> => route(transaction, (map) => placeKeys(map, index, keys));
