// Common table expressions. A CTE runs once, as far as its furthest reader has asked, and its rows are kept.
import { columnRef } from "../../planner/plan/expr.js";
import type { Branch, Plan } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { approximateBytes, compactBatch } from "../../sql/data/compact.js";
import { pause, Wait } from "../../sql/tasks/task.js";
import { distinctStage } from "../aggregate/distinct.js";
import { GroupTable } from "../aggregate/group-table.js";
import type { Compiler } from "../compiler.js";
import { HeldMemory } from "../heap.js";
import { withStage } from "../pipeline/pipeline.js";
import { consume, type Operator, type Run } from "../run.js";
import { branchOutputs } from "./set-operations.js";

/** Keeps a stream's batches for any number of readers. */
class SharedRows {
  readonly #batches: Batch[] = [];
  readonly #memory = new HeldMemory();

  constructor(public source?: Stream) {}

  get isEmpty(): boolean {
    return this.#batches.length === 0;
  }

  add(batch: Batch): void {
    if (batch.count === 0) return;
    const compact = compactBatch(batch);
    this.#memory.add(approximateBytes(compact));
    this.#batches.push(compact);
  }

  *read(): Stream {
    for (let next = 0; next < this.#batches.length || this.source;) {
      if (next < this.#batches.length) {
        yield this.#batches[next++];
        continue;
      }
      const step = this.source!.next();
      if (step.done) this.source = undefined;
      else if (step.value instanceof Wait) yield step.value;
      else this.add(step.value);
    }
  }
}

/** They are kept under their CTE's id. */
const rowsOfCte = (run: Run, id: number): SharedRows => run.kept.get(id) as SharedRows;

export function cteScanOperator({ id }: Extract<Plan, { kind: "CteScan" }>): Operator {
  return (run) => rowsOfCte(run, id).read();
}

export function withOperator(
  compiler: Compiler,
  plan: Extract<Plan, { kind: "With" }>,
  lazy: boolean,
): Operator {
  const available = outputColumns(plan.definition.plan);
  const outputs = plan.definition.columns.map((id) =>
    columnRef(available.find((column) => column.id === id)!),
  );
  const definition = compiler.operator(plan.definition.plan, outputs, !plan.writes);
  const input = compiler.operator(plan.input, undefined, lazy);
  return function* (run): Stream {
    const rows = new SharedRows(definition(run));
    run.kept.set(plan.id, rows);
    try {
      yield* input(run);
      if (!plan.writes) return;
      // What nobody has read is written last, as in PostgreSQL. It does not count in the command tag.
      const { affectedRows } = run;
      yield* consume(rows.read(), () => {});
      run.affectedRows = affectedRows;
    } finally {
      rows.source?.return();
    }
  };
}

export function recursiveUnionOperator(
  compiler: Compiler,
  plan: Extract<Plan, { kind: "RecursiveUnion" }>,
): Operator {
  function compileBranch(branch: Branch): Operator {
    const outputs = branchOutputs(branch, plan.columns);
    if (!plan.distinct) return compiler.operator(branch.plan, outputs);
    const unseen = distinctStage(outputs, (run) => run.kept.get(plan) as GroupTable);
    return compiler.output(withStage(compiler.pipeline(branch.plan, false), unseen), outputs, false);
  }
  const start = compileBranch(plan.start);
  const step = compileBranch(plan.step);
  return function* (run): Stream {
    if (plan.distinct) run.kept.set(plan, new GroupTable(plan.columns.length));
    for (let round = start(run); ; round = step(run)) {
      const produced = new SharedRows();
      for (const item of round) {
        if (!(item instanceof Wait)) produced.add(item);
        yield item;
      }
      if (produced.isEmpty) return;
      run.kept.set(plan.id, produced);
      if (run.shouldPause(0)) yield* pause();
    }
  };
}
