// Which columns a plan gives, and the small operators that rules put around it.
import { and, andIfAny, conjunctsOf } from "../expressions/build.js";
import { columnRef, type Column, type ColumnId, type Expr } from "../plan/expr.js";
import type { Assignment, Join, JoinType, Plan } from "../plan/plan.js";
import { outputColumns } from "../plan/walk.js";

export type PlanOf<Kind extends Plan["kind"]> = Extract<Plan, { kind: Kind }>;

export const idsOf = (columns: readonly { id: ColumnId }[]): Set<ColumnId> =>
  new Set(columns.map(({ id }) => id));

const outputCache = new WeakMap<Plan, ReadonlySet<ColumnId>>();

export function outputIds(plan: Plan): ReadonlySet<ColumnId> {
  let ids = outputCache.get(plan);
  if (!ids) outputCache.set(plan, (ids = idsOf(outputColumns(plan))));
  return ids;
}

export const passThrough = (column: Column): Assignment => ({ column, value: columnRef(column) });
export const isPassThrough = ({ column, value }: Assignment): boolean =>
  value.kind === "Column" && value.id === column.id;

export const project = (input: Plan, assignments: readonly Assignment[]): Plan => ({
  kind: "Project",
  input,
  assignments,
});

/** Adds columns to those of `input`. */
export const extend = (input: Plan, added: readonly Assignment[]): Plan =>
  added.length === 0 ? input : project(input, [...outputColumns(input).map(passThrough), ...added]);

export function filter(input: Plan, conjuncts: readonly Expr[]): Plan {
  return conjuncts.length === 0
    ? input
    : { kind: "Filter", input, predicate: and(conjuncts.flatMap(conjunctsOf)) };
}

/** A logical join, which has no keys yet. */
export function join(type: JoinType, left: Plan, right: Plan, conjuncts: readonly Expr[]): Join {
  return { kind: "Join", type, left, right, keys: [], condition: andIfAny(conjuncts) };
}

export const ONE_ROW: Plan = { kind: "Values", columns: [], rows: [[]] };

/** The items that pass a test, and those that do not. */
export function partition<Item>(items: readonly Item[], test: (item: Item) => boolean): [Item[], Item[]] {
  const parts: [Item[], Item[]] = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return parts;
}
