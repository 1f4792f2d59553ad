// A SQL function that is only `SELECT expression` is replaced by that expression, which can then run on the shards.
import type { Node } from "@pgsql/types";
import type { FunctionDefinition } from "../../../sql/catalog/definitions.js";
import type { Volatility } from "../../../sql/core/function.js";
import { fieldsOf, forEachNode } from "../../parser/nodes.js";
import type { Call, Expr } from "../../plan/expr.js";
import { operandsOf } from "../../plan/walk.js";
import { choose, constant, isNull, or, plain, relabel, sharingAll } from "../build.js";
import { resolveExpression } from "../expressions/expression.js";
import { Scope } from "../scope.js";
import { settle, tryCoerce } from "../typing/coerce.js";
import { isRowType } from "../typing/kinds.js";
import { parametersAsVariables, statementsOf } from "./body.js";

const VOLATILITIES: readonly Volatility[] = ["immutable", "stable", "volatile"];
/** Functions that each call another twice would otherwise grow a plan exponentially. */
const MAX_NESTED_INLINING = 4;

function soleExpression(definition: FunctionDefinition): Node | undefined {
  const statements =
    definition.language === "sql" && !definition.securityDefiner && !definition.settings?.length
      ? statementsOf(definition)
      : [];
  const select = statements.length === 1 ? fieldsOf(statements[0].node, "SelectStmt") : undefined;
  if (select?.targetList?.length !== 1) return undefined;
  let simple = Object.keys(select).every((clause) => ["targetList", "op", "limitOption"].includes(clause));
  forEachNode(select, "SubLink", () => (simple = false));
  forEachNode(select, "A_Star", () => (simple = false));
  return simple ? fieldsOf(select.targetList[0], "ResTarget")!.val : undefined;
}

function volatilityOf(expr: Expr): number {
  const own = expr.kind === "Call" ? VOLATILITIES.indexOf(expr.fn.volatility) : 0;
  return operandsOf(expr).reduce((most, operand) => Math.max(most, volatilityOf(operand)), own);
}

export function inlined(call: Call, definition: FunctionDefinition, outer: Scope): Expr {
  const { state } = outer;
  const { openDefinitions } = state;
  const refused = state.context.observe || isRowType(call.type) || openDefinitions.includes(definition.oid);
  const node =
    refused || openDefinitions.length >= MAX_NESTED_INLINING ? undefined : soleExpression(definition);
  if (!node) return call;

  return sharingAll(call.args, outer, (args) => {
    const scope = Scope.root(state).in("select");
    openDefinitions.push(definition.oid);
    const body = state.readingStoredText(
      () => tryCoerce(settle(resolveExpression(node, scope), scope), plain(call.type), "assignment", scope),
      { variables: parametersAsVariables(definition, args) },
    );
    openDefinitions.pop();
    const { aggregates, windows, sets } = scope.level.uses;
    const faithful =
      body &&
      aggregates + windows + sets === 0 &&
      volatilityOf(body) <= VOLATILITIES.indexOf(definition.volatility);
    if (!faithful) return { ...call, args };
    const value = relabel(body, call);
    return definition.strict && args.length > 0
      ? choose(or(args.map(isNull)), constant(call.type, null), value)
      : value;
  });
}
