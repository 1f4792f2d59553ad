// Semi-join reduction. A decorrelated aggregate computes every group, though a filtered table may match only a few.
// Filtering the aggregate's input by a second read of that table leaves just those.
import { compare } from "../../expressions/build.js";
import { effectsOf } from "../../expressions/facts.js";
import { asColumnEquality } from "../../expressions/match.js";
import { substitute } from "../../expressions/traverse.js";
import type { ColumnRef } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { copyScan, isPassThrough, join, outputIds, partition } from "../../properties/columns.js";
import type { RuleContext } from "../../rules/rule.js";
import type { Costed } from "../model.js";
import type { JoinGraph, Relation, RelationSet } from "./graph.js";

export interface Reduction extends Costed {
  /** It is valid in a join with any subplan that has this relation. */
  readonly by: RelationSet;
}

/** Only a filter that keeps less than this of a column's values is worth evaluating twice. */
const MAX_KEPT_FRACTION = 0.25;

/** A second read is never read a third time. */
const copies = new WeakSet<Plan>();

/** Rewrites the input of the aggregate that `plan` passes `column` on from as a grouping column. */
function withGroupsOf(
  plan: Plan,
  column: ColumnRef,
  rewrite: (input: Plan) => Plan | undefined,
): Plan | undefined {
  if (plan.kind !== "Aggregate" && plan.kind !== "Filter" && plan.kind !== "Project") return undefined;
  if (plan.kind === "Aggregate" && !plan.groupBy.some(({ id }) => id === column.id)) return undefined;
  if (
    plan.kind === "Project" &&
    !plan.assignments.some((each) => each.column.id === column.id && isPassThrough(each))
  )
    return undefined;
  const input = plan.kind === "Aggregate" ? rewrite(plan.input) : withGroupsOf(plan.input, column, rewrite);
  return input && { ...plan, input };
}

/** A filtered scan under new column ids, and the one that stands for `column`. */
function copyOfScan(
  plan: Plan,
  column: ColumnRef,
  context: RuleContext,
): { plan: Plan; column: ColumnRef } | undefined {
  if (
    plan.kind !== "Filter" ||
    plan.input.kind !== "Scan" ||
    effectsOf(plan).rootOnly ||
    copies.has(plan.input)
  )
    return undefined;
  const { copy: input, renamed } = copyScan(plan.input, context);
  copies.add(input);
  return {
    plan: { ...plan, input, predicate: substitute(plan.predicate, renamed) },
    column: renamed.get(column.id)!,
  };
}

/** Each column of `relation` with each column of a base relation that it must equal. */
function equatedColumns(
  graph: JoinGraph,
  { plan, dependent }: Relation,
): (readonly [own: ColumnRef, other: ColumnRef])[] {
  const classes = graph.classes.map(({ members }) => members.map(({ column }) => column));
  const classOf = (column: ColumnRef): readonly ColumnRef[] =>
    classes.find((each) => each.some(({ id }) => id === column.id)) ?? [column];
  const groups = dependent
    ? dependent.conjuncts.map((conjunct) => asColumnEquality(conjunct)?.flatMap(classOf) ?? [])
    : classes;
  return groups.flatMap((columns) => {
    const [[own], others] = partition(columns, ({ id }) => outputIds(plan).has(id));
    return own ? others.map((other) => [own, other] as const) : [];
  });
}

export function reductionsOf(graph: JoinGraph, relation: Relation): Reduction[] {
  const { planner } = graph;
  const { plan, best, dependent } = relation;
  if (plan.kind === "Scan" || (plan.kind === "Filter" && plan.input.kind === "Scan")) return [];
  if (dependent?.nullAware || effectsOf(plan).volatile) return [];
  const reduce = (own: ColumnRef, other: ColumnRef): Reduction | undefined => {
    const source = graph.relations.find((each) => !each.dependent && outputIds(each.plan).has(other.id));
    if (!source || source.best.rows > MAX_KEPT_FRACTION * planner.estimator.column(own.id).distinct)
      return undefined;
    const reduced = withGroupsOf(plan, own, (input) => {
      const copy = copyOfScan(source.plan, other, planner.context);
      return copy && join("semi", input, copy.plan, [compare(own, "=", copy.column)]);
    });
    const planned = reduced && planner.plan(planner.rewriter.rewrite(reduced));
    return planned && planned.cost < best.cost ? { ...planned, by: source.set } : undefined;
  };
  return equatedColumns(graph, relation).flatMap(
    ([own, other]) => planner.explore("ReduceGroupsBySemiJoin", () => reduce(own, other)) ?? [],
  );
}
