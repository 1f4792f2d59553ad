// Which columns a plan gives, and the small operators that rules put around it.
import { and, andIfAny, conjunctsOf } from "../expressions/build.js";
import { columnRef, type Column, type ColumnId, type ColumnRef, type Expr } from "../plan/expr.js";
import { memoized } from "../plan/memo.js";
import type { Assignment, Join, JoinType, Plan, Scan } from "../plan/plan.js";
import { outputColumns } from "../plan/walk.js";
import type { RuleContext } from "../rules/rule.js";

export type PlanOf<Kind extends Plan["kind"]> = Extract<Plan, { kind: Kind }>;

export const idsOf = (columns: readonly { id: ColumnId }[]): Set<ColumnId> =>
  new Set(columns.map(({ id }) => id));

export function withoutRepeatedColumns(columns: readonly Column[]): Column[] {
  return [...new Map(columns.map((column) => [column.id, column])).values()];
}

export const outputIds = memoized((plan: Plan): ReadonlySet<ColumnId> => idsOf(outputColumns(plan)));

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

/** A second read of a table, and the column that stands for each of the first's. */
export function copyScan(
  scan: Scan,
  context: RuleContext,
): { copy: Scan; renamed: Map<ColumnId, ColumnRef> } {
  const columns = scan.columns.map((each) => ({
    ...each,
    column: context.newColumn(each.column.name, each.column.type),
  }));
  const renamed = new Map(scan.columns.map(({ column }, at) => [column.id, columnRef(columns[at].column)]));
  return { copy: { ...scan, columns }, renamed };
}

export const ONE_ROW: Plan = { kind: "Values", columns: [], rows: [[]] };

/** The items that pass a test, and those that do not. */
export function partition<Item>(items: readonly Item[], test: (item: Item) => boolean): [Item[], Item[]] {
  const parts: [Item[], Item[]] = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return parts;
}
