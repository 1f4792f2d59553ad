// The entry to resolving an expression: one case for each kind of syntax.
import type { A_Indirection, CollateClause, ColumnRef, Node, TypeCast } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import { bool } from "../../../sql/types/boolean.js";
import { fieldsOf, kindOf, startOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { relabel } from "../build.js";
import { syntaxError } from "../errors.js";
import { resolveGoogleCall } from "../googlesql/index.js";
import { expandGoogleStar, plainPath } from "../googlesql/structs.js";
import { endsWithStar, expandStar, resolveColumnRef } from "../names/columns.js";
import { resolveTypeName } from "../names/types.js";
import type { RangeColumn, Scope } from "../scope.js";
import { resolveSqlJson } from "../sql-json/index.js";
import { coerce, coerceArgument } from "../typing/coerce.js";
import { resolveCollate } from "../typing/collations.js";
import { baseOf } from "../typing/kinds.js";
import { resolveLiteral } from "../typing/literals.js";
import { resolveGrouping } from "./aggregates.js";
import { resolveArray } from "./arrays.js";
import { resolveCall } from "./calls.js";
import { resolveCase, resolveCoalesce, resolveExtreme } from "./conditionals.js";
import { expandFields, resolveIndirection } from "./indirection.js";
import { resolveKeyword } from "./keywords.js";
import { resolveBoolean, resolveBooleanTest, resolveNullTest, resolveOperation } from "./predicates.js";
import { makeRow } from "./rows.js";
import { resolveSubquery } from "./subqueries.js";

/** A quoted literal, a NULL or a parameter may come back with type `unknown`: the caller must coerce or settle it. */
export function resolveExpression(node: Node, scope: Scope): Expr {
  const { state } = scope;
  state.descend();
  const expr = resolveByKind(plainPath(node, scope), scope);
  state.ascend();
  return noteSource(expr, node, scope);
}

export function noteSource(expr: Expr, node: Node, { state }: Scope): Expr {
  state.sources.set(expr, node);
  state.context.observe?.(node, expr);
  return expr;
}

/** `construct` names the clause or operator in errors. */
export function resolveCondition(node: Node, construct: string, scope: Scope): Expr {
  return coerceArgument(resolveExpression(node, scope), bool, construct, scope);
}

function resolveByKind(node: Node, scope: Scope): Expr {
  if ("A_Const" in node) return resolveLiteral(node.A_Const, scope);
  if ("ColumnRef" in node) return resolveColumnRef(node.ColumnRef, scope).value;
  if ("ParamRef" in node) return scope.state.parameter(node.ParamRef.number ?? 0, node.ParamRef.location);
  if ("A_Expr" in node) return resolveOperation(node.A_Expr, scope);
  if ("BoolExpr" in node) return resolveBoolean(node.BoolExpr, scope);
  if ("FuncCall" in node) return resolveGoogleCall(node.FuncCall, scope) ?? resolveCall(node.FuncCall, scope);
  if ("TypeCast" in node) return resolveCast(node.TypeCast, scope);
  if ("NullTest" in node) return resolveNullTest(node.NullTest, scope);
  if ("BooleanTest" in node) return resolveBooleanTest(node.BooleanTest, scope);
  if ("SubLink" in node) return resolveSubquery(node.SubLink, scope);
  if ("CaseExpr" in node) return resolveCase(node.CaseExpr, scope);
  if ("CoalesceExpr" in node) return resolveCoalesce(node.CoalesceExpr, scope);
  if ("MinMaxExpr" in node) return resolveExtreme(node.MinMaxExpr, scope);
  if ("A_ArrayExpr" in node) return resolveArray(node.A_ArrayExpr, scope);
  if ("RowExpr" in node) return makeRow(resolveList(node.RowExpr.args ?? [], scope));
  if ("A_Indirection" in node) return resolveIndirection(node.A_Indirection, scope);
  if ("SQLValueFunction" in node) return resolveKeyword(node.SQLValueFunction, scope);
  if ("GroupingFunc" in node) return resolveGrouping(node.GroupingFunc, scope);
  if ("CollateClause" in node) return resolveCollation(node.CollateClause, scope);
  if ("SetToDefault" in node)
    throw syntaxError("DEFAULT is not allowed in this context", node.SetToDefault.location);
  if ("MergeSupportFunc" in node) return resolveMergeAction(node.MergeSupportFunc.location, scope);
  const json = resolveSqlJson(node, scope);
  if (json) return json;
  throw unsupported(featureName(node), { location: startOf(node) });
}

function featureName(node: Node): string {
  const kind = kindOf(node);
  if (kind.startsWith("Xml")) return "XML";
  return kind === "CurrentOfExpr" ? "WHERE CURRENT OF" : `${kind} in an expression`;
}

/** MERGE puts a text column of this name, which no identifier can spell, in sight of its RETURNING list. */
export const MERGE_ACTION_COLUMN = "\0merge_action";

function resolveMergeAction(location: number | undefined, scope: Scope): Expr {
  const columns = scope.outwards().flatMap(({ ranges }) => ranges.flatMap((range) => range.columns));
  const action = columns.find(({ name }) => name === MERGE_ACTION_COLUMN);
  if (action) return { ...action.value };
  throw syntaxError("MERGE_ACTION() can only be used in the RETURNING list of a MERGE command", location);
}

function resolveCollation(clause: CollateClause, scope: Scope): Expr {
  return resolveCollate(resolveExpression(clause.arg!, scope), clause, scope);
}

function resolveCast({ arg, typeName, location }: TypeCast, scope: Scope): Expr {
  const target = resolveTypeName(typeName!, scope.context);
  const array = fieldsOf(arg, "A_ArrayExpr");
  const base = baseOf(target);
  const value =
    array && base.type.element
      ? noteSource(resolveArray(array, scope, base), arg!, scope)
      : resolveExpression(arg!, scope);
  const cast = coerce(
    value,
    target,
    "explicit",
    scope,
    location !== undefined && location >= 0 ? location : typeName!.location,
  );
  return cast.type === target.type ? relabel(cast, target) : cast;
}

/** The columns that an item of a list stands for, if it ends in a star. */
export function expandItem(node: Node, scope: Scope): RangeColumn[] | undefined {
  const reference: ColumnRef | undefined = fieldsOf(node, "ColumnRef");
  if (endsWithStar(reference?.fields)) return expandStar(reference!, scope);
  const indirection: A_Indirection | undefined = fieldsOf(node, "A_Indirection");
  return endsWithStar(indirection?.indirection)
    ? expandFields(indirection!, scope)
    : expandGoogleStar(node, scope);
}

/** For ROW(…) and VALUES, where `t.*` stands for its columns. */
export function resolveList(nodes: readonly Node[], scope: Scope): Expr[] {
  const values: Expr[] = [];
  for (const node of nodes) {
    const columns = expandItem(node, scope);
    if (columns) values.push(...columns.map(({ value }) => value));
    else values.push(resolveExpression(node, scope));
  }
  return values;
}
