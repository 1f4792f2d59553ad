// Puts a DistributedUnion above every scan, then pulls each up as far as the rules allow.
import type { Catalog } from "../../sql/catalog/catalog.js";
import { interleaveAncestorsOf } from "../../sql/catalog/tables.js";
import { effectsOf, ownEffectsOf } from "../expressions/facts.js";
import { rewriteChildren } from "../expressions/traverse.js";
import type { Apply, DistributedUnion, Plan, Scan } from "../plan/plan.js";
import { unionOfMap } from "../plan/walk.js";
import { filterOnPrefix } from "../ranges/sharding-filter.js";
import type { RuleContext } from "../rules/rule.js";
import { hasBroadcast } from "./broadcast.js";
import { staysOnShard } from "./co-location.js";
import { givesOneRowAtMost, PULL_UP_RULES, pullAbove } from "./pull-up.js";

const FEW_MATCHES = 64;

/** An interleaved table or index has no shards of its own. */
function shardOwner({ table: oid, index }: Scan, catalog: Catalog): string {
  const table = catalog.expect("table", oid);
  if (index.keyspace !== table.layout.keyspace) return index.name;
  return (interleaveAncestorsOf(catalog, table).at(-1) ?? table).name;
}

function unionOver(scan: Scan, { catalog, options }: RuleContext): DistributedUnion {
  const { index, order, estimatedRows } = scan;
  const keyFilter = filterOnPrefix(scan.keyFilter, index.shardingKeyLength);
  return {
    kind: "DistributedUnion",
    input: scan,
    index,
    name: shardOwner(scan, catalog),
    keyFilter,
    order,
    inProcess: !options.nodeCount,
    estimatedRows,
  };
}

/** A map that stays on its input row's shard needs no unions of its own: they merge into the input's. */
function distributeApply(apply: Apply, context: RuleContext): Plan {
  const input = distribute(apply.input, context);
  const merged = context.attempt("MergeUnionsOfApply", () => {
    const isLocal =
      input.kind === "DistributedUnion" && !effectsOf(apply.map).rootOnly && staysOnShard(apply.map, input);
    return isLocal ? pullAbove(input, apply) : undefined;
  });
  if (merged) return merged;
  const batched = context.attempt("BatchApply", () =>
    givesOneRowAtMost(input) ? undefined : batchedMap(apply.map, context),
  );
  if (batched?.canBatch)
    return pullUp({ ...apply, kind: "DistributedApply", input, map: batched.map }, context);
  return pullUp({ ...apply, input, map: batched?.map ?? distribute(apply.map, context) }, context);
}

/** The operators that take in all their rows before they give one. */
const BLOCKING = new Set<Plan["kind"]>(["Aggregate", "Sort", "Top", "Distinct", "Window"]);

/**
 * A shard can read a whole batch's rows at once only if it has nothing to do for each input row's by themselves.
 * So where those are few, the union stays below the operators that gather them.
 */
function distributeForBatch(map: Plan, context: RuleContext): Plan {
  const isChain =
    "input" in map && (BLOCKING.has(map.kind) || map.kind === "Project" || map.kind === "Filter");
  if (!isChain || ownEffectsOf(map).rootOnly) return distribute(map, context);
  const plan = { ...map, input: distributeForBatch(map.input, context) };
  return BLOCKING.has(map.kind) && (map.input.estimatedRows ?? Infinity) <= FEW_MATCHES
    ? plan
    : pullUp(plan, context);
}

function batchedMap(logical: Plan, context: RuleContext): { map: Plan; canBatch: boolean } {
  const map = distributeForBatch(logical, context);
  const union = unionOfMap(map);
  const isRouted = union === map || !!union?.keyFilter;
  return { map, canBatch: isRouted && !hasBroadcast(map) && !effectsOf(map).volatile };
}

const pullUp = (plan: Plan, context: RuleContext): Plan => PULL_UP_RULES.applyFirst(plan, context) ?? plan;

export function distribute(plan: Plan, context: RuleContext): Plan {
  if (plan.kind === "Scan") return unionOver(plan, context);
  if (plan.kind === "Apply") return distributeApply(plan, context);
  return pullUp(
    rewriteChildren(plan, (child) => distribute(child, context)),
    context,
  );
}
