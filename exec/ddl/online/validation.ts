// VALIDATE CONSTRAINT is the backfill of a constraint that writers already keep: one query, whose progress is shown.
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { secondaryIndexesOf } from "../../../sql/catalog/tables.js";
import type { Stream } from "../../../sql/data/batch.js";
import { intersectRanges } from "../../../sql/data/key.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { DataAccess, FragmentCall } from "../../engine.js";
import { forwarding } from "../../partitions/root-union.js";
import { SchemaChangeProgress } from "../../system/tables/progress.js";
import type { Ddl } from "../context.js";

const MIN_PART_ROWS = 262_144;
const MAX_PARTS = 50;

/** Calls the fragment on one part of the keys after another, to count them. */
function* callByParts(
  ddl: Ddl,
  access: DataAccess,
  call: FragmentCall,
  progress: SchemaChangeProgress,
): Stream {
  const rows = Math.max(MIN_PART_ROWS, Math.ceil(progress.rowsTotal / MAX_PARTS));
  const parts = yield* ddl.session.engine.divideKeys(call.fragment.index, call.ranges, { rows });
  for (const [done, part] of parts.entries()) {
    yield* access.call({ ...call, ranges: intersectRanges(call.ranges, [part]) });
    progress.rowsDone = Math.round((progress.rowsTotal * (done + 1)) / parts.length);
  }
}

export function* showingProgress(ddl: Ddl, table: TableDefinition, validation: Task): Task {
  const { engine } = ddl.session;
  const layouts = [
    table.layout,
    ...secondaryIndexesOf(ddl.catalog, table).map(({ secondary }) => secondary.layout),
  ];
  const isScan = ({ fragment, feed, hashPartitions, order }: FragmentCall): boolean =>
    !feed && !hashPartitions && order !== "backward" && layouts.some(({ id }) => id === fragment.index.id);
  const progress = new SchemaChangeProgress(ddl.session, "VALIDATE CONSTRAINT", table.oid, 0);
  ddl.watch = (access) => ({
    ...forwarding(access),
    call: (call) => (isScan(call) ? callByParts(ddl, access, call, progress) : access.call(call)),
  });
  try {
    yield* engine.refreshStatistics();
    progress.begin("write-only: checking rows", engine.statistics.ofIndex(table.layout.id)?.rows);
    yield* validation;
  } finally {
    ddl.watch = undefined;
    progress.end();
  }
}
