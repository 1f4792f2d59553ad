// Comparing, searching and rewriting resolved trees, their subqueries included.
import type { Node } from "@pgsql/types";
import { isDeepStrictEqual } from "node:util";
import { sameSyntax } from "../parser/nodes.js";
import type { ColumnId, Expr, Subquery } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import {
  expressionsOf,
  freeColumns,
  inputsOf,
  mapExpressions,
  mapInputs,
  mapOperands,
  operandsOf,
  outputColumns,
} from "../plan/walk.js";

/** Two subqueries are the same if their text is, which is easier to tell than whether their plans are. */
export const subquerySyntax = new WeakMap<Plan, Node>();

/** Whether two expressions are the same, apart from the ids of the columns that they define themselves. */
export function sameExpression(left: Expr, right: Expr, renamed?: Map<ColumnId, ColumnId>): boolean {
  if (left === right) return true;
  if (left.kind !== right.kind || left.type !== right.type || left.typmod !== right.typmod) return false;
  if (left.kind === "Column") return (renamed?.get(left.id) ?? left.id) === (right as typeof left).id;
  if (left.kind === "Let" || left.kind === "MapArray" || left.kind === "Subquery") {
    const theirs = definedColumns(right as typeof left);
    const names = (renamed ??= new Map());
    definedColumns(left).forEach((id, index) => names.set(id, theirs[index]));
  }
  return sameOperation(left, right) && sameExpressions(operandsOf(left), operandsOf(right), renamed);
}

export function sameExpressions(
  left: readonly Expr[],
  right: readonly Expr[],
  renamed?: Map<ColumnId, ColumnId>,
): boolean {
  return (
    left.length === right.length && left.every((expr, index) => sameExpression(expr, right[index], renamed))
  );
}

function definedColumns(expr: Extract<Expr, { kind: "Let" | "MapArray" | "Subquery" }>): ColumnId[] {
  if (expr.kind === "Subquery") return outputColumns(expr.plan).map(({ id }) => id);
  return [expr.kind === "Let" ? expr.column.id : expr.element.id];
}

/** Of two expressions of one kind. */
function sameOperation(left: Expr, right: Expr): boolean {
  switch (left.kind) {
    case "Constant":
      return isDeepStrictEqual(left.value, (right as typeof left).value);
    case "Parameter":
      return left.index === (right as typeof left).index;
    case "Call":
      return left.fn === (right as typeof left).fn;
    case "Quantified":
      return left.fn === (right as typeof left).fn && left.quantifier === (right as typeof left).quantifier;
    case "Subquery": {
      const { mode, plan } = right as Subquery;
      const syntax = subquerySyntax.get(left.plan);
      return left.mode === mode && syntax !== undefined && sameSyntax(syntax, subquerySyntax.get(plan));
    }
    default:
      return true;
  }
}

export function usesAny(
  expr: Expr,
  holders: readonly { readonly column: { readonly id: ColumnId } }[],
): boolean {
  if (holders.length === 0) return false;
  const free = freeColumns(expr);
  return holders.some(({ column }) => free.has(column.id));
}

export function isVolatile(expr: Expr): boolean {
  if (expr.kind === "Call" && expr.fn.volatility === "volatile") return true;
  return (expr.kind === "Subquery" && isVolatilePlan(expr.plan)) || operandsOf(expr).some(isVolatile);
}

export function isVolatilePlan(plan: Plan): boolean {
  if (plan.kind === "LockRows" || plan.kind === "Modify") return true;
  if (plan.kind === "FunctionScan" && plan.calls.some(({ fn }) => fn.volatility === "volatile")) return true;
  return expressionsOf(plan).some(isVolatile) || inputsOf(plan).some(isVolatilePlan);
}

/** Each is tried from the top down. What it replaces is not looked into. */
export interface Replacements {
  expression?(expr: Expr): Expr | undefined;
  plan?(plan: Plan): Plan | undefined;
}

export function replaceInExpression(expr: Expr, replacements: Replacements): Expr {
  const replaced = replacements.expression?.(expr);
  if (replaced) return replaced;
  const inner = expr.kind === "Subquery" ? { ...expr, plan: replaceInPlan(expr.plan, replacements) } : expr;
  return mapOperands(inner, (operand) => replaceInExpression(operand, replacements));
}

export function replaceInPlan(plan: Plan, replacements: Replacements): Plan {
  const replaced = replacements.plan?.(plan);
  if (replaced) return replaced;
  const inner = mapInputs(plan, (input) => replaceInPlan(input, replacements));
  return mapExpressions(inner, (expr) => replaceInExpression(expr, replacements));
}
