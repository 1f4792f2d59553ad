// The values that RVL needs before there is a plan: a template's conditions, and the arguments of `spandrel.view`.
import type { Node } from "@pgsql/types";
import { unsupported } from "../../sql/core/errors.js";
import type { Value } from "../../sql/core/value.js";
import type { SqlArray } from "../../sql/types/array.js";
import { callSite } from "../expressions/evaluate.js";
import { startOf } from "../parser/nodes.js";
import type { ColumnId, Expr } from "../plan/expr.js";
import { resolveCondition } from "../resolver/expressions/expression.js";
import { Scope } from "../resolver/scope.js";

class NotConstant extends Error {}

/** AND if `decisive` is false, and OR if it is true. */
const junction = (values: readonly Value[], decisive: boolean): Value =>
  values.includes(decisive) ? decisive : values.includes(null) ? null : !decisive;

function evaluate(expr: Expr, scope: Scope, bound: ReadonlyMap<ColumnId, Value>): Value {
  const valueOf = (operand: Expr): Value => evaluate(operand, scope, bound);
  function apply({ fn }: Extract<Expr, { fn: unknown }>, args: readonly Expr[], values: Value[]): Value {
    if (fn.volatility !== "immutable" || fn.waits || fn.needsSession) throw new NotConstant();
    return fn.strict && values.includes(null)
      ? null
      : fn.bind(callSite(args, expr.type)).run.apply(scope.context.environment, values);
  }
  switch (expr.kind) {
    case "Constant":
      return expr.value;
    case "Column":
      return bound.get(expr.id)!;
    case "Relabel":
      return valueOf(expr.arg);
    case "Call":
      return apply(expr, expr.args, expr.args.map(valueOf));
    case "And":
    case "Or":
      return junction(expr.args.map(valueOf), expr.kind === "Or");
    case "Not": {
      const value = valueOf(expr.arg);
      return value === null ? null : !value;
    }
    case "IsNull":
      return valueOf(expr.arg) === null;
    case "Same": {
      const [left, right] = [valueOf(expr.left), valueOf(expr.right)];
      return left === null || right === null
        ? left === right
        : expr.left.type.ordering!.compare(left, right) === 0;
    }
    case "Coalesce":
      return expr.args.reduce<Value>((found, arg) => found ?? valueOf(arg), null);
    case "Case":
      return valueOf(expr.branches.find(({ when }) => valueOf(when))?.result ?? expr.otherwise);
    case "Let":
      return evaluate(expr.body, scope, new Map(bound).set(expr.column.id, valueOf(expr.value)));
    case "Quantified": {
      const [left, array] = [valueOf(expr.left), valueOf(expr.array) as SqlArray | null];
      const tests = array?.elements.map((element) => apply(expr, [expr.left, expr.left], [left, element]));
      return junction(tests ?? [null], expr.quantifier === "any");
    }
    default:
      throw new NotConstant();
  }
}

/** Undefined unless it is the same whenever the plan runs. */
export function constantValue(expr: Expr, scope: Scope): Value | undefined {
  try {
    return evaluate(expr, scope, new Map());
  } catch (error) {
    if (error instanceof NotConstant) return undefined;
    throw error;
  }
}

export function holds(condition: Node, { state }: Scope): boolean {
  const scope = Scope.root(state).in("check");
  const value = constantValue(resolveCondition(condition, "if", scope), scope);
  if (value === undefined)
    throw unsupported("a condition that depends on more than constants", { location: startOf(condition) });
  return value === true;
}
