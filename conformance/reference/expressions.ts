// The value of an expression for one row. A subquery is run again each time it is reached.
import type { Expr, Subquery } from "../../planner/plan/expr.js";
import { SqlError, SqlState, unreachable, unsupported } from "../../sql/core/errors.js";
import type { ScalarFunction } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import { makeArray, stackArrays, withElements, type SqlArray } from "../../sql/types/array.js";
import type { Evaluation } from "./evaluation.js";
import { relationOf } from "./operators.js";
import { areAllIdentical, isSame, tiedRuns, type Bindings } from "./relation.js";

export function valueOf(expr: Expr, bindings: Bindings, evaluation: Evaluation): Value {
  const value = (operand: Expr): Value => valueOf(operand, bindings, evaluation);
  switch (expr.kind) {
    case "Column":
      return bindings.get(expr.id);
    case "Constant":
      return expr.value;
    case "Parameter":
      throw unsupported("a parameter in the reference engine");
    case "Call": {
      const { run } = evaluation.implementation(expr, expr.fn, expr.args, expr.type);
      return call(expr.fn, run, expr.args.map(value), evaluation);
    }
    case "Relabel":
      return value(expr.arg);
    case "And":
      return decide(false, expr.args, value);
    case "Or":
      return decide(true, expr.args, value);
    case "Not": {
      const truth = value(expr.arg);
      return truth === null ? null : !truth;
    }
    case "IsNull":
      return value(expr.arg) === null;
    case "Same":
      return isSame(expr.left.type, value(expr.left), value(expr.right));
    case "Case":
      return value(expr.branches.find(({ when }) => value(when) === true)?.result ?? expr.otherwise);
    case "Coalesce":
      return expr.args.reduce<Value>((found, arg) => found ?? value(arg), null);
    case "Let":
      return valueOf(expr.body, bindings.with([expr.column], [value(expr.value)]), evaluation);
    case "MapArray": {
      const array = value(expr.array) as SqlArray | null;
      const map = (element: Value): Value =>
        valueOf(expr.body, bindings.with([expr.element], [element]), evaluation);
      return array && withElements(array, array.elements.map(map));
    }
    case "Quantified":
      return quantify(expr, value(expr.left), value(expr.array) as SqlArray | null, evaluation);
    case "Subquery":
      return subqueryValue(expr, bindings, evaluation);
    default:
      return unreachable(expr);
  }
}

export const holds = (condition: Expr | undefined, bindings: Bindings, evaluation: Evaluation): boolean =>
  !condition || valueOf(condition, bindings, evaluation) === true;

type Run = ReturnType<ScalarFunction["bind"]>["run"];

function call(fn: ScalarFunction, run: Run, args: Value[], evaluation: Evaluation): Value {
  if (fn.volatility === "volatile") evaluation.noteAmbiguity(`${fn.name} is volatile`);
  if (fn.strict && args.includes(null)) return null;
  const result = run.apply(evaluation.environment, args);
  return fn.waits ? finish(result as Task<Value>) : result;
}

/** Three-valued OR if `decisive` is true, and AND if it is false. */
function decide<Item>(decisive: boolean, items: readonly Item[], truthOf: (item: Item) => Value): Value {
  let result: Value = !decisive;
  for (const item of items) {
    const truth = truthOf(item);
    if (truth === decisive) return decisive;
    if (truth === null) result = null;
  }
  return result;
}

function quantify(
  expr: Extract<Expr, { kind: "Quantified" }>,
  left: Value,
  array: SqlArray | null,
  evaluation: Evaluation,
): Value {
  if (array === null) return null;
  const element: Expr = { kind: "Parameter", index: 0, type: expr.array.type.element!, typmod: -1 };
  const { run } = evaluation.implementation(expr, expr.fn, [expr.left, element], expr.type);
  return decide(expr.quantifier === "any", array.elements, (right) =>
    call(expr.fn, run, [left, right], evaluation),
  );
}

function subqueryValue(expr: Subquery, bindings: Bindings, evaluation: Evaluation): Value {
  const { columns, rows, ranks } = relationOf(expr.plan, bindings, evaluation);
  const values = rows.map((row) => valueOf(expr.value, bindings.with(columns, row), evaluation));
  switch (expr.mode) {
    case "exists":
      return rows.length > 0;
    case "any":
      return decide(true, values, (truth) => truth);
    case "scalar":
      if (rows.length <= 1) return values.at(0) ?? null;
      throw new SqlError(SqlState.cardinalityViolation, "more than one row returned by a subquery");
    case "array": {
      const elements = values.map((element) => [element]);
      if (!tiedRuns(elements, ranks).every(areAllIdentical))
        evaluation.noteAmbiguity("ARRAY of unordered rows");
      return expr.value.type.element ? stacked(values) : makeArray(values);
    }
  }
}

function stacked(arrays: readonly Value[]): SqlArray {
  const array = arrays.includes(null) ? undefined : stackArrays(arrays as SqlArray[]);
  if (!array)
    throw new SqlError(SqlState.arraySubscriptError, "cannot accumulate arrays of different shapes");
  return array;
}

/** Runs a function that only pauses to let others run, as a long pattern match does. */
export function finish<Result>(task: Task<Result>): Result {
  for (let step = task.next(); ; step = task.next()) {
    if (step.done) return step.value;
    if (step.value.promise) throw unsupported("a function that waits in the reference engine");
  }
}
