// A LIMIT is copied below operators that give at least one row for each that they get, so that they see few rows.
// The original stays, to skip the offset and cut what they add. An order goes down with it.
import { rowsRead } from "../../cost/order-and-limit.js";
import { effectsOf } from "../../expressions/facts.js";
import type { Expr } from "../../plan/expr.js";
import type { Plan, SortKey } from "../../plan/plan.js";
import { outputColumns } from "../../plan/walk.js";
import { outputIds, type PlanOf } from "../../properties/columns.js";
import { hasExactlyOneRow } from "../../properties/unique-keys.js";
import { rule } from "../rule.js";

function isLimited(plan: Plan): boolean {
  return (
    plan.kind === "Limit" ||
    (plan.kind === "Values" && plan.rows.length <= 1) ||
    (plan.kind === "Project" && isLimited(plan.input))
  );
}

/** Undefined if there is nothing to do. */
function firstRows(input: Plan, keys: readonly SortKey[], count: Expr): Plan | undefined {
  if (isLimited(input) || effectsOf(input).volatile) return undefined;
  return { kind: "Limit", input: keys.length > 0 ? { kind: "Sort", input, keys } : input, count };
}

/** Gives `push` what a Limit and the Sort below it, if any, ask of their input. */
function pushBelow(
  limit: PlanOf<"Limit">,
  push: (input: Plan, keys: readonly SortKey[], count: Expr) => Plan | undefined,
): Plan | undefined {
  const count = rowsRead(limit);
  const sort = limit.input.kind === "Sort" ? limit.input : undefined;
  const input = count && push(sort?.input ?? limit.input, sort?.keys ?? [], count);
  return input && { ...limit, input: sort ? { ...sort, input } : input };
}

/** The side of a join whose every row is in the result. */
function preservedSide(plan: Plan): Plan | undefined {
  if (plan.kind !== "Join" && plan.kind !== "Apply") return undefined;
  const [left, right] = plan.kind === "Join" ? [plan.left, plan.right] : [plan.input, plan.map];
  const keepsAll =
    ["left", "single", "mark"].includes(plan.type) ||
    (plan.type === "inner" && plan.kind === "Apply" && hasExactlyOneRow(right));
  return keepsAll && !effectsOf(right).volatile ? left : undefined;
}

function limitPreservedSide(plan: Plan, keys: readonly SortKey[], count: Expr): Plan | undefined {
  const canPass = (join: Plan): boolean => {
    const side = preservedSide(join);
    return !!side && keys.every(({ column }) => outputIds(side).has(column.id));
  };
  if (!canPass(plan)) return undefined;
  const side = preservedSide(plan)!;
  const limited = canPass(side) ? limitPreservedSide(side, keys, count) : firstRows(side, keys, count);
  return limited && ({ ...plan, [plan.kind === "Join" ? "left" : "input"]: limited } as Plan);
}

export const pushLimitIntoJoin = rule({
  name: "PushLimitIntoJoin",
  on: ["Limit"],
  apply: (limit) => pushBelow(limit, limitPreservedSide),
});

export const pushLimitIntoUnionAll = rule({
  name: "PushLimitIntoUnionAll",
  on: ["Limit"],
  apply: (limit) =>
    pushBelow(limit, (union, keys, count) => {
      if (union.kind !== "UnionAll") return undefined;
      const positions = keys.map(({ column }) => union.columns.findIndex(({ id }) => id === column.id));
      const limited = union.branches.map(({ plan, columns }) => {
        const own = keys.map((key, at) => ({
          ...key,
          column: outputColumns(plan).find(({ id }) => id === columns[positions[at]])!,
        }));
        return firstRows(plan, own, count);
      });
      if (!limited.some(Boolean)) return undefined;
      return {
        ...union,
        branches: union.branches.map((branch, at) => ({ ...branch, plan: limited[at] ?? branch.plan })),
      };
    }),
});

/** Counts, exact sums and extremes do not depend on the order of their rows. */
export const eliminateSort = rule({
  name: "EliminateSort",
  on: ["Aggregate"],
  apply(plan) {
    const { input, groupBy, aggregates } = plan;
    const isUnordered = groupBy.length === 0 && aggregates.every(({ fn }) => fn.intrinsic);
    return input.kind === "Sort" && isUnordered ? { ...plan, input: input.input } : undefined;
  },
});
