// Finding the function that a call means, and fitting the call's arguments to it.
import type { FunctionDefinition } from "../../../sql/catalog/definitions.js";
import { isTemporarySchemaName, schemaNameOf } from "../../../sql/catalog/schemas.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { functionsNamed, type AnyFunction } from "../../../sql/core/function.js";
import type { Field, SqlType } from "../../../sql/core/type.js";
import { arrayOf } from "../../../sql/types/array.js";
import {
  any,
  anyarray,
  anycompatible,
  anycompatiblearray,
  anyelement,
  unknown,
} from "../../../sql/types/pseudo.js";
import { record } from "../../../sql/types/record.js";
import type { Expr } from "../../plan/expr.js";
import type { ResolveContext } from "../../resolve-context.js";
import { constant, plain } from "../build.js";
import { datatypeMismatch, locating } from "../errors.js";
import { arrayOfValues } from "../expressions/arrays.js";
import { declaredResult } from "../routines/body.js";
import { callableForm, userFunctionOf, writtenParameters } from "../routines/user-functions.js";
import type { Scope } from "../scope.js";
import { resolveStoredExpression } from "../stored-text.js";
import { coerce, settle } from "../typing/coerce.js";
import { arrayTypeOf } from "../typing/kinds.js";
import { bestMatches, exactMatch, type Candidate } from "../typing/overloads.js";
import type { UserCasts } from "../typing/pathways.js";
import { bindPolymorphic, concreteType } from "../typing/polymorphic.js";
import { librarySchema, schemasToSearch, useLibraryFunction } from "./schemas.js";

export interface WrittenCall {
  readonly name: readonly string[];
  readonly args: readonly Expr[];
  /** The names of the last arguments, as in `f(1, b => 2)`. */
  readonly argNames?: readonly string[];
  /** The last argument is an array marked VARIADIC. */
  readonly spread?: boolean;
  readonly isProcedure?: boolean;
  readonly location?: number;
}

export interface FunctionCandidate extends Candidate {
  readonly fn: AnyFunction;
  /** For each of the call's arguments, its place among the function's. */
  readonly positions: readonly number[];
}

interface Argument {
  readonly value: Expr;
  /** As the function declares it. */
  readonly type: SqlType;
  readonly position: number;
}

export interface BoundCall {
  readonly fn: AnyFunction;
  /** In the function's order and types, with defaults filled in. */
  readonly args: readonly Expr[];
  readonly returns: SqlType;
  /** A table function's, if it has several. */
  readonly columns?: readonly Field[];
}

/** Those in earlier schemas come first. */
function visibleFunctions({ name, location }: WrittenCall, context: ResolveContext): AnyFunction[] {
  const library = functionsNamed(name.at(-1)!);
  // Anyone can put a function in their temporary schema, so it is found there only if the call says so.
  const isSearched = (schema: number): boolean =>
    name.length > 1 || !isTemporarySchemaName(schemaNameOf(context.catalog, schema) ?? "");
  return schemasToSearch(name, context, location)
    .filter(isSearched)
    .flatMap((schema) => [
      ...library.filter((fn) => librarySchema(fn.schema, context) === schema),
      ...context.catalog.functionsNamed(schema, name.at(-1)!).map(callableForm),
    ]);
}

function spreadType(element: SqlType): SqlType {
  if (element === anyelement) return anyarray;
  if (element === anycompatible) return anycompatiblearray;
  return element.arrayOid === 0 ? element : arrayOf(element);
}

function asCandidate(
  fn: AnyFunction,
  { args, argNames = [], spread }: WrittenCall,
): FunctionCandidate | undefined {
  const positional = args.length - argNames.length;
  const positions = args.map((_, index) =>
    index < positional ? index : (fn.argNames?.indexOf(argNames[index - positional]) ?? -1),
  );
  const last = fn.args.length - 1;
  const repeats = fn.variadic && !spread;
  if (positions.some((position, index) => index >= positional && position < positional)) return undefined;
  if (repeats ? argNames.length > 0 : args.length > fn.args.length) return undefined;
  const required = fn.args.length - (fn.defaults?.length ?? 0);
  for (let position = positional; position < required; position++)
    if (!positions.includes(position)) return undefined;

  const types = positions.map((position) =>
    fn.variadic && spread && position === last
      ? spreadType(fn.args[last])
      : fn.args[Math.min(position, last)],
  );
  return { fn, types, positions };
}

const sameTypes = (a: Candidate, b: Candidate): boolean =>
  a.types.every((type, index) => type === b.types[index]);

export function candidatesFor(written: WrittenCall, { context }: Scope): FunctionCandidate[] {
  const all = visibleFunctions(written, context).flatMap((fn) => asCandidate(fn, written) ?? []);
  const hides = (a: FunctionCandidate, b: FunctionCandidate, earlier: boolean): boolean =>
    sameTypes(a, b) && (a.fn.schema === b.fn.schema ? !a.fn.variadic && b.fn.variadic === true : earlier);
  return all.filter(
    (candidate, index) => !all.some((other, otherIndex) => hides(other, candidate, otherIndex < index)),
  );
}

/** None if no function fits, and several if the call is ambiguous. */
export function matchesFor(
  { args }: WrittenCall,
  candidates: readonly FunctionCandidate[],
  casts?: UserCasts,
): readonly FunctionCandidate[] {
  const actual = args.map(({ type }) => type);
  const exact = exactMatch(candidates, actual);
  return exact
    ? candidates.filter((candidate) => sameTypes(candidate, exact))
    : bestMatches(candidates, actual, casts);
}

/** The arguments that a call leaves out of a user's function. Their types count towards polymorphic ones. */
function withUserDefaults(definition: FunctionDefinition, given: Argument[], scope: Scope): Argument[] {
  const omitted = writtenParameters(definition).flatMap(({ type, defaultSql }, position) =>
    given.some((arg) => arg.position === position)
      ? []
      : [{ position, type, value: resolveStoredExpression(defaultSql!, scope) }],
  );
  return [...given, ...omitted];
}

export function bindCall(
  written: WrittenCall,
  { fn, types, positions }: FunctionCandidate,
  scope: Scope,
): BoundCall {
  const definition = userFunctionOf(fn);
  if (definition) scope.state.requirements.call(definition.oid);
  else useLibraryFunction(fn, scope);
  const given = written.args.map((value, index) => ({
    value,
    type: types[index],
    position: positions[index],
  }));
  const all = definition ? withUserDefaults(definition, given, scope) : given;
  const bindings = bindPolymorphic(
    all.map(({ type }) => type),
    all.map(({ value }) => value.type),
  );
  if (!bindings)
    throw datatypeMismatch(
      `the defaults of function ${fn.name} do not match its polymorphic arguments`,
      written.location,
    );
  const concrete = (type: SqlType): SqlType => locating(written.location, () => concreteType(type, bindings));

  const args: Expr[] = [];
  for (const [index, { value, type, position }] of all.entries()) {
    const typed =
      type === any
        ? value
        : coerce(value, plain(concrete(type)), index < given.length ? "implicit" : "assignment", scope);
    args[position] = type === any && value.type === unknown ? value : settle(typed, scope);
  }
  if (definition) {
    scope.state.dependencies.add(definition.oid);
    const last = fn.args.length - 1;
    const repeated = fn.variadic && !written.spread && given.length > last ? args.splice(last) : undefined;
    if (repeated) args.push(arrayOfValues(repeated, arrayTypeOf(repeated[0].type)));
    return { fn, args, returns: declaredResult(definition, concrete) };
  }

  const firstDefault = fn.args.length - (fn.defaults?.length ?? 0);
  for (let position = firstDefault; position < fn.args.length; position++) {
    args[position] ??= constant(concrete(fn.args[position]), fn.defaults![position - firstDefault]);
  }
  const columns =
    fn.kind === "table"
      ? fn.columns?.map((column) => ({ ...column, type: concrete(column.type) }))
      : undefined;
  const givesItsRow = fn.kind === "aggregate" && fn.returns === record && fn.args[0] === record;
  return { fn, args, returns: givesItsRow ? args[0].type : concrete(fn.returns), columns };
}

export function signatureOf({ name, args, argNames = [] }: WrittenCall): string {
  const positional = args.length - argNames.length;
  const types = args.map(
    ({ type }, index) => (index < positional ? "" : `${argNames[index - positional]} => `) + type.displayName,
  );
  return `${name.join(".")}(${types.join(", ")})`;
}

export function noSuchFunction(written: WrittenCall, ambiguous = false): SqlError {
  const { location } = written;
  const kind = written.isProcedure ? "procedure" : "function";
  const signature = signatureOf(written);
  const advice = "You might need to add explicit type casts.";
  return ambiguous
    ? new SqlError(SqlState.ambiguousFunction, `${kind} ${signature} is not unique`, {
        hint: `Could not choose a best candidate ${kind}. ${advice}`,
        location,
      })
    : new SqlError(SqlState.undefinedFunction, `${kind} ${signature} does not exist`, {
        hint: `No ${kind} matches the given name and argument types. ${advice}`,
        location,
      });
}
