// Broadcast: a union's caller runs the input once, and every shard is sent the rows with the call.
import type { Plan } from "../../planner/plan/plan.js";
import { inputsOf, outputColumns } from "../../planner/plan/walk.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import type { Build } from "../join/build.js";
import type { JoinTable } from "../join/join-table.js";
import { materialize } from "../materialize.js";
import type { Operator, Run } from "../run.js";
import { Detour } from "../spill/detour.js";

type Broadcast = Extract<Plan, { kind: "Broadcast" }>;

/** A fragment's own, in the order of `FragmentArguments.broadcast`. Those below another union belong to that one. */
export function broadcastsIn(plan: Plan): Broadcast[] {
  if (plan.kind === "Broadcast") return [plan];
  return plan.kind === "DistributedUnion" ? [] : inputsOf(plan).flatMap(broadcastsIn);
}

/** On the caller. Undefined if the fragment has no Broadcast. */
export function broadcastCollector(
  compiler: Compiler,
  fragment: Plan,
): ((run: Run) => Task<Batch[]>) | undefined {
  const sources = broadcastsIn(fragment).map(({ input }) => ({
    rows: compiler.operator(input),
    width: outputColumns(input).length,
  }));
  if (sources.length === 0) return undefined;
  return function* (run) {
    const batches: Batch[] = [];
    for (const { rows, width } of sources) batches.push(compactBatch(yield* materialize(rows(run), width)));
    return batches;
  };
}

/** On a shard. */
export function broadcastOperator(plan: Broadcast): Operator {
  return function* (run): Stream {
    const rows = run.broadcast!.get(plan)!;
    if (rows.count > 0) yield rows;
  };
}

const tables = new WeakMap<Batch, JoinTable>();

/** A call comes to a node in many chunks, all with the same rows, which are hashed for the first only. */
export function buildOncePerCall(plan: Broadcast, build: Build): Build {
  return function* (run) {
    const rows = run.broadcast!.get(plan)!;
    const table = tables.get(rows) ?? (yield* build(run));
    if (!(table instanceof Detour)) tables.set(rows, table);
    return table;
  };
}
