// Joins of a weaker type where that gives the same rows, since inner joins can be ordered most freely.
import { conjunctsOf } from "../../expressions/build.js";
import { intersects } from "../../expressions/facts.js";
import { nullRejectedColumns } from "../../expressions/nulls.js";
import type { ColumnId } from "../../plan/expr.js";
import type { JoinType, Plan } from "../../plan/plan.js";
import { filter, outputIds } from "../../properties/columns.js";
import { hasAtMostOneRow, hasExactlyOneRow, matchesAtMostOne } from "../../properties/unique-keys.js";
import { rule } from "../rule.js";

export const mirrorRightJoin = rule({
  name: "MirrorRightJoin",
  on: ["Join"],
  apply: (join) =>
    join.type === "right" ? { ...join, type: "left", left: join.right, right: join.left } : undefined,
});

function typeWithoutPadding(type: JoinType, leftNeverPadded: boolean, rightNeverPadded: boolean): JoinType {
  if (type === "left") return rightNeverPadded ? "inner" : type;
  if (type !== "full") return type;
  if (leftNeverPadded) return rightNeverPadded ? "inner" : "left";
  return rightNeverPadded ? "right" : type;
}

/** Weakens the outer joins whose padded rows are dropped above, for being NULL in one of `rejected`. */
function dropPadding(plan: Plan, rejected: ReadonlySet<ColumnId>): Plan {
  const rejects = (side: Plan): boolean => intersects(rejected, outputIds(side));
  if (plan.kind === "Apply")
    return plan.type === "left" && rejects(plan.map) ? { ...plan, type: "inner" } : plan;
  if (plan.kind === "Filter") {
    const input = dropPadding(plan.input, rejected);
    return input === plan.input ? plan : { ...plan, input };
  }
  if (plan.kind !== "Join") return plan;
  const isOuter = plan.type === "left" || plan.type === "full";
  const type = isOuter ? typeWithoutPadding(plan.type, rejects(plan.left), rejects(plan.right)) : plan.type;
  const left = dropPadding(plan.left, rejected);
  const right = type === "inner" ? dropPadding(plan.right, rejected) : plan.right;
  return type === plan.type && left === plan.left && right === plan.right
    ? plan
    : { ...plan, type, left, right };
}

export const simplifyOuterJoin = rule({
  name: "SimplifyOuterJoin",
  on: ["Filter", "Join"],
  apply(plan) {
    if (plan.kind === "Filter") {
      if (plan.input.kind !== "Join" && plan.input.kind !== "Apply") return undefined;
      const input = dropPadding(plan.input, nullRejectedColumns(plan.predicate));
      return input === plan.input ? undefined : { ...plan, input };
    }
    if (!plan.condition || plan.type === "full" || plan.type === "right") return undefined;
    const rejected = nullRejectedColumns(plan.condition);
    const left = plan.type === "inner" || plan.type === "semi" ? dropPadding(plan.left, rejected) : plan.left;
    const right = dropPadding(plan.right, rejected);
    return left === plan.left && right === plan.right ? undefined : { ...plan, left, right };
  },
});

/** With one match at most, a semi join repeats no row and a scalar subquery has nothing to check. */
export const simplifyUniqueJoin = rule({
  name: "SimplifyUniqueJoin",
  on: ["Join", "Apply"],
  apply(plan, { catalog }) {
    if (plan.kind === "Apply") {
      if ((plan.type === "single" || plan.type === "left") && hasExactlyOneRow(plan.map))
        return { ...plan, type: "inner" };
      return plan.type === "single" && hasAtMostOneRow(plan.map, catalog)
        ? { ...plan, type: "left" }
        : undefined;
    }
    if (plan.type !== "semi" && plan.type !== "single") return undefined;
    if (!matchesAtMostOne(plan.right, plan.condition, catalog)) return undefined;
    return { ...plan, type: plan.type === "semi" ? "inner" : "left" };
  },
});

const isOneEmptyRow = (plan: Plan): boolean =>
  plan.kind === "Values" && plan.rows.length === 1 && plan.columns.length === 0;

export const eliminateJoinWithOneRow = rule({
  name: "EliminateJoinWithOneRow",
  on: ["Join"],
  apply({ type, left, right, condition }) {
    if (type !== "inner") return undefined;
    if (isOneEmptyRow(right)) return filter(left, conjunctsOf(condition));
    return isOneEmptyRow(left) ? filter(right, conjunctsOf(condition)) : undefined;
  },
});
