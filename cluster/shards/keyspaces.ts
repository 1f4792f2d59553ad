// What is stored in each keyspace, and how large its shards are.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { CatalogObject } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { layoutOf } from "../../sql/catalog/tables.js";
import type { Task } from "../../sql/tasks/task.js";
import type { GroupLink } from "../calls/router.js";
import { inParallel, unlessUnavailable } from "../concurrency.js";
import type { RangeSize } from "../group/protocol.js";
import type { Shard } from "./shard-map.js";

export interface Keyspace {
  /** A root table, or an index that is not interleaved. */
  readonly owner: CatalogObject;
  readonly root: IndexLayout;
  readonly indexIds: number[];
}

export function keyspacesOf(catalog: Catalog): Map<number, Keyspace> {
  const keyspaces = new Map<number, Keyspace>();
  // In order of OID, so a parent comes before whatever is interleaved in it.
  for (const owner of catalog.objects()) {
    const layout = layoutOf(owner);
    if (!layout) continue;
    const known = keyspaces.get(layout.keyspace);
    if (known) known.indexIds.push(layout.id);
    else keyspaces.set(layout.keyspace, { owner, root: layout, indexIds: [layout.id] });
  }
  return keyspaces;
}

/** Leaves out the shards of groups that are down. */
export function* measureShards(
  groups: readonly GroupLink[],
  shards: readonly Shard[],
  keyspaces: ReadonlyMap<number, Keyspace>,
): Task<Map<Shard, RangeSize>> {
  const measured = new Map<Shard, RangeSize>();
  function* measureAt({ id, leader }: GroupLink): Task {
    const held = shards.filter(({ group }) => group === id);
    if (!leader || held.length === 0) return;
    const ranges = held.map(({ keyspace, start, end }) => ({
      indexIds: keyspaces.get(keyspace)!.indexIds,
      range: { start, end },
    }));
    const sizes = yield* leader.service.sizes({ ranges });
    held.forEach((shard, n) => measured.set(shard, sizes[n]));
  }
  yield* inParallel(groups.map((group) => unlessUnavailable(measureAt(group))));
  return measured;
}
