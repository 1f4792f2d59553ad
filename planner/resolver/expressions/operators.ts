// Finding the operator for a pair of operands.
import { orderingOf } from "../../../sql/core/comparison.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { operatorsNamed, type ScalarFunction } from "../../../sql/core/function.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { GOOGLESQL_SCHEMA } from "../../../sql/googlesql/declare.js";
import { bool } from "../../../sql/types/boolean.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { record } from "../../../sql/types/record.js";
import type { Call, Expr } from "../../plan/expr.js";
import { BOOLEAN, call } from "../build.js";
import { datatypeMismatch, locating, wrongObjectType } from "../errors.js";
import { librarySchema, schemasToSearch, useLibraryFunction } from "../names/schemas.js";
import type { Scope } from "../scope.js";
import { coerceImplicitly, settle } from "../typing/coerce.js";
import { collatedQuantified } from "../typing/collations.js";
import { findCommonType } from "../typing/common-type.js";
import { arrayTypeOf, isAnonymousRecord } from "../typing/kinds.js";
import { areSameTypes, bestMatches } from "../typing/overloads.js";
import { bindPolymorphic, concreteType } from "../typing/polymorphic.js";

/** The operator's symbol, after its schema if that is written. */
export type OperatorName = readonly string[];

interface Operator {
  readonly fn: ScalarFunction;
  /** What the operands must be cast to. */
  readonly types: readonly SqlType[];
  readonly returns: SqlType;
}

/** An extension's comparisons are declared in pg_catalog, where the planner looks for every type's. */
export function extensionOfOperator({ schema, args }: ScalarFunction): string | undefined {
  return schema === "pg_catalog" ? args[0].extension : schema === GOOGLESQL_SCHEMA ? undefined : schema;
}

function findOperator(
  name: OperatorName,
  actual: readonly SqlType[],
  scope: Scope,
  location?: number,
): Operator {
  const { context } = scope;
  const schemas = schemasToSearch(name, context, location);
  // Stored SQL names operators without their schemas, so an installed extension's are found under any search path.
  function isInSight(fn: ScalarFunction): boolean {
    const extension = extensionOfOperator(fn);
    const schema = librarySchema(extension ?? fn.schema, context);
    if (schema === undefined) return false;
    return (
      schemas.includes(schema) || (extension !== undefined && (name.length === 1 || fn.schema === name[0]))
    );
  }
  const named = operatorsNamed(name.at(-1)!);
  const candidates = (): { fn: ScalarFunction; types: readonly SqlType[] }[] =>
    named
      .filter((fn) => fn.args.length === actual.length && isInSight(fn))
      .map((fn) => ({ fn, types: fn.args }));

  const typed = actual.find((type) => type !== unknown) ?? unknown;
  const assumed = actual.includes(unknown) ? actual.map(() => baseType(typed)) : actual;
  const exact = named.find((fn) => areSameTypes(fn.args, assumed) && isInSight(fn));
  const matches = exact ? [{ fn: exact }] : bestMatches(candidates(), actual, scope.state.userCasts);
  if (matches.length !== 1) throw noSuchOperator(name, actual, matches.length > 1, location);

  const [{ fn }] = matches;
  useLibraryFunction(fn, scope);
  const bindings = bindPolymorphic(fn.args, actual)!;
  const types = fn.args.map((type) => concreteType(type, bindings));
  const comparesRows = fn.comparison && types[0] === record;
  return {
    fn,
    types: comparesRows ? comparableRows(actual) : types,
    returns: concreteType(fn.returns, bindings),
  };
}

/** A comparison uses one ordering for both sides, so two rows need one type. */
function comparableRows(actual: readonly SqlType[]): SqlType[] {
  if (actual.includes(unknown)) return [record, record];
  const [left, right] = actual.map(baseType);
  if (left.fields?.length !== right.fields?.length)
    throw datatypeMismatch("cannot compare record types with different numbers of columns");
  for (const [index, { type }] of (left.fields ?? []).entries()) {
    const other = right.fields![index].type;
    if (type.oid === other.oid || type === unknown || other === unknown) continue;
    throw datatypeMismatch(
      `cannot compare dissimilar column types ${type.displayName} and ${other.displayName} at record column ${index + 1}`,
    );
  }
  const shared =
    isAnonymousRecord(left) && isAnonymousRecord(right) ? findCommonType([left, right])! : undefined;
  return shared
    ? [shared, shared]
    : [left, right].map((type) => (isAnonymousRecord(type) ? (type === left ? right : left) : type));
}

function noSuchOperator(
  name: OperatorName,
  types: readonly SqlType[],
  ambiguous: boolean,
  location?: number,
): SqlError {
  const written = types
    .map((type) => type.displayName)
    .toSpliced(-1, 0, name.join("."))
    .join(" ");
  if (ambiguous) {
    return new SqlError(SqlState.ambiguousFunction, `operator is not unique: ${written}`, {
      hint: "Could not choose a best candidate operator. You might need to add explicit type casts.",
      location,
    });
  }
  const hint =
    types.length === 1
      ? "No operator matches the given name and argument type. You might need to add an explicit type cast."
      : "No operator matches the given name and argument types. You might need to add explicit type casts.";
  return new SqlError(SqlState.undefinedFunction, `operator does not exist: ${written}`, { hint, location });
}

/** A prefix operator has no `left`. */
export function applyOperator(
  name: OperatorName,
  left: Expr | undefined,
  right: Expr,
  scope: Scope,
  location?: number,
): Call {
  const operands = left ? [left, right] : [right];
  const { fn, types, returns } = findOperator(
    name,
    operands.map(({ type }) => type),
    scope,
    location,
  );
  const args = operands.map((operand, index) =>
    settle(coerceImplicitly(operand, types[index], scope), scope),
  );
  if (fn.comparison) locating(location, () => orderingOf(args[0].type, fn.comparison));
  return call(fn, args, returns);
}

/** `left op ANY (array)`, or ALL. */
export function applyQuantified(
  name: OperatorName,
  quantifier: "any" | "all",
  [left, array]: readonly [Expr, Expr],
  scope: Scope,
  location?: number,
): Expr {
  const element = array.type === unknown ? unknown : baseType(array.type).element;
  if (!element) throw wrongObjectType("op ANY/ALL (array) requires array on right side", location);
  const { fn, types, returns } = findOperator(name, [left.type, element], scope, location);
  if (returns !== bool)
    throw wrongObjectType("op ANY/ALL (array) requires operator to yield boolean", location);
  if (types[1].element) {
    throw new SqlError(
      SqlState.undefinedObject,
      `could not find array type for data type ${types[1].displayName}`,
      { location },
    );
  }
  const test: Expr = {
    kind: "Quantified",
    quantifier,
    fn,
    left: settle(coerceImplicitly(left, types[0], scope), scope),
    array: coerceImplicitly(array, arrayTypeOf(types[1], location), scope),
    ...BOOLEAN,
  };
  return collatedQuantified(test, scope);
}
