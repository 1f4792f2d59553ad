// A correlated plan that has no index to seek in reads its whole source for every outer row. As the right side of
// a join with one row, the source is hashed on the correlated columns instead, and the table is kept between runs.
import { andIfAny, conjunctsOf } from "../expressions/build.js";
import { cannotFail } from "../expressions/failure.js";
import { effectsOf, factsOf, isRepeatable } from "../expressions/facts.js";
import { asPinning } from "../expressions/match.js";
import { rewriteExpressions, rewriteInputs, rewriteSubplans } from "../expressions/traverse.js";
import type { Expr } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import { inputsOf, outerReferences } from "../plan/walk.js";
import { filter, join, ONE_ROW, outputIds, partition } from "../properties/columns.js";

/** Hashing a table costs about as much as scanning it so many times. A function's rows cost more to make than to hash. */
const MIN_SCANS = 16;

function hashed(
  source: Plan,
  predicate: Expr,
  withFilter: (conjuncts: readonly Expr[]) => Plan,
): Plan | undefined {
  if (outerReferences(source).size > 0 || effectsOf(source).volatile || !isRepeatable(predicate))
    return undefined;
  const own = outputIds(source);
  const isOwn = (expr: Expr): boolean => [...factsOf(expr).columns].every((id) => own.has(id));
  const [before, rest] = partition(
    conjunctsOf(predicate),
    (conjunct) => isOwn(conjunct) && cannotFail(conjunct),
  );
  const [pinning, after] = partition(rest, (conjunct) => !isOwn(conjunct) && !!asPinning(conjunct, own));
  if (pinning.length === 0) return undefined;
  const keys = pinning
    .map((conjunct) => asPinning(conjunct, own)!)
    .map(({ column, value }) => ({ left: value, right: column }));
  return { ...join("inner", ONE_ROW, withFilter(before), after), keys };
}

function hashedRead(plan: Plan, runs: number): Plan | undefined {
  if (plan.kind === "Filter" && (plan.input.kind === "FunctionScan" || plan.input.kind === "ExternalScan"))
    return hashed(plan.input, plan.predicate, (conjuncts) => filter(plan.input, conjuncts));
  if (plan.kind !== "Scan" || !plan.filter || plan.order !== "any" || runs < MIN_SCANS) return undefined;
  const source = { ...plan, filter: undefined, estimatedRows: undefined };
  return hashed(source, plan.filter, (conjuncts) => ({ ...source, filter: andIfAny(conjuncts) }));
}

/** For a physical plan that is expected to run so many times. */
export function hashRepeatedReads(plan: Plan, runs = 1): Plan {
  const read = hashedRead(plan, runs);
  if (read) return { ...read, estimatedRows: plan.estimatedRows };
  const runsPerRow = (): number => runs * (inputsOf(plan)[0]?.estimatedRows ?? 1);
  const inputsDone = rewriteInputs(plan, (input) =>
    hashRepeatedReads(input, plan.kind === "Apply" && input === plan.map ? runsPerRow() : runs),
  );
  return rewriteExpressions(inputsDone, (expr) =>
    rewriteSubplans(expr, (subplan) => hashRepeatedReads(subplan, runsPerRow())),
  );
}
