// Joins, by trying every pair of rows.
import type { Apply, Join } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Row } from "../../sql/core/value.js";
import type { Evaluation } from "./evaluation.js";
import { holds } from "./expressions.js";
import { relationOf } from "./operators.js";
import { nullsFor, type Bindings, type Relation } from "./relation.js";

export function joined(
  plan: Join,
  left: Relation,
  right: Relation,
  outer: Bindings,
  evaluation: Evaluation,
): Relation {
  const { type, condition } = plan;
  if (plan.keys.length > 0 || !["inner", "left", "right", "full"].includes(type))
    throw new Error("the resolver gives only plain joins, and no keys");
  evaluation.step(left.rows.length * right.rows.length);
  const rows: Row[] = [];
  const unmatched = new Set(right.rows.keys());
  for (const leftRow of left.rows) {
    const bindings = outer.with(left.columns, leftRow);
    const before = rows.length;
    for (const [index, rightRow] of right.rows.entries()) {
      if (!holds(condition, bindings.with(right.columns, rightRow), evaluation)) continue;
      rows.push([...leftRow, ...rightRow]);
      unmatched.delete(index);
    }
    if (rows.length === before && (type === "left" || type === "full"))
      rows.push([...leftRow, ...nullsFor(right.columns)]);
  }
  if (type === "right" || type === "full")
    for (const index of unmatched) rows.push([...nullsFor(left.columns), ...right.rows[index]]);
  return { columns: [...left.columns, ...right.columns], rows };
}

export function applied(plan: Apply, input: Relation, outer: Bindings, evaluation: Evaluation): Relation {
  if (plan.type !== "inner" && plan.type !== "left")
    throw new Error(`the resolver gives no ${plan.type} Apply`);
  const mapped = outputColumns(plan.map);
  const expansions = input.rows.map((row) => {
    const matches = relationOf(plan.map, outer.with(input.columns, row), evaluation).rows;
    if (matches.length === 0 && plan.type === "left") return [[...row, ...nullsFor(mapped)]];
    return matches.map((match) => [...row, ...match]);
  });
  // A function in the select list is expanded after its query's ORDER BY.
  const isAfterSort = plan.input.kind === "Sort" && plan.map.kind === "FunctionScan";
  const ranks = isAfterSort
    ? expansions.flatMap((rows, index) => rows.map(() => input.ranks![index]))
    : undefined;
  return { columns: [...input.columns, ...mapped], rows: expansions.flat(), ranks };
}
