// A hash table that outgrows the processor's caches costs a miss or three for every row. So where an aggregate or a
// DISTINCT has a great many keys, in no order, its rows are first divided by key, and it runs on one partition at a time.
import type { Column } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import type { Operator } from "../run.js";
import { Inlet, mayBeOrdered } from "../spill/inlet.js";
import { hashedColumns, PARTITION_COUNT, Partitions } from "../spill/partitions.js";
import { hold, PartedStream, Ration } from "../spill/ration.js";
import { hashRows, type HashedColumn } from "../spill/row-hash.js";
import { workspaceOf } from "../spill/workspace.js";
import { streams } from "./aggregation.js";
import { isOwnWord } from "./group-table.js";

type Keyed = Extract<Plan, { kind: "Aggregate" | "Distinct" }>;

const MIN_ESTIMATED_KEYS = 300_000;
/** A partition is divided in turn only if it has so many times more. */
const EXCESS_TO_DIVIDE_AGAIN = 4;
/** Estimates of combined keys run high, so the first rows decide. */
const SAMPLE_ROWS = 2 ** 17;
/** What a sample shows of about as many evenly drawn keys. */
const MIN_NEW_KEY_SHARE = 0.8;
/** Few of a sample's keys share one of so many slots. */
const SLOTS = 2 ** 21;

const keysOf = (plan: Keyed): readonly Column[] => (plan.kind === "Distinct" ? plan.on : plan.groupBy);

/** With `lazy`, a DISTINCT must give its first rows early. One integer key is found by its value, with no hash. */
export function mayBeScattered(plan: Keyed, lazy: boolean): boolean {
  if ((plan.estimatedRows ?? 0) < MIN_ESTIMATED_KEYS) return false;
  const keys = keysOf(plan);
  if (keys.length === 0 || (keys.length === 1 && isOwnWord(keys[0]))) return false;
  return plan.kind === "Distinct"
    ? !lazy && !mayBeOrdered(plan.input)
    : plan.phase !== "local" && !streams(plan);
}

function* areMostKeysNew(sample: readonly Batch[], keys: readonly HashedColumn[]): Task<boolean> {
  const isTaken = new Uint8Array(SLOTS);
  let rows = 0;
  let repeats = 0;
  for (const batch of sample) {
    for (const hash of hashRows(batch, keys, 0)) {
      repeats += isTaken[hash & (SLOTS - 1)];
      isTaken[hash & (SLOTS - 1)] = 1;
    }
    rows += batch.count;
    if (sliceIsOver()) yield* pause();
  }
  return rows >= SAMPLE_ROWS && rows - repeats >= rows * MIN_NEW_KEY_SHARE;
}

export function scatteredOperator(compiler: Compiler, plan: Keyed): Operator {
  const source = compiler.operator(plan.input);
  const columns = outputColumns(plan.input);
  const keys = hashedColumns(keysOf(plan), columns);
  const inlet = new Inlet(columns, mayBeOrdered(plan.input));
  const onPart = compiler.operator({
    ...plan,
    input: inlet.plan,
    estimatedRows: plan.estimatedRows! / PARTITION_COUNT / EXCESS_TO_DIVIDE_AGAIN,
  });

  return function* (run): Stream {
    const input = new PartedStream(source(run));
    const ration = new Ration(run);
    const partitions = new Partitions(run, workspaceOf(run).operatorBytes);
    try {
      const sample = yield* hold(input, ration, 0, SAMPLE_ROWS);
      const divides = input.hasMore && (yield* areMostKeysNew(sample, keys));
      const rows = input.restAfter(sample);
      ration.release();
      if (!divides) {
        inlet.connect(run, () => rows);
        return yield* onPart(run);
      }
      yield* partitions.fill(rows, columns.length, keys, inlet.plan.id);
      for (const spool of partitions.spools) {
        inlet.connect(run, () => spool.batches());
        yield* onPart(run);
        spool.close();
      }
    } finally {
      partitions.close();
      input.close();
      ration.release();
    }
  };
}
