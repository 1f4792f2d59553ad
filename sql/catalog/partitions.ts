// A partitioned table holds no rows: each is in the one partition whose bound takes its key, and a partition
// may be partitioned again. Partitions have their parent's columns by name, in any order.
//
// Invariant: a table is replaced whenever one of its partitions is, so a plan need watch only the table that it names.
import type { Value } from "../core/value.js";
import type { Catalog } from "./catalog.js";
import { constraintsOf, type TableConstraint } from "./constraints.js";
import type { ForeignKey, IndexDefinition, IndexSource, TableDefinition } from "./definitions.js";
import { columnWithId, foreignKeysTo, indexesOf, type IncomingForeignKey } from "./tables.js";

export interface Partitioning {
  readonly strategy: "range" | "list" | "hash";
  readonly keys: readonly IndexSource[];
  /** The OIDs of the objects that the keys' expressions use. */
  readonly dependencies: readonly number[];
  readonly partitions: readonly number[];
}

/** One column of a range's end. `rank` is -1 for MINVALUE, 1 for MAXVALUE, and otherwise 0. */
export interface RangeLimit {
  readonly rank: number;
  readonly value: Value;
}

/** Values are in the keys' stored types. A range includes `from` and excludes `to`. */
export type PartitionBound =
  | Readonly<{ kind: "default" }>
  | Readonly<{ kind: "list"; values: readonly Value[] }>
  | Readonly<{ kind: "range"; from: readonly RangeLimit[]; to: readonly RangeLimit[] }>
  | Readonly<{ kind: "hash"; modulus: number; remainder: number }>;

export interface PartitionPlace {
  readonly parentTable: number;
  readonly bound: PartitionBound;
}

export function partitionsOf(catalog: Catalog, table: TableDefinition): TableDefinition[] {
  return table.partitioning?.partitions.map((oid) => catalog.expect("table", oid)) ?? [];
}

export function defaultPartitionOf(catalog: Catalog, table: TableDefinition): TableDefinition | undefined {
  return partitionsOf(catalog, table).find(({ partitionOf }) => partitionOf!.bound.kind === "default");
}

/** Each before its own partitions. */
export function descendantsOf(catalog: Catalog, table: TableDefinition): TableDefinition[] {
  return partitionsOf(catalog, table).flatMap((partition) => [
    partition,
    ...descendantsOf(catalog, partition),
  ]);
}

/** The tables that hold its rows: itself, unless it is partitioned. */
export function leavesOf(catalog: Catalog, table: TableDefinition): TableDefinition[] {
  return [table, ...descendantsOf(catalog, table)].filter(({ partitioning }) => !partitioning);
}

export function partitionParentOf(catalog: Catalog, table: TableDefinition): TableDefinition | undefined {
  return table.partitionOf && catalog.expect("table", table.partitionOf.parentTable);
}

/** From its parent up. */
export function ancestorsOf(catalog: Catalog, table: TableDefinition): TableDefinition[] {
  const parent = partitionParentOf(catalog, table);
  return parent ? [parent, ...ancestorsOf(catalog, parent)] : [];
}

/** For each of `table`'s columns, its position in `relative`. */
export function positionsIn(relative: TableDefinition, table: TableDefinition): number[] {
  const positions = new Map(relative.columns.map(({ name }, position) => [name, position]));
  return table.columns.map(({ name }) => positions.get(name)!);
}

/** The id in `relative` of a column of `table`. */
export function columnIdIn(relative: TableDefinition, table: TableDefinition, columnId: number): number {
  const { name } = columnWithId(table, columnId);
  return relative.columns.find((column) => column.name === name)!.id;
}

/** The partition's part of an index of one of its ancestors. Undefined while that is incomplete. */
export function partOfIndex(
  catalog: Catalog,
  partition: TableDefinition,
  indexOid: number,
): IndexDefinition | undefined {
  const isPart = ({ partitionOf }: IndexDefinition): boolean =>
    partitionOf !== undefined && (partitionOf === indexOid || isPart(catalog.expect("index", partitionOf)));
  return indexesOf(catalog, partition).find(isPart);
}

/** An index made ON ONLY a partitioned table is incomplete until each partition's has been attached to it. */
export function isComplete(catalog: Catalog, index: IndexDefinition): boolean {
  const descendants = descendantsOf(catalog, catalog.expect("table", index.table));
  return descendants.every((partition) => partOfIndex(catalog, partition, index.oid));
}

/** The foreign keys to a table's ancestors, as if they were to the table itself. */
export function inheritedForeignKeysTo(catalog: Catalog, table: TableDefinition): IncomingForeignKey[] {
  return ancestorsOf(catalog, table).flatMap((ancestor) =>
    foreignKeysTo(catalog, ancestor).map(({ child, foreignKey }) => {
      const narrowed: ForeignKey = {
        ...foreignKey,
        parentTable: table.oid,
        parentColumnIds: foreignKey.parentColumnIds.map((id) => columnIdIn(table, ancestor, id)),
        parentIndex: partOfIndex(catalog, table, foreignKey.parentIndex)!.oid,
      };
      return { child, foreignKey: narrowed };
    }),
  );
}

/** The partition's copy of a constraint of its parent. */
export function copyIn(
  catalog: Catalog,
  partition: TableDefinition,
  original: TableConstraint,
): TableConstraint | undefined {
  return constraintsOf(catalog, partition).find((own) => {
    if (own.kind === "notNull")
      return original.kind === "notNull" && own.column.name === original.column.name;
    if (own.kind === "check") return original.kind === "check" && own.name === original.name;
    if (own.kind === "foreignKey") return own.partitionOf === original.oid;
    return "index" in own && "index" in original && own.index.partitionOf === original.index.oid;
  });
}

/** The parent's constraint of which a partition's is a copy. */
export function originalOf(
  catalog: Catalog,
  table: TableDefinition,
  constraint: TableConstraint,
): TableConstraint | undefined {
  const parent = partitionParentOf(catalog, table);
  return (
    parent &&
    constraintsOf(catalog, parent).find(
      (original) => copyIn(catalog, table, original)?.oid === constraint.oid,
    )
  );
}

/** The OIDs of some constraints or triggers, and of their copies in partitions at any depth. */
export function withCopies(catalog: Catalog, oids: readonly number[]): number[] {
  const found = new Set(oids);
  const roots = [...catalog.objects()]
    .filter((object) => object.kind === "table")
    .filter(({ partitionOf }) => !partitionOf);
  for (const table of roots.flatMap((root) => descendantsOf(catalog, root))) {
    const copies = [
      ...constraintsOf(catalog, table).map((own) => ({
        oid: own.oid,
        partitionOf: originalOf(catalog, table, own)?.oid,
      })),
      ...(table.triggers ?? []),
    ];
    for (const { oid, partitionOf } of copies) if (partitionOf && found.has(partitionOf)) found.add(oid);
  }
  return [...found];
}
