// Tells apart the parameter values that deserve different plans: `id BETWEEN $1 AND $2` may mean ten rows or a million.
//
// A statement keeps a plan for each order of magnitude of what its parameters select. Working that out costs about a
// microsecond, where planning costs hundreds. Equality tests select alike whatever their value, and cost nothing here.
import { Estimator } from "../../planner/cost/estimator.js";
import { Selectivity } from "../../planner/cost/selectivity.js";
import { conjunctsOf } from "../../planner/expressions/build.js";
import { factsOf } from "../../planner/expressions/facts.js";
import { asComparison } from "../../planner/expressions/match.js";
import type { ColumnId, Expr } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import { expressionsOf, inputsOf, operandsOf } from "../../planner/plan/walk.js";
import type { OptimizeContext } from "../../planner/rules/rule.js";
import type { Value } from "../../sql/core/value.js";

/** Counts of rows are alike within this factor. */
const LOG_OF_STEP = Math.log(16);
/** More would only multiply the plans. */
const MAX_ESTIMATES = 4;
const NO_PARAMETERS: readonly Value[] = [];

const usesParameter = (expr: Expr): boolean =>
  expr.kind === "Parameter" || operandsOf(expr).some(usesParameter);

function allOperators(plan: Plan): Plan[] {
  const within = (expr: Expr): Plan[] => [
    ...(expr.kind === "Subquery" ? allOperators(expr.plan) : []),
    ...operandsOf(expr).flatMap(within),
  ];
  return [plan, ...expressionsOf(plan).flatMap(within), ...inputsOf(plan).flatMap(allOperators)];
}

function dependsOnValue(test: Expr): boolean {
  if (test.kind === "Quantified") return test.array.kind === "Parameter";
  const comparison = asComparison(test)?.comparison;
  return comparison !== undefined && comparison !== "=" && comparison !== "<>" && usesParameter(test);
}

/** The tests of single columns, by column. */
function sensitiveTests(operators: readonly Plan[]): Map<ColumnId, Expr[]> {
  const byColumn = new Map<ColumnId, Expr[]>();
  for (const operator of operators) {
    const predicate =
      operator.kind === "Filter"
        ? operator.predicate
        : operator.kind === "Join"
          ? operator.condition
          : undefined;
    for (const test of conjunctsOf(predicate).filter(dependsOnValue)) {
      const [column, another] = factsOf(test).columns;
      if (column !== undefined && another === undefined)
        byColumn.set(column, [...(byColumn.get(column) ?? []), test]);
    }
  }
  return byColumn;
}

function countsIn(operator: Plan, estimator: Estimator): (() => number)[] {
  if (operator.kind === "Limit") {
    const { count, offset } = operator;
    if (![count, offset].some((expr) => expr && usesParameter(expr))) return [];
    return [() => (estimator.likelyNumber(count) ?? 0) + (estimator.likelyNumber(offset) ?? 0)];
  }
  const first = operator.kind === "FunctionScan" ? operator.calls[0].args.at(0) : undefined;
  return first?.kind === "Parameter" && first.type.element ? [() => estimator.arrayLength(first)] : [];
}

/** Gives a function from parameters to a number that is the same for those that should share a plan. */
export function magnitudesOf(
  plan: Plan,
  context: OptimizeContext,
): ((parameters: readonly Value[]) => number) | undefined {
  const current: OptimizeContext & { parameters: readonly Value[] } = {
    ...context,
    parameters: NO_PARAMETERS,
  };
  const estimator = new Estimator(current);
  const operators = allOperators(plan);
  const estimates = operators.flatMap((operator) => countsIn(operator, estimator));
  for (const [column, tests] of sensitiveTests(operators)) {
    const selectivity = new Selectivity(estimator, new Set([column]));
    estimates.push(() => estimator.column(column).sourceRows * selectivity.ofAll(tests));
  }
  if (estimates.length === 0) return undefined;
  for (const operator of operators) if (operator.kind === "Scan") estimator.addScan(operator);
  const chosen = estimates.slice(-MAX_ESTIMATES);
  return (parameters) => {
    current.parameters = parameters;
    let magnitudes = 0;
    for (const estimate of chosen)
      magnitudes = magnitudes * 32 + Math.floor(Math.log(Math.max(estimate(), 1)) / LOG_OF_STEP);
    current.parameters = NO_PARAMETERS;
    return magnitudes;
  };
}
