// What a client sees of a statement in GoogleSQL. A NUMERIC has no scale of its own there, and so no zeros at its end.
import { numeric } from "../../../sql/types/numeric.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import { plain, Projection } from "../build.js";
import { callBuiltIn } from "../expressions/calls.js";
import type { ResolvedQuery } from "../query/query.js";
import type { Scope } from "../scope.js";

function trimmed(value: Expr, scope: Scope): Expr {
  if (value.type === numeric) return callBuiltIn("trim_scale", [value], scope);
  if (value.type.element !== numeric) return value;
  const element = scope.state.newColumn("element", plain(numeric));
  return {
    kind: "MapArray",
    array: value,
    element,
    body: trimmed(columnRef(element), scope),
    ...plain(value.type),
  };
}

export function withTrimmedNumbers(query: ResolvedQuery, scope: Scope): ResolvedQuery {
  if (!query.outputs.some(({ column: { type } }) => (type.element ?? type) === numeric)) return query;
  const projection = new Projection(query.plan, scope);
  const outputs = query.outputs.map((output) => ({
    ...output,
    column: projection.column(trimmed(columnRef(output.column), scope), output.name),
  }));
  return { plan: projection.plan(), outputs };
}
