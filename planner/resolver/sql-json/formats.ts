// What goes into and comes out of SQL/JSON's functions: FORMAT JSON and RETURNING.
import type { JsonFormat, JsonOutput, JsonValueExpr } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import { baseType, type SqlType, type Typed } from "../../../sql/core/type.js";
import { json, jsonb } from "../../../sql/json/types.js";
import { bytea } from "../../../sql/types/bytea.js";
import { name, text } from "../../../sql/types/text.js";
import type { Expr } from "../../plan/expr.js";
import { constant, plain } from "../build.js";
import { datatypeMismatch, notAllowed } from "../errors.js";
import { callBuiltIn } from "../expressions/calls.js";
import { resolveExpression } from "../expressions/expression.js";
import { resolveTypeName } from "../names/types.js";
import type { Scope } from "../scope.js";
import { coerce, settle } from "../typing/coerce.js";

const UTF8 = constant(name, "UTF8");

export const isJsonType = (type: SqlType): boolean => baseType(type) === json || baseType(type) === jsonb;
export const isTextual = (type: SqlType): boolean => type.category === "S" || baseType(type) === bytea;
export const hasFormat = (format: JsonFormat | undefined): boolean =>
  format?.format_type === "JS_FORMAT_JSON";
const hasEncoding = (format: JsonFormat | undefined): boolean =>
  (format?.encoding ?? "JS_ENC_DEFAULT") !== "JS_ENC_DEFAULT";

/** For a string, JSON or bytes in UTF-8. */
export function asText(value: Expr, scope: Scope): Expr {
  if (baseType(value.type) === bytea) return callBuiltIn("convert_from", [value, UTF8], scope);
  return coerce(value, plain(text), "explicit", scope);
}

/** With `FORMAT JSON` a string is JSON text, and not a JSON string. Given a `target` type, it always is. */
export function resolveJsonValue({ raw_expr, format }: JsonValueExpr, scope: Scope, target?: SqlType): Expr {
  const value = settle(resolveExpression(raw_expr!, scope), scope);
  if (hasEncoding(format) && value.type !== bytea)
    throw datatypeMismatch("JSON ENCODING clause is only allowed for bytea input type", format!.location);
  if (!hasFormat(format) && !target) return value;
  if (hasFormat(format) && isJsonType(value.type) && !target) return value;
  if (hasFormat(format) && !isTextual(value.type) && !isJsonType(value.type))
    throw datatypeMismatch("cannot use non-string types with explicit FORMAT JSON clause", format!.location);
  const readable = hasFormat(format) && isTextual(value.type) ? asText(value, scope) : value;
  return coerce(readable, plain(target ?? json), "explicit", scope, scope.state.locationOf(value));
}

export function resolveReturning(output: JsonOutput | undefined, scope: Scope): Typed | undefined {
  if (!output) return undefined;
  const { location, setof } = output.typeName!;
  const typed = resolveTypeName(output.typeName!, scope.context);
  if (setof || typed.type.category === "P")
    throw notAllowed(
      `returning ${setof ? "SETOF types" : "pseudo-types"} is not supported in SQL/JSON functions`,
      location,
    );
  const format = output.returning?.format;
  if (hasFormat(format) && !isTextual(typed.type) && !isJsonType(typed.type))
    throw notAllowed("cannot use JSON format with non-string output types", format!.location);
  if (hasEncoding(format) && typed.type !== bytea)
    throw notAllowed("cannot set JSON encoding for non-bytea output types", format!.location);
  if (hasEncoding(format) && format!.encoding !== "JS_ENC_UTF8")
    throw unsupported("a JSON encoding other than UTF8", { location: format!.location });
  return typed;
}

/** Converts json or jsonb to what RETURNING asks for. */
export function returned(value: Expr, target: Typed | undefined, scope: Scope, location?: number): Expr {
  if (!target) return value;
  const encoded =
    target.type === bytea ? callBuiltIn("convert_to", [asText(value, scope), UTF8], scope) : value;
  return coerce(encoded, target, "assignment", scope, location);
}
