// An Apply becomes a Join when all that its map takes from the input can be pulled up into a condition.
// That loses nothing: join planning turns it back into an Apply where seeking is cheaper than hashing.
import { andIfAny, coalesce, conjunctsOf, constant } from "../../expressions/build.js";
import { callSite } from "../../expressions/evaluate.js";
import { planTendsToFail } from "../../expressions/failure.js";
import { effectsOf, intersects, isVolatile, usesAny } from "../../expressions/facts.js";
import { asPinning } from "../../expressions/match.js";
import { columnRef, type Column, type ColumnId, type Expr } from "../../plan/expr.js";
import type { Aggregate, AggregateCall, Assignment, Join, Plan } from "../../plan/plan.js";
import { expressionsOf, outerReferences, outputColumns } from "../../plan/walk.js";
import { extend, filter, idsOf, join, outputIds, partition, passThrough } from "../../properties/columns.js";
import { rule, type RuleContext } from "../rule.js";

type Columns = ReadonlySet<ColumnId>;

/** A correlated plan, as a Filter by `conjuncts` over a `plan` that is not correlated. */
interface Pulled {
  readonly plan: Plan;
  readonly conjuncts: readonly Expr[];
}

const dependsOn = (plan: Plan, outer: Columns): boolean => intersects(outerReferences(plan), outer);
const expressionsUse = (plan: Plan, outer: Columns): boolean =>
  expressionsOf(plan).some((expr) => usesAny(expr, outer));

/** The columns of `plan` that the conjuncts use, apart from those in `except`. */
function columnsFor({ plan, conjuncts }: Pulled, except: Columns): Column[] {
  const isUsed = ({ id }: Column): boolean => conjuncts.some((conjunct) => usesAny(conjunct, new Set([id])));
  return outputColumns(plan).filter((column) => !except.has(column.id) && isUsed(column));
}

function pullFromJoin(plan: Join, outer: Columns): Pulled | undefined {
  const left = plan.type === "full" || plan.type === "right" ? undefined : pullCorrelation(plan.left, outer);
  if (!left) return undefined;
  if (plan.type !== "inner") {
    if (dependsOn(plan.right, outer) || expressionsUse(plan, outer)) return undefined;
    return { plan: { ...plan, left: left.plan }, conjuncts: left.conjuncts };
  }
  const right = pullCorrelation(plan.right, outer);
  if (!right) return undefined;
  const [correlated, own] = partition(conjunctsOf(plan.condition), (conjunct) => usesAny(conjunct, outer));
  return {
    plan: { ...plan, left: left.plan, right: right.plan, condition: andIfAny(own) },
    conjuncts: [...left.conjuncts, ...right.conjuncts, ...correlated],
  };
}

/** Below a grouping only equalities can be pulled up: grouping by their columns too gives each outer row its own groups. */
function pullFromGroups(
  input: Plan,
  groupBy: readonly Column[],
  outer: Columns,
): (Pulled & { groupBy: Column[] }) | undefined {
  const pulled = pullCorrelation(input, outer);
  if (!pulled) return undefined;
  const own = outputIds(pulled.plan);
  if (!pulled.conjuncts.every((conjunct) => asPinning(conjunct, own) ?? !usesAny(conjunct, own)))
    return undefined;
  return { ...pulled, groupBy: [...groupBy, ...columnsFor(pulled, idsOf(groupBy))] };
}

function pullFromAggregate(plan: Aggregate, outer: Columns): (Pulled & { plan: Aggregate }) | undefined {
  const pulled = expressionsUse(plan, outer) ? undefined : pullFromGroups(plan.input, plan.groupBy, outer);
  return (
    pulled && { plan: { ...plan, input: pulled.plan, groupBy: pulled.groupBy }, conjuncts: pulled.conjuncts }
  );
}

function pullCorrelation(plan: Plan, outer: Columns): Pulled | undefined {
  if (!dependsOn(plan, outer)) return { plan, conjuncts: [] };
  switch (plan.kind) {
    case "Filter": {
      const input = pullCorrelation(plan.input, outer);
      const [correlated, own] = partition(conjunctsOf(plan.predicate), (conjunct) =>
        usesAny(conjunct, outer),
      );
      return input && { plan: filter(input.plan, own), conjuncts: [...input.conjuncts, ...correlated] };
    }
    case "Project": {
      const input = expressionsUse(plan, outer) ? undefined : pullCorrelation(plan.input, outer);
      if (!input) return undefined;
      const assignments = [...plan.assignments, ...columnsFor(input, outputIds(plan)).map(passThrough)];
      return { plan: { ...plan, input: input.plan, assignments }, conjuncts: input.conjuncts };
    }
    case "Join":
      return pullFromJoin(plan, outer);
    case "Aggregate":
      return plan.groupBy.length > 0 ? pullFromAggregate(plan, outer) : undefined;
    case "Distinct": {
      const input = pullFromGroups(plan.input, plan.on, outer);
      return input && { plan: { ...plan, input: input.plan, on: input.groupBy }, conjuncts: input.conjuncts };
    }
    default:
      return undefined;
  }
}

/** Decorrelated, the map is evaluated for rows that no input row asked for, which must do no harm. */
const isHarmless = (plan: Plan): boolean => !effectsOf(plan).volatile && !planTendsToFail(plan);

export const decorrelateApply = rule({
  name: "DecorrelateApply",
  on: ["Apply"],
  apply(apply) {
    // A function in a select list expands each row in its place, after ORDER BY. A join could change its sides.
    if (apply.map.kind === "FunctionScan") return undefined;
    const pulled = pullCorrelation(apply.map, outputIds(apply.input));
    if (!pulled || (pulled.conjuncts.length > 0 && !isHarmless(pulled.plan))) return undefined;
    return pulled.conjuncts.some(isVolatile)
      ? undefined
      : { ...join(apply.type, apply.input, pulled.plan, pulled.conjuncts), mark: apply.mark };
  },
});

function isNullWithoutRows(
  { fn, args, column, directArgs }: AggregateCall,
  { environment }: RuleContext,
): boolean {
  if (directArgs) return false;
  const accumulator = fn.bind(callSite(args, column.type));
  return accumulator.finish.call(environment, accumulator.start()) === null;
}

/** A left join to groups, whose padding stands for a group without rows: every aggregate is NULL, or a count of 0. */
export function leftJoinToGroups(
  left: Plan,
  groups: Aggregate,
  conjuncts: readonly Expr[],
  context: RuleContext,
): Plan | undefined {
  if (!groups.aggregates.every((call) => call.fn.intrinsic === "count" || isNullWithoutRows(call, context)))
    return undefined;
  const counts: Assignment[] = [];
  const aggregates = groups.aggregates.map((call) => {
    if (call.fn.intrinsic !== "count") return call;
    const column = context.newColumn(call.column.name, call.column.type);
    counts.push({ column: call.column, value: coalesce(columnRef(column), constant(column.type, 0)) });
    return { ...call, column };
  });
  return extend(join("left", left, { ...groups, aggregates }, conjuncts), counts);
}

/** An aggregate without GROUP BY gives a row even for no input. */
export const decorrelateScalarAggregate = rule({
  name: "DecorrelateScalarAggregate",
  on: ["Apply"],
  apply(apply, context) {
    const { type, input, map } = apply;
    if (type !== "inner" || map.kind !== "Aggregate" || map.groupBy.length > 0) return undefined;
    const pulled = effectsOf(map).volatile ? undefined : pullFromAggregate(map, outputIds(input));
    return pulled && isHarmless(pulled.plan)
      ? leftJoinToGroups(input, pulled.plan, pulled.conjuncts, context)
      : undefined;
  },
});
