// The counters behind EXPLAIN ANALYZE. A shard reports its operators' as a list, in the order of `operatorsIn`.
import { performance } from "node:perf_hooks";
import type { Expr } from "../planner/plan/expr.js";
import type { Plan } from "../planner/plan/plan.js";
import { expressionsOf, inputsOf, operandsOf } from "../planner/plan/walk.js";
import type { Stream } from "../sql/data/batch.js";
import { Wait } from "../sql/tasks/task.js";
import type { Counters } from "./engine.js";
import type { Operator } from "./run.js";

export class Profile {
  readonly #counters = new Map<Plan, Counters>();

  /** Undefined for an operator that never ran. `time` is in milliseconds, and includes the operator's inputs. */
  countersOf(plan: Plan): Counters | undefined {
    return this.#counters.get(plan);
  }

  open(plan: Plan): Counters {
    let counters = this.#counters.get(plan);
    if (!counters) this.#counters.set(plan, (counters = { rows: 0 }));
    return counters;
  }

  /** Charges what `copy` does to the operator that EXPLAIN shows. */
  share(copy: Plan, original: Plan): void {
    this.#counters.set(copy, this.open(original));
  }

  report(root: Plan): Counters[] {
    return operatorsIn(root).map((plan) => this.countersOf(plan) ?? {});
  }

  /** `operators` are the ones to charge, in the report's order. */
  addReport(operators: readonly Plan[], report: readonly Counters[]): void {
    operators.forEach((plan, index) => {
      for (const [label, count] of Object.entries(report[index] ?? {})) {
        const counters = this.open(plan);
        counters[label] = (counters[label] ?? 0) + count;
      }
    });
  }
}

/** A plan's operators, those of its subqueries included. */
export function operatorsIn(plan: Plan): Plan[] {
  const operators: Plan[] = [];
  function addSubqueries(expr: Expr): void {
    if (expr.kind === "Subquery") add(expr.plan);
    operandsOf(expr).forEach(addSubqueries);
  }
  function add(operator: Plan): void {
    operators.push(operator);
    inputsOf(operator).forEach(add);
    expressionsOf(operator).forEach(addSubqueries);
  }
  add(plan);
  return operators;
}

/** Charges `plan` with the time between a request for a batch and its arrival. */
export function timed(plan: Plan, operator: Operator): Operator {
  return function* (run): Stream {
    const counters = run.profile!.open(plan);
    counters.time ??= 0;
    let start = performance.now();
    for (const item of operator(run)) {
      const isBatch = !(item instanceof Wait);
      if (isBatch) counters.time += performance.now() - start;
      yield item;
      if (isBatch) start = performance.now();
    }
    counters.time += performance.now() - start;
  };
}
