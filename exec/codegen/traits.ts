// What the code generator needs to know of an expression before it decides where and how often to evaluate it.
import type { ColumnId, Expr } from "../../planner/plan/expr.js";
import { freeColumns, operandsOf } from "../../planner/plan/walk.js";

export interface Traits {
  readonly columns: ReadonlySet<ColumnId>;
  /** The same columns always give the same result during a statement, and it has no subquery. */
  readonly repeatable: boolean;
  /** All of its operands are evaluated, always. */
  readonly unconditional: boolean;
}

const known = new WeakMap<Expr, Traits>();

export function traitsOf(expr: Expr): Traits {
  let traits = known.get(expr);
  if (!traits) known.set(expr, (traits = derive(expr)));
  return traits;
}

function derive(expr: Expr): Traits {
  const operands = operandsOf(expr).map(traitsOf);
  const bindsColumns = expr.kind === "Let" || expr.kind === "MapArray" || expr.kind === "Subquery";
  const isVolatile = "fn" in expr && expr.fn.volatility === "volatile";
  const isStraight = operands.length === 0 || expr.kind === "Call" || expr.kind === "Relabel";
  return {
    columns:
      bindsColumns || expr.kind === "Column"
        ? freeColumns(expr)
        : new Set(operands.flatMap(({ columns }) => [...columns])),
    repeatable: !isVolatile && expr.kind !== "Subquery" && operands.every(({ repeatable }) => repeatable),
    unconditional: isStraight && operands.every(({ unconditional }) => unconditional),
  };
}

export function withoutRelabels(expr: Expr): Expr {
  return expr.kind === "Relabel" ? withoutRelabels(expr.arg) : expr;
}
