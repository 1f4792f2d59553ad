// INSERT, and COPY FROM, which is an INSERT of rows that the caller feeds in.
import type { InsertStmt, Node, SelectStmt } from "@pgsql/types";
import type { SqlError } from "../../sql/core/errors.js";

import { fieldsOf, itemsOf, startOf } from "../parser/nodes.js";
import { columnRef, type Expr } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import type { Query } from "../plan/query.js";
import type { ResolveContext } from "../resolve-context.js";
import { relabel } from "../resolver/build.js";
import { syntaxError, wrongObjectType } from "../resolver/errors.js";
import {
  coerceToColumn,
  expandSetCalls,
  filtered,
  finishQuery,
  newScope,
  ONE_ROW,
  outputValue,
  Projection,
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
import { computeRow } from "./new-row.js";
import { insertOnConflict, plainInsert } from "./on-conflict.js";
import { finishWrite } from "./returning.js";
import { newStoredColumns, rowRange, type Writable } from "./stored-row.js";
import { resolveTarget, targetFor, type Target } from "./target.js";

const INSERTION = { events: ["insert"] } as const;

interface Source {
  readonly plan: Plan;
  readonly values: ColumnValues;
}

export function resolveInsert(statement: InsertStmt, scope: Scope): ResolvedQuery {
  const { onConflictClause, returningClause } = statement;
  const target = resolveTarget(
    statement.relation!,
    onConflictClause?.action === "ONCONFLICT_UPDATE" ? ["insert", "update"] : ["insert"],
    scope,
  );
  const { plan, values } = resolveSource(statement, target, scope);
  const row = computeRow(plan, target, withDefaults(target.relation, values, scope), INSERTION, scope);
  return finishWrite(
    onConflictClause ? insertOnConflict(onConflictClause, target, row, scope) : plainInsert(target, row),
    returningClause,
    scope,
  );
}

function resolveSource(statement: InsertStmt, target: Target, scope: Scope): Source {
  const select = fieldsOf(statement.selectStmt, "SelectStmt");
  if (!select) return { plan: ONE_ROW, values: new Map() };
  if (isBareValues(select)) return resolveValueLists(select.valuesLists!, statement, target, scope);
  const { plan, outputs } = resolveSelect(select, scope.nested(), { keepUntyped: true });
  const destinations = insertDestinations(statement.cols, outputs.length, target);
  return {
    plan,
    values: insertedValues(
      target.relation,
      destinations,
      outputs.map(outputValue),
      statement.override,
      scope,
    ),
  };
}

/** Only then is each value cast straight to its column's type, and only then may it be DEFAULT. */
export function isBareValues({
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

export const unevenValues = (list: Node): SqlError =>
  syntaxError("VALUES lists must all be the same length", startOf(list));

function resolveValueLists(
  lists: readonly Node[],
  { cols, override }: InsertStmt,
  target: Target,
  outer: Scope,
): Source {
  const table = target.relation;
  const scope = outer.in(lists.length === 1 ? "singleValues" : "values");
  const first = resolveItems(itemsOf(lists[0]), scope);
  const destinations = insertDestinations(cols, first.length, target);
  const rows = lists.map((list, index) => {
    const items = index === 0 ? first : resolveItems(itemsOf(list), scope);
    if (items.length !== first.length) throw unevenValues(list);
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
  table: Writable,
  columnIds: readonly number[],
  context: ResolveContext,
  where?: Node,
): Query {
  const scope = newScope(context);
  const target = targetFor(table, ["insert"], scope);
  if (target.relation !== table)
    throw wrongObjectType(
      `cannot copy to view "${table.name}"`,
      undefined,
      "Provide an INSTEAD OF INSERT trigger.",
    );
  const stored = newStoredColumns(table, scope);
  const positions = columnIds.map((id) => table.columns.findIndex((column) => column.id === id));
  for (const position of positions) target.noteWrite("insert", position);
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
  const given = new Projection(feed, scope);
  const row = values.map((value) => columnRef(given.column(value)));
  const predicate =
    where && resolveCondition(where, "WHERE", scope.seeing([rowRange(table, row)]).in("copyWhere"));
  const write = plainInsert(
    target,
    computeRow(filtered(given.plan(), predicate), target, row, INSERTION, scope),
  );
  return finishQuery("INSERT", finishWrite(write, undefined, scope), scope);
}
