// The views of schema spandrel. They show the present, not the transaction's snapshot.
import { sessionOf } from "../../exec/session.js";
import { Authority } from "../../sql/access/authority.js";
import { isBoundByPolicies } from "../../sql/access/policies.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import { defineSystemTable } from "../../sql/catalog/system-table.js";
import type { Environment } from "../../sql/core/environment.js";
import { waitingTableFunction } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import { int4, int8 } from "../../sql/types/integer.js";
import { record } from "../../sql/types/record.js";
import { text } from "../../sql/types/text.js";
import type { Gateway } from "../gateway.js";
import { keyspacesOf, measureShards, type Keyspace } from "../shards/keyspaces.js";
import { atGateway } from "./forwarding.js";
import { gatewayOf } from "./functions.js";

const FIRST_VIEW_OID = 13_900;

export function defineView(
  number: number,
  name: string,
  columns: Record<string, SqlType>,
  run: (this: Environment) => Task<Row[]>,
): void {
  const rows = waitingTableFunction({
    schema: "internal",
    name: `spandrel_${name}`,
    args: [],
    returns: record,
    columns: Object.entries(columns).map(([column, type]) => ({ name: column, type, typmod: -1 })),
    volatility: "volatile",
    needsSession: true,
    run: atGateway(name, run),
  });
  defineSystemTable({ oid: FIRST_VIEW_OID + number, schema: "spandrel", name, rows });
}

/** The last one, while a group has none. */
export function leaderOf(gateway: Gateway, group: number): number {
  return gateway.linkTo(group).node?.id ?? gateway.replication?.member.registry.headOf(group)?.node ?? group;
}

/** A shard's bounds are values from its table's rows, perhaps from those that a policy hides. */
export function maySeeKeys(authority: Authority, { owner }: Keyspace): boolean {
  const table = authority.catalog.get(owner.kind === "index" ? owner.table : owner.oid);
  if (table?.kind !== "table") return authority.superuser;
  return (
    authority.mayUseSchema(table.parent) &&
    authority.has(table, "select") &&
    !isBoundByPolicies(authority, table)
  );
}

function schemaOf(catalog: Catalog, { owner }: Keyspace): { readonly name: string; readonly parent: number } {
  return catalog.expect("schema", owner.parent);
}

defineView(
  2,
  "shards",
  {
    shard_id: int4,
    table_name: text,
    start_key: text,
    end_key: text,
    group_id: int4,
    node_id: int4,
    schema_name: text,
    estimated_rows: int8,
    estimated_bytes: int8,
  },
  function* () {
    const gateway = gatewayOf(this);
    const { catalog, databaseOid, authority } = sessionOf(this);
    const keyspaces = keyspacesOf(catalog);
    const ours = [...keyspaces.values()].filter(
      (keyspace) => schemaOf(catalog, keyspace).parent === databaseOid && maySeeKeys(authority, keyspace),
    );
    const shardLists = ours.map(({ root }) => gateway.shardMap.shardsOf(root.keyspace));
    const sizes = yield* measureShards(gateway.groups, shardLists.flat(), keyspaces);
    return shardLists.flatMap((shards, n) =>
      shards.map((shard, position) => [
        shard.id,
        ours[n].owner.name,
        shard.startText,
        shards[position + 1]?.startText ?? null,
        shard.group,
        leaderOf(gateway, shard.group),
        schemaOf(catalog, ours[n]).name,
        sizes.get(shard)?.rows ?? null,
        sizes.get(shard)?.bytes ?? null,
      ]),
    );
  },
);

defineView(
  3,
  "stores",
  {
    group_id: int4,
    blocks_loaded: int8,
    inactive_blocks_read: int8,
    large_values_loaded: int8,
    folds: int8,
    checkpoints: int8,
  },
  function* () {
    const rows: Row[] = [];
    for (const link of gatewayOf(this).groups) {
      const counters = yield* link.insist(({ service }) => service.counters());
      const { blocksLoaded, inactiveBlocksRead, largeValuesLoaded, folds, checkpoints } = counters;
      rows.push([link.id, blocksLoaded, inactiveBlocksRead, largeValuesLoaded, folds, checkpoints]);
    }
    return rows;
  },
);
