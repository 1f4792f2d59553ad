// ALTER COLUMN … TYPE and SET EXPRESSION: they change what a column holds, so all that rests on it is checked again.
import type { AlterTableCmd, Node } from "@pgsql/types";
import { fieldsOf } from "../../../planner/parser/nodes.js";
import { tryCoerce } from "../../../planner/resolver/index.js";
import { keyColumnIdsOf } from "../../../sql/catalog/constraints.js";
import type { ColumnDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import {
  columnWithId,
  foreignKeysTo,
  indexesOf,
  keyColumnIds,
  secondaryIndexesOf,
} from "../../../sql/catalog/tables.js";
import { describeObject, formatType } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Typed } from "../../../sql/core/type.js";
import type { Task } from "../../../sql/tasks/task.js";
import { int2, int4, int8 } from "../../../sql/types/integer.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text, varchar } from "../../../sql/types/text.js";
import { policiesUsingColumn } from "../../access/policies.js";
import type { Ddl } from "../context.js";
import { columnsGeneratedFrom } from "../drop/column.js";
import { resolveSql, storeExpression } from "../expressions.js";
import { requireColumn } from "../lookup.js";
import { changeParameters, checkSequenceType } from "../sequences.js";
import { queriesUsingColumn } from "../stored-queries.js";
import { columnsNamedIn } from "../text/stored-names.js";
import { triggersUsingColumn } from "../triggers.js";
import { refuseIfRowTypeIsStored, propagateType } from "../types/propagate.js";
import {
  checkColumnType,
  checkGenerationOrder,
  declaredColumn,
  setGenerated,
  updateColumn,
} from "./columns.js";
import { validateCheck } from "./constraints.js";
import { checkKeyTypes, validateForeignKey } from "./foreign-keys.js";
import { checkIndexable } from "./indexable.js";
import { columnIdsInExpressions } from "./indexes.js";
import { refuseKeyChangeIfInterleaved } from "./interleave.js";
import { columnIdOf, keysOf, withColumns } from "./layouts.js";
import { recheckNotNull } from "./not-null.js";
import { rewriteTable } from "./rewrite.js";

/** Unless `readsRows`, it only checks that the constraints still make sense. */
function* revalidate(ddl: Ddl, tableOid: number, columnId: number, readsRows = true): Task {
  if (readsRows) yield* recheckNotNull(ddl, tableOid, columnId);
  const table = ddl.table(tableOid);
  for (const check of table.checks) {
    if (!columnsNamedIn(check.sql, table).some(({ id }) => id === columnId)) continue;
    resolveSql(ddl, check.sql, table);
    if (readsRows && !check.notValid) yield* validateCheck(ddl, table, check);
  }
  const outgoing = table.foreignKeys.filter(({ columnIds }) => columnIds.includes(columnId));
  const incoming = foreignKeysTo(ddl.catalog, table).filter(({ foreignKey }) =>
    foreignKey.parentColumnIds.includes(columnId),
  );
  for (const { child, foreignKey } of [
    ...outgoing.map((foreignKey) => ({ child: table, foreignKey })),
    ...incoming,
  ]) {
    yield* ddl.lock(child.oid);
    checkKeyTypes(ddl, child, foreignKey);
    if (readsRows && !foreignKey.notValid) yield* validateForeignKey(ddl, child, foreignKey);
  }
}

function* refuseIfDerivedFrom(ddl: Ddl, table: TableDefinition, column: ColumnDefinition): Task {
  const [generated] = columnsGeneratedFrom(table, column.id);
  if (generated) {
    throw new SqlError(
      SqlState.featureNotSupported,
      "cannot alter type of a column used by a generated column",
      {
        detail: `Column "${column.name}" is used by generated column "${generated.name}".`,
      },
    );
  }
  if (triggersUsingColumn(table, column.id).length > 0)
    throw new SqlError(
      SqlState.featureNotSupported,
      "cannot alter type of a column used in a trigger definition",
    );
  if (policiesUsingColumn(ddl, table.oid, column.id).length > 0)
    throw new SqlError(
      SqlState.featureNotSupported,
      "cannot alter type of a column used in a policy definition",
    );
  const [view] = yield* queriesUsingColumn(ddl, table, column.id);
  if (view) {
    throw new SqlError(SqlState.featureNotSupported, "cannot alter type of a column used by a view or rule", {
      detail: `${describeObject(ddl.scope, view)} depends on column "${column.name}"`,
    });
  }
  refuseIfRowTypeIsStored(ddl, table);
}

/** A bare literal took its type from the column, and must keep it when the column's changes. */
function typedSql(ddl: Ddl, sql: string, table: TableDefinition, { type }: ColumnDefinition): string {
  if (resolveSql(ddl, sql, table).expr.type !== unknown) return sql;
  return `${sql}::${formatType({ catalog: ddl.catalog, searchPath: [] }, type, -1)}`;
}

function isAssignable(ddl: Ddl, sql: string, table: TableDefinition, target: Typed): boolean {
  const { expr, scope } = resolveSql(ddl, sql, table);
  return tryCoerce(expr, target, "assignment", scope) !== undefined;
}

function conversionSql(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  target: Typed,
  using: Node | undefined,
): string {
  const cannotCast = (what: string, hint?: string): SqlError =>
    new SqlError(
      SqlState.datatypeMismatch,
      `${what} "${column.name}" cannot be cast automatically to type ${formatType(ddl.scope, target.type)}`,
      { hint },
    );
  if (using && column.generatedSql)
    throw new SqlError(
      SqlState.invalidColumnDefinition,
      "cannot specify USING when altering type of generated column",
    );
  const sql = using ? storeExpression(ddl, using, "transform", table).sql : quoteIdentifier(column.name);
  if (!isAssignable(ddl, sql, table, target)) {
    if (using)
      throw cannotCast("result of USING clause for column", "You might need to add an explicit cast.");
    throw cannotCast(
      "column",
      `You might need to specify "USING ${sql}::${formatType(ddl.scope, target.type, target.typmod)}".`,
    );
  }
  const ownSql = column.defaultSql ?? column.generatedSql;
  if (ownSql !== undefined && !isAssignable(ddl, typedSql(ddl, ownSql, table, column), table, target))
    throw cannotCast(column.defaultSql ? "default for column" : "generation expression for column");
  return sql;
}

/** Whether every stored value is, as it stands, the same value of the new type. */
function keepsStoredValues(from: Typed, to: Typed): boolean {
  const isWider = to.typmod < 0 || (from.typmod >= 0 && to.typmod >= from.typmod);
  const family = [
    [int2, int4, int8],
    [varchar, text],
  ].find((types) => types.some((type) => type === from.type)) as readonly Typed["type"][] | undefined;
  if (family?.includes(text)) return family.includes(to.type) && isWider;
  if (family) return family.indexOf(to.type) >= family.indexOf(from.type);
  return from.type === to.type && from.typmod === to.typmod;
}

interface TypeChange {
  readonly changed: ColumnDefinition;
  /** Over the old row. Absent if the stored values stay as they are. */
  readonly sql?: string;
}

function* prepareTypeChange(
  ddl: Ddl,
  table: TableDefinition,
  { name, def }: AlterTableCmd,
): Task<TypeChange> {
  const column = requireColumn(table, name!);
  const node = fieldsOf(def, "ColumnDef")!;
  const { type, typmod, collation } = declaredColumn(ddl, { ...node, colname: name });
  const defaultSql = column.defaultSql && typedSql(ddl, column.defaultSql, table, column);
  const changed = { ...column, type, typmod, collation, defaultSql };
  checkColumnType(ddl, changed, table.rowTypeOid);
  const sql = conversionSql(ddl, table, column, changed, node.raw_default);
  yield* refuseIfDerivedFrom(ddl, table, column);
  if (column.identity) {
    const sequence = ddl.catalog.expect("sequence", column.dependencies![0]);
    yield* changeParameters(ddl, sequence, new Map(), checkSequenceType(type, "identity column"));
  }
  const isUsedByIndexExpression = indexesOf(ddl.catalog, table).some((index) =>
    columnIdsInExpressions(table, index).includes(column.id),
  );
  const keepsValues =
    !node.raw_default &&
    keepsStoredValues(column, changed) &&
    (type === column.type || !isUsedByIndexExpression);
  return { changed, sql: keepsValues ? undefined : sql };
}

/** All of a statement's changes make one rewrite, in which each USING sees the row as it was. */
export function* changeColumnTypes(
  ddl: Ddl,
  table: TableDefinition,
  commands: readonly AlterTableCmd[],
): Task {
  const changes = new Map<number, TypeChange>();
  for (const command of commands) {
    const change = yield* prepareTypeChange(ddl, table, command);
    if (changes.has(change.changed.id))
      throw new SqlError(SqlState.featureNotSupported, `cannot alter type of column "${command.name}" twice`);
    changes.set(change.changed.id, change);
  }
  const columns = table.columns.map((column) => changes.get(column.id)?.changed ?? column);
  const indexes = indexesOf(ddl.catalog, table);
  for (const index of indexes) checkIndexable(ddl, { ...table, columns }, index);
  if ([...changes.values()].every(({ sql }) => sql === undefined)) retypeInPlace(ddl, table, columns);
  else {
    const values = new Map(
      [...changes].map(([id, { changed, sql }]) => [id, sql ?? quoteIdentifier(changed.name)]),
    );
    const isKey = keyColumnIds(table).some((id) => changes.has(id));
    const isInterleavedKey = indexes.some(
      (index) => index.interleavedIn && keyColumnIdsOf(index).some((id) => changes.has(id)),
    );
    if (isKey || isInterleavedKey) refuseKeyChangeIfInterleaved(ddl, table);
    yield* rewriteTable(ddl, table.oid, { columns, keys: isKey ? keysOf(table) : undefined, values });
  }
  for (const [id, { sql }] of changes) yield* revalidate(ddl, table.oid, id, sql !== undefined);
  yield* propagateType(ddl, table.oid);
}

/** The old and new types have the same values and the same keys, so only the layouts' descriptions change. */
function retypeInPlace(ddl: Ddl, table: TableDefinition, columns: readonly ColumnDefinition[]): void {
  const { layout } = ddl.put({ ...table, ...withColumns(table, columns) });
  for (const index of secondaryIndexesOf(ddl.catalog, table)) {
    const { sources, layout: old } = index.secondary;
    const stored = old.columns.map((column, position) => {
      const source = layout.columns.find(({ id }) => id === columnIdOf(sources[position]));
      return { ...column, type: source?.type ?? column.type };
    });
    ddl.put({ ...index, secondary: { sources, layout: { ...old, columns: stored } } });
  }
}

export function requireGenerated(table: TableDefinition, column: ColumnDefinition): void {
  if (column.generatedSql) return;
  throw new SqlError(
    SqlState.objectNotInPrerequisiteState,
    `column "${column.name}" of relation "${table.name}" is not a generated column`,
  );
}

export function* changeExpression(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  node: Node,
): Task {
  requireGenerated(table, column);
  setGenerated(ddl, table, column, node, column.virtual);
  checkGenerationOrder(ddl.table(table.oid));
  const { generatedSql } = columnWithId(ddl.table(table.oid), column.id);
  yield* rewriteTable(ddl, table.oid, { values: new Map([[column.id, generatedSql!]]) });
  yield* revalidate(ddl, table.oid, column.id);
}

export function dropExpression(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  missingOk?: boolean,
): void {
  if (column.virtual)
    throw new SqlError(
      SqlState.featureNotSupported,
      "ALTER TABLE / DROP EXPRESSION is not supported for virtual generated columns",
    );
  if (!column.generatedSql && missingOk)
    return ddl.notice(
      `column "${column.name}" of relation "${table.name}" is not a generated column, skipping`,
    );
  requireGenerated(table, column);
  updateColumn(ddl, table.oid, column.id, { generatedSql: undefined, dependencies: undefined });
}
