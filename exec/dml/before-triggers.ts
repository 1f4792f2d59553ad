// Fires BEFORE and INSTEAD OF row triggers for a batch of a Modify node's input, and passes on the rows that they leave.
//
// Invariant: nothing can tell that each row was not written before the next one's triggers fired. Rows are held back
// while triggers only compute, and passed on as soon as one is about to read, write, report or fail.
import type { Modify } from "../../planner/plan/modify.js";
import type { Row } from "../../sql/core/value.js";
import { batchFromRows, rowAt, type Batch, type Stream } from "../../sql/data/batch.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import type { StatementContext } from "../session.js";
import { fireBeforeInPartitions } from "../triggers/partition-triggers.js";
import { triggersFor, type RowVersions } from "../triggers/relation-triggers.js";
import type { InputViews } from "./input-views.js";
import { keyAt, rowNumbersWhere } from "./rows.js";
import { writerFor } from "./table-writer.js";

const BEFORE_EFFECTS = new Wait(undefined, true);
const ROWS_BETWEEN_CLOCK_READINGS = 64;

export function* fireTriggers(
  context: StatementContext,
  plan: Modify,
  views: InputViews,
  input: Batch,
): Stream {
  const held: Row[] = [];
  const release = (): Batch => batchFromRows(held.splice(0), plan.columns.length);
  try {
    for (const wait of fireForEachRow(context, plan, views, input, held)) {
      if (wait !== BEFORE_EFFECTS) yield wait;
      else if (held.length > 0) yield release();
    }
  } catch (error) {
    // Writing an earlier row may fail first.
    if (held.length > 0) yield release();
    throw error;
  }
  if (held.length > 0) yield release();
}

function* fireForEachRow(
  context: StatementContext,
  plan: Modify,
  views: InputViews,
  input: Batch,
  held: Row[],
): Task {
  const { events, updated } = plan;
  const source = triggersFor(context, plan.table);
  const { relation } = source;
  const router = relation.kind === "table" && relation.partitioning && writerFor(context, plan.table).router;
  const timing = relation.kind === "view" ? "insteadOf" : "before";
  const triggersOf = new Map(
    events.map((event) => [event, source.select(context, timing, "row", { event, updated })]),
  );
  const existing = rowNumbersWhere(input, (row) => views.eventOf(input, row) !== "insert");
  const old = existing.length > 0 ? views.oldRows(input) : undefined;
  const [proposed, passed] = [views.newRows(input), views.passed(input)];
  // A trigger must not fire for a row that another transaction is about to change.
  if (old && relation.kind === "table" && !router) {
    const keys = existing.map((row) => keyAt(relation.layout, old, row));
    yield* context.access.lockRows(relation.layout, keys, "noKeyUpdate", "wait");
  }
  for (let row = 0; row < input.count; row++) {
    const event = views.eventOf(input, row);
    const values = rowAt(proposed, row);
    const given: RowVersions = {
      old: event === "insert" ? null : rowAt(old!, row),
      new: event === "delete" ? null : values,
    };
    if (router) yield BEFORE_EFFECTS;
    const beforeEffects = held.length > 0 ? BEFORE_EFFECTS : undefined;
    const result = yield* router
      ? fireBeforeInPartitions(context, router, { event, updated }, given)
      : source.fireBeforeRow(context, triggersOf.get(event) ?? [], event, given, beforeEffects);
    if (result) {
      const output = rowAt(passed, row);
      for (const value of result.new ?? values) output.push(value);
      held.push(output);
    }
    if ((row + 1) % ROWS_BETWEEN_CLOCK_READINGS === 0 && sliceIsOver()) yield* pause();
  }
}
