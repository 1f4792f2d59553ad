// Checks the rows of a table against a constraint that writers already keep: one query, whose progress is shown,
// and which is run again after a crash.
import type { Catalog } from "../../../sql/catalog/catalog.js";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { secondaryIndexesOf } from "../../../sql/catalog/tables.js";
import type { Stream } from "../../../sql/data/batch.js";
import { intersectRanges } from "../../../sql/data/key.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { DataAccess, FragmentCall } from "../../engine.js";
import { forwarding } from "../../partitions/root-union.js";
import { SchemaChangeProgress } from "../../system/tables/progress.js";
import { Ddl } from "../context.js";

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

export function isLeftToValidate(ddl: Ddl, tableOid: number, constraintName: string): boolean {
  const table = ddl.catalog.get(tableOid);
  if (table?.kind !== "table" || table.persistence === "temporary") return false;
  return [...table.checks, ...table.foreignKeys].some(
    ({ name, notValid }) => name === constraintName && notValid,
  );
}

export function unfinishedValidations(catalog: Catalog): TableDefinition[] {
  return [...catalog.objects()].flatMap((object) =>
    object.kind === "table" && object.validating !== undefined ? object : [],
  );
}

/**
 * Commits a note of the validation before it starts. The note goes with the statement's commit, or on an error
 * unless `isToBeKept` says otherwise of it. The table must be locked.
 */
export function* survivingCrash(
  ddl: Ddl,
  tableOid: number,
  constraintName: string,
  validation: Task,
  isToBeKept?: (error: unknown) => boolean,
): Task {
  const before = ddl.table(tableOid);
  ddl.put({ ...before, validating: constraintName });
  yield* ddl.publish();
  try {
    yield* validation;
  } catch (error) {
    if (isToBeKept?.(error)) throw error;
    // `ddl` may hold half of the statement's changes, which must not be committed.
    const apart = new Ddl(ddl.statement);
    apart.isOnline = true;
    apart.put({ ...before, validating: undefined });
    yield* apart.publish();
    throw error;
  }
  ddl.updateTable(tableOid, () => ({ validating: undefined }));
}
