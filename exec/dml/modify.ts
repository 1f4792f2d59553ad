// The Modify operator: takes its input a batch at a time, and passes on what RETURNING or the next step needs.
import { columnRef } from "../../planner/plan/expr.js";
import { modifyInputColumns, type Modify } from "../../planner/plan/modify.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { pause, Wait } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import type { Operator, Run } from "../run.js";
import { triggersFor } from "../triggers/relation-triggers.js";
import { aftermathOf } from "./aftermath.js";
import { fireTriggers } from "./before-triggers.js";
import { findConflicts } from "./conflicts.js";
import { InputViews } from "./input-views.js";
import { writerFor } from "./table-writer.js";
import { touchedRows, Writes } from "./writes.js";

export function modifyOperator(compiler: Compiler, plan: Modify): Operator {
  const input = compiler.operator(plan.input, modifyInputColumns(plan).map(columnRef));
  const views = new InputViews(plan);
  if (plan.operation === "fireTriggers")
    return forEachBatch(input, (run, batch) => fireTriggers(run.statement!, plan, views, batch));
  if (plan.operation === "findConflicts") {
    const siblings = compiler.writersOf(plan.table);
    return forEachBatch(input, (run, batch) => {
      const context = run.statement!;
      if (siblings.size > 1) touchedRows(run, siblings).sinceSearch.set(plan, new Set());
      return findConflicts(
        context,
        plan,
        writerFor(context, plan.table),
        views.newRows(batch),
        views.passed(batch),
      );
    });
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

function forEachBatch(input: Operator, step: (run: Run, batch: Batch) => Stream): Operator {
  return function* (run: Run): Stream {
    for (const item of input(run)) {
      if (item instanceof Wait) yield item;
      else if (item.count > 0) yield* step(run, item);
    }
  };
}
