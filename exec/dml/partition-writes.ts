// What writing a partitioned table takes beyond handing each leaf its rows.
import type { Modify } from "../../planner/plan/modify.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { partOfIndex } from "../../sql/catalog/partitions.js";
import { indexesOf, takesEntries } from "../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import { batchFromRows, sliceBatch, withColumns, type Batch, type Stream } from "../../sql/data/batch.js";
import type { Key } from "../../sql/data/key.js";
import { valueVector } from "../../sql/data/vector.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Run } from "../run.js";
import type { StatementContext } from "../session.js";
import { entryKeys, findConflicts } from "./conflicts.js";
import { groupRoutes, type Partition, type PartitionRouter } from "./partition-router.js";
import type { Reference } from "./reference.js";
import { cellAt, keysOf, subset } from "./rows.js";
import { writerFor, type TableWriter } from "./table-writer.js";

/** Updates the rows that stay in their leaves, and gives the numbers of those that do not. */
export function* updateInPlace(
  run: Run,
  router: PartitionRouter,
  before: Batch,
  after: Batch,
  assigned: readonly number[],
): Task<number[]> {
  const context = run.statement!;
  const [from, to] = [yield* router.route(context, before), yield* router.route(context, after, true)];
  for (const [leaf, numbers] of groupRoutes(
    to.map((route, row) => (route === from[row] ? route : undefined)),
  )) {
    yield* leaf.writer.update(
      run,
      leaf.view(subset(before, numbers)),
      leaf.view(subset(after, numbers)),
      leaf.ownPositions(assigned),
    );
  }
  return [...to.keys()].filter((row) => to[row] !== from[row]);
}

/** What tells each row from all others of its table, partitioned or not. */
export function* identitiesOf(
  context: StatementContext,
  { router, table }: TableWriter,
  rows: Batch,
): Task<Key[]> {
  if (!router) return keysOf(table.layout, rows);
  const identities = new Array<Key>(rows.count).fill("");
  for (const { leaf, numbers, rows: own } of yield* router.split(context, rows)) {
    for (const [index, key] of keysOf(leaf.table.layout, own).entries())
      identities[numbers[index]] = `${leaf.table.oid} ${key}`;
  }
  return identities;
}

/** For a foreign key to a partitioned table: locks the values, in the parent's types, and gives whether a row has them. */
export function* lockInPartitions(
  context: StatementContext,
  { parent, parentPositions, key }: Reference,
  sought: readonly Row[],
): Task<boolean[]> {
  const widened = sought.map((values) =>
    parent.layout.columns.map((_, position) => values[parentPositions.indexOf(position)] ?? null),
  );
  const found = sought.map(() => false);
  const shares = yield* writerFor(context, parent.oid).router!.split(
    context,
    batchFromRows(widened, parent.layout.columns.length),
  );
  for (const { leaf, numbers, rows } of shares) {
    const { oid } = partOfIndex(context.session.catalog, leaf.table, key.parentIndex)!;
    const index = leaf.indexes.find((candidate) => candidate.oid === oid);
    const keys = index
      ? ((yield* entryKeys(context, index, rows)) as Key[])
      : keysOf(leaf.table.layout, rows);
    const latest = yield* context.access.lockLatest(index?.layout ?? leaf.table.layout, keys, "keyShare");
    for (const [position, row] of numbers.entries()) found[row] = latest[position] !== undefined;
  }
  return found;
}

function arbitersIn(
  { session: { catalog } }: StatementContext,
  leaf: TableDefinition,
  plan: Modify,
): number[] {
  if (plan.anyConflict)
    return indexesOf(catalog, leaf).flatMap((index) =>
      (index.unique || index.exclusionOperators) && takesEntries(index) ? index.oid : [],
    );
  return plan.arbiters!.map((oid) => {
    const index = partOfIndex(catalog, leaf, oid);
    if (!index)
      throw new SqlError(
        SqlState.invalidColumnReference,
        `partition "${leaf.name}" has no index matching the ON CONFLICT specification`,
      );
    return index.oid;
  });
}

/** The batch has the leaf's columns from `offset` on. One that it lacks is the hidden key. */
function inLayoutOf(
  table: TableDefinition,
  { positions, writer }: Partition,
  batch: Batch,
  offset: number,
): Batch {
  const witness = offset + writer.table.layout.key[0].position;
  const columns = table.layout.columns.map((_, position) => {
    if (positions.includes(position)) return batch.columns[offset + positions.indexOf(position)];
    return valueVector(
      Array.from({ length: batch.count }, (_, row) => (cellAt(batch, row, witness) === null ? null : 0)),
    );
  });
  return withColumns(batch, [...batch.columns.slice(0, offset), ...columns]);
}

/** Takes the rows in runs that share a leaf, so that they keep their order. */
export function* findConflictsInPartitions(
  context: StatementContext,
  plan: Modify,
  router: PartitionRouter,
  proposed: Batch,
  passed: Batch,
): Stream {
  const routes = yield* router.route(context, proposed, true);
  for (let start = 0, end = 1; start < routes.length; end++) {
    const leaf = routes[start]!;
    if (routes[end] === leaf) continue;
    const found = leaf.positions.map((position) => plan.found![position]);
    const search = { ...plan, found, arbiters: arbitersIn(context, leaf.writer.table, plan) };
    const [rows, kept] = [proposed, passed].map((batch) => sliceBatch(batch, start, end - start));
    for (const item of findConflicts(context, search, leaf.writer, leaf.view(rows), kept)) {
      yield item instanceof Wait ? item : inLayoutOf(router.table, leaf, item, passed.columns.length);
    }
    start = end;
  }
}
