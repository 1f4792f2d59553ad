// The Aggregate operator: the sink of its input's pipeline, and then the source of the next.
//
// Where states can be merged, worker threads may each aggregate some of the rows, and too many groups are
// set aside as partial states, which are sorted on disk and merged as they stream back.
import type { Aggregate, AggregateCall } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { Wait } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import { compilePipeline, type Driver, type Sink } from "../pipeline/pipeline.js";
import type { Operator, Run } from "../run.js";
import { sortedBatches } from "../sort/external-sort.js";
import { Ration } from "../spill/ration.js";
import { workspaceOf } from "../spill/workspace.js";
import { accumulationFor } from "./accumulation.js";
import { Aggregation, streams, type Groups } from "./aggregation.js";

/** Merging a group from a worker costs about as much as aggregating so many rows. */
const ROWS_PER_MERGED_GROUP = 4;

export function isMergeable(call: AggregateCall): boolean {
  const needsAllRows = call.distinct || call.orderBy?.length || call.directArgs?.length;
  return !needsAllRows && accumulationFor(call, false).accumulator.merge !== undefined;
}

export function aggregateOperator(compiler: Compiler, plan: Aggregate): Operator {
  const aggregation = new Aggregation(compiler, plan);
  const merges = plan.aggregates.every(isMergeable) && !streams(plan);
  const sink =
    merges && plan.phase !== "final" ? { ...aggregation.sink, ...sharing(compiler, plan) } : aggregation.sink;
  const drive = compilePipeline(compiler, compiler.pipeline(plan.input, false), sink);
  if (streams(plan)) return (run) => streamGroups(run, aggregation, drive);
  return function* (run): Stream {
    const share = merges ? workspaceOf(run).operatorBytes : Infinity;
    const groups = aggregation.open(share);
    const groupsPerShare = groups.limit;
    const ration = new Ration(run);
    if (share < Infinity) ration.take(share);
    function findsRoom(): boolean {
      while (groups.table.count > groups.limit && ration.take(share)) groups.limit += groupsPerShare;
      return groups.table.count <= groups.limit;
    }
    const rest = drive(run, groups);
    try {
      for (const item of rest) {
        if (item instanceof Wait) yield item;
        else if (!findsRoom()) return yield* spill(compiler, run, aggregation, groups, rest);
      }
      yield* aggregation.results(run, groups);
    } finally {
      ration.release();
    }
  };
}

function* streamGroups(
  run: Run,
  aggregation: Aggregation,
  drive: Driver,
  input?: Iterable<Batch | Wait>,
): Stream {
  const groups = aggregation.open();
  for (const item of drive(run, groups, input)) {
    if (item instanceof Wait) yield item;
    else yield* aggregation.finishedGroups(run, groups);
  }
  yield* aggregation.results(run, groups);
}

/** Merges batches of keys and states. */
function compileMerge(
  compiler: Compiler,
  plan: Aggregate,
  streaming: true | undefined,
): { merging: Aggregation; drive: Driver } {
  const merging = new Aggregation(compiler, { ...plan, phase: "final", streams: streaming });
  const states = { source: function* () {}, columns: outputColumns(plan), stages: [] };
  return { merging, drive: compilePipeline(compiler, states, merging.sink) };
}

function sharing(compiler: Compiler, plan: Aggregate): Partial<Sink> {
  const { input: _input, ...described } = plan;
  let merge: Driver | undefined;
  return {
    recipe: { kind: "aggregate", plan: described },
    heldRows: (groups) => (groups as Groups).table.count * ROWS_PER_MERGED_GROUP,
    merge: (run, groups, partial) =>
      (merge ??= compileMerge(compiler, plan, undefined).drive)(run, groups, partial),
  };
}

/** Goes on from where `groups` first grew too large. A local phase just passes its states on early. */
function* spill(
  compiler: Compiler,
  run: Run,
  aggregation: Aggregation,
  groups: Groups,
  rest: Stream,
): Stream {
  const { plan } = aggregation;
  const takeStates = (): Stream => aggregation.takeStates(run, groups);
  function* allStates(): Stream {
    yield* takeStates();
    for (const item of rest) {
      if (item instanceof Wait) yield item;
      else if (groups.table.count > groups.limit) yield* takeStates();
    }
    yield* takeStates();
  }
  function sortedStates(): Stream {
    const keys = plan.groupBy.map(({ type }, position) => ({
      type,
      position,
      descending: false,
      nullsFirst: false,
    }));
    return sortedBatches(run, allStates(), outputColumns(plan).length, keys);
  }
  if (plan.phase === "local") return yield* allStates();
  const { merging, drive } = compileMerge(compiler, plan, true);
  yield* streamGroups(run, merging, drive, sortedStates());
}
