// Removes the columns that nothing above uses, and the joins and computations that only they needed.
import type { Catalog } from "../../../sql/catalog/catalog.js";
import { effectsOf, factsOf, intersects, isVolatile } from "../../expressions/facts.js";
import { rewriteExpressions, rewriteInputs, rewriteSubplans } from "../../expressions/traverse.js";
import type { ColumnId } from "../../plan/expr.js";
import type { Branch, Plan } from "../../plan/plan.js";
import { expressionsOf, namedColumns, outerReferences, outputColumns } from "../../plan/walk.js";
import { outputIds, passThrough } from "../../properties/columns.js";
import { hasAtMostOneRow, matchesAtMostOne } from "../../properties/unique-keys.js";

type Columns = ReadonlySet<ColumnId>;

/** The operators that hold or ship every column of their inputs, and so should be given no others. */
const KEEPS_ROWS = new Set<Plan["kind"]>([
  "Join",
  "Apply",
  "DistributedApply",
  "DistributedUnion",
  "Broadcast",
  "Sort",
  "Top",
  "Window",
  "Distinct",
]);

/** The operators whose own columns hide those of their inputs. */
const HIDES_INPUT = new Set<Plan["kind"]>([
  "Project",
  "Aggregate",
  "UnionAll",
  "SetOperation",
  "RecursiveUnion",
]);

function withoutUnused(plan: Plan, needed: Columns): Plan {
  switch (plan.kind) {
    case "Scan": {
      const isRead = ({ column, position }: (typeof plan.columns)[number]): boolean =>
        needed.has(column.id) ||
        (!!plan.filter && factsOf(plan.filter).columns.has(column.id)) ||
        plan.index.key.slice(0, plan.skipLength ?? 0).some((key) => key.position === position);
      return plan.columns.every(isRead) ? plan : { ...plan, columns: plan.columns.filter(isRead) };
    }
    case "ExternalScan": {
      const columns = plan.columns.filter(({ column }) => needed.has(column.id));
      return columns.length === plan.columns.length ? plan : { ...plan, columns };
    }
    case "FunctionScan": {
      const [call] = plan.calls;
      const isNeeded = (_: unknown, at: number): boolean => needed.has(call.columns[at].id);
      if (!call.fn.keepsRows || call.columns.every(isNeeded)) return plan;
      const positions = (call.positions ?? [...call.columns.keys()]).filter(isNeeded);
      return { ...plan, calls: [{ ...call, columns: call.columns.filter(isNeeded), positions }] };
    }
    case "Project": {
      const assignments = plan.assignments.filter(
        ({ column, value }) => needed.has(column.id) || isVolatile(value),
      );
      return assignments.length === plan.assignments.length ? plan : { ...plan, assignments };
    }
    case "Aggregate": {
      const aggregates = plan.aggregates.filter(
        ({ column, args }) => needed.has(column.id) || args.some(isVolatile),
      );
      return aggregates.length === plan.aggregates.length ? plan : { ...plan, aggregates };
    }
    case "UnionAll": {
      const isNeeded = (_: unknown, at: number): boolean => needed.has(plan.columns[at].id);
      const narrow = (branch: Branch): Branch => ({ ...branch, columns: branch.columns.filter(isNeeded) });
      return { ...plan, columns: plan.columns.filter(isNeeded), branches: plan.branches.map(narrow) };
    }
    default:
      return plan;
  }
}

/** The left side of a join that neither drops nor repeats rows, if nothing uses what it adds. */
function inputOfUselessJoin(plan: Plan, needed: Columns, catalog: Catalog): Plan | undefined {
  if (plan.kind !== "Join" && plan.kind !== "Apply") return undefined;
  const [left, right] = plan.kind === "Join" ? [plan.left, plan.right] : [plan.input, plan.map];
  if (plan.type === "mark") return needed.has(plan.mark!.id) || effectsOf(right).volatile ? undefined : left;
  if (plan.type !== "left" || intersects(outputIds(right), needed) || effectsOf(right).volatile)
    return undefined;
  const isUnique =
    plan.kind === "Join" ? matchesAtMostOne(right, plan.condition, catalog) : hasAtMostOneRow(right, catalog);
  return isUnique ? left : undefined;
}

function narrowTo(plan: Plan, needed: Columns): Plan {
  const all = outputColumns(plan);
  const kept = all.filter(({ id }) => needed.has(id));
  if (kept.length === all.length) return plan;
  return {
    kind: "Project",
    input: plan,
    assignments: kept.map(passThrough),
    estimatedRows: plan.estimatedRows,
  };
}

class Pruner {
  /** With a catalog it prunes a logical plan. Without, a finished one, whose operators get exactly what they need. */
  constructor(readonly catalog?: Catalog) {}

  prune(original: Plan, needed: Columns): Plan {
    const bypassed = this.catalog && inputOfUselessJoin(original, needed, this.catalog);
    if (bypassed) return this.prune(bypassed, needed);
    const plan = rewriteExpressions(withoutUnused(original, needed), (expr) =>
      rewriteSubplans(expr, (subplan, { value }) => this.prune(subplan, factsOf(value).columns)),
    );
    if (plan.kind === "Scan" || plan.kind === "Values") return plan;
    const wanted = new Set(HIDES_INPUT.has(plan.kind) ? [] : needed);
    for (const id of namedColumns(plan)) wanted.add(id);
    for (const expr of expressionsOf(plan)) for (const id of factsOf(expr).columns) wanted.add(id);
    if (plan.kind !== "Apply" && plan.kind !== "DistributedApply")
      return rewriteInputs(plan, (input) => this.#input(plan, input, wanted));
    const map = this.#input(plan, plan.map, wanted);
    const input = this.#input(plan, plan.input, new Set([...wanted, ...outerReferences(map)]));
    return rewriteInputs(plan, (old) => (old === plan.map ? map : input));
  }

  #input(parent: Plan, input: Plan, wanted: Columns): Plan {
    const pruned = this.prune(input, wanted);
    return !this.catalog && KEEPS_ROWS.has(parent.kind) ? narrowTo(pruned, wanted) : pruned;
  }
}

export const pruneColumns = (plan: Plan, needed: Columns, catalog: Catalog): Plan =>
  new Pruner(catalog).prune(plan, needed);

export const pruneFinishedPlan = (plan: Plan, needed: Columns): Plan => new Pruner().prune(plan, needed);
