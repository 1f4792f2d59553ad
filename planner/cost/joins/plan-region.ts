// Plans a tree of filters and joins.
import { asColumnEquality } from "../../expressions/match.js";
import type { Column } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { inputsOf } from "../../plan/walk.js";
import { outputIds } from "../../properties/columns.js";
import { planScan } from "../access-path.js";
import { planIndexUnion } from "../index-union.js";
import { cheapest, type Costed } from "../model.js";
import type { OrderGoal, Planner } from "../planner.js";
import { JoinGraph, type Relation } from "./graph.js";
import { JoinMethods } from "./join-method.js";
import { searchJoinOrder } from "./join-order.js";
import { flattenRegion, type Dependent, type Region } from "./region.js";

/** A semi join's right side is worth joining first when it is this much smaller than the table that it filters. */
const MIN_SEMI_JOIN_RATIO = 20;
/** Without an order to keep, any relation may be the one that is read only in part. */
const MAX_LEADING_CANDIDATES = 3;

/** The rows of the table or the partitions that a join could seek in. 0 for anything else. */
function storedRows(planner: Planner, plan: Plan): number {
  if (plan.kind === "Scan") return planner.estimator.rowsOf(plan.index);
  if (plan.kind !== "UnionAll" && plan.kind !== "Project" && plan.kind !== "Filter") return 0;
  return inputsOf(plan).reduce((sum, input) => sum + storedRows(planner, input), 0);
}

/** The right side of a semi join on equalities, without repeats. As an inner join it can drive seeks into the left. */
function distinctRightSide(
  planner: Planner,
  region: Region,
  { type, plan, conjuncts }: Dependent,
): Plan | undefined {
  if (type !== "semi" || conjuncts.length === 0) return undefined;
  const on: Column[] = [];
  let tableRows = 0;
  for (const conjunct of conjuncts) {
    const pair = asColumnEquality(conjunct);
    const own = pair?.find(({ id }) => outputIds(plan).has(id));
    const other = pair?.find((column) => column !== own);
    const table = other && region.bases.find((base) => outputIds(base).has(other.id));
    if (!own || !table) return undefined;
    on.push(own);
    tableRows = Math.max(tableRows, storedRows(planner, table));
  }
  return planner.plan(plan).rows * MIN_SEMI_JOIN_RATIO < tableRows
    ? { kind: "Distinct", input: plan, on }
    : undefined;
}

function withSemiJoinsAsInner(planner: Planner, region: Region): Region {
  const result: Region = { bases: [...region.bases], dependents: [], conjuncts: [...region.conjuncts] };
  for (const dependent of region.dependents) {
    const isAwaited = region.dependents.some(({ after }) => after.includes(dependent.plan));
    const base = isAwaited
      ? undefined
      : planner.context.attempt("JoinDistinctRightSide", () => distinctRightSide(planner, region, dependent));
    if (base) {
      result.bases.push(base);
      result.conjuncts.push(...dependent.conjuncts);
    } else result.dependents.push(dependent);
  }
  return result;
}

function isSorted(plan: Plan): boolean {
  if (plan.kind === "Sort" || plan.kind === "Window") return true;
  return (
    ["Project", "Filter", "Limit", "Distinct", "LockRows"].includes(plan.kind) &&
    "input" in plan &&
    isSorted(plan.input)
  );
}

/** With `leading`, that relation is read as given and all others are joined to it, which keeps its order. */
function planGraph(graph: JoinGraph, leading?: Relation): Costed {
  const leaves = graph.relations.map((each) => {
    const relation = each.set === leading?.set ? leading : each;
    return {
      set: relation.set,
      neighbours: graph.neighboursOf(relation.set),
      relation,
      rows: relation.best.rows,
      cost: relation.best.cost,
      build: () => relation.best.plan,
    };
  });
  const best = searchJoinOrder(leaves, new JoinMethods(graph, leading?.set ?? 0n));
  return graph.planner.withFilter({ plan: best.build(), rows: best.rows, cost: best.cost }, graph.last);
}

/** Undefined only if the goal's order cannot be had without sorting. */
export function planRegion(planner: Planner, plan: Plan, goal?: OrderGoal): Costed | undefined {
  const region = flattenRegion(plan);
  const { bases, dependents, conjuncts } = region;
  const partialGoal = goal && { ...goal, limit: undefined };
  if (bases.length === 1 && dependents.length === 0) {
    const [base] = bases;
    if (base.kind === "Scan") {
      const plain = planScan(planner, base, conjuncts, goal);
      return goal
        ? plain
        : (planner.explore("ReadIndexPerBranch", () => planIndexUnion(planner, base, conjuncts, plain!)) ??
            plain);
    }
    const input = partialGoal ? planner.planInOrder(base, partialGoal) : planner.plan(base);
    return input && planner.withFilter(input, conjuncts);
  }
  const graph = new JoinGraph(planner, withSemiJoinsAsInner(planner, region));
  if (!partialGoal)
    return planGraph(graph, bases.length === 1 && isSorted(bases[0]) ? graph.relations[0] : undefined);
  const hasKeys = (relation: Relation): boolean =>
    partialGoal.keys.every(({ column }) => outputIds(relation.plan).has(column.id));
  const candidates = graph.relations.filter((relation) => !relation.dependent && hasKeys(relation));
  const largest = candidates.sort((a, b) => b.best.rows - a.best.rows).slice(0, MAX_LEADING_CANDIDATES);
  return cheapest(
    largest.map((leading) => {
      const best = planner.planInOrder(leading.plan, partialGoal);
      return best && planGraph(graph, { ...leading, best });
    }),
  );
}
