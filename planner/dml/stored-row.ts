// Rows on their way to and from a table. Names see declared types, and Modify takes stored ones.
import type { ColumnDefinition, TableDefinition, ViewDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType, Typed } from "../../sql/core/type.js";
import { bool } from "../../sql/types/boolean.js";
import { fixedToNumeric, numericToFixed, storedType } from "../../sql/types/fixed.js";
import { unknown } from "../../sql/types/pseudo.js";
import type { Column, Expr } from "../plan/expr.js";
import {
  call,
  coerceToColumn,
  constant,
  relationRange,
  resolveStoredExpression,
  type Range,
  type Scope,
} from "../resolver/index.js";

/** A view is written only by its INSTEAD OF triggers. */
export type Writable = TableDefinition | ViewDefinition;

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
export function rowRange(table: Writable, stored: readonly Expr[], alias?: string): Range {
  const values = table.columns.map((column, position) => declaredValue(stored[position], column));
  return relationRange(table, values, alias);
}

/** A column for each of the relation's. A table's hidden key is the last, and so is a view's mark of a present row. */
export function newStoredColumns(relation: Writable, { state }: Scope): Column[] {
  const types =
    relation.kind === "table"
      ? relation.layout.columns.map(({ type }) => type)
      : [...relation.columns.map(storedType), bool];
  return types.map((type, position) => {
    const declared = relation.columns.at(position);
    return state.newColumn(declared?.name ?? "rowid", { type, typmod: declared?.typmod ?? -1 });
  });
}

/** The value of a stored row that is NULL only where an outer join found no row. */
export function witnessOf(relation: Writable, stored: readonly Expr[]): Expr {
  return stored[relation.kind === "table" ? relation.layout.key[0].position : relation.columns.length];
}

function domainDefault(type: SqlType, scope: Scope): string | undefined {
  const definition = type.base && scope.context.catalog.get(type.oid);
  if (definition?.kind !== "type" || definition.shape.kind !== "domain") return undefined;
  return definition.shape.defaultSql ?? domainDefault(definition.shape.base.type, scope);
}

/** In the declared type. A generated column's is a placeholder, which `computeRow` replaces. */
export function defaultValue(column: ColumnDefinition, scope: Scope): Expr {
  if (column.generatedSql !== undefined) {
    if (column.defaultSql === undefined) return constant(column.type, null, column.typmod);
    throw new SqlError(
      SqlState.generatedAlways,
      `cannot insert a non-DEFAULT value into column "${column.name}"`,
      {
        detail: `Column "${column.name}" is a generated column, and a view gives it a default.`,
      },
    );
  }
  const sql = column.defaultSql ?? domainDefault(column.type, scope);
  const value = sql === undefined ? constant(unknown, null) : resolveStoredExpression(sql, scope);
  return coerceToColumn(value, column, scope, "default expression");
}

export function generatedPositions(table: Writable): number[] {
  return [...table.columns.keys()].filter((position) => table.columns[position].generatedSql !== undefined);
}
