// GoogleSQL's arithmetic, `||`, and its tests for NULL and membership.
import type { Node } from "@pgsql/types";
import type { SqlType } from "../../../sql/core/type.js";
import { interval } from "../../../sql/datetime/types.js";
import { isFloat } from "../../../sql/googlesql/comparisons.js";
import { fittedNumeric } from "../../../sql/googlesql/numbers.js";
import { float8 } from "../../../sql/types/float.js";
import { int8 } from "../../../sql/types/integer.js";
import { numeric } from "../../../sql/types/numeric.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { nameNode } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { and, call, isNull, not, sharing } from "../build.js";
import { applyOperator, applyQuantified } from "../expressions/operators.js";
import { coerceImplicitly, settle } from "../typing/coerce.js";
import { argumentsOf, invoke, noSignature, respell, type Form, type FormCall } from "./forms.js";
import { adoptLiterals } from "./literals.js";
import { widened } from "./types.js";

const isNumber = ({ type }: Expr): boolean => type.category === "N";

/** Beside a number or alone, what has no type yet is a number. */
function numberType(operands: readonly Expr[]): SqlType | undefined {
  const isString = (operand: Expr): boolean => operand.kind === "Constant" && operand.value !== null;
  if (!operands.every((operand) => isNumber(operand) || (operand.type === unknown && !isString(operand))))
    return undefined;
  if (operands.some(({ type }) => isFloat(type))) return float8;
  return operands.some(({ type }) => type === numeric) ? numeric : int8;
}

function asPostgres({ syntax, scope }: FormCall, symbol: string, operands: readonly Expr[]): Expr {
  const [right, left] = operands.toReversed() as [Expr, Expr?];
  return applyOperator([symbol], left, right, scope, syntax.location);
}

function respellAsOperator({ syntax, scope }: FormCall, symbol: string): void {
  const [rexpr, lexpr] = syntax.args!.toReversed() as [Node, Node?];
  respell(scope, syntax, { A_Expr: { kind: "AEXPR_OP", name: [nameNode(symbol)], lexpr, rexpr } });
}

function arithmetic(symbol: string, count = 2): Form {
  return (site) => {
    const { name, args, scope } = site;
    const given = adoptLiterals(argumentsOf(site, count)).map((arg) => widened(arg, scope));
    const common = numberType(given);
    if (!common) return arithmeticOnTime(site, symbol, given);
    const type = symbol === "/" && common === int8 ? float8 : common;
    const operands = given.map((operand) => coerceImplicitly(operand, type, scope));
    if (symbol === "/" || (symbol === "*" && type === float8)) return invoke(site, name, operands);
    const result = asPostgres(site, symbol, operands);
    if (type === numeric && count === 2) return call(fittedNumeric, [result]);
    if (args.some((arg) => arg.type === type)) respellAsOperator(site, symbol);
    return result;
  };
}

function arithmeticOnTime(site: FormCall, symbol: string, operands: readonly Expr[]): Expr {
  const scales = symbol === "*" || symbol === "/";
  const isOfSpans = scales
    ? operands.some(({ type }) => type === interval) && operands.some(isNumber)
    : operands.every(({ type }) => type === interval);
  if (isOfSpans) return asPostgres(site, symbol, operands);
  if (scales || operands.length === 1 || operands.every(({ type }) => type.category !== "D"))
    throw noSignature(site);
  return invoke(site, site.name, operands);
}

const concatenate: Form = (site) => {
  const operands = argumentsOf(site, 2);
  return invoke(site, operands.some(({ type }) => type.element) ? "array_concat" : "concat", operands);
};

/** A STRUCT is NULL only as a whole. */
function nullTest(wantsNull: boolean): Form {
  return (site) => {
    const { syntax, scope } = site;
    const [value] = argumentsOf(site, 1);
    const nulltesttype = wantsNull ? "IS_NULL" : "IS_NOT_NULL";
    if (!value.type.fields) respell(scope, syntax, { NullTest: { arg: syntax.args![0], nulltesttype } });
    const test = isNull(
      value.kind === "Parameter" && value.type === unknown ? scope.state.reused(value) : settle(value, scope),
    );
    return wantsNull ? test : not(test);
  };
}

/** A NULL array has no elements. */
const inUnnest: Form = (site) => {
  const { syntax, scope } = site;
  const [value, given] = argumentsOf(site, 2);
  const test = applyQuantified(["="], "any", [value, given], scope, syntax.location);
  if (test.kind !== "Quantified" || (test.array.kind === "Constant" && test.array.value !== null))
    return test;
  return sharing(test.array, scope, (array) => and([{ ...test, array }, not(isNull(array))]));
};

export const operatorForms: Readonly<Record<string, Form>> = {
  $add: arithmetic("+"),
  $subtract: arithmetic("-"),
  $multiply: arithmetic("*"),
  $divide: arithmetic("/"),
  $negate: arithmetic("-", 1),
  $plus: arithmetic("+", 1),
  $concat: concatenate,
  $is_null: nullTest(true),
  $is_not_null: nullTest(false),
  $in_unnest: inUnnest,
};
