// Comparisons whose operands may be rows, and IS DISTINCT FROM.
import { bool } from "../../../sql/types/boolean.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { googleName } from "../../parser/googlesql/nodes.js";
import { fieldsOf } from "../../parser/nodes.js";
import type { Call, Expr } from "../../plan/expr.js";
import { and, BOOLEAN, choose, constant, isNull, or, sharingAll } from "../build.js";
import { datatypeMismatch, notAllowed, syntaxError } from "../errors.js";
import type { Scope } from "../scope.js";
import { settle } from "../typing/coerce.js";
import { collated } from "../typing/collations.js";
import { isAnonymousRecord } from "../typing/kinds.js";
import { applyOperator, type OperatorName } from "./operators.js";
import { rowItems } from "./rows.js";

/** The operands of a ROW(…) as it was written. A whole-row reference or a cast row is compared as one value. */
export function writtenRowItems(expr: Expr, scope: Scope): readonly Expr[] | undefined {
  const source = scope.state.sources.get(expr);
  const isWritten = source && ("RowExpr" in source || googleName(fieldsOf(source, "FuncCall")) === "$struct");
  return isWritten && isAnonymousRecord(expr.type) ? rowItems(expr) : undefined;
}

export function compare(name: OperatorName, left: Expr, right: Expr, scope: Scope, location?: number): Expr {
  const leftItems = writtenRowItems(left, scope);
  const rightItems = leftItems && writtenRowItems(right, scope);
  return rightItems
    ? compareRows(name, leftItems, rightItems, scope, location)
    : collated(
        applyOperator(name, scope.state.reused(left), scope.state.reused(right), scope, location),
        scope,
      );
}

function checkLengths(left: readonly Expr[], right: readonly Expr[], location: number | undefined): void {
  if (left.length !== right.length)
    throw syntaxError("unequal number of entries in row expressions", location);
}

/** Spelled out field by field, which gives NULLs their meaning and lets key ranges be extracted. */
export function compareRows(
  name: OperatorName,
  left: readonly Expr[],
  right: readonly Expr[],
  scope: Scope,
  location?: number,
): Expr {
  checkLengths(left, right, location);
  if (left.length === 0) throw notAllowed("cannot compare rows of zero length", location);
  const pairs = left.map((item, index) => applyOperator(name, item, right[index], scope, location));
  const odd = pairs.find(({ type }) => type !== bool);
  if (odd)
    throw datatypeMismatch(
      `row comparison operator must yield type boolean, not type ${odd.type.displayName}`,
      location,
    );

  const symbol = name.at(-1)!;
  if (pairs.length === 1 || symbol === "=") return and(pairs.map((pair) => collated(pair, scope)));
  if (symbol === "<>") return or(pairs);
  if (!/^([<>]=?|~[<>]=?~)$/.test(symbol)) {
    const hint = "Row comparison operators must be associated with btree operator families.";
    throw notAllowed(
      `could not determine interpretation of row comparison operator ${symbol}`,
      location,
      hint,
    );
  }
  scope.state.descend(2 * pairs.length);
  scope.state.ascend(2 * pairs.length);
  const decideAt = (rest: Expr, pair: Call): Expr =>
    sharingAll(pair.args, scope, ([a, b]) =>
      or([
        collated(applyOperator([symbol.replace("=", "")], a, b, scope), scope),
        and([applyOperator(["="], a, b, scope), rest]),
      ]),
    );
  return pairs.slice(0, -1).reduceRight(decideAt, collated(pairs.at(-1)!, scope));
}

const isNullLiteral = (expr: Expr): boolean =>
  expr.kind === "Constant" && expr.type === unknown && expr.value === null;

export function notDistinct(left: Expr, right: Expr, scope: Scope, location?: number): Expr {
  if (isNullLiteral(right)) return isNull(settle(left, scope));
  if (isNullLiteral(left)) return isNull(settle(right, scope));
  const leftItems = writtenRowItems(left, scope);
  const rightItems = leftItems && writtenRowItems(right, scope);
  if (rightItems) {
    checkLengths(leftItems, rightItems, location);
    if (leftItems.length === 0) return constant(bool, true);
    return and(leftItems.map((item, index) => notDistinct(item, rightItems[index], scope, location)));
  }

  const equal = applyOperator(["="], left, right, scope, location);
  if (equal.fn.comparison) return { kind: "Same", left: equal.args[0], right: equal.args[1], ...BOOLEAN };
  return sharingAll(equal.args, scope, ([a, b]) =>
    choose(or([isNull(a), isNull(b)]), and([isNull(a), isNull(b)]), { ...equal, args: [a, b] }),
  );
}
