// Sorts and limits: reading in key order instead of sorting, stopping early, and keeping only the top rows.
import { fixedAdd } from "../../sql/types/fixed.js";
import { int8 } from "../../sql/types/integer.js";
import { call, coalesce, constant } from "../expressions/build.js";
import { isRepeatable } from "../expressions/facts.js";
import type { Expr } from "../plan/expr.js";
import type { Plan, SortKey } from "../plan/plan.js";
import type { PlanOf } from "../properties/columns.js";
import { COST, costed, sortCost, type Costed } from "./model.js";
import type { Planner } from "./planner.js";

/** How many of a plan's first rows are likely to be read. `limit` is there if it reads them directly. */
export interface RowGoal {
  readonly rows: number;
  readonly limit?: PlanOf<"Limit">;
}

const DEFAULT_LIMIT = 100;
/** Matching rows are seldom spread evenly, so a scan that stops early reads more than their share. */
const EARLY_STOP_MARGIN = 2;

/** The rows that a Limit reads from its input, if that can be said beforehand. */
export function rowsRead({ count, offset, ties }: PlanOf<"Limit">): Expr | undefined {
  if (!count || ties || !isRepeatable(count)) return undefined;
  if (!offset) return count;
  const [kept, skipped] = [count, offset].map((expr) => (expr.kind === "Constant" ? expr.value : undefined));
  if (typeof kept === "number" && typeof skipped === "number")
    return kept < 0 || skipped < 0 ? undefined : constant(int8, kept + skipped);
  return isRepeatable(offset)
    ? call(fixedAdd, [count, coalesce(offset, constant(int8, 0))], int8)
    : undefined;
}

/** A plan that streams in order of `keys`, if that is cheaper than `whole` for the rows that the goal reads. */
export function planStreaming(
  planner: Planner,
  logical: Plan,
  keys: readonly SortKey[],
  whole: Costed,
  goal?: RowGoal,
): Costed | undefined {
  const fraction = Math.min(1, ((goal?.rows ?? Infinity) * EARLY_STOP_MARGIN) / planner.plan(logical).rows);
  if (keys.length === 0 && fraction === 1) return undefined;
  const streaming = planner.planInOrder(logical, { keys, fraction, limit: goal?.limit });
  return streaming && streaming.cost <= whole.cost ? streaming : undefined;
}

export function planSort(planner: Planner, sort: PlanOf<"Sort">, goal?: RowGoal): Costed {
  const { keys } = sort;
  const input = planner.plan(sort.input);
  const kept = Math.min(input.rows, goal?.rows ?? Infinity);
  const count = planner.context.attempt("KeepTopRows", () => goal?.limit && rowsRead(goal.limit));
  const sorted = count
    ? costed({ kind: "Top", input: input.plan, keys, count }, kept, input.cost + sortCost(input.rows, kept))
    : costed({ ...sort, input: input.plan }, input.rows, input.cost + sortCost(input.rows));
  const streaming = planner.explore("ReadInKeyOrder", () =>
    planStreaming(planner, sort.input, keys, sorted, goal),
  );
  return streaming ?? (count && !goal?.limit?.offset ? { ...sorted, isLimited: true } : sorted);
}

export function planLimit(planner: Planner, limit: PlanOf<"Limit">): Costed {
  const { estimator } = planner;
  const { count, offset } = limit;
  const wanted = count
    ? estimator.watching(count, () => estimator.likelyNumber(count) ?? DEFAULT_LIMIT)
    : Infinity;
  const skipped = offset ? estimator.watching(offset, () => estimator.likelyNumber(offset) ?? 0) : 0;
  const rows = Math.max(1, wanted + skipped);
  const input = planner.plan(limit.input, { rows, limit: rowsRead(limit) && limit });
  const plan = input.isLimited ? input.plan : { ...limit, input: input.plan };
  return costed(plan, Math.min(input.rows, wanted), input.cost + COST.start);
}
