// Plans an aggregate: as written, before some of its joins, or on just the first row in an index's order.
import { anyValue } from "../../../sql/aggregates/general.js";
import { columnRef, type Column } from "../../plan/expr.js";
import type { Aggregate, Plan } from "../../plan/plan.js";
import { idsOf, passThrough, project } from "../../properties/columns.js";
import { flattenRegion } from "../joins/region.js";
import { cheapest, COST, costed, type Costed } from "../model.js";

import type { OrderGoal, Planner } from "../planner.js";
import { Dependencies } from "./dependencies.js";
import { firstRowOnly, separateExtremes } from "./first-rows.js";
import { groupEarly } from "./group-early.js";

const UNGROUPED = { start: COST.start, row: 0, group: 0 };
const STREAMED = { start: COST.start, row: COST.groupRow / 2, group: COST.buildRow / 2 };
const HASHED = { start: COST.startHashTable, row: COST.groupRow, group: COST.buildRow };

/** Carrying a value along with its group, as against hashing it. */
const CARRIED_VALUE = 30;
/** Fewer are hashed within the processor's caches. */
const MIN_STREAMED_GROUPS = 10_000;
/** Rows in order cannot be shared among threads. */
const ONE_THREAD = 1.3;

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
  const grouping = key.length === 0 ? UNGROUPED : logical.streams ? STREAMED : HASHED;
  const perRow = grouping.row + logical.aggregates.length * COST.row + carried.length * CARRIED_VALUE;
  const cost = input.cost + grouping.start + input.rows * perRow + rows * grouping.group;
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
  const key =
    context.attempt("DropDependentGroupColumns", () => minimalKey(groupBy, dependencies)) ?? groupBy;
  const hashed = aggregateOver(planner, logical, input, key);
  const streamed = planner.explore("StreamGroups", () => {
    const keys = key.map((column) => ({ column, descending: false, nullsFirst: false }));
    const together =
      hashed.rows < MIN_STREAMED_GROUPS
        ? undefined
        : planner.planInOrder(logical.input, { keys, onlyGroups: true, fraction: 1 });
    return (
      together &&
      aggregateOver(
        planner,
        { ...logical, streams: true },
        { ...together, cost: together.cost * ONE_THREAD },
        key,
      )
    );
  });
  const late = cheapest([hashed, streamed])!;
  const early = planner.explore("GroupBeforeJoin", () =>
    planIfCheaper(planner, groupEarly(logical, region, dependencies, context), late),
  );
  return early ?? late;
}

/** Groups come in order if their rows do, or if the table that they stand for is read in order and each is looked up. */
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
  const inputGoal = { ...goal, limit: undefined };
  const streamed = context.attempt("StreamGroups", () => {
    const [grouped, ordered] = [idsOf(logical.groupBy), idsOf(goal.keys.map(({ column }) => column))];
    const isSameColumns =
      grouped.size > 0 && grouped.size === ordered.size && [...ordered].every((id) => grouped.has(id));
    const input = isSameColumns ? planner.planInOrder(logical.input, inputGoal) : undefined;
    return input && aggregateOver(planner, { ...logical, streams: true }, input, logical.groupBy);
  });
  return cheapest([streamed, rewritten && planner.planInOrder(rewritten, inputGoal)]);
}
