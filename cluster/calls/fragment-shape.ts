import type { Fragment } from "../../exec/engine.js";
import type { Plan } from "../../planner/plan/plan.js";
import { inputsOf } from "../../planner/plan/walk.js";

const known = new WeakMap<Fragment, boolean>();

/** A Broadcast's input runs on the caller. */
const hasUnion = (plan: Plan): boolean =>
  plan.kind === "DistributedUnion" ||
  plan.kind === "DistributedApply" ||
  (plan.kind !== "Broadcast" && inputsOf(plan).some(hasUnion));

/** Whether a shard that runs the fragment may call other shards in turn. */
export function callsOtherShards(fragment: Fragment): boolean {
  let calls = known.get(fragment);
  if (calls === undefined) known.set(fragment, (calls = hasUnion(fragment.plan)));
  return calls;
}
