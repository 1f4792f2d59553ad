// Rewrites that return the very same node when nothing in it changed, so that what is cached by identity stays valid.
import type { ColumnId, Expr, Subquery } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import { copyWith, mapExpressions, mapInputs, mapOperands, type Mapper } from "../plan/walk.js";
import { factsOf } from "./facts.js";

type Rewrite<T> = (node: T) => T;

function keepingIdentity<Whole, Part>(map: Mapper<Whole, Part>) {
  return (whole: Whole, rewrite: Rewrite<Part>): Whole => {
    let changed = false;
    return map(
      whole,
      (part) => {
        const rewritten = rewrite(part);
        changed ||= rewritten !== part;
        return rewritten;
      },
      (node, changes) => (changed ? copyWith(node, changes) : node),
    );
  };
}

export const rewriteOperands = keepingIdentity<Expr, Expr>(mapOperands);
export const rewriteInputs = keepingIdentity<Plan, Plan>(mapInputs);
export const rewriteExpressions = keepingIdentity<Plan, Expr>(mapExpressions);

/** Rewrites the plan of each subquery in an expression.  */
export function rewriteSubplans(expr: Expr, rewrite: (plan: Plan, subquery: Subquery) => Plan): Expr {
  if (!factsOf(expr).hasSubquery) return expr;
  const rewritten = rewriteOperands(expr, (operand) => rewriteSubplans(operand, rewrite));
  if (rewritten.kind !== "Subquery") return rewritten;
  const plan = rewrite(rewritten.plan, rewritten);
  return plan === rewritten.plan ? rewritten : { ...rewritten, plan };
}

/** Rewrites every plan directly below an operator: its inputs and its expressions' subqueries. */
export function rewriteChildren(plan: Plan, rewrite: Rewrite<Plan>): Plan {
  return rewriteExpressions(rewriteInputs(plan, rewrite), (expr) => rewriteSubplans(expr, rewrite));
}

export type Substitution = ReadonlyMap<ColumnId, Expr>;

/** Replaces references to columns, within subqueries too. */
export function substitute(expr: Expr, substitution: Substitution): Expr {
  if (expr.kind === "Column") return substitution.get(expr.id) ?? expr;
  const rewritten = rewriteOperands(expr, (operand) => substitute(operand, substitution));
  if (rewritten.kind !== "Subquery") return rewritten;
  const plan = substituteOuter(rewritten.plan, substitution);
  return plan === rewritten.plan ? rewritten : { ...rewritten, plan };
}

/** Replaces a plan's outer references. */
export function substituteOuter(plan: Plan, substitution: Substitution): Plan {
  const inputsDone = rewriteInputs(plan, (input) => substituteOuter(input, substitution));
  return rewriteExpressions(inputsDone, (expr) => substitute(expr, substitution));
}
