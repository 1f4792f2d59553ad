// Exact aggregates become the few that generated code keeps in typed arrays: counts, and sums and extremes of integers.
import { countRows, countValues } from "../../../sql/aggregates/general.js";
import { functionWithSignature, type AggregateFunction } from "../../../sql/core/function.js";
import type { SqlType } from "../../../sql/core/type.js";
import { withScale } from "../../../sql/functions/for-planner.js";
import { numericDivide } from "../../../sql/functions/numbers/numerics.js";
import { fixedNumeric, fixedSum } from "../../../sql/types/fixed.js";
import { int4, int8 } from "../../../sql/types/integer.js";
import { numeric } from "../../../sql/types/numeric.js";
import { call, constant, isConstant, relabel } from "../../expressions/build.js";
import { isInlinable, isRepeatable } from "../../expressions/facts.js";
import { isSame, unconverted } from "../../expressions/match.js";
import { isNeverNull } from "../../expressions/nulls.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import type { Aggregate, AggregateCall, Assignment, Plan, WindowCall } from "../../plan/plan.js";
import { outputColumns } from "../../plan/walk.js";
import { passThrough, project } from "../../properties/columns.js";
import { notNullColumns } from "../../properties/not-null.js";
import { rule, type RuleContext } from "../rule.js";
import {
  asFixed,
  choiceAtScale,
  mapResults,
  resultScales,
  scaleOf,
  toNumeric,
} from "../scalar/lower-numeric.js";

/** These work on any `integer`-represented type. */
const integerExtreme = (name: string): AggregateFunction =>
  functionWithSignature(`pg_catalog.${name}(int8)`) as AggregateFunction;

/** Adds an aggregate over the same rows as the one being replaced, and gives its value. */
export type AddAggregate = (fn: AggregateFunction, args: readonly Expr[], type: SqlType) => Expr;

type AddWindowCall = (fn: WindowCall["fn"], args: readonly Expr[], type: SqlType) => Expr;

/** Replaces each call for which `replace` gives an expression over other aggregates. */
export function replaceAggregates(
  plan: Aggregate,
  context: RuleContext,
  replace: (original: AggregateCall, add: AddAggregate) => Expr | undefined,
): Plan | undefined {
  const aggregates: AggregateCall[] = [];
  let isChanged = false;
  const assignments = plan.aggregates.map((original): Assignment => {
    const value = replace(original, (fn, args, type) => {
      const column = context.newColumn(fn === fixedSum ? "sum" : fn.name, type);
      aggregates.push({ column, fn, args, distinct: original.distinct, filter: original.filter });
      return columnRef(column);
    });
    if (value) isChanged = true;
    else aggregates.push(original);
    return { column: original.column, value: value ?? columnRef(original.column) };
  });
  return isChanged
    ? project({ ...plan, aggregates }, [...plan.groupBy.map(passThrough), ...assignments])
    : undefined;
}

/** A sum shows as many places as the most that any of its terms does, which for a CASE depends on the rows. */
function sumOfChoice(arg: Expr, add: AddAggregate): Expr | undefined {
  const scales = arg.kind === "Case" && isInlinable(arg) ? resultScales(arg) : undefined;
  if (!scales || arg.kind !== "Case") return undefined;
  const terms = choiceAtScale(arg, Math.max(...scales));
  const places = mapResults(arg, (result) =>
    constant(int4, isConstant(result, null) ? null : scaleOf(asFixed(result)!)),
  );
  return call(withScale, [
    toNumeric(add(fixedSum, [terms], terms.type)),
    add(integerExtreme("max"), [places], int4),
  ]);
}

function exactSumOf({ args: [arg], distinct }: AggregateCall, add: AddAggregate): Expr | undefined {
  const fixed = arg.type.representation === "integer" ? arg : asFixed(arg);
  if (fixed) return toNumeric(add(fixedSum, [fixed], fixedNumeric(scaleOf(fixed))));
  return distinct ? undefined : sumOfChoice(arg, add);
}

function lowerNumericAggregate(original: AggregateCall, add: AddAggregate): Expr | undefined {
  const { fn, args, filter } = original;
  if (fn.name === "sum") return exactSumOf(original, add);
  if (fn.name === "avg") {
    const sum =
      isRepeatable(args[0]) && (!filter || isRepeatable(filter)) ? exactSumOf(original, add) : undefined;
    const count = sum && add(countValues, [unconverted(args[0])], int8);
    return sum && call(numericDivide, [sum, toNumeric(relabel(count!, fixedNumeric(0)))]);
  }
  const fixed = fn.intrinsic === "min" || fn.intrinsic === "max" ? asFixed(args[0]) : undefined;
  return fixed && toNumeric(add(integerExtreme(fn.name), [fixed], fixedNumeric(scaleOf(fixed))));
}

/** Each gives its first argument as of some row. */
const PICKING_FUNCTIONS = new Set(["lag", "lead", "first_value", "last_value", "nth_value"]);

function lowerWindowCall({ fn, args, filter, column }: WindowCall, add: AddWindowCall): Expr | undefined {
  if (fn.schema !== "pg_catalog") return undefined;
  if (fn === countValues) {
    const arg = unconverted(args[0]);
    return arg === args[0] ? undefined : add(fn, [arg], int8);
  }
  if (column.type !== numeric) return undefined;
  if (fn.kind === "aggregate") return lowerNumericAggregate({ fn, args, filter, column }, add);
  const hasDefault = args.length > 2;
  const fixed = PICKING_FUNCTIONS.has(fn.name) && !hasDefault ? asFixed(args[0]) : undefined;
  return fixed && toNumeric(add(fn, args.with(0, fixed), fixedNumeric(scaleOf(fixed))));
}

/** The sort then moves plain integers, and a frame can also give rows back as it slides. */
export const lowerWindowAggregates = rule({
  name: "LowerWindowAggregates",
  on: ["Window"],
  apply(plan, context) {
    const calls: WindowCall[] = [];
    let isChanged = false;
    const assignments = plan.calls.map((original): Assignment => {
      const { fn, column } = original;
      const value = lowerWindowCall(original, (part, partArgs, type) => {
        calls.push({ ...original, column: context.newColumn(fn.name, type), fn: part, args: partArgs });
        return columnRef(calls.at(-1)!.column);
      });
      if (value) isChanged = true;
      else calls.push(original);
      return { column, value: value ?? columnRef(column) };
    });
    if (!isChanged) return undefined;
    return project({ ...plan, calls }, [...outputColumns(plan.input).map(passThrough), ...assignments]);
  },
});

export const lowerAggregates = rule({
  name: "LowerAggregates",
  on: ["Aggregate"],
  apply: (plan, context) =>
    replaceAggregates(plan, context, (original, add) => {
      const { fn, args, column, distinct } = original;
      if (fn !== countValues)
        return fn.schema === "pg_catalog" && column.type === numeric
          ? lowerNumericAggregate(original, add)
          : undefined;
      const arg = unconverted(args[0]);
      const isPlain = arg.kind === "Column" || arg.kind === "Constant";
      if (!distinct && isPlain && isNeverNull(arg, notNullColumns(plan.input, context.catalog)))
        return add(countRows, [], int8);
      return arg === args[0] ? undefined : add(fn, [arg], int8);
    }),
});

export const shareAggregates = rule({
  name: "ShareAggregates",
  on: ["Aggregate"],
  apply: (plan, context) =>
    replaceAggregates(plan, context, (original) => {
      const first = plan.aggregates.find(
        (other) =>
          other.fn === original.fn &&
          isSame(other.args, original.args) &&
          isSame({ ...other, column: other.column.type }, { ...original, column: original.column.type }),
      );
      return first !== original && original.args.every(isRepeatable) ? columnRef(first!.column) : undefined;
    }),
});
