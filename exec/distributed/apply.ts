// DistributedApply: ships a batch of input rows to the shards that their keys touch, which run
// the map for each. Matches come back tagged with their input row's number, and are put back in input order.
import type { Column } from "../../planner/plan/expr.js";
import type { DistributedApply, Plan } from "../../planner/plan/plan.js";
import { outerReferences, outputColumns, unionOfMap } from "../../planner/plan/walk.js";
import type { Value } from "../../sql/core/value.js";
import {
  BATCH_ROWS,
  batchOf,
  batchFromRows,
  sliceBatch,
  vectorIndex,
  withColumns,
  type Batch,
  type Stream,
} from "../../sql/data/batch.js";
import { joinBatches } from "../../sql/data/builder.js";
import { compactBatch } from "../../sql/data/compact.js";
import { unionRanges, type KeyRange } from "../../sql/data/key.js";
import { valueAt } from "../../sql/data/vector.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import { materialize } from "../materialize.js";
import { KeyRanges } from "../operators/key-ranges.js";
import { nullRow } from "../pipeline/stages.js";
import type { Operator, Run } from "../run.js";
import { batchFragment, hasFewMatches } from "./batch-fragment.js";
import { compileFinish } from "./finish.js";
import { LocalJoin } from "./local-join.js";
import { joined, Matches } from "./matches.js";
import { callerFor, type Caller } from "./union.js";

const MIN_HASHED_ROWS = 8;
/** More are better sorted, so that each block is visited once. */
const MAX_LOOKED_UP_ROWS = 4096;
/** Each keeps its whole block in memory. */
const MAX_GATHERED_BATCHES = 256;
/** When few rows may be wanted, batches start this small and grow. */
const FIRST_LAZY_ROWS = 32;

export function distributedApplyOperator(
  compiler: Compiler,
  plan: DistributedApply,
  lazy: boolean,
): Operator {
  const { type, map } = plan;
  const union = unionOfMap(map)!;
  const input = compiler.operator(plan.input, undefined, lazy);
  const inputColumns = outputColumns(plan.input);
  const usedBy = (user: Plan): [number, Column][] =>
    [...inputColumns.entries()].filter(([, { id }]) => outerReferences(user).has(id));
  const [shipped, used] = [usedBy(union), usedBy(map)];
  const finish = map === union ? undefined : compileFinish(compiler, map, union);
  const testsExistence = !finish && (type === "semi" || type === "anti" || type === "mark");
  const width = 1 + (testsExistence ? 0 : outputColumns(union).length);
  const calls: Caller[] = [];
  const lookup =
    testsExistence && !hasFewMatches(union)
      ? undefined
      : LocalJoin.of(compiler, union, inputColumns, testsExistence);
  const keyRanges = new KeyRanges(compiler, union.index, union.keyFilter);
  const padding = !finish && (type === "left" || type === "single") ? nullRow(width) : undefined;
  const finishedPadding = new Array<Value>(1 + outputColumns(map).length).fill(null);

  function bind(run: Run, rows: Batch, row: number): void {
    const index = vectorIndex(rows, row);
    for (let at = 0; at < used.length; at++)
      run.outer[used[at][1].id] = valueAt(rows.columns[used[at][0]], index);
  }

  function* rangesOfRows(run: Run, rows: Batch, seek: KeyRanges): Task<(readonly KeyRange[])[]> {
    const ranges: (readonly KeyRange[])[] = [];
    for (let row = 0; row < rows.count; row++) {
      bind(run, rows, row);
      ranges.push(seek.immediately(run) ?? (yield* seek.evaluate(run)));
    }
    return ranges;
  }

  function callerOfBatch(isLarge: boolean): Caller {
    const columns = shipped.map(([, column]) => column);
    const fragment = batchFragment(union, columns, testsExistence, isLarge);
    return callerFor(union, fragment.plan, { originals: fragment.originals });
  }

  function ship(run: Run, rows: Batch, ranges: (readonly KeyRange[])[]): Stream {
    const all: KeyRange[] = [];
    const numbers = new Int32Array(rows.count);
    for (let row = 0; row < rows.count; row++) {
      for (let at = 0; at < ranges[row].length; at++) all.push(ranges[row][at]);
      numbers[row] = row;
    }
    const values = compactBatch(
      withColumns(
        rows,
        shipped.map(([position]) => rows.columns[position]),
      ),
    );
    const numbered = batchOf(
      [{ kind: "numbers", data: numbers, base: 0, nulls: null }, ...values.columns],
      rows.count,
    );
    const isLarge = rows.count >= MIN_HASHED_ROWS;
    const call = (calls[Number(isLarge)] ??= callerOfBatch(isLarge));
    return call(run, unionRanges(all), { rows: numbered, ranges });
  }

  function* joinBatch(run: Run, rows: Batch): Task<Batch> {
    const reader = lookup && rows.count <= MAX_LOOKED_UP_ROWS ? run.caller.soleReader?.() : undefined;
    const ranges = yield* rangesOfRows(run, rows, reader ? lookup!.keyRanges : keyRanges);
    const found = reader ? lookup!.matches(run, reader, rows, ranges) : ship(run, rows, ranges);
    const tagged = yield* materialize(found, width, padding, true);
    const count = tagged.count - (padding ? 1 : 0);
    if (run.profile) run.profile.open(union).rows += count;
    if (!finish) return joined(rows, tagged, count, type);
    const matches = new Matches(tagged, count, rows.count);
    const finished = yield* finish(run, matches, (row) => bind(run, rows, row));
    return joined(
      rows,
      batchFromRows([...finished, finishedPadding], finishedPadding.length),
      finished.length,
      type,
    );
  }

  return function* (run): Stream {
    let step = lazy ? FIRST_LAZY_ROWS : BATCH_ROWS * 2;
    for (const item of lazy ? input(run) : gathered(input(run))) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      for (let start = 0; start < item.count; start += step, step = Math.min(step * 4, BATCH_ROWS * 2)) {
        const output = yield* joinBatch(run, sliceBatch(item, start, Math.min(step, item.count - start)));
        if (output.count > 0) yield output;
      }
    }
  };
}

/** A selective filter leaves a few rows in each batch, and each batch would be a round of calls. */
function* gathered(stream: Stream): Stream {
  let pending: Batch[] = [];
  let count = 0;
  function take(): Batch {
    const batches = pending;
    pending = [];
    count = 0;
    return batches.length === 1 ? batches[0] : joinBatches(batches);
  }
  for (const item of stream) {
    if (item instanceof Wait) yield item;
    else if (item.count > 0) {
      pending.push(item);
      count += item.count;
      if (count >= BATCH_ROWS || pending.length >= MAX_GATHERED_BATCHES) yield take();
    }
  }
  if (count > 0) yield take();
}
