// A change stream names tables whose old versions are kept for longer, so that they can be read as changes.
// Nothing that writes a table knows of it.
import type { Catalog } from "./catalog.js";
import type { ChangeStreamDefinition, TableDefinition } from "./definitions.js";
import type { IndexLayout } from "./layout.js";
import { leavesOf, positionsIn } from "./partitions.js";

export const CHANGE_OPERATIONS = ["INSERT", "UPDATE", "DELETE"] as const;
export type ChangeOperation = (typeof CHANGE_OPERATIONS)[number];

export interface WatchedTable {
  /** It may have been dropped since, and so may the columns. */
  readonly table: number;
  /** Besides the key. Absent for all, future ones included. */
  readonly columnIds?: readonly number[];
}

export interface SourceColumn {
  readonly name: string;
  /** In the watched table, which decides who may read it. */
  readonly id: number;
  /** In `ChangeSource.layout`. */
  readonly position: number;
}

/** Stored rows that a stream reports under a table's name: that table's own, or those of one of its partitions. */
export interface ChangeSource {
  readonly table: { readonly oid: number; readonly name: string; readonly schemaName: string };
  readonly layout: IndexLayout;
  readonly columns: readonly SourceColumn[];
  /** Otherwise an update that leaves `columns` as they were is not a change. */
  readonly hasAllColumns: boolean;
  readonly excluded: readonly ChangeOperation[];
}

/** Temporary and foreign tables and materialized views have no history. */
export const canBeWatched = (table: TableDefinition): boolean =>
  table.persistence !== "temporary" && !table.materialized && !table.foreign;

export const covers = ({ tables }: ChangeStreamDefinition, tableOid: number): boolean =>
  tables === "all" || tables.some(({ table }) => table === tableOid);

/** The OIDs to ask `sourcesOf` about. */
export function coveredOids(catalog: Catalog, { tables, parent }: ChangeStreamDefinition): number[] {
  if (tables !== "all") return tables.map(({ table }) => table);
  const relations = catalog.list("schema", parent).flatMap(({ oid }) => catalog.list("relation", oid));
  return relations.map(({ oid }) => oid);
}

/** None unless the OID is that of a table which the stream watches. FOR ALL watches a partition as part of its root. */
export function sourcesOf(catalog: Catalog, stream: ChangeStreamDefinition, oid: number): ChangeSource[] {
  const table = catalog.get(oid);
  if (table?.kind !== "table" || !canBeWatched(table)) return [];
  const schema = catalog.expect("schema", table.parent);
  const everything: WatchedTable | undefined = table.partitionOf ? undefined : { table: oid };
  const watched = stream.tables === "all" ? everything : stream.tables.find((each) => each.table === oid);
  if (!watched || schema.parent !== stream.parent) return [];

  const { columnIds } = watched;
  return leavesOf(catalog, table).map((leaf) => {
    const positions = positionsIn(leaf, table);
    const isWatched = ({ id, position }: SourceColumn): boolean =>
      !columnIds || columnIds.includes(id) || leaf.layout.key.some((part) => part.position === position);
    return {
      table: { oid, name: table.name, schemaName: schema.name },
      layout: leaf.layout,
      columns: table.columns
        .map(({ name, id }, n) => ({ name, id, position: positions[n] }))
        .filter(isWatched),
      hasAllColumns: !columnIds,
      excluded: stream.excluded,
    };
  });
}
