// What every write to a table must evaluate for each row: its checks, and its indexes' entries.
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { columnPosition, secondaryIndexesOf, type SecondaryIndex } from "../../sql/catalog/tables.js";
import { bool } from "../../sql/types/boolean.js";
import { columnRef, type Column, type Expr } from "../plan/expr.js";
import { freeColumns } from "../plan/walk.js";
import type { ResolveContext } from "../resolve-context.js";
import { coerceArgument, newScope, resolveStoredExpression, settle } from "../resolver/index.js";
import { newStoredColumns, rowRange, storedValue } from "./stored-row.js";

export interface IndexRule {
  readonly index: SecondaryIndex;
  /** One for each column of the index's layout. */
  readonly entry: readonly Expr[];
  readonly predicate: Expr | undefined;
  /** The table's columns that these use. */
  readonly positions: readonly number[];
}

export interface RowRules {
  /** The row that the expressions are over: the table's layout. */
  readonly columns: readonly Column[];
  /** In order of name, which decides the one that is reported. */
  readonly checks: readonly { readonly name: string; readonly test: Expr }[];
  readonly indexes: readonly IndexRule[];
}

export function resolveRowRules(table: TableDefinition, context: ResolveContext): RowRules {
  const scope = newScope(context);
  const columns = newStoredColumns(table, scope);
  const row = columns.map(columnRef);
  const range = rowRange(table, row);
  const condition = (sql: string): Expr =>
    coerceArgument(resolveStoredExpression(sql, scope, range), bool, "CHECK", scope);

  function indexRule(index: SecondaryIndex): IndexRule {
    const entry = index.secondary.sources.map((source, position) => {
      if ("columnId" in source) return row[columnPosition(table, source.columnId)];
      const value = settle(resolveStoredExpression(source.sql, scope, range), scope);
      return index.secondary.layout.columns[position].type.scale === undefined
        ? value
        : storedValue(value, value);
    });
    const predicate = index.predicateSql === undefined ? undefined : condition(index.predicateSql);
    const used = new Set(
      [...entry, ...(predicate ? [predicate] : [])].flatMap((expr) => [...freeColumns(expr)]),
    );
    return {
      index,
      entry,
      predicate,
      positions: [...columns.keys()].filter((position) => used.has(columns[position].id)),
    };
  }

  const checks = table.checks
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, sql }) => ({ name, test: condition(sql) }));
  return { columns, checks, indexes: secondaryIndexesOf(context.catalog, table).map(indexRule) };
}
