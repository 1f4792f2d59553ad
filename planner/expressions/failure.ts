// Whether evaluating an expression for rows that the query would not have reached can raise an error.
// SQL promises no order of evaluation, but people write `x <> 0 AND y / x > 1` and it works in PostgreSQL.
import type { ScalarFunction } from "../../sql/core/function.js";
import type { Expr } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import { expressionsOf, inputsOf, operandsOf } from "../plan/walk.js";

const LIKE_OPERATORS = new Set(["~~", "!~~", "~~*", "!~~*", "^@"]);

function isTotal(fn: ScalarFunction): boolean {
  if (fn.comparison || LIKE_OPERATORS.has(fn.operator ?? "")) return true;
  return fn.schema === "internal" && fn.name.startsWith("fixed_");
}

/** Certain: the expression can be evaluated before those that were meant to guard it. */
export function cannotFail(expr: Expr): boolean {
  if (expr.kind === "Subquery" || ("fn" in expr && !isTotal(expr.fn))) return false;
  return operandsOf(expr).every(cannotFail);
}

/** A guess: it has what people guard against, a division by a column or a cast from text. */
function tendsToFail(expr: Expr): boolean {
  if (expr.kind === "Call" && expr.args.at(-1)?.kind !== "Constant") {
    const { fn, args } = expr;
    if (fn.operator === "/" || fn.operator === "%") return true;
    if (fn.schema === "internal" && args[0]?.type.category === "S" && expr.type.category !== "S") return true;
  }
  return operandsOf(expr).some(tendsToFail);
}

export function planTendsToFail(plan: Plan): boolean {
  return expressionsOf(plan).some(tendsToFail) || inputsOf(plan).some(planTendsToFail);
}
