// A tree of filters and joins, flattened so that it can be put together in another order.
//
// Its rows are the product of `bases`, joined to each of `dependents` in turn, then filtered by `conjuncts`.
// A dependent may be joined as soon as the relations that it uses are there, since it keeps or drops each row by itself.
import { compare, conjunctsOf } from "../../expressions/build.js";
import { isVolatile } from "../../expressions/facts.js";
import type { Column, Expr } from "../../plan/expr.js";
import type { Apply, Plan } from "../../plan/plan.js";

export interface Dependent {
  readonly type: Apply["type"];
  readonly plan: Plan;
  readonly conjuncts: readonly Expr[];
  /** `plan` uses the other relations' columns, so it can only be an Apply's map. */
  readonly isLateral: boolean;
  /** Relations that must come first though it does not use them: it might fail for a row that they drop. */
  readonly after: readonly Plan[];
  readonly mark?: Column;
  readonly nullAware?: true;
}

export interface Region {
  readonly bases: Plan[];
  readonly dependents: Dependent[];
  readonly conjuncts: Expr[];
}

export function isRegion(plan: Plan): boolean {
  return (
    plan.kind === "Filter" ||
    plan.kind === "Apply" ||
    (plan.kind === "Join" && plan.type !== "full" && plan.type !== "right")
  );
}

/** Adds a plan's parts to the region, and returns its relations. */
function flattenInto(region: Region, plan: Plan, isRoot: boolean): Plan[] {
  if (plan.kind === "Filter" && (isRoot || !isVolatile(plan.predicate))) {
    const relations = flattenInto(region, plan.input, false);
    region.conjuncts.push(...conjunctsOf(plan.predicate));
    return relations;
  }
  if (plan.kind === "Apply") {
    const after = flattenInto(region, plan.input, false);
    region.dependents.push({
      type: plan.type,
      plan: plan.map,
      conjuncts: [],
      isLateral: true,
      after,
      mark: plan.mark,
    });
    return [...after, plan.map];
  }
  if (plan.kind !== "Join" || plan.type === "full" || plan.type === "right") {
    region.bases.push(plan);
    return [plan];
  }
  const { type, right, mark, nullAware } = plan;
  const conjuncts = [
    ...plan.keys.map((key) => compare(key.left, "=", key.right)),
    ...conjunctsOf(plan.condition),
  ];
  const left = flattenInto(region, plan.left, false);
  if (type !== "inner") {
    const after = type === "single" ? left : [];
    region.dependents.push({ type, plan: right, conjuncts, isLateral: false, after, mark, nullAware });
    return [...left, right];
  }
  const relations = [...left, ...flattenInto(region, right, false)];
  region.conjuncts.push(...conjuncts);
  return relations;
}

export function flattenRegion(plan: Plan): Region {
  const region: Region = { bases: [], dependents: [], conjuncts: [] };
  flattenInto(region, plan, true);
  return region;
}
