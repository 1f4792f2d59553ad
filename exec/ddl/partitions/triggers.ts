// Each partition has a copy of each of its parent's row triggers.
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { columnIdIn, partitionsOf } from "../../../sql/catalog/partitions.js";
import type { TriggerDefinition } from "../../../sql/catalog/triggers.js";
import { unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { alreadyExists, type FoundTrigger } from "../triggers.js";

export function refuseRowTransitionTables({ level, oldTable, newTable }: TriggerDefinition): void {
  if (level === "row" && (oldTable ?? newTable))
    throw unsupported("a row trigger with a transition table on a partitioned table or a partition");
}

export function* inheritTrigger(
  ddl: Ddl,
  parent: TableDefinition,
  partitionOid: number,
  trigger: TriggerDefinition,
  replaces = false,
): Task {
  if (trigger.level !== "row") return;
  const partition = ddl.table(partitionOid);
  const { triggers = [] } = partition;
  const old = triggers.find(({ name }) => name === trigger.name);
  if (old && !replaces) throw alreadyExists(partition, trigger.name);
  const columnIds = trigger.columnIds.map((id) => columnIdIn(partition, parent, id));
  const copy = { ...trigger, oid: old?.oid ?? (yield* ddl.newId()), columnIds, partitionOf: trigger.oid };
  ddl.put({ ...partition, triggers: [...triggers.filter((other) => other !== old), copy] });
  yield* bequeathTrigger(ddl, partitionOid, copy, replaces);
}

export function* bequeathTrigger(
  ddl: Ddl,
  tableOid: number,
  trigger: TriggerDefinition,
  replaces = false,
): Task {
  const table = ddl.table(tableOid);
  if (table.partitioning ?? table.partitionOf) refuseRowTransitionTables(trigger);
  for (const oid of table.partitioning?.partitions ?? [])
    yield* inheritTrigger(ddl, table, oid, trigger, replaces);
}

/** In the relation's own partitions, not in theirs. */
export function copiesOfTrigger(ddl: Ddl, relationOid: number, triggerOid: number): FoundTrigger[] {
  const relation = ddl.catalog.get(relationOid);
  return (relation?.kind === "table" ? partitionsOf(ddl.catalog, relation) : []).flatMap(
    ({ oid, triggers = [] }) =>
      triggers
        .filter(({ partitionOf }) => partitionOf === triggerOid)
        .map((trigger) => ({ relationOid: oid, trigger })),
  );
}
