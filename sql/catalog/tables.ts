// What surrounds a table: its indexes, its key, and the tables that refer to it.
// A table lists these by OID, so each lookup costs only what it returns.
import type { Catalog } from "./catalog.js";
import {
  HIDDEN_KEY_ID,
  type CatalogObject,
  type ColumnDefinition,
  type ForeignKey,
  type IndexDefinition,
  type TableDefinition,
} from "./definitions.js";
import type { IndexLayout } from "./layout.js";

export type SecondaryIndex = IndexDefinition & Required<Pick<IndexDefinition, "secondary">>;

export interface IncomingForeignKey {
  readonly child: TableDefinition;
  readonly foreignKey: ForeignKey;
}

/** In order of creation. */
export function indexesOf(catalog: Catalog, table: TableDefinition): IndexDefinition[] {
  return table.indexes.map((oid) => catalog.expect("index", oid));
}

/** The indexes that hold rows of their own, which every write must keep up. */
export function secondaryIndexesOf(catalog: Catalog, table: TableDefinition): SecondaryIndex[] {
  return indexesOf(catalog, table).filter((index): index is SecondaryIndex => index.secondary !== undefined);
}

/** Those of them that are complete, so that queries may use them. */
export function publicIndexesOf(catalog: Catalog, table: TableDefinition): SecondaryIndex[] {
  return secondaryIndexesOf(catalog, table).filter(({ transition }) => !transition);
}

/** Whether writers add their rows' entries to it, and so can meet its duplicates. */
export const takesEntries = ({ transition }: IndexDefinition): boolean =>
  transition?.phase !== "loading" && transition?.phase !== "deleteOnly";

export function primaryKeyOf(catalog: Catalog, table: TableDefinition): IndexDefinition | undefined {
  return indexesOf(catalog, table).find((index) => index.constraint === "primaryKey");
}

/** In key order. `[HIDDEN_KEY_ID]` for a table without a primary key. */
export function keyColumnIds({ layout }: TableDefinition): number[] {
  return layout.key.map(({ position }) => layout.columns[position].id);
}

export const hasHiddenKey = (table: TableDefinition): boolean =>
  table.layout.columns.at(-1)?.id === HIDDEN_KEY_ID;

/** In `table.layout.columns`, and unless it is the hidden key, in `table.columns` too. */
export function columnPosition(table: TableDefinition, columnId: number): number {
  const position = table.layout.columns.findIndex(({ id }) => id === columnId);
  if (position < 0) throw new Error(`table ${table.name} has no column ${columnId}`);
  return position;
}

export const columnWithId = (table: TableDefinition, columnId: number): ColumnDefinition =>
  table.columns[columnPosition(table, columnId)];

/** In order of creation, which is the order in which their actions run. */
export function foreignKeysTo(catalog: Catalog, table: TableDefinition): IncomingForeignKey[] {
  return referringTables(catalog, table)
    .flatMap((child) => child.foreignKeys.map((foreignKey) => ({ child, foreignKey })))
    .filter(({ foreignKey }) => foreignKey.parentTable === table.oid)
    .sort((a, b) => a.foreignKey.oid - b.foreignKey.oid);
}

/** Those without `interleave.onDelete` too, for which nothing is checked. */
export function interleavedChildrenOf(catalog: Catalog, table: TableDefinition): TableDefinition[] {
  return referringTables(catalog, table).filter((child) => child.interleave?.parentTable === table.oid);
}

/** From the table's parent up to its root. */
export function interleaveAncestorsOf(catalog: Catalog, table: TableDefinition): TableDefinition[] {
  if (!table.interleave) return [];
  const parent = catalog.expect("table", table.interleave.parentTable);
  return [parent, ...interleaveAncestorsOf(catalog, parent)];
}

function referringTables(catalog: Catalog, table: TableDefinition): TableDefinition[] {
  return table.referencedBy.map((oid) => catalog.expect("table", oid));
}

/** A primary key has none: its rows are the table's. */
export function layoutOf(object: CatalogObject | undefined): IndexLayout | undefined {
  if (object?.kind === "table") return object.layout;
  return object?.kind === "index" ? object.secondary?.layout : undefined;
}
