// The rules that pull a DistributedUnion up through an operator, so that the operator runs next to the data.
//
// Each holds only if the operator is partitionable: running it on every shard and concatenating gives its result
// on the whole table. Where it is not, it may still split into a local part below the union and a final one above.
import { rowsRead } from "../cost/order-and-limit.js";
import { effectsOf, ownEffectsOf } from "../expressions/facts.js";
import type { DistributedUnion, Join, KeyOrder, Plan, SortKey } from "../plan/plan.js";
import { usableKeyLength } from "../ranges/key-filter.js";
import { intersectFilters, pinnedOperands } from "../ranges/sharding-filter.js";
import { rule, RuleSet } from "../rules/rule.js";
import { broadcastJoin, broadcastSemiJoin } from "./broadcast.js";
import { keepsGroupsTogether, pinnedShardingKey, shardingColumns, sharesShards } from "./co-location.js";
import { repartitionJoin } from "./repartition.js";
import { reducesRows, splitAggregate } from "./split-aggregate.js";

type Unary = Extract<Plan, { input: Plan }>;

/** The union directly below an operator, if a shard can evaluate the operator. */
function unionBelow(plan: Unary): DistributedUnion | undefined {
  // A closed gate saves the call.
  if (plan.kind === "Limit" && plan.isGate) return undefined;
  return plan.input.kind === "DistributedUnion" && !ownEffectsOf(plan).rootOnly ? plan.input : undefined;
}

export function pullAbove(union: DistributedUnion, plan: Unary): DistributedUnion {
  return { ...union, input: { ...plan, input: union.input }, estimatedRows: plan.estimatedRows };
}

const pullUnionAboveRowOperator = rule({
  name: "PullUnionAboveRowOperator",
  on: ["Filter", "Project"],
  apply(plan) {
    const union = unionBelow(plan);
    return union && pullAbove(union, plan);
  },
});

const pullUnionAboveGroups = rule({
  name: "PullUnionAboveGroups",
  on: ["Aggregate", "Distinct", "Window"],
  apply(plan) {
    const union = unionBelow(plan);
    const columns =
      plan.kind === "Aggregate" ? plan.groupBy : plan.kind === "Distinct" ? plan.on : plan.partitionBy;
    // An aggregate without groups gives a row even if no shard is called.
    if (!union || (plan.kind === "Aggregate" && columns.length === 0)) return undefined;
    return keepsGroupsTogether(union, columns) ? pullAbove(union, plan) : undefined;
  },
});

/** With one value of the sharding key there is one shard, and nothing to combine. */
const pullUnionOfOneShard = rule({
  name: "PullUnionOfOneShard",
  on: ["Sort", "Top", "Limit"],
  apply(plan) {
    const union = unionBelow(plan);
    return union && pinnedShardingKey(union) && pullAbove(union, plan);
  },
});

/** The order in which to concatenate shards that are each sorted by `keys`, if there is one. */
function shardOrder(union: DistributedUnion, keys: readonly SortKey[]): KeyOrder | undefined {
  const holders = shardingColumns(union);
  const leading = keys.slice(0, holders.length);
  const matches = (isForward: boolean): boolean =>
    leading.every(({ column, descending, nullsFirst }, part) => {
      const key = union.index.key[part];
      return (
        holders[part].includes(column.id) &&
        (key.descending === descending) === isForward &&
        (key.nullsFirst === nullsFirst) === isForward
      );
    });
  return matches(true) ? "forward" : matches(false) ? "backward" : undefined;
}

const pullOrderedUnionAboveSort = rule({
  name: "PullOrderedUnionAboveSort",
  on: ["Sort", "Top"],
  apply(plan) {
    const union = unionBelow(plan);
    const order = union && shardOrder(union, plan.keys);
    if (!order) return undefined;
    const input = { ...pullAbove(union, plan), order };
    return plan.kind === "Sort"
      ? input
      : { kind: "Limit", input, count: plan.count, estimatedRows: plan.estimatedRows };
  },
});

const splitTop = rule({
  name: "SplitTop",
  on: ["Top", "Limit"],
  apply(plan) {
    const union = unionBelow(plan);
    const count = plan.kind === "Top" ? plan.count : rowsRead(plan);
    if (!union || !count) return undefined;
    return {
      ...plan,
      input: pullAbove(union, plan.kind === "Top" ? plan : { ...plan, count, offset: undefined }),
    };
  },
});

const splitGroups = rule({
  name: "SplitAggregate",
  on: ["Aggregate", "Distinct"],
  apply(plan, context) {
    const union = unionBelow(plan);
    if (!union) return undefined;
    if (plan.kind === "Distinct")
      return reducesRows(plan, plan.estimatedRows, context)
        ? { ...plan, input: pullAbove(union, plan) }
        : undefined;
    const phases = splitAggregate({ ...plan, input: union.input }, context);
    return (
      phases && {
        ...phases.final,
        input: { ...union, input: phases.local, estimatedRows: phases.local.estimatedRows },
      }
    );
  },
});

/** The union that has all the rows that a join of two co-located ones can give. */
function mergedUnion(type: Join["type"], left: DistributedUnion, right: DistributedUnion): DistributedUnion {
  if (type === "right") return { ...right, order: "any" };
  if (type === "full") return { ...left, keyFilter: undefined, order: "any" };
  if ((type !== "inner" && type !== "semi") || !right.keyFilter || pinnedShardingKey(left)) return left;
  return {
    ...left,
    keyFilter: left.keyFilter ? intersectFilters(left.keyFilter, right.keyFilter) : right.keyFilter,
  };
}

const mergeUnionsOfJoin = rule({
  name: "MergeUnionsOfJoin",
  on: ["Join"],
  apply(join) {
    const { left, right, keys } = join;
    if (
      left.kind !== "DistributedUnion" ||
      right.kind !== "DistributedUnion" ||
      !sharesShards(left.index, right.index)
    )
      return undefined;
    if (join.nullAware || ownEffectsOf(join).rootOnly) return undefined;
    const rightHolders = shardingColumns(right);
    const isJoinedOn = (holders: readonly number[], part: number): boolean =>
      keys.some(
        (key) =>
          key.left.kind === "Column" &&
          key.right.kind === "Column" &&
          holders.includes(key.left.id) &&
          rightHolders[part].includes(key.right.id),
      );
    if (!shardingColumns(left).every(isJoinedOn)) return undefined;
    const input = { ...join, left: left.input, right: right.input };
    return { ...mergedUnion(join.type, left, right), input, estimatedRows: join.estimatedRows };
  },
});

/** Certain, not estimated. */
export function givesOneRowAtMost(plan: Plan): boolean {
  if (plan.kind === "Values") return plan.rows.length <= 1;
  if (plan.kind === "Scan") return !!pinnedOperands(plan.keyFilter, usableKeyLength(plan.index));
  if (plan.kind === "Apply") return givesOneRowAtMost(plan.input) && givesOneRowAtMost(plan.map);
  return (
    ["Project", "Filter", "DistributedUnion"].includes(plan.kind) &&
    "input" in plan &&
    givesOneRowAtMost(plan.input)
  );
}

/** The map runs for each input row by itself, as a filter does, and its own unions are called from the input's shard. */
const pullUnionAboveApply = rule({
  name: "PullUnionAboveApply",
  on: ["Apply", "DistributedApply"],
  apply(plan) {
    const union = unionBelow(plan);
    return union && !effectsOf(plan.map).rootOnly && !givesOneRowAtMost(union)
      ? pullAbove(union, plan)
      : undefined;
  },
});

export const PULL_UP_RULES = new RuleSet([
  pullUnionAboveRowOperator,
  pullUnionAboveGroups,
  pullUnionOfOneShard,
  pullOrderedUnionAboveSort,
  splitTop,
  splitGroups,
  repartitionJoin,
  mergeUnionsOfJoin,
  broadcastJoin,
  broadcastSemiJoin,
  pullUnionAboveApply,
]);
