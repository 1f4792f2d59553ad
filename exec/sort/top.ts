// The Top operator. Whenever enough rows have piled up it sorts them and keeps the best. The last of those is
// a threshold, which most later rows fail in one comparison, and by which the scan below skips whole blocks.
import type { ColumnId } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Value } from "../../sql/core/value.js";
import { sliceBatch, vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { allocateSelection, trimSelection } from "../../sql/data/selection.js";
import { valueAt } from "../../sql/data/vector.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Threshold } from "../../storage/store.js";
import { Evaluator } from "../codegen/evaluator.js";
import type { Compiler } from "../compiler.js";
import { rowLimit } from "../pipeline/limit.js";
import type { Operator, Run } from "../run.js";
import { PartedStream } from "../spill/ration.js";
import { workspaceOf } from "../spill/workspace.js";
import { valueComparator, type Comparator, type OrderedColumn } from "./comparator.js";
import { rowsNotBeyond } from "./not-beyond.js";
import { inBatches, slicesOf, sortedBatches } from "./external-sort.js";
import { sorted } from "./sort-order.js";
import { orderedColumns } from "./sort.js";
import { inputWithThreshold } from "./threshold-stage.js";

/** It lets this many rows more than it needs pile up before it sorts and drops them. */
const SLACK_ROWS = 1024;

export function topOperator(compiler: Compiler, plan: Extract<Plan, { kind: "Top" }>): Operator {
  const columns = outputColumns(plan);
  const keys = orderedColumns(plan.keys, columns);
  const filtered =
    keys[0] && inputWithThreshold(compiler, plan, { ...keys[0], column: columns[keys[0].position] });
  const source = filtered ?? compiler.operator(plan.input);
  const counts = new Evaluator(compiler, [plan.count]);
  const comparators = keys.map(valueComparator);
  const scanned =
    keys[0]?.type.representation === "integer"
      ? originOf(plan.input, columns[keys[0].position].id)
      : undefined;

  return function* (run): Stream {
    const count = rowLimit((yield* counts.evaluate(run))[0]);
    if (count === 0) return;
    const best = new BestRows(run, columns.length, keys, comparators, count);
    if (filtered) run.kept.set(plan, best);
    if (scanned) {
      const { descending, nullsFirst } = keys[0];
      best.scanThreshold = { position: scanned.position, descending, nullsFirst, last: undefined };
      (run.thresholds ??= new Map()).set(scanned.scan, best.scanThreshold);
    }
    const input = new PartedStream(source(run));
    try {
      for (const item of input.part(() => best.bytes < workspaceOf(run).operatorBytes)) {
        if (item instanceof Wait) yield item;
        else if (best.add(item)) yield* best.prune();
      }
      const kept = yield* best.sorted();
      if (!input.hasMore) yield* inBatches(run, kept);
      else yield* firstRows(sortedBatches(run, input.restAfter(slicesOf(kept)), columns.length, keys), count);
    } finally {
      input.close();
    }
  };
}

/** The scan that a column comes from, if leaving out some of its rows only leaves out rows with their values. */
function originOf(plan: Plan, id: ColumnId): { scan: Plan; position: number } | undefined {
  switch (plan.kind) {
    case "Scan": {
      const found = plan.columns.find(({ column }) => column.id === id);
      return found && { scan: plan, position: found.position };
    }
    case "Filter":
      return originOf(plan.input, id);
    case "Project": {
      const value = plan.assignments.find(({ column }) => column.id === id)?.value;
      return value?.kind === "Column" ? originOf(plan.input, value.id) : undefined;
    }
    case "Join":
      return plan.type === "right" || plan.type === "full" || plan.build
        ? undefined
        : originOf(plan.left, id);
    default:
      return undefined;
  }
}

function* firstRows(rows: Stream, count: number): Stream {
  let remaining = count;
  for (const item of rows) {
    if (item instanceof Wait) yield item;
    else {
      yield sliceBatch(item, 0, Math.min(remaining, item.count));
      if ((remaining -= item.count) <= 0) return;
    }
  }
}

class BestRows {
  bytes = 0;
  /** The keys of the last row that is still wanted. */
  threshold: Value[] | undefined;
  scanThreshold: Threshold | undefined;
  #builder: BatchBuilder;

  constructor(
    readonly run: Run,
    readonly width: number,
    readonly keys: readonly OrderedColumn[],
    readonly comparators: readonly Comparator<Value>[],
    readonly count: number,
  ) {
    this.#builder = new BatchBuilder(width);
  }

  /** True if it is time to `prune`. */
  add(batch: Batch): boolean {
    this.bytes += this.#builder.add(this.threshold ? this.#rowsBefore(batch, this.threshold) : batch);
    return this.#builder.count >= 2 * this.count + SLACK_ROWS;
  }

  *sorted(): Task<Batch> {
    const rows = yield* sorted(this.run, this.#builder.finish(), this.keys);
    this.#builder = new BatchBuilder(this.width);
    return sliceBatch(rows, 0, Math.min(this.count, rows.count));
  }

  *prune(): Task {
    const kept = yield* this.sorted();
    const last = vectorIndex(kept, this.count - 1);
    this.threshold = this.keys.map(({ position }) => valueAt(kept.columns[position], last));
    if (this.scanThreshold && typeof this.threshold[0] === "number")
      this.scanThreshold.last = this.threshold[0];
    this.bytes = this.#builder.add(kept);
  }

  #rowsBefore(whole: Batch, threshold: readonly Value[]): Batch {
    const { keys, comparators } = this;
    const vectors = keys.map(({ position }) => whole.columns[position]);
    const batch = keys.length > 0 ? rowsNotBeyond(whole, keys[0], threshold[0]) : whole;
    const selection = allocateSelection(batch.count);
    let count = 0;
    for (let row = 0; row < batch.count; row++) {
      const index = vectorIndex(batch, row);
      let order = 0;
      for (let part = 0; order === 0 && part < keys.length; part++)
        order = comparators[part](valueAt(vectors[part], index), threshold[part]);
      if (order < 0) selection[count++] = index;
    }
    trimSelection(selection, count);
    return { columns: batch.columns, count, offset: 0, selection };
  }
}
