// JSON_OBJECT, JSON_ARRAY, their aggregates, JSON, JSON_SCALAR, JSON_SERIALIZE and IS JSON.
import type {
  JsonAggConstructor,
  JsonArrayAgg,
  JsonArrayConstructor,
  JsonArrayQueryConstructor,
  JsonIsPredicate,
  JsonKeyValue,
  JsonObjectAgg,
  JsonObjectConstructor,
  JsonParseExpr,
  JsonSerializeExpr,
  Node,
  SelectStmt,
} from "@pgsql/types";
import { functionsNamed, type ScalarFunction } from "../../../sql/core/function.js";
import type { SqlType, Typed } from "../../../sql/core/type.js";
import {
  arrayConstructor,
  isJson,
  objectConstructor,
  withUniqueKeys,
} from "../../../sql/json/standard/constructors.js";
import { json, jsonb } from "../../../sql/json/types.js";
import { bool } from "../../../sql/types/boolean.js";
import { text } from "../../../sql/types/text.js";
import { fieldsOf, listOf, nameNode } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { call, constant, plain } from "../build.js";
import { datatypeMismatch, syntaxError } from "../errors.js";
import { callBuiltIn, finishCall } from "../expressions/calls.js";
import { resolveExpression } from "../expressions/expression.js";
import { UseTracker } from "../expressions/use-tracker.js";
import type { Scope } from "../scope.js";
import { settle } from "../typing/coerce.js";
import { asText, isJsonType, isTextual, resolveJsonValue, resolveReturning, returned } from "./formats.js";

/** Without RETURNING, one jsonb among the arguments makes the result jsonb. */
function builtType(target: Typed | undefined, args: readonly Expr[]): SqlType {
  return (target ? target.type === jsonb : args.some(({ type }) => type === jsonb)) ? jsonb : json;
}

function resolveMember({ key, value }: JsonKeyValue, scope: Scope): Expr[] {
  return [settle(resolveExpression(key!, scope), scope), resolveJsonValue(value!, scope)];
}

function construct(
  fn: ScalarFunction,
  syntax: JsonObjectConstructor,
  args: readonly Expr[],
  scope: Scope,
): Expr {
  const target = resolveReturning(syntax.output, scope);
  const options = [syntax.absent_on_null, syntax.unique].map((option) => constant(bool, option ?? false));
  return returned(call(fn, [...options, ...args], builtType(target, args)), target, scope, syntax.location);
}

export function resolveJsonObject(syntax: JsonObjectConstructor, scope: Scope): Expr {
  const args = listOf(syntax.exprs, "JsonKeyValue").flatMap((member) => resolveMember(member, scope));
  return construct(objectConstructor, syntax, args, scope);
}

export function resolveJsonArray(syntax: JsonArrayConstructor, scope: Scope): Expr {
  const args = listOf(syntax.exprs, "JsonValueExpr").map((element) => resolveJsonValue(element, scope));
  return construct(arrayConstructor, syntax, args, scope);
}

/** `suffix` is the part of the ordinary aggregate's name after `json` or `jsonb`. */
function aggregated(
  syntax: JsonAggConstructor,
  suffix: string,
  resolveArguments: () => Expr[],
  scope: Scope,
): Expr {
  const uses = new UseTracker(scope);
  const args = resolveArguments();
  const target = resolveReturning(syntax.output, scope);
  const returns = builtType(target, args);
  const [fn] = functionsNamed(returns.name + suffix);
  const { agg_filter, agg_order, over, location } = syntax;
  const written = { funcname: [nameNode(fn.name)], agg_filter, agg_order, over, location };
  return returned(finishCall(written, { fn, args, returns }, uses, scope), target, scope, location);
}

export function resolveJsonObjectAgg(syntax: JsonObjectAgg, scope: Scope): Expr {
  const suffix = `_object_agg${syntax.unique ? "_unique" : ""}${syntax.absent_on_null ? "_strict" : ""}`;
  return aggregated(syntax.constructor!, suffix, () => resolveMember(syntax.arg!, scope), scope);
}

export function resolveJsonArrayAgg(syntax: JsonArrayAgg, scope: Scope): Expr {
  const suffix = syntax.absent_on_null ? "_agg_strict" : "_agg";
  return aggregated(syntax.constructor!, suffix, () => [resolveJsonValue(syntax.arg!, scope)], scope);
}

/** `JSON_ARRAY(query)` is `(SELECT JSON_ARRAYAGG(a) FROM (query) q(a))`. */
export function resolveJsonArrayQuery(syntax: JsonArrayQueryConstructor, scope: Scope): Expr {
  const { query, output, format, absent_on_null, location } = syntax;
  const element: Node = { ColumnRef: { fields: ["q", "a"].map(nameNode) } };
  const val: Node = {
    JsonArrayAgg: { constructor: { output, location }, arg: { raw_expr: element, format }, absent_on_null },
  };
  const alias = { aliasname: "q", colnames: [nameNode("a")] };
  const select: SelectStmt = {
    targetList: [{ ResTarget: { val } }],
    fromClause: [{ RangeSubselect: { subquery: query, alias } }],
    op: "SETOP_NONE",
  };
  if ((fieldsOf(query, "SelectStmt")?.targetList?.length ?? 0) > 1)
    throw syntaxError("subquery must return only one column", location);
  return resolveExpression(
    { SubLink: { subLinkType: "EXPR_SUBLINK", subselect: { SelectStmt: select }, location } },
    scope,
  );
}

export function resolveJsonParse({ expr, unique_keys, location }: JsonParseExpr, scope: Scope): Expr {
  const value = resolveJsonValue(expr!, scope, json);
  return unique_keys ? call(withUniqueKeys, [value]) : returned(value, plain(json), scope, location);
}

export function resolveJsonScalar(value: Node, scope: Scope): Expr {
  return callBuiltIn("to_json", [settle(resolveExpression(value, scope), scope)], scope);
}

export function resolveJsonSerialize({ expr, output, location }: JsonSerializeExpr, scope: Scope): Expr {
  const target = resolveReturning(output, scope) ?? plain(text);
  if (!isTextual(target.type))
    throw datatypeMismatch(
      `cannot use type ${target.type.displayName} in RETURNING clause of JSON_SERIALIZE()`,
      location,
    );
  return returned(resolveJsonValue(expr!, scope, json), target, scope, location);
}

export function resolveIsJson(
  { expr, item_type, unique_keys, location }: JsonIsPredicate,
  scope: Scope,
): Expr {
  const value = settle(resolveExpression(expr!, scope), scope);
  if (!isTextual(value.type) && !isJsonType(value.type))
    throw datatypeMismatch(`cannot use type ${value.type.displayName} in IS JSON predicate`, location);
  const kind = (item_type ?? "JS_TYPE_ANY").replace("JS_TYPE_", "").toLowerCase();
  return call(isJson, [asText(value, scope), constant(text, kind), constant(bool, unique_keys ?? false)]);
}
