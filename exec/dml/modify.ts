// The Modify operator: takes its input a batch at a time, and passes on what RETURNING or the next step needs.
import { columnRef } from "../../planner/plan/expr.js";
import { modifyInputColumns, type Modify } from "../../planner/plan/modify.js";
import { batchFromRows, rowAt, sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { pause, Wait } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import type { Operator, Run } from "../run.js";
import type { StatementContext } from "../session.js";
import { fireBeforeInPartitions } from "../triggers/partition-triggers.js";
import { triggersFor } from "../triggers/relation-triggers.js";
import { aftermathOf } from "./aftermath.js";
import { findConflicts } from "./conflicts.js";
import { InputViews } from "./input-views.js";
import { keyAt } from "./rows.js";
import { writerFor } from "./table-writer.js";
import { Writes } from "./writes.js";

export function modifyOperator(compiler: Compiler, plan: Modify): Operator {
  const input = compiler.operator(plan.input, modifyInputColumns(plan).map(columnRef));
  const views = new InputViews(plan);
  if (plan.operation === "fireTriggers")
    return forEachBatch(input, (context, batch) => fireTriggers(context, plan, views, batch));
  if (plan.operation === "findConflicts") {
    return forEachBatch(input, (context, batch) =>
      findConflicts(context, plan, writerFor(context, plan.table), views.newRows(batch), views.passed(batch)),
    );
  }

  const writes = new Writes(plan, views, compiler.writersOf(plan.table));
  return function* (run): Stream {
    const context = run.statement!;
    const triggers = triggersFor(context, plan.table);
    if (!triggers.isEmpty) {
      for (const event of plan.events)
        yield* aftermathOf(run).triggers.begin(context, triggers, { event, updated: plan.updated });
    }
    let count = 0;
    for (const item of input(run)) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      let written = item;
      if (triggers.relation.kind === "view") writes.checkViews(context, triggers.relation, item);
      else written = yield* writes.apply(run, triggers, item);
      count += written.count;
      if (plan.returnsRows && written.count > 0) yield views.passed(written);
      if (run.shouldPause(item.count)) yield* pause();
    }
    run.affectedRows = count;
  };
}

function forEachBatch(input: Operator, step: (context: StatementContext, batch: Batch) => Stream): Operator {
  return function* (run: Run): Stream {
    for (const item of input(run)) {
      if (item instanceof Wait) yield item;
      else if (item.count > 0) yield* step(run.statement!, item);
    }
  };
}

/** Gives a row at a time, so that each is written before the next one's triggers fire and they can see it. */
function* fireTriggers(context: StatementContext, plan: Modify, views: InputViews, input: Batch): Stream {
  const source = triggersFor(context, plan.table);
  const { relation } = source;
  const router = relation.kind === "table" && relation.partitioning && writerFor(context, plan.table).router;
  const timing = relation.kind === "view" ? "insteadOf" : "before";
  const triggersOf = new Map(
    plan.events.map((event) => [
      event,
      source.select(context, timing, "row", { event, updated: plan.updated }),
    ]),
  );
  for (let position = 0; position < input.count; position++) {
    const row = sliceBatch(input, position, 1);
    const event = views.eventOf(row, 0);
    const old = event === "insert" ? undefined : views.oldRows(row);
    const proposed = rowAt(views.newRows(row), 0);
    // A trigger must not fire for a row that another transaction is about to change.
    if (old && relation.kind === "table" && !router)
      yield* context.access.lockRows(
        relation.layout,
        [keyAt(relation.layout, old, 0)],
        "noKeyUpdate",
        "wait",
      );
    const given = { old: old ? rowAt(old, 0) : null, new: event === "delete" ? null : proposed };
    const result = yield* router
      ? fireBeforeInPartitions(context, router, { event, updated: plan.updated }, given)
      : source.fireBeforeRow(context, triggersOf.get(event) ?? [], event, given);
    if (result)
      yield batchFromRows(
        [[...rowAt(views.passed(row), 0), ...(result.new ?? proposed)]],
        plan.columns.length,
      );
  }
}
