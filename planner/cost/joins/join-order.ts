// Searches for a join order: exhaustively among those without cross products while they are few, greedily beyond.
import { cheapest, COST } from "../model.js";
import type { RelationSet } from "./graph.js";
import type { JoinMethods, Subplan } from "./join-method.js";

const MAX_EXHAUSTIVE_RELATIONS = 10;
/** The search takes time in the square of this. */
const MAX_SUBPLANS = 260;
/** The greedy search weighs no more joins of one part, or hundreds of subqueries would be weighed pair by pair. */
const MAX_STEPS_PER_PART = 32;

/** Dynamic programming, by the number of relations. Undefined if the graph is too dense or falls into parts. */
function searchExhaustively(leaves: readonly Subplan[], methods: JoinMethods): Subplan | undefined {
  const bySize: (readonly Subplan[])[] = [[], leaves];
  let total = 0;
  for (let size = 2; size <= leaves.length; size++) {
    const best = new Map<RelationSet, Subplan>();
    for (let leftSize = size - 1; leftSize > 0; leftSize--) {
      for (const left of bySize[leftSize]) {
        for (const right of bySize[size - leftSize]) {
          const joined = left.set & right.set ? undefined : methods.join(left, right, false);
          if (joined) best.set(joined.set, cheapest([best.get(joined.set), joined])!);
        }
      }
    }
    bySize.push([...best.values()]);
    total += best.size;
    if (total > MAX_SUBPLANS) return undefined;
  }
  return bySize[leaves.length][0];
}

/** A join that the greedy search may make. */
interface Step {
  readonly joined: Subplan;
  /** What it adds to its inputs' costs, and what its rows will cost further on. */
  readonly cost: number;
}

function stepsBetween(
  one: Subplan,
  others: readonly Subplan[],
  methods: JoinMethods,
  crossProduct: boolean,
): Step[] {
  const steps: Step[] = [];
  for (const other of others) {
    const joined = cheapest([methods.join(other, one, crossProduct), methods.join(one, other, crossProduct)]);
    if (joined)
      steps.push({ joined, cost: joined.cost - one.cost - other.cost + joined.rows * COST.buildRow });
    if (steps.length === MAX_STEPS_PER_PART) break;
  }
  return steps;
}

/** Keeps making the cheapest join there is, and a cross product only when there is no other. */
function searchGreedily(leaves: readonly Subplan[], methods: JoinMethods): Subplan {
  let parts = leaves;
  const allSteps = (crossProduct: boolean): Step[] =>
    parts.flatMap((part, at) => stepsBetween(part, parts.slice(0, at), methods, crossProduct));
  let steps = allSteps(false);
  while (parts.length > 1) {
    const { joined } = cheapest(steps.length > 0 ? steps : allSteps(true))!;
    const others = parts.filter(({ set }) => !(set & joined.set));
    steps = [
      ...steps.filter((step) => !(step.joined.set & joined.set)),
      ...stepsBetween(joined, others, methods, false),
    ];
    parts = [...others, joined];
  }
  return parts[0];
}

export function searchJoinOrder(leaves: readonly Subplan[], methods: JoinMethods): Subplan {
  const exhaustive =
    leaves.length <= MAX_EXHAUSTIVE_RELATIONS
      ? methods.graph.planner.context.attempt("SearchAllJoinOrders", () =>
          searchExhaustively(leaves, methods),
        )
      : undefined;
  return exhaustive ?? searchGreedily(leaves, methods);
}
