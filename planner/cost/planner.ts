// Turns a logical plan into a physical one, bottom-up, choosing by cost wherever there is a choice.
import { conjunctsOf } from "../expressions/build.js";
import { ownEffectsOf } from "../expressions/facts.js";
import { rewriteExpressions, rewriteInputs, rewriteSubplans } from "../expressions/traverse.js";
import type { Expr } from "../plan/expr.js";
import type { Plan, SortKey, TableCall } from "../plan/plan.js";
import { mapInputs, outputColumns } from "../plan/walk.js";
import { filter, isPassThrough, outputIds, type PlanOf } from "../properties/columns.js";
import type { Rewriter } from "../rules/rewriter.js";
import type { RuleContext } from "../rules/rule.js";
import type { RuleName } from "../rules/rule-names.js";
import { planScan } from "./access-path.js";
import { planAggregate, planAggregateInOrder } from "./grouping/plan-aggregate.js";
import type { Estimator } from "./estimator.js";
import { keysAndCondition } from "./joins/join-keys.js";
import { planRegion } from "./joins/plan-region.js";
import { isRegion } from "./joins/region.js";
import { keptRowsOf } from "./kept-rows.js";
import { COST, costed, sortCost, type Costed } from "./model.js";
import { planLimit, planSort, planStreaming, type RowGoal } from "./order-and-limit.js";
import { planUnionAll } from "./plan-union-all.js";
import { Selectivity } from "./selectivity.js";

/** Rows are wanted in order of `keys`, and probably only the first `fraction` of them. `limit` is there if it reads them directly. */
export interface OrderGoal {
  readonly keys: readonly SortKey[];
  /** It is enough that rows which agree on `keys` are together. */
  readonly onlyGroups?: true;
  readonly fraction: number;
  readonly limit?: PlanOf<"Limit">;
}

const DEFAULT_FUNCTION_ROWS = 100;
const RECURSION_ROUNDS = 10;
const MAX_EXPLORED_OPERATORS = 500;

export class Planner {
  readonly estimator: Estimator;
  readonly context: RuleContext;
  readonly #planned = new Map<Plan, Costed>();
  readonly #cteRows = new Map<number, number>();
  /** How many alternatives are being tried within each other now, and how many operators all have planned. */
  #explorations = 0;
  #explored = 0;

  /** `rewriter` pushes down the filters that planning adds. */
  constructor(readonly rewriter: Rewriter) {
    this.context = rewriter.context;
    this.estimator = this.context.estimator;
  }

  /** Plans the subqueries in expressions too, which `plan` leaves logical. */
  planWhole(logical: Plan, goal?: RowGoal): Plan {
    const planSubqueries = (plan: Plan): Plan =>
      rewriteExpressions(rewriteInputs(plan, planSubqueries), (expr) =>
        rewriteSubplans(expr, (subplan, { mode }) =>
          this.planWhole(subplan, mode === "exists" ? { rows: 1 } : undefined),
        ),
      );
    return planSubqueries(this.plan(logical, goal).plan);
  }

  plan(logical: Plan, goal?: RowGoal): Costed {
    if (goal) return this.#choose(logical, goal);
    let best = this.#planned.get(logical);
    if (!best) this.#planned.set(logical, (best = this.#choose(logical)));
    return best;
  }

  /** Tries an alternative that plans a part of the query again. Nested, those multiply, so they share a budget. */
  explore<Result>(name: RuleName, alternative: () => Result | undefined): Result | undefined {
    if (this.#explorations > 0 && this.#explored > MAX_EXPLORED_OPERATORS) return undefined;
    this.#explorations++;
    const result = this.context.attempt(name, alternative);
    this.#explorations--;
    return result;
  }

  /** Undefined if that order cannot be had without sorting. */
  planInOrder(logical: Plan, goal: OrderGoal): Costed | undefined {
    if (logical.kind === "Scan") return planScan(this, logical, [], goal);
    if (isRegion(logical)) return planRegion(this, logical, goal);
    if (logical.kind === "Aggregate") return planAggregateInOrder(this, logical, goal);
    if (logical.kind !== "Project") return undefined;
    const passes = ({ column }: SortKey): boolean =>
      logical.assignments.some((each) => each.column.id === column.id && isPassThrough(each));
    const input =
      goal.keys.every(passes) && !ownEffectsOf(logical).volatile
        ? this.planInOrder(logical.input, goal)
        : undefined;
    return input && this.#project(logical, input);
  }

  /** A logical plan with more conjuncts, pushed as far down as they go. */
  filtered(logical: Plan, conjuncts: readonly Expr[]): Plan {
    if (conjuncts.length === 0 || logical.kind === "Scan") return filter(logical, conjuncts);
    return this.rewriter.rewrite(filter(logical, conjuncts));
  }

  /** A physical plan with a Filter on top. */
  withFilter(input: Costed, conjuncts: readonly Expr[]): Costed {
    if (conjuncts.length === 0) return input;
    const selectivity = new Selectivity(this.estimator, outputIds(input.plan));
    const cost = input.cost + input.rows * conjuncts.length * COST.row;
    return costed(
      filter(input.plan, selectivity.inEvaluationOrder(conjuncts)),
      input.rows * selectivity.ofAll(conjuncts),
      cost,
    );
  }

  #choose(logical: Plan, goal?: RowGoal): Costed {
    if (this.#explorations > 0) this.#explored++;
    if (isRegion(logical)) {
      if (!goal) return planRegion(this, logical)!;
      const whole = this.plan(logical);
      return this.explore("StopEarly", () => planStreaming(this, logical, [], whole, goal)) ?? whole;
    }
    switch (logical.kind) {
      case "Scan":
        return planScan(this, logical, [])!;
      case "Project":
        // A volatile value is computed for the rows that OFFSET skips too.
        return this.#project(
          logical,
          this.plan(logical.input, goal && ownEffectsOf(logical).volatile ? { rows: goal.rows } : goal),
        );
      case "Sort":
        return planSort(this, logical, goal);
      case "Limit":
        return planLimit(this, logical);
      case "Aggregate":
        return planAggregate(this, logical);
      case "UnionAll":
        return planUnionAll(this, logical);
      case "LockRows": {
        // Rows that turn out to be locked may be skipped, so the count is not certain.
        const input = this.plan(logical.input, goal && { rows: goal.rows });
        return costed({ ...logical, input: input.plan }, input.rows, input.cost);
      }
      default:
        return this.#withoutChoice(logical);
    }
  }

  #project(logical: PlanOf<"Project">, input: Costed): Costed {
    for (const { column, value } of logical.assignments)
      this.estimator.addComputed(column, input.rows, value);
    const { isLimited } = input;
    return {
      ...costed({ ...logical, input: input.plan }, input.rows, input.cost + input.rows * COST.row),
      isLimited,
    };
  }

  #withoutChoice(logical: Plan): Costed {
    const inputs: Costed[] = [];
    let plan = mapInputs(logical, (input) => {
      inputs.push(this.plan(input));
      if (logical.kind === "With" || logical.kind === "RecursiveUnion")
        this.#cteRows.set(logical.id, inputs[0].rows);
      return inputs.at(-1)!.plan;
    });
    if (plan.kind === "Join")
      plan = { ...plan, ...keysAndCondition(conjunctsOf(plan.condition), plan.left, plan.right) };
    const inputRows = inputs.map(({ rows }) => rows);
    const rows = Math.max(1, this.#rowsOf(plan, inputRows));
    for (const column of outputColumns(plan)) this.estimator.addComputed(column, rows);
    const own =
      plan.kind === "Window" ? sortCost(rows) : COST.start + Math.max(rows, ...inputRows) * COST.groupRow;
    return costed(
      plan,
      rows,
      inputs.reduce((sum, { cost }) => sum + cost, own),
    );
  }

  #rowsOf(plan: Plan, inputRows: readonly number[]): number {
    switch (plan.kind) {
      case "Values":
        return plan.rows.length;
      case "FunctionScan":
        return Math.max(...plan.calls.map((call) => functionRows(call, this.context)));
      case "ExternalScan":
        return plan.fileRows ?? STREAMED_ROWS;
      case "CteScan":
        return this.#cteRows.get(plan.id) ?? DEFAULT_FUNCTION_ROWS;
      case "Distinct":
        return this.estimator.groups(plan.on, inputRows[0]);
      case "Join":
        return inputRows.reduce((sum, rows) => sum + rows, 0);
      case "RecursiveUnion":
        return inputRows[0] + inputRows[1] * RECURSION_ROUNDS;
      case "With":
        return inputRows[1];
      default:
        return inputRows[0] ?? DEFAULT_FUNCTION_ROWS;
    }
  }
}

/** So that a join rather reads a stream row by row than waits for its end. */
const STREAMED_ROWS = 1e6;

function functionRows(call: TableCall, { estimator, environment }: RuleContext): number {
  const { fn, args, columns } = call;
  if (fn.keepsRows) {
    const rows = keptRowsOf(fn, environment);
    estimator.addKeptRows(call, rows);
    return rows.length;
  }
  return estimator.watching(columns, () => {
    if (fn.streams) return STREAMED_ROWS;
    if (fn.name === "unnest" && args[0].type.element) return estimator.arrayLength(args[0]);
    if (fn.name !== "generate_series") return DEFAULT_FUNCTION_ROWS;
    const [first, last, step = 1] = args.map((arg) => estimator.likelyNumber(arg) ?? NaN);
    const rows = (last - first) / step + 1;
    return Number.isFinite(rows) ? rows : DEFAULT_FUNCTION_ROWS;
  });
}
