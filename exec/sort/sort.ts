// Sort and Top. Their output is a selection over the rows that they hold.
import type { Column } from "../../planner/plan/expr.js";
import type { Plan, SortKey } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Value } from "../../sql/core/value.js";
import { BATCH_ROWS, sliceBatch, vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { valueAt, type Vector } from "../../sql/data/vector.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import { Evaluator } from "../codegen/evaluator.js";
import type { Compiler } from "../compiler.js";
import { HeldMemory } from "../heap.js";
import { rowLimit } from "../pipeline/limit.js";
import type { Operator, Run } from "../run.js";
import { valueComparator, type Comparator, type OrderedColumn } from "./comparator.js";
import { sortedRows } from "./external-sort.js";
import { sorted } from "./sort-order.js";

/** Top lets this many rows more than it needs pile up before it sorts and drops them. */
const TOP_SLACK_ROWS = 1024;

export function orderedColumns(keys: readonly SortKey[], columns: readonly Column[]): OrderedColumn[] {
  const ordered = keys.map((key) => ({
    ...key,
    type: key.column.type,
    position: columns.findIndex(({ id }) => id === key.column.id),
  }));
  // A key that the input lacks is an outer reference, and the same for every row.
  return ordered.filter(({ position }) => position >= 0);
}

export function* inBatches(run: Run, rows: Batch): Stream {
  for (let start = 0; start < rows.count; start += BATCH_ROWS) {
    const count = Math.min(BATCH_ROWS, rows.count - start);
    yield sliceBatch(rows, start, count);
    if (run.shouldPause(count)) yield* pause();
  }
}

export function sortOperator(compiler: Compiler, plan: Extract<Plan, { kind: "Sort" }>): Operator {
  const columns = outputColumns(plan);
  const keys = orderedColumns(plan.keys, columns);
  const input = compiler.operator(plan.input);
  return function* (run): Stream {
    for (const item of sortedRows(run, input(run), columns.length, keys)) {
      if (item instanceof Wait) yield item;
      else yield* inBatches(run, item);
    }
  };
}

export function topOperator(compiler: Compiler, plan: Extract<Plan, { kind: "Top" }>): Operator {
  const columns = outputColumns(plan);
  const keys = orderedColumns(plan.keys, columns);
  const input = compiler.operator(plan.input);
  const counts = new Evaluator(compiler, [plan.count]);
  const comparators = keys.map(valueComparator);

  function* best(run: Run, builder: BatchBuilder, count: number): Task<Batch> {
    return sliceBatch(yield* sorted(run, builder.finish(), keys), 0, Math.min(count, builder.count));
  }

  return function* (run): Stream {
    const count = rowLimit((yield* counts.evaluate(run))[0]);
    if (count === 0) return;
    let builder = new BatchBuilder(columns.length);
    let memory = new HeldMemory();
    /** The keys of the last row that is still wanted. */
    let threshold: Value[] | undefined;
    for (const item of input(run)) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      const keyVectors = keys.map(({ position }) => item.columns[position]);
      memory.add(builder.add(threshold ? rowsBefore(item, keyVectors, comparators, threshold) : item));
      if (builder.count < 2 * count + TOP_SLACK_ROWS) continue;
      const kept = yield* best(run, builder, count);
      threshold = keys.map(({ position }) => valueAt(kept.columns[position], vectorIndex(kept, count - 1)));
      builder = new BatchBuilder(columns.length);
      memory = new HeldMemory();
      memory.add(builder.add(kept));
    }
    yield* inBatches(run, yield* best(run, builder, count));
  };
}

function rowsBefore(
  batch: Batch,
  keys: readonly Vector[],
  comparators: readonly Comparator<Value>[],
  threshold: readonly Value[],
): Batch {
  const selection = new Int32Array(batch.count);
  let count = 0;
  for (let row = 0; row < batch.count; row++) {
    const index = vectorIndex(batch, row);
    let order = 0;
    for (let part = 0; order === 0 && part < keys.length; part++)
      order = comparators[part](valueAt(keys[part], index), threshold[part]);
    if (order < 0) selection[count++] = index;
  }
  return { columns: batch.columns, count, offset: 0, selection };
}
