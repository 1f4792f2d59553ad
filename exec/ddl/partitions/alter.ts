// Changing a table that is partitioned or is a partition. What a partition has from its parent, it cannot change
// alone; and a change to the parent is made to each partition too. New constraints and indexes follow in `inherit.ts`.
import type { AlterTableCmd, AlterTableType } from "@pgsql/types";
import { fieldsOf } from "../../../planner/parser/nodes.js";
import { constraintsOf, type TableConstraint } from "../../../sql/catalog/constraints.js";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import {
  copyIn,
  originalOf,
  descendantsOf,
  partitionParentOf,
  partitionsOf,
} from "../../../sql/catalog/partitions.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { fillColumn } from "../tables/add-column.js";
import { refuseIfChecksArePending } from "../tables/alter.js";
import { changingRowType } from "../types/propagate.js";
import {
  appendInheritedColumns,
  attachPartition,
  detachPartition,
  NO_IDENTITY,
  updateInPartitions,
  valueSourceOf,
} from "./attach.js";
import { invalidDefinition, invalidTable, hasNoStorage, isInPartitionKey, refuseNoInherit } from "./keys.js";

/** Runs a command on one table alone. */
type RunCommand = (table: TableDefinition, command: AlterTableCmd) => Task;

const IDENTITY_COMMANDS: readonly AlterTableType[] = ["AT_AddIdentity", "AT_SetIdentity", "AT_DropIdentity"];
/** These change what a parent and its partitions must agree on. */
const SHARED_COLUMN_COMMANDS: readonly AlterTableType[] = [
  "AT_DropColumn",
  "AT_AlterColumnType",
  "AT_DropExpression",
  "AT_SetExpression",
];
const REPEATED_COMMANDS: readonly AlterTableType[] = [
  ...SHARED_COLUMN_COMMANDS,
  "AT_ColumnDefault",
  "AT_DropNotNull",
];

const onlyHint = "Do not specify the ONLY keyword.";

function constraintNamed(
  ddl: Ddl,
  table: TableDefinition,
  name: string | undefined,
): TableConstraint | undefined {
  return constraintsOf(ddl.catalog, table).find((constraint) => constraint.name === name);
}

function checkPartitionMay(
  ddl: Ddl,
  table: TableDefinition,
  parent: TableDefinition,
  { subtype, name, def }: AlterTableCmd,
): void {
  const column = parent.columns.find((candidate) => candidate.name === name);
  if (subtype === "AT_AddColumn")
    throw new SqlError(SqlState.wrongObjectType, "cannot add column to a partition");
  if (subtype === "AT_SetExpression") throw unsupported("a partition with its own generation expression");
  if (column && [...SHARED_COLUMN_COMMANDS, ...IDENTITY_COMMANDS].includes(subtype!)) {
    throw invalidTable(`cannot ${subtype === "AT_DropColumn" ? "drop" : "alter"} inherited column "${name}"`);
  }
  if (subtype === "AT_DropNotNull" && column?.notNull)
    throw invalidTable(`column "${name}" is marked NOT NULL in parent table`);
  const constraint = constraintNamed(ddl, table, fieldsOf(def, "ATAlterConstraint")?.conname ?? name);
  if (!constraint || !originalOf(ddl.catalog, table, constraint)) return;
  const subject = `constraint "${constraint.name}" of relation "${table.name}"`;
  if (subtype === "AT_DropConstraint") throw invalidTable(`cannot drop inherited ${subject}`);
  if (subtype === "AT_AlterConstraint")
    throw new SqlError(SqlState.objectNotInPrerequisiteState, `cannot alter inherited ${subject}`);
}

function checkParentMay(
  ddl: Ddl,
  table: TableDefinition,
  { subtype, name, def }: AlterTableCmd,
  recurses: boolean,
): void {
  if (subtype === "AT_DropColumn" || subtype === "AT_AlterColumnType") {
    const keyed = [table, ...descendantsOf(ddl.catalog, table)].find((relative) =>
      isInPartitionKey(relative, name!),
    );
    const verb = subtype === "AT_DropColumn" ? "drop" : "alter";
    if (keyed)
      throw invalidTable(
        `cannot ${verb} column "${name}" because it is part of the partition key of relation "${keyed.name}"`,
      );
  }
  const constraint = fieldsOf(def, "Constraint");
  refuseNoInherit(table, constraint);
  if (subtype === "AT_SetRelOptions") throw hasNoStorage();
  if (constraint?.indexname) throw unsupported("ADD CONSTRAINT USING INDEX on a partitioned table");
  if (recurses || table.partitioning!.partitions.length === 0) return;
  if (constraint?.contype === "CONSTR_FOREIGN") {
    throw new SqlError(
      SqlState.wrongObjectType,
      `cannot use ONLY for foreign key on partitioned table "${table.name}"`,
    );
  }
  const mustRecurse = [
    "AT_AddColumn",
    "AT_SetNotNull",
    ...SHARED_COLUMN_COMMANDS,
    ...IDENTITY_COMMANDS,
  ].includes(subtype!);
  if (mustRecurse || constraint?.contype === "CONSTR_CHECK" || constraint?.contype === "CONSTR_NOTNULL") {
    throw invalidTable(`the change must be made to the partitions of "${table.name}" too`, onlyHint);
  }
}

function checkPermitted(ddl: Ddl, table: TableDefinition, command: AlterTableCmd, recurses: boolean): void {
  const parent = partitionParentOf(ddl.catalog, table);
  if (parent) checkPartitionMay(ddl, table, parent, command);
  if (table.partitioning) checkParentMay(ddl, table, command, recurses);
}

function* addToPartitions(ddl: Ddl, table: TableDefinition): Task {
  const column = table.columns.at(-1)!;
  for (const { oid } of descendantsOf(ddl.catalog, table)) {
    yield* changingRowType(ddl, oid, () => appendInheritedColumns(ddl, oid, [column]));
    yield* fillColumn(ddl, oid, ddl.table(oid).columns.at(-1)!);
  }
}

/** The partitions go first, since their copies may need what the parent's command drops. */
function* repeatDownwards(ddl: Ddl, tableOid: number, command: AlterTableCmd, run: RunCommand): Task {
  const table = ddl.table(tableOid);
  refuseIfChecksArePending(ddl, table, "ALTER TABLE");
  const constraint =
    command.subtype === "AT_DropConstraint" ? constraintNamed(ddl, table, command.name) : undefined;
  const hasColumn = table.columns.some(({ name }) => name === command.name);
  for (const partition of partitionsOf(ddl.catalog, table)) {
    const copy = constraint && !("index" in constraint) && copyIn(ddl.catalog, partition, constraint);
    const switches =
      command.subtype!.includes("Trig") &&
      (command.name === undefined ||
        partition.triggers?.some(({ name, partitionOf }) => partitionOf && name === command.name));
    if (copy) yield* repeatDownwards(ddl, partition.oid, { ...command, name: copy.name }, run);
    else if (switches || (hasColumn && REPEATED_COMMANDS.includes(command.subtype!)))
      yield* repeatDownwards(ddl, partition.oid, command, run);
  }
  yield* run(ddl.table(tableOid), command);
}

export function* alterWithPartitions(
  ddl: Ddl,
  table: TableDefinition,
  command: AlterTableCmd,
  recurses: boolean,
  run: RunCommand,
): Task {
  const { subtype, name, def } = command;
  const change = fieldsOf(def, "PartitionCmd");
  if (change) {
    if (!table.partitioning)
      throw new SqlError(SqlState.wrongObjectType, `table "${table.name}" is not partitioned`);
    if (subtype === "AT_DetachPartitionFinalize")
      throw invalidDefinition("there is no pending concurrent detach");
    return yield* (subtype === "AT_AttachPartition" ? attachPartition : detachPartition)(ddl, table, change);
  }
  checkPermitted(ddl, table, command, recurses);
  if (!table.partitioning) return yield* run(table, command);
  const column = table.columns.find((candidate) => candidate.name === name);
  if (subtype === "AT_DropIdentity" && column?.identity)
    updateInPartitions(ddl, table.oid, name!, NO_IDENTITY);
  const dropsKey =
    subtype === "AT_DropConstraint" && constraintNamed(ddl, table, name)?.kind === "foreignKey";
  yield* recurses || dropsKey
    ? repeatDownwards(ddl, table.oid, command, run)
    : run(ddl.table(table.oid), command);
  const after = ddl.table(table.oid);
  if (after.lastColumnId > table.lastColumnId) yield* addToPartitions(ddl, after);
  if (subtype === "AT_AddIdentity" || subtype === "AT_SetIdentity") {
    updateInPartitions(
      ddl,
      table.oid,
      name!,
      valueSourceOf(after.columns.find(({ id }) => id === column!.id)!),
    );
  }
}

/** The tables in which columns must change their types together. */
export function retypedTogether(
  ddl: Ddl,
  table: TableDefinition,
  commands: readonly AlterTableCmd[],
  recurses: boolean,
): TableDefinition[] {
  for (const command of commands) checkPermitted(ddl, table, command, recurses);
  return [table, ...descendantsOf(ddl.catalog, table)];
}

/** The tables in which a column or a check must be renamed together. */
export function renamedTogether(
  ddl: Ddl,
  table: TableDefinition,
  isOwn: boolean,
  recurses: boolean | undefined,
): TableDefinition[] {
  if (!isOwn) throw invalidTable(`cannot rename what "${table.name}" has from its parent`);
  const descendants = descendantsOf(ddl.catalog, table);
  if (descendants.length > 0 && !recurses)
    throw invalidTable(`the partitions of "${table.name}" must be changed too`, onlyHint);
  return [table, ...descendants];
}
