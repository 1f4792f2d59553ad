// Evaluating calls while planning.
import type { Environment } from "../../sql/core/environment.js";
import { SqlError } from "../../sql/core/errors.js";
import type { CallSite } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { Call, Expr } from "../plan/expr.js";
import { isShardLocal } from "./facts.js";

export function callSite(args: readonly Expr[], returnType: SqlType): CallSite {
  const constants = args.map((arg) => (arg.kind === "Constant" ? arg.value : undefined));
  return { argTypes: args.map(({ type }) => type), returnType, constants };
}

/** Undefined if it cannot be known now. That includes an error, which must wait until a row reaches the call. */
export function tryCall(expr: Call, values: readonly Value[], environment: Environment): Value | undefined {
  const { fn, args, type } = expr;
  if (fn.strict && values.includes(null)) return null;
  if (fn.waits || !isShardLocal(expr)) return undefined;
  try {
    return fn.bind(callSite(args, type)).run.call(environment, ...values);
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}
