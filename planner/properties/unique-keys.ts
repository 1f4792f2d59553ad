// The sets of columns on which no two rows of a logical plan agree. The empty set means at most one row.
// Outer references count as constants, so a key holds for one run of the plan.
import type { Catalog } from "../../sql/catalog/catalog.js";
import { publicIndexesOf, columnPosition } from "../../sql/catalog/tables.js";
import { conjunctsOf } from "../expressions/build.js";
import { isVolatile } from "../expressions/facts.js";
import { asPinning, unconverted } from "../expressions/match.js";
import type { ColumnId, Expr } from "../plan/expr.js";
import { memoized } from "../plan/memo.js";
import type { Join, Plan, Scan } from "../plan/plan.js";
import { outputIds, type PlanOf } from "./columns.js";
import { isNotNullColumn } from "./not-null.js";

export type UniqueKey = readonly ColumnId[];

/** Keeps the keys of a long chain of joins from multiplying. */
const MAX_KEYS = 4;

export function scanKeys(scan: Scan, catalog: Catalog): UniqueKey[] {
  const table = catalog.expect("table", scan.table);
  const keys = [table.layout.key.map(({ position }) => position)];
  for (const index of publicIndexesOf(catalog, table)) {
    if (!index.unique || index.predicateSql) continue;
    const positions = index.keys.map(({ source }) =>
      "columnId" in source ? columnPosition(table, source.columnId) : -1,
    );
    if (positions.every((position) => isNotNullColumn(table, position))) keys.push(positions);
  }
  const idAt = new Map(scan.columns.map(({ column, position }) => [position, column.id]));
  return keys
    .filter((key) => key.every((position) => idAt.has(position)))
    .map((key) => key.map((position) => idAt.get(position)!));
}

/** The columns of `plan` that the conjuncts make equal to something from outside it. */
export function pinnedColumns(plan: Plan, conjuncts: readonly Expr[]): Set<ColumnId> {
  const pinnings = conjuncts.map((conjunct) => asPinning(conjunct, outputIds(plan)));
  return new Set(
    pinnings.flatMap((pinning) => (pinning && !isVolatile(pinning.value) ? [pinning.column.id] : [])),
  );
}

export function isUniqueOn(plan: Plan, columns: ReadonlySet<ColumnId>, catalog: Catalog): boolean {
  return uniqueKeys(plan, catalog).some((key) => key.every((id) => columns.has(id)));
}

/** Whether a row from elsewhere can match only one row of `plan`. */
export function matchesAtMostOne(plan: Plan, condition: Expr | undefined, catalog: Catalog): boolean {
  return isUniqueOn(plan, pinnedColumns(plan, conjunctsOf(condition)), catalog);
}

function projectKeys({ input, assignments }: PlanOf<"Project">, catalog: Catalog): UniqueKey[] {
  const renamed = new Map<ColumnId, ColumnId>();
  for (const { column, value } of assignments) {
    const source = unconverted(value);
    if (source.kind === "Column") renamed.set(source.id, column.id);
  }
  const kept = uniqueKeys(input, catalog).filter((key) => key.every((id) => renamed.has(id)));
  return kept.map((key) => key.map((id) => renamed.get(id)!));
}

function joinKeys(
  join: Pick<Join, "type" | "left" | "right" | "condition">,
  catalog: Catalog,
): readonly UniqueKey[] {
  const { type, left, right, condition } = join;
  if (type === "full" || type === "right") return [];
  const leftKeys = uniqueKeys(left, catalog);
  if (type !== "inner" && type !== "left") return leftKeys;
  const rightKeys = uniqueKeys(right, catalog);
  const keys = [
    ...(matchesAtMostOne(right, condition, catalog) ? leftKeys : []),
    ...(type === "inner" && condition && matchesAtMostOne(left, condition, catalog) ? rightKeys : []),
  ];
  if (keys.length > 0) return keys.slice(0, MAX_KEYS);
  return leftKeys.length > 0 && rightKeys.length > 0 ? [[...leftKeys[0], ...rightKeys[0]]] : [];
}

function computeKeys(plan: Plan, catalog: Catalog): readonly UniqueKey[] {
  switch (plan.kind) {
    case "Scan":
      return scanKeys(plan, catalog);
    case "Values":
      return plan.rows.length <= 1 ? [[]] : [];
    case "Filter": {
      const pinned = pinnedColumns(plan.input, conjunctsOf(plan.predicate));
      return uniqueKeys(plan.input, catalog).map((key) => key.filter((id) => !pinned.has(id)));
    }
    case "Project":
      return projectKeys(plan, catalog);
    case "Join":
      return joinKeys(plan, catalog);
    case "Apply":
      return joinKeys({ type: plan.type, left: plan.input, right: plan.map }, catalog);
    case "Aggregate":
      return [plan.groupBy.map(({ id }) => id)];
    case "Distinct":
      return [plan.on.map(({ id }) => id)];
    case "Limit": {
      const { count, ties, input } = plan;
      return count?.kind === "Constant" && count.value === 1 && !ties ? [[]] : uniqueKeys(input, catalog);
    }
    case "Sort":
    case "Window":
    case "LockRows":
      return uniqueKeys(plan.input, catalog);
    default:
      return [];
  }
}

export const uniqueKeys = memoized(computeKeys);

export const hasAtMostOneRow = (plan: Plan, catalog: Catalog): boolean =>
  uniqueKeys(plan, catalog).some((key) => key.length === 0);

export function hasExactlyOneRow(plan: Plan): boolean {
  if (plan.kind === "Project" || plan.kind === "Sort") return hasExactlyOneRow(plan.input);
  if (plan.kind === "Values") return plan.rows.length === 1;
  return plan.kind === "Aggregate" && plan.groupBy.length === 0;
}
