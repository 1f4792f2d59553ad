// NOT NULL, which since PostgreSQL 18 is a named constraint like any other.
import { keyColumnIdsOf } from "../../../sql/catalog/constraints.js";
import type { ColumnDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { columnWithId, primaryKeyOf } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { tableFields } from "../../dml/violations.js";
import type { Ddl } from "../context.js";
import { hasRowWhere } from "../rows.js";
import { updateColumn } from "./columns.js";
import { nameConstraint } from "./constraints.js";

/** `IS NULL` would also hold for a composite value whose fields are all NULL. */
export const isNullSql = (valueSql: string): string => `${valueSql} IS NOT DISTINCT FROM NULL`;

export function* validateNotNull(ddl: Ddl, table: TableDefinition, { name }: ColumnDefinition): Task {
  if (!(yield* hasRowWhere(ddl, table, isNullSql(quoteIdentifier(name))))) return;
  const message = `column "${name}" of relation "${table.name}" contains null values`;
  throw new SqlError(SqlState.notNullViolation, message, {
    ...tableFields(table, ddl.statement),
    column: name,
  });
}

export function* setNotNull(ddl: Ddl, tableOid: number, columnId: number, givenName?: string): Task {
  const table = ddl.table(tableOid);
  const column = columnWithId(table, columnId);
  if (column.notNull) {
    if (givenName === undefined || givenName === column.notNullConstraint!.name) return;
    const message = `cannot create not-null constraint "${givenName}" on column "${column.name}" of table "${table.name}"`;
    throw new SqlError(SqlState.objectNotInPrerequisiteState, message, {
      detail: `A not-null constraint named "${column.notNullConstraint!.name}" already exists for this column.`,
    });
  }
  const name = nameConstraint(ddl, table, givenName, [column.name], "not_null");
  yield* validateNotNull(ddl, table, column);
  updateColumn(ddl, tableOid, columnId, {
    notNull: true,
    notNullConstraint: { oid: yield* ddl.newId(), name },
  });
}

export function dropNotNull(ddl: Ddl, table: TableDefinition, column: ColumnDefinition): void {
  if (column.identity)
    throw new SqlError(
      SqlState.syntaxError,
      `column "${column.name}" of relation "${table.name}" is an identity column`,
    );
  const primaryKey = primaryKeyOf(ddl.catalog, table);
  if (primaryKey && keyColumnIdsOf(primaryKey).includes(column.id))
    throw new SqlError(SqlState.invalidTableDefinition, `column "${column.name}" is in a primary key`);
  updateColumn(ddl, table.oid, column.id, { notNull: false, notNullConstraint: undefined });
}

/** After its values have changed. The planner would trust the constraint, so it is taken off for the check. */
export function* recheckNotNull(ddl: Ddl, tableOid: number, columnId: number): Task {
  const column = columnWithId(ddl.table(tableOid), columnId);
  if (!column.notNull) return;
  updateColumn(ddl, tableOid, columnId, { notNull: false });
  yield* validateNotNull(ddl, ddl.table(tableOid), column);
  updateColumn(ddl, tableOid, columnId, { notNull: true });
}
