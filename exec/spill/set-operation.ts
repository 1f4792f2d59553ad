// INTERSECT and EXCEPT count rows in a hash table. Inputs that are too large for one are partitioned by whole rows.
import type { Branch, Plan } from "../../planner/plan/plan.js";
import type { Stream } from "../../sql/data/batch.js";
import { columnRef } from "../../planner/plan/expr.js";
import type { Compiler } from "../compiler.js";
import { branchOutputs, setOperationPipeline } from "../operators/set-operations.js";
import type { Operator, Run } from "../run.js";
import { freshColumn, Inlet } from "./inlet.js";
import { byPartitionPairs, hashedColumns } from "./partitions.js";
import { hold, PartedStream, Ration, tableBytesPerRow } from "./ration.js";
import type { Spool } from "./spool.js";
import { workspaceOf } from "./workspace.js";

export function setOperationOperator(
  compiler: Compiler,
  plan: Extract<Plan, { kind: "SetOperation" }>,
): Operator {
  const { columns } = plan;
  const [readLeft, readRight] = [plan.left, plan.right].map((branch) =>
    compiler.operator(branch.plan, branchOutputs(branch, columns)),
  );
  const inlets = [plan.left, plan.right].map(() => new Inlet(columns.map(freshColumn), false));
  const [left, right] = inlets.map(({ plan }): Branch => ({
    plan,
    columns: plan.columns.map(({ id }) => id),
  }));
  const counting = compiler.output(
    setOperationPipeline(compiler, { ...plan, left, right }),
    columns.map(columnRef),
    false,
  );
  const bytesPerRow = tableBytesPerRow(columns);
  const shape = { width: columns.length, keys: hashedColumns(columns, columns) };

  function inMemory(run: Run, leftRows: Stream, rightRows: Stream): Stream {
    inlets[0].connect(run, () => leftRows);
    inlets[1].connect(run, () => rightRows);
    return counting(run);
  }

  function partitioned(run: Run, leftRows: Stream, rightRows: Stream, depth: number): Stream {
    function combine(lefts: Spool, rights: Spool, leftTotal: number, rightTotal: number): Stream {
      const rowCount = lefts.rowCount + rights.rowCount;
      const bytes = lefts.loadedBytes + rights.loadedBytes + rowCount * bytesPerRow;
      // Rows that all went one way are copies of a few, which take little room.
      return bytes <= workspaceOf(run).operatorBytes || rowCount === leftTotal + rightTotal
        ? inMemory(run, lefts.batches(), rights.batches())
        : partitioned(run, lefts.batches(), rights.batches(), depth + 1);
    }
    return byPartitionPairs(
      run,
      [
        { ...shape, rows: leftRows },
        { ...shape, rows: rightRows },
      ],
      depth,
      combine,
    );
  }

  return function* (run): Stream {
    const [lefts, rights] = [new PartedStream(readLeft(run)), new PartedStream(readRight(run))];
    const ration = new Ration(run);
    try {
      const rightRows = rights.restAfter(yield* hold(rights, ration, bytesPerRow));
      const leftRows = lefts.restAfter(yield* hold(lefts, ration, bytesPerRow));
      if (lefts.hasMore || rights.hasMore) yield* partitioned(run, leftRows, rightRows, 0);
      else yield* inMemory(run, leftRows, rightRows);
    } finally {
      ration.release();
      lefts.close();
      rights.close();
    }
  };
}
