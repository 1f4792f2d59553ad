// Casts, implicit and explicit, and giving untyped literals and parameters their types.
import type { CastContext } from "../../../sql/core/cast.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { functionWithSignature, ScalarFunction } from "../../../sql/core/function.js";
import { baseType, type SqlType, type Typed } from "../../../sql/core/type.js";
import { type CastDefinition, FIRST_USER_OID } from "../../../sql/catalog/definitions.js";
import { bool } from "../../../sql/types/boolean.js";
import { int4 } from "../../../sql/types/integer.js";
import { applyModifier } from "../../../sql/types/modifier.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text } from "../../../sql/types/text.js";
import { castThroughText } from "../../../sql/types/through-text.js";
import { columnRef, type Call, type Expr } from "../../plan/expr.js";
import { call, constant, nullWith, plain, relabel, sharing } from "../build.js";
import { datatypeMismatch } from "../errors.js";
import { fieldValues, makeRow, rowItems } from "../expressions/rows.js";
import { rowTypeAsBound, visibleFields } from "../names/row-fields.js";
import { callableForm } from "../routines/user-functions.js";
import type { Scope } from "../scope.js";
import { checkDomain, holdsDomains } from "./domains.js";
import { baseOf, isAnonymousRecord } from "./kinds.js";
import { readLiteral } from "./literals.js";
import { findPathway } from "./pathways.js";
import { isPolymorphic } from "./polymorphic.js";

/** Undefined if the context allows no such cast. */
export function tryCoerce(expr: Expr, target: Typed, context: CastContext, scope: Scope): Expr | undefined {
  const { type, typmod } = target;
  if (expr.type === type && (typmod < 0 || typmod === expr.typmod)) return expr;
  if (isPolymorphic(type)) return expr.type === unknown ? typeUnknown(expr, target, context, scope) : expr;
  if (type.oid >= FIRST_USER_OID) scope.state.dependencies.add((type.element ?? type).oid);
  if (type.base) {
    const typed =
      expr.kind === "Parameter" && expr.type === unknown ? scope.state.inferParameter(expr, type) : expr;
    const value = tryCoerce(relabel(typed, baseOf(typed)), baseOf(target), context, scope);
    return value && checkDomain(value, type, scope);
  }
  // A few casts need the modifier to convert at all, as from an integer to bit(n).
  const sized =
    typmod >= 0 &&
    context === "explicit" &&
    functionWithSignature(`pg_catalog.${type.name}(${baseType(expr.type).name},int4)`);
  if (sized instanceof ScalarFunction && baseType(expr.type) !== type)
    return folded(call(sized, [expr, constant(int4, typmod)], type, typmod), scope);
  const converted =
    expr.type === unknown ? typeUnknown(expr, target, context, scope) : convert(expr, target, context, scope);
  return converted && fitModifier(converted, typmod, context, scope);
}

export function coerce(
  expr: Expr,
  target: Typed,
  context: CastContext,
  scope: Scope,
  location?: number,
): Expr {
  const coerced = tryCoerce(expr, target, context, scope);
  if (!coerced) throw cannotCast(expr.type, target.type, location ?? scope.state.locationOf(expr));
  return coerced;
}

export const coerceImplicitly = (expr: Expr, type: SqlType, scope: Scope): Expr =>
  expr.type === type ? expr : coerce(expr, plain(type), "implicit", scope);

/** For a value to be stored in a column. `source` names it in the error. */
export function coerceToColumn(
  expr: Expr,
  column: Typed & { readonly name: string },
  scope: Scope,
  source = "expression",
): Expr {
  const coerced = tryCoerce(expr, column, "assignment", scope);
  if (coerced) return coerced;
  throw datatypeMismatch(
    `column "${column.name}" is of type ${column.type.displayName} but ${source} is of type ${expr.type.displayName}`,
    scope.state.locationOf(expr),
    "You will need to rewrite or cast the expression.",
  );
}

/** For the argument of a construct such as WHERE or LIMIT. */
export function coerceArgument(expr: Expr, type: SqlType, construct: string, scope: Scope): Expr {
  const coerced = tryCoerce(expr, plain(type), "assignment", scope);
  if (coerced) return coerced;
  const message = `argument of ${construct} must be type ${type.displayName}, not type ${expr.type.displayName}`;
  throw datatypeMismatch(message, scope.state.locationOf(expr));
}

/** What nothing else gave a type is text, within a row too. */
export function settle(expr: Expr, scope: Scope): Expr {
  if (expr.type === unknown) return coerceImplicitly(expr, text, scope);
  const items = isAnonymousRecord(expr.type) ? rowItems(expr) : undefined;
  const settled = items?.map((item) => settle(item, scope));
  if (!settled || settled.every((item, index) => item === items![index])) return expr;
  const names = expr.type.fields!.map(({ name }) => name);
  return makeRow(settled, names);
}

function cannotCast(from: SqlType, to: SqlType, location: number | undefined, detail?: string): SqlError {
  return new SqlError(SqlState.cannotCoerce, `cannot cast type ${from.displayName} to ${to.displayName}`, {
    location,
    detail,
  });
}

function typeUnknown(expr: Expr, target: Typed, context: CastContext, scope: Scope): Expr | undefined {
  if (expr.kind === "Parameter") return scope.state.inferParameter(expr, target.type);
  if (expr.kind !== "Constant") return tryCoerce(relabel(expr, plain(text)), target, "explicit", scope);
  const written = target.type.fields ? rowTypeAsBound(target.type, scope) : target.type;
  if (written !== target.type)
    return convertRow(readLiteral(expr, plain(written), scope), target.type, context, scope);
  return constrainParts(readLiteral(expr, target, scope), context, scope);
}

/** Text input knows nothing of the domains and modifiers within an array or a row. */
export function constrainParts(value: Expr, context: CastContext, scope: Scope): Expr {
  const { type } = value;
  if (type.base) return checkDomain(constrainBase(value, context, scope), type, scope);
  if (!holdsDomains(type)) return value;
  if (type.element)
    return mapElements(value, plain(type), scope, (element) => constrainParts(element, context, scope));
  return rebuildRow(value, type, scope, (fields) =>
    fields.map((field) => constrainParts(field, context, scope)),
  );
}

function constrainBase(value: Expr, context: CastContext, scope: Scope): Expr {
  const { type, typmod } = baseOf(value);
  return fitModifier(
    constrainParts(relabel(value, plain(type)), context, scope),
    typmod,
    "assignment",
    scope,
  );
}

function convert(expr: Expr, target: Typed, context: CastContext, scope: Scope): Expr | undefined {
  const { type } = target;
  const pathway = findPathway(expr.type, type, context, scope.state.userCasts);
  scope.state.requirements.castBuiltIn(baseType(expr.type), type);
  const value = relabel(expr, baseOf(expr));
  switch (pathway?.kind) {
    case undefined:
      return undefined;
    case "keep":
      return settle(value, scope);
    case "relabel":
      return value.type === type ? value : relabel(value, plain(type));
    case "call":
      return constrainParts(folded(call(pathway.fn, [settle(value, scope)], type), scope), context, scope);
    case "user":
      return applyUserCast(pathway.cast, value, target, context, scope);
    case "elements":
      return mapElements(value, plain(type), scope, (element) =>
        coerce(element, plain(type.element!), context, scope),
      );
    case "fields":
      return convertRow(value, type, context, scope);
  }
}

function applyUserCast(
  cast: CastDefinition,
  value: Expr,
  { type, typmod }: Typed,
  context: CastContext,
  scope: Scope,
): Expr {
  scope.state.dependencies.add(cast.oid);
  if (!cast.function)
    return constrainParts(call(castThroughText(value.type, type), [value], type), context, scope);
  const fn = callableForm(scope.context.catalog.expect("function", cast.function)) as ScalarFunction;
  scope.state.dependencies.add(cast.function);
  const args = [
    relabel(value, plain(fn.args[0])),
    constant(int4, typmod),
    constant(bool, context === "explicit"),
  ];
  return relabel(call(fn, args.slice(0, fn.args.length), fn.returns), plain(type));
}

function mapElements(array: Expr, result: Typed, scope: Scope, map: (element: Expr) => Expr): Expr {
  const element = scope.state.newColumn("element", { type: array.type.element!, typmod: array.typmod });
  const body = map(columnRef(element));
  if (body.kind === "Relabel" && body.arg.kind === "Column") return relabel(array, result);
  return { kind: "MapArray", array, element, body, type: result.type, typmod: result.typmod };
}

function convertRow(row: Expr, type: SqlType, context: CastContext, scope: Scope): Expr {
  const fields = type.fields!;
  const refuse = (detail?: string): SqlError =>
    cannotCast(row.type, type, scope.state.locationOf(row), detail);
  const given = row.type.fields;
  if (!given && row.kind === "Constant") return constant(type, null);
  if (!given) throw refuse();
  const bound = visibleFields(type, scope).map(({ position }) => position);
  const positions = given.length === bound.length ? bound : [...fields.keys()];
  if (given.length !== positions.length)
    throw refuse(`Input has too ${given.length < fields.length ? "few" : "many"} columns.`);
  return rebuildRow(row, type, scope, (values) =>
    fields.map((field, index) => {
      if (!positions.includes(index)) return constant(field.type, null);
      const value = values[positions.indexOf(index)];
      const coerced = tryCoerce(value, field, context, scope);
      if (coerced) return coerced;
      throw refuse(
        `Cannot cast type ${value.type.displayName} to ${field.type.displayName} in column ${index + 1}.`,
      );
    }),
  );
}

function rebuildRow(
  row: Expr,
  type: SqlType,
  scope: Scope,
  rebuild: (fields: readonly Expr[]) => Expr[],
): Expr {
  const items = rowItems(row);
  if (items) return makeRow(rebuild(items), [], type);
  return sharing(row, scope, (shared) => nullWith(shared, makeRow(rebuild(fieldValues(shared)), [], type)));
}

function fitModifier(expr: Expr, typmod: number, context: CastContext, scope: Scope): Expr {
  const { type } = expr;
  if (typmod < 0 || typmod === expr.typmod) return expr;
  if (type.element)
    return mapElements(expr, { type, typmod }, scope, (element) =>
      fitModifier(element, typmod, context, scope),
    );
  if (!baseType(type).modifier) return expr;
  const args = [expr, constant(int4, typmod), constant(bool, context === "explicit")];
  return folded(call(applyModifier, args, type, typmod), scope);
}

/** Casts of constants are done at once, so that a long list of literals stays a list of constants. */
function folded(cast: Call, scope: Scope): Expr {
  const { fn, args, type, typmod } = cast;
  if (fn.volatility !== "immutable" || !args.every((arg) => arg.kind === "Constant")) return cast;
  const constants = args.map(({ value }) => value);
  if (constants[0] === null) return constant(type, null, typmod);
  try {
    const { run } = fn.bind({ argTypes: args.map((arg) => arg.type), returnType: type, constants });
    return constant(type, run.apply(scope.context.environment, constants), typmod);
  } catch (error) {
    if (error instanceof SqlError) return cast; // It may stand in a branch that never runs.
    throw error;
  }
}
