// The ends of temporary objects' lives: at commit, and when their session ends.
// They are ordinary objects in a schema of the session's own.
import type { SchemaDefinition, TableDefinition } from "../../sql/catalog/definitions.js";
import { temporarySchemaName } from "../../sql/catalog/schemas.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { ExecutionSession, StatementContext } from "../session.js";
import { Ddl } from "./context.js";
import { dropObjects } from "./drop/cascade.js";
import { hasRowWhere } from "./rows.js";
import { emptyTable } from "./tables/rewrite.js";
import { tablesNeeding } from "./tables/truncate.js";

function temporarySchemaOf({
  catalog,
  databaseOid,
  processId,
}: ExecutionSession): SchemaDefinition | undefined {
  return catalog.find("schema", databaseOid, temporarySchemaName(processId));
}

export const hasTemporarySchema = (session: ExecutionSession): boolean =>
  temporarySchemaOf(session) !== undefined;

function* deleteRows(ddl: Ddl, table: TableDefinition): Task {
  const keeper = tablesNeeding(ddl, table).find(({ onCommit }) => !onCommit);
  if (keeper) {
    throw new SqlError(SqlState.featureNotSupported, "unsupported ON COMMIT and foreign key combination", {
      detail: `Table "${keeper.name}" references "${table.name}", but they do not have the same ON COMMIT setting.`,
    });
  }
  if (yield* hasRowWhere(ddl, table, "true")) yield* emptyTable(ddl, table.oid);
}

export function* runOnCommitActions(context: StatementContext): Task {
  const schema = temporarySchemaOf(context.session);
  if (!schema) return;
  const ddl = new Ddl(context);
  const tables = ddl.catalog.list("relation", schema.oid).filter((relation) => relation.kind === "table");
  for (const table of tables) if (table.onCommit === "deleteRows") yield* deleteRows(ddl, table);
  yield* dropObjects(
    ddl,
    tables.filter(({ onCommit }) => onCommit === "drop"),
    "quietly",
  );
  yield* ddl.flush();
}

export function* dropTemporarySchema(context: StatementContext): Task {
  const schema = temporarySchemaOf(context.session);
  if (!schema) return;
  const ddl = new Ddl(context);
  yield* dropObjects(ddl, [schema], "quietly");
  yield* ddl.flush();
}
