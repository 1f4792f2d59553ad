// The literals that GoogleSQL coerces further than any other value of their type: a FLOAT64 to NUMERIC with all of its
// digits, and a STRING to a TIMESTAMP in the default zone.
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { timestamptz } from "../../../sql/datetime/types.js";
import { parseTimestamp } from "../../../sql/googlesql/time.js";
import { float8 } from "../../../sql/types/float.js";
import { int4, INT4_MAX, int8 } from "../../../sql/types/integer.js";
import { numeric } from "../../../sql/types/numeric.js";
import { unknown } from "../../../sql/types/pseudo.js";
import type { Constant, Expr } from "../../plan/expr.js";
import { constant } from "../build.js";
import type { Scope } from "../scope.js";
import { coerceImplicitly } from "../typing/coerce.js";

/** For each FLOAT64 literal, the number as it was written. */
const exactValues = new WeakMap<Expr, Expr>();
const dateLikeStrings = new WeakSet<Expr>();

export function markLiteral(written: Expr, scope: Scope): Expr {
  if (written.type === unknown) {
    dateLikeStrings.add(written);
    return written;
  }
  const value = coerceImplicitly(written, float8, scope);
  exactValues.set(value, written);
  return value;
}

export const exactValueOf = (value: Expr): Expr => exactValues.get(value) ?? value;

/** Among values that must come to one type, FLOAT64 literals give way to a NUMERIC. */
export function adoptLiterals(values: readonly Expr[]): readonly Expr[] {
  if (!values.some(({ type }) => baseType(type) === numeric)) return values;
  return values.some((value) => value.type === float8 && !exactValues.has(value))
    ? values
    : values.map(exactValueOf);
}

/** Undefined unless it is one of GoogleSQL's strings, and `type` is a timestamp. */
export function readTimestampLiteral(literal: Constant, type: SqlType): Expr | undefined {
  if (type !== timestamptz || !dateLikeStrings.has(literal)) return undefined;
  return constant(timestamptz, parseTimestamp(literal.value as string));
}

/** A number as PostgreSQL would have typed it. */
export function narrowed(value: Expr): Expr {
  const isSmall =
    value.kind === "Constant" && value.type === int8 && Math.abs(Number(value.value)) <= INT4_MAX;
  return isSmall ? constant(int4, value.value) : exactValueOf(value);
}
