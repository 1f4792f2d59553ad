// DistributedApply: ships a batch of input rows to the shards that their keys touch, which run
// the map for each. Matches come back tagged with their input row's number, and are put back in input order.
import type { DistributedApply } from "../../planner/plan/plan.js";
import { outerReferences, outputColumns } from "../../planner/plan/walk.js";
import {
  BATCH_ROWS,
  batchOf,
  pickRows,
  sliceBatch,
  vectorIndex,
  type Batch,
  type Stream,
} from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { compactBatch } from "../../sql/data/compact.js";
import { unionRanges, type KeyRange } from "../../sql/data/key.js";
import { valueAt, valueVector } from "../../sql/data/vector.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import { materialize } from "../materialize.js";
import { KeyRanges } from "../operators/key-ranges.js";
import { tooManyRows } from "../operators/subquery.js";
import { nullRow } from "../pipeline/stages.js";
import type { Operator, Run } from "../run.js";
import { batchFragment } from "./batch-fragment.js";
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
  const input = compiler.operator(plan.input, undefined, lazy);
  const inputColumns = outputColumns(plan.input);
  const used = outerReferences(plan.map);
  const shipped = [...inputColumns.entries()].filter(([, { id }]) => used.has(id));
  const testsExistence = plan.type === "semi" || plan.type === "anti" || plan.type === "mark";
  const width = 1 + (testsExistence ? 0 : outputColumns(plan.map).length);
  const [callForFew, callForMany] = [false, true].map((isLarge) => {
    const fragment = batchFragment(
      plan.map,
      shipped.map(([, column]) => column),
      testsExistence,
      isLarge,
    );
    return callerFor(plan.map, fragment.plan, fragment.originals);
  });
  const keyRanges = new KeyRanges(compiler, plan.map.index, plan.map.keyFilter);
  const padding = plan.type === "left" || plan.type === "single" ? nullRow(width) : undefined;

  function* findMatches(run: Run, rows: Batch): Task<Batch> {
    const ranges: (readonly KeyRange[])[] = [];
    for (let row = 0; row < rows.count; row++) {
      for (const [position, { id }] of shipped)
        run.outer[id] = valueAt(rows.columns[position], vectorIndex(rows, row));
      ranges.push(keyRanges.immediately(run) ?? (yield* keyRanges.evaluate(run)));
    }
    const values = compactBatch({ ...rows, columns: shipped.map(([position]) => rows.columns[position]) });
    const numbered = batchOf([valueVector([...ranges.keys()]), ...values.columns], rows.count);
    const call = rows.count < MIN_HASHED_ROWS ? callForFew : callForMany;
    return yield* materialize(
      call(run, unionRanges(ranges.flat()), { rows: numbered, ranges }),
      width,
      padding,
    );
  }

  return function* (run): Stream {
    let step = lazy ? FIRST_LAZY_ROWS : BATCH_ROWS * 2;
    for (const item of lazy ? input(run) : gathered(input(run), inputColumns.length)) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      for (let start = 0; start < item.count; start += step, step = Math.min(step * 4, BATCH_ROWS * 2)) {
        const rows = sliceBatch(item, start, Math.min(step, item.count - start));
        const matches = yield* findMatches(run, rows);
        const matchCount = matches.count - (padding ? 1 : 0);
        if (run.profile) run.profile.open(plan.map).rows += matchCount;
        const joined = join(plan.type, rows, matches, matchCount);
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

/** `matches` has the row of NULLs at `matchCount`, if the join needs one. */
function join(type: DistributedApply["type"], rows: Batch, matches: Batch, matchCount: number): Batch {
  const matchesOfRow: number[][] = Array.from({ length: rows.count }, () => []);
  for (let match = 0; match < matchCount; match++)
    matchesOfRow[valueAt(matches.columns[0], match) as number].push(match);
  if (type === "mark") {
    return batchOf(
      [...compactBatch(rows).columns, valueVector(matchesOfRow.map(({ length }) => length > 0))],
      rows.count,
    );
  }
  if (type === "semi" || type === "anti") {
    const kept = [...matchesOfRow.keys()].filter((row) => matchesOfRow[row].length > 0 === (type === "semi"));
    return pickRows(rows, kept);
  }
  const leftRows: number[] = [];
  const rightRows: number[] = [];
  matchesOfRow.forEach((found, row) => {
    if (type === "single" && found.length > 1) throw tooManyRows();
    if (type !== "inner" && found.length === 0) found.push(matchCount);
    for (const match of found) {
      leftRows.push(row);
      rightRows.push(match);
    }
  });
  const right = pickRows({ ...matches, columns: matches.columns.slice(1) }, rightRows);
  return batchOf(
    [...compactBatch(pickRows(rows, leftRows)).columns, ...compactBatch(right).columns],
    leftRows.length,
  );
}
