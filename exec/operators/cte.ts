// Common table expressions. A CTE runs once, as far as its furthest reader has asked, and its rows are kept.
import { columnRef } from "../../planner/plan/expr.js";
import type { Branch, Plan } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Stream } from "../../sql/data/batch.js";
import { pause, Wait } from "../../sql/tasks/task.js";
import { distinctStage } from "../aggregate/distinct.js";
import { GroupTable } from "../aggregate/group-table.js";
import type { Compiler } from "../compiler.js";
import { withStage } from "../pipeline/pipeline.js";
import { consume, type Operator, type Run } from "../run.js";
import type { Readable } from "../spill/inlet.js";
import { Spool } from "../spill/spool.js";
import { workspaceOf } from "../spill/workspace.js";
import { branchOutputs } from "./set-operations.js";

/** Keeps a stream's batches for any number of readers. It must be closed. */
class SharedRows implements Readable {
  readonly spool: Spool;

  constructor(
    run: Run,
    private source?: Stream,
  ) {
    const workspace = workspaceOf(run);
    this.spool = new Spool(workspace, workspace.operatorBytes);
  }

  *read(): Stream {
    const { spool } = this;
    for (let next = 0; next < spool.rowCount || this.source;) {
      if (next < spool.rowCount) {
        const batch = spool.rowsFrom(next, Infinity);
        next += batch.count;
        yield batch;
        continue;
      }
      const step = this.source!.next();
      if (step.done) this.source = undefined;
      else if (step.value instanceof Wait) yield step.value;
      else spool.append(step.value);
    }
  }

  close(): void {
    this.source?.return();
    this.spool.close();
  }
}

export function cteScanOperator({ id }: Extract<Plan, { kind: "CteScan" }>): Operator {
  return (run) => (run.kept.get(id) as Readable).read();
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
    const rows = new SharedRows(run, definition(run));
    run.kept.set(plan.id, rows);
    try {
      yield* input(run);
      if (!plan.writes) return;
      // What nobody has read is written last, as in PostgreSQL. It does not count in the command tag.
      const { affectedRows } = run;
      yield* consume(rows.read(), () => {});
      run.affectedRows = affectedRows;
    } finally {
      rows.close();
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
    let previous: SharedRows | undefined;
    let produced = new SharedRows(run);
    try {
      for (let round = start(run); ; round = step(run)) {
        for (const item of round) {
          if (!(item instanceof Wait)) produced.spool.append(item);
          yield item;
        }
        if (produced.spool.rowCount === 0) return;
        previous?.close();
        run.kept.set(plan.id, (previous = produced));
        produced = new SharedRows(run);
        if (run.shouldPause(0)) yield* pause();
      }
    } finally {
      previous?.close();
      produced.close();
    }
  };
}
