// Runs the part of a plan that was shipped to a shard.
import type { ColumnId } from "../planner/plan/expr.js";
import { outerReferences } from "../planner/plan/walk.js";
import type { Stream } from "../sql/data/batch.js";
import { Compiler } from "./compiler.js";
import { broadcastsIn } from "./distributed/broadcast.js";
import type { Counters, Fragment, FragmentRun, ScanRequest, ShardReader } from "./engine.js";
import { Profile } from "./profile.js";
import { Run, type Operator } from "./run.js";

interface CompiledFragment {
  readonly operator: Operator;
  readonly outerIds: readonly ColumnId[];
}

const compiled = new WeakMap<Fragment, CompiledFragment>();

function compileFragment({ plan, stopsEarly }: Fragment, profiled: boolean): CompiledFragment {
  return {
    operator: new Compiler(profiled, stopsEarly).operator(plan),
    outerIds: [...outerReferences(plan)],
  };
}

function cachedFragment(fragment: Fragment): CompiledFragment {
  let found = compiled.get(fragment);
  if (!found) compiled.set(fragment, (found = compileFragment(fragment, false)));
  return found;
}

function wanting(reader: ShardReader, wanted: ScanRequest["wanted"]): ShardReader {
  return { scan: (request) => reader.scan({ ...request, wanted }) };
}

export function runFragment(request: FragmentRun): Stream {
  const { fragment, profile: report } = request;
  const { parameters, environment, outerValues, broadcast, wanted } = request.arguments;
  const { operator, outerIds } = report ? compileFragment(fragment, true) : cachedFragment(fragment);
  const run = new Run(parameters, environment, request.caller);
  run.shard = wanted ? { ranges: request.ranges, reader: wanting(request.reader, wanted) } : request;
  if (request.feed) run.feed = [request.feed];
  if (broadcast)
    run.broadcast = new Map(broadcastsIn(fragment.plan).map((plan, at) => [plan, broadcast[at]]));
  for (let index = 0; index < outerIds.length; index++) run.outer[outerIds[index]] = outerValues[index];
  return report ? runProfiled(operator, run, fragment, report) : operator(run);
}

function* runProfiled(operator: Operator, run: Run, { plan }: Fragment, report: Counters[]): Stream {
  run.profile = new Profile();
  try {
    yield* operator(run);
  } finally {
    report.push(...run.profile.report(plan));
  }
}
