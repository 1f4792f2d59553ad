// Rows that come from expressions: VALUES and table functions.
import { keptRowsOf } from "../../planner/cost/kept-rows.js";
import type { FunctionScan, Plan, TableCall } from "../../planner/plan/plan.js";
import { freeColumns } from "../../planner/plan/walk.js";
import type { CallSite } from "../../sql/core/function.js";
import { checkHeap } from "../../sql/core/heap.js";
import type { Row, Value } from "../../sql/core/value.js";
import { BATCH_ROWS, batchOf, rowsOf, type Stream } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { valueVector, type Vector } from "../../sql/data/vector.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import { Evaluator } from "../codegen/evaluator.js";
import { callSite } from "../codegen/expression.js";
import type { Compiler } from "../compiler.js";
import { consume, type Operator, type Run } from "../run.js";

export function valuesOperator(
  compiler: Compiler,
  { rows, columns }: Extract<Plan, { kind: "Values" }>,
): Operator {
  const evaluator = new Evaluator(compiler, rows.flat());
  return function* (run): Stream {
    if (rows.length === 0) return;
    const cells = evaluator.immediately(run) ?? (yield* evaluator.evaluate(run));
    const vectors = columns.map((_, column) =>
      valueVector(rows.map((_row, row) => cells[row * columns.length + column])),
    );
    yield batchOf(vectors, rows.length);
  };
}

export function functionScanOperator(compiler: Compiler, { calls, ordinality }: FunctionScan): Operator {
  if (calls[0].fn.keepsRows) return keptRowsOperator(calls[0]);
  if (calls.length === 1 && calls[0].fn.streams)
    return streamOperator(compiler, calls[0], ordinality !== undefined);
  const starters = calls.map((call) => {
    const start = compileCall(compiler, call);
    const isIndependent = calls.length > 1 && call.args.every((arg) => freeColumns(arg).size === 0);
    return isIndependent && call.fn.volatility === "volatile" ? runningOnce(start) : start;
  });
  return function* (run): Stream {
    const sources: Iterable<Value>[] = [];
    for (const start of starters) sources.push(yield* start(run));
    const iterators = sources.map((source) => source[Symbol.iterator]());
    let rowsGiven = 0;
    for (;;) {
      const results = iterators.map((iterator) => take(iterator, BATCH_ROWS));
      const count = Math.max(...results.map(({ length }) => length));
      if (count === 0) return;
      const columns = calls.flatMap((call, index) => columnsOf(call, results[index], count));
      if (ordinality) columns.push(Array.from({ length: count }, (_, row) => rowsGiven + row + 1));
      rowsGiven += count;
      yield batchOf(columns.map(valueVector), count);
      if (count < BATCH_ROWS) return;
      if (run.shouldPause(count)) yield* pause();
    }
  };
}

function streamOperator(compiler: Compiler, call: TableCall, isNumbered: boolean): Operator {
  const evaluator = new Evaluator(compiler, call.args);
  const implementation = call.fn.bind(tableCallSite(call));
  return function* (run): Stream {
    const values = yield* evaluator.evaluate(run);
    if (call.fn.strict && values.includes(null)) return;
    run.isLive = true;
    let rowsGiven = 0;
    for (const item of implementation.run.apply(run.environment, values) as Stream) {
      if (item instanceof Wait || !isNumbered) yield item;
      else {
        const numbers = Array.from({ length: item.count }, () => ++rowsGiven);
        yield batchOf([...compactBatch(item).columns, valueVector(numbers)], item.count);
      }
    }
  };
}

/** For a stream that advances side by side with other functions. */
function* allRowsOf(stream: Stream): Task<Row[]> {
  const batches: Row[][] = [];
  yield* consume(stream, (batch) => {
    batches.push(rowsOf(batch));
    checkHeap();
  });
  return batches.flat();
}

/** By column, a vector for each batch. They are made when a query first reads the column. */
const vectorsOfKeptRows = new WeakMap<readonly Row[], Vector[][]>();

function keptVector(rows: readonly Row[], position: number, start: number): Vector {
  let columns = vectorsOfKeptRows.get(rows);
  if (!columns) vectorsOfKeptRows.set(rows, (columns = []));
  const vectors = (columns[position] ??= []);
  return (vectors[start / BATCH_ROWS] ??= valueVector(
    rows.slice(start, start + BATCH_ROWS).map((row) => row[position]),
  ));
}

function keptRowsOperator({ fn, columns, positions = [...columns.keys()] }: TableCall): Operator {
  return function* (run): Stream {
    const rows = keptRowsOf(fn, run.environment);
    for (let start = 0; start < rows.length; start += BATCH_ROWS) {
      const count = Math.min(BATCH_ROWS, rows.length - start);
      yield batchOf(
        positions.map((position) => keptVector(rows, position, start)),
        count,
      );
      if (run.shouldPause(count)) yield* pause();
    }
  };
}

export function tableCallSite({ fn, args, columns }: TableCall): CallSite {
  return callSite(args, fn.columns ? fn.returns : columns[0].type);
}

type Starter = (run: Run) => Task<Iterable<Value>>;

/** A function in ROWS FROM is not called again for each outer row just because its neighbour is lateral. */
function runningOnce(start: Starter): Starter {
  return function* (run) {
    if (!run.kept.has(start)) run.kept.set(start, [...(yield* start(run))]);
    return run.kept.get(start) as Value[];
  };
}

function compileCall(compiler: Compiler, call: TableCall): Starter {
  const { fn, args } = call;
  const evaluator = new Evaluator(compiler, args);
  const implementation = fn.bind(tableCallSite(call));
  return function* (run) {
    const values = yield* evaluator.evaluate(run);
    if (fn.strict && values.includes(null)) return [];
    const result = implementation.run.apply(run.environment, values);
    if (fn.streams) return yield* allRowsOf(result as Stream);
    return fn.waits ? yield* result as Task<Iterable<Value>> : result;
  };
}

function take(iterator: Iterator<Value>, count: number): Value[] {
  const values: Value[] = [];
  while (values.length < count) {
    const step = iterator.next();
    if (step.done) break;
    values.push(step.value);
  }
  return values;
}

function columnsOf({ fn, columns }: TableCall, results: Value[], count: number): Value[][] {
  while (results.length < count) results.push(null);
  if (!fn.columns) return [results];
  return columns.map((_, position) => results.map((row) => (row === null ? null : (row as Row)[position])));
}
