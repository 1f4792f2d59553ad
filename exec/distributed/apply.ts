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
  type Batch,
  type Stream,
} from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { compactBatch } from "../../sql/data/compact.js";
import { unionRanges, type KeyRange } from "../../sql/data/key.js";
import { valueAt } from "../../sql/data/vector.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import { materialize } from "../materialize.js";
import { KeyRanges } from "../operators/key-ranges.js";
import { nullRow } from "../pipeline/stages.js";
import type { Operator, Run } from "../run.js";
import { batchFragment } from "./batch-fragment.js";
import { compileFinish } from "./finish.js";
import { Matches } from "./matches.js";
import { callerFor } from "./union.js";

const MIN_HASHED_ROWS = 8;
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
  const [callForFew, callForMany] = [false, true].map((isLarge) => {
    const fragment = batchFragment(
      union,
      shipped.map(([, column]) => column),
      testsExistence,
      isLarge,
    );
    return callerFor(union, fragment.plan, fragment.originals);
  });
  const keyRanges = new KeyRanges(compiler, union.index, union.keyFilter);
  const padding = !finish && (type === "left" || type === "single") ? nullRow(width) : undefined;
  const finishedPadding = new Array<Value>(1 + outputColumns(map).length).fill(null);

  function bind(run: Run, rows: Batch, row: number): void {
    const index = vectorIndex(rows, row);
    for (let at = 0; at < used.length; at++)
      run.outer[used[at][1].id] = valueAt(rows.columns[used[at][0]], index);
  }

  function* findMatches(run: Run, rows: Batch): Task<Matches> {
    const ranges: (readonly KeyRange[])[] = [];
    const all: KeyRange[] = [];
    const numbers = new Int32Array(rows.count);
    for (let row = 0; row < rows.count; row++) {
      bind(run, rows, row);
      const own = keyRanges.immediately(run) ?? (yield* keyRanges.evaluate(run));
      ranges.push(own);
      for (let at = 0; at < own.length; at++) all.push(own[at]);
      numbers[row] = row;
    }
    const values = compactBatch({ ...rows, columns: shipped.map(([position]) => rows.columns[position]) });
    const numbered = batchOf(
      [{ kind: "numbers", data: numbers, base: 0, nulls: null }, ...values.columns],
      rows.count,
    );
    const call = rows.count < MIN_HASHED_ROWS ? callForFew : callForMany;
    const tagged = yield* materialize(
      call(run, unionRanges(all), { rows: numbered, ranges }),
      width,
      padding,
    );
    const count = tagged.count - (padding ? 1 : 0);
    if (run.profile) run.profile.open(union).rows += count;
    return new Matches(tagged, count, rows.count);
  }

  function* joinBatch(run: Run, rows: Batch): Task<Batch> {
    const matches = yield* findMatches(run, rows);
    if (!finish) return matches.joinTo(rows, type);
    const finished = yield* finish(run, matches, (row) => bind(run, rows, row));
    const tagged = batchFromRows([...finished, finishedPadding], finishedPadding.length);
    return new Matches(tagged, finished.length, rows.count).joinTo(rows, type);
  }

  return function* (run): Stream {
    let step = lazy ? FIRST_LAZY_ROWS : BATCH_ROWS * 2;
    for (const item of lazy ? input(run) : gathered(input(run), inputColumns.length)) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      for (let start = 0; start < item.count; start += step, step = Math.min(step * 4, BATCH_ROWS * 2)) {
        const joined = yield* joinBatch(run, sliceBatch(item, start, Math.min(step, item.count - start)));
        if (joined.count > 0) yield joined;
      }
    }
  };
}

/** A selective filter leaves a few rows in each batch, and each batch would be a round of calls. */
function* gathered(stream: Stream, width: number): Stream {
  let pending: Batch[] = [];
  let count = 0;
  function take(): Batch {
    const batches = pending;
    pending = [];
    count = 0;
    if (batches.length === 1) return batches[0];
    const builder = new BatchBuilder(width);
    for (const batch of batches) builder.add(batch);
    return builder.finish();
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
