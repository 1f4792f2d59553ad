// PL/pgSQL as a language of functions and of DO blocks.
import { parseBody } from "../../../planner/parser/plpgsql/parse-body.js";
import type { Body, Heading } from "../../../planner/parser/plpgsql/syntax.js";
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { defineLanguage, outputParameters } from "../../../planner/resolver/routines/user-functions.js";
import { isRowType } from "../../../planner/resolver/typing/kinds.js";
import {
  bindPolymorphic,
  concreteType,
  isPolymorphic,
} from "../../../planner/resolver/typing/polymorphic.js";
import { resolveTypeName } from "../../../planner/resolver/names/types.js";
import { inputParameters, type FunctionDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { CallSite } from "../../../sql/core/function.js";
import type { Value } from "../../../sql/core/value.js";
import type { Task } from "../../../sql/tasks/task.js";
import { trigger, voidType } from "../../../sql/types/pseudo.js";
import { record } from "../../../sql/types/record.js";
import { statementOf, type ExecutionSession, type StatementContext } from "../../session.js";
import { addContext, enterRoutine } from "../nested.js";
import { Activation, initialTypes, type Routine } from "./activation.js";
import { compiledBody } from "./compile.js";
import { reportExtraCheck } from "./extra-checks.js";

import { placeOf } from "./messages.js";
import { outputsOf } from "./results.js";

/** What a trigger function sees in place of parameters. */
export const TRIGGER_VARIABLES = [
  "new",
  "old",
  "tg_name",
  "tg_when",
  "tg_level",
  "tg_op",
  "tg_relid",
  "tg_relname",
  "tg_table_name",
  "tg_table_schema",
  "tg_nargs",
  "tg_argv",
];

function resultKind(definition: FunctionDefinition): Heading["returns"] {
  if (outputParameters(definition).length > 0) return definition.returnsSet ? "setOfOutputs" : "outputs";
  if (definition.returnsSet) return "set";
  return definition.returns === voidType ? "void" : "value";
}

const bodies = new WeakMap<FunctionDefinition, Body>();

export function bodyOf(definition: FunctionDefinition): Body {
  if (!bodies.has(definition)) {
    const { name, parameters, returns } = definition;
    const names = parameters.map((parameter) => parameter.name ?? "");
    const variables =
      returns === trigger ? TRIGGER_VARIABLES : [...names, ...(isPolymorphic(returns) ? ["$0"] : [])];
    bodies.set(
      definition,
      parseBody(definition.body, {
        name,
        variables,
        parameterCount: names.length,
        returns: resultKind(definition),
        isProcedure: definition.isProcedure,
      }),
    );
  }
  return bodies.get(definition)!;
}

/** The SQL in a body is only parsed, since the tables that it names need not exist yet. */
export function checkPlpgsqlBody(
  definition: FunctionDefinition,
  context: ResolveContext,
  session: ExecutionSession,
): void {
  const { block, shadowed, scalarTargets } = bodyOf(definition);

  for (const name of shadowed)
    reportExtraCheck(
      session,
      "shadowed_variables",
      SqlState.duplicateAlias,
      `variable "${name}" shadows a previously defined variable`,
    );
  const holdsRow = new Map(definition.parameters.map(({ type }, slot) => [slot, isRowType(type)]));
  for (const { variable, type } of block.declarations) {
    const named = type.kind === "named" && resolveTypeName({ ...type.name, location: undefined }, context);
    holdsRow.set(variable.slot, named ? isRowType(named.type) : type.kind === "row" && !type.array);
  }
  const row = scalarTargets.find(({ slot }) => holdsRow.get(slot));
  if (row) throw new SqlError(SqlState.syntaxError, `"${row.name}" is not a scalar variable`);
}

const routines = new WeakMap<FunctionDefinition, { site: CallSite; routine: Routine }[]>();

/** Calls with the same types share their plans, whichever statement they are in. */
function routineFor(definition: FunctionDefinition, site: CallSite): Routine {
  const made = routines.get(definition) ?? [];
  const known = made.find(
    ({ site: { argTypes, returnType } }) =>
      returnType === site.returnType &&
      argTypes.length === site.argTypes.length &&
      argTypes.every((type, position) => type === site.argTypes[position]),
  );
  if (known) return known.routine;
  const routine = newRoutine(definition, site);
  routines.set(definition, [...made, { site: { ...site, constants: [] }, routine }]);
  return routine;
}

function newRoutine(definition: FunctionDefinition, { argTypes, returnType }: CallSite): Routine {
  const { name, oid, parameters, returns, volatility } = definition;
  const inputs = inputParameters(definition);
  const bindings = bindPolymorphic(
    inputs.map(({ type }) => type),
    argTypes,
  )!;
  const types = parameters.map(
    (parameter) => argTypes[inputs.indexOf(parameter)] ?? concreteType(parameter.type, bindings),
  );
  return {
    description: `${name}(${inputs.map(({ type }) => type.displayName).join()})`,
    oid,
    body: bodyOf(definition),
    isVolatile: volatility === "volatile",
    initialTypes: initialTypes([...types, ...(isPolymorphic(returns) ? [returnType] : [])]),
    returnType,
    isProcedure: definition.isProcedure,
    outputSlots: outputParameters(definition).map((parameter) => parameters.indexOf(parameter)),
  };
}

/** Gives RETURN's value, if there was one. */
export function* runRoutine(activation: Activation): Task<Value | undefined> {
  try {
    return yield* compiledBody(activation.routine.body)(activation);
  } catch (error) {
    if (error instanceof SqlError) error.fields.location = undefined;
    addContext(error, placeOf(activation));
    throw error;
  }
}

export const noReturn = (what: string): SqlError =>
  new SqlError(SqlState.functionExecutedNoReturnStatement, `control reached end of ${what} without RETURN`);

defineLanguage("plpgsql", (definition, site) => {
  if (definition.returns === trigger)
    throw new SqlError(SqlState.featureNotSupported, "trigger functions can only be called as triggers");
  const routine = routineFor(definition, site);
  const kind = resultKind(definition);
  const inputs = inputParameters(definition);
  const positions = routine.initialTypes
    .slice(0, -1)
    .map((_, slot) => inputs.indexOf(definition.parameters[slot]));
  const recordSlots = [...definition.parameters.keys()].filter(
    (slot) => definition.parameters[slot].type === record,
  );
  return function* (environment, args) {
    const values = positions.map((position) => args[position] ?? null);
    const activation = new Activation(
      routine,
      enterRoutine(statementOf(environment), definition.isProcedure && !definition.securityDefiner),
      values,
    );
    for (const slot of recordSlots) activation.isRecord[slot] = true;
    const value = yield* runRoutine(activation);
    if (definition.returnsSet) return activation.results;
    if (kind === "outputs") return [outputsOf(activation)];
    if (kind === "value" && value === undefined) throw noReturn("function");
    return [kind === "void" ? "" : value!];
  };
});

export function* runInlineBlock(text: string, caller: StatementContext): Task {
  const description = "inline_code_block";
  const body = parseBody(text, { name: description, variables: [], parameterCount: 0, returns: "void" });
  const routine = {
    description,
    oid: 0,
    body,
    isVolatile: true,
    isProcedure: true,
    initialTypes: initialTypes([]),
    returnType: voidType,
    outputSlots: [],
  };
  yield* runRoutine(new Activation(routine, enterRoutine(caller, true), []));
}
