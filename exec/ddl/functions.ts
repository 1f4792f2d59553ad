// CREATE and ALTER for functions and procedures.
import type {
  AlterFunctionStmt,
  CreateFunctionStmt,
  DefElem,
  FunctionParameter as ParameterNode,
  Node,
  VariableSetStmt,
} from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../planner/parser/nodes.js";
import { RVL_LANGUAGE } from "../../planner/parser/rvl/syntax.js";
import { builtInLanguage, requireBuiltIn } from "../../sql/access/built-ins.js";
import {
  inputParameters,
  type FunctionDefinition,
  type FunctionParameter,
  type NamedValues,
} from "../../sql/catalog/definitions.js";
import {
  formatType,
  functionSignature,
  functionWithInputs,
  inputTypesOf,
  kindName,
} from "../../sql/catalog/visibility.js";
import { isPolymorphic } from "../../planner/resolver/typing/polymorphic.js";
import { isBundle, PROTO_LANGUAGE } from "../../sql/catalog/proto-bundles.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Task } from "../../sql/tasks/task.js";
import { voidType } from "../../sql/types/pseudo.js";
import { record } from "../../sql/types/record.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import type { Ddl } from "./context.js";
import { changedSettings } from "./databases.js";
import { resolveType, storeExpression } from "./expressions.js";
import { checkBody } from "./function-body.js";
import { objectTypeName, requireObject } from "./lookup.js";
import { placeObject } from "./naming.js";
import { optionBoolean, optionsByName, optionText } from "./options.js";
import { defineBundle } from "./types/proto-bundles.js";

const invalidDefinition = (message: string, hint?: string): SqlError =>
  new SqlError(SqlState.invalidFunctionDefinition, message, { hint });

const MODES = new Map<ParameterNode["mode"], FunctionParameter["mode"]>([
  ["FUNC_PARAM_OUT", "out"],
  ["FUNC_PARAM_INOUT", "inout"],
  ["FUNC_PARAM_VARIADIC", "variadic"],
  ["FUNC_PARAM_TABLE", "table"],
]);

const outputParameters = (parameters: readonly FunctionParameter[]): FunctionParameter[] =>
  parameters.filter(({ mode }) => mode !== "in" && mode !== "variadic");

export function declaredParameter(ddl: Ddl, node: ParameterNode, dependencies: number[]): FunctionParameter {
  const { name, argType, defexpr } = node;
  if (argType!.setof) throw invalidDefinition("functions cannot accept set arguments");
  const { type } = resolveType(ddl, argType!);
  const mode = MODES.get(node.mode) ?? "in";
  if (mode === "variadic" && !type.element && !/^any(\w*array)?$/.test(type.name))
    throw invalidDefinition("VARIADIC parameter must be an array");
  if (defexpr && (mode === "out" || mode === "table"))
    throw invalidDefinition("only input parameters can have default values");
  const target = isPolymorphic(type) ? undefined : { name: name ?? "", type, typmod: -1 };
  const stored = defexpr && storeExpression(ddl, defexpr, "default", undefined, target);
  dependencies.push(...(stored?.dependencies ?? []));
  return { name, mode, type, defaultSql: stored?.sql };
}

function checkParameters(parameters: readonly FunctionParameter[]): void {
  const inputs = inputParameters({ parameters });
  for (const group of [inputs, outputParameters(parameters)]) {
    const names = group.flatMap(({ name }) => name ?? []);
    const repeated = names.find((name, position) => names.indexOf(name) !== position);
    if (repeated !== undefined) throw invalidDefinition(`parameter name "${repeated}" used more than once`);
  }
  for (const [position, { mode, defaultSql }] of inputs.slice(0, -1).entries()) {
    if (mode === "variadic") throw invalidDefinition("VARIADIC parameter must be the last input parameter");
    if (defaultSql && !inputs[position + 1].defaultSql)
      throw invalidDefinition("input parameters after one with a default value must also have defaults");
  }
}

/** CALL passes output parameters too, so they may follow neither a variadic parameter nor a default. */
function checkProcedureParameters(parameters: readonly FunctionParameter[]): void {
  const firstOptional = parameters.findIndex(({ mode, defaultSql }) => mode === "variadic" || defaultSql);
  if (firstOptional >= 0 && parameters.slice(firstOptional).some(({ mode }) => mode === "out"))
    throw invalidDefinition(
      "procedure OUT parameters cannot appear after a VARIADIC one or one with a default value",
    );
}

function returnType(
  ddl: Ddl,
  { returnType: name, is_procedure }: CreateFunctionStmt,
  parameters: readonly FunctionParameter[],
): SqlType {
  const outputs = outputParameters(parameters);
  const ofProcedure = outputs.length > 0 ? record : voidType;
  const implied = is_procedure ? ofProcedure : outputs.length > 1 ? record : outputs.at(0)?.type;
  const type = name ? resolveType(ddl, name).type : implied;
  if (!type) throw invalidDefinition("function result type must be specified");
  if (implied && implied !== type)
    throw invalidDefinition(
      `function result type must be ${formatType(ddl.scope, implied)} because of OUT parameters`,
    );
  const family = (candidate: SqlType): string | false =>
    isPolymorphic(candidate) && (candidate.name.startsWith("anycompatible") ? "common" : "same");
  for (const result of [type, ...outputs.map((output) => output.type)]) {
    const isRange = (candidate: SqlType): boolean => candidate.name.endsWith("range");
    const decides = (input: SqlType): boolean =>
      family(input) === family(result) && (isRange(input) || !isRange(result));
    if (family(result) && !inputTypesOf({ parameters }).some(decides))
      throw invalidDefinition("cannot determine result data type");
  }
  return type;
}

type Traits = Pick<
  FunctionDefinition,
  | "volatility"
  | "strict"
  | "parallel"
  | "securityDefiner"
  | "isProcedure"
  | "returnsSet"
  | "cost"
  | "rows"
  | "leakproof"
>;

function estimate(options: ReadonlyMap<string, DefElem>, name: "cost" | "rows"): number | undefined {
  const value = options.get(name) && Math.fround(Number(optionText(options.get(name)!)));
  if (value !== undefined && !(value > 0)) throw invalidParameter(`${name.toUpperCase()} must be positive`);
  return value;
}

function withTraits(ddl: Ddl, traits: Traits, options: ReadonlyMap<string, DefElem>): Traits {
  if (traits.isProcedure && [...options.keys()].some((name) => !/^(language|as|security)$/.test(name)))
    throw invalidDefinition("invalid attribute in procedure definition");
  for (const name of ["support", "window", "transform"]) {
    if (options.has(name)) throw unsupported(`${name.toUpperCase()} in a function's definition`);
  }
  const given = (name: string): string | undefined => options.get(name) && optionText(options.get(name)!);
  const parallel = given("parallel") ?? traits.parallel;
  if (parallel !== "safe" && parallel !== "restricted" && parallel !== "unsafe")
    throw new SqlError(SqlState.syntaxError, 'parameter "parallel" must be SAFE, RESTRICTED, or UNSAFE');
  const volatility = (given("volatility") as Traits["volatility"] | undefined) ?? traits.volatility;
  const flag = (name: string): boolean | undefined => options.get(name) && optionBoolean(options.get(name)!);
  if (flag("leakproof") && !ddl.authority.superuser)
    throw new SqlError(SqlState.insufficientPrivilege, "only superuser can define a leakproof function");
  if (options.has("rows") && !traits.returnsSet)
    throw invalidParameter("ROWS is not applicable when function does not return a set");
  const securityDefiner = flag("security") ?? traits.securityDefiner;
  return {
    ...traits,
    volatility,
    parallel,
    strict: flag("strict") ?? traits.strict,
    securityDefiner,
    leakproof: flag("leakproof") ?? traits.leakproof,
    cost: estimate(options, "cost") ?? traits.cost,
    rows: estimate(options, "rows") ?? traits.rows,
  };
}

function languageOf({ sql_body }: CreateFunctionStmt, options: ReadonlyMap<string, DefElem>): string {
  if (!options.has("language") && !sql_body) throw invalidDefinition("no language specified");
  const language = options.has("language") ? optionText(options.get("language")!) : "sql";
  if (sql_body && language !== "sql")
    throw invalidDefinition("inline SQL function body only valid for language SQL");
  if (["sql", "plpgsql", RVL_LANGUAGE, PROTO_LANGUAGE].includes(language)) return language;
  if (/^(c|internal)$/.test(language)) throw unsupported(`a function in language ${language}`);
  throw new SqlError(SqlState.undefinedObject, `language "${language}" does not exist`);
}

function bodyOf(
  ddl: Ddl,
  { sql_body: body }: CreateFunctionStmt,
  text: DefElem | undefined,
): Pick<FunctionDefinition, "body" | "bodyForm"> {
  if (Boolean(body) === Boolean(text))
    throw invalidDefinition(body ? "duplicate function body specified" : "no function body specified");
  const value = fieldsOf(body, "ReturnStmt")?.returnval;
  if (value) return { body: `SELECT ${ddl.source.expression(value)}`, bodyForm: "return" };
  if (body) return { body: ddl.source.atomicBody(), bodyForm: "atomic" };
  const texts = namesOf(itemsOf(text!.arg));
  if (texts.length > 1) throw invalidDefinition('only one AS item needed for language "sql"');
  return { body: texts[0] };
}

export function claimFunctionSignature(ddl: Ddl, fn: FunctionDefinition): void {
  const other = functionWithInputs(ddl.catalog, fn.parent, fn.name, inputTypesOf(fn));
  if (isBundle(other))
    throw new SqlError(SqlState.duplicateObject, `proto bundle "${fn.name}" already exists`);
  if (other)
    throw new SqlError(
      SqlState.duplicateFunction,
      `function "${fn.name}" already exists with same argument types`,
    );
}

/** What calls it was resolved against the old definition, and must still fit. */
export function checkReplacement(ddl: Ddl, old: FunctionDefinition, fn: FunctionDefinition): void {
  const hint = `Use DROP FUNCTION ${functionSignature(ddl.scope, old)} first.`;
  if (kindName(old) !== kindName(fn))
    throw new SqlError(SqlState.wrongObjectType, "cannot change routine kind");
  const resultOf = ({ returns, returnsSet, parameters }: FunctionDefinition): string =>
    JSON.stringify([
      returns.oid,
      returnsSet,
      returns === record && outputParameters(parameters).map(({ name, type }) => [name, type.oid]),
    ]);
  if (resultOf(old) !== resultOf(fn))
    throw invalidDefinition("cannot change return type of existing function", hint);
  for (const [position, was] of inputParameters(old).entries()) {
    const is = inputParameters(fn)[position];
    if (was.name !== undefined && was.name !== is.name)
      throw invalidDefinition(`cannot change name of input parameter "${was.name}"`, hint);
    if (was.defaultSql && !is.defaultSql)
      throw invalidDefinition("cannot remove parameter defaults from existing function", hint);
  }
}

const setClauseOf = (option: Node): VariableSetStmt | undefined =>
  fieldsOf(fieldsOf(option, "DefElem")!.arg, "VariableSetStmt");

function withSetClauses(ddl: Ddl, old: NamedValues, options: readonly Node[] = []): NamedValues {
  return options
    .flatMap((option) => setClauseOf(option) ?? [])
    .reduce((settings, clause) => changedSettings(ddl, settings, clause), old);
}

/** A task, so that it can run under the function's own search path. */
function* checkedBody(ddl: Ddl, fn: FunctionDefinition): Task<FunctionDefinition> {
  return checkBody(ddl, ddl.put(fn));
}

/** What a function or an aggregate keeps of the one that it replaces, or gets anew. */
export function* identityOf(
  ddl: Ddl,
  old: FunctionDefinition | undefined,
): Task<Pick<FunctionDefinition, "oid" | "owner" | "comment">> {
  return { oid: old?.oid ?? (yield* ddl.newId()), owner: old?.owner ?? ddl.userOid, comment: old?.comment };
}

export function* createFunction(ddl: Ddl, statement: CreateFunctionStmt): Task<string> {
  const place = yield* placeObject(ddl, namesOf(statement.funcname));
  const options = optionsByName(statement.options?.filter((option) => !setClauseOf(option)));
  const language = languageOf(statement, options);
  requireBuiltIn(ddl.authority, builtInLanguage(language));
  const dependencies: number[] = [];
  const parameters = listOf(statement.parameters, "FunctionParameter").map((node) =>
    declaredParameter(ddl, node, dependencies),
  );
  checkParameters(parameters);
  if (statement.is_procedure) checkProcedureParameters(parameters);
  const old = statement.replace
    ? functionWithInputs(ddl.catalog, place.parent, place.name, inputTypesOf({ parameters }))
    : undefined;
  const fn: FunctionDefinition = {
    kind: "function",
    ...place,
    ...(yield* identityOf(ddl, old)),
    parameters,
    returns: returnType(ddl, statement, parameters),
    language,
    ...bodyOf(ddl, statement, options.get("as")),
    dependencies,
    settings: withSetClauses(ddl, [], statement.options),
    ...withTraits(
      ddl,
      {
        volatility: "volatile",
        strict: false,
        parallel: "unsafe",
        isProcedure: statement.is_procedure,
        returnsSet: statement.returnType?.setof ?? false,
      },
      options,
    ),
  };
  if (fn.bodyForm && inputTypesOf(fn).some(isPolymorphic))
    throw invalidDefinition("SQL function with unquoted function body cannot have polymorphic arguments");
  if (old) checkReplacement(ddl, old, fn);
  else claimFunctionSignature(ddl, fn);
  if (isBundle(fn)) yield* defineBundle(ddl, fn);
  else ddl.put(yield* ddl.session.withSettings(fn.settings!, checkedBody(ddl, fn)));
  return `CREATE ${kindName(fn).toUpperCase()}`;
}

export function* alterFunction(ddl: Ddl, { objtype, func, actions }: AlterFunctionStmt): Task<string> {
  const fn = requireObject(ddl, objtype!, { ObjectWithArgs: func! }) as FunctionDefinition;
  const options = optionsByName(actions!.filter((action) => !setClauseOf(action)));
  ddl.put({
    ...fn,
    ...withTraits(ddl, fn, options),
    settings: withSetClauses(ddl, fn.settings ?? [], actions),
  });
  return `ALTER ${objectTypeName(objtype!).toUpperCase()}`;
}
