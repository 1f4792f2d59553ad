// A result that is a fixed-scale value converted to numeric is sent as it is: both print and send alike.
import { fixedToNumeric } from "../../../sql/types/fixed.js";
import type { Column, ColumnId } from "../../plan/expr.js";
import type { Query } from "../../plan/query.js";
import type { RuleContext } from "../rule.js";

export function withStoredResults(query: Query, context: RuleContext): Query | undefined {
  const { plan, results } = query;
  if (plan.kind !== "Project" || !results) return undefined;
  const stored = new Map<ColumnId, Column>();
  const assignments = plan.assignments.map((assignment) => {
    const { column, value } = assignment;
    if (value.kind !== "Call" || value.fn !== fixedToNumeric || value.args[0].type.scale === undefined)
      return assignment;
    stored.set(column.id, context.newColumn(column.name, value.args[0].type));
    return { column: stored.get(column.id)!, value: value.args[0] };
  });
  if (stored.size === 0) return undefined;
  const sent = results.map((result) => ({
    ...result,
    column: stored.get(result.column.id) ?? result.column,
  }));
  return { ...query, plan: { ...plan, assignments }, results: sent };
}
