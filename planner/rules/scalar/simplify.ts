// Simplifies one node of an expression whose operands are already simple.
import type { SqlArray } from "../../../sql/arrays/value.js";
import type { Environment } from "../../../sql/core/environment.js";
import type { Value } from "../../../sql/core/value.js";
import { call, constant, FALSE, isConstant, relabel, TRUE } from "../../expressions/build.js";
import { tryCall } from "../../expressions/evaluate.js";
import { isInlinable } from "../../expressions/facts.js";
import { convertedValue, withoutRelabel } from "../../expressions/match.js";
import { rewriteOperands, substitute } from "../../expressions/traverse.js";
import type { Call, Constant, Expr, Subquery } from "../../plan/expr.js";
import { isPassThrough, outputIds } from "../../properties/columns.js";
import type { RuleContext } from "../rule.js";
import { factorOr, orAsList, pushNot, simplifyConnective } from "./boolean.js";
import { lowerExtract, lowerDateComparison } from "./lower-dates.js";
import { lowerNumeric } from "./lower-numeric.js";

type ExprOf<Kind> = Extract<Expr, { kind: Kind }>;

/** Cached plans are bounded by the size of their texts, so none may hold a value that is far larger. */
const MAX_FOLDED_GROWTH = 65_536;

function lengthOf(value: Value): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length;
  return (value as Partial<SqlArray> | null)?.elements?.length ?? 1;
}

function isMuchLarger(value: Value, args: readonly Constant[]): boolean {
  return lengthOf(value) > args.reduce((sum, arg) => sum + 2 * lengthOf(arg.value), MAX_FOLDED_GROWTH);
}

/** Stable functions are left alone, since a plan outlives the statement that it was made for. */
function foldCall(expr: Call, environment: Environment): Expr | undefined {
  if (expr.fn.strict && expr.args.some((arg) => isConstant(arg, null))) return constant(expr.type, null);
  if (expr.fn.volatility !== "immutable") return undefined;
  if (!expr.args.every((arg): arg is Constant => arg.kind === "Constant")) return undefined;
  const value = tryCall(
    expr,
    expr.args.map((arg) => arg.value),
    environment,
  );
  return value === undefined || isMuchLarger(value, expr.args) ? undefined : constant(expr.type, value);
}

function simplifyCase(expr: ExprOf<"Case">): Expr | undefined {
  if (!expr.branches.some(({ when }) => when.kind === "Constant")) return undefined;
  const taken = expr.branches.findIndex(({ when }) => isConstant(when, true));
  const otherwise = taken < 0 ? expr.otherwise : expr.branches[taken].result;
  const reachable = taken < 0 ? expr.branches : expr.branches.slice(0, taken);
  const branches = reachable.filter(({ when }) => when.kind !== "Constant");
  return branches.length === 0 ? relabel(otherwise, expr.type) : { ...expr, branches, otherwise };
}

function simplifyCoalesce(expr: ExprOf<"Coalesce">): Expr | undefined {
  const candidates = expr.args.filter((arg) => !isConstant(arg, null));
  const last = candidates.findIndex((arg) => arg.kind === "Constant");
  const args = last < 0 ? candidates : candidates.slice(0, last + 1);
  if (args.length <= 1) return relabel(args[0] ?? constant(expr.type, null), expr.type);
  return args.length < expr.args.length ? { ...expr, args } : undefined;
}

function simplifyQuantified(expr: ExprOf<"Quantified">): Expr | undefined {
  const { fn, array } = expr;
  const left = fn.comparison ? withoutRelabel(expr.left) : expr.left;
  if (left !== expr.left) return { ...expr, left };
  if (array.kind !== "Constant" || array.value === null || !array.type.element) return undefined;
  const { elements } = array.value as SqlArray;
  return elements.length === 1
    ? call(fn, [left, constant(array.type.element, elements[0])], expr.type)
    : undefined;
}

/** Leaves out of a subquery's plan what its mode does not look at, and takes its last Project into `value`. */
function simplifySubquery(expr: Subquery): Expr | undefined {
  const { mode, plan, value } = expr;
  if (plan.kind === "Sort" && (mode === "exists" || mode === "any")) return { ...expr, plan: plan.input };
  if (mode === "exists") {
    if (value.kind !== "Constant") return { ...expr, value: TRUE };
    const keepsARow =
      plan.kind === "Limit" &&
      !plan.offset &&
      plan.count?.kind === "Constant" &&
      Number(plan.count.value) > 0;
    if (keepsARow || plan.kind === "Project" || plan.kind === "Distinct")
      return { ...expr, plan: plan.input };
    return undefined;
  }
  if (plan.kind === "Project" && plan.assignments.every((each) => isInlinable(each.value))) {
    const computed = plan.assignments.filter((each) => !isPassThrough(each));
    const substitution = new Map(computed.map((each) => [each.column.id, each.value]));
    return { ...expr, plan: plan.input, value: substitute(value, substitution) };
  }
  const isBare = plan.kind === "Values" && plan.rows.length === 1 && outputIds(plan).size === 0;
  return mode === "scalar" && isBare && isInlinable(value) ? relabel(value, expr.type) : undefined;
}

function simplifyForm(expr: Expr, environment: Environment): Expr | undefined {
  switch (expr.kind) {
    case "Call": {
      const bare = expr.fn.comparison ? rewriteOperands(expr, withoutRelabel) : expr;
      return bare === expr ? foldCall(expr, environment) : bare;
    }
    case "Relabel":
      if (expr.arg.kind === "Constant") return constant(expr.type, expr.arg.value);
      if (expr.arg.kind === "Relabel") return relabel(expr.arg.arg, expr.type);
      return expr.arg.type === expr.type ? expr.arg : undefined;
    case "And":
    case "Or":
      return simplifyConnective(expr);
    case "Not":
      return pushNot(expr.arg);
    case "IsNull": {
      if (expr.arg.kind === "Constant") return expr.arg.value === null ? TRUE : FALSE;
      const arg = convertedValue(expr.arg);
      return arg && { ...expr, arg };
    }
    case "Case":
      return simplifyCase(expr);
    case "Coalesce":
      return simplifyCoalesce(expr);
    case "Let": {
      const isTrivial = ["Column", "Constant", "Parameter"].includes(expr.value.kind);
      return isTrivial ? substitute(expr.body, new Map([[expr.column.id, expr.value]])) : undefined;
    }
    case "Quantified":
      return simplifyQuantified(expr);
    case "Subquery":
      return simplifySubquery(expr);
    default:
      return undefined;
  }
}

export function simplifyNode(expr: Expr, context: RuleContext): Expr | undefined {
  return (
    context.attempt("SimplifyExpression", () => simplifyForm(expr, context.environment)) ??
    context.attempt("FactorOr", () => (expr.kind === "Or" ? factorOr(expr) : undefined)) ??
    context.attempt("OrAsList", () => (expr.kind === "Or" ? orAsList(expr) : undefined)) ??
    context.attempt("LowerNumeric", () => lowerNumeric(expr)) ??
    context.attempt("LowerExtract", () => lowerExtract(expr)) ??
    context.attempt("LowerDateComparison", () => lowerDateComparison(expr))
  );
}
