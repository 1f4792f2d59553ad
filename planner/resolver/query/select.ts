// A SELECT with a select list. Its clauses are resolved in PostgreSQL's order, which decides which error
// is reported and what type a parameter gets, and are then stacked in the order in which they run.
import type { SelectStmt } from "@pgsql/types";
import { unknown } from "../../../sql/types/pseudo.js";
import { listOf } from "../../parser/nodes.js";
import { columnRef, type Column } from "../../plan/expr.js";
import type { Plan, SortKey } from "../../plan/plan.js";
import { filtered, Projection } from "../build.js";
import { invalidRecursion } from "../errors.js";
import { resolveCondition } from "../expressions/expression.js";
import { defineWindows } from "../expressions/windows.js";
import { resolveFrom } from "../from/from.js";
import type { Scope } from "../scope.js";
import { isVolatile, usesAny } from "../trees.js";
import { settle } from "../typing/coerce.js";
import { resolveGroupBy } from "./group-by.js";
import { group } from "./grouping.js";
import { checkLockable, readLocking, type Locking } from "./locking.js";
import {
  impliedOrder,
  resolveDistinct,
  resolveLimit,
  resolveOrderBy,
  sortKeys,
  type Distinctness,
  type RowLimit,
  type TargetOrder,
} from "./ordering.js";
import type { Output, QueryOptions, ResolvedQuery } from "./query.js";
import { expandSetCalls } from "./set-calls.js";
import { projectTarget, resolveTargets, type Target } from "./targets.js";
import { computeWindows } from "./windowing.js";

/** What is done to a query's rows once it is settled which rows there are. */
export interface Presentation {
  readonly targets: readonly Target[];
  readonly orderBy: readonly TargetOrder[];
  readonly distinct?: Distinctness;
  readonly limit?: RowLimit;
  readonly locking?: Locking;
}

export function resolveSimpleSelect(select: SelectStmt, outer: Scope, options: QueryOptions): ResolvedQuery {
  const locking = readLocking(select, options.lock);
  const afterNames: (() => void)[] = (outer.level.afterNames = []);
  const from = resolveFrom(select.fromClause ?? [], outer, { lateral: [], locking });
  const scope = outer.seeing(from.ranges);
  defineWindows(listOf(select.windowClause, "WindowDef"), scope);
  const targets = resolveTargets(select.targetList, scope.in("select"));
  const where = select.whereClause && resolveCondition(select.whereClause, "WHERE", scope.in("where"));
  const having = select.havingClause && resolveCondition(select.havingClause, "HAVING", scope.in("having"));
  const orderBy = resolveOrderBy(select, targets, scope);
  const groupBy = resolveGroupBy(select, targets, scope);
  const distinct = resolveDistinct(select, targets, orderBy, scope);
  const limit = resolveLimit(select, scope);
  for (const target of targets) {
    if (!options.keepUntyped || target.value.type !== unknown) target.value = settle(target.value, scope);
  }
  for (const finish of afterNames) finish();
  if (locking) checkLockable(select, locking, scope);

  const { aggregates, groupings } = scope.level;
  if (scope.level.readsWorkingTable && aggregates.length > 0) {
    throw invalidRecursion("aggregate functions are not allowed in a recursive query's recursive term");
  }
  let plan = filtered(from.plan, where);
  if (select.groupClause || having || aggregates.length > 0 || groupings.length > 0)
    plan = group(plan, groupBy, targets, having, scope);
  return present(computeWindows(plan, scope), { targets, orderBy, distinct, limit, locking }, scope);
}

export function present(input: Plan, presentation: Presentation, scope: Scope): ResolvedQuery {
  const { targets, orderBy, distinct, limit, locking } = presentation;
  const late = isComputedLate(presentation, scope);
  const projection = new Projection(late ? input : expandSetCalls(input, scope), scope);
  const early = late ? orderBy.map(({ target }) => target) : targets;
  const outputs = new Map<Target, Output>(early.map((target) => [target, projectTarget(target, projection)]));
  const columnOf = (target: Target): Column => outputs.get(target)!.column;
  for (const lock of locking?.tables ?? []) for (const key of lock.key) projection.column(columnRef(key));

  let plan = late ? projection.extendedPlan() : projection.plan();
  // Without ORDER BY any row of a group will do, and it is cheaper to sort only those.
  const isDistinctLast = distinct?.afterSort && orderBy.length > 0;
  if (distinct && !isDistinctLast) plan = { kind: "Distinct", input: plan, on: distinct.on.map(columnOf) };
  const sorting = new Projection(plan, scope);
  function keysFor(orders: readonly TargetOrder[]): SortKey[] {
    const values = orders.map(({ target, ...direction }) => ({
      value: columnRef(columnOf(target)),
      ...direction,
    }));
    return sortKeys(values, sorting, scope);
  }
  const keys = keysFor(orderBy);
  const allKeys = [...keys, ...keysFor(impliedOrder(orderBy, distinct))];
  if (allKeys.length > 0) plan = { kind: "Sort", input: sorting.extendedPlan(), keys: allKeys };
  if (isDistinctLast) plan = { kind: "Distinct", input: plan, on: distinct.on.map(columnOf) };
  for (const lock of locking?.tables ?? []) plan = { kind: "LockRows", input: plan, ...lock };

  if (late) {
    const rest = new Projection(expandSetCalls(plan, scope), scope);
    for (const { column } of [...outputs.values(), ...keys]) rest.column(columnRef(column));
    for (const target of targets) if (!outputs.has(target)) outputs.set(target, projectTarget(target, rest));
    plan = rest.plan();
  }
  if (limit) {
    const ties = limit.withTies ? keys.map(({ column }) => column) : undefined;
    plan = { kind: "Limit", input: plan, count: limit.count, offset: limit.offset, ties };
  }
  return {
    plan,
    outputs: targets.filter(({ name }) => name !== undefined).map((target) => outputs.get(target)!),
  };
}

/** Volatile and set-returning targets are computed after sorting where they can be, so that they run in the result's order. */
function isComputedLate({ targets, orderBy, distinct }: Presentation, { level }: Scope): boolean {
  if (orderBy.length === 0 || distinct) return false;
  const setColumns = level.setCalls.flatMap(({ columns }) => columns.map((column) => ({ column })));
  if (orderBy.some(({ target }) => usesAny(target.value, setColumns))) return false;
  const isSortKey = (target: Target): boolean => orderBy.some((order) => order.target === target);
  return setColumns.length > 0 || targets.some((target) => !isSortKey(target) && isVolatile(target.value));
}
