// Applies rules bottom-up until none applies. A rule therefore sees inputs and expressions that are already rewritten.
import { rewriteExpressions, rewriteInputs, rewriteOperands } from "../expressions/traverse.js";
import type { Expr } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import type { RuleContext, RuleSet } from "./rule.js";
import { simplifyNode } from "./scalar/simplify.js";

export class Rewriter {
  readonly #finished = new Set<Plan | Expr>();

  constructor(
    readonly rules: RuleSet,
    readonly context: RuleContext,
  ) {}

  readonly rewrite = (original: Plan): Plan => {
    let plan = original;
    while (!this.#finished.has(plan)) {
      plan = rewriteExpressions(rewriteInputs(plan, this.rewrite), this.simplify);
      const next = this.rules.applyFirst(plan, this.context);
      if (next) plan = next;
      else this.#finished.add(plan);
    }
    return plan;
  };

  readonly simplify = (original: Expr): Expr => {
    let expr = original;
    while (expr.kind !== "Column" && expr.kind !== "Constant" && expr.kind !== "Parameter") {
      if (this.#finished.has(expr)) break;
      expr = rewriteOperands(expr, this.simplify);
      if (expr.kind === "Subquery") {
        const plan = this.rewrite(expr.plan);
        if (plan !== expr.plan) expr = { ...expr, plan };
      }
      const next = simplifyNode(expr, this.context);
      if (next) expr = next;
      else this.#finished.add(expr);
    }
    return expr;
  };
}
