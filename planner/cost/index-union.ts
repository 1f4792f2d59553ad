// `a = 1 OR b = 2` has no key range in any one index, but each of its branches may have one in a different index.
// The branches are read one after another, each leaving out the rows that an earlier one gave.
import { coalesce, conjunctsOf, FALSE, not } from "../expressions/build.js";
import { isRepeatable } from "../expressions/facts.js";
import { substitute } from "../expressions/traverse.js";
import type { Expr } from "../plan/expr.js";
import type { Scan } from "../plan/plan.js";
import { outputColumns } from "../plan/walk.js";
import { copyScan } from "../properties/columns.js";
import { planScan } from "./access-path.js";
import { costed, type Costed } from "./model.js";
import type { Planner } from "./planner.js";

const MAX_BRANCHES = 8;

/** Undefined unless it is cheaper than `plain`. A forced index is read by one scan. */
export function planIndexUnion(
  planner: Planner,
  scan: Scan,
  conjuncts: readonly Expr[],
  plain: Costed,
): Costed | undefined {
  const { context } = planner;
  const split = conjuncts.find((each) => each.kind === "Or" && each.args.length <= MAX_BRANCHES);
  if (
    split?.kind !== "Or" ||
    scan.forcedIndex !== undefined ||
    !conjuncts.every(isRepeatable) ||
    context.catalog.expect("table", scan.table).indexes.length === 0
  )
    return undefined;
  const branches = [];
  let cost = 0;
  let penalty = 0;
  for (const [at, branch] of split.args.entries()) {
    const notYetGiven = split.args.slice(0, at).map((earlier) => not(coalesce(earlier, FALSE)));
    const { copy, renamed } = copyScan(scan, context);
    // In the query's order, so that what guards a test that may fail still comes before it.
    const own = conjuncts
      .toSpliced(conjuncts.indexOf(split), 1, ...notYetGiven, ...conjunctsOf(branch))
      .map((conjunct) => substitute(conjunct, renamed));
    const planned = planScan(planner, copy, own)!;
    cost += planned.cost;
    penalty += planned.penalty ?? 0;
    if (cost + penalty >= plain.cost + (plain.penalty ?? 0)) return undefined;
    branches.push({ plan: planned.plan, columns: copy.columns.map(({ column }) => column.id) });
  }
  return costed({ kind: "UnionAll", columns: outputColumns(scan), branches }, plain.rows, cost);
}
