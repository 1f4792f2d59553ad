// Filters move towards the scans. A volatile conjunct stays where it is, and nothing crosses a Limit or a lock.
import { andIfAny, conjunctsOf, isConstant } from "../../expressions/build.js";
import {
  effectsOf,
  factsOf,
  isInlinable,
  isRepeatable,
  isVolatile,
  usesAny,
  usesOnly,
} from "../../expressions/facts.js";
import { substitute } from "../../expressions/traverse.js";
import { columnRef, type Column, type ColumnId, type Expr } from "../../plan/expr.js";
import type { Join, Plan } from "../../plan/plan.js";
import { outputColumns } from "../../plan/walk.js";
import { filter, idsOf, outputIds, partition, type PlanOf } from "../../properties/columns.js";
import { rule } from "../rule.js";

/** Gives the conjuncts that pass `test` to `push`, which makes the new input, and keeps the rest above it. */
function pushSome(
  { predicate }: PlanOf<"Filter">,
  test: (conjunct: Expr) => boolean,
  push: (conjuncts: readonly Expr[]) => Plan,
): Plan | undefined {
  const [pushed, kept] = partition(
    conjunctsOf(predicate),
    (conjunct) => !isVolatile(conjunct) && test(conjunct),
  );
  return pushed.length > 0 ? filter(push(pushed), kept) : undefined;
}

const isNeverTrue = (conjunct: Expr): boolean => isConstant(conjunct, false) || isConstant(conjunct, null);

export const eliminateFilter = rule({
  name: "EliminateFilter",
  on: ["Filter"],
  apply({ input, predicate }) {
    if (isConstant(predicate, true)) return input;
    if (!conjunctsOf(predicate).some(isNeverTrue) || effectsOf(input).volatile) return undefined;
    return { kind: "Values", columns: outputColumns(input), rows: [] };
  },
});

export const mergeFilters = rule({
  name: "MergeFilters",
  on: ["Filter"],
  apply: ({ input, predicate }) =>
    input.kind === "Filter" ? filter(input.input, [input.predicate, predicate]) : undefined,
});

export const pushFilterThroughProject = rule({
  name: "PushFilterThroughProject",
  on: ["Filter"],
  apply(plan) {
    const { input } = plan;
    if (input.kind !== "Project" || input.assignments.some(({ value }) => isVolatile(value)))
      return undefined;
    const [inlinable, fixed] = partition(input.assignments, ({ value }) => isInlinable(value));
    const substitution = new Map(inlinable.map(({ column, value }) => [column.id, value]));
    const blocked = idsOf(fixed.map(({ column }) => column));
    return pushSome(
      plan,
      (conjunct) => !usesAny(conjunct, blocked),
      (conjuncts) => ({
        ...input,
        input: filter(
          input.input,
          conjuncts.map((each) => substitute(each, substitution)),
        ),
      }),
    );
  },
});

/** The columns on which an operator treats all rows that agree alike, so a filter on them removes whole groups. */
function groupingColumns(plan: Plan): readonly Column[] | undefined {
  switch (plan.kind) {
    case "Aggregate":
      return plan.groupBy.length > 0 ? plan.groupBy : undefined;
    case "Window":
      return plan.partitionBy;
    case "Distinct":
      return plan.on;
    case "Sort":
    case "With":
      return outputColumns(plan);
    default:
      return undefined;
  }
}

export const pushFilterThroughGrouping = rule({
  name: "PushFilterThroughGrouping",
  on: ["Filter"],
  apply(plan) {
    const { input } = plan;
    const columns = groupingColumns(input);
    if (!columns || !("input" in input)) return undefined;
    const allowed = idsOf(columns);
    return pushSome(
      plan,
      (conjunct) => usesOnly(conjunct, allowed, outputIds(input)),
      (conjuncts) => ({ ...input, input: filter(input.input, conjuncts) }),
    );
  },
});

export const pushFilterIntoUnionAll = rule({
  name: "PushFilterIntoUnionAll",
  on: ["Filter"],
  apply(plan) {
    const { input } = plan;
    if (input.kind !== "UnionAll") return undefined;
    return pushSome(plan, isRepeatable, (conjuncts) => ({
      ...input,
      branches: input.branches.map((branch) => {
        const own = new Map(outputColumns(branch.plan).map((column) => [column.id, columnRef(column)]));
        const substitution = new Map(input.columns.map(({ id }, at) => [id, own.get(branch.columns[at])!]));
        return {
          ...branch,
          plan: filter(
            branch.plan,
            conjuncts.map((each) => substitute(each, substitution)),
          ),
        };
      }),
    }));
  },
});

/** A conjunct with a subquery stays in a Filter, where the subquery can become a join of its own. */
const fitsCondition = (conjunct: Expr): boolean => !factsOf(conjunct).hasSubquery;

export const pushFilterIntoJoin = rule({
  name: "PushFilterIntoJoin",
  on: ["Filter"],
  apply(plan) {
    const { input: join } = plan;
    if (join.kind !== "Join" || join.type === "full" || join.type === "right") return undefined;
    const onlyOf = (side: Plan) => (conjunct: Expr) => usesOnly(conjunct, outputIds(side), outputIds(join));
    const intoLeft = pushSome(plan, onlyOf(join.left), (conjuncts) => ({
      ...join,
      left: filter(join.left, conjuncts),
    }));
    if (intoLeft || join.type !== "inner") return intoLeft;
    return pushSome(
      plan,
      (conjunct) => fitsCondition(conjunct) || onlyOf(join.right)(conjunct),
      (conjuncts) => ({ ...join, condition: andIfAny([...conjunctsOf(join.condition), ...conjuncts]) }),
    );
  },
});

export const pushFilterIntoApply = rule({
  name: "PushFilterIntoApply",
  on: ["Filter"],
  apply(plan) {
    const { input: apply } = plan;
    if (apply.kind !== "Apply" || effectsOf(apply.map).volatile) return undefined;
    return pushSome(
      plan,
      (conjunct) => usesOnly(conjunct, outputIds(apply.input), outputIds(apply)),
      (conjuncts) => ({ ...apply, input: filter(apply.input, conjuncts) }),
    );
  },
});

/** Moves the conjuncts that do not use `other` from a join's condition to a Filter over `side`. */
function pushToSide(join: Join, side: "left" | "right", other: ReadonlySet<ColumnId>): Join | undefined {
  const [pushed, kept] = partition(
    conjunctsOf(join.condition),
    (each) => !isVolatile(each) && !usesAny(each, other),
  );
  return pushed.length > 0
    ? { ...join, [side]: filter(join[side], pushed), condition: andIfAny(kept) }
    : undefined;
}

export const pushJoinCondition = rule({
  name: "PushJoinCondition",
  on: ["Join"],
  apply(join) {
    const { type, left, right, condition } = join;
    if (!condition || type === "full" || type === "right") return undefined;
    const dropsLeftRows = type === "inner" || type === "semi";
    const pushed =
      (dropsLeftRows ? pushToSide(join, "left", outputIds(right)) : undefined) ??
      pushToSide(join, "right", outputIds(left));
    if (pushed || type !== "inner") return pushed;
    const [kept, lifted] = partition(conjunctsOf(condition), fitsCondition);
    return lifted.length > 0 ? filter({ ...join, condition: andIfAny(kept) }, lifted) : undefined;
  },
});
