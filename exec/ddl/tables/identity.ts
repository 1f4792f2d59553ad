// ALTER COLUMN for identity columns.
import type { Constraint, Node } from "@pgsql/types";
import { itemsOf } from "../../../planner/parser/nodes.js";
import type {
  ColumnDefinition,
  SequenceDefinition,
  TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { dropObjects } from "../drop/cascade.js";
import { optionsByName, optionText } from "../options.js";
import { changeParameters, checkSequenceType } from "../sequences.js";
import { addIdentity, identityKind, updateColumn } from "./columns.js";

function wrongState(table: TableDefinition, column: ColumnDefinition, state: string): SqlError {
  return new SqlError(
    SqlState.objectNotInPrerequisiteState,
    `column "${column.name}" of relation "${table.name}" ${state}`,
  );
}

const notIdentity = (table: TableDefinition, column: ColumnDefinition): SqlError =>
  wrongState(table, column, "is not an identity column");

const sequenceOf = (ddl: Ddl, column: ColumnDefinition): SequenceDefinition =>
  ddl.catalog.expect("sequence", column.dependencies![0]);

export function* makeIdentity(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  node: Constraint,
): Task {
  checkSequenceType(column.type, "identity column");
  if (!column.notNull)
    throw wrongState(table, column, "must be declared NOT NULL before identity can be added");
  if (column.identity) throw wrongState(table, column, "is already an identity column");
  if (column.defaultSql ?? column.generatedSql)
    throw wrongState(table, column, "already has a default value");
  yield* addIdentity(ddl, table, column, node);
}

export function* changeIdentity(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  list: Node,
): Task {
  if (!column.identity) throw notIdentity(table, column);
  const options = optionsByName(itemsOf(list));
  const generated = options.get("generated");
  if (generated) {
    const identity = identityKind(String.fromCharCode(Number(optionText(generated))));
    updateColumn(ddl, table.oid, column.id, { identity });
    options.delete("generated");
  }
  if (options.size > 0) yield* changeParameters(ddl, sequenceOf(ddl, column), options);
}

export function* dropIdentity(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  missingOk?: boolean,
): Task {
  if (!column.identity) return ddl.skipOrThrow(notIdentity(table, column), missingOk);
  updateColumn(ddl, table.oid, column.id, {
    identity: undefined,
    defaultSql: undefined,
    dependencies: undefined,
  });
  yield* dropObjects(ddl, [sequenceOf(ddl, column)], false);
}
