// UNION ALL, which is also how a partitioned table is read. A partition that a filter may rule out goes under
// a LIMIT that is either NULL or 0. That is added last, so that it keeps no filter or join key from the scan.
import { int8 } from "../../sql/types/integer.js";
import { constant } from "../expressions/build.js";
import { partitionTests } from "../partitions/pruning.js";
import type { Plan } from "../plan/plan.js";
import { mapInputs } from "../plan/walk.js";
import type { PlanOf } from "../properties/columns.js";
import { and, choose } from "../resolver/build.js";
import { COST, costed, type Costed } from "./model.js";
import type { Planner } from "./planner.js";

interface Branch extends Costed {
  readonly isLikelySkipped: boolean;
}

function planBranch(planner: Planner, logical: Plan): Branch {
  const { context, estimator } = planner;
  const { plan, rows, cost } = planner.plan(logical);
  const tests = context.attempt("PrunePartitions", () => partitionTests(logical, context.catalog)) ?? [];
  if (tests.length === 0) return { plan, rows, cost, isLikelySkipped: false };
  const count = choose(and(tests), constant(int8, null), constant(int8, 0));
  return {
    ...costed({ kind: "Limit", input: plan, count, isGate: true }, rows, cost),
    isLikelySkipped: tests.some((test) => estimator.likelyValue(test) === false),
  };
}

/** No less than the average branch, since a later run's parameters may select any. */
function likelyTotal(branches: readonly Branch[], figure: "rows" | "cost"): number {
  const sumOf = (some: readonly Branch[]): number => some.reduce((sum, branch) => sum + branch[figure], 0);
  return Math.max(
    sumOf(branches.filter((branch) => !branch.isLikelySkipped)),
    sumOf(branches) / branches.length || 0,
  );
}

export function planUnionAll(planner: Planner, logical: PlanOf<"UnionAll">): Costed {
  const branches: Branch[] = [];
  const plan = mapInputs(logical, (input) => {
    branches.push(planBranch(planner, input));
    return branches.at(-1)!.plan;
  });
  const rows = Math.max(1, likelyTotal(branches, "rows"));
  for (const column of logical.columns) planner.estimator.addComputed(column, rows);
  return costed(plan, rows, likelyTotal(branches, "cost") + COST.start + rows * COST.groupRow);
}
