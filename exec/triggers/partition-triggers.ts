// A write to a partitioned table fires the row triggers of the leaves that its rows lie in, which have copies of
// the table's own. A row that an update moves to another leaf is deleted from one and inserted into the other.
import type { TriggerEvent } from "../../sql/catalog/triggers.js";
import { unsupported } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import { batchFromRows, sliceBatch, type Batch } from "../../sql/data/batch.js";
import type { Task } from "../../sql/tasks/task.js";
import { aftermathOf } from "../dml/aftermath.js";
import type { Partition, PartitionRouter } from "../dml/partition-router.js";
import { keysOf } from "../dml/rows.js";
import type { Run } from "../run.js";
import type { StatementContext } from "../session.js";
import { triggersFor, type Occasion, type RowVersions } from "./relation-triggers.js";

const occasionIn = (leaf: Partition, event: TriggerEvent, updated: readonly number[] = []): Occasion => ({
  event,
  updated: leaf.ownPositions(updated),
});

/** Rows go in and come out in the layout of the router's table. */
function* fireInLeaf(
  context: StatementContext,
  leaf: Partition,
  { event, updated }: Occasion,
  given: RowVersions,
): Task<RowVersions | undefined> {
  const { table } = leaf.writer;
  const source = triggersFor(context, table.oid);
  const triggers = source.select(context, "before", "row", occasionIn(leaf, event, updated));
  const own = (row: Row | null): Row | null =>
    row && table.columns.map((_, position) => row[leaf.positions[position]]);
  const result = yield* source.fireBeforeRow(context, triggers, event, {
    old: own(given.old),
    new: own(given.new),
  });
  return (
    result && {
      old: given.old,
      new: result.new && result.new.map((_, position) => result.new![leaf.positions.indexOf(position)]),
    }
  );
}

/** Undefined if a trigger skips the row. */
export function* fireBeforeInPartitions(
  context: StatementContext,
  router: PartitionRouter,
  occasion: Occasion,
  given: RowVersions,
): Task<RowVersions | undefined> {
  function* leafOf(row: Row): Task<Partition> {
    return (yield* router.route(context, batchFromRows([row], row.length), true))[0]!;
  }
  let rows: RowVersions | undefined = given;
  if (given.old) {
    const source = yield* leafOf(given.old);
    const { layout } = source.writer.table;
    const keys = keysOf(layout, source.view(batchFromRows([given.old], given.old.length)));
    yield* context.access.lockRows(layout, keys, "noKeyUpdate", "wait");
    rows = yield* fireInLeaf(context, source, occasion, given);
    if (!rows?.new || (yield* leafOf(rows.new)) === source) return rows;
    if (!(yield* fireInLeaf(context, source, { event: "delete" }, { old: given.old, new: null })))
      return undefined;
  }
  const destination = yield* leafOf(rows.new!);
  rows = yield* fireInLeaf(context, destination, { event: "insert" }, { old: null, new: rows.new });
  if (rows && (yield* leafOf(rows.new!)) !== destination) {
    throw unsupported("moving a row to another partition in a BEFORE FOR EACH ROW trigger");
  }
  return rows;
}

export function* queueAfterInPartitions(
  run: Run,
  router: PartitionRouter,
  updated: readonly number[] | undefined,
  before: Batch | undefined,
  after: Batch | undefined,
): Task {
  const context = run.statement!;
  const from = before && (yield* router.route(context, before));
  const to = after && (yield* router.route(context, after));
  function* queue(leaf: Partition | undefined, event: TriggerEvent, row: number): Task {
    if (!leaf?.writer.table.triggers?.length) return;
    const own = (rows: Batch | undefined, lacks: TriggerEvent): Batch | undefined =>
      event === lacks ? undefined : leaf.view(sliceBatch(rows!, row, 1));
    const source = triggersFor(context, leaf.writer.table.oid);
    yield* aftermathOf(run).triggers.rowsWritten(
      context,
      source,
      occasionIn(leaf, event, updated),
      own(before, "insert"),
      own(after, "delete"),
    );
  }
  for (let row = 0; row < (before ?? after)!.count; row++) {
    if (from?.[row] === to?.[row]) yield* queue(from![row], "update", row);
    else {
      yield* queue(from?.[row], "delete", row);
      yield* queue(to?.[row], "insert", row);
    }
  }
}
