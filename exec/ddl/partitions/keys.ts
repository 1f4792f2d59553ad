// PARTITION BY.
import type { Constraint, PartitionElem, PartitionSpec } from "@pgsql/types";
import { newStoredColumns, rowRange } from "../../../planner/dml/stored-row.js";
import { namesOf, fieldsOf, listOf } from "../../../planner/parser/nodes.js";
import { partitionKey } from "../../../planner/partitions/routing.js";
import { columnRef } from "../../../planner/plan/expr.js";
import { newScope } from "../../../planner/resolver/index.js";
import { isSystemColumnName } from "../../../planner/resolver/names/system-columns.js";
import type { IndexSource, TableDefinition } from "../../../sql/catalog/definitions.js";
import type { Partitioning } from "../../../sql/catalog/partitions.js";
import { columnWithId } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Field } from "../../../sql/core/type.js";
import { numeric } from "../../../sql/types/numeric.js";
import { checkCollation } from "../collations.js";
import type { Ddl, Scoped } from "../context.js";
import { objectsUsed, resolveSql, storeExpression } from "../expressions.js";
import { requireColumn } from "../lookup.js";
import { checkColumnType } from "../tables/columns.js";
import { checkIndexable } from "../tables/indexable.js";
import { plainColumnName } from "../tables/indexes.js";
import { columnsNamedIn } from "../text/stored-names.js";

const MAX_KEY_COLUMNS = 32;

const STRATEGIES = {
  PARTITION_STRATEGY_RANGE: "range",
  PARTITION_STRATEGY_LIST: "list",
  PARTITION_STRATEGY_HASH: "hash",
} as const;

export const invalidDefinition = (message: string, detail?: string): SqlError =>
  new SqlError(SqlState.invalidObjectDefinition, message, { detail });
export const invalidTable = (message: string, hint?: string): SqlError =>
  new SqlError(SqlState.invalidTableDefinition, message, { hint });

export const hasNoStorage = (): SqlError =>
  new SqlError(SqlState.wrongObjectType, "cannot specify storage parameters for a partitioned table");

const columnsOf = (table: TableDefinition, source: IndexSource): TableDefinition["columns"] =>
  "sql" in source ? columnsNamedIn(source.sql, table) : [columnWithId(table, source.columnId)];

export const isInPartitionKey = (table: TableDefinition, columnName: string): boolean =>
  (table.partitioning?.keys ?? []).some((source) =>
    columnsOf(table, source).some(({ name }) => name === columnName),
  );

/** In declared types. */
export function keyFields(ddl: Scoped, table: TableDefinition): Field[] {
  const scope = newScope(ddl.scope);
  return partitionKey(table, rowRange(table, newStoredColumns(table, scope).map(columnRef)), scope).map(
    ({ type, typmod }, part) => {
      const source = table.partitioning!.keys[part];
      if ("columnId" in source) return columnWithId(table, source.columnId);
      return { name: source.sql, type: type.scale === undefined ? type : numeric, typmod };
    },
  );
}

/** Bounds compare text by code point. */
function checkKeyCollation(collation: string | undefined): void {
  if (collation === undefined || ["C", "POSIX", "default", "ucs_basic", "pg_c_utf8"].includes(collation))
    return;
  throw unsupported(`a partition key with collation "${collation}"`);
}

function keySource(
  ddl: Ddl,
  table: TableDefinition,
  element: PartitionElem,
  dependencies: number[],
): IndexSource {
  // The built-in classes of a type all order it as its default class does.
  const operatorClass = namesOf(element.opclass).at(-1);
  if (operatorClass?.endsWith("_ops") === false)
    throw new SqlError(SqlState.undefinedObject, `operator class "${operatorClass}" does not exist`);
  checkKeyCollation(checkCollation(element.collation));
  const name = plainColumnName(element);
  if (element.expr && name === table.name && !table.columns.some((column) => column.name === name))
    throw unsupported("a whole row as a partition key");
  if (name !== undefined) {
    if (isSystemColumnName(name))
      throw invalidDefinition(`cannot use system column "${name}" in partition key`);
    return {
      columnId: requireColumn(table, name, `column "${name}" named in partition key does not exist`).id,
    };
  }
  if (fieldsOf(element.expr, "A_Const")?.sval)
    throw invalidTable("partition key column has pseudo-type unknown");
  const { sql, dependencies: used } = storeExpression(ddl, element.expr!, "indexExpression", table);
  checkColumnType(ddl, { name: sql, ...resolveSql(ddl, sql, table).expr });
  if (columnsNamedIn(sql, table).length === 0)
    throw invalidDefinition("cannot use constant expression as partition key");
  dependencies.push(...used);
  return { sql };
}

export function refuseNoInherit(table: TableDefinition, constraint: Constraint | undefined): void {
  if (constraint?.is_no_inherit)
    throw invalidTable(`cannot add NO INHERIT constraint to partitioned table "${table.name}"`);
}

export function declarePartitioning(
  ddl: Ddl,
  tableOid: number,
  { strategy: spelling, partParams }: PartitionSpec,
  constraints: readonly Constraint[],
): void {
  const table = ddl.table(tableOid);
  const strategy = STRATEGIES[spelling!];
  const elements = listOf(partParams, "PartitionElem");
  if (table.persistence === "unlogged") throw unsupported("an unlogged partitioned table");
  if (table.options?.length) throw hasNoStorage();
  if (elements.length > MAX_KEY_COLUMNS) {
    throw new SqlError(
      SqlState.tooManyColumns,
      `cannot partition using more than ${MAX_KEY_COLUMNS} columns`,
    );
  }
  if (strategy === "list" && elements.length > 1) {
    throw invalidDefinition('cannot use "list" partition strategy with more than one column');
  }
  for (const constraint of constraints) refuseNoInherit(table, constraint);
  const dependencies: number[] = [];
  const keys = elements.map((element) => keySource(ddl, table, element, dependencies));
  for (const column of keys.flatMap((source) => columnsOf(table, source))) {
    if (column.generatedSql)
      throw invalidDefinition(
        "cannot use generated column in partition key",
        `Column "${column.name}" is a generated column.`,
      );
    checkKeyCollation(column.collation);
    dependencies.push(...objectsUsed(ddl, [(column.type.element ?? column.type).oid]));
  }
  checkIndexable(ddl, table, {
    method: "btree",
    keys: keys.map((source) => ({ source, descending: false, nullsFirst: false })),
  });
  const partitioning: Partitioning = { strategy, keys, dependencies, partitions: [] };
  ddl.put({ ...table, partitioning });
}
