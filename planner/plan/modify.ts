// INSERT, UPDATE, DELETE and MERGE as one plan node. Other code reaches into it only through the functions here.
import type { Column, Expr } from "./expr.js";
import type { Plan } from "./plan.js";

export interface Modify {
  readonly kind: "Modify";
  readonly estimatedRows?: number;
  readonly input: Plan;
  /** What RETURNING's Project above may use. Empty without one. */
  readonly columns: readonly Column[];
}

/** The columns of `input` that it reads. */
export function modifyInputColumns(plan: Modify): readonly Column[] {
  return plan.columns;
}

/** Rewrites each expression that it evaluates itself. */
export function mapModifyExpressions(plan: Modify, _rewrite: (expr: Expr) => Expr): Modify {
  return plan;
}

/** Its line in EXPLAIN. */
export function describeModify(_plan: Modify): string {
  return "Modify";
}
