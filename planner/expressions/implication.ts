// Whether a query's conjuncts prove a partial index's predicate. False means only that no proof was found.
import type { SqlArray } from "../../sql/arrays/value.js";
import { COMPARISONS } from "../../sql/core/comparison.js";
import type { Comparison } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import type { Expr } from "../plan/expr.js";
import { and, conjunctsOf } from "./build.js";
import { asComparison, isSame, mirror } from "./match.js";
import { nullRejectedColumns } from "./nulls.js";

/** `subject` compares so with at least one of `values`. */
interface Test {
  readonly subject: Expr;
  readonly comparison: Comparison;
  readonly values: readonly NonNullable<Value>[];
}

function asTest(expr: Expr): Test | undefined {
  if (expr.kind === "Quantified") {
    const { quantifier, fn, left, array } = expr;
    if (quantifier !== "any" || !fn.comparison || array.kind !== "Constant" || array.value === null)
      return undefined;
    const values = (array.value as SqlArray).elements.filter((value) => value !== null);
    return { subject: left, comparison: fn.comparison, values };
  }
  const written = asComparison(expr);
  const parts = written?.left.kind === "Constant" ? mirror(written) : written;
  if (parts?.right.kind !== "Constant" || parts.right.value === null) return undefined;
  return { subject: parts.left, comparison: parts.comparison, values: [parts.right.value] };
}

/** `order` compares the known bound with the wanted one. */
function boundImplies(known: Comparison, wanted: Comparison, order: number): boolean {
  if (known === "=") return COMPARISONS[wanted].holds(order);
  if (known === "<>") return wanted === "<>" && order === 0;
  if (wanted !== "<>" && wanted[0] !== known[0]) return false;
  if (order === 0) return !known.endsWith("=") || wanted.endsWith("=");
  return known.startsWith("<") === order < 0;
}

function testImplies(known: Test | undefined, wanted: Test | undefined): boolean {
  if (!known || !wanted || !isSame(known.subject, wanted.subject)) return false;
  const ordering = known.subject.type.ordering!;
  return known.values.every((value) =>
    wanted.values.some((other) =>
      boundImplies(known.comparison, wanted.comparison, ordering.compare(value, other)),
    ),
  );
}

export function implies(conjuncts: readonly Expr[], predicate: Expr): boolean {
  if (predicate.kind === "And") return predicate.args.every((arg) => implies(conjuncts, arg));
  if (predicate.kind === "Or" && predicate.args.some((arg) => implies(conjuncts, arg))) return true;
  const tested = predicate.kind === "Not" && predicate.arg.kind === "IsNull" ? predicate.arg.arg : undefined;
  if (tested?.kind === "Column" && nullRejectedColumns(and(conjuncts)).has(tested.id)) return true;
  return conjuncts.some(
    (conjunct) =>
      isSame(conjunct, predicate) ||
      testImplies(asTest(conjunct), asTest(predicate)) ||
      (conjunct.kind === "Or" && conjunct.args.every((branch) => implies(conjunctsOf(branch), predicate))),
  );
}
