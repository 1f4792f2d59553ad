// From the resolver's plan to the one that runs: rewrite by rules, choose by cost, then distribute.
import { hashRepeatedReads } from "./cost/hash-repeated-reads.js";
import { Planner } from "./cost/planner.js";
import { distribute } from "./distribute/distribute.js";
import { factsOf } from "./expressions/facts.js";
import type { Plan } from "./plan/plan.js";
import type { Query } from "./plan/query.js";
import { expressionsOf, inputsOf } from "./plan/walk.js";
import { removeNeedlessBarriers } from "./rules/logical/barriers.js";
import { bindRootValues } from "./rules/logical/bind-root-values.js";
import { pruneColumns, pruneFinishedPlan } from "./rules/logical/prune-columns.js";
import { withStoredResults } from "./rules/logical/stored-results.js";
import { Rewriter } from "./rules/rewriter.js";
import { DECORRELATING_RULES, NORMALIZING_RULES } from "./rules/rule-sets.js";
import { RuleContext, type OptimizeContext } from "./rules/rule.js";

export type { OptimizeContext };

const resultIds = ({ results = [] }: Query): Set<number> => new Set(results.map(({ column }) => column.id));

function hasNestedQuery(plan: Plan): boolean {
  return (
    plan.kind === "Apply" ||
    expressionsOf(plan).some((expr) => factsOf(expr).hasSubquery) ||
    inputsOf(plan).some(hasNestedQuery)
  );
}

function rewriteLogically(query: Query, normalizer: Rewriter): Plan {
  const { context } = normalizer;
  const prune = (plan: Plan): Plan =>
    context.attempt("PruneColumns", () => pruneColumns(plan, resultIds(query), context.catalog)) ?? plan;
  let plan = prune(normalizer.rewrite(prune(query.plan)));
  if (hasNestedQuery(plan)) plan = prune(new Rewriter(DECORRELATING_RULES, context).rewrite(plan));
  const opened = context.attempt("RemoveNeedlessBarriers", () => removeNeedlessBarriers(plan)) ?? plan;
  return opened === plan ? plan : prune(normalizer.rewrite(opened));
}

export function optimize(resolved: Query, options: OptimizeContext): Query {
  const context = new RuleContext(options, resolved);
  const normalizer = new Rewriter(NORMALIZING_RULES, context);
  const rewritten = { ...resolved, plan: rewriteLogically(resolved, normalizer) };
  const query =
    context.attempt("SendStoredResults", () => withStoredResults(rewritten, context)) ?? rewritten;
  const logical = context.attempt("BindRootValues", () => bindRootValues(query.plan, context)) ?? query.plan;
  const physical = new Planner(normalizer).planWhole(logical);
  const distributed = distribute(
    context.attempt("HashRepeatedReads", () => hashRepeatedReads(physical)) ?? physical,
    context,
  );
  const plan = pruneFinishedPlan(distributed, resultIds(query));
  return {
    ...query,
    plan,
    columnCount: context.columnCount,
    sizeClassOf: context.estimator.sizeClassifier(),
    keptRowCounts: context.estimator.keptRowCounts,
  };
}
