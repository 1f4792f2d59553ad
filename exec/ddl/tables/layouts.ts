// How the rows of tables and indexes are laid out for storage.
import {
  HIDDEN_KEY_ID,
  type ColumnDefinition,
  type IndexDefinition,
  type IndexKey,
  type IndexSource,
  type TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import type { IndexLayout, KeyColumn, StoredColumn } from "../../../sql/catalog/layout.js";
import { columnPosition, columnWithId } from "../../../sql/catalog/tables.js";
import type { SqlType } from "../../../sql/core/type.js";
import { storedType } from "../../../sql/types/fixed.js";
import { int4, int8 } from "../../../sql/types/integer.js";

/** Whose shard boundaries a layout shares. */
export type Sharding = Pick<IndexLayout, "keyspace" | "shardingKeyLength">;

const HIDDEN_KEY: IndexKey = { source: { columnId: HIDDEN_KEY_ID }, descending: false, nullsFirst: false };

export const columnIdOf = (source: IndexSource): number | undefined =>
  "columnId" in source ? source.columnId : undefined;

function storedColumn(column: ColumnDefinition): StoredColumn {
  return { id: column.id, type: storedType(column), missing: null };
}

function keyAmong(columns: readonly StoredColumn[], keys: readonly IndexKey[]): KeyColumn[] {
  return keys.map(({ source, descending, nullsFirst }) => {
    const position = columns.findIndex(({ id }) => id === columnIdOf(source));
    return { position, descending, nullsFirst };
  });
}

/** The key that a table's rows have now, the hidden one included. */
export function keysOf({ layout }: TableDefinition): IndexKey[] {
  return layout.key.map(({ position, descending, nullsFirst }) => {
    return { source: { columnId: layout.columns[position].id }, descending, nullsFirst };
  });
}

/** Without `sharding` the layout has a keyspace of its own, which takes its id. */
export function tableLayout(
  id: number,
  table: Pick<TableDefinition, "name" | "columns">,
  keys: readonly IndexKey[] = [HIDDEN_KEY],
  sharding: Sharding = { keyspace: id, shardingKeyLength: keys.length },
): IndexLayout {
  const columns = table.columns.map(storedColumn);
  if (columnIdOf(keys[0].source) === HIDDEN_KEY_ID)
    columns.push({ id: HIDDEN_KEY_ID, type: int8, missing: null });
  const { keyspace, shardingKeyLength } = sharding;
  return { id, keyspace, shardingKeyLength, name: table.name, columns, key: keyAmong(columns, keys) };
}

/** The same stored rows under other columns, each of which is either new or keeps its stored values. */
export function withColumns(
  table: TableDefinition,
  columns: readonly ColumnDefinition[],
): Pick<TableDefinition, "columns" | "layout"> {
  const layout = tableLayout(table.layout.id, { name: table.name, columns }, keysOf(table), table.layout);
  const missing = new Map(table.layout.columns.map((column) => [column.id, column.missing]));
  const stored = layout.columns.map((column) => ({ ...column, missing: missing.get(column.id) ?? null }));
  return { columns, layout: { ...layout, columns: stored } };
}

/** Holds the declared keys, then the rest of the table's key, then the included columns. */
export function secondaryLayout(
  id: number,
  table: TableDefinition,
  index: IndexDefinition,
  typeOfExpression: (sql: string) => SqlType,
  sharding?: Sharding,
): NonNullable<IndexDefinition["secondary"]> {
  const lacks = (held: readonly IndexSource[], columnId: number | undefined): boolean =>
    !held.some((source) => columnIdOf(source) === columnId);
  const declared = index.keys.map(({ source }) => source);
  const keys = [...index.keys, ...keysOf(table).filter(({ source }) => lacks(declared, columnIdOf(source)))];
  const sources = keys.map(({ source }) => source);
  for (const columnId of index.includedColumnIds) if (lacks(sources, columnId)) sources.push({ columnId });
  const typeOf = (source: IndexSource): SqlType =>
    "sql" in source
      ? typeOfExpression(source.sql)
      : table.layout.columns[columnPosition(table, source.columnId)].type;
  const isUnique = index.unique && !index.deferral;
  const layout: IndexLayout = {
    id,
    keyspace: sharding?.keyspace ?? id,
    shardingKeyLength: sharding?.shardingKeyLength ?? (isUnique ? declared.length : keys.length),
    name: index.name,
    columns: sources.map((source, position) => ({ id: position + 1, type: typeOf(source), missing: null })),
    key: keys.map(({ descending, nullsFirst }, position) => ({ position, descending, nullsFirst })),
    unique: isUnique ? { length: declared.length, nullsDistinct: !index.nullsNotDistinct } : undefined,
  };
  return { layout, sources };
}

export function spellingOf(table: TableDefinition, source: IndexSource): string {
  return "sql" in source ? `(${source.sql})` : quoteIdentifier(columnWithId(table, source.columnId).name);
}

/** Holds a term of any of the declared keys, then the table's key. */
export function invertedLayout(
  id: number,
  table: TableDefinition,
  index: IndexDefinition,
): NonNullable<IndexDefinition["secondary"]> {
  const sql = `spandrel.search_terms(${index.keys.map(({ source }) => spellingOf(table, source)).join(", ")})`;
  const keys = [{ source: { sql }, descending: false, nullsFirst: false }];
  const { layout, sources } = secondaryLayout(id, table, { ...index, keys }, () => int4);
  return { layout: { ...layout, inverted: true }, sources };
}
