// UNION ALL, INTERSECT and EXCEPT.
import { columnRef, type Column, type Expr } from "../../planner/plan/expr.js";
import type { Branch, Plan } from "../../planner/plan/plan.js";
import type { Stream } from "../../sql/data/batch.js";
import { emitGroupLookup, GroupTable } from "../aggregate/group-table.js";
import { js, type Code } from "../codegen/code.js";
import type { Compiler } from "../compiler.js";
import type { Loop } from "../pipeline/loop.js";
import { compilePipeline, withStage, type Pipeline } from "../pipeline/pipeline.js";
import { projectStage } from "../pipeline/stages.js";
import { consume, type Operator } from "../run.js";

/** A branch's columns, typed as the operation's. */
export function branchOutputs(branch: Branch, columns: readonly Column[]): Expr[] {
  return branch.columns.map((id, position) => columnRef({ ...columns[position], id }));
}

export function unionAllOperator(
  compiler: Compiler,
  plan: Extract<Plan, { kind: "UnionAll" }>,
  lazy: boolean,
): Operator {
  const branches = plan.branches.map((branch) =>
    compiler.operator(branch.plan, branchOutputs(branch, plan.columns), lazy),
  );
  return function* (run): Stream {
    for (const branch of branches) yield* branch(run);
  };
}

/** Counts the right side's rows by value, and then decides each left row by its value's count. */
export function setOperationPipeline(
  compiler: Compiler,
  plan: Extract<Plan, { kind: "SetOperation" }>,
): Pipeline {
  const width = plan.columns.length + 1;
  function emitCount(loop: Loop, table: Code, branch: Branch): Code {
    const { cells, group } = emitGroupLookup(
      loop,
      table,
      width,
      branchOutputs(branch, plan.columns),
      () => {},
    );
    return js`${cells}[${group} * ${width} + ${width - 1}]`;
  }
  const countRight = compilePipeline(compiler, compiler.pipeline(plan.right.plan, false), {
    maxFanOut: 2 ** 16,
    emit(loop, table) {
      loop.line(js`${emitCount(loop, table, plan.right)}++;`);
      return undefined;
    },
  });
  const decided = withStage(compiler.pipeline(plan.left.plan, false), {
    *open(run) {
      const table = new GroupTable(width);
      yield* consume(countRight(run, table), () => {});
      return table;
    },
    emit(loop, table, emitRest) {
      const count = emitCount(loop, table, plan.left);
      const before = loop.local(count);
      // Without ALL, -1 marks a value that has had its turn.
      loop.line(plan.all ? js`if (${before} > 0) ${count}--;` : js`${count} = -1;`);
      loop.block(
        plan.operation === "intersect" ? js`if (${before} > 0)` : js`if (${before} === 0)`,
        emitRest,
      );
    },
  });
  const values = branchOutputs(plan.left, plan.columns);
  return withStage(
    decided,
    projectStage(plan.columns.map((column, position) => ({ column, value: values[position] }))),
  );
}
