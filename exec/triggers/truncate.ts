import type { TableDefinition } from "../../sql/catalog/definitions.js";
import type { Task } from "../../sql/tasks/task.js";
import type { StatementContext } from "../session.js";
import { RelationTriggers } from "./relation-triggers.js";

export function* fireTruncateTriggers(
  context: StatementContext,
  tables: readonly TableDefinition[],
  timing: "before" | "after",
): Task {
  for (const table of tables)
    yield* new RelationTriggers(table).fireForStatement(context, timing, { event: "truncate" });
}
