// What every write to a table must evaluate for each row: its checks, and its indexes' entries.
import type { IndexDefinition, IndexSource, TableDefinition } from "../../sql/catalog/definitions.js";
import { columnPosition, secondaryIndexesOf, type SecondaryIndex } from "../../sql/catalog/tables.js";
import { bool } from "../../sql/types/boolean.js";
import { parseExpression } from "../parser/parse.js";
import { partitionConstraint } from "../partitions/routing.js";
import { columnRef, type Column, type Expr } from "../plan/expr.js";
import { freeColumns } from "../plan/walk.js";
import type { ResolveContext } from "../resolve-context.js";
import {
  coerceArgument,
  newScope,
  resolveCondition,
  resolveStoredExpression,
  settle,
  type Range,
  type Scope,
} from "../resolver/index.js";
import { newStoredColumns, rowRange, storedValue, type Writable } from "./stored-row.js";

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
  /** In order of name, which decides the one that is reported. A partition's bound comes last, and has none. */
  readonly checks: readonly { readonly name: string | undefined; readonly test: Expr }[];
  readonly indexes: readonly IndexRule[];
}

export function resolveRowRules(table: TableDefinition, context: ResolveContext): RowRules {
  const scope = newScope(context);
  const columns = newStoredColumns(table, scope);
  const row = columns.map(columnRef);
  const range = rowRange(table, row);
  const condition = (sql: string): Expr => storedCondition(sql, range, scope);

  function indexRule(index: SecondaryIndex): IndexRule {
    const entry = index.secondary.sources.map((source, position) => {
      if ("columnId" in source) return row[columnPosition(table, source.columnId)];
      const value = keyValue(source, table, range, scope);
      return index.secondary.layout.columns[position].type.scale === undefined
        ? value
        : storedValue(value, value);
    });
    const predicate = index.predicateSql === undefined ? undefined : condition(index.predicateSql);
    return { index, entry, predicate, positions: positionsUsed(columns, [...entry, predicate]) };
  }

  const checks = table.checks
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, sql }) => ({ name, test: condition(sql) }));
  const bound = table.partitionOf
    ? [{ name: undefined, test: partitionConstraint(table, range, scope) }]
    : [];
  return {
    columns,
    checks: [...checks, ...bound],
    indexes: secondaryIndexesOf(context.catalog, table)
      .filter(({ transition }) => transition?.phase !== "loading")
      .map(indexRule),
  };
}

export interface KeyRule {
  readonly columns: readonly Column[];
  /** The index's declared keys, in declared types. */
  readonly keys: readonly Expr[];
  readonly predicate: Expr | undefined;
  readonly positions: readonly number[];
}

/** For an index whose constraint is checked by a query. */
export function resolveKeyRule(
  table: TableDefinition,
  index: IndexDefinition,
  context: ResolveContext,
): KeyRule {
  const scope = newScope(context);
  const columns = newStoredColumns(table, scope);
  const range = rowRange(table, columns.map(columnRef));
  const keys = index.keys.map(({ source }) => keyValue(source, table, range, scope));
  const predicate =
    index.predicateSql === undefined ? undefined : storedCondition(index.predicateSql, range, scope);
  return { columns, keys, predicate, positions: positionsUsed(columns, [...keys, predicate]) };
}

/** `range` is a row of the table. */
export function keyValue(source: IndexSource, table: TableDefinition, range: Range, scope: Scope): Expr {
  if ("columnId" in source) return range.columns[columnPosition(table, source.columnId)].value;
  return settle(resolveStoredExpression(source.sql, scope, range), scope);
}

function storedCondition(sql: string, range: Range, scope: Scope): Expr {
  return coerceArgument(resolveStoredExpression(sql, scope, range), bool, "CHECK", scope);
}

function positionsUsed(columns: readonly Column[], exprs: readonly (Expr | undefined)[]): number[] {
  const used = new Set(exprs.flatMap((expr) => (expr ? [...freeColumns(expr)] : [])));
  return [...columns.keys()].filter((position) => used.has(columns[position].id));
}

/** A trigger's WHEN, over the declared columns of the old row and then of the new, in stored types. */
export function resolveTriggerCondition(
  relation: Writable,
  sql: string,
  context: ResolveContext,
): { columns: Column[]; test: Expr } {
  const scope = newScope(context);
  const rows = ["old", "new"].map((name) => ({
    name,
    columns: newStoredColumns(relation, scope).slice(0, relation.columns.length),
  }));
  const inSight = scope
    .seeing(rows.map(({ name, columns }) => rowRange(relation, columns.map(columnRef), name)))
    .in("check");
  const test = scope.state.readingStoredText(() => resolveCondition(parseExpression(sql), "WHEN", inSight));
  return { columns: rows.flatMap(({ columns }) => columns), test };
}
