// PARTITION OF, ATTACH PARTITION and DETACH PARTITION.
import type { CreateStmt, PartitionBoundSpec, PartitionCmd } from "@pgsql/types";
import { listOf } from "../../../planner/parser/nodes.js";
import { partitionConstraint } from "../../../planner/partitions/routing.js";
import { not } from "../../../planner/resolver/index.js";
import type { ColumnDefinition, IndexDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import {
  ancestorsOf,
  descendantsOf,
  leavesOf,
  defaultPartitionOf,
  partOfIndex,
} from "../../../sql/catalog/partitions.js";
import { foreignKeysTo, indexesOf, interleavedChildrenOf } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { tableFields } from "../../dml/violations.js";
import type { Ddl } from "../context.js";
import { refuseInTransactionBlock } from "../databases.js";
import { requireColumn, requireRelation, requireTable, wrongKind } from "../lookup.js";
import { hasRowWhere } from "../rows.js";
import type { ColumnClauses } from "../tables/column-clauses.js";
import { appendColumns, updateColumn } from "../tables/columns.js";
import { validateForeignKey } from "../tables/foreign-keys.js";
import { refuseIfTyped } from "../tables/typed.js";
import { updateTrigger } from "../triggers.js";
import { checkBoundKind, newBound } from "./bounds.js";
import { canServeAs, inherit, linkIndex, sameSql } from "./inherit.js";
import { invalidDefinition } from "./keys.js";
import { inheritTrigger, refuseRowTransitionTables } from "./triggers.js";

const wrongType = (message: string): SqlError => new SqlError(SqlState.wrongObjectType, message);
const mismatch = (message: string): SqlError => new SqlError(SqlState.datatypeMismatch, message);

/** How a column gets its value. */
export const valueSourceOf = ({
  defaultSql,
  generatedSql,
  virtual,
  identity,
  dependencies,
}: ColumnDefinition) => ({
  defaultSql,
  generatedSql,
  virtual,
  identity,
  dependencies,
});

/** Changes a column in all of a table's partitions. */
export function updateInPartitions(
  ddl: Ddl,
  tableOid: number,
  name: string,
  change: Partial<ColumnDefinition>,
): void {
  for (const { oid, columns } of descendantsOf(ddl.catalog, ddl.table(tableOid))) {
    updateColumn(ddl, oid, columns.find((column) => column.name === name)!.id, change);
  }
}

export function appendInheritedColumns(
  ddl: Ddl,
  tableOid: number,
  columns: readonly ColumnDefinition[],
): void {
  for (const [position, { id }] of appendColumns(ddl, tableOid, columns).entries()) {
    updateColumn(ddl, tableOid, id, valueSourceOf(columns[position]));
  }
}

/** Gives a new table the columns of the table that it is to be a partition of, and gives that table. */
export function* startPartition(
  ddl: Ddl,
  tableOid: number,
  { inhRelations }: CreateStmt,
): Task<TableDefinition> {
  const parent = requireTable(ddl, listOf(inhRelations, "RangeVar")[0]);
  yield* ddl.lock(parent.oid);
  if (!parent.partitioning) throw invalidDefinition(`"${parent.name}" is not partitioned`);
  appendInheritedColumns(ddl, tableOid, parent.columns);
  return parent;
}

/** The column that a partition's WITH OPTIONS is about. */
export function inheritedColumnId(table: TableDefinition, { name, value }: ColumnClauses): number {
  const column = requireColumn(table, name, `column "${name}" does not exist`);
  if (value?.contype === "CONSTR_IDENTITY") throw unsupported("an identity column of a partition's own");
  if (value && (value.contype === "CONSTR_GENERATED") !== (column.generatedSql !== undefined)) {
    throw new SqlError(
      SqlState.invalidColumnDefinition,
      `column "${name}" must be generated exactly if its parent's is`,
    );
  }
  return column.id;
}

/** Rows are completed once, before they are routed, so all partitions must generate a column alike. */
function checkGeneration(own: ColumnDefinition, column: ColumnDefinition): void {
  if (!own.generatedSql !== !column.generatedSql || own.virtual !== column.virtual) {
    throw mismatch(
      `column "${own.name}" in child table must be generated exactly if, and as, its parent's is`,
    );
  }
  if (!sameSql(own.generatedSql, column.generatedSql))
    throw unsupported("a partition with its own generation expression");
}

function checkColumns(parent: TableDefinition, table: TableDefinition): void {
  for (const { name, identity } of table.columns) {
    if (identity) {
      const message = `table "${table.name}" being attached contains an identity column "${name}"`;
      throw new SqlError(SqlState.objectNotInPrerequisiteState, message);
    }
    if (parent.columns.some((column) => column.name === name)) continue;
    throw mismatch(`table "${table.name}" contains column "${name}" not found in parent "${parent.name}"`);
  }
  for (const column of parent.columns) {
    const { name } = column;
    const own = table.columns.find((candidate) => candidate.name === name);
    if (!own) throw mismatch(`child table is missing column "${name}"`);
    if (own.type !== column.type || own.typmod !== column.typmod) {
      throw mismatch(`child table "${table.name}" has different type for column "${name}"`);
    }
    if (own.collation !== column.collation) {
      throw new SqlError(
        SqlState.collationMismatch,
        `child table "${table.name}" has different collation for column "${name}"`,
      );
    }
    if (column.notNull && !own.notNull)
      throw mismatch(`column "${name}" in child table "${table.name}" must be marked NOT NULL`);
  }
  for (const { name, sql } of parent.checks) {
    const own = table.checks.find((check) => check.name === name);
    if (!own) throw mismatch(`child table is missing constraint "${name}"`);
    if (!sameSql(own.sql, sql))
      throw mismatch(`child table "${table.name}" has different definition for check constraint "${name}"`);
  }
}

export function* validateRows(ddl: Ddl, table: TableDefinition, describe: (leaf: string) => string): Task {
  for (const leaf of leavesOf(ddl.catalog, table)) {
    if (!(yield* hasRowWhere(ddl, leaf, (range, scope) => not(partitionConstraint(leaf, range, scope)))))
      continue;
    throw new SqlError(SqlState.checkViolation, describe(leaf.name), tableFields(leaf, ddl.statement));
  }
}

/** What a table's writers check has changed, though its own definition has not. */
function renew(ddl: Ddl, table: TableDefinition): void {
  for (const { oid } of [table, ...descendantsOf(ddl.catalog, table)]) ddl.updateTable(oid, () => ({}));
}

/** Makes a table that has the parent's columns one of its partitions. */
export function* adopt(ddl: Ddl, parentOid: number, tableOid: number, spec: PartitionBoundSpec): Task {
  const [parent, table] = [ddl.table(parentOid), ddl.table(tableOid)];
  if ((parent.persistence === "temporary") !== (table.persistence === "temporary")) {
    throw wrongType(`partition "${table.name}" must be temporary exactly if "${parent.name}" is`);
  }
  for (const own of table.columns)
    checkGeneration(
      own,
      parent.columns.find(({ name }) => name === own.name)!,
    );
  const bound = yield* newBound(ddl, parent, table.name, spec);
  const fallback = defaultPartitionOf(ddl.catalog, parent);
  ddl.updateTable(parentOid, ({ partitioning }) => ({
    partitioning: { ...partitioning!, partitions: [...partitioning!.partitions, tableOid] },
  }));
  renew(
    ddl,
    ddl.updateTable(tableOid, () => ({ partitionOf: { parentTable: parentOid, bound } })),
  );
  yield* inherit(ddl, parentOid, tableOid, parent.indexes);
  table.triggers?.forEach(refuseRowTransitionTables);
  for (const trigger of parent.triggers ?? []) yield* inheritTrigger(ddl, parent, tableOid, trigger);
  yield* validateRows(
    ddl,
    ddl.table(tableOid),
    (leaf) => `partition constraint of relation "${leaf}" is violated by some row`,
  );
  if (!fallback) return;
  renew(ddl, fallback);
  yield* validateRows(
    ddl,
    fallback,
    (leaf) => `updated partition constraint for default partition "${leaf}" would be violated by some row`,
  );
}

export function* attachPartition(ddl: Ddl, parent: TableDefinition, { name, bound }: PartitionCmd): Task {
  const table = requireTable(ddl, name!);
  yield* ddl.lock(table.oid);
  if (table.partitionOf) throw wrongType(`"${table.name}" is already a partition`);
  if ([parent, ...ancestorsOf(ddl.catalog, parent)].some(({ oid }) => oid === table.oid)) {
    throw new SqlError(SqlState.duplicateTable, "circular inheritance not allowed");
  }
  if (table.interleave ?? interleavedChildrenOf(ddl.catalog, table).at(0))
    throw unsupported("an interleaved table as a partition");
  refuseIfTyped(table, "attach as a partition");
  checkBoundKind(parent, bound!);
  checkColumns(parent, table);
  yield* adopt(ddl, parent.oid, table.oid, bound!);
  for (const column of parent.columns)
    if (column.identity) updateInPartitions(ddl, parent.oid, column.name, valueSourceOf(column));
}

/** After a partition has been dropped or detached. The parent may have gone too. */
export function forgetPartition(ddl: Ddl, { oid, partitionOf }: TableDefinition): void {
  if (!partitionOf || !ddl.catalog.get(partitionOf.parentTable)) return;
  ddl.updateTable(partitionOf.parentTable, ({ partitioning }) => ({
    partitioning: { ...partitioning!, partitions: partitioning!.partitions.filter((other) => other !== oid) },
  }));
}

export const NO_IDENTITY = { identity: undefined, defaultSql: undefined, dependencies: undefined };

/** CONCURRENTLY gives the same result, and waits for the table's writers like any other. */
export function* detachPartition(
  ddl: Ddl,
  parent: TableDefinition,
  { name, concurrent }: PartitionCmd,
): Task {
  if (concurrent) refuseInTransactionBlock(ddl, "ALTER TABLE ... DETACH CONCURRENTLY");
  if (concurrent && defaultPartitionOf(ddl.catalog, parent))
    throw new SqlError(
      SqlState.objectNotInPrerequisiteState,
      "cannot detach partitions concurrently when a default partition exists",
    );
  const table = requireTable(ddl, name!);
  if (table.partitionOf?.parentTable !== parent.oid) {
    throw new SqlError(
      SqlState.undefinedTable,
      `relation "${table.name}" is not a partition of relation "${parent.name}"`,
    );
  }
  const foreignKeys = table.foreignKeys.map((key) => ({ ...key, partitionOf: undefined }));
  renew(ddl, ddl.put({ ...table, partitionOf: undefined, foreignKeys }));
  forgetPartition(ddl, table);
  for (const { oid, partitionOf } of table.triggers ?? [])
    if (partitionOf) updateTrigger(ddl, table.oid, oid);
  for (const index of indexesOf(ddl.catalog, table)) linkIndex(ddl, index, undefined);
  for (const column of table.columns.filter(({ identity }) => identity)) {
    updateColumn(ddl, table.oid, column.id, NO_IDENTITY);
    updateInPartitions(ddl, table.oid, column.name, NO_IDENTITY);
  }
  const former = [ddl.table(parent.oid), ...ancestorsOf(ddl.catalog, parent)];
  for (const { child, foreignKey } of former.flatMap((ancestor) => foreignKeysTo(ddl.catalog, ancestor))) {
    yield* ddl.lock(child.oid);
    if (!foreignKey.notValid && !foreignKey.partitionOf) yield* validateForeignKey(ddl, child, foreignKey);
  }
}

export function attachIndex(ddl: Ddl, parent: IndexDefinition, { name }: PartitionCmd): void {
  const index = requireRelation(ddl, name!);
  if (index.kind !== "index") throw wrongKind(index.name, "index");
  if (index.partitionOf === parent.oid) return;
  const table = ddl.table(index.table);
  const message = `cannot attach index "${index.name}" as a partition of index "${parent.name}"`;
  if (
    table.partitionOf?.parentTable !== parent.table ||
    index.partitionOf ||
    partOfIndex(ddl.catalog, table, parent.oid)
  ) {
    throw new SqlError(SqlState.objectNotInPrerequisiteState, message, {
      detail: "It must be on a partition of the other's table, and neither may be attached already.",
    });
  }
  if (!canServeAs(ddl, index, parent))
    throw invalidDefinition(message, "The index definitions do not match.");
  linkIndex(ddl, index, parent.oid);
}
