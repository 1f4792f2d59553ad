// A plan is root-partitionable when running it on each of some key ranges gives, in all, what one run on all
// keys does: when nothing above its union needs to see more than one row at a time.
import type { DistributedUnion, Plan } from "../../planner/plan/plan.js";
import type { Query } from "../../planner/plan/query.js";
import { hasExactlyOneRow } from "../../planner/properties/unique-keys.js";
import type { Value } from "../../sql/core/value.js";
import { intersectRanges, type KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { isFragmentOf } from "../distributed/union.js";
import type { DataAccess } from "../engine.js";
import { planQuery, type Program } from "../program.js";
import type { StatementContext } from "../session.js";

/** The union whose keys drive the plan, or else the operator that is in the way. */
export function rootUnionOf(
  plan: Plan,
): DistributedUnion | { readonly kind: "none"; readonly obstacle: Plan } {
  switch (plan.kind) {
    case "DistributedUnion":
      return plan;
    case "Apply":
      // One row of values that the root computes for the shards.
      return rootUnionOf(plan.type === "inner" && hasExactlyOneRow(plan.input) ? plan.map : plan.input);
    case "Filter":
    case "Project":
    case "DistributedApply":
    case "Modify":
      return rootUnionOf(plan.input);
    default:
      return { kind: "none", obstacle: plan };
  }
}

/** Plans without an index for each branch of an OR, which would leave no one set of keys to divide. */
export const planForPartitions = (
  resolved: Query,
  context: StatementContext,
  parameters: readonly Value[],
): Task<Program> => planQuery(resolved, context, parameters, "ReadIndexPerBranch");

/** The same view as a plain object, whose methods can be replaced. */
export function forwarding(access: DataAccess): DataAccess {
  return {
    call: access.call.bind(access),
    write: access.write.bind(access),
    flushWrites: access.flushWrites.bind(access),
    lockRows: access.lockRows.bind(access),
    lockLatest: access.lockLatest.bind(access),
    meetNewerRow: access.meetNewerRow.bind(access),
    nextCommand: access.nextCommand.bind(access),
    changedSince: access.changedSince.bind(access),
    timestamp: access.timestamp,
    isNested: access.isNested,
    close: access.close.bind(access),
  };
}

/** The same view, in which the union is called on the ranges that `narrow` gives for those that it asks for. */
export function narrowed(
  access: DataAccess,
  union: DistributedUnion | undefined,
  narrow: (asked: readonly KeyRange[]) => readonly KeyRange[],
): DataAccess {
  return {
    ...forwarding(access),
    call(call) {
      if (!union || !isFragmentOf(call.fragment, union)) return access.call(call);
      const ranges = narrow(call.ranges);
      return access.call({ ...call, ranges, lookup: ranges.length > 0 ? call.lookup : undefined });
    },
  };
}

export const withinRanges = (
  access: DataAccess,
  union: DistributedUnion | undefined,
  ranges: readonly KeyRange[],
): DataAccess => narrowed(access, union, (asked) => intersectRanges(asked, ranges));
