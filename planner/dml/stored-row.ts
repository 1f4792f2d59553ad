// Rows on their way to and from a table. Names see declared types, and Modify takes stored ones.
import type { ColumnDefinition, TableDefinition } from "../../sql/catalog/definitions.js";
import type { SqlType, Typed } from "../../sql/core/type.js";
import { fixedToNumeric, numericToFixed, storedType } from "../../sql/types/fixed.js";
import { unknown } from "../../sql/types/pseudo.js";
import { columnRef, type Column, type Expr } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import {
  call,
  coerceToColumn,
  constant,
  Projection,
  relationRange,
  resolveStoredExpression,
  type Range,
  type Scope,
} from "../resolver/index.js";

export function declaredValue(stored: Expr, { type, typmod }: ColumnDefinition): Expr {
  return stored.type === type ? stored : call(fixedToNumeric, [stored], type, typmod);
}

/** `value` has the column's declared type. */
export function storedValue(value: Expr, column: Typed): Expr {
  const type = storedType(column);
  if (value.type === type || type === column.type) return value;
  const wasStored = value.kind === "Call" && value.fn === fixedToNumeric && value.args[0].type === type;
  return wasStored ? value.args[0] : call(numericToFixed, [value], type, column.typmod);
}

/** Lets names see stored values as a row of the table. */
export function rowRange(table: TableDefinition, stored: readonly Expr[], alias?: string): Range {
  const values = table.columns.map((column, position) => declaredValue(stored[position], column));
  return relationRange(table, values, alias);
}

/** A column for each of the table's, the hidden key included. */
export function newStoredColumns(table: TableDefinition, { state }: Scope): Column[] {
  return table.layout.columns.map(({ type }, position) => {
    const declared = table.columns.at(position);
    return state.newColumn(declared?.name ?? "rowid", { type, typmod: declared?.typmod ?? -1 });
  });
}

function domainDefault(type: SqlType, scope: Scope): string | undefined {
  const definition = type.base && scope.context.catalog.get(type.oid);
  if (definition?.kind !== "type" || definition.shape.kind !== "domain") return undefined;
  return definition.shape.defaultSql ?? domainDefault(definition.shape.base.type, scope);
}

/** In the declared type. A generated column's is a placeholder, which `computeRow` replaces. */
export function defaultValue(column: ColumnDefinition, scope: Scope): Expr {
  if (column.generatedSql !== undefined) return constant(column.type, null, column.typmod);
  const sql = column.defaultSql ?? domainDefault(column.type, scope);
  const value = sql === undefined ? constant(unknown, null) : resolveStoredExpression(sql, scope);
  return coerceToColumn(value, column, scope, "default expression");
}

export function generatedPositions(table: TableDefinition): number[] {
  return [...table.columns.keys()].filter((position) => table.columns[position].generatedSql !== undefined);
}

export interface ComputedRow {
  /** Gives its input's columns too. */
  readonly plan: Plan;
  readonly row: readonly Column[];
}

/** Computes a stored value for each declared column, and then from those the generated ones. */
export function computeRow(
  input: Plan,
  table: TableDefinition,
  values: readonly Expr[],
  scope: Scope,
): ComputedRow {
  const given = new Projection(input, scope);
  const row = values.map((value, position) => given.column(value, table.columns[position].name));
  const range = rowRange(table, row.map(columnRef));
  const generated = new Projection(given.extendedPlan(), scope);
  for (const position of generatedPositions(table)) {
    const column = table.columns[position];
    const value = coerceToColumn(resolveStoredExpression(column.generatedSql!, scope, range), column, scope);
    row[position] = generated.column(storedValue(value, column), column.name);
  }
  return { plan: generated.extendedPlan(), row };
}
