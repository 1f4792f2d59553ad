// Subqueries within expressions.
import type { SubLink } from "@pgsql/types";
import { bool } from "../../../sql/types/boolean.js";
import type { Typed } from "../../../sql/core/type.js";
import { namesOf } from "../../parser/nodes.js";
import { columnRef, type Expr, type Subquery } from "../../plan/expr.js";
import { BOOLEAN, constant, not, sharingAll } from "../build.js";
import { notAllowed, syntaxError } from "../errors.js";
import { resolveQuery, type ResolvedQuery } from "../query/query.js";
import type { Scope } from "../scope.js";
import { subquerySyntax } from "../trees.js";
import { arrayTypeOf } from "../typing/kinds.js";
import { compareRows, writtenRowItems } from "./comparisons.js";
import { resolveExpression } from "./expression.js";
import type { OperatorName } from "./operators.js";

/** Also for `SET (a, b) = (SELECT …)`. */
export function resolveSubqueryRows({ subselect, location }: SubLink, scope: Scope): ResolvedQuery {
  const { refusesSubqueries } = scope.clause;
  if (refusesSubqueries) throw notAllowed(`cannot use subquery in ${refusesSubqueries}`, location);
  const query = resolveQuery(subselect!, scope.nested());
  subquerySyntax.set(query.plan, subselect!);
  return query;
}

function subquery(
  mode: Subquery["mode"],
  { plan }: ResolvedQuery,
  value: Expr,
  { type, typmod }: Typed,
): Expr {
  return { kind: "Subquery", mode, plan, value, type, typmod };
}

export function resolveSubquery(link: SubLink, scope: Scope): Expr {
  const { subLinkType, location } = link;
  const query = resolveSubqueryRows(link, scope);
  if (subLinkType === "EXISTS_SUBLINK") return subquery("exists", query, constant(bool, true), BOOLEAN);
  if (subLinkType === "ANY_SUBLINK" || subLinkType === "ALL_SUBLINK")
    return resolveQuantified(link, query, scope);

  if (query.outputs.length !== 1) throw syntaxError("subquery must return only one column", location);
  const [{ name, column }] = query.outputs;
  if (subLinkType === "EXPR_SUBLINK") {
    scope.state.subqueryNames.set(link, name);
    return subquery("scalar", query, columnRef(column), column);
  }
  const type = column.type.element ? column.type : arrayTypeOf(column.type, location);
  return subquery("array", query, columnRef(column), { type, typmod: column.typmod });
}

function resolveQuantified(
  { subLinkType, testexpr, operName, location }: SubLink,
  query: ResolvedQuery,
  scope: Scope,
): Expr {
  const name = operName ? namesOf(operName) : ["="];
  const left = resolveExpression(testexpr!, scope);
  return sharingAll(writtenRowItems(left, scope) ?? [left], scope, (items) => {
    const test = compareWithOutputs(name, items, query, scope, location);
    return subLinkType === "ANY_SUBLINK"
      ? subquery("any", query, test, BOOLEAN)
      : not(subquery("any", query, not(test), BOOLEAN));
  });
}

/** `(a, b) < (SELECT x, y …)` */
export function compareWithRowSubquery(
  name: OperatorName,
  items: readonly Expr[],
  link: SubLink,
  scope: Scope,
): Expr {
  const query = resolveSubqueryRows(link, scope);
  return subquery("scalar", query, compareWithOutputs(name, items, query, scope, link.location), BOOLEAN);
}

function compareWithOutputs(
  name: OperatorName,
  items: readonly Expr[],
  { outputs }: ResolvedQuery,
  scope: Scope,
  location?: number,
): Expr {
  if (items.length !== outputs.length) {
    throw syntaxError(`subquery has too ${items.length < outputs.length ? "many" : "few"} columns`, location);
  }
  return compareRows(
    name,
    items,
    outputs.map(({ column }) => columnRef(column)),
    scope,
    location,
  );
}
