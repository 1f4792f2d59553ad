// INSERT, and COPY FROM, which is an INSERT of rows that the caller feeds in.
import type { InsertStmt, Node, SelectStmt } from "@pgsql/types";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { columnPosition } from "../../sql/catalog/tables.js";
import { fieldsOf, itemsOf, startOf } from "../parser/nodes.js";
import { columnRef, type Expr } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import type { Query } from "../plan/query.js";
import type { ResolveContext } from "../resolve-context.js";
import { relabel } from "../resolver/build.js";
import { syntaxError } from "../resolver/errors.js";
import {
  coerceToColumn,
  expandSetCalls,
  filtered,
  finishQuery,
  newScope,
  ONE_ROW,
  outputValue,
  resolveCondition,
  resolveSelect,
  type ResolvedQuery,
  type Scope,
} from "../resolver/index.js";
import { baseOf } from "../resolver/typing/kinds.js";
import {
  insertDestinations,
  insertedValues,
  resolveItems,
  withDefaults,
  type ColumnValues,
} from "./assignments.js";
import { insertOnConflict, plainInsert } from "./on-conflict.js";
import { finishWrite } from "./returning.js";
import { computeRow, newStoredColumns, rowRange } from "./stored-row.js";
import { noteWritten, resolveTarget } from "./target.js";

interface Source {
  readonly plan: Plan;
  readonly values: ColumnValues;
}

export function resolveInsert(statement: InsertStmt, scope: Scope): ResolvedQuery {
  const target = resolveTarget(statement.relation!, scope);
  const { table } = target;
  const { plan, values } = resolveSource(statement, table, scope);
  const row = computeRow(plan, table, withDefaults(table, values, scope), scope);
  const { onConflictClause, returningClause } = statement;
  return finishWrite(
    onConflictClause ? insertOnConflict(onConflictClause, target, row, scope) : plainInsert(target, row),
    returningClause,
    scope,
  );
}

function resolveSource(statement: InsertStmt, table: TableDefinition, scope: Scope): Source {
  const select = fieldsOf(statement.selectStmt, "SelectStmt");
  if (!select) return { plan: ONE_ROW, values: new Map() };
  if (isBareValues(select)) return resolveValueLists(select.valuesLists!, statement, table, scope);
  const { plan, outputs } = resolveSelect(select, scope.nested(), { keepUntyped: true });
  const destinations = insertDestinations(statement.cols, outputs.length, table);
  return {
    plan,
    values: insertedValues(table, destinations, outputs.map(outputValue), statement.override, scope),
  };
}

/** Only then is each value cast straight to its column's type, and only then may it be DEFAULT. */
function isBareValues({
  valuesLists,
  sortClause,
  limitCount,
  limitOffset,
  lockingClause,
  withClause,
}: SelectStmt): boolean {
  return (
    valuesLists !== undefined && !(sortClause ?? limitCount ?? limitOffset ?? lockingClause ?? withClause)
  );
}

function resolveValueLists(
  lists: readonly Node[],
  { cols, override }: InsertStmt,
  table: TableDefinition,
  outer: Scope,
): Source {
  const scope = outer.in(lists.length === 1 ? "singleValues" : "values");
  const first = resolveItems(itemsOf(lists[0]), scope);
  const destinations = insertDestinations(cols, first.length, table);
  const rows = lists.map((list, index) => {
    const items = index === 0 ? first : resolveItems(itemsOf(list), scope);
    if (items.length !== first.length)
      throw syntaxError("VALUES lists must all be the same length", startOf(list));
    return insertedValues(table, destinations, items, override, scope);
  });
  if (rows.length === 1) return { plan: expandSetCalls(ONE_ROW, scope), values: rows[0] };
  const stored = newStoredColumns(table, scope);
  const positions = [...rows[0].keys()];
  return {
    plan: {
      kind: "Values",
      columns: positions.map((position) => stored[position]),
      rows: rows.map((row) => [...row.values()]),
    },
    values: new Map(positions.map((position) => [position, columnRef(stored[position])])),
  };
}

/** The Feed has the given columns, in their stored types and with their modifiers applied. */
export function resolveCopyFrom(
  table: TableDefinition,
  columnIds: readonly number[],
  context: ResolveContext,
  where?: Node,
): Query {
  const scope = newScope(context);
  noteWritten(table, scope);
  const stored = newStoredColumns(table, scope);
  const positions = columnIds.map((id) => columnPosition(table, id));
  function checked(position: number): Expr {
    const value = columnRef(stored[position]);
    return value.type.base
      ? coerceToColumn(relabel(value, baseOf(value)), table.columns[position], scope)
      : value;
  }
  const feed: Plan = { kind: "Feed", columns: positions.map((position) => stored[position]) };
  const values = withDefaults(
    table,
    new Map(positions.map((position) => [position, checked(position)])),
    scope,
  );
  const { plan, row } = computeRow(feed, table, values, scope);
  const predicate =
    where &&
    resolveCondition(where, "WHERE", scope.seeing([rowRange(table, row.map(columnRef))]).in("copyWhere"));
  const write = plainInsert({ table, alias: undefined }, { plan: filtered(plan, predicate), row });
  return finishQuery("INSERT", finishWrite(write, undefined, scope), scope);
}
