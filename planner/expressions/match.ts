// Recognising the shapes of expression that rules care about.
import type { Comparison } from "../../sql/core/function.js";
import { wholeToNumeric } from "../../sql/datetime/extract.js";
import { fixedToNumeric } from "../../sql/types/fixed.js";
import type { ColumnId, ColumnRef, Expr } from "../plan/expr.js";
import { usesAny } from "./facts.js";

export interface ComparisonParts {
  readonly left: Expr;
  readonly comparison: Comparison;
  readonly right: Expr;
}

const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  "=": "=",
  "<>": "<>",
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
};

export function asComparison(expr: Expr): ComparisonParts | undefined {
  if (expr.kind !== "Call" || !expr.fn.comparison) return undefined;
  return { left: expr.args[0], comparison: expr.fn.comparison, right: expr.args[1] };
}

export const mirror = ({ left, comparison, right }: ComparisonParts): ComparisonParts => ({
  left: right,
  comparison: MIRRORED[comparison],
  right: left,
});

/** A comparison turned so that its left side uses some of `columns`, and its right side none. */
export function asComparisonOn(expr: Expr, columns: ReadonlySet<ColumnId>): ComparisonParts | undefined {
  const parts = asComparison(expr);
  if (!parts) return undefined;
  const onLeft = usesAny(parts.left, columns);
  if (onLeft === usesAny(parts.right, columns)) return undefined;
  return onLeft ? parts : mirror(parts);
}

/** `column = value`, where the column is one of `columns` and the value uses none of them. */
export function asPinning(
  expr: Expr,
  columns: ReadonlySet<ColumnId>,
): { column: ColumnRef; value: Expr } | undefined {
  const parts = asComparisonOn(expr, columns);
  if (parts?.comparison !== "=" || parts.left.kind !== "Column") return undefined;
  return { column: parts.left, value: parts.right };
}

export function asColumnEquality(expr: Expr): readonly [ColumnRef, ColumnRef] | undefined {
  const parts = asComparison(expr);
  if (parts?.comparison !== "=" || parts.left.kind !== "Column" || parts.right.kind !== "Column")
    return undefined;
  return parts.left.id === parts.right.id ? undefined : [parts.left, parts.right];
}

/** Drops the relabelings that change nothing about how values compare. */
export function withoutRelabel(expr: Expr): Expr {
  const keepsOrder = expr.kind === "Relabel" && expr.type.ordering === expr.arg.type.ordering;
  return keepsOrder ? withoutRelabel(expr.arg) : expr;
}

/** The argument of a conversion that keeps order, equality and NULL, so that either can be a sort or group key. */
export function convertedValue(expr: Expr): Expr | undefined {
  if (expr.kind === "Call")
    return expr.fn === fixedToNumeric || expr.fn === wholeToNumeric ? expr.args[0] : undefined;
  return expr.kind === "Relabel" && expr.type.ordering === expr.arg.type.ordering ? expr.arg : undefined;
}

/** What is left under all such conversions. */
export function unconverted(expr: Expr): Expr {
  const inner = convertedValue(expr);
  return inner ? unconverted(inner) : expr;
}

/** Structural equality. Types and functions are equal by identity, and so are subqueries' plans. */
export function isSame(left: unknown, right: unknown): boolean {
  if (Object.is(left, right)) return true;
  if (typeof left !== "object" || typeof right !== "object" || left === null || right === null) return false;
  if (Array.isArray(left))
    return (
      Array.isArray(right) &&
      left.length === right.length &&
      left.every((item, at) => isSame(item, right[at]))
    );
  if (left.constructor !== Object || right.constructor !== Object) return false;
  const [a, b] = [left, right] as Record<string, unknown>[];
  if (a.kind !== b.kind || a.plan !== b.plan) return false;
  if (a.kind === "Column") return a.id === b.id;
  for (const name in a) if (name !== "typmod" && !isSame(a[name], b[name])) return false;
  for (const name in b) if (!(name in a) && b[name] !== undefined) return false;
  return true;
}
