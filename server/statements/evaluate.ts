// Values for expressions that belong to no query: the arguments of EXECUTE, and COPY's defaults.
import type { Node } from "@pgsql/types";
import { compileQuery } from "../../exec/program.js";
import { consume } from "../../exec/run.js";
import { resolveContextOf, type StatementContext } from "../../exec/session.js";
import type { Plan } from "../../planner/plan/plan.js";
import { coerceToColumn, finishQuery, newScope, resolveExpression } from "../../planner/resolver/index.js";
import type { Field } from "../../sql/core/type.js";
import type { Row } from "../../sql/core/value.js";
import { rowsOf } from "../../sql/data/batch.js";
import type { Task } from "../../sql/tasks/task.js";

export interface Assigned {
  readonly node: Node;
  /** The value is converted as for a column of this type. */
  readonly target: Field;
}

/** Gives `count` rows, which differ only if an expression is volatile. */
export function* evaluateAs(
  context: StatementContext,
  values: readonly Assigned[],
  count: number,
): Task<Row[]> {
  const scope = newScope(resolveContextOf(context)).in("executeParameter");
  const assignments = values.map(({ node, target }) => ({
    value: coerceToColumn(resolveExpression(node, scope), target, scope),
    column: scope.state.newColumn(target.name, target),
  }));
  const input: Plan = { kind: "Values", columns: [], rows: Array.from({ length: count }, () => []) };
  const plan: Plan = { kind: "Project", input, assignments };
  const outputs = assignments.map(({ column }) => ({ name: column.name, column }));
  const rows: Row[] = [];
  const program = compileQuery(finishQuery("SELECT", { plan, outputs }, scope));
  yield* consume(program.run(context, []), (batch) => rows.push(...rowsOf(batch)));
  return rows;
}
