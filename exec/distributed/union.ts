// DistributedUnion: works out the key ranges for this run, and has the cluster run its input on them.
import { pinnedShardingKey } from "../../planner/distribute/co-location.js";
import type { DistributedUnion, Plan } from "../../planner/plan/plan.js";
import { outerReferences } from "../../planner/plan/walk.js";
import type { Value } from "../../sql/core/value.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import type { KeyRange } from "../../sql/data/key.js";
import type { Compiler } from "../compiler.js";
import type { Fragment, FragmentCall } from "../engine.js";
import { KeyRanges } from "../operators/key-ranges.js";
import { filteredScan } from "../operators/scan.js";
import { sourcePipeline, type Pipeline, type ScanSource } from "../pipeline/pipeline.js";
import { operatorsIn } from "../profile.js";
import type { Run } from "../run.js";
import { broadcastCollector } from "./broadcast.js";
import { Lookup } from "./lookup.js";

const NO_VALUES: readonly Value[] = [];

export type Caller = (
  run: Run,
  ranges: readonly KeyRange[],
  feed?: FragmentCall["feed"],
  broadcast?: readonly Batch[],
  lookup?: FragmentCall["lookup"],
  wanted?: FragmentCall["arguments"]["wanted"],
) => Stream;

/** For a fragment of which the caller has taken over a part, the whole that the planner made. */
const plannedWholes = new WeakMap<Plan, Plan>();

/** Whether the fragment is the union's input, or what is left of it. */
export const isFragmentOf = ({ plan }: Fragment, { input }: DistributedUnion): boolean =>
  (plannedWholes.get(plan) ?? plan) === input;

function withInput(union: DistributedUnion, rest: Plan): DistributedUnion {
  plannedWholes.set(rest, plannedWholes.get(union.input) ?? union.input);
  return { ...union, input: rest };
}

/** Calls `plan` on the union's shards. A profile charges the `originals` that its operators are copies of. */
export function callerFor(
  union: DistributedUnion,
  plan: Plan,
  { originals, isUnderLimit }: { originals?: ReadonlyMap<Plan, Plan>; isUnderLimit?: boolean },
): Caller {
  const operators = operatorsIn(plan).map((operator) => originals?.get(operator) ?? operator);
  const blocking = operators.some(
    ({ kind }) => kind === "Aggregate" || kind === "Top" || kind === "Sort" || kind === "Join",
  );
  const stopsEarly = isUnderLimit && !blocking && !operators.some(({ kind }) => kind === "Limit");
  const fragment: Fragment = { plan, index: union.index, blocking, stopsEarly };
  const outerIds = [...outerReferences(plan)];
  return (run, ranges, feed, broadcast, lookup, wanted) => {
    const { parameters, environment, profile } = run;
    return run.caller.call({
      fragment,
      arguments: {
        parameters,
        outerValues: outerIds.length === 0 ? NO_VALUES : outerIds.map((id) => run.outer[id]),
        environment,
        profiled: profile !== undefined,
        broadcast,
        wanted,
      },
      ranges,
      lookup,
      order: union.order,
      hashPartitions: union.hashPartitions,
      feed,
      profile: profile && {
        union: profile.open(union),
        addOperators: (report) => profile.addReport(operators, report),
      },
    });
  };
}

/**
 * Where the shards are in this process, a fragment that only filters and projects a scan saves no shipping. So the
 * caller's own pipeline does that work, and the joins above can then add their keys to the scan's filter.
 */
export function unionPipeline(compiler: Compiler, plan: DistributedUnion, lazy: boolean): Pipeline {
  const { input, inProcess } = plan;
  if (!inProcess || compiler.profiled || pinnedShardingKey(plan) || !isRowwise(input)) {
    const read = unionSource(compiler, plan, lazy && compiler.isUnderLimit);
    return sourcePipeline(plan, (run) => read(run, undefined));
  }
  if (input.kind !== "Scan")
    return compiler.pipeline({ ...input, input: withInput(plan, input.input) }, lazy);
  return filteredScan(input, unionSource(compiler, withInput(plan, { ...input, leavesFilter: true })));
}

function isRowwise(plan: Plan): plan is Extract<Plan, { kind: "Scan" | "Filter" | "Project" }> {
  return (
    plan.kind === "Scan" || ((plan.kind === "Filter" || plan.kind === "Project") && isRowwise(plan.input))
  );
}

function unionSource(compiler: Compiler, plan: DistributedUnion, isUnderLimit = false): ScanSource {
  const call = callerFor(plan, plan.input, { isUnderLimit });
  const keyRanges = new KeyRanges(compiler, plan.index, plan.keyFilter);
  const collect = broadcastCollector(compiler, plan.input);
  function* evaluateAndCall(run: Run): Stream {
    const ranges = keyRanges.immediately(run) ?? (yield* keyRanges.evaluate(run));
    yield* call(run, ranges, undefined, collect && (yield* collect(run)));
  }
  if (collect) return evaluateAndCall;
  const lookup = Lookup.of(compiler, plan);
  if (lookup) return (run) => lookup.read(run, call);
  return (run, wanted) => {
    const ranges = keyRanges.immediately(run);
    return ranges ? call(run, ranges, undefined, undefined, undefined, wanted) : evaluateAndCall(run);
  };
}
