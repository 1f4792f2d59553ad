// ORDER BY, DISTINCT, LIMIT and OFFSET.
import type { Node, SelectStmt, SortBy } from "@pgsql/types";
import { orderingOf } from "../../../sql/core/comparison.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { int8 } from "../../../sql/types/integer.js";
import { pathOf } from "../../parser/googlesql/nodes.js";
import { fieldsOf, listOf, namesOf, startOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import type { SortKey } from "../../plan/plan.js";
import type { Projection } from "../build.js";
import { invalidColumnReference, locating, syntaxError, wrongObjectType } from "../errors.js";
import { resolveExpression } from "../expressions/expression.js";
import { applyOperator } from "../expressions/operators.js";
import { googleDirection, withNanKeys } from "../googlesql/comparisons.js";
import { findLocalColumn } from "../names/columns.js";
import type { Scope } from "../scope.js";
import { sameExpression } from "../trees.js";
import { coerceArgument, settle } from "../typing/coerce.js";
import { sortable } from "../typing/collations.js";
import type { Target } from "./targets.js";

export interface Direction {
  readonly descending: boolean;
  readonly nullsFirst: boolean;
  /** GoogleSQL's order of floats. `withNanKeys` makes plain keys of it. */
  readonly nanFirst?: boolean;
}

export interface Order extends Direction {
  readonly value: Expr;
}

export interface TargetOrder extends Direction {
  readonly target: Target;
}

export function resolveOrder(key: SortBy, given: Expr, scope: Scope): Order {
  const { node, sortby_dir, sortby_nulls, useOp, location } = key;
  const value = settle(given, scope);
  const google = googleDirection(key, value, scope);
  let descending = google?.descending ?? sortby_dir === "SORTBY_DESC";
  if (useOp && !google) {
    const name = namesOf(useOp);
    applyOperator(name, value, value, scope, location);
    const symbol = name.at(-1)!.replace(/^~([<>])~$/, "$1");
    if (symbol !== "<" && symbol !== ">")
      throw wrongObjectType(`operator ${symbol} is not a valid ordering operator`, location);
    descending = symbol === ">";
  }
  locating(
    () => startOf(node),
    () => orderingOf(value.type),
  );
  const nullsFirst =
    sortby_nulls === "SORTBY_NULLS_FIRST" || (descending && sortby_nulls !== "SORTBY_NULLS_LAST");
  return { value, descending, nullsFirst, ...(google?.nanFirst && { nanFirst: true }) };
}

export function sameOrders(left: readonly Order[], right: readonly Order[]): boolean {
  const same = (a: Order, b: Order): boolean =>
    a.descending === b.descending &&
    a.nullsFirst === b.nullsFirst &&
    !a.nanFirst === !b.nanFirst &&
    sameExpression(a.value, b.value);
  return left.length === right.length && left.every((order, index) => same(order, right[index]));
}

/** The select list's entry that a bare name or number means. In GROUP BY, an input column's name comes first. */
export function listedTarget(node: Node, targets: readonly Target[], scope: Scope): Target | undefined {
  const clause = scope.clause.name;
  const literal = fieldsOf(node, "A_Const");
  if (literal) {
    const { ival, location } = literal;
    if (!ival) throw syntaxError(`non-integer constant in ${clause}`, location);
    const position = ival.ival ?? 0;
    const target = targets[position - 1] as Target | undefined;
    if (target?.name === undefined)
      throw invalidColumnReference(`${clause} position ${position} is not in select list`, location);
    return target;
  }

  const { fields, location } = fieldsOf(node, "ColumnRef") ?? {};
  // GoogleSQL's grammar has put what an alias stands for in its place.
  const isBare = fields?.length === 1 && !pathOf(node);
  const name = isBare ? fieldsOf(fields[0], "String")?.sval : undefined;
  if (name === undefined || (clause === "GROUP BY" && findLocalColumn(name, scope, location)))
    return undefined;
  const [first, ...others] = targets.filter((target) => target.name === name);
  if (others.every(({ value }) => sameExpression(value, first.value))) return first;
  throw new SqlError(SqlState.ambiguousColumn, `${clause} "${name}" is ambiguous`, { location });
}

/** Adds a nameless target if the list has no such expression. */
function findOrAddTarget(node: Node, targets: Target[], scope: Scope): Target {
  let target = listedTarget(node, targets, scope);
  if (!target) {
    const value = resolveExpression(node, scope);
    target = targets.find((each) => sameExpression(each.value, value));
    if (!target) targets.push((target = { value }));
  }
  target.value = settle(target.value, scope);
  return target;
}

export function resolveOrderBy({ sortClause }: SelectStmt, targets: Target[], outer: Scope): TargetOrder[] {
  const scope = outer.in("orderBy");
  const orders: TargetOrder[] = [];
  for (const by of listOf(sortClause, "SortBy")) {
    const target = findOrAddTarget(by.node!, targets, scope);
    const { descending, nullsFirst, nanFirst } = resolveOrder(by, target.value, scope);
    if (!orders.some((order) => order.target === target))
      orders.push({ target, descending, nullsFirst, nanFirst });
  }
  return orders;
}

export function requireEquality(value: Expr, scope: Scope): void {
  locating(
    () => scope.state.locationOf(value),
    () => orderingOf(value.type, "="),
  );
}

export interface Distinctness {
  readonly on: readonly Target[];
  /** DISTINCT ON keeps each group's first row in the query's order. */
  readonly afterSort: boolean;
}

export function resolveDistinct(
  { distinctClause }: SelectStmt,
  targets: Target[],
  orderBy: readonly TargetOrder[],
  scope: Scope,
): Distinctness | undefined {
  if (!distinctClause) return undefined;
  const afterSort = Object.keys(distinctClause[0]).length > 0;
  const on = afterSort
    ? [...new Set(distinctClause.map((node) => findOrAddTarget(node, targets, scope.in("distinctOn"))))]
    : [...targets];
  for (const target of on) {
    const location = scope.state.locationOf(target.value);
    if (!afterSort && target.name === undefined) {
      throw invalidColumnReference(
        "for SELECT DISTINCT, ORDER BY expressions must appear in select list",
        location,
      );
    }
    target.value = settle(target.value, scope);
    requireEquality(target.value, scope);
  }
  if (on.length === 0) throw syntaxError("SELECT DISTINCT must have at least one column");
  if (orderBy.slice(0, on.length).some(({ target }) => !on.includes(target))) {
    throw invalidColumnReference(
      "SELECT DISTINCT ON expressions must match initial ORDER BY expressions",
      startOf(distinctClause[0]),
    );
  }
  return { on, afterSort };
}

/** The keys of DISTINCT ON that ORDER BY lacks. PostgreSQL always sorts by them too, and applications count on that. */
export function impliedOrder(
  orderBy: readonly TargetOrder[],
  distinct: Distinctness | undefined,
): readonly TargetOrder[] {
  if (!distinct?.afterSort) return [];
  const unsorted = distinct.on.filter((target) => !orderBy.some((order) => order.target === target));
  return unsorted.map((target) => ({ target, descending: false, nullsFirst: false }));
}

export interface RowLimit {
  readonly count?: Expr;
  readonly offset?: Expr;
  readonly withTies: boolean;
}

export function resolveLimit(
  { limitCount, limitOffset, limitOption }: SelectStmt,
  scope: Scope,
): RowLimit | undefined {
  if (!limitCount && !limitOffset) return undefined;
  const withTies = limitOption === "LIMIT_OPTION_WITH_TIES";
  if (withTies && fieldsOf(limitCount, "A_Const")?.isnull) {
    throw new SqlError(
      SqlState.invalidRowCountInLimitClause,
      "row count cannot be null in FETCH FIRST ... WITH TIES clause",
    );
  }
  const offset = limitOffset && resolveRowCount(limitOffset, scope.in("offset"));
  return { offset, count: limitCount && resolveRowCount(limitCount, scope.in("limit")), withTies };
}

function resolveRowCount(node: Node, scope: Scope): Expr {
  const construct = scope.clause.name;
  const columnsBefore = scope.level.uses.columns;
  const count = coerceArgument(resolveExpression(node, scope), int8, construct, scope);
  if (scope.level.uses.columns === columnsBefore) return count;
  throw invalidColumnReference(`argument of ${construct} must not contain variables`, startOf(node));
}

/** The keys that sort some columns under their collations and the dialect's place for NaN. */
export function sortKeys(orders: readonly Order[], sorting: Projection, scope: Scope): SortKey[] {
  const collated = orders.map((order) => ({ ...order, value: sortable(order.value, scope) }));
  return withNanKeys(collated).map(({ value, ...direction }) => ({
    column: sorting.column(value),
    ...direction,
  }));
}
