// CREATE AGGREGATE. An aggregate is a function whose body is a transition function and perhaps a final one.
import type { DefElem, DefineStmt, TypeName } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../planner/parser/nodes.js";
import { constant } from "../../planner/resolver/build.js";
import { candidatesFor, matchesFor, noSuchFunction } from "../../planner/resolver/names/functions.js";
import { userFunctionOf } from "../../planner/resolver/routines/user-functions.js";
import { newScope } from "../../planner/resolver/statement.js";
import { findPathway } from "../../planner/resolver/typing/pathways.js";
import { bindPolymorphic, concreteType, isPolymorphic } from "../../planner/resolver/typing/polymorphic.js";
import {
  type AggregateParts,
  type FunctionDefinition,
  type FunctionParameter,
  type SupportFunction,
} from "../../sql/catalog/definitions.js";
import { functionWithInputs, inputTypesOf } from "../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { AnyFunction } from "../../sql/core/function.js";
import { baseType, type SqlType } from "../../sql/core/type.js";
import type { Task } from "../../sql/tasks/task.js";
import { unknown } from "../../sql/types/pseudo.js";
import type { Ddl } from "./context.js";
import { resolveType } from "./expressions.js";
import { checkReplacement, claimFunctionSignature, declaredParameter, identityOf } from "./functions.js";
import { placeObject } from "./naming.js";
import { optionBoolean, optionsByName, optionText } from "./options.js";

/** These let PostgreSQL compute the same result faster. */
const TUNING_OPTIONS = /^(m?sspace|combinefunc|(de)?serialfunc|sortop|parallel|m?finalfunc_modify)$/;
const OPTIONS = /^(m?(sfunc|stype|initcond|finalfunc|finalfunc_extra)|minvfunc|basetype)$/;

const invalid = (message: string): SqlError => new SqlError(SqlState.invalidFunctionDefinition, message);

function nameIn(option: DefElem): TypeName {
  return fieldsOf(option.arg, "TypeName") ?? { names: [{ String: { sval: optionText(option) } }] };
}

function parametersOf(
  ddl: Ddl,
  { args, oldstyle }: DefineStmt,
  baseTypeOption: DefElem | undefined,
): FunctionParameter[] {
  if (oldstyle) {
    if (!baseTypeOption) throw invalid("aggregate input type must be specified");
    return optionText(baseTypeOption).toLowerCase() === "any"
      ? []
      : [{ mode: "in", type: resolveType(ddl, nameIn(baseTypeOption)).type }];
  }
  const [list, directCount] = args!;
  if (fieldsOf(directCount, "Integer")?.ival !== -1)
    throw unsupported("a user-defined ordered-set aggregate");
  return listOf(itemsOf(list), "FunctionParameter").map((node) => declaredParameter(ddl, node, []));
}

function findSupport(
  ddl: Ddl,
  option: DefElem,
  types: readonly SqlType[],
): { fn: AnyFunction; reference: SupportFunction; returns: SqlType } {
  const written = { name: namesOf(nameIn(option).names), args: types.map((type) => constant(type, null)) };
  const candidates = candidatesFor(written, newScope(ddl.scope));
  const exact = matchesFor(written, candidates);
  // A polymorphic argument says no more about the function than an untyped one does.
  const loosely = {
    ...written,
    args: types.map((type) => constant(isPolymorphic(type) ? unknown : type, null)),
  };
  const matches = exact.length > 0 ? exact : matchesFor(loosely, candidates);
  if (matches.length !== 1 || matches[0].fn.kind !== "scalar")
    throw noSuchFunction(written, matches.length > 1);
  const [{ fn, types: declared }] = matches;
  const definition = userFunctionOf(fn);
  if (definition?.isProcedure || definition?.aggregate) throw noSuchFunction(written);
  const bindings = types.some(isPolymorphic) ? undefined : bindPolymorphic(declared, types);
  return {
    fn,
    reference: definition ? { oid: definition.oid } : { name: written.name },
    returns: bindings ? concreteType(fn.returns, bindings) : fn.returns,
  };
}

/** The options of the moving form have the same names as the plain form's, after the prefix. */
function declaredParts(
  ddl: Ddl,
  options: ReadonlyMap<string, DefElem>,
  inputs: readonly SqlType[],
  prefix: "" | "m",
): { parts: AggregateParts; returns: SqlType } {
  const optional = (name: string): DefElem | undefined => options.get(prefix + name);
  function required(name: string): DefElem {
    const option = optional(name);
    if (!option) throw invalid(`aggregate ${prefix}${name} must be specified`);
    return option;
  }

  const stateType = resolveType(ddl, nameIn(required("stype"))).type;
  if (stateType.category === "P" && !(isPolymorphic(stateType) && inputs.some(isPolymorphic)))
    throw invalid(`aggregate transition data type cannot be ${stateType.displayName}`);
  const initial = optional("initcond") && optionText(required("initcond"));
  if (initial !== undefined && !isPolymorphic(stateType)) stateType.parse(initial, ddl.scope.environment);

  const transition = findTransition(ddl, required("sfunc"), stateType, inputs);
  const startsFromInput =
    inputs.length > 0 && findPathway(baseType(inputs[0]), stateType, "implicit")?.kind === "relabel";
  if (transition.fn.strict && initial === undefined && !startsFromInput)
    throw invalid(
      "must not omit initial value when transition function is strict and transition type is not compatible with input type",
    );
  const inverse = prefix ? findTransition(ddl, required("invfunc"), stateType, inputs) : undefined;
  if (inverse && inverse.fn.strict !== transition.fn.strict)
    throw invalid("strictness of aggregate's forward and inverse transition functions must match");

  const finalTakesInputs =
    optional("finalfunc_extra") !== undefined && optionBoolean(required("finalfunc_extra"));
  const final =
    optional("finalfunc") &&
    findSupport(ddl, required("finalfunc"), [stateType, ...(finalTakesInputs ? inputs : [])]);
  return {
    parts: {
      stateType,
      initial,
      transition: transition.reference,
      inverse: inverse?.reference,
      final: final?.reference,
      finalTakesInputs,
    },
    returns: final?.returns ?? stateType,
  };
}

function findTransition(
  ddl: Ddl,
  option: DefElem,
  stateType: SqlType,
  inputs: readonly SqlType[],
): ReturnType<typeof findSupport> {
  const transition = findSupport(ddl, option, [stateType, ...inputs]);
  if (transition.returns === stateType || isPolymorphic(stateType)) return transition;
  throw new SqlError(
    SqlState.datatypeMismatch,
    `return type of transition function ${transition.fn.name} is not ${stateType.displayName}`,
  );
}

export function* createAggregate(ddl: Ddl, statement: DefineStmt): Task<string> {
  if (statement.kind !== "OBJECT_AGGREGATE")
    throw unsupported(`CREATE ${statement.kind!.replace("OBJECT_", "").replace(/^TS/, "TEXT SEARCH ")}`);
  const place = yield* placeObject(ddl, namesOf(statement.defnames));
  const options = optionsByName(statement.definition);
  for (const name of options.keys()) {
    if (!OPTIONS.test(name) && !TUNING_OPTIONS.test(name)) throw unsupported(`aggregate attribute "${name}"`);
  }
  const parameters = parametersOf(ddl, statement, options.get("basetype"));
  const inputs = inputTypesOf({ parameters });
  const { parts, returns } = declaredParts(ddl, options, inputs, "");
  const moving = [...options.keys()].some((name) => /^m(stype|sfunc|invfunc)$/.test(name))
    ? declaredParts(ddl, options, inputs, "m")
    : undefined;
  if (moving && moving.returns !== returns)
    throw invalid(
      `moving-aggregate implementation returns type ${moving.returns.displayName}, but plain implementation returns type ${returns.displayName}`,
    );
  const supports = [parts, moving?.parts].flatMap((each) => [each?.transition, each?.inverse, each?.final]);

  const old = statement.replace
    ? functionWithInputs(ddl.catalog, place.parent, place.name, inputs)
    : undefined;
  const fn: FunctionDefinition = {
    kind: "function",
    ...place,
    ...(yield* identityOf(ddl, old)),
    parameters,
    returns,
    returnsSet: false,
    language: "internal",
    body: "aggregate_dummy",
    aggregate: { ...parts, moving: moving?.parts },
    dependencies: supports.flatMap((support) => (support && "oid" in support ? [support.oid] : [])),
    volatility: "stable",
    strict: false,
    parallel: "unsafe",
  };
  if (old) checkReplacement(ddl, old, fn);
  else claimFunctionSignature(ddl, fn);
  ddl.put(fn);
  return "CREATE AGGREGATE";
}
