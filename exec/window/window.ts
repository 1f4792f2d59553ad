// Window functions: holds and sorts the input, then computes each call a partition at a time.
import { columnRef, type Expr } from "../../planner/plan/expr.js";
import type { Window, WindowCall } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Value } from "../../sql/core/value.js";
import { batchOf, rowAt, sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { gatherValues, indexesOf } from "../../sql/data/compact.js";
import { valueVector } from "../../sql/data/vector.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import { callSite } from "../codegen/expression.js";
import type { Compiler } from "../compiler.js";
import { HeldMemory } from "../heap.js";
import type { Operator, Run } from "../run.js";
import { rowComparator, valueComparator, type OrderedColumn } from "../sort/comparator.js";
import { partitionPoint, sortedRows } from "../sort/external-sort.js";
import { inBatches, orderedColumns } from "../sort/sort.js";
import { FrameAggregate } from "./frame-aggregate.js";
import { Partition, type CallInputs, type RangeKey } from "./partition.js";

/** The values of one held column, in sorted order. */
type ValuesOf = (position: number) => Value[];

interface PartitionBounds {
  readonly offset: number;
  readonly peerStarts: number[];
}

export function windowOperator(compiler: Compiler, plan: Window): Operator {
  const columns = outputColumns(plan.input);
  const partitionKeys = orderedColumns(
    plan.partitionBy.map((column) => ({ column, descending: false, nullsFirst: false })),
    columns,
  );
  const orderKeys = orderedColumns(plan.orderBy, columns);
  const held: Expr[] = columns.map(columnRef);
  const inputsOfCalls = plan.calls.map((call) => holdInputs(call, (expr) => held.push(expr) - 1));
  const input = compiler.operator(plan.input, held);

  /** `rows` are whole partitions, sorted. */
  function* computeAll(run: Run, rows: Batch): Stream {
    const order = indexesOf(rows);
    const gathered: Value[][] = [];
    const valuesOf: ValuesOf = (position) =>
      (gathered[position] ??= gatherValues(rows.columns[position], order));
    const partitions = findPartitions(
      rows.count,
      changeDetector(partitionKeys, valuesOf),
      changeDetector(orderKeys, valuesOf),
    );
    const rangeKey =
      orderKeys.length === 1
        ? { values: valuesOf(orderKeys[0].position), compare: valueComparator(orderKeys[0]) }
        : undefined;

    const vectors = rows.columns.slice(0, columns.length);
    for (const [index, call] of plan.calls.entries()) {
      const results = yield* compute(run, call, partitions, inputsOfCalls[index](valuesOf), rangeKey);
      const unsorted = new Array<Value>(rows.count).fill(null);
      for (let row = 0; row < rows.count; row++) unsorted[order[row]] = results[row];
      vectors.push(valueVector(unsorted));
    }
    yield* inBatches(run, { ...batchOf(vectors, rows.count), selection: order });
  }

  return function* (run): Stream {
    const chunks = sortedRows(run, input(run), held.length, [...partitionKeys, ...orderKeys]);
    for (const item of wholePartitions(chunks, held.length, partitionKeys)) {
      if (item instanceof Wait) yield item;
      else yield* computeAll(run, item);
    }
  };
}

/** Recuts sorted chunks between partitions. Each batch that it gives has all the rows of its vectors. */
function* wholePartitions(chunks: Stream, width: number, keys: readonly OrderedColumn[]): Stream {
  const compare = rowComparator(keys);
  let builder = new BatchBuilder(width);
  let memory = new HeldMemory();
  /** Held back until it is known whether more follow, so that a lone chunk need not be copied. */
  let previous: Batch | undefined;
  for (const item of chunks) {
    if (item instanceof Wait) {
      yield item;
      continue;
    }
    const chunk = previous;
    previous = item;
    if (!chunk) continue;
    const next = rowAt(item, 0);
    const ended = partitionPoint(chunk.count, (row) => compare(rowAt(chunk, row), next) < 0);
    if (ended > 0) {
      builder.add(sliceBatch(chunk, 0, ended));
      yield builder.finish();
      builder = new BatchBuilder(width);
      memory = new HeldMemory();
    }
    memory.add(builder.add(sliceBatch(chunk, ended, chunk.count - ended)));
  }
  if (!previous) return;
  if (builder.count > 0) builder.add(previous);
  yield builder.count > 0 ? builder.finish() : previous;
}

/** Has the call's expressions evaluated with the input; `hold` gives each one's column. */
function holdInputs(
  { args, filter, frame }: WindowCall,
  hold: (expr: Expr) => number,
): (valuesOf: ValuesOf) => CallInputs {
  const argPositions = args.map((arg) => hold(arg));
  const bounds = [frame.start, frame.end].map((bound) => ("value" in bound ? bound.value : undefined));
  const optionalPositions = [filter, ...bounds].map((expr) => expr && hold(expr));
  return (valuesOf) => {
    const [passes, start, end] = optionalPositions.map((position) =>
      position === undefined ? undefined : valuesOf(position),
    );
    return { args: argPositions.map(valuesOf), filter: passes, start, end };
  };
}

/** Tells whether a row differs on `keys` from the one before it. */
function changeDetector(keys: readonly OrderedColumn[], valuesOf: ValuesOf): (row: number) => boolean {
  const columns = keys.map((key) => ({ values: valuesOf(key.position), compare: valueComparator(key) }));
  return (row) => columns.some(({ values, compare }) => compare(values[row - 1], values[row]) !== 0);
}

function findPartitions(
  count: number,
  startsPartition: (row: number) => boolean,
  startsPeers: (row: number) => boolean,
): PartitionBounds[] {
  const partitions: PartitionBounds[] = [];
  let current: PartitionBounds = { offset: 0, peerStarts: [0] };
  for (let row = 1; row <= count; row++) {
    const endsPartition = row === count || startsPartition(row);
    if (endsPartition || startsPeers(row)) current.peerStarts.push(row - current.offset);
    if (!endsPartition) continue;
    partitions.push(current);
    current = { offset: row, peerStarts: [0] };
  }
  return partitions;
}

function* compute(
  run: Run,
  call: WindowCall,
  partitions: readonly PartitionBounds[],
  inputs: CallInputs,
  rangeKey?: RangeKey,
): Task<Value[]> {
  const { fn } = call;
  const site = callSite(call.args, call.column.type);
  const ranking = fn.kind === "window" ? fn.bind(site) : undefined;
  const accumulator = fn.kind === "aggregate" ? fn.bind(site) : undefined;
  const results: Value[] = [];
  for (const { offset, peerStarts } of partitions) {
    const partition = new Partition(offset, peerStarts, call.frame, inputs, rangeKey);
    const aggregate =
      fn.kind === "aggregate" ? new FrameAggregate(fn, accumulator!, run.environment, partition) : undefined;
    while (partition.advance()) {
      results.push(aggregate ? aggregate.current() : ranking!.run(partition));
      if (run.shouldPause(aggregate?.work ?? 0)) yield* pause();
      if (aggregate) aggregate.work = 0;
    }
  }
  return results;
}
