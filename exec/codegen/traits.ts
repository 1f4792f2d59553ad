// What the code generator asks of an expression, beyond the planner's `factsOf`.
import type { Expr } from "../../planner/plan/expr.js";
import { operandsOf } from "../../planner/plan/walk.js";

export function mayWait(expr: Expr): boolean {
  return (
    ("fn" in expr && expr.fn.waits === true) || expr.kind === "Subquery" || operandsOf(expr).some(mayWait)
  );
}

/** Whether all of its operands are evaluated, always. */
export function isUnconditional(expr: Expr): boolean {
  const operands = operandsOf(expr);
  return (
    (operands.length === 0 || expr.kind === "Call" || expr.kind === "Relabel") &&
    operands.every(isUnconditional)
  );
}

/** The expression that has the same value, whatever its type. */
export function withoutRelabels(expr: Expr): Expr {
  return expr.kind === "Relabel" ? withoutRelabels(expr.arg) : expr;
}
