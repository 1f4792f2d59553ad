// Plans an aggregate: as written, before some of its joins, or on just the first row in an index's order.
import { anyValue } from "../../../sql/aggregates/general.js";
import { columnRef, type Column } from "../../plan/expr.js";
import type { Aggregate, Plan } from "../../plan/plan.js";
import { passThrough, project } from "../../properties/columns.js";
import { flattenRegion } from "../joins/region.js";
import { COST, costed, type Costed } from "../model.js";

import type { OrderGoal, Planner } from "../planner.js";
import { Dependencies } from "./dependencies.js";
import { firstRowOnly, separateExtremes } from "./first-rows.js";
import { groupEarly } from "./group-early.js";

/** Carrying a value along with its group, as against hashing it. */
const CARRIED_VALUE = 30;

/** The grouping columns that the others do not determine. Integers are kept by preference, being cheapest to hash. */
function minimalKey(groupBy: readonly Column[], dependencies: Dependencies): readonly Column[] {
  const isInteger = ({ type }: Column): number => Number(type.representation === "integer");
  let key = groupBy;
  for (const column of groupBy.toSorted((a, b) => isInteger(a) - isInteger(b))) {
    const others = key.filter((other) => other !== column);
    if (others.length > 0 && dependencies.determinedBy(others).has(column.id)) key = others;
  }
  return key;
}

function aggregateOver(planner: Planner, logical: Aggregate, input: Costed, key: readonly Column[]): Costed {
  const { context, estimator } = planner;
  const rows = estimator.groups(key, input.rows);
  for (const { column } of logical.aggregates) estimator.addAggregate(column, rows);
  const carried = logical.groupBy.filter((column) => !key.includes(column));
  const perRow =
    (key.length > 0 ? COST.groupRow : 0) +
    logical.aggregates.length * COST.row +
    carried.length * CARRIED_VALUE;
  const cost =
    input.cost +
    (key.length > 0 ? COST.startHashTable : COST.start) +
    input.rows * perRow +
    rows * COST.buildRow;
  const values = carried.map((column) => ({
    column: context.newColumn(column.name, column.type),
    fn: anyValue,
    args: [columnRef(column)],
  }));
  const grouped = costed(
    { ...logical, input: input.plan, groupBy: key, aggregates: [...logical.aggregates, ...values] },
    rows,
    cost,
  );
  if (carried.length === 0) return grouped;
  const kept = [...key, ...logical.aggregates.map(({ column }) => column)].map(passThrough);
  const restored = carried.map((column, at) => ({ column, value: columnRef(values[at].column) }));
  return costed(project(grouped.plan, [...kept, ...restored]), rows, cost);
}

function planIfCheaper(planner: Planner, logical: Plan | undefined, rival: Costed): Costed | undefined {
  const planned = logical && planner.plan(logical);
  return planned && planned.cost < rival.cost ? planned : undefined;
}

export function planAggregate(planner: Planner, logical: Aggregate): Costed {
  const { context } = planner;
  const { groupBy } = logical;
  const input = planner.plan(logical.input);
  if (groupBy.length === 0) {
    const first = planner.explore("ReadFirstRowOnly", () =>
      planIfCheaper(planner, firstRowOnly(planner, logical), input),
    );
    const together = aggregateOver(planner, logical, first ?? input, groupBy);
    const separately = planner.explore("ReadFirstRowOnly", () =>
      planIfCheaper(planner, separateExtremes(logical, context), together),
    );
    return separately ?? together;
  }
  const region = flattenRegion(logical.input);
  const dependencies = new Dependencies(region, context.catalog);
  const reducedKey = context.attempt("DropDependentGroupColumns", () => {
    const key = minimalKey(groupBy, dependencies);
    return key === groupBy ? undefined : key;
  });
  const late = aggregateOver(planner, logical, input, reducedKey ?? groupBy);
  const early = planner.explore("GroupBeforeJoin", () =>
    planIfCheaper(planner, groupEarly(logical, region, dependencies, context), late),
  );
  return early ?? late;
}

/** Groups come in order when the table that they stand for is read in order, and each row's group is looked up. */
export function planAggregateInOrder(
  planner: Planner,
  logical: Aggregate,
  goal: OrderGoal,
): Costed | undefined {
  const { context } = planner;
  const region = flattenRegion(logical.input);
  const rewritten = context.attempt("GroupBeforeJoin", () =>
    groupEarly(logical, region, new Dependencies(region, context.catalog), context),
  );
  return rewritten && planner.planInOrder(rewritten, { ...goal, limit: undefined });
}
