// An aggregate as a local phase on each shard and a final one that merges their states.
// A DISTINCT aggregate has no small state: the local phase groups by its arguments too, and so ships each value once.
import { internal } from "../../sql/types/pseudo.js";
import { callSite } from "../expressions/evaluate.js";
import { columnRef, type Column, type Expr } from "../plan/expr.js";
import type { Aggregate, AggregateCall, Assignment, Plan } from "../plan/plan.js";
import { extend, outputIds, partition, withoutRepeatedColumns } from "../properties/columns.js";
import type { RuleContext } from "../rules/rule.js";

/** A local phase that leaves most rows as they are only doubles the hashing. So does any, where nothing is shipped. */
const MIN_REDUCTION = { inProcess: Infinity, remote: 2 };
const FEW_GROUPS = 20_000;

export function reducesRows(
  { input }: { input: Plan },
  groups: number | undefined,
  { options }: RuleContext,
): boolean {
  const reduction = options.nodeCount ? MIN_REDUCTION.remote : MIN_REDUCTION.inProcess;
  return !groups || groups <= FEW_GROUPS || groups * reduction <= (input.estimatedRows ?? Infinity);
}

function canMerge({ fn, args, column, orderBy, directArgs }: AggregateCall): boolean {
  return !orderBy?.length && !directArgs && !!fn.bind(callSite(args, column.type)).merge;
}

/** The final phase still lacks its input. */
export function splitAggregate(
  plan: Aggregate,
  context: RuleContext,
): { local: Aggregate; final: Aggregate } | undefined {
  const [distinct, merged] = partition(plan.aggregates, (call) => !!call.distinct);
  // Grouped by more columns, the local phase would lose the order.
  if (!merged.every(canMerge) || (plan.streams && distinct.length > 0)) return undefined;
  const shipped: Column[] = distinct.flatMap(({ orderBy = [] }) => orderBy.map(({ column }) => column));
  const computed: Assignment[] = [];
  function ship(value: Expr): Expr {
    if (value.kind === "Constant") return value;
    const isInput = value.kind === "Column" && outputIds(plan.input).has(value.id);
    const column = isInput ? value : context.newColumn("distinct", value.type);
    if (!isInput) computed.push({ column, value });
    shipped.push(column);
    return columnRef(column);
  }
  // A filter may be all that keeps an argument from failing.
  if (distinct.some(({ args, filter }) => filter && args.some(({ kind }) => kind !== "Column")))
    return undefined;
  const aggregates = plan.aggregates.map((call) =>
    call.distinct ? { ...call, args: call.args.map(ship), filter: call.filter && ship(call.filter) } : call,
  );
  const inputRows = plan.input.estimatedRows ?? 1;
  for (const { column, value } of computed) context.estimator.addComputed(column, inputRows, value);
  const groupBy = withoutRepeatedColumns([...plan.groupBy, ...shipped]);
  const groups = shipped.length > 0 ? context.estimator.groups(groupBy, inputRows) : plan.estimatedRows;
  if (!reducesRows(plan, groups, context) || (distinct.length > 0 && shipped.length === 0)) return undefined;
  const states = merged.map((call) => ({ ...call, column: { ...call.column, type: internal } }));
  return {
    local: {
      ...plan,
      phase: "local",
      input: extend(plan.input, computed),
      groupBy,
      aggregates: states,
      estimatedRows: groups,
    },
    final: { ...plan, phase: "final", aggregates },
  };
}
