// A hash join of tables that are not co-located runs on the root, which must then receive the whole probe side.
// If the other side is much smaller, it is cheaper to send that to every node and join there.
import { effectsOf, ownEffectsOf } from "../expressions/facts.js";
import { substitute } from "../expressions/traverse.js";
import { columnRef } from "../plan/expr.js";
import type { DistributedUnion, Join, Plan } from "../plan/plan.js";
import { inputsOf, outputColumns } from "../plan/walk.js";
import { rule, type RuleContext } from "../rules/rule.js";

/** Fewer rows than this arrive in one message anyway. */
const MIN_PROBE_ROWS = 2000;
/** Every node holds the whole hash table. */
const MAX_BROADCAST_ROWS = 2_000_000;
/** A broadcast row is received by the root, sent again and hashed; a probe row is only received. */
const BROADCAST_ROW_COST = 4;
const MAX_FAN_OUT = 2;

const rowsOf = ({ estimatedRows = 1 }: Plan): number => estimatedRows;

export const hasBroadcast = (plan: Plan): boolean =>
  plan.kind === "Broadcast" || inputsOf(plan).some(hasBroadcast);

function isWorthBroadcasting(
  join: Join,
  built: Plan,
  probed: Plan,
  { options }: RuleContext,
): probed is DistributedUnion {
  const { nodeCount = 0 } = options;
  if (
    nodeCount === 0 ||
    probed.kind !== "DistributedUnion" ||
    ownEffectsOf(join).rootOnly ||
    effectsOf(built).volatile
  )
    return false;
  const isSmaller =
    rowsOf(built) <= MAX_BROADCAST_ROWS && rowsOf(built) * nodeCount * BROADCAST_ROW_COST < rowsOf(probed);
  return isSmaller && rowsOf(probed) >= MIN_PROBE_ROWS && rowsOf(join) <= MAX_FAN_OUT * rowsOf(probed);
}

const broadcast = (input: Plan): Plan => ({ kind: "Broadcast", input, estimatedRows: input.estimatedRows });

/** For the joins that decide on each probing row by itself. */
export const broadcastJoin = rule({
  name: "BroadcastJoin",
  on: ["Join"],
  apply(join, context) {
    const { type, left, right, build, estimatedRows } = join;
    if (build || type === "right" || type === "full" || !isWorthBroadcasting(join, right, left, context))
      return undefined;
    return { ...left, input: { ...join, left: left.input, right: broadcast(right) }, estimatedRows };
  },
});

/**
 * A join that gives the hashed rows which found no match, or each once, must see all shards' matches and so stays
 * on the root. The shards can still drop the rows that match nothing: the hashed side is kept, and broadcast too.
 */
export const broadcastSemiJoin = rule({
  name: "BroadcastSemiJoin",
  on: ["Join"],
  apply(join, context) {
    if (!join.build && join.type !== "right") return undefined;
    const [builtSide, probedSide] = join.build ? (["left", "right"] as const) : (["right", "left"] as const);
    const [built, probed] = [join[builtSide], join[probedSide]];
    if (!isWorthBroadcasting(join, built, probed, context)) return undefined;
    const columns = outputColumns(built);
    const copies = columns.map(({ name, type }) => context.newColumn(name, type));
    const renamed = new Map(columns.map(({ id }, at) => [id, columnRef(copies[at])]));
    const cte = { id: context.newCteId(), name: "hashed", estimatedRows: built.estimatedRows };
    const matching: Join = {
      kind: "Join",
      type: "semi",
      left: probed.input,
      right: broadcast({ kind: "CteScan", ...cte, columns: copies }),
      keys: join.keys.map((key) => ({
        ...key,
        left: key[probedSide],
        right: substitute(key[builtSide], renamed),
      })),
      condition: join.condition && substitute(join.condition, renamed),
    };
    const input = {
      ...join,
      [builtSide]: { kind: "CteScan", ...cte, columns },
      [probedSide]: { ...probed, input: matching },
    };
    const definition = { plan: built, columns: columns.map(({ id }) => id) };
    return { kind: "With", ...cte, definition, input, estimatedRows: join.estimatedRows };
  },
});
