// Puts a DistributedUnion above every scan, then pulls each up as far as the rules allow.
import type { Catalog } from "../../sql/catalog/catalog.js";
import { interleaveAncestorsOf } from "../../sql/catalog/tables.js";
import { effectsOf } from "../expressions/facts.js";
import { rewriteChildren } from "../expressions/traverse.js";
import type { Apply, DistributedUnion, Plan, Scan } from "../plan/plan.js";
import { filterOnPrefix } from "../ranges/sharding-filter.js";
import type { RuleContext } from "../rules/rule.js";
import { staysOnShard } from "./co-location.js";
import { batchApply, PULL_UP_RULES, pullAbove } from "./pull-up.js";

/** An interleaved table or index has no shards of its own. */
function shardOwner({ table: oid, index }: Scan, catalog: Catalog): string {
  const table = catalog.expect("table", oid);
  if (index.keyspace !== table.layout.keyspace) return index.name;
  return (interleaveAncestorsOf(catalog, table).at(-1) ?? table).name;
}

function unionOver(scan: Scan, catalog: Catalog): DistributedUnion {
  const { index, order, estimatedRows } = scan;
  const keyFilter = filterOnPrefix(scan.keyFilter, index.shardingKeyLength);
  return {
    kind: "DistributedUnion",
    input: scan,
    index,
    name: shardOwner(scan, catalog),
    keyFilter,
    order,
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
  const plan = { ...apply, input, map: distribute(apply.map, context) };
  return pullUp(context.attempt(batchApply.name, () => batchApply.apply(plan, context)) ?? plan, context);
}

const pullUp = (plan: Plan, context: RuleContext): Plan => PULL_UP_RULES.applyFirst(plan, context) ?? plan;

export function distribute(plan: Plan, context: RuleContext): Plan {
  if (plan.kind === "Scan") return unionOver(plan, context.catalog);
  if (plan.kind === "Apply") return distributeApply(plan, context);
  return pullUp(
    rewriteChildren(plan, (child) => distribute(child, context)),
    context,
  );
}
