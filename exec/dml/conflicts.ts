// ON CONFLICT's search: locks each proposed row's unique keys, and finds the row that already has one.
import type { Modify } from "../../planner/plan/modify.js";

import { keyColumnIds, secondaryIndexesOf } from "../../sql/catalog/tables.js";
import type { Row } from "../../sql/core/value.js";
import { type Batch, batchFromRows, batchOf, rowAt, sliceBatch, type Stream } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { encodeKeyPrefix, type Key } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { StatementContext } from "../session.js";
import { findConflictsInPartitions } from "./partition-writes.js";
import { cellAt, keyAt, keysOf, subset } from "./rows.js";
import type { IndexWriter, TableWriter } from "./table-writer.js";

interface Arbiter {
  /** Absent for the primary key. */
  readonly index: IndexWriter | undefined;
  /** By proposed row. Undefined where the row cannot conflict. */
  readonly keys: readonly (Key | undefined)[];
}

/**
 * Gives `passed` with each row's conflicting row, or NULLs. A row that shares a key with an earlier one starts
 * a new batch, which is looked up only once the consumer has written the one before.
 */
export function* findConflicts(
  context: StatementContext,
  plan: Modify,
  writer: TableWriter,
  proposed: Batch,
  passed: Batch,
): Stream {
  if (writer.router) return yield* findConflictsInPartitions(context, plan, writer.router, proposed, passed);
  const rows = writer.withNewHiddenKeys(context, proposed);
  yield* writer.check(context, rows);
  const arbiters: Arbiter[] = [];
  const exclusions = writer.checkedIndexes.filter(
    ({ index }) => index.exclusionOperators && plan.arbiters!.includes(index.oid),
  );
  for (const oid of plan.arbiters!) {
    if (exclusions.some(({ index }) => index.oid === oid)) continue;
    const index = writer.indexes.find((candidate) => candidate.oid === oid);
    arbiters.push({
      index,
      keys: index ? yield* entryKeys(context, index, rows) : keysOf(writer.table.layout, rows),
    });
  }
  const width = plan.found!.length;
  const nothing: Row = new Array<null>(width).fill(null);
  for (let start = 0; start < rows.count;) {
    const end = exclusions.length > 0 ? start + 1 : endOfDistinctKeys(arbiters, start, rows.count);
    const found = new Array<Row>(end - start).fill(nothing);
    for (const { index, keys } of arbiters) {
      const open = [...found.keys()].filter(
        (row) => found[row] === nothing && keys[start + row] !== undefined,
      );
      const wanted = open.map((row) => keys[start + row]!);
      if (wanted.length === 0) continue;
      const existing = yield* plan.skipsConflicts
        ? context.access.lockLatest(index?.layout ?? writer.table.layout, wanted, "claim")
        : rowsWithKeys(context, writer, index, wanted);
      open.forEach((row, position) => {
        const conflicting = existing[position];
        if (conflicting) found[row] = plan.skipsConflicts ? rowAt(rows, start + row) : conflicting;
      });
    }
    // These serve only DO NOTHING.
    for (const exclusion of exclusions)
      if (found[0] === nothing && (yield* exclusion.wouldConflict(context, sliceBatch(rows, start, 1))))
        found[0] = rowAt(rows, start);
    const kept = compactBatch(sliceBatch(passed, start, end - start));
    yield batchOf([...kept.columns, ...batchFromRows(found, width).columns], end - start);
    start = end;
  }
}

export function* entryKeys(
  context: StatementContext,
  index: IndexWriter,
  rows: Batch,
): Task<(Key | undefined)[]> {
  const keys = new Array<Key | undefined>(rows.count).fill(undefined);
  const covered = (yield* index.coveredRows(context, rows)) ?? [...keys.keys()];
  if (covered.length === 0) return keys;
  const { layout } = index;
  const entries = yield* index.entriesFor(context, subset(rows, covered));
  const uniqueColumns = layout.key.slice(0, layout.unique!.length);
  covered.forEach((row, entry) => {
    const isDistinct =
      layout.unique!.nullsDistinct &&
      uniqueColumns.some(({ position }) => cellAt(entries, entry, position) === null);
    if (!isDistinct) keys[row] = keyAt(layout, entries, entry);
  });
  return keys;
}

function endOfDistinctKeys(arbiters: readonly Arbiter[], start: number, count: number): number {
  const seen = arbiters.map(() => new Set<Key | undefined>());
  for (let row = start; row < count; row++) {
    if (arbiters.some(({ keys }, arbiter) => keys[row] !== undefined && seen[arbiter].has(keys[row])))
      return row;
    arbiters.forEach(({ keys }, arbiter) => seen[arbiter].add(keys[row]));
  }
  return count;
}

function* rowsWithKeys(
  { access, session }: StatementContext,
  { table }: TableWriter,
  index: IndexWriter | undefined,
  keys: readonly Key[],
): Task<readonly (Row | undefined)[]> {
  const found = yield* access.lockLatest(index?.layout ?? table.layout, keys, "noKeyUpdate");
  const entries = found.filter((entry) => entry !== undefined);
  if (!index || entries.length === 0) return found;
  const { sources } = secondaryIndexesOf(session.catalog, table).find(
    ({ oid }) => oid === index.oid,
  )!.secondary;
  const positions = keyColumnIds(table).map((id) =>
    sources.findIndex((source) => "columnId" in source && source.columnId === id),
  );
  const primaryKeys = entries.map((entry) =>
    encodeKeyPrefix(
      table.layout,
      positions.map((position) => entry[position]),
    ),
  );
  const rows = yield* access.lockLatest(table.layout, primaryKeys, "noKeyUpdate");
  let next = 0;
  return found.map((entry) => entry && rows[next++]);
}
