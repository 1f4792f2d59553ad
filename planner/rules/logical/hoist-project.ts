// Projects move towards the root. That leaves joins next to each other for reordering, computes values for as few
// rows as possible, and lets joins, groups and sorts work on stored values instead of converted ones.
import { intersects, factsOf, isInlinable, isVolatile } from "../../expressions/facts.js";
import { convertedValue, unconverted } from "../../expressions/match.js";
import { strictColumns } from "../../expressions/nulls.js";
import {
  rewriteExpressions,
  rewriteOperands,
  substitute,
  substituteOuter,
  type Substitution,
} from "../../expressions/traverse.js";
import { columnRef, type Column, type ColumnId, type ColumnRef, type Expr } from "../../plan/expr.js";
import type { Assignment, Plan, SortKey } from "../../plan/plan.js";
import { namedColumns, outputColumns } from "../../plan/walk.js";
import {
  idsOf,
  isPassThrough,
  outputIds,
  passThrough,
  project,
  withoutRepeatedColumns,
  type PlanOf,
} from "../../properties/columns.js";
import { rule, type RuleContext } from "../rule.js";

/** A Project cut in two: the plan that stays below an operator, and the values to compute above it. */
interface Split {
  readonly below: Plan;
  readonly hoisted: Substitution;
}

/** Where `canHoist` refuses an assignment, a conversion at its top is hoisted all the same. */
function splitProject(
  plan: Plan,
  context: RuleContext,
  canHoist: (assignment: Assignment) => boolean,
): Split | undefined {
  if (plan.kind !== "Project") return undefined;
  const hoisted = new Map<ColumnId, Expr>();
  const staying: Assignment[] = [];
  for (const assignment of plan.assignments) {
    const { column, value } = assignment;
    const inner = convertedValue(value);
    if (isPassThrough(assignment)) staying.push(assignment);
    else if (canHoist(assignment)) hoisted.set(column.id, value);
    else if (inner) {
      const stored = context.newColumn(column.name, inner.type);
      staying.push({ column: stored, value: inner });
      hoisted.set(
        column.id,
        rewriteOperands(value, () => columnRef(stored)),
      );
    } else staying.push(assignment);
  }
  if (hoisted.size === 0) return undefined;
  const kept = idsOf(staying.map(({ column }) => column));
  const needed = new Set([...hoisted.values()].flatMap((value) => [...factsOf(value).columns]));
  const passed = outputColumns(plan.input).filter(({ id }) => needed.has(id) && !kept.has(id));
  return { below: project(plan.input, [...staying, ...passed.map(passThrough)]), hoisted };
}

/** Gives the columns of `original` from `rebuilt`, the same operator over what stayed below. */
function restore(original: Plan, rebuilt: Plan, hoisted: Substitution): Plan {
  const assignments = outputColumns(original).map((column) => ({
    column,
    value: hoisted.get(column.id) ?? columnRef(column),
  }));
  return project(rebuilt, assignments);
}

const inlineInto = (plan: Plan, hoisted: Substitution): Plan =>
  rewriteExpressions(plan, (expr) => substitute(expr, hoisted));

export const eliminateProject = rule({
  name: "EliminateProject",
  on: ["Project"],
  apply({ input, assignments }) {
    const onlyPasses = assignments.every(
      (each) => isPassThrough(each) && outputIds(input).has(each.column.id),
    );
    return onlyPasses ? input : undefined;
  },
});

export const mergeProjects = rule({
  name: "MergeProjects",
  on: ["Project"],
  apply(plan, context) {
    const split = splitProject(plan.input, context, ({ value }) => isInlinable(value));
    return split && inlineInto({ ...plan, input: split.below }, split.hoisted);
  },
});

export const hoistProjectAboveFilter = rule({
  name: "HoistProjectAboveFilter",
  on: ["Filter"],
  apply(plan, context) {
    const split = splitProject(plan.input, context, ({ value }) => isInlinable(value));
    return split && restore(plan, inlineInto({ ...plan, input: split.below }, split.hoisted), split.hoisted);
  },
});

/** On a side that an outer join pads, only a value that is NULL for a padded row can be computed later. */
function splitJoinSide(side: Plan, isPadded: boolean, context: RuleContext): Split | undefined {
  if (side.kind !== "Project") return undefined;
  const survivesPadding = (value: Expr): boolean => intersects(strictColumns(value), outputIds(side.input));
  return splitProject(
    side,
    context,
    ({ value }) => isInlinable(value) && (!isPadded || survivesPadding(value)),
  );
}

export const hoistProjectAboveJoin = rule({
  name: "HoistProjectAboveJoin",
  on: ["Join"],
  apply(join, context) {
    const { type } = join;
    const left = splitJoinSide(join.left, type === "full" || type === "right", context);
    const right = splitJoinSide(join.right, type === "full" || type === "left" || type === "single", context);
    if (!left && !right) return undefined;
    const hoisted = new Map([...(left?.hoisted ?? []), ...(right?.hoisted ?? [])]);
    const rebuilt = { ...join, left: left?.below ?? join.left, right: right?.below ?? join.right };
    return restore(join, inlineInto(rebuilt, hoisted), hoisted);
  },
});

export const hoistProjectAboveApply = rule({
  name: "HoistProjectAboveApply",
  on: ["Apply"],
  apply(apply, context) {
    const input = splitJoinSide(apply.input, false, context);
    if (input) {
      const rebuilt = { ...apply, input: input.below, map: substituteOuter(apply.map, input.hoisted) };
      return restore(apply, rebuilt, input.hoisted);
    }
    const map = splitJoinSide(apply.map, apply.type === "left" || apply.type === "single", context);
    return map && restore(apply, { ...apply, map: map.below }, map.hoisted);
  },
});

/** The input column that a key can be replaced by. */
function keySource(value: Expr, input: Plan): ColumnRef | undefined {
  const source = unconverted(value);
  return source.kind === "Column" && outputIds(input).has(source.id) ? source : undefined;
}

/** Splits the Project below an operator that names key columns. `key` gives what stands for each in `below`. */
function splitBelowKeys(
  plan: PlanOf<"Aggregate" | "Sort" | "Distinct" | "Window" | "Limit">,
  context: RuleContext,
  canHoist: (value: Expr) => boolean,
): (Split & { key(column: Column): Column }) | undefined {
  const { input } = plan;
  if (input.kind !== "Project") return undefined;
  const keys = new Set(namedColumns(plan));
  const split = splitProject(input, context, ({ column, value }) =>
    keys.has(column.id) ? !!keySource(value, input.input) : canHoist(value),
  );
  if (!split) return undefined;
  function key(column: Column): Column {
    const value = split!.hoisted.get(column.id);
    if (!value) return column;
    const { id, name, type, typmod } = unconverted(value) as ColumnRef;
    return { id, name, type, typmod };
  }
  return { ...split, key };
}

const mapKeys = (keys: readonly SortKey[], key: (column: Column) => Column): SortKey[] =>
  keys.map((each) => ({ ...each, column: key(each.column) }));

export const hoistProjectAboveAggregate = rule({
  name: "HoistProjectAboveAggregate",
  on: ["Aggregate"],
  apply(plan, context) {
    const split = splitBelowKeys(plan, context, isInlinable);
    if (!split) return undefined;
    const aggregates = plan.aggregates.map((call) => ({
      ...call,
      orderBy: call.orderBy && mapKeys(call.orderBy, split.key),
    }));
    const rebuilt = {
      ...plan,
      input: split.below,
      groupBy: withoutRepeatedColumns(plan.groupBy.map(split.key)),
      aggregates,
    };
    return restore(plan, inlineInto(rebuilt, split.hoisted), split.hoisted);
  },
});

/** As in PostgreSQL, what the order does not depend on is computed after the sort, and so only for rows within a LIMIT. */
export const hoistProjectAboveSort = rule({
  name: "HoistProjectAboveSort",
  on: ["Sort"],
  apply(plan, context) {
    const split = splitBelowKeys(plan, context, () => true);
    return (
      split &&
      restore(plan, { ...plan, input: split.below, keys: mapKeys(plan.keys, split.key) }, split.hoisted)
    );
  },
});

/** Only conversions, so that the window sorts and sums stored values. A RANGE frame's bounds are in its key's own type. */
export const hoistProjectAboveWindow = rule({
  name: "HoistProjectAboveWindow",
  on: ["Window"],
  apply(plan, context) {
    if (
      plan.calls.some(
        ({ frame }) => frame.unit === "range" && ("value" in frame.start || "value" in frame.end),
      )
    )
      return undefined;
    const split = splitBelowKeys(plan, context, (value) => unconverted(value).kind === "Column");
    if (!split) return undefined;
    const keys = { partitionBy: plan.partitionBy.map(split.key), orderBy: mapKeys(plan.orderBy, split.key) };
    return restore(plan, inlineInto({ ...plan, ...keys, input: split.below }, split.hoisted), split.hoisted);
  },
});

/** A volatile value is computed for the rows that OFFSET skips too, so it stays. */
export const hoistProjectAboveLimit = rule({
  name: "HoistProjectAboveLimit",
  on: ["Limit"],
  apply(plan, context) {
    const split = splitBelowKeys(plan, context, (value) => !plan.offset || !isVolatile(value));
    return (
      split && restore(plan, { ...plan, input: split.below, ties: plan.ties?.map(split.key) }, split.hoisted)
    );
  },
});

export const hoistProjectAboveDistinct = rule({
  name: "HoistProjectAboveDistinct",
  on: ["Distinct"],
  apply(plan, context) {
    const split = splitBelowKeys(plan, context, isInlinable);
    return (
      split &&
      restore(
        plan,
        { ...plan, input: split.below, on: withoutRepeatedColumns(plan.on.map(split.key)) },
        split.hoisted,
      )
    );
  },
});

/** The key stays as the LockRows names it, in stored types. */
export const hoistProjectAboveLockRows = rule({
  name: "HoistProjectAboveLockRows",
  on: ["LockRows"],
  apply(plan, context) {
    const { input } = plan;
    if (input.kind !== "Project") return undefined;
    const key = idsOf(plan.key);
    if (input.assignments.some((each) => key.has(each.column.id) && !isPassThrough(each))) return undefined;
    const split = splitProject(input, context, ({ value }) => isInlinable(value));
    return split && restore(plan, { ...plan, input: split.below }, split.hoisted);
  },
});
