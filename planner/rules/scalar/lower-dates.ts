// `day::timestamp < t` => `day < ceiling(t)`, which converts nothing for each row and can seek in an index on `day`.
import { findCast } from "../../../sql/core/cast.js";
import { uncheckedCasts } from "../../../sql/datetime/casts.js";
import { isWholeUnit, wholeExtractions, wholeToNumeric } from "../../../sql/datetime/extract.js";
import { date, timestamp } from "../../../sql/datetime/types.js";
import { dateBounds, ROUNDING_FOR } from "../../../sql/functions/for-planner.js";
import { and, call, compare } from "../../expressions/build.js";
import { factsOf, isInlinable } from "../../expressions/facts.js";
import { asComparison, mirror, type ComparisonParts } from "../../expressions/match.js";
import type { Expr } from "../../plan/expr.js";

function asDate(expr: Expr): Expr | undefined {
  return expr.kind === "Call" && expr.fn === findCast(date, timestamp)?.fn ? expr.args[0] : undefined;
}

function lowerLeft({ left, comparison, right }: ComparisonParts): Expr | undefined {
  const day = asDate(left);
  if (!day || factsOf(day).columns.size === 0) return undefined;
  const otherDay = asDate(right);
  if (otherDay) return compare(day, comparison, otherDay);
  if (factsOf(right).columns.size > 0) return undefined;
  const rounding = ROUNDING_FOR[comparison];
  if (rounding !== "exact") return compare(day, comparison, call(dateBounds[rounding], [right]));
  if (comparison === "<>" || !isInlinable(day) || !isInlinable(right)) return undefined;
  return and([compare(left, ">=", right), compare(left, "<=", right)]);
}

/** A cast of a column stays, since an index may be on it. */
function uncheckedCast(expr: Expr): Expr | undefined {
  const twin = expr.kind === "Call" && uncheckedCasts.get(expr.fn);
  return twin && factsOf(expr).columns.size === 0 ? call(twin, expr.args) : undefined;
}

export function lowerDateComparison(expr: Expr): Expr | undefined {
  const parts = asComparison(expr);
  if (!parts || expr.kind !== "Call" || parts.left.type.category !== "D") return undefined;
  const lowered = parts.left.type === timestamp ? (lowerLeft(parts) ?? lowerLeft(mirror(parts))) : undefined;
  return (
    lowered ??
    (expr.args.some(uncheckedCast)
      ? { ...expr, args: expr.args.map((arg) => uncheckedCast(arg) ?? arg) }
      : undefined)
  );
}

/** `extract(year FROM day)` => an integer made numeric, so that it can be grouped and sorted as the integer. */
export function lowerExtract(expr: Expr): Expr | undefined {
  const twin = expr.kind === "Call" && wholeExtractions.get(expr.fn);
  if (!twin) return undefined;
  const [unit] = expr.args;
  const isWhole = unit.kind === "Constant" && typeof unit.value === "string" && isWholeUnit(unit.value);
  return isWhole ? call(wholeToNumeric, [call(twin, expr.args)]) : undefined;
}
