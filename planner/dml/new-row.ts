// The steps between a statement's values and the row that it writes: BEFORE triggers, generated columns, view checks.
import { leavesOf } from "../../sql/catalog/partitions.js";
import { triggersOn } from "../../sql/catalog/triggers.js";
import { isVolatile } from "../expressions/facts.js";
import { columnRef, type Column, type Expr } from "../plan/expr.js";
import type { Modify } from "../plan/modify.js";
import type { Plan } from "../plan/plan.js";
import { outputColumns } from "../plan/walk.js";
import { partition } from "../properties/columns.js";
import { coerceToColumn, Projection, resolveStoredExpression, type Scope } from "../resolver/index.js";
import { generatedPositions, newStoredColumns, rowRange, storedValue } from "./stored-row.js";
import type { RowEvent, Target } from "./target.js";

/** What is done to each input row. */
export interface RowChange extends Pick<Modify, "oldRow" | "action" | "updated"> {
  readonly events: readonly RowEvent[];
}

export interface ComputedRow {
  /** Gives its input's columns too. */
  readonly plan: Plan;
  readonly row: readonly Column[];
}

export function firesBeforeRows({ relation }: Target, events: readonly RowEvent[]): boolean {
  return events.some(
    (event) =>
      triggersOn(relation, relation.kind === "view" ? "insteadOf" : "before", "row", event).length > 0,
  );
}

/** Drops the rows that a trigger skips, and gives the row that the triggers leave. */
export function throughTriggers(
  { plan, row }: ComputedRow,
  target: Target,
  change: RowChange,
  scope: Scope,
): ComputedRow {
  const { relation } = target;
  // A row that moves to another partition is deleted and inserted.
  const mayMove = relation.kind === "table" && relation.partitioning && change.events.includes("update");
  const events = mayMove ? (["update", "delete", "insert"] as const) : change.events;
  const holders = relation.kind === "table" ? leavesOf(scope.context.catalog, relation) : [relation];
  if (!holders.some((holder) => firesBeforeRows({ ...target, relation: holder }, events)))
    return { plan, row };
  const found = newStoredColumns(relation, scope).slice(0, row.length);
  const step: Modify = {
    kind: "Modify",
    operation: "fireTriggers",
    table: relation.oid,
    tableName: relation.name,
    ...change,
    input: plan,
    newRow: row,
    found,
    columns: [...outputColumns(plan), ...found],
    returnsRows: true,
  };
  return { plan: step, row: found };
}

/** `values` has a stored value for each declared column. Those of generated columns are ignored. */
export function computeRow(
  input: Plan,
  target: Target,
  values: readonly Expr[],
  change: RowChange,
  scope: Scope,
): ComputedRow {
  const { relation } = target;
  const given = new Projection(input, scope);
  // A value that does not fit its column fails before a sequence is drawn from for another.
  const columns = new Array<Column>(values.length);
  for (const position of partition([...values.keys()], (each) => !isVolatile(values[each])).flat())
    columns[position] = given.column(values[position], relation.columns[position].name);
  const triggered = throughTriggers({ plan: given.extendedPlan(), row: columns }, target, change, scope);
  const row = [...triggered.row];
  const range = rowRange(relation, row.map(columnRef));
  const generated = new Projection(triggered.plan, scope);
  for (const position of generatedPositions(relation)) {
    const column = relation.columns[position];
    const value = coerceToColumn(resolveStoredExpression(column.generatedSql!, scope, range), column, scope);
    row[position] = generated.column(storedValue(value, column), column.name);
  }
  return { plan: generated.extendedPlan(), row };
}

/** Adds the tests of the views that have a check option. */
export function withViewChecks(
  input: Plan,
  row: readonly Column[],
  target: Target,
  scope: Scope,
): Pick<Modify, "input" | "viewChecks"> {
  const projection = new Projection(input, scope);
  const viewChecks = target
    .conditionsOf(row.map(columnRef))
    .filter(({ isChecked }) => isChecked)
    .map(({ view, test }) => ({ view, column: projection.column(test) }));
  return { input: projection.extendedPlan(), viewChecks };
}
