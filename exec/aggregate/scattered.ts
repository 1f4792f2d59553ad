// A hash table that outgrows the processor's caches costs a miss or three for every row. So where an aggregate or a
// DISTINCT has a great many keys, in no order, its rows are first divided by key, and each thread runs it on one partition at a time.
import type { Column } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import { pack } from "../../sql/core/portable.js";
import type { Typed } from "../../sql/core/type.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import { outputsOfParts, type Part } from "../parallel/errands.js";
import { packArguments, type PartitionRecipe } from "../parallel/protocol.js";
import { suitsWorkers } from "../parallel/shared-pipeline.js";
import { consume, type Operator, type Run } from "../run.js";
import { slicesOf } from "../sort/external-sort.js";
import { batchesFromBytes, bytesOfBatches } from "../spill/batch-bytes.js";
import { Inlet, mayBeOrdered } from "../spill/inlet.js";
import { hashedColumns, PARTITION_COUNT, Partitions } from "../spill/partitions.js";
import { hold, PartedStream, Ration } from "../spill/ration.js";
import { hashRows, type HashedColumn } from "../spill/row-hash.js";
import type { Spool } from "../spill/spool.js";
import { workspaceOf } from "../spill/workspace.js";
import { isMergeable } from "./aggregate.js";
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

/** Of an operator's memory. A worker does not spill, and the outputs of several partitions may be held at once. */
const MAX_PART_SHARE = 1 / 4;

let nextOperatorId = 0;

const keysOf = (plan: Keyed): readonly Column[] => (plan.kind === "Distinct" ? plan.on : plan.groupBy);

/** One integer key is found by its value, with no hash. */
export function mayOutgrowCaches(keys: readonly Typed[], estimatedKeys = 0): boolean {
  return estimatedKeys >= MIN_ESTIMATED_KEYS && (keys.length > 1 || !keys.every(isOwnWord));
}

/** With `lazy`, a DISTINCT must give its first rows early. */
export function mayBeScattered(plan: Keyed, lazy: boolean): boolean {
  if (!mayOutgrowCaches(keysOf(plan), plan.estimatedRows)) return false;
  return plan.kind === "Distinct"
    ? !lazy && !mayBeOrdered(plan.input)
    : plan.phase !== "local" && !streams(plan);
}

export function* areMostKeysNew(sample: readonly Batch[], keys: readonly HashedColumn[]): Task<boolean> {
  const isTaken = new Uint8Array(SLOTS);
  let rows = 0;
  let repeats = 0;
  for (const batch of sample) {
    for (const hash of hashRows(batch, keys, 0)) {
      repeats += isTaken[hash & (SLOTS - 1)];
      isTaken[hash & (SLOTS - 1)] = 1;
    }
    rows += batch.count;
    if (rows >= SAMPLE_ROWS) break;
    if (sliceIsOver()) yield* pause();
  }
  return rows >= SAMPLE_ROWS && rows - repeats >= rows * MIN_NEW_KEY_SHARE;
}

function isShareable(plan: Keyed): boolean {
  if (plan.kind === "Distinct") return true;
  return plan.aggregates.every(
    (call) => isMergeable({ ...call, distinct: false }) && [...call.args, call.filter].every(suitsWorkers),
  );
}

/** Without an estimate, a worker does not divide its partition again. */
function recipeOf(plan: Keyed, columns: readonly Column[]): Uint8Array {
  const { input: _input, estimatedRows: _estimate, ...described } = plan;
  return new Uint8Array(pack({ plan: described, columns } satisfies PartitionRecipe));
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

  const operatorId = nextOperatorId++;
  let recipe: Uint8Array | undefined;

  function partOf(run: Run, spool: Spool): Part {
    return {
      rowCount: spool.rowCount,
      fitsInMemory: spool.loadedBytes <= workspaceOf(run).operatorBytes * MAX_PART_SHARE,
      *run() {
        inlet.connect(run, () => spool.batches());
        yield* onPart(run);
        spool.close();
      },
      *describe() {
        const batches: Batch[] = [];
        yield* consume(spool.batches(), (batch) => batches.push(batch));
        recipe ??= recipeOf(plan, columns);
        const rows = bytesOfBatches(batches);
        return { kind: "partition", rows, operator: operatorId, recipe, arguments: packArguments(run) };
      },
      adopt(answer) {
        spool.close();
        return batchesFromBytes(answer).flatMap(slicesOf);
      },
    };
  }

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
      const parts = partitions.spools.map((spool) => partOf(run, spool));
      yield* outputsOfParts(run, parts, isShareable(plan) && !compiler.profiled);
    } finally {
      partitions.close();
      input.close();
      ration.release();
    }
  };
}
