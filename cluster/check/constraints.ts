// Tests a table's rows against its constraints, with the queries that adding them would run.
import type { Ddl } from "../../exec/ddl/context.js";
import { validateRows } from "../../exec/ddl/partitions/attach.js";
import { validateCheck } from "../../exec/ddl/tables/constraints.js";
import { validateForeignKey } from "../../exec/ddl/tables/foreign-keys.js";
import { validateIfChecked } from "../../exec/ddl/tables/rewrite.js";
import { tieToParent } from "../../exec/dml/reference.js";
import { firstNull } from "../../exec/dml/rows.js";
import { notNullViolation } from "../../exec/dml/violations.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { indexesOf } from "../../sql/catalog/tables.js";
import { rowAt } from "../../sql/data/batch.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Gateway } from "../gateway.js";
import { storedRows } from "../shards/traversal.js";

/** Not by a query, since the planner believes NOT NULL. This also decodes every value. */
function* readEveryRow(ddl: Ddl, table: TableDefinition): Task {
  for (const piece of storedRows(
    ddl.session.engine as Gateway,
    table.layout,
    ddl.statement.access.timestamp,
  )) {
    if (piece instanceof Wait) {
      yield piece;
      continue;
    }
    for (const batch of piece.batches) {
      for (const [position, column] of table.columns.entries()) {
        const row = column.notNull ? firstNull(batch, position) : -1;
        if (row >= 0) throw notNullViolation(table, column, rowAt(batch, row), ddl.statement);
      }
    }
  }
}

/** Each throws at the first row that breaks its rule. Those that run the owner's expressions do so as the owner. */
export function testsOfTable(ddl: Ddl, table: TableDefinition): Task[] {
  if (table.partitioning) return [];
  const checks = table.checks
    .filter(({ notValid }) => !notValid)
    .map((check) => validateCheck(ddl, table, check));
  const keys = indexesOf(ddl.catalog, table).map((index) => validateIfChecked(ddl, index));
  const outOfBounds = (name: string): string =>
    `partition constraint of relation "${name}" is violated by some row`;
  const bounds = table.partitionOf ? [validateRows(ddl, table, outOfBounds)] : [];
  const references = [...table.foreignKeys, tieToParent(ddl.catalog, table)].flatMap((key) =>
    key && !key.notValid ? validateForeignKey(ddl, table, key) : [],
  );
  const asOwner = [...checks, ...keys, ...bounds].map((test) => ddl.session.maintainAs(table.owner, test));
  return [readEveryRow(ddl, table), ...asOwner, ...references];
}
