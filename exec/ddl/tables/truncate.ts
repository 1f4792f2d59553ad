import type { RangeVar, TruncateStmt } from "@pgsql/types";
import { listOf } from "../../../planner/parser/nodes.js";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { descendantsOf, inheritedForeignKeysTo } from "../../../sql/catalog/partitions.js";
import { foreignKeysTo, interleavedChildrenOf } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { fireTruncateTriggers } from "../../triggers/truncate.js";
import type { Ddl } from "../context.js";
import { requireTable } from "../lookup.js";
import { restartSequence, sequencesOwnedBy } from "../sequences.js";
import { refuseIfChecksArePending } from "./alter.js";
import { emptyTable } from "./rewrite.js";

/** The tables whose rows need rows of this one. */
export function tablesNeeding(ddl: Ddl, table: TableDefinition): TableDefinition[] {
  const children = interleavedChildrenOf(ddl.catalog, table).filter((child) => child.interleave!.onDelete);
  const foreignKeys = [...foreignKeysTo(ddl.catalog, table), ...inheritedForeignKeysTo(ddl.catalog, table)];
  return [...foreignKeys.map(({ child }) => child), ...children];
}

function withPartitions(ddl: Ddl, target: RangeVar): number[] {
  const table = requireTable(ddl, target);
  if (table.partitioning && !target.inh)
    throw new SqlError(SqlState.wrongObjectType, "cannot truncate only a partitioned table");
  return [table, ...descendantsOf(ddl.catalog, table)].map(({ oid }) => oid);
}

export function* truncate(ddl: Ddl, { relations, behavior, restart_seqs }: TruncateStmt): Task<string> {
  const oids = new Set(listOf(relations, "RangeVar").flatMap((target) => withPartitions(ddl, target)));
  for (const oid of oids) {
    const { partitionOf } = ddl.table(oid);
    if (!partitionOf || !oids.has(partitionOf.parentTable)) ddl.authority.require(ddl.table(oid), "truncate");
    yield* ddl.lock(oid);
    const table = ddl.table(oid);
    refuseIfChecksArePending(ddl, table, "TRUNCATE");
    for (const child of tablesNeeding(ddl, table)) {
      if (oids.has(child.oid)) continue;
      if (behavior !== "DROP_CASCADE") {
        throw new SqlError(
          SqlState.featureNotSupported,
          "cannot truncate a table referenced in a foreign key constraint",
          {
            detail: `Table "${child.name}" references "${table.name}".`,
            hint: `Truncate table "${child.name}" at the same time, or use TRUNCATE ... CASCADE.`,
          },
        );
      }
      ddl.notice(`truncate cascades to table "${child.name}"`);
      for (const member of [child, ...descendantsOf(ddl.catalog, child)]) oids.add(member.oid);
    }
  }
  const tables = (): TableDefinition[] => [...oids].map((oid) => ddl.table(oid));
  yield* fireTruncateTriggers(ddl.statement, tables(), "before");
  for (const oid of oids) {
    yield* emptyTable(ddl, oid);
    if (!restart_seqs) continue;
    for (const sequence of sequencesOwnedBy(ddl, ddl.table(oid)))
      yield* restartSequence(ddl, sequence, sequence.start);
  }
  yield* ddl.flush();
  yield* fireTruncateTriggers(ddl.statement, tables(), "after");
  return "TRUNCATE TABLE";
}
