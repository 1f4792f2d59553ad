// A SQL function that is only `SELECT expression` is replaced by that expression, which can then run on the shards.
// In FROM, one that is a single query is replaced by the query, which the caller's filters and joins can then reach.
import type { Node, SelectStmt } from "@pgsql/types";
import type { FunctionDefinition } from "../../../sql/catalog/definitions.js";
import type { Volatility } from "../../../sql/core/function.js";
import { fieldsOf, forEachNode, forEachObject } from "../../parser/nodes.js";
import { columnRef, type Call, type Column, type Expr } from "../../plan/expr.js";
import type { Assignment, FunctionScan, Plan } from "../../plan/plan.js";
import { operandsOf } from "../../plan/walk.js";
import { choose, constant, isNull, mayCopy, or, plain, relabel, sharingAll } from "../build.js";
import { resolveExpression } from "../expressions/expression.js";
import { resolveQuery } from "../query/query.js";
import { Scope } from "../scope.js";
import type { StatementState } from "../state.js";
import { settle, tryCoerce } from "../typing/coerce.js";
import { isRowType } from "../typing/kinds.js";
import { parametersAsVariables, statementsOf } from "./body.js";
import { userFunctionOf } from "./user-functions.js";

const VOLATILITIES: readonly Volatility[] = ["immutable", "stable", "volatile"];
/** Functions that each call another twice would otherwise grow a plan exponentially. */
const MAX_NESTED_INLINING = 4;

/** The function's one SELECT, if that may stand in its place here. */
function soleSelect(
  definition: FunctionDefinition,
  { context, openDefinitions }: StatementState,
): SelectStmt | undefined {
  if (definition.language !== "sql" || definition.securityDefiner || definition.settings?.length)
    return undefined;
  if (
    context.observe ||
    openDefinitions.includes(definition.oid) ||
    openDefinitions.length >= MAX_NESTED_INLINING
  )
    return undefined;
  const statements = statementsOf(definition);
  return statements.length === 1 ? fieldsOf(statements[0].node, "SelectStmt") : undefined;
}

function readingBody<Result>(
  definition: FunctionDefinition,
  args: readonly Expr[],
  state: StatementState,
  read: () => Result,
): Result {
  state.openDefinitions.push(definition.oid);
  const result = state.readingStoredText(read, { variables: parametersAsVariables(definition, args) });
  state.openDefinitions.pop();
  return result;
}

function soleExpression(select: SelectStmt | undefined): Node | undefined {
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
  const node = isRowType(call.type) ? undefined : soleExpression(soleSelect(definition, state));
  if (!node) return call;

  return sharingAll(call.args, outer, (args) => {
    const scope = Scope.root(state).in("select");
    const body = readingBody(definition, args, state, () =>
      tryCoerce(settle(resolveExpression(node, scope), scope), plain(call.type), "assignment", scope),
    );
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

/** Anything else is an error in a function that is not volatile, which a real call reports. */
function onlyReads(select: SelectStmt): boolean {
  let reads = true;
  forEachObject(select, (fields) => {
    if ("lockingClause" in fields || "intoClause" in fields) reads = false;
  });
  forEachNode(select, "CommonTableExpr", ({ ctequery }) => (reads &&= "SelectStmt" in ctequery!));
  return reads;
}

/** The query of a set-returning function in FROM, giving `columns`: the call's one column, or the fields of that. */
export function inlinedQuery(
  { fn, args }: FunctionScan["calls"][number],
  columns: readonly Column[],
  { state }: Scope,
): Plan | undefined {
  const definition = userFunctionOf(fn);
  // A view is read with its own search path, and the function must have the session's.
  if (!definition || !state.context.inlinesQueries || state.surroundings.bindings) return undefined;
  if (definition.volatility === "volatile" || definition.strict || !args.every(mayCopy)) return undefined;
  const select = soleSelect(definition, state);
  if (!select || !onlyReads(select) || columns.some(({ type }) => isRowType(type))) return undefined;

  return readingBody(definition, args, state, (): Plan | undefined => {
    const scope = Scope.root(state).nested();
    const { plan, outputs } = resolveQuery({ SelectStmt: select }, scope);
    if (outputs.length !== columns.length) return undefined;
    const assignments: Assignment[] = [];
    for (const [position, column] of columns.entries()) {
      const value = tryCoerce(columnRef(outputs[position].column), column, "assignment", scope);
      if (!value) return undefined;
      assignments.push({ column, value });
    }
    return { kind: "Project", input: plan, assignments };
  });
}
