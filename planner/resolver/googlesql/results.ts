// What a client sees of a statement in GoogleSQL. Names keep their capitals, and a NUMERIC has no zeros at its end.
import type { InsertStmt, Node, SelectStmt } from "@pgsql/types";
import { numeric } from "../../../sql/types/numeric.js";
import { listOf } from "../../parser/nodes.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import { plain, Projection } from "../build.js";
import { callBuiltIn } from "../expressions/calls.js";
import type { Output, ResolvedQuery } from "../query/query.js";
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

/** Only what a star gives can have another name than the one that the statement wrote. */
function withDeclaredSpellings(
  { plan, outputs }: ResolvedQuery,
  statement: Node,
  { context }: Scope,
): ResolvedQuery {
  const { targetList, returningClause } = Object.values(statement)[0] as SelectStmt &
    Pick<InsertStmt, "returningClause">;
  const written = new Set(listOf(returningClause?.exprs ?? targetList, "ResTarget").map(({ name }) => name));
  function respelled(output: Output): Output {
    const table =
      output.origin && !written.has(output.name) ? context.catalog.get(output.origin.table) : undefined;
    const column =
      table?.kind === "table" ? table.columns.find(({ id }) => id === output.origin!.columnId) : undefined;
    return column?.spelling?.toLowerCase() === output.name ? { ...output, name: column.spelling } : output;
  }
  return { plan, outputs: outputs.map(respelled) };
}

export const asGoogleSqlShows = (query: ResolvedQuery, statement: Node, scope: Scope): ResolvedQuery =>
  withTrimmedNumbers(withDeclaredSpellings(query, statement, scope), scope);

function withTrimmedNumbers(query: ResolvedQuery, scope: Scope): ResolvedQuery {
  if (!query.outputs.some(({ column: { type } }) => (type.element ?? type) === numeric)) return query;
  const projection = new Projection(query.plan, scope);
  const outputs = query.outputs.map((output) => ({
    ...output,
    column: projection.column(trimmed(columnRef(output.column), scope), output.name),
  }));
  return { plan: projection.plan(), outputs };
}
