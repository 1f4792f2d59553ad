// What the catalog says of partitioned tables and indexes.
import type { Catalog } from "../../../sql/catalog/catalog.js";
import type { CatalogObject, IndexDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import { defaultPartitionOf, partitionsOf, partOfIndex } from "../../../sql/catalog/partitions.js";
import { scalar, tableFunction } from "../../../sql/core/function.js";
import type { Row, Value } from "../../../sql/core/value.js";
import { hashOfKey } from "../../../sql/partitions/hash.js";
import { bool } from "../../../sql/types/boolean.js";
import { int4, oid } from "../../../sql/types/integer.js";
import { any } from "../../../sql/types/pseudo.js";
import { record } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { invalidParameter } from "../../../sql/types/value-errors.js";
import { columnIdOf } from "../../ddl/tables/layouts.js";
import { nodeTree } from "../printing/node-tree.js";
import { printPartitionConstraint, printPartitionKey } from "../printing/partitions.js";
import { catalogFunction, IN_SESSION, scopeOf } from "../scope.js";
import { vectorOf } from "../types/catalog-types.js";
import { regclass } from "../types/object-identifiers.js";
import { catalogTable } from "./define.js";

/** Of a partition, or of an index on one. */
export function parentOidOf(object: CatalogObject | undefined): number | undefined {
  return object?.kind === "table"
    ? object.partitionOf?.parentTable
    : object?.kind === "index"
      ? object.partitionOf
      : undefined;
}

const tableOf = (catalog: Catalog, member: TableDefinition | IndexDefinition): TableDefinition =>
  member.kind === "table" ? member : catalog.expect("table", member.table);

/** Undefined unless it is partitioned or a partition. */
function memberWithOid(
  catalog: Catalog,
  memberOid: number | undefined,
): TableDefinition | IndexDefinition | undefined {
  const object = memberOid === undefined ? undefined : catalog.get(memberOid);
  if (object?.kind !== "table" && object?.kind !== "index") return undefined;
  return (object.partitionOf ?? tableOf(catalog, object).partitioning) ? object : undefined;
}

function lineage(catalog: Catalog, memberOid: number | undefined): number[] {
  const member = memberWithOid(catalog, memberOid);
  return member ? [member.oid, ...lineage(catalog, parentOidOf(member))] : [];
}

/** Level by level. */
function treeRows(catalog: Catalog, rootOid: number): Row[] {
  const root = memberWithOid(catalog, rootOid);
  const entries = root ? [{ member: root, level: 0 }] : [];
  for (const { member, level } of entries) {
    for (const partition of partitionsOf(catalog, tableOf(catalog, member))) {
      const child = member.kind === "table" ? partition : partOfIndex(catalog, partition, member.oid);
      if (child) entries.push({ member: child, level: level + 1 });
    }
  }
  return entries.map(({ member, level }) => [
    member.oid,
    parentOidOf(member) ?? null,
    !tableOf(catalog, member).partitioning,
    level,
  ]);
}

catalogTable(
  2611,
  "pg_inherits",
  "inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool",
  ({ objects }) =>
    objects
      .filter(parentOidOf)
      .map((object) => ({ inhrelid: object.oid, inhparent: parentOidOf(object), inhseqno: 1 })),
);

catalogTable(
  3350,
  "pg_partitioned_table",
  `partrelid oid, partstrat char, partnatts int2, partdefid oid,
  partattrs int2vector, partclass oidvector, partcollation oidvector, partexprs pg_node_tree`,
  (database) =>
    database.all("table").flatMap((table) => {
      if (!table.partitioning) return [];
      const { strategy, keys } = table.partitioning;
      const expressions = keys.flatMap((source) => ("sql" in source ? source.sql : []));
      return {
        partrelid: table.oid,
        partstrat: strategy[0],
        partnatts: keys.length,
        partdefid: defaultPartitionOf(database.catalog, table)?.oid,
        partattrs: vectorOf(keys.map((source) => columnIdOf(source) ?? 0)),
        partclass: vectorOf(keys.map(() => 0)),
        partcollation: vectorOf(keys.map(() => 0)),
        partexprs: expressions.length > 0 ? nodeTree(expressions, table.oid) : undefined,
      };
    }),
);

catalogFunction("pg_get_partkeydef", [oid], text, (scope, tableOid) => {
  const table = scope.catalog.get(tableOid);
  return table?.kind === "table" && table.partitioning ? printPartitionKey(scope, table) : undefined;
});

catalogFunction("pg_get_partition_constraintdef", [oid], text, (scope, tableOid) => {
  const table = scope.catalog.get(tableOid);
  return table?.kind === "table" ? printPartitionConstraint(scope, table) : undefined;
});

catalogFunction("pg_partition_root", [regclass], regclass, ({ catalog }, memberOid) =>
  lineage(catalog, memberOid).at(-1),
);

tableFunction({
  ...IN_SESSION,
  name: "pg_partition_ancestors",
  args: [regclass],
  returns: regclass,
  columns: [{ name: "relid", type: regclass, typmod: -1 }],
  run(memberOid) {
    return lineage(scopeOf(this).catalog, memberOid).map((ancestor) => [ancestor]);
  },
});

tableFunction({
  ...IN_SESSION,
  name: "pg_partition_tree",
  args: [regclass],
  returns: record,
  columns: Object.entries({ relid: regclass, parentrelid: regclass, isleaf: bool, level: int4 }).map(
    ([name, type]) => ({ name, type, typmod: -1 }),
  ),
  run(rootOid) {
    return treeRows(scopeOf(this).catalog, rootOid);
  },
});

scalar({
  name: "satisfies_hash_partition",
  args: [oid, int4, int4, any],
  variadic: true,
  returns: bool,
  strict: false,
  bind: ({ argTypes }) => ({
    run(table, modulus, remainder, ...key: Value[]) {
      if (table === null || modulus === null || remainder === null) return false;
      if (remainder < 0 || remainder >= modulus)
        throw invalidParameter("remainder for hash partition must be less than modulus");
      return Number(hashOfKey(argTypes.slice(3), key) % BigInt(modulus)) === remainder;
    },
  }),
});
