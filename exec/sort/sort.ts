// The Sort operator. Its output is a selection over the rows that it holds.
import type { Column } from "../../planner/plan/expr.js";
import type { Plan, SortKey } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Compiler } from "../compiler.js";
import type { Operator } from "../run.js";
import type { OrderedColumn } from "./comparator.js";
import { sortedBatches } from "./external-sort.js";

export function orderedColumns(keys: readonly SortKey[], columns: readonly Column[]): OrderedColumn[] {
  const ordered = keys.map((key) => ({
    ...key,
    type: key.column.type,
    position: columns.findIndex(({ id }) => id === key.column.id),
  }));
  // A key that the input lacks is an outer reference, and the same for every row.
  return ordered.filter(({ position }) => position >= 0);
}

export function sortOperator(compiler: Compiler, plan: Extract<Plan, { kind: "Sort" }>): Operator {
  const columns = outputColumns(plan);
  const keys = orderedColumns(plan.keys, columns);
  const input = compiler.operator(plan.input);
  return (run) => sortedBatches(run, input(run), columns.length, keys);
}
