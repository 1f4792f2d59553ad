// Splits a join's conjuncts into hash keys and the condition that is tested on each candidate pair.
import { andIfAny } from "../../expressions/build.js";
import { isVolatile, usesAny } from "../../expressions/facts.js";
import { asComparison } from "../../expressions/match.js";
import type { Expr } from "../../plan/expr.js";
import type { Join, JoinKey, Plan } from "../../plan/plan.js";
import { outputIds } from "../../properties/columns.js";

/** Its sides are kept as they are, even if rules have made one of them a constant. */
export function nullAwareKey(equality: Expr): JoinKey {
  const { left, right } = asComparison(equality)!;
  return { left, right };
}

function joinKeyOf(conjunct: Expr, left: Plan, right: Plan): JoinKey | undefined {
  const parts = asComparison(conjunct);
  const sides = conjunct.kind === "Same" ? conjunct : parts?.comparison === "=" ? parts : undefined;
  if (!sides || isVolatile(conjunct)) return undefined;
  const isOver = (expr: Expr, own: Plan, other: Plan): boolean =>
    usesAny(expr, outputIds(own)) && !usesAny(expr, outputIds(other));
  for (const [first, second] of [
    [sides.left, sides.right],
    [sides.right, sides.left],
  ]) {
    if (isOver(first, left, right) && isOver(second, right, left))
      return conjunct.kind === "Same"
        ? { left: first, right: second, nullsMatch: true }
        : { left: first, right: second };
  }
  return undefined;
}

export function keysAndCondition(
  conjuncts: readonly Expr[],
  left: Plan,
  right: Plan,
): Pick<Join, "keys" | "condition"> {
  const keys = conjuncts.map((conjunct) => joinKeyOf(conjunct, left, right));
  return {
    keys: keys.filter((key) => key !== undefined),
    condition: andIfAny(conjuncts.filter((_, at) => !keys[at])),
  };
}
