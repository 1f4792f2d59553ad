// Grouping before a join. Where each group has one row of some relations, and no aggregate looks at them,
// the other relations can be grouped first, and the join then sees a row per group.
import { factsOf, intersects, ownEffectsOf, usesAny } from "../../expressions/facts.js";
import { asColumnEquality } from "../../expressions/match.js";
import { strictColumns } from "../../expressions/nulls.js";
import type { Column, ColumnId, Expr } from "../../plan/expr.js";
import type { Aggregate, Plan } from "../../plan/plan.js";
import { expressionsOf, outputColumns } from "../../plan/walk.js";
import { filter, idsOf, join, outputIds, partition } from "../../properties/columns.js";
import { isUniqueOn } from "../../properties/unique-keys.js";
import { leftJoinToGroups } from "../../rules/logical/decorrelate.js";
import type { RuleContext } from "../../rules/rule.js";
import type { Region } from "../joins/region.js";
import type { Dependencies } from "./dependencies.js";

type Columns = ReadonlySet<ColumnId>;

function product(relations: readonly Plan[], conjuncts: readonly Expr[]): Plan {
  return filter(
    relations.reduce((left, right) => join("inner", left, right, [])),
    conjuncts,
  );
}

function aggregatedColumns(plan: Aggregate): Set<ColumnId> {
  const ordering = plan.aggregates.flatMap(({ orderBy = [] }) => orderBy.map(({ column }) => column.id));
  return new Set([...expressionsOf(plan).flatMap((expr) => [...factsOf(expr).columns]), ...ordering]);
}

/** The aggregate over `input` alone, which `links` join to the rest. They must be equalities of columns. */
function groupsOf(plan: Aggregate, input: Plan, links: readonly Expr[]): Aggregate | undefined {
  const pairs = links.map(asColumnEquality);
  if (!pairs.every((pair) => pair !== undefined)) return undefined;
  const keys = idsOf([...plan.groupBy, ...pairs.flat()]);
  const groupBy: Column[] = outputColumns(input).filter(({ id }) => keys.has(id));
  return groupBy.length > 0 ? { ...plan, input, groupBy } : undefined;
}

function belowInnerJoins(
  plan: Aggregate,
  { bases, conjuncts }: Region,
  determined: Columns,
  { catalog }: RuleContext,
): Plan | undefined {
  const aggregated = aggregatedColumns(plan);
  const [later, early] = partition(
    bases,
    (base) => !intersects(outputIds(base), aggregated) && isUniqueOn(base, determined, catalog),
  );
  if (later.length === 0 || early.length === 0) return undefined;
  const [earlyColumns, laterColumns] = [early, later].map((relations) =>
    idsOf(relations.flatMap(outputColumns)),
  );
  const [above, below] = partition(conjuncts, (conjunct) => usesAny(conjunct, laterColumns));
  const groups = groupsOf(
    plan,
    product(early, below),
    above.filter((conjunct) => usesAny(conjunct, earlyColumns)),
  );
  return groups?.groupBy.every(({ id }) => determined.has(id))
    ? product([groups, ...later], above)
    : undefined;
}

/** A padded row must count for nothing, as it does in `count(right.id)` and not in `count(*)`. */
function belowLeftJoin(
  plan: Aggregate,
  { bases, dependents, conjuncts }: Region,
  determined: Columns,
  context: RuleContext,
): Plan | undefined {
  const [{ type, isLateral, plan: right, conjuncts: links }] = dependents;
  if (type !== "left" || isLateral || !bases.every((base) => isUniqueOn(base, determined, context.catalog)))
    return undefined;
  const padded = outputIds(right);
  const skipsPadding = plan.aggregates.every(
    ({ fn, args }) => fn.strict && args.some((arg) => intersects(strictColumns(arg), padded)),
  );
  const left = product(bases, conjuncts);
  const isSeparate =
    !intersects(aggregatedColumns(plan), outputIds(left)) &&
    !intersects(idsOf(plan.groupBy), padded) &&
    !conjuncts.some((conjunct) => usesAny(conjunct, padded)) &&
    links.every((link) => usesAny(link, outputIds(left)));
  const groups = skipsPadding && isSeparate ? groupsOf(plan, right, links) : undefined;
  return groups && leftJoinToGroups(left, groups, links, context);
}

export function groupEarly(
  plan: Aggregate,
  region: Region,
  dependencies: Dependencies,
  context: RuleContext,
): Plan | undefined {
  if (
    plan.groupBy.length === 0 ||
    ownEffectsOf(plan).volatile ||
    region.conjuncts.some((each) => factsOf(each).volatile)
  )
    return undefined;
  const determined = dependencies.determinedBy(plan.groupBy);
  if (region.dependents.length === 0) return belowInnerJoins(plan, region, determined, context);
  return region.dependents.length === 1 ? belowLeftJoin(plan, region, determined, context) : undefined;
}
