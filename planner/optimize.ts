// From the resolver's plan to the one that runs.
import type { Catalog } from "../sql/catalog/catalog.js";
import type { Statistics } from "../sql/catalog/statistics.js";
import type { Environment } from "../sql/core/environment.js";
import type { Expr } from "./plan/expr.js";
import type { Plan } from "./plan/plan.js";
import type { Query } from "./plan/query.js";
import { mapExpressions, mapInputs, mapOperands } from "./plan/walk.js";

export interface OptimizeContext {
  readonly catalog: Catalog;
  readonly statistics: Statistics;
  readonly environment: Environment;
  /** Rules to leave out, by name. The result must be the same without them. */
  readonly disabledRules?: ReadonlySet<string>;
}

function distributeSubqueries(expr: Expr): Expr {
  const mapped = mapOperands(expr, distributeSubqueries);
  return mapped.kind === "Subquery" ? { ...mapped, plan: distribute(mapped.plan) } : mapped;
}

function distribute(plan: Plan): Plan {
  if (plan.kind === "Scan")
    return { kind: "DistributedUnion", input: plan, index: plan.index, name: plan.index.name, order: "any" };
  return mapExpressions(mapInputs(plan, distribute), distributeSubqueries);
}

export function optimize(query: Query, _context: OptimizeContext): Query {
  return { ...query, plan: distribute(query.plan) };
}
