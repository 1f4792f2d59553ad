// The errors for broken constraints, with the details that clients parse.
import type { Writable } from "../../planner/dml/stored-row.js";
import type { ColumnDefinition, IndexDefinition, TableDefinition } from "../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../sql/catalog/identifiers.js";

import { schemaNameOf } from "../../sql/catalog/schemas.js";
import { columnWithId, primaryKeyOf } from "../../sql/catalog/tables.js";
import { SqlError, SqlState, type ErrorFields } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row } from "../../sql/core/value.js";
import { storedType } from "../../sql/types/fixed.js";
import { DuplicateKey } from "../engine.js";
import { resolveContextOf, type StatementContext } from "../session.js";
import { perCatalog } from "./checking.js";
import { printExpression } from "../system/printing/stored-sql.js";

const MAX_SHOWN_CHARACTERS = 64;

export function tableFields(table: Writable, { session }: StatementContext): ErrorFields {
  return { schema: schemaNameOf(session.catalog, table.parent), table: table.name };
}

function formatValues(
  columns: readonly { type: SqlType }[],
  values: Row,
  { environment }: StatementContext,
): string[] {
  return values.map((value, position) =>
    value === null ? "null" : columns[position].type.format(value, environment),
  );
}

/** `Key (a, b)=(1, 2)` */
export function describeKey(
  names: readonly string[],
  columns: readonly { type: SqlType }[],
  values: Row,
  context: StatementContext,
): string {
  return `Key (${names.join(", ")})=(${formatValues(columns, values, context).join(", ")})`;
}

function failingRow(table: Writable, row: Row, context: StatementContext): ErrorFields {
  const stored = table.columns.map((column) => ({ type: storedType(column) }));
  const values = formatValues(stored, row.slice(0, stored.length), context);
  const shown = values.map((text) =>
    text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}...` : text,
  );
  return { ...tableFields(table, context), detail: `Failing row contains (${shown.join(", ")}).` };
}

export function notNullViolation(
  table: TableDefinition,
  column: ColumnDefinition,
  row: Row,
  context: StatementContext,
): SqlError {
  const message = `null value in column "${column.name}" of relation "${table.name}" violates not-null constraint`;
  return new SqlError(SqlState.notNullViolation, message, {
    ...failingRow(table, row, context),
    column: column.name,
  });
}

export function checkViolation(
  table: TableDefinition,
  constraint: string,
  row: Row,
  context: StatementContext,
): SqlError {
  const message = `new row for relation "${table.name}" violates check constraint "${constraint}"`;
  return new SqlError(SqlState.checkViolation, message, { ...failingRow(table, row, context), constraint });
}

export function viewCheckViolation(
  table: Writable,
  view: string,
  row: Row,
  context: StatementContext,
): SqlError {
  const { detail } = failingRow(table, row, context);
  return new SqlError(SqlState.withCheckOptionViolation, `new row violates check option for view "${view}"`, {
    detail,
  });
}

export function partitionViolation(table: TableDefinition, row: Row, context: StatementContext): SqlError {
  const message = `new row for relation "${table.name}" violates partition constraint`;
  return new SqlError(SqlState.checkViolation, message, failingRow(table, row, context));
}

const indexWithLayout = perCatalog(({ session: { catalog } }, id): IndexDefinition => {
  for (const object of catalog.objects()) {
    if (object.kind === "index" && object.secondary?.layout.id === id) return object;
    if (object.kind === "table" && object.layout.id === id) return primaryKeyOf(catalog, object)!;
  }
  throw new Error(`no index has the layout ${id}`);
});

/** The key that was refused, as `Key (a, b)=(1, 2)`. */
export function describeDuplicate(
  { index: layout, row }: DuplicateKey,
  index: IndexDefinition,
  table: TableDefinition,
  context: StatementContext,
): string {
  const positions = layout.key.slice(0, index.declaredKeyLength).map(({ position }) => position);
  const names = index.keys.map(({ source }) =>
    "sql" in source
      ? printExpression(resolveContextOf(context), source.sql, { subject: table, pretty: true })
      : quoteIdentifier(columnWithId(table, source.columnId).name),
  );
  return describeKey(
    names,
    positions.map((position) => layout.columns[position]),
    positions.map((position) => row[position]),
    context,
  );
}

export function uniqueViolation(error: DuplicateKey, context: StatementContext): SqlError {
  const index = indexWithLayout(context, error.index.id);
  const table = context.session.catalog.expect("table", index.table);
  return new SqlError(
    SqlState.uniqueViolation,
    `duplicate key value violates unique constraint "${index.name}"`,
    {
      ...tableFields(table, context),
      detail: `${describeDuplicate(error, index, table, context)} already exists.`,
      constraint: index.name,
    },
  );
}

/** Any other error is given back as it is. */
export function explainedDuplicate(error: unknown, context: StatementContext): unknown {
  return error instanceof DuplicateKey ? uniqueViolation(error, context) : error;
}
