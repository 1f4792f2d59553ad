// Function call syntax, which may also mean a cast, a field, an aggregate, a window call or a set of rows.
import type { FuncCall } from "@pgsql/types";
import { findCast } from "../../../sql/core/cast.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { AnyFunction, ScalarFunction } from "../../../sql/core/function.js";
import { baseType } from "../../../sql/core/type.js";
import { ROW_FILLERS } from "../../../sql/json/to-sql.js";
import { rangeConstructor } from "../../../sql/ranges/index.js";
import { arrayOf } from "../../../sql/types/array.js";
import { int4 } from "../../../sql/types/integer.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { voidType } from "../../../sql/types/pseudo.js";
import { record } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { fieldsOf, listOf, namesOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { call, constant, plain, relabel } from "../build.js";
import { datatypeMismatch, syntaxError, wrongObjectType } from "../errors.js";
import {
  bindCall,
  candidatesFor,
  matchesFor,
  noSuchFunction,
  signatureOf,
  type BoundCall,
  type WrittenCall,
} from "../names/functions.js";
import { findType } from "../names/types.js";
import { addSetCall } from "../query/set-calls.js";
import { inferredResult } from "../routines/body.js";
import { inlined } from "../routines/inlining.js";
import { AggregateUse, userFunctionOf } from "../routines/user-functions.js";
import { collectRows, spreadVariadic } from "../runtime-functions.js";
import type { Scope } from "../scope.js";
import { coerceImplicitly, constrainParts, tryCoerce } from "../typing/coerce.js";
import { collated, collationFor, sortable, unsorted } from "../typing/collations.js";
import { baseOf, isRowType } from "../typing/kinds.js";
import { exactMatch } from "../typing/overloads.js";
import { canCoerce } from "../typing/pathways.js";
import { isPolymorphic } from "../typing/polymorphic.js";
import { addAggregate, hypotheticalCall } from "./aggregates.js";
import { resolveExpression } from "./expression.js";
import { findField } from "./indirection.js";
import { makeRow } from "./rows.js";
import { UseTracker } from "./use-tracker.js";
import { addWindowCall } from "./windows.js";

const MAX_ARGUMENTS = 100;

export function resolveCall(syntax: FuncCall, scope: Scope): Expr {
  const uses = new UseTracker(scope);
  const target = resolveCallee(syntax, scope);
  return isBoundCall(target) ? finishCall(syntax, withKnownFields(target, scope), uses, scope) : target;
}

/** Outside FROM no column definition list can say what a function's `record` holds. */
function withKnownFields(bound: BoundCall, { context }: Scope): BoundCall {
  const definition = bound.returns === record ? userFunctionOf(bound.fn) : undefined;
  return definition
    ? {
        ...bound,
        returns: inferredResult(
          definition,
          bound.args.map(({ type }) => type),
          context,
        ),
      }
    : bound;
}

export const isBoundCall = (target: BoundCall | Expr): target is BoundCall => !("kind" in target);

/** An Expr if the call turns out to be a cast or a field. */
export function resolveCallee(syntax: FuncCall, scope: Scope): BoundCall | Expr {
  const written = resolveArguments(syntax, scope);
  const hypothetical = syntax.agg_within_group ? hypotheticalCall(written) : undefined;
  const target =
    hypothetical ??
    collationFor(written, scope) ??
    findCallee(written, scope, !syntax.over && !aggregateSyntax(syntax));
  if (!target) throw noSuchFunction(written);
  return target;
}

function findCallee(written: WrittenCall, scope: Scope, plainSyntax: boolean): BoundCall | Expr | undefined {
  const { name, args, argNames, spread } = written;
  const candidates = candidatesFor(written, scope);
  const unary = plainSyntax && args.length === 1 && !argNames?.length && !spread;
  if (unary && !exactMatch(candidates, [args[0].type])) {
    const cast = asCast(written, scope);
    if (cast) return cast;
  }
  const matches = matchesFor(written, candidates, scope.state.userCasts);
  if (matches.length === 1 && userFunctionOf(matches[0].fn)?.isProcedure) {
    throw wrongObjectType(
      `${signatureOf(written)} is a procedure`,
      written.location,
      "To call a procedure, use CALL.",
    );
  }
  if (matches.length === 1) return bindCall(written, matches[0], scope);
  const range = matches.length === 0 && plainSyntax ? asRange(written, scope) : undefined;
  if (range) return range;
  const field = unary && name.length === 1 ? findField(args[0], name[0], scope) : undefined;
  if (!field && matches.length > 1) throw noSuchFunction(written, true);
  return field;
}

/** A range type that a user defined has constructors of its name. */
function asRange({ name, args, argNames }: WrittenCall, scope: Scope): Expr | undefined {
  const type = args.length === 2 || args.length === 3 ? findType(name, scope.context) : undefined;
  if (!type?.subtype || argNames?.length) return undefined;
  const types = [type.subtype, type.subtype, text];
  const given = [...args, constant(text, "[)")].slice(0, types.length);
  if (!given.every((arg, index) => canCoerce(arg.type, types[index]))) return undefined;
  scope.state.dependencies.add(type.oid);
  return call(
    rangeConstructor,
    given.map((arg, index) => coerceImplicitly(arg, types[index], scope)),
    type,
  );
}

/** `int8(x)` and `text(x)`. */
function asCast({ name, args: [value] }: WrittenCall, scope: Scope): Expr | undefined {
  const type = findType(name, scope.context);
  if (!type || isRowType(type) || isPolymorphic(type)) return undefined;
  if (isRowType(value.type) && type.category === "S") return undefined;
  const from = baseType(value.type);
  const possible =
    from === unknown ||
    from === baseType(type) ||
    from.category === "S" ||
    type.category === "S" ||
    findCast(from, type);
  return possible ? tryCoerce(value, plain(type), "explicit", scope) : undefined;
}

export function resolveArguments(syntax: FuncCall, scope: Scope): WrittenCall {
  const { location } = syntax;
  const ordered = syntax.agg_within_group ? listOf(syntax.agg_order, "SortBy").map(({ node }) => node!) : [];
  const nodes = [...(syntax.args ?? []), ...ordered];
  if (nodes.length > MAX_ARGUMENTS) {
    throw new SqlError(
      SqlState.tooManyArguments,
      `cannot pass more than ${MAX_ARGUMENTS} arguments to a function`,
      { location },
    );
  }
  const argNames: string[] = [];
  const values = nodes.map((node) => {
    const named = fieldsOf(node, "NamedArgExpr");
    const value = resolveExpression(named?.arg ?? node, scope);
    if (named && argNames.includes(named.name!))
      throw syntaxError(`argument name "${named.name}" used more than once`, named.location);
    if (named) argNames.push(named.name!);
    else if (argNames.length > 0)
      throw syntaxError("positional argument cannot follow named argument", scope.state.locationOf(value));
    return value;
  });
  // JDBC's CallableStatement writes a parameter of type void for each result.
  const isPlaceholder = ({ kind, type }: Expr, position: number): boolean =>
    kind === "Parameter" && type === voidType && !("NamedArgExpr" in nodes[position]);
  const args = syntax.agg_within_group
    ? values
    : values.filter((value, position) => !isPlaceholder(value, position));
  return { name: namesOf(syntax.funcname), args, argNames, spread: syntax.func_variadic, location };
}

/** What in a call's syntax only an aggregate may have. */
function aggregateSyntax(syntax: FuncCall): string | undefined {
  if (syntax.agg_star) return `${namesOf(syntax.funcname).join(".")}(*)`;
  if (syntax.agg_distinct) return "DISTINCT";
  if (syntax.agg_within_group) return "WITHIN GROUP";
  if (syntax.agg_order) return "ORDER BY";
  return syntax.agg_filter && "FILTER";
}

export function checkPlainSyntax(syntax: FuncCall): void {
  const name = namesOf(syntax.funcname).join(".");
  const decoration = aggregateSyntax(syntax);
  if (decoration)
    throw wrongObjectType(
      `${decoration} specified, but ${name} is not an aggregate function`,
      syntax.location,
    );
  if (syntax.over) {
    throw wrongObjectType(
      `OVER specified, but ${name} is not a window function nor an aggregate function`,
      syntax.location,
    );
  }
}

function aggregateUse(rows: Expr, { level }: Scope): number {
  const windowCall = level.windowCalls.find(({ column }) => rows.kind === "Column" && column.id === rows.id);
  if (!windowCall) return AggregateUse.group;
  return windowCall.window.frame.start.kind === "unbounded"
    ? AggregateUse.growingWindow
    : AggregateUse.movingWindow;
}

/** `uses` was made before the arguments were resolved. */
export function finishCall(syntax: FuncCall, bound: BoundCall, uses: UseTracker, scope: Scope): Expr {
  const { fn } = bound;
  const definition = userFunctionOf(fn);
  if (definition?.aggregate) {
    const collecting = { fn: collectRows, args: bound.args, returns: arrayOf(makeRow(bound.args).type) };
    const rows = (syntax.over ? addWindowCall : addAggregate)(syntax, collecting, uses, scope);
    return call(fn as ScalarFunction, [rows, constant(int4, aggregateUse(rows, scope))], bound.returns);
  }
  const spread = syntax.func_variadic && fn.variadic && !definition;
  if (spread && fn.kind !== "scalar")
    throw unsupported(`VARIADIC in a call of ${fn.name}`, { location: syntax.location });
  if (fn.kind === "window") return addWindowCall(syntax, { ...bound, fn }, uses, scope);
  if (fn.kind === "aggregate") {
    const key =
      fn.intrinsic === "min" || fn.intrinsic === "max" ? sortable(bound.args[0], scope) : bound.args[0];
    const ordered = key === bound.args[0] ? { ...bound, fn } : { fn, args: [key], returns: key.type };
    return unsorted(
      (syntax.over ? addWindowCall : addAggregate)(syntax, ordered, uses, scope),
      bound.returns,
    );
  }
  checkPlainSyntax(syntax);
  if (fn.kind === "table")
    return checkedResult(fn, addSetCall({ ...bound, fn }, scope, syntax.location), scope);
  if (ROW_FILLERS.has(fn)) return checkedResult(fn, call(fn, bound.args, bound.returns), scope);
  if (definition) return inlined(call(fn, bound.args, bound.returns), definition, scope);
  return spread ? spreadCall(fn, bound, scope) : collated(call(fn, bound.args, bound.returns), scope);
}

/** Functions that read rows from JSON know nothing of the domains within them. */
export function checkedResult(fn: AnyFunction, result: Expr, scope: Scope): Expr {
  return ROW_FILLERS.has(fn) ? constrainParts(result, "assignment", scope) : result;
}

function spreadCall(fn: ScalarFunction, { args, returns }: BoundCall, scope: Scope): Expr {
  const array = relabel(args.at(-1)!, baseOf(args.at(-1)!));
  if (!array.type.element)
    throw datatypeMismatch("VARIADIC argument must be an array", scope.state.locationOf(args.at(-1)!));
  return call(spreadVariadic(fn), [constant(text, fn.signature), ...args.slice(0, -1), array], returns);
}

/** `row.f` may mean `f(row)`. */
export function callOnRow(
  name: string,
  row: Expr,
  scope: Scope,
  location: number | undefined,
): Expr | undefined {
  const target = findCallee({ name: [name], args: [row], location }, scope, true);
  if (!target || !isBoundCall(target)) return target;
  const callable = target.fn.kind !== "window";
  return callable ? finishCall({ location }, target, new UseTracker(scope), scope) : undefined;
}

/** For syntax that is shorthand for a scalar function in pg_catalog. */
export function callBuiltIn(name: string, args: readonly Expr[], scope: Scope, location?: number): Expr {
  const written = { name: ["pg_catalog", name], args, location };
  const matches = matchesFor(written, candidatesFor(written, scope));
  if (matches.length !== 1) throw noSuchFunction(written, matches.length > 1);
  return finishCall({ location }, bindCall(written, matches[0], scope), new UseTracker(scope), scope);
}
