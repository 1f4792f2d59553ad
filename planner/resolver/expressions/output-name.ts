// The name of a result column that has no alias.
import type { Node, SubLink } from "@pgsql/types";
import { fieldsOf, kindOf, namesOf } from "../../parser/nodes.js";
import type { StatementState } from "../state.js";
import { keywordName } from "./keywords.js";

/** A weak name, such as a cast's type, gives way to the name of a cast around it. */
interface Named {
  readonly name: string;
  readonly weak?: boolean;
}

const BY_KIND = new Map([
  ["A_ArrayExpr", "array"],
  ["RowExpr", "row"],
  ["CoalesceExpr", "coalesce"],
  ["GroupingFunc", "grouping"],
  ["MergeSupportFunc", "merge_action"],
  ["JsonParseExpr", "json"],
  ["JsonScalarExpr", "json_scalar"],
  ["JsonSerializeExpr", "json_serialize"],
  ["JsonObjectConstructor", "json_object"],
  ["JsonArrayConstructor", "json_array"],
  ["JsonArrayQueryConstructor", "json_array"],
  ["JsonObjectAgg", "json_objectagg"],
  ["JsonArrayAgg", "json_arrayagg"],
]);

/** `state` knows the names of the subqueries that it has resolved. */
export function outputName(node: Node, state?: StatementState): string | undefined {
  return nameOf(node, state)?.name;
}

const named = (name: string | undefined): Named | undefined => (name === undefined ? undefined : { name });

const lastName = (parts: readonly Node[] | undefined): string | undefined =>
  parts?.map((part) => fieldsOf(part, "String")?.sval).findLast((name) => name !== undefined);

function nameOf(node: Node | undefined, state: StatementState | undefined): Named | undefined {
  function innerOr(inner: Node | undefined, name: string): Named {
    const found = nameOf(inner, state);
    return found && !found.weak ? found : { name, weak: true };
  }
  if (!node) return undefined;
  if ("ColumnRef" in node) return named(lastName(node.ColumnRef.fields));
  if ("A_Indirection" in node)
    return named(lastName(node.A_Indirection.indirection)) ?? nameOf(node.A_Indirection.arg, state);
  if ("FuncCall" in node) return named(lastName(node.FuncCall.funcname));
  if ("A_Expr" in node) return node.A_Expr.kind === "AEXPR_NULLIF" ? named("nullif") : undefined;
  if ("TypeCast" in node) return innerOr(node.TypeCast.arg, namesOf(node.TypeCast.typeName!.names).at(-1)!);
  if ("CaseExpr" in node) return innerOr(node.CaseExpr.defresult, "case");
  if ("CollateClause" in node) return nameOf(node.CollateClause.arg, state);
  if ("MinMaxExpr" in node) return named(node.MinMaxExpr.op === "IS_GREATEST" ? "greatest" : "least");
  if ("SQLValueFunction" in node) return named(keywordName(node.SQLValueFunction.op!));
  if ("JsonFuncExpr" in node) return named(node.JsonFuncExpr.op!.replace("_OP", "").toLowerCase());
  if ("SubLink" in node) return named(subqueryName(node.SubLink, state));
  return named(BY_KIND.get(kindOf(node)));
}

function subqueryName(link: SubLink, state: StatementState | undefined): string | undefined {
  if (link.subLinkType === "EXISTS_SUBLINK") return "exists";
  return link.subLinkType === "ARRAY_SUBLINK" ? "array" : state?.subqueryNames.get(link);
}
