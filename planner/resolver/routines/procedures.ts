// CALL, as a query of one row whose columns are the procedure's output parameters.
import type { CallStmt, Node } from "@pgsql/types";
import type { ScalarFunction } from "../../../sql/core/function.js";
import { fieldsOf } from "../../parser/nodes.js";
import { columnRef } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { call, extended } from "../build.js";
import { checkPlainSyntax, resolveArguments } from "../expressions/calls.js";
import { fieldValues } from "../expressions/rows.js";
import { wrongObjectType } from "../errors.js";
import { bindCall, candidatesFor, matchesFor, noSuchFunction, signatureOf } from "../names/functions.js";
import type { ResolvedQuery } from "../query/query.js";
import { singleRow } from "../runtime-functions.js";
import type { Scope } from "../scope.js";
import { outputParameters, userFunctionOf } from "./user-functions.js";

export interface ResolvedCall extends ResolvedQuery {
  /** What was written for each output parameter, unless it was left to its default. */
  readonly outputArguments: readonly (Node | undefined)[];
}

export function resolveProcedureCall({ funccall }: CallStmt, outer: Scope): ResolvedCall {
  const scope = outer.in("callArgument");
  const written = { ...resolveArguments(funccall!, scope), isProcedure: true };
  const matches = matchesFor(written, candidatesFor(written, scope), scope.state.userCasts);
  if (matches.length !== 1) throw noSuchFunction(written, matches.length > 1);
  const [{ fn, positions }] = matches;
  const definition = userFunctionOf(fn);
  if (!definition?.isProcedure)
    throw wrongObjectType(
      `${signatureOf(written)} is not a procedure`,
      written.location,
      "To call a function, use SELECT.",
    );
  checkPlainSyntax(funccall!);

  const { args, returns } = bindCall(written, matches[0], scope);
  const value = call(
    fn as ScalarFunction,
    args.filter((_, position) => definition.parameters[position].mode !== "out"),
    returns,
  );
  const result = scope.columnFor(value);
  const fields = returns.fields ? fieldValues(columnRef(result)) : [];
  const assignments = fields.map((field, index) => ({
    column: scope.columnFor(field, returns.fields![index].name),
    value: field,
  }));
  const outputArguments = outputParameters(definition).map((parameter) => {
    const node = funccall!.args?.[positions.indexOf(definition.parameters.indexOf(parameter))];
    return fieldsOf(node, "NamedArgExpr")?.arg ?? node;
  });
  // As a FunctionScan's argument the call is made exactly once, whether or not anything reads its result.
  const called: Plan = { kind: "FunctionScan", calls: [{ fn: singleRow, args: [value], columns: [result] }] };
  return {
    plan: extended(called, assignments),
    outputs: assignments.map(({ column }) => ({ name: column.name, column })),
    outputArguments,
  };
}
