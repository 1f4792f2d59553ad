// CAST, typed literals, and what may be assigned to a column.
import { columnOption } from "../../../sql/catalog/column-options.js";
import type { ColumnDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type Field, type SqlType } from "../../../sql/core/type.js";
import { googleCast } from "../../../sql/googlesql/casts.js";
import { isFloat } from "../../../sql/googlesql/comparisons.js";
import { fittedNumeric } from "../../../sql/googlesql/numbers.js";
import { isProtoEnum } from "../../../sql/protobuf/types.js";
import { numeric } from "../../../sql/types/numeric.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text } from "../../../sql/types/text.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import { call, constant, nullWith, plain, sharing } from "../build.js";
import { datatypeMismatch, locating } from "../errors.js";
import { fieldValues, makeRow, rowItems } from "../expressions/rows.js";
import type { Scope } from "../scope.js";
import { coerceImplicitly, tryCoerce } from "../typing/coerce.js";
import { argumentsOf, type Form } from "./forms.js";
import { exactValueOf, markLiteral } from "./literals.js";
import { typeNameOf, widened } from "./types.js";

type Convert = (value: Expr, type: SqlType, scope: Scope) => Expr;

function invalidCast(value: Expr, type: SqlType): SqlError {
  return new SqlError(
    SqlState.cannotCoerce,
    `invalid cast from ${typeNameOf(value.type)} to ${typeNameOf(type)}`,
  );
}

/** Undefined unless both are arrays, or both are STRUCTs. */
function convertParts(value: Expr, type: SqlType, scope: Scope, convert: Convert): Expr | undefined {
  const { fields, element } = type;
  if (element && value.type.element) {
    const column = scope.state.newColumn("element", plain(value.type.element));
    return {
      kind: "MapArray",
      array: value,
      element: column,
      body: convert(columnRef(column), element, scope),
      ...plain(type),
    };
  }
  if (!fields || fields.length !== value.type.fields?.length) return undefined;
  const rebuilt = (items: readonly Expr[]): Expr =>
    makeRow(
      items.map((item, index) => convert(item, fields[index].type, scope)),
      [],
      type,
    );
  const items = rowItems(value);
  return items ? rebuilt(items) : sharing(value, scope, (row) => nullWith(row, rebuilt(fieldValues(row))));
}

const cast: Convert = (given, type, scope) => {
  const isUntyped = given.kind !== "Constant" || given.value === null || type.element !== undefined;
  if (given.type === unknown && isUntyped) return coerceImplicitly(given, type, scope);
  const written = type === numeric ? exactValueOf(given) : given;
  const value = written.type === unknown ? coerceImplicitly(written, text, scope) : widened(written, scope);
  if (value.type === type) return type === numeric ? call(fittedNumeric, [value]) : value;
  const fn = googleCast(value.type, type);
  if (fn) return call(fn, [value]);
  const isStructured = [value.type, type].some(({ element, fields }) => element ?? fields);
  const result = isStructured
    ? convertParts(value, type, scope, cast)
    : tryCoerce(value, plain(type), "explicit", scope);
  if (!result) throw invalidCast(value, type);
  return result;
};

/** As GoogleSQL converts without being asked: an integer to any number, a NUMERIC to a float, and literals. */
export const coerced: Convert = (given, type, scope) => {
  const value = baseType(type) === numeric ? exactValueOf(given) : given;
  if (value.type === type) return value;
  const narrows = isFloat(type) && isFloat(value.type);
  const result =
    convertParts(value, type, scope, coerced) ??
    tryCoerce(value, plain(type), narrows ? "assignment" : "implicit", scope);
  if (!result)
    throw datatypeMismatch(
      `cannot coerce ${typeNameOf(value.type)} to ${typeNameOf(type)}`,
      scope.state.locationOf(given),
    );
  return result;
};

function loses(from: SqlType, to: SqlType): boolean {
  if (from.element && to.element) return loses(from.element, to.element);
  if (from === unknown || from.category !== "N")
    return to.category === "S" && from !== unknown && from.category !== "S";
  const rank = (type: SqlType): number =>
    isFloat(type) ? 2 : type.representation === "integer" && type.scale === undefined ? 0 : 1;
  if (isProtoEnum(to)) return rank(from) > 0;
  return to.category !== "N" || rank(to) < rank(from);
}

/** PostgreSQL would round a float into an integer column, and print anything into a string. */
export function assignable(
  given: Expr,
  column: Field & Pick<ColumnDefinition, "options">,
  scope: Scope,
): Expr {
  const isStamp = given.kind === "Call" && given.fn.name === "pending_commit_timestamp";
  if (isStamp && !columnOption(column, "allow_commit_timestamp")) {
    throw new SqlError(
      SqlState.objectNotInPrerequisiteState,
      `column "${column.name}" does not allow commit timestamps`,
      {
        hint: "Give it OPTIONS (allow_commit_timestamp = true).",
        location: scope.state.locationOf(given),
      },
    );
  }
  const type = baseType(column.type);
  const value = type === numeric ? exactValueOf(given) : given;
  const isLiteralList = value.kind === "Constant" && type.element === numeric;
  if (isLiteralList || !loses(baseType(value.type), type)) return value;
  const message = `value of type ${typeNameOf(value.type)} cannot be assigned to column "${column.name}" of type ${typeNameOf(type)}`;
  throw datatypeMismatch(message, scope.state.locationOf(given), "Use CAST to convert it.");
}

const converting =
  (convert: Convert): Form =>
  (site) => {
    const [value, sample] = argumentsOf(site, 2);
    return locating(site.syntax.location, () => convert(value, sample.type, site.scope));
  };

export const castForms: Readonly<Record<string, Form>> = {
  $literal: (site) => markLiteral(argumentsOf(site, 1)[0], site.scope),
  $cast: converting(cast),
  $coerce: converting(coerced),
  /** `DATE '…'`, which is wrong whether or not any row comes to it. */
  $typed: converting((spelling, type, scope) => {
    const fn = googleCast(text, type);
    if (!fn || spelling.kind !== "Constant" || spelling.value === null)
      return coerceImplicitly(spelling, type, scope);
    const { run } = fn.bind({ argTypes: [text], returnType: type, constants: [] });
    return constant(type, run.call(scope.context.environment, spelling.value));
  }),
};
