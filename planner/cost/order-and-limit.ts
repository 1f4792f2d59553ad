// Sorts and limits: reading in key order instead of sorting, and keeping only the top rows where a sort remains.
import { fixedAdd } from "../../sql/types/fixed.js";
import { int8 } from "../../sql/types/integer.js";
import { call, coalesce, constant, isNull, not } from "../expressions/build.js";
import { isRepeatable } from "../expressions/facts.js";
import { columnRef, type Expr } from "../plan/expr.js";
import type { Aggregate, Plan } from "../plan/plan.js";
import { outputIds, type PlanOf } from "../properties/columns.js";
import { COST, costed, sortCost, type Costed } from "./model.js";
import type { Planner } from "./planner.js";

/** How many of a plan's first rows are used. `count` is there if no more can be. */
export interface RowGoal {
  readonly rows: number;
  readonly count?: Expr;
}

const DEFAULT_LIMIT = 100;
/** Matching rows are seldom spread evenly, so an ordered scan reads more of them than their share. */
const EARLY_STOP_MARGIN = 2;

/** The rows that a Limit reads from its input, if that can be said beforehand. */
export function rowsRead({ count, offset, ties }: PlanOf<"Limit">): Expr | undefined {
  if (!count || ties || !isRepeatable(count)) return undefined;
  if (!offset) return count;
  if (
    count.kind === "Constant" &&
    offset.kind === "Constant" &&
    typeof count.value === "number" &&
    typeof offset.value === "number"
  )
    return count.value < 0 || offset.value < 0 ? undefined : constant(int8, count.value + offset.value);
  return isRepeatable(offset)
    ? call(fixedAdd, [count, coalesce(offset, constant(int8, 0))], int8)
    : undefined;
}

export function planSort(planner: Planner, sort: PlanOf<"Sort">, goal?: RowGoal): Costed {
  const { keys } = sort;
  const input = planner.plan(sort.input);
  const kept = Math.min(input.rows, goal?.rows ?? Infinity);
  const count = planner.context.attempt("KeepTopRows", () => goal?.count);
  const sorted = count
    ? costed({ kind: "Top", input: input.plan, keys, count }, kept, input.cost + sortCost(input.rows, kept))
    : costed({ ...sort, input: input.plan }, input.rows, input.cost + sortCost(input.rows));
  const inKeyOrder = planner.explore("ReadInKeyOrder", () => {
    const fraction = Math.min(1, (kept * EARLY_STOP_MARGIN) / input.rows);
    const ordered = planner.planInOrder(sort.input, { keys, fraction, count: goal?.count });
    return ordered && ordered.cost <= sorted.cost ? ordered : undefined;
  });
  return inKeyOrder ?? sorted;
}

export function planLimit(planner: Planner, limit: PlanOf<"Limit">): Costed {
  const { estimator } = planner;
  const wanted = limit.count ? (estimator.likelyNumber(limit.count) ?? DEFAULT_LIMIT) : Infinity;
  const rows = Math.max(1, wanted + (estimator.likelyNumber(limit.offset) ?? 0));
  const input = planner.plan(limit.input, { rows, count: rowsRead(limit) });
  if (input.plan.kind === "Top" && input.plan.count === limit.count) return input;
  return costed({ ...limit, input: input.plan }, Math.min(input.rows, wanted), input.cost + COST.start);
}

/** `min(x)` or `max(x)` alone needs only the first row in order of `x`, which an index may have ready. */
export function firstRowOnly(planner: Planner, { input, groupBy, aggregates }: Aggregate): Plan | undefined {
  if (groupBy.length > 0 || aggregates.length !== 1) return undefined;
  const [{ fn, args, filter }] = aggregates;
  if (fn.intrinsic !== "min" && fn.intrinsic !== "max") return undefined;
  const [column] = args;
  if (filter || column.kind !== "Column" || !outputIds(input).has(column.id)) return undefined;
  const descending = fn.intrinsic === "max";
  const present = planner.filtered(input, [not(isNull(columnRef(column)))]);
  const sorted: Plan = {
    kind: "Sort",
    input: present,
    keys: [{ column, descending, nullsFirst: descending }],
  };
  return { kind: "Limit", input: sorted, count: constant(int8, 1) };
}
