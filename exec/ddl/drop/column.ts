// Dropping a column touches no row, unless it is part of the primary key.
import { constraintsOf } from "../../../sql/catalog/constraints.js";
import type { ColumnDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import { columnWithId, indexesOf } from "../../../sql/catalog/tables.js";
import type { Task } from "../../../sql/tasks/task.js";
import { policiesUsingColumn, replacePolicy } from "../../access/policies.js";
import type { Ddl } from "../context.js";
import { sequencesOwnedBy } from "../sequences.js";
import { queriesUsingColumn } from "../stored-queries.js";
import { updateColumn } from "../tables/columns.js";
import { dropConstraint } from "../tables/constraints.js";
import { columnIdsUsedBy } from "../tables/indexes.js";
import { withColumns } from "../tables/layouts.js";
import { columnsNamedIn } from "../text/stored-names.js";
import { triggersUsingColumn, updateTrigger } from "../triggers.js";
import { changingRowType } from "../types/propagate.js";
import { announceOrRefuse, describePart, dropObjects } from "./cascade.js";

const mentions = (table: TableDefinition, sql: string | undefined, columnId: number): boolean =>
  sql !== undefined && columnsNamedIn(sql, table).some(({ id }) => id === columnId);

export function columnsGeneratedFrom(table: TableDefinition, columnId: number): ColumnDefinition[] {
  return table.columns.filter(({ generatedSql }) => mentions(table, generatedSql, columnId));
}

function* dropUsers(ddl: Ddl, table: TableDefinition, columnId: number, cascade: boolean | "quietly"): Task {
  const describeColumn = (id: number): string => describePart(ddl, table, { kind: "column", columnId: id });
  const generated = columnsGeneratedFrom(table, columnId);
  const views = yield* queriesUsingColumn(ddl, table, columnId);
  const triggers = triggersUsingColumn(table, columnId);
  const policies = policiesUsingColumn(ddl, table.oid, columnId);
  if (cascade !== "quietly") {
    const users = [
      ...generated.map(({ id }) => describeColumn(id)),
      ...policies.map((found) => describePart(ddl, found.table, { kind: "policy", oid: found.policy.oid })),
      ...triggers.map(({ oid }) => describePart(ddl, table, { kind: "trigger", oid })),
      ...views.map((view) => describePart(ddl, view, undefined)),
    ];
    const dropped = describeColumn(columnId);
    announceOrRefuse(ddl, dropped, new Map(users.map((user) => [user, dropped])), cascade);
  }
  for (const found of policies) replacePolicy(ddl, found.table.oid, found.policy.oid);
  for (const { oid } of triggers) updateTrigger(ddl, table.oid, oid);
  yield* dropObjects(ddl, views, "quietly");
  for (const { id } of generated) yield* dropColumn(ddl, table.oid, id, "quietly");
}

export function* dropColumn(
  ddl: Ddl,
  tableOid: number,
  columnId: number,
  cascade: boolean | "quietly",
): Task {
  yield* dropUsers(ddl, ddl.table(tableOid), columnId, cascade);
  const table = ddl.table(tableOid);
  for (const constraint of constraintsOf(ddl.catalog, table)) {
    const goes =
      constraint.kind === "check"
        ? mentions(table, constraint.sql, columnId)
        : constraint.kind === "foreignKey" && constraint.columnIds.includes(columnId);
    if (goes) yield* dropConstraint(ddl, tableOid, constraint, false);
  }
  if (columnWithId(table, columnId).defaultSql)
    updateColumn(ddl, tableOid, columnId, { defaultSql: undefined, dependencies: undefined });
  const indexes = indexesOf(ddl.catalog, table).filter((index) =>
    columnIdsUsedBy(table, index).includes(columnId),
  );
  yield* dropObjects(ddl, [...indexes, ...sequencesOwnedBy(ddl, table, columnId)], cascade);
  yield* changingRowType(ddl, tableOid, () => {
    ddl.updateTable(tableOid, (current) =>
      withColumns(
        current,
        current.columns.filter(({ id }) => id !== columnId),
      ),
    );
  });
}
