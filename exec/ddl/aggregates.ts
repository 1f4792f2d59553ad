// CREATE AGGREGATE. An aggregate is a function whose body is a transition function and perhaps a final one.
import type { DefElem, DefineStmt, TypeName } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../planner/parser/nodes.js";
import { constant } from "../../planner/resolver/build.js";
import { candidatesFor, matchesFor, noSuchFunction } from "../../planner/resolver/names/functions.js";
import { userFunctionOf } from "../../planner/resolver/routines/user-functions.js";
import { newScope } from "../../planner/resolver/statement.js";
import { findPathway } from "../../planner/resolver/typing/pathways.js";
import { bindPolymorphic, concreteType, isPolymorphic } from "../../planner/resolver/typing/polymorphic.js";
import type {
  FunctionDefinition,
  FunctionParameter,
  SupportFunction,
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
const TUNING_OPTIONS =
  /^(m(sfunc|invfunc|stype|sspace|finalfunc\w*|initcond)|sspace|combinefunc|(de)?serialfunc|sortop|parallel|finalfunc_modify)$/;
const OPTIONS = /^(sfunc|stype|initcond|finalfunc|finalfunc_extra|basetype)$/;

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

export function* createAggregate(ddl: Ddl, statement: DefineStmt): Task<string> {
  if (statement.kind !== "OBJECT_AGGREGATE")
    throw unsupported(`CREATE ${statement.kind!.replace("OBJECT_", "").replace(/^TS/, "TEXT SEARCH ")}`);
  const place = yield* placeObject(ddl, namesOf(statement.defnames));
  const options = optionsByName(statement.definition);
  for (const name of options.keys()) {
    if (!OPTIONS.test(name) && !TUNING_OPTIONS.test(name)) throw unsupported(`aggregate attribute "${name}"`);
  }
  for (const name of ["stype", "sfunc"])
    if (!options.has(name)) throw invalid(`aggregate ${name} must be specified`);
  const parameters = parametersOf(ddl, statement, options.get("basetype"));
  const inputs = inputTypesOf({ parameters });
  const stateType = resolveType(ddl, nameIn(options.get("stype")!)).type;
  if (stateType.category === "P" && !(isPolymorphic(stateType) && inputs.some(isPolymorphic))) {
    throw invalid(`aggregate transition data type cannot be ${stateType.displayName}`);
  }

  const initial = options.get("initcond") && optionText(options.get("initcond")!);
  if (initial !== undefined && !isPolymorphic(stateType)) stateType.parse(initial, ddl.scope.environment);
  const transition = findSupport(ddl, options.get("sfunc")!, [stateType, ...inputs]);
  if (transition.returns !== stateType && !isPolymorphic(stateType)) {
    throw new SqlError(
      SqlState.datatypeMismatch,
      `return type of transition function ${transition.fn.name} is not ${stateType.displayName}`,
    );
  }
  const startsFromInput =
    inputs.length > 0 && findPathway(baseType(inputs[0]), stateType, "implicit")?.kind === "relabel";
  if (transition.fn.strict && initial === undefined && !startsFromInput) {
    throw invalid(
      "must not omit initial value when transition function is strict and transition type is not compatible with input type",
    );
  }
  const finalTakesInputs = options.has("finalfunc_extra") && optionBoolean(options.get("finalfunc_extra")!);
  const final =
    options.get("finalfunc") &&
    findSupport(ddl, options.get("finalfunc")!, [stateType, ...(finalTakesInputs ? inputs : [])]);

  const old = statement.replace
    ? functionWithInputs(ddl.catalog, place.parent, place.name, inputs)
    : undefined;
  const fn: FunctionDefinition = {
    kind: "function",
    ...place,
    ...(yield* identityOf(ddl, old)),
    parameters,
    returns: final?.returns ?? stateType,
    returnsSet: false,
    language: "internal",
    body: "aggregate_dummy",
    aggregate: {
      stateType,
      initial,
      transition: transition.reference,
      final: final?.reference,
      finalTakesInputs,
    },
    dependencies: [transition, final].flatMap((support) =>
      support && "oid" in support.reference ? [support.reference.oid] : [],
    ),
    volatility: "stable",
    strict: false,
    parallel: "unsafe",
  };
  if (old) checkReplacement(ddl, old, fn);
  else claimFunctionSignature(ddl, fn);
  ddl.put(fn);
  return "CREATE AGGREGATE";
}
