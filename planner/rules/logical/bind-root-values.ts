// A shard cannot run a subquery or ask the session, so `id = (SELECT max(id) FROM t)` could neither seek nor filter there.
// Such a value is computed once, by the one-row input of an Apply, and reaches the scan as an outer reference.
import { and, conjunctsOf } from "../../expressions/build.js";
import { factsOf } from "../../expressions/facts.js";
import { withoutRelabel } from "../../expressions/match.js";
import { rewriteInputs, rewriteOperands, rewriteSubplans } from "../../expressions/traverse.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import type { Assignment, Plan } from "../../plan/plan.js";
import { ONE_ROW, project } from "../../properties/columns.js";
import type { RuleContext } from "../rule.js";

function isRootValue(expr: Expr): boolean {
  const { columns, rootOnly, volatile } = factsOf(expr);
  return rootOnly && columns.size === 0 && (!volatile || withoutRelabel(expr).kind === "Subquery");
}

/** Values are not moved above these: one may read the CTE, or must be read before the write. */
const isBoundary = ({ kind }: Plan): boolean =>
  kind === "With" || kind === "RecursiveUnion" || kind === "Modify";

export function bindRootValues(plan: Plan, context: RuleContext): Plan {
  if (isBoundary(plan)) return rewriteInputs(plan, (input) => bindRootValues(input, context));
  const assignments: Assignment[] = [];

  function bind(expr: Expr): Expr {
    if (!factsOf(expr).rootOnly) return expr;
    if (!isRootValue(expr))
      return expr.kind === "Call" || expr.kind === "Quantified" ? rewriteOperands(expr, bind) : expr;
    const column = context.newColumn(`value${assignments.length + 1}`, expr.type);
    assignments.push({ column, value: rewriteSubplans(expr, (subplan) => bindRootValues(subplan, context)) });
    return columnRef(column);
  }

  function visit(node: Plan): Plan {
    if (isBoundary(node)) return bindRootValues(node, context);
    if (node.kind !== "Filter" || node.input.kind !== "Scan") return rewriteInputs(node, visit);
    return factsOf(node.predicate).rootOnly
      ? { ...node, predicate: and(conjunctsOf(node.predicate).map(bind)) }
      : node;
  }

  const map = visit(plan);
  return assignments.length === 0
    ? map
    : { kind: "Apply", type: "inner", input: project(ONE_ROW, assignments), map };
}
