// `min(x)` or `max(x)` needs only the first row in order of `x`, which an index may have ready.
import { int8 } from "../../../sql/types/integer.js";
import { constant, isNull, not } from "../../expressions/build.js";
import { effectsOf } from "../../expressions/facts.js";
import { substitute } from "../../expressions/traverse.js";
import type { Aggregate, AggregateCall, Plan } from "../../plan/plan.js";
import { copyScan, join, outputIds } from "../../properties/columns.js";
import type { RuleContext } from "../../rules/rule.js";
import type { Planner } from "../planner.js";

const isExtreme = ({ fn, args, filter }: AggregateCall): boolean =>
  (fn.intrinsic === "min" || fn.intrinsic === "max") && !filter && args[0].kind === "Column";

/** The input of a lone extreme, cut to the row that has it. */
export function firstRowOnly(planner: Planner, { input, aggregates }: Aggregate): Plan | undefined {
  if (aggregates.length !== 1 || !isExtreme(aggregates[0])) return undefined;
  const [
    {
      fn,
      args: [column],
    },
  ] = aggregates;
  if (column.kind !== "Column" || !outputIds(input).has(column.id)) return undefined;
  const descending = fn.intrinsic === "max";
  const present = planner.filtered(input, [not(isNull(column))]);
  const sorted: Plan = {
    kind: "Sort",
    input: present,
    keys: [{ column, descending, nullsFirst: descending }],
  };
  return { kind: "Limit", input: sorted, count: constant(int8, 1) };
}

/** Several extremes of one table, each over a read of its own. */
export function separateExtremes(plan: Aggregate, context: RuleContext): Plan | undefined {
  const { input, aggregates } = plan;
  const scan = input.kind === "Filter" ? input.input : input;
  if (
    scan.kind !== "Scan" ||
    aggregates.length < 2 ||
    !aggregates.every(isExtreme) ||
    effectsOf(input).rootOnly
  )
    return undefined;
  const separate = aggregates.map((call): Plan => {
    const { copy, renamed } = copyScan(scan, context);
    const own =
      input.kind === "Filter"
        ? { ...input, input: copy, predicate: substitute(input.predicate, renamed) }
        : copy;
    return {
      ...plan,
      input: own,
      aggregates: [{ ...call, args: call.args.map((arg) => substitute(arg, renamed)), orderBy: undefined }],
    };
  });
  return separate.reduce((left, right) => join("inner", left, right, []));
}
