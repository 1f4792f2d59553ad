// A CTE that is used once becomes a plain subquery, so that filters can reach its scans. One never used is dropped.
import { effectsOf } from "../../expressions/facts.js";
import { rewriteChildren } from "../../expressions/traverse.js";
import { columnRef } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { outputColumns } from "../../plan/walk.js";
import { project, type PlanOf } from "../../properties/columns.js";
import { rule } from "../rule.js";

function replaceScans(plan: Plan, id: number, replace: (scan: PlanOf<"CteScan">) => Plan): Plan {
  if (plan.kind === "CteScan" && plan.id === id) return replace(plan);
  return rewriteChildren(plan, (child) => replaceScans(child, id, replace));
}

export const inlineCte = rule({
  name: "InlineCte",
  on: ["With"],
  apply({ id, definition, input, writes, materialized }) {
    if (writes) return undefined;
    const defined = new Map(outputColumns(definition.plan).map((column) => [column.id, columnRef(column)]));
    let uses = 0;
    const inlined = replaceScans(input, id, ({ columns }) => {
      uses++;
      return project(
        definition.plan,
        columns.map((column, at) => ({ column, value: defined.get(definition.columns[at])! })),
      );
    });
    const canInline = uses === 1 && !materialized && !effectsOf(definition.plan).volatile;
    return uses === 0 || canInline ? inlined : undefined;
  },
});
