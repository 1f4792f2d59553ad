// F1's hash repartitioning, for an aggregate over a join of two large tables with nothing to route on.
//
// Each group takes one partition of the join key's hashes, and pulls the rows of that partition from every shard of
// both tables. So a row crosses the network at most once and none reaches the root, but each shard is scanned once
// per partition. Pulling keeps the one rule for restarts: a partition that is lost is simply asked for again.
import { hashPartition } from "../../sql/functions/hash-partition.js";
import { bool } from "../../sql/types/boolean.js";
import { int4 } from "../../sql/types/integer.js";
import { effectsOf, ownEffectsOf } from "../expressions/facts.js";
import { columnRef, type Expr } from "../plan/expr.js";
import type { DistributedUnion, Join, Plan } from "../plan/plan.js";
import { rule, type RuleContext } from "../rules/rule.js";
import { splitAggregate } from "./split-aggregate.js";

/** Below this, the root's own join is over before the extra calls would be. */
const MIN_ROWS_PER_SIDE = 50_000;
/** A partition's groups are one reply. */
const MAX_GROUPS = 50_000;
/** Receiving and joining a row on the root costs about as much as scanning so many. */
const SHIPPED_ROW_COST = 8;

type Repartitionable = Join & { readonly left: DistributedUnion; readonly right: DistributedUnion };

function isWorthRepartitioning(join: Join, { options }: RuleContext): join is Repartitionable {
  const { left, right, keys, nullAware } = join;
  if (left.kind !== "DistributedUnion" || right.kind !== "DistributedUnion" || keys.length === 0 || nullAware)
    return false;
  const shipped = [left, right].map(({ estimatedRows = 0 }) => estimatedRows);
  const scanned = [left, right].map(({ index }) => options.statistics.ofIndex(index.id)?.rows ?? 0);
  return (
    Math.min(...shipped) >= MIN_ROWS_PER_SIDE &&
    (shipped[0] + shipped[1]) * SHIPPED_ROW_COST > scanned[0] + scanned[1]
  );
}

/** Equal keys share a partition, and NULL has one too, so every kind of join gives its rows partition by partition. */
function partitioned(join: Repartitionable, partition: Expr, count: Expr): Join {
  function side(union: DistributedUnion, key: Expr): Plan {
    const predicate: Expr = {
      kind: "Call",
      fn: hashPartition,
      args: [key, partition, count],
      type: bool,
      typmod: -1,
    };
    return { ...union, order: "any", input: { kind: "Filter", input: union.input, predicate } };
  }
  const [key] = join.keys;
  return { ...join, left: side(join.left, key.left), right: side(join.right, key.right) };
}

/** The operators from `plan` down to a join, if each takes a row at a time. The join is last. */
function chainToJoin(plan: Plan): Plan[] | undefined {
  if (plan.kind === "Join") return [plan];
  const below = plan.kind === "Project" || plan.kind === "Filter" ? chainToJoin(plan.input) : undefined;
  return below && [plan, ...below];
}

export const repartitionJoin = rule({
  name: "RepartitionJoin",
  on: ["Aggregate"],
  apply(plan, context) {
    if ((context.options.nodeCount ?? 0) < 2 || plan.streams || (plan.estimatedRows ?? Infinity) > MAX_GROUPS)
      return undefined;
    const chain = chainToJoin(plan.input);
    const join = chain?.pop() as Join | undefined;
    if (!join || !isWorthRepartitioning(join, context)) return undefined;
    if (
      ownEffectsOf(plan).rootOnly ||
      effectsOf(plan.input).rootOnly ||
      plan.aggregates.some(({ distinct }) => distinct)
    )
      return undefined;

    const columns = ["partition", "partitions"].map((name) => context.newColumn(name, int4));
    const joined: Plan = partitioned(join, columnRef(columns[0]), columnRef(columns[1]));
    const input = chain!.reduceRight<Plan>(
      (below, operator) => ({ ...operator, input: below }) as Plan,
      joined,
    );
    const phases = splitAggregate({ ...plan, input }, context);
    if (!phases) return undefined;
    const { index, name } = join.left;
    const { estimatedRows } = phases.local;
    const fragment: Plan = {
      kind: "Apply",
      type: "inner",
      input: { kind: "Feed", columns },
      map: phases.local,
      estimatedRows,
    };
    return {
      ...phases.final,
      input: {
        kind: "DistributedUnion",
        input: fragment,
        index,
        name,
        order: "any",
        hashPartitions: true,
        estimatedRows,
      },
    };
  },
});
