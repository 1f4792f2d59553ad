// Where GoogleSQL compares differently, which is for floats and STRUCTs, and the order in which it sorts NaN.
import type { SortBy } from "@pgsql/types";
import type { ScalarFunction } from "../../../sql/core/function.js";
import { FLOAT_COMPARISONS, isFloat, isNumber, structEqual } from "../../../sql/googlesql/comparisons.js";
import { GOOGLESQL_SCHEMA } from "../../../sql/googlesql/declare.js";
import { namesOf } from "../../parser/nodes.js";
import type { Call, Expr } from "../../plan/expr.js";
import { mapOperands } from "../../plan/walk.js";
import { and, call, not, sharingAll } from "../build.js";
import { resolveExpression } from "../expressions/expression.js";
import type { Scope } from "../scope.js";
import { respell, type SyntaxForm } from "./forms.js";

const isPlainNumber = (value: Expr): boolean => value.kind === "Constant" && !Number.isNaN(value.value);

function exactComparison({ comparison }: ScalarFunction, { type }: Expr): ScalarFunction | undefined {
  if (comparison && isFloat(type)) return FLOAT_COMPARISONS[comparison];
  return type.fields && (comparison === "=" || comparison === "<>") ? structEqual : undefined;
}

/** PostgreSQL's test stays beside the exact one, which implies it, so that keys and hash joins still serve. */
export function compareExactly(test: Call, scope: Scope): Expr {
  const { fn, args } = test;
  const exact = fn.comparison && exactComparison(fn, args[0]);
  if (!exact) return test;
  if (exact === structEqual) return fn.comparison === "=" ? call(exact, args) : not(call(exact, args));
  // PostgreSQL's NaN is above all numbers, so it passes only the tests in which it may be the greater side.
  const greater =
    fn.comparison!.startsWith("<") && fn.comparison !== "<>"
      ? [args[1]]
      : fn.comparison!.startsWith(">")
        ? [args[0]]
        : args;
  if (greater.some(isPlainNumber)) return test;
  if (fn.comparison === "<>") return call(exact, args);
  return sharingAll(args, scope, (shared) => and([{ ...test, args: shared }, call(exact, shared)]));
}

/** Around a comparison, BETWEEN, IN or simple CASE. It corrects the tests which that has made, and none within operands. */
export const resolveComparison: SyntaxForm = ([node], scope, syntax) => {
  let differs = false;
  function corrected(expr: Expr): Expr {
    switch (expr.kind) {
      case "Call": {
        const exact = compareExactly(expr, scope);
        differs ||= exact !== expr;
        return exact;
      }
      case "Quantified": {
        const exact = exactComparison(expr.fn, expr.left);
        differs ||= exact !== undefined;
        return exact ? { ...expr, fn: exact } : expr;
      }
      case "Let":
        return { ...expr, body: corrected(expr.body) };
      case "Subquery":
        return expr.mode === "any" ? { ...expr, value: corrected(expr.value) } : expr;
      case "Case":
        return {
          ...expr,
          branches: expr.branches.map(({ when, result }) => ({ when: corrected(when), result })),
        };
      case "And":
      case "Or":
      case "Not":
        return mapOperands(expr, corrected);
      default:
        return expr;
    }
  }
  // This call is no level of nesting that the user wrote.
  scope.state.ascend();
  const test = corrected(resolveExpression(node, scope));
  scope.state.descend();
  if (!differs) respell(scope, syntax, node);
  return test;
};

/** Undefined unless the key is GoogleSQL's, which sorts by an operator of the reserved schema. */
export function googleDirection(
  key: SortBy,
  value: Expr,
  scope: Scope,
): { descending: boolean; nanFirst: boolean } | undefined {
  const [schema, symbol] = namesOf(key.useOp);
  if (schema !== GOOGLESQL_SCHEMA) return undefined;
  const descending = symbol === ">";
  const nanFirst = isFloat(value.type);
  const direction = descending ? "SORTBY_DESC" : "SORTBY_DEFAULT";
  if (!nanFirst) respell(scope, key, { SortBy: { ...key, useOp: undefined, sortby_dir: direction } });
  return { descending, nanFirst };
}

/** Puts a key that tells NaN from numbers before each that asks for it. */
export function withNanKeys<Key extends { readonly value: Expr; readonly nanFirst?: boolean }>(
  keys: readonly Key[],
): Omit<Key, "nanFirst">[] {
  return keys.flatMap(({ nanFirst, ...key }) =>
    nanFirst ? [{ ...key, value: call(isNumber, [key.value]) }, key] : [key],
  );
}
