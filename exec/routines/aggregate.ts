// Aggregates from CREATE AGGREGATE. Their functions may run SQL and wait, which an aggregate's step may not,
// so the plan collects each group's rows and this folds them afterwards.
import type { Expr } from "../../planner/plan/expr.js";
import { constant, plain } from "../../planner/resolver/build.js";
import { finishCall } from "../../planner/resolver/expressions/calls.js";
import { UseTracker } from "../../planner/resolver/expressions/use-tracker.js";
import {
  bindCall,
  candidatesFor,
  matchesFor,
  noSuchFunction,
} from "../../planner/resolver/names/functions.js";
import { AGGREGATE_LANGUAGE, defineLanguage } from "../../planner/resolver/routines/user-functions.js";
import type { Scope } from "../../planner/resolver/scope.js";
import { newScope } from "../../planner/resolver/statement.js";
import { coerce } from "../../planner/resolver/typing/coerce.js";
import { bindPolymorphic, concreteType } from "../../planner/resolver/typing/polymorphic.js";
import type { FunctionDefinition, SupportFunction } from "../../sql/catalog/definitions.js";
import { schemaNameOf } from "../../sql/catalog/schemas.js";
import { inputTypesOf } from "../../sql/catalog/visibility.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row, Value } from "../../sql/core/value.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { SqlArray } from "../../sql/types/array.js";
import { unknown } from "../../sql/types/pseudo.js";
import { Evaluator } from "../codegen/evaluator.js";
import { Compiler } from "../compiler.js";
import { Run } from "../run.js";
import { resolveContextOf, statementOf, type StatementContext } from "../session.js";
import { PlanningConditions } from "./nested.js";

interface Steps {
  readonly conditions: PlanningConditions;
  readonly start: Evaluator;
  readonly transition: Evaluator;
  readonly isStrict: boolean;
  readonly final?: Evaluator;
}

const ROWS_BETWEEN_CLOCK_READINGS = 256;

function callOf(
  support: SupportFunction,
  types: readonly SqlType[],
  scope: Scope,
): { expr: Expr; isStrict: boolean } {
  const { catalog } = scope.context;
  const definition = "oid" in support ? catalog.expect("function", support.oid) : undefined;
  const name =
    "name" in support ? support.name : [schemaNameOf(catalog, definition!.parent)!, definition!.name];
  const written = {
    name,
    args: types.map((type, index): Expr => ({ kind: "Parameter", index, ...plain(type) })),
  };
  const matches = matchesFor(written, candidatesFor(written, scope));
  if (matches.length !== 1) throw noSuchFunction(written, matches.length > 1);
  const bound = bindCall(written, matches[0], scope);
  return { expr: finishCall({}, bound, new UseTracker(scope), scope), isStrict: bound.fn.strict };
}

function compileSteps(
  definition: FunctionDefinition,
  inputs: readonly SqlType[],
  context: StatementContext,
): Steps {
  const { stateType: declared, initial, transition, final, finalTakesInputs } = definition.aggregate!;
  const stateType = concreteType(declared, bindPolymorphic(inputTypesOf(definition), inputs)!);
  const scope = newScope(resolveContextOf(context));
  const compile = (expr: Expr): Evaluator => new Evaluator(new Compiler(false), [expr]);
  const step = callOf(transition, [stateType, ...inputs], scope);
  return {
    conditions: new PlanningConditions(context.session),
    start: compile(
      initial === undefined
        ? constant(stateType, null)
        : coerce(constant(unknown, initial), plain(stateType), "explicit", scope),
    ),
    transition: compile(step.expr),
    isStrict: step.isStrict,
    final: final && compile(callOf(final, [stateType, ...(finalTakesInputs ? inputs : [])], scope).expr),
  };
}

function* valueOf(
  evaluator: Evaluator,
  parameters: readonly Value[],
  context: StatementContext,
): Task<Value> {
  const run = new Run(parameters, context.environment, context.access);
  run.statement = context;
  return (yield* evaluator.evaluate(run))[0];
}

defineLanguage(AGGREGATE_LANGUAGE, (definition, { argTypes: [rowsType] }) => {
  const inputs = rowsType.element!.fields!.map(({ type }) => type);
  let compiled: Steps | undefined;
  return function* (environment, [rows]) {
    const context = statementOf(environment);
    if (!compiled?.conditions.holdFor(context.session)) compiled = compileSteps(definition, inputs, context);
    const { start, transition, isStrict, final } = compiled;
    let state = yield* valueOf(start, [], context);
    // A strict transition function skips rows with NULLs, and without an initial value starts from the first other row.
    let awaitsFirst = isStrict && state === null;
    for (const [index, row] of ((rows as SqlArray).elements as readonly Row[]).entries()) {
      if (index % ROWS_BETWEEN_CLOCK_READINGS === 0 && sliceIsOver()) yield* pause();
      if (isStrict && row.includes(null)) continue;
      state = awaitsFirst ? row[0] : yield* valueOf(transition, [state, ...row], context);
      awaitsFirst = false;
    }
    return [final ? yield* valueOf(final, [state, ...inputs.map(() => null)], context) : state];
  };
});
