// Which collation an expression has, and what that changes: sorting, <, >, min, max, upper and lower.
//
// COLLATE leaves a mark in the expression; a column's collation is noted in the statement's state.
// A statement that has neither pays one test for all this.
import type { CollateClause } from "@pgsql/types";
import { isCollatable } from "../../../sql/catalog/collations.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { arrayOf } from "../../../sql/types/array.js";
import {
  changeCase,
  collate,
  collatedText,
  compareCollated,
  hasOwnCaseRules,
  localeOf,
  retype,
} from "../../../sql/types/collation.js";
import { int4 } from "../../../sql/types/integer.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text } from "../../../sql/types/text.js";
import { namesOf } from "../../parser/nodes.js";
import { columnRef, type Call, type Column, type ColumnId, type Expr } from "../../plan/expr.js";
import { operandsOf } from "../../plan/walk.js";
import { call, constant, plain, sharing } from "../build.js";
import { datatypeMismatch, locating } from "../errors.js";
import { applyOperator } from "../expressions/operators.js";
import type { WrittenCall } from "../names/functions.js";
import type { Scope } from "../scope.js";
import { settle } from "./coerce.js";

interface Collation {
  /** Absent where two columns' collations conflict, which is an error only if it comes to matter. */
  readonly name?: string;
  readonly explicit: boolean;
}

export function resolveCollate(given: Expr, { collname, location }: CollateClause, scope: Scope): Expr {
  const value = settle(given, scope);
  if (!isCollatable(value.type))
    throw datatypeMismatch(`collations are not supported by type ${value.type.displayName}`, location);
  const name = namesOf(collname).at(-1)!;
  locating(location, () => localeOf(name));
  scope.state.usesCollations = true;
  return call(collate, [value, constant(text, name)], value.type, value.typmod);
}

/** The collations of the values that enclosing Lets have named. */
type Named = Map<ColumnId, Collation | undefined>;

function derive(expr: Expr, scope: Scope, named: Named): Collation | undefined {
  if (!isCollatable(expr.type)) return undefined;
  if (expr.kind === "Call" && expr.fn === collate)
    return { name: (expr.args[1] as Expr & { value: string }).value, explicit: true };
  if (expr.kind === "Let")
    return derive(expr.body, scope, named.set(expr.column.id, derive(expr.value, scope, named)));
  if (expr.kind !== "Column") return combine(operandsOf(expr), scope, named);
  if (named.has(expr.id)) return named.get(expr.id);
  const name = scope.state.columnCollations.get(expr.id);
  return name === undefined ? undefined : { name, explicit: false };
}

function combine(operands: readonly Expr[], scope: Scope, named: Named = new Map()): Collation | undefined {
  const all = operands.flatMap((operand) => derive(operand, scope, named) ?? []);
  const explicit = all.some((collation) => collation.explicit);
  const [name, other] = new Set(
    all.filter((collation) => collation.explicit === explicit).map((collation) => collation.name),
  );
  if (explicit && other)
    throw new SqlError(
      SqlState.collationMismatch,
      `collation mismatch between explicit collations "${name}" and "${other}"`,
    );
  const agreed = all.every((collation) => collation.explicit !== explicit || collation.name === name);
  return all.length === 0 ? undefined : { name: agreed ? name : undefined, explicit };
}

function collationOf(operands: readonly Expr[], scope: Scope): string | undefined {
  const collation = scope.state.usesCollations ? combine(operands, scope) : undefined;
  if (!collation || collation.name !== undefined) return collation?.name;
  throw new SqlError(SqlState.indeterminateCollation, "could not determine which collation to use", {
    hint: "Use the COLLATE clause to set the collation explicitly.",
  });
}

function orderingLocale(operands: readonly Expr[], scope: Scope): string | undefined {
  const collation = collationOf(operands, scope);
  const locale = collation === undefined ? undefined : localeOf(collation);
  if (locale && baseType(operands[0].type).element)
    throw unsupported(`ordering arrays under collation "${collation}"`);
  return locale;
}

export function setCollation(column: Column, name: string | undefined, { state }: Scope): void {
  if (name === undefined || name === "default") return;
  state.usesCollations = true;
  state.columnCollations.set(column.id, name);
}

/** Gives a column the collation of the values that it is made from. */
export function inheritCollation(column: Column, sources: readonly Expr[], scope: Scope): Column {
  if (scope.state.usesCollations && isCollatable(column.type))
    setCollation(column, combine(sources, scope)?.name, scope);
  return column;
}

/** A value that sorts as this one should. `peers` are what it is compared with. */
export function sortable(value: Expr, scope: Scope, peers: readonly Expr[] = [value]): Expr {
  const locale = orderingLocale(peers, scope);
  return locale ? call(retype, [value], collatedText(locale, baseType(value.type))) : value;
}

/** The reverse of `sortable`, for the result of min or GREATEST. */
export function unsorted(value: Expr, type: SqlType): Expr {
  return value.type === type ? value : call(retype, [value], type);
}

const isInequality = ({ comparison }: Call["fn"]): boolean =>
  comparison !== undefined && comparison !== "=" && comparison !== "<>";

function collatedOrder(pair: readonly Expr[], locale: string): Expr {
  return call(compareCollated, [...pair, constant(text, locale)]);
}

/** The call that does under its arguments' collation what this one does under the default. */
export function collated(plainCall: Call, scope: Scope): Call {
  if (!scope.state.usesCollations) return plainCall;
  const { fn, args } = plainCall;
  if (isInequality(fn)) {
    const locale = orderingLocale(args, scope);
    if (!locale) return plainCall;
    return applyOperator([fn.comparison!], collatedOrder(args, locale), constant(int4, 0), scope);
  }
  const changesCase =
    fn.schema === "pg_catalog" && (fn.name === "upper" || fn.name === "lower") && fn.args[0] === text;
  const collation = changesCase ? collationOf(args, scope) : undefined;
  return collation && hasOwnCaseRules(collation)
    ? call(changeCase, [args[0], constant(text, fn.name), constant(text, collation)])
    : plainCall;
}

/** The same for `left < ANY (array)`, as `0 < ANY` of how each element compares with `left`. */
export function collatedQuantified(test: Extract<Expr, { kind: "Quantified" }>, scope: Scope): Expr {
  const { fn, left, array } = test;
  const locale = isInequality(fn) ? orderingLocale([left, array], scope) : undefined;
  if (!locale) return test;
  const element = scope.state.newColumn("element", plain(array.type.element!));
  const zero = constant(int4, 0);
  return sharing(left, scope, (shared) => {
    const body = collatedOrder([columnRef(element), shared], locale);
    const orders: Expr = { kind: "MapArray", array, element, body, ...plain(arrayOf(int4)) };
    return {
      ...test,
      fn: (applyOperator([fn.comparison!], zero, zero, scope) as Call).fn,
      left: zero,
      array: orders,
    };
  });
}

/** COLLATION FOR (value), which is known without the value. Undefined for any other call. */
export function collationFor({ name, args, location }: WrittenCall, scope: Scope): Expr | undefined {
  if (name.at(-1) !== "pg_collation_for" || args.length !== 1) return undefined;
  const [{ type }] = args;
  if (type === unknown) return constant(text, null);
  if (!isCollatable(type))
    throw datatypeMismatch(`collations are not supported by type ${type.displayName}`, location);
  const { name: collation } = combine(args, scope) ?? { name: "default" };
  return constant(text, collation === undefined ? null : quoteIdentifier(collation));
}
