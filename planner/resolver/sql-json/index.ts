// The entry to SQL/JSON's syntax, and to assigning through jsonb's subscripts.
import type { A_Indices, Node } from "@pgsql/types";
import { jsonbAssign } from "../../../sql/json/editing.js";
import { jsonb } from "../../../sql/json/types.js";
import type { Expr } from "../../plan/expr.js";
import { call, constant, plain } from "../build.js";
import { resolveExpression } from "../expressions/expression.js";
import { resolveJsonbPath } from "../expressions/indirection.js";
import type { Scope } from "../scope.js";
import { coerceToColumn } from "../typing/coerce.js";
import {
  resolveIsJson,
  resolveJsonArray,
  resolveJsonArrayAgg,
  resolveJsonArrayQuery,
  resolveJsonObject,
  resolveJsonObjectAgg,
  resolveJsonParse,
  resolveJsonScalar,
  resolveJsonSerialize,
} from "./constructors.js";
import { resolveJsonFunction } from "./queries.js";

export { resolveJsonTable } from "./table.js";

/** Undefined for any other kind of node. */
export function resolveSqlJson(node: Node, scope: Scope): Expr | undefined {
  if ("JsonObjectConstructor" in node) return resolveJsonObject(node.JsonObjectConstructor, scope);
  if ("JsonArrayConstructor" in node) return resolveJsonArray(node.JsonArrayConstructor, scope);
  if ("JsonArrayQueryConstructor" in node)
    return resolveJsonArrayQuery(node.JsonArrayQueryConstructor, scope);
  if ("JsonObjectAgg" in node) return resolveJsonObjectAgg(node.JsonObjectAgg, scope);
  if ("JsonArrayAgg" in node) return resolveJsonArrayAgg(node.JsonArrayAgg, scope);
  if ("JsonParseExpr" in node) return resolveJsonParse(node.JsonParseExpr, scope);
  if ("JsonScalarExpr" in node) return resolveJsonScalar(node.JsonScalarExpr.expr!, scope);
  if ("JsonSerializeExpr" in node) return resolveJsonSerialize(node.JsonSerializeExpr, scope);
  if ("JsonIsPredicate" in node) return resolveIsJson(node.JsonIsPredicate, scope);
  return "JsonFuncExpr" in node ? resolveJsonFunction(node.JsonFuncExpr, scope) : undefined;
}

/** A NULL document becomes an array if the first subscript is an integer, and otherwise an object. */
export function assignJsonbSubscripts(
  document: Expr,
  name: string,
  subscripts: readonly A_Indices[],
  value: Expr,
  scope: Scope,
): Expr {
  const path = resolveJsonbPath(subscripts, scope);
  const empty = resolveExpression(subscripts[0].uidx!, scope).type.category === "N" ? "[]" : "{}";
  const assigned = coerceToColumn(value, { name, ...plain(jsonb) }, scope);
  return call(jsonbAssign, [document, path, assigned, constant(jsonb, empty)]);
}
