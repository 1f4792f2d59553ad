// A barrier hides rows: those that a policy or a security_barrier view filters out below it. A predicate that
// crossed it would see them, and could give them away by an error or a side effect, unless it is leakproof.
import { fixedRescale, fixedToNumeric } from "../../../sql/types/fixed.js";
import { conjunctsOf } from "../../expressions/build.js";
import { factsOf, isVolatile } from "../../expressions/facts.js";
import { rewriteInputs } from "../../expressions/traverse.js";
import type { Expr } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { expressionsOf, freeColumns, inputsOf, operandsOf } from "../../plan/walk.js";
import { filter, partition, type PlanOf } from "../../properties/columns.js";
import { rule } from "../rule.js";

const isBarrier = (plan: Plan): plan is PlanOf<"Limit"> & { isBarrier: true } =>
  plan.kind === "Limit" && plan.isBarrier === true;

/** It does nothing with a column's value but compare it. */
function isLeakproof(expr: Expr): boolean {
  if (freeColumns(expr).size === 0) return true;
  if (expr.kind === "Subquery" || expr.kind === "Let" || expr.kind === "MapArray") return false;
  const isHarmless =
    !("fn" in expr) ||
    expr.fn.comparison !== undefined ||
    expr.fn === fixedToNumeric ||
    expr.fn === fixedRescale;
  return isHarmless && operandsOf(expr).every(isLeakproof);
}

export const pushFilterThroughBarrier = rule({
  name: "PushFilterThroughBarrier",
  on: ["Filter"],
  apply({ input, predicate }) {
    if (!isBarrier(input)) return undefined;
    const [pushed, kept] = partition(
      conjunctsOf(predicate),
      (conjunct) => !isVolatile(conjunct) && isLeakproof(conjunct),
    );
    return pushed.length > 0 ? filter({ ...input, input: filter(input.input, pushed) }, kept) : undefined;
  },
});

/** Whether anything from here down to the next barriers has a condition that may move and could leak. */
function hasLeakyCondition(plan: Plan): boolean {
  if (isBarrier(plan)) return false;
  const conditions =
    plan.kind === "Filter" || plan.kind === "Join" ? expressionsOf(plan).flatMap(conjunctsOf) : [];
  return conditions.some((condition) => !isLeakproof(condition)) || inputsOf(plan).some(hasLeakyCondition);
}

/** Rows that a join removes reach whatever is moved below that join, such as a partial aggregate. */
function onlyFiltersOneTable(plan: Plan): boolean {
  const inputs = inputsOf(plan);
  return (
    inputs.length <= 1 &&
    !expressionsOf(plan).some((expr) => factsOf(expr).hasSubquery) &&
    inputs.every(onlyFiltersOneTable)
  );
}

/** Most queries only compare columns. Without the barriers, their joins and limits can use the tables' keys. */
export function removeNeedlessBarriers(plan: Plan, isLeaky = hasLeakyCondition(plan)): Plan {
  if (!isBarrier(plan)) return rewriteInputs(plan, (input) => removeNeedlessBarriers(input, isLeaky));
  if (!isLeaky && onlyFiltersOneTable(plan.input)) return removeNeedlessBarriers(plan.input);
  return rewriteInputs(plan, (input) => removeNeedlessBarriers(input));
}
