// Gives a table or an index new stored rows. The old rows stay for older snapshots, and for a rollback.
// The caller holds a lock that keeps writers out.
import type { ColumnDefinition, IndexDefinition, IndexKey } from "../../../sql/catalog/definitions.js";
import { schemaNameOf } from "../../../sql/catalog/schemas.js";
import { primaryKeyOf, secondaryIndexesOf, type SecondaryIndex } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { validateCheckedIndex } from "../../dml/checked-index.js";
import { describeDuplicate } from "../../dml/violations.js";
import { DuplicateKey } from "../../engine.js";
import type { Ddl } from "../context.js";
import { storedTypeOfSql } from "../expressions.js";
import { allColumnsOf, copyRows, onLatestRows, planRows, type Output } from "../rows.js";
import { invertedLayout, keysOf, secondaryLayout, tableLayout, type Sharding } from "./layouts.js";

export function explainDuplicate(ddl: Ddl, error: unknown, index: IndexDefinition | undefined): unknown {
  if (!(error instanceof DuplicateKey) || !index) return error;
  const table = ddl.table(index.table);
  return new SqlError(SqlState.uniqueViolation, `could not create unique index "${index.name}"`, {
    detail: `${describeDuplicate(error, index, table, ddl.statement)} is duplicated.`,
    schema: schemaNameOf(ddl.catalog, table.parent),
    table: table.name,
    constraint: index.name,
  });
}

export function* withNewLayout(ddl: Ddl, definition: IndexDefinition): Task<SecondaryIndex> {
  const table = ddl.table(definition.table);
  const sharding = definition.interleavedIn === undefined ? undefined : table.layout;
  const typeOf = (sql: string): ReturnType<typeof storedTypeOfSql> => storedTypeOfSql(ddl, table, sql);
  const id = yield* ddl.newId();
  const secondary =
    definition.method === "gin"
      ? invertedLayout(id, table, definition)
      : secondaryLayout(id, table, definition, typeOf, sharding);
  return { ...definition, secondary };
}

export function putIndex(ddl: Ddl, index: IndexDefinition): void {
  ddl.put(index);
  ddl.updateTable(index.table, ({ indexes }) => ({ indexes: [...new Set([...indexes, index.oid])] }));
}

export function removeIndex(ddl: Ddl, index: IndexDefinition): void {
  ddl.updateTable(index.table, ({ indexes }) => ({ indexes: indexes.filter((oid) => oid !== index.oid) }));
  ddl.remove(index.oid);
}

/** Puts the index in the catalog, with a new layout filled from its table. */
export function* buildIndex(ddl: Ddl, definition: IndexDefinition): Task {
  const table = ddl.table(definition.table);
  const index = yield* withNewLayout(ddl, definition);
  const { secondary } = index;
  const isEmpty = ddl.newTables.has(table.oid);
  const rows = isEmpty ? undefined : yield* planRows(ddl, table, secondary.sources, definition.predicateSql);
  putIndex(ddl, index);
  try {
    if (rows) yield* copyRows(ddl, rows, secondary.layout);
  } catch (error) {
    throw explainDuplicate(ddl, error, index);
  }
  yield* validateIfChecked(ddl, index);
}

/** The layout of a deferrable key or an exclusion constraint refuses nothing by itself. */
export function* validateIfChecked(ddl: Ddl, index: IndexDefinition): Task {
  if (ddl.newTables.has(index.table) || !(index.deferral ?? index.exclusionOperators)) return;
  const table = ddl.table(index.table);
  const rows = yield* planRows(ddl, table, allColumnsOf(table));
  yield* onLatestRows(ddl, (context) => validateCheckedIndex(context, index, rows.run(context, [])));
}

export interface Rewrite {
  /** The same columns, perhaps with other types. */
  readonly columns?: readonly ColumnDefinition[];
  /** By column id, SQL over the old row for the columns whose values change. */
  readonly values?: ReadonlyMap<number, string>;
  /** Another primary key, or `null` for none. Its shards start anew. */
  readonly keys?: readonly IndexKey[] | null;
  /** Other shards, for the same key. */
  readonly sharding?: Sharding;
  /** Changes the catalog together with the layout, after the old rows' scan has been planned. */
  readonly alongside?: () => void;
}

export function* rewriteTable(ddl: Ddl, tableOid: number, rewrite: Rewrite): Task {
  const before = ddl.table(tableOid);
  const { columns = before.columns, keys, values } = rewrite;
  const outputs = columns.map((column): Output => {
    const sql = values?.get(column.id);
    return sql === undefined ? { columnId: column.id } : { sql, column };
  });
  const rows = ddl.newTables.has(tableOid) ? undefined : yield* planRows(ddl, before, outputs);
  const id = yield* ddl.newId();
  const shape = { name: before.name, columns };
  const layout =
    keys === undefined
      ? tableLayout(id, shape, keysOf(before), rewrite.sharding ?? before.layout)
      : tableLayout(id, shape, keys ?? undefined);
  ddl.put({ ...before, columns, layout });
  rewrite.alongside?.();
  try {
    if (rows) yield* copyRows(ddl, rows, layout);
  } catch (error) {
    throw explainDuplicate(ddl, error, primaryKeyOf(ddl.catalog, ddl.table(tableOid)));
  }
  yield* rebuildIndexes(ddl, tableOid);
}

export function* rebuildIndexes(ddl: Ddl, tableOid: number): Task {
  for (const index of secondaryIndexesOf(ddl.catalog, ddl.table(tableOid))) yield* buildIndex(ddl, index);
}

/** Takes constant time. The shard boundaries stay. */
export function* emptyTable(ddl: Ddl, tableOid: number): Task {
  const table = ddl.table(tableOid);
  ddl.put({ ...table, layout: tableLayout(yield* ddl.newId(), table, keysOf(table), table.layout) });
  for (const index of secondaryIndexesOf(ddl.catalog, table)) {
    const layout = { ...index.secondary.layout, id: yield* ddl.newId() };
    ddl.put({ ...index, secondary: { ...index.secondary, layout } });
  }
}
