// Operator syntax: plain operators, AND and OR, IN, BETWEEN, ANY and the IS tests.
import type { A_Expr, BooleanTest, BoolExpr, NullTest } from "@pgsql/types";
import { bool } from "../../../sql/types/boolean.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { fieldsOf, itemsOf, namesOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { and, BOOLEAN, call, constant, isNull, not, or, relabel, sharing, sharingAll } from "../build.js";
import { allFieldsNull, noFieldNull } from "../runtime-functions.js";
import type { Scope } from "../scope.js";
import { coerceImplicitly, settle } from "../typing/coerce.js";
import { findCommonType } from "../typing/common-type.js";
import { arrayTypeOf, baseOf, isRowType } from "../typing/kinds.js";
import { arrayOfValues } from "./arrays.js";
import { compare, notDistinct, writtenRowItems } from "./comparisons.js";
import { resolveNullIf } from "./conditionals.js";
import { resolveCondition, resolveExpression } from "./expression.js";
import { applyOperator, applyQuantified } from "./operators.js";
import { makeRow, rowItems } from "./rows.js";
import { compareWithRowSubquery } from "./subqueries.js";

export function resolveOperation(operation: A_Expr, scope: Scope): Expr {
  const { kind, lexpr, rexpr, location } = operation;
  const name = namesOf(operation.name);
  if (kind === "AEXPR_IN") return resolveIn(operation, scope);
  if (kind?.includes("BETWEEN")) return resolveBetween(operation, scope);
  if (!lexpr) return applyOperator(name, undefined, resolveExpression(rexpr!, scope), scope, location);

  const left = resolveExpression(lexpr, scope);
  const subquery = fieldsOf(rexpr, "SubLink");
  if (kind === "AEXPR_OP" && "RowExpr" in lexpr && subquery?.subLinkType === "EXPR_SUBLINK") {
    return compareWithRowSubquery(name, rowItems(left)!, subquery, scope);
  }
  const right = resolveExpression(rexpr!, scope);
  switch (kind) {
    case "AEXPR_OP_ANY":
      return applyQuantified(name, "any", [left, right], scope, location);
    case "AEXPR_OP_ALL":
      return applyQuantified(name, "all", [left, right], scope, location);
    case "AEXPR_DISTINCT":
      return not(notDistinct(left, right, scope, location));
    case "AEXPR_NOT_DISTINCT":
      return notDistinct(left, right, scope, location);
    case "AEXPR_NULLIF":
      return resolveNullIf(left, right, scope, location);
    default:
      return compare(name, left, right, scope, location);
  }
}

/** Like `sharing`, but a written row stays one, so that it is still compared field by field. */
function sharingOperand(value: Expr, scope: Scope, use: (value: Expr) => Expr): Expr {
  const items = writtenRowItems(value, scope);
  if (!items) return sharing(value, scope, use);
  return sharingAll(items, scope, (shared) => {
    const row = makeRow(shared);
    scope.state.sources.set(row, scope.state.sources.get(value)!);
    return use(row);
  });
}

/** The items that use no column become one array, if they have a common type. The rest are compared one by one. */
function resolveIn({ name: operator, lexpr, rexpr, location }: A_Expr, scope: Scope): Expr {
  const name = namesOf(operator);
  const negated = name[0] === "<>";
  const value = resolveExpression(lexpr!, scope);
  const fixed: Expr[] = [];
  const varying: Expr[] = [];
  for (const node of itemsOf(rexpr)) {
    const columnsBefore = scope.level.uses.columns;
    const item = resolveExpression(node, scope);
    (scope.level.uses.columns === columnsBefore ? fixed : varying).push(item);
  }

  const type = fixed.length > 1 ? findCommonType([value, ...fixed].map((item) => item.type)) : undefined;
  const asArray =
    type !== undefined &&
    !isRowType(type) &&
    !baseOf({ type, typmod: -1 }).type.element &&
    type.arrayOid !== 0;
  const singles = asArray ? varying : [...fixed, ...varying];
  function test(left: Expr): Expr {
    const tests = singles.map((item) => compare(name, left, item, scope, location));
    if (asArray) {
      const array = arrayOfValues(
        fixed.map((item) => coerceImplicitly(item, type, scope)),
        arrayTypeOf(type),
      );
      tests.unshift(
        applyQuantified(name, negated ? "all" : "any", [scope.state.reused(left), array], scope, location),
      );
    }
    return negated ? and(tests) : or(tests);
  }
  return singles.length + Number(asArray) === 1 ? test(value) : sharingOperand(value, scope, test);
}

function resolveBetween({ kind, lexpr, rexpr, location }: A_Expr, scope: Scope): Expr {
  const negated = kind!.includes("NOT");
  const [value, low, high] = [lexpr!, ...itemsOf(rexpr)].map((node) => resolveExpression(node, scope));
  const test = (symbol: string, left: Expr, right: Expr): Expr =>
    compare([symbol], left, right, scope, location);
  const within = (x: Expr, from: Expr, to: Expr): Expr =>
    negated ? or([test("<", x, from), test(">", x, to)]) : and([test(">=", x, from), test("<=", x, to)]);

  return sharingOperand(value, scope, (x) => {
    if (!kind!.endsWith("SYM")) return within(x, low, high);
    const eitherWay = (a: Expr, b: Expr): Expr => (negated ? and : or)([within(x, a, b), within(x, b, a)]);
    return sharingOperand(low, scope, (a) => sharingOperand(high, scope, (b) => eitherWay(a, b)));
  });
}

export function resolveBoolean({ boolop, args }: BoolExpr, scope: Scope): Expr {
  const construct = boolop!.replace("_EXPR", "");
  const operands = args!.map((node) => resolveCondition(node, construct, scope));
  if (boolop === "NOT_EXPR") return not(operands[0]);
  return boolop === "AND_EXPR" ? and(operands) : or(operands);
}

export function resolveNullTest({ arg, nulltesttype }: NullTest, scope: Scope): Expr {
  const given = resolveExpression(arg!, scope);
  const value = given.type === unknown && given.kind === "Parameter" ? given : settle(given, scope);
  const wantsNull = nulltesttype === "IS_NULL";
  const test = (item: Expr): Expr => (wantsNull ? isNull(item) : not(isNull(item)));
  if (!isRowType(value.type)) return test(value);
  const items = rowItems(value);
  return items?.length
    ? and(items.map(test))
    : call(wantsNull ? allFieldsNull : noFieldNull, [relabel(value, baseOf(value))]);
}

export function resolveBooleanTest({ arg, booltesttype }: BooleanTest, scope: Scope): Expr {
  const construct = booltesttype!.replaceAll("_", " ");
  const value = resolveCondition(arg!, construct, scope);
  const test: Expr = construct.endsWith("UNKNOWN")
    ? isNull(value)
    : { kind: "Same", left: value, right: constant(bool, construct.endsWith("TRUE")), ...BOOLEAN };
  return construct.includes("NOT") ? not(test) : test;
}
