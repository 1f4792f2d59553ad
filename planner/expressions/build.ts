// Constructors for the expressions that the resolver and the rules make.
import type { Comparison, ScalarFunction } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { orderingComparisons } from "../../sql/functions/for-planner.js";
import { bool } from "../../sql/types/boolean.js";
import type { Call, Constant, Expr } from "../plan/expr.js";

const BOOLEAN = { type: bool, typmod: -1 };

export const constant = (type: SqlType, value: Value, typmod = -1): Constant => ({
  kind: "Constant",
  type,
  typmod,
  value,
});

export const TRUE = constant(bool, true);
export const FALSE = constant(bool, false);

export const isConstant = (expr: Expr, value: Value): boolean =>
  expr.kind === "Constant" && expr.value === value;

export function call(
  fn: ScalarFunction,
  args: readonly Expr[],
  type: SqlType = fn.returns,
  typmod = -1,
): Call {
  return { kind: "Call", fn, args, type, typmod };
}

/** Both sides must share an ordering. */
export const compare = (left: Expr, comparison: Comparison, right: Expr): Call =>
  call(orderingComparisons[comparison], [left, right]);

export const relabel = (arg: Expr, type: SqlType): Expr =>
  arg.type === type ? arg : { kind: "Relabel", arg, type, typmod: -1 };

export const not = (arg: Expr): Expr => ({ kind: "Not", arg, ...BOOLEAN });
export const isNull = (arg: Expr): Expr => ({ kind: "IsNull", arg, ...BOOLEAN });
export const coalesce = (...args: Expr[]): Expr => ({
  kind: "Coalesce",
  args,
  type: args[0].type,
  typmod: -1,
});

export function and(args: readonly Expr[]): Expr {
  return args.length > 1 ? { kind: "And", args, ...BOOLEAN } : (args[0] ?? TRUE);
}

export function or(args: readonly Expr[]): Expr {
  return args.length > 1 ? { kind: "Or", args, ...BOOLEAN } : (args[0] ?? FALSE);
}

/** For the optional conditions of joins and scans. */
export const andIfAny = (args: readonly Expr[]): Expr | undefined =>
  args.length > 0 ? and(args) : undefined;

export function conjunctsOf(expr: Expr | undefined): readonly Expr[] {
  if (!expr || isConstant(expr, true)) return [];
  return expr.kind === "And" ? expr.args : [expr];
}
