// Set-returning functions in a select list. Each stands as a column of a FunctionScan that is applied to every row.
import type { TableFunction } from "../../../sql/core/function.js";
import { columnRef, type Column, type Expr } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { freeColumns } from "../../plan/walk.js";
import { plain } from "../build.js";
import { notAllowed } from "../errors.js";
import { makeRow } from "../expressions/rows.js";
import type { BoundCall } from "../names/functions.js";
import type { Scope } from "../scope.js";
import { sameExpressions } from "../trees.js";
import { inheritCollation } from "../typing/collations.js";

export type TableCall = BoundCall & { readonly fn: TableFunction };

export interface SetCall {
  readonly fn: TableFunction;
  readonly args: readonly Expr[];
  readonly columns: readonly Column[];
}

export function addSetCall(
  { fn, args, returns, columns: fields }: TableCall,
  scope: Scope,
  location: number | undefined,
): Expr {
  const { clause, level, state } = scope;
  if (!clause.sets) throw notAllowed(`set-returning functions are not allowed in ${clause.name}`, location);
  level.uses.sets++;
  let call = level.setCalls.find((other) => other.fn === fn && sameExpressions(other.args, args));
  if (!call) {
    const columns = (fields ?? [{ name: fn.name, ...plain(returns) }]).map((field) =>
      inheritCollation(state.newColumn(field.name, field), args, scope),
    );
    level.setCalls.push((call = { fn, args, columns }));
  }
  const { columns } = call;
  return columns.length === 1
    ? columnRef(columns[0])
    : makeRow(
        columns.map(columnRef),
        columns.map(({ name }) => name),
      );
}

function callsUsedBy(exprs: readonly Expr[], calls: readonly SetCall[]): SetCall[] {
  const used = new Set(exprs.flatMap((expr) => [...freeColumns(expr)]));
  return calls.filter(({ columns }) => columns.some(({ id }) => used.has(id)));
}

/**
 * Runs the pending calls, or only those that `neededBy` uses. Calls advance side by side,
 * except that one whose arguments hold another runs for each of that one's rows.
 */
export function expandSetCalls(input: Plan, { level }: Scope, neededBy?: readonly Expr[]): Plan {
  const pending = level.setCalls;
  if (pending.length === 0) return input;
  const wanted = new Set(neededBy ? callsUsedBy(neededBy, pending) : pending);
  for (const call of wanted) for (const inner of callsUsedBy(call.args, pending)) wanted.add(inner);
  level.setCalls = pending.filter((call) => !wanted.has(call));

  let plan = input;
  let waiting = pending.filter((call) => wanted.has(call));
  while (waiting.length > 0) {
    const calls = waiting.filter((call) => callsUsedBy(call.args, waiting).length === 0);
    plan = { kind: "Apply", type: "inner", input: plan, map: { kind: "FunctionScan", calls } };
    waiting = waiting.filter((call) => !calls.includes(call));
  }
  return plan;
}
