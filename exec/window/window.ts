// Window functions: sorts the input, and then computes each call for a batch of rows at a time.
import { columnRef, type Expr } from "../../planner/plan/expr.js";
import type { Window, WindowCall } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Value } from "../../sql/core/value.js";
import { batchOf, type Stream } from "../../sql/data/batch.js";
import { valueVector, type Vector } from "../../sql/data/vector.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import { callSite } from "../codegen/expression.js";
import type { Compiler } from "../compiler.js";
import type { Operator, Run } from "../run.js";
import { valueComparator } from "../sort/comparator.js";
import { sortedRows } from "../sort/external-sort.js";
import { orderedColumns } from "../sort/sort.js";
import { workspaceOf } from "../spill/workspace.js";
import { FrameAggregate } from "./frame-aggregate.js";
import { PartitionCutter } from "./partition-cutter.js";
import { Partition, type CallInputs } from "./partition.js";
import type { SortedRows } from "./sorted-rows.js";

const ROWS_PER_STEP = 256;

/** Adds the results of the next rows to a list, until it has `count` or a step's work is done. */
type Computation = (results: Value[], count: number) => void;

export function windowOperator(compiler: Compiler, plan: Window): Operator {
  const columns = outputColumns(plan.input);
  const partitionKeys = orderedColumns(
    plan.partitionBy.map((column) => ({ column, descending: false, nullsFirst: false })),
    columns,
  );
  const orderKeys = orderedColumns(plan.orderBy, columns);
  const held: Expr[] = columns.map(columnRef);
  function hold(expr: Expr): number {
    const position = columns.findIndex(({ id }) => expr.kind === "Column" && expr.id === id);
    return position >= 0 ? position : held.push(expr) - 1;
  }
  const inputsOfCalls = plan.calls.map((call) => holdInputs(call, hold));
  const input = compiler.operator(plan.input, held);

  function partitionFor(rows: SortedRows, index: number): Partition {
    const { frame } = plan.calls[index];
    const inputs = inputsOfCalls[index](rows);
    const searches = frame.unit === "range" && (inputs.start ?? inputs.end) && orderKeys.length === 1;
    const rangeKey = searches
      ? { values: rows.column(orderKeys[0].position), compare: valueComparator(orderKeys[0]) }
      : undefined;
    return new Partition(rows, frame, inputs, rangeKey);
  }

  function* computeAll(run: Run, rows: SortedRows): Stream {
    const computations = plan.calls.map((call, index) => computationOf(run, call, partitionFor(rows, index)));
    for (let start = 0; start < rows.count;) {
      const { count, columns: given } = rows.batchAt(start, columns.length);
      const vectors = [...given];
      for (const compute of computations) vectors.push(yield* resultsOf(run, compute, count));
      yield batchOf(vectors, count);
      start += count;
    }
  }

  return function* (run): Stream {
    const cutter = new PartitionCutter(workspaceOf(run), held.length, { partitionKeys, orderKeys });
    try {
      for (const item of sortedRows(run, input(run), held.length, [...partitionKeys, ...orderKeys])) {
        if (item instanceof Wait) yield item;
        else for (const rows of cutter.add(item)) yield* computeAll(run, rows);
      }
      for (const rows of cutter.add(undefined)) yield* computeAll(run, rows);
    } finally {
      cutter.close();
    }
  };
}

/** Has the call's expressions evaluated with the input; `hold` gives each one's column. */
function holdInputs(
  { args, filter, frame }: WindowCall,
  hold: (expr: Expr) => number,
): (rows: SortedRows) => CallInputs {
  const argPositions = args.map((arg) => hold(arg));
  const bounds = [frame.start, frame.end].map((bound) => ("value" in bound ? bound.value : undefined));
  const optionalPositions = [filter, ...bounds].map((expr) => expr && hold(expr));
  return (rows) => {
    const [passes, start, end] = optionalPositions.map((position) =>
      position === undefined ? undefined : rows.column(position),
    );
    return { args: argPositions.map((position) => rows.column(position)), filter: passes, start, end };
  };
}

function* resultsOf(run: Run, compute: Computation, count: number): Task<Vector> {
  const results: Value[] = [];
  while (results.length < count) {
    const before = results.length;
    compute(results, Math.min(count, before + ROWS_PER_STEP));
    if (run.shouldPause(results.length === count ? count - before : ROWS_PER_STEP)) yield* pause();
  }
  return valueVector(results);
}

function computationOf(run: Run, { fn, args, column }: WindowCall, partition: Partition): Computation {
  const site = callSite(args, column.type);
  if (fn.kind === "aggregate") {
    const aggregate = new FrameAggregate(fn, site, run.environment, partition);
    return (results, count) => aggregate.compute(results, count);
  }
  const ranking = fn.bind(site);
  return (results, count) => {
    while (results.length < count) {
      partition.advance();
      results.push(ranking.run(partition));
    }
  };
}
