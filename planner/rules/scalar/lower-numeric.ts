// Moves `fixedToNumeric` outwards through arithmetic, so that the work is done on scaled integers.
//
// Invariant: a lowered expression has the same value and shows the same number of decimal places.
import { findCast } from "../../../sql/core/cast.js";
import {
  fixedBounds,
  fixedExactArray,
  fixedQuotients,
  fixedToFloat,
  orderingComparisons,
  ROUNDING_FOR,
  shortQuotient,
} from "../../../sql/functions/for-planner.js";
import { numericDivide } from "../../../sql/functions/numbers/numerics.js";
import { isFinite, type Decimal } from "../../../sql/numeric/decimal.js";
import { powerOfTen } from "../../../sql/numeric/exact.js";
import { arrayOf } from "../../../sql/types/array.js";
import {
  fixedAdd,
  fixedMultiply,
  fixedNegate,
  fixedNumeric,
  fixedSubtract,
  fixedToNumeric,
  numericToFixed,
} from "../../../sql/types/fixed.js";
import { float8 } from "../../../sql/types/float.js";
import { int4 } from "../../../sql/types/integer.js";
import { numeric } from "../../../sql/types/numeric.js";
import { call, compare, constant, isConstant, relabel } from "../../expressions/build.js";
import { factsOf, isRepeatable } from "../../expressions/facts.js";
import { asComparison, mirror, type ComparisonParts } from "../../expressions/match.js";
import type { Call, Expr } from "../../plan/expr.js";

/** Beyond this every value would be a bigint, and nothing gained. */
const MAX_SCALE = 30;

export const scaleOf = ({ type }: Expr): number => type.scale ?? 0;
export const toNumeric = (fixed: Expr): Expr => call(fixedToNumeric, [fixed]);

/** The scaled integer behind a numeric, if its scale is known. It may be of an integer type. */
export function asFixed(expr: Expr): Expr | undefined {
  if (expr.type !== numeric) return undefined;
  if (expr.kind === "Constant") {
    const value = expr.value as Decimal | null;
    return value && isFinite(value) ? constant(fixedNumeric(value.scale), value.unscaled) : undefined;
  }
  if (expr.kind !== "Call" || expr.args.length !== 1) return undefined;
  const [arg] = expr.args;
  const isWidened = arg.type.representation === "integer" && expr.fn === findCast(arg.type, numeric)?.fn;
  return expr.fn === fixedToNumeric || isWidened ? arg : undefined;
}

/** To a scale that is no smaller. */
export function rescale(fixed: Expr, scale: number): Expr {
  const places = scale - scaleOf(fixed);
  return places === 0
    ? fixed
    : call(fixedMultiply, [fixed, constant(fixedNumeric(places), powerOfTen(places))], fixedNumeric(scale));
}

function lowerArithmetic({ fn, args }: Call): Expr | undefined {
  if (fn.schema !== "pg_catalog" || !["+", "-", "*"].includes(fn.operator ?? "")) return undefined;
  const operands = args.map(asFixed);
  if (!operands.every((operand) => operand !== undefined)) return undefined;
  const scales = operands.map(scaleOf);
  const scale = fn.operator === "*" ? scales[0] + scales[1] : Math.max(...scales);
  if (scale > MAX_SCALE) return undefined;
  const type = fixedNumeric(scale);
  if (operands.length === 1)
    return fn.operator === "-" ? toNumeric(call(fixedNegate, operands, type)) : args[0];
  if (fn.operator === "*") return toNumeric(call(fixedMultiply, operands, type));
  return toNumeric(
    call(
      fn.operator === "+" ? fixedAdd : fixedSubtract,
      operands.map((each) => rescale(each, scale)),
      type,
    ),
  );
}

export type Choice = Extract<Expr, { kind: "Case" | "Coalesce" }>;

const resultsOf = (choice: Choice): readonly Expr[] =>
  choice.kind === "Case" ? [...choice.branches.map(({ result }) => result), choice.otherwise] : choice.args;

/** The same choice among other results, which must all be of one type. */
export function mapResults(choice: Choice, map: (result: Expr) => Expr): Expr {
  const results = resultsOf(choice).map(map);
  const { type } = results[0];
  if (choice.kind === "Coalesce") return { ...choice, type, typmod: -1, args: results };
  const branches = choice.branches.map(({ when }, at) => ({ when, result: results[at] }));
  return { ...choice, type, typmod: -1, branches, otherwise: results.at(-1)! };
}

/** The scales of the results other than NULL, if they are all known. */
export function resultScales(choice: Choice): number[] | undefined {
  const results = resultsOf(choice)
    .filter((result) => !isConstant(result, null))
    .map(asFixed);
  return results.length > 0 && results.every((result) => result !== undefined)
    ? results.map(scaleOf)
    : undefined;
}

export function choiceAtScale(choice: Choice, scale: number): Expr {
  const type = fixedNumeric(scale);
  return mapResults(choice, (result) =>
    isConstant(result, null) ? constant(type, null) : relabel(rescale(asFixed(result)!, scale), type),
  );
}

function lowerChoice(choice: Choice): Expr | undefined {
  const scales = choice.type === numeric ? resultScales(choice) : undefined;
  return scales?.every((scale) => scale === scales[0])
    ? toNumeric(choiceAtScale(choice, scales[0]))
    : undefined;
}

const variesByRow = (expr: Expr): boolean => factsOf(expr).columns.size > 0;

/** The left side keeps its scale wherever it can, so that a column stays bare for seeking. */
function lowerComparison({ left, comparison, right }: ComparisonParts): Expr | undefined {
  const fixed = variesByRow(left) ? asFixed(left) : undefined;
  if (!fixed || right.kind === "Column") return undefined;
  const other = asFixed(right);
  if (other && (variesByRow(other) || scaleOf(other) <= scaleOf(fixed))) {
    const scale = Math.max(scaleOf(fixed), scaleOf(other));
    return compare(rescale(fixed, scale), comparison, rescale(other, scale));
  }
  return compare(
    fixed,
    comparison,
    call(fixedBounds[ROUNDING_FOR[comparison]], [right], fixedNumeric(scaleOf(fixed))),
  );
}

type Direction = keyof typeof fixedQuotients;

const ROUNDING_FUNCTIONS: ReadonlyMap<string, Direction> = new Map([
  ["round", "nearest"],
  ["trunc", "truncated"],
  ["floor", "floor"],
  ["ceil", "ceiling"],
  ["ceiling", "ceiling"],
]);

const CONVERSIONS_TO_FIXED: ReadonlyMap<Call["fn"], Direction | undefined> = new Map([
  [numericToFixed, "nearest"],
  [fixedBounds.floor, "floor"],
  [fixedBounds.ceiling, "ceiling"],
  [fixedBounds.exact, undefined],
]);

const isQuotient = (expr: Expr): expr is Call =>
  expr.kind === "Call" && (expr.fn === numericDivide || expr.fn === shortQuotient);

/** A fixed value, or the quotient of two, as a fixed value of that scale. */
function roundedFixed(expr: Expr, direction: Direction | undefined, scale: number): Expr | undefined {
  const [type, fixed] = [fixedNumeric(scale), asFixed(expr)];
  if (fixed && scaleOf(fixed) <= scale) return relabel(rescale(fixed, scale), type);
  const [dividend, divisor] = isQuotient(expr)
    ? expr.args.map(asFixed)
    : [fixed, constant(fixedNumeric(0), 1)];
  return direction && dividend && divisor && call(fixedQuotients[direction], [dividend, divisor], type);
}

/** For a call that rounds its first argument to `places`. */
function withShortQuotient(expr: Call, places: Expr): Expr | undefined {
  const [rounded] = expr.args;
  if (rounded.kind !== "Call" || rounded.fn !== numericDivide || !isRepeatable(places)) return undefined;
  return { ...expr, args: expr.args.with(0, call(shortQuotient, [...rounded.args, places])) };
}

function lowerRounding(expr: Call, direction: Direction): Expr | undefined {
  const [value, places = constant(int4, 0)] = expr.args;
  const scale = places.kind === "Constant" ? places.value : null;
  const isFixedScale = typeof scale === "number" && scale >= 0 && scale <= MAX_SCALE;
  const fixed = isFixedScale ? roundedFixed(value, direction, scale) : undefined;
  return fixed ? toNumeric(fixed) : withShortQuotient(expr, places);
}

function lowerCall(expr: Call): Expr | undefined {
  const { fn, args } = expr;
  if (args[0]?.type !== numeric) return undefined;
  if (CONVERSIONS_TO_FIXED.has(fn)) {
    const scale = scaleOf(expr);
    return (
      roundedFixed(args[0], CONVERSIONS_TO_FIXED.get(fn), scale) ??
      withShortQuotient(expr, constant(int4, scale))
    );
  }
  if (fn === findCast(numeric, float8)?.fn) {
    const fixed = asFixed(args[0]);
    return fixed && call(fixedToFloat, [fixed]);
  }
  const direction = fn.schema === "pg_catalog" ? ROUNDING_FUNCTIONS.get(fn.name) : undefined;
  if (direction) return lowerRounding(expr, direction);
  const parts = asComparison(expr);
  return parts ? (lowerComparison(parts) ?? lowerComparison(mirror(parts))) : lowerArithmetic(expr);
}

function lowerList(expr: Extract<Expr, { kind: "Quantified" }>): Expr | undefined {
  const { comparison } = expr.fn;
  const left =
    (comparison === "=" || comparison === "<>") && variesByRow(expr.left) ? asFixed(expr.left) : undefined;
  if (!left || expr.array.type.element !== numeric) return undefined;
  const array = call(fixedExactArray, [expr.array], arrayOf(fixedNumeric(scaleOf(left))));
  return { ...expr, fn: orderingComparisons[comparison!], left, array };
}

export function lowerNumeric(expr: Expr): Expr | undefined {
  switch (expr.kind) {
    case "Call":
      return lowerCall(expr);
    case "Case":
    case "Coalesce":
      return lowerChoice(expr);
    case "Quantified":
      return lowerList(expr);
    default:
      return undefined;
  }
}
