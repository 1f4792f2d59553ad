// Aggregates from CREATE AGGREGATE. Their functions may run SQL and wait, which an aggregate's step may not,
// so the plan collects each group's rows and this folds them afterwards. A window's frame starts from the state
// of the one before it, where their rows overlap.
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
import {
  AGGREGATE_LANGUAGE,
  AggregateUse,
  defineLanguage,
} from "../../planner/resolver/routines/user-functions.js";
import type { Scope } from "../../planner/resolver/scope.js";
import { newScope } from "../../planner/resolver/statement.js";
import { coerce } from "../../planner/resolver/typing/coerce.js";
import { bindPolymorphic, concreteType } from "../../planner/resolver/typing/polymorphic.js";
import {
  type AggregateParts,
  type FunctionDefinition,
  type SupportFunction,
} from "../../sql/catalog/definitions.js";
import { schemaNameOf } from "../../sql/catalog/schemas.js";
import { inputTypesOf } from "../../sql/catalog/visibility.js";
import type { Environment } from "../../sql/core/environment.js";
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
  readonly inverse?: Evaluator;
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
  { stateType: declared, initial, transition, inverse, final, finalTakesInputs }: AggregateParts,
  inputs: readonly SqlType[],
  context: StatementContext,
): Steps {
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
    inverse: inverse && compile(callOf(inverse, [stateType, ...inputs], scope).expr),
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

/** The state after some rows. A strict transition function never sees those with NULLs. */
interface Folded {
  readonly rows: readonly Row[];
  readonly state: Value;
}

const NOTHING_FOLDED: Folded = { rows: [], state: null };

/** How many of the earlier frame's rows must go for the rest to begin this one. */
function rowsLeaving(earlier: readonly Row[], rows: readonly Row[], mayShift: boolean): number {
  const continues = (gone: number): boolean =>
    earlier.every(
      (row, index) => index < gone || row.every((value, part) => Object.is(value, rows[index - gone][part])),
    );
  for (
    let gone = Math.max(0, earlier.length - rows.length);
    gone < earlier.length && (mayShift || gone === 0);
    gone++
  )
    if (continues(gone)) return gone;
  return earlier.length;
}

/** As much of the earlier frame's work as serves this one. */
function* reusablePart(
  { inverse }: Steps,
  earlier: Folded,
  rows: readonly Row[],
  context: StatementContext,
): Task<Folded> {
  const gone = rowsLeaving(earlier.rows, rows, inverse !== undefined);
  if (gone === earlier.rows.length) return NOTHING_FOLDED;
  let { state } = earlier;
  for (const row of earlier.rows.slice(0, gone)) {
    state = yield* valueOf(inverse!, [state, ...row], context);
    if (state === null) return NOTHING_FOLDED;
  }
  return { rows: earlier.rows.slice(gone), state };
}

function* fold(
  { start, transition, isStrict }: Steps,
  done: Folded,
  rows: readonly Row[],
  context: StatementContext,
): Task<Folded> {
  let state = done.rows.length > 0 ? done.state : yield* valueOf(start, [], context);
  for (let index = done.rows.length; index < rows.length; index++) {
    if (index % ROWS_BETWEEN_CLOCK_READINGS === 0 && sliceIsOver()) yield* pause();
    // Without an initial value, a strict function starts from the first row.
    const isFirst = isStrict && index === 0 && state === null;
    state = isFirst ? rows[0][0] : yield* valueOf(transition, [state, ...rows[index]], context);
  }
  return { rows, state };
}

defineLanguage(AGGREGATE_LANGUAGE, (definition, { argTypes: [rowsType], constants: [, use] }) => {
  const inputs = rowsType.element!.fields!.map(({ type }) => type);
  const parts = (use === AggregateUse.movingWindow && definition.aggregate!.moving) || definition.aggregate!;
  const latestFrames = new WeakMap<Environment, Folded>();
  let compiled: Steps | undefined;
  return function* (environment, [collected]) {
    const context = statementOf(environment);
    if (!compiled?.conditions.holdFor(context.session))
      compiled = compileSteps(definition, parts, inputs, context);
    const steps = compiled;
    const all = (collected as SqlArray).elements as readonly Row[];
    const rows = steps.isStrict ? all.filter((row) => !row.includes(null)) : all;
    const reused = yield* reusablePart(steps, latestFrames.get(environment) ?? NOTHING_FOLDED, rows, context);
    const folded = yield* fold(steps, reused, rows, context);
    if (use !== AggregateUse.group) latestFrames.set(environment, folded);
    return [
      steps.final
        ? yield* valueOf(steps.final, [folded.state, ...inputs.map(() => null)], context)
        : folded.state,
    ];
  };
});
