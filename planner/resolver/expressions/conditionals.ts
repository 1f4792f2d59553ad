// CASE, COALESCE, NULLIF, GREATEST and LEAST.
import type { CaseExpr, CoalesceExpr, MinMaxExpr } from "@pgsql/types";
import { isCollatable } from "../../../sql/catalog/collations.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { bool } from "../../../sql/types/boolean.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { listOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { call, choose, constant, relabel, sharing, sharingAll } from "../build.js";
import { notAllowed } from "../errors.js";
import { greatest, least } from "../runtime-functions.js";
import type { Scope } from "../scope.js";
import { coerceArgument, settle } from "../typing/coerce.js";
import { sortable, unsorted } from "../typing/collations.js";
import { unify } from "../typing/common-type.js";
import { resolveExpression } from "./expression.js";
import { applyOperator } from "./operators.js";

/** Set-returning functions run before the expression around them, so they cannot be skipped by a condition. */
function refusingSets(
  construct: string,
  location: number | undefined,
  scope: Scope,
  resolve: () => Expr,
): Expr {
  const before = scope.level.uses.sets;
  const expr = resolve();
  if (scope.level.uses.sets === before) return expr;
  const hint = "You might be able to move the set-returning function into a LATERAL FROM item.";
  throw notAllowed(`set-returning functions are not allowed in ${construct}`, location, hint);
}

export function resolveCase({ arg, args, defresult, location }: CaseExpr, scope: Scope): Expr {
  function withOperand(operand: Expr | undefined): Expr {
    const written = listOf(args, "CaseWhen").map((branch) => {
      const value = resolveExpression(branch.expr!, scope);
      const test = operand ? applyOperator(["="], operand, value, scope, branch.location) : value;
      return {
        when: coerceArgument(test, bool, "CASE/WHEN", scope),
        result: resolveExpression(branch.result!, scope),
      };
    });
    // ELSE has the first say in the result's type.
    const fallback = defresult ? resolveExpression(defresult, scope) : constant(unknown, null);
    const { type, typmod, values } = unify([fallback, ...written.map(({ result }) => result)], "CASE", scope);
    const branches = written.map(({ when }, index) => ({ when, result: values[index + 1] }));
    return { kind: "Case", branches, otherwise: values[0], type, typmod };
  }
  return refusingSets("CASE", location, scope, () =>
    arg ? sharing(settle(resolveExpression(arg, scope), scope), scope, withOperand) : withOperand(undefined),
  );
}

export function resolveCoalesce({ args, location }: CoalesceExpr, scope: Scope): Expr {
  return refusingSets("COALESCE", location, scope, () => {
    const { type, typmod, values } = unify(
      args!.map((node) => resolveExpression(node, scope)),
      "COALESCE",
      scope,
    );
    return { kind: "Coalesce", args: values, type, typmod };
  });
}

export function resolveExtreme({ op, args, location }: MinMaxExpr, scope: Scope): Expr {
  const [construct, fn] = op === "IS_GREATEST" ? ["GREATEST", greatest] : ["LEAST", least];
  const { type, typmod, values } = unify(
    args!.map((node) => resolveExpression(node, scope)),
    construct,
    scope,
  );
  const keys = values.map((value) => sortable(value, scope, values));
  if (type.ordering) return unsorted(call(fn, keys, keys[0].type, typmod), type);
  throw new SqlError(
    SqlState.undefinedFunction,
    `could not identify a comparison function for type ${type.displayName}`,
    { location },
  );
}

export function resolveNullIf(left: Expr, right: Expr, scope: Scope, location: number | undefined): Expr {
  const equal = applyOperator(["="], left, right, scope, location);
  const [first, second] = equal.args;
  const nothing = constant(first.type, null, first.typmod);
  if (!scope.state.usesCollations || !isCollatable(second.type))
    return sharing(first, scope, (value) => choose({ ...equal, args: [value, second] }, nothing, value));
  // The second operand has a say in the result's collation, as a branch that is never taken has.
  return sharingAll(equal.args, scope, ([value, other]) =>
    choose(
      { ...equal, args: [value, other] },
      choose(constant(bool, false), relabel(other, first), nothing),
      value,
    ),
  );
}
