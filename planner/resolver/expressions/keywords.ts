// CURRENT_DATE, CURRENT_USER and the other values that SQL spells without parentheses.
import type { SQLValueFunction, SQLValueFunctionOp } from "@pgsql/types";
import { builtInTypeNamed } from "../../../sql/types/lookup.js";
import type { Expr } from "../../plan/expr.js";
import type { Scope } from "../scope.js";
import { coerce } from "../typing/coerce.js";
import { callBuiltIn } from "./calls.js";

/** Each of these is the transaction's start, cast to a type. */
const MOMENTS = new Map([
  ["current_date", "date"],
  ["current_time", "timetz"],
  ["current_timestamp", "timestamptz"],
  ["localtime", "time"],
  ["localtimestamp", "timestamp"],
]);

const FUNCTIONS = new Map([
  ["current_role", "current_user"],
  ["user", "current_user"],
  ["current_catalog", "current_database"],
]);

export const keywordName = (op: SQLValueFunctionOp): string => op.replace(/^SVFOP_|_N$/g, "").toLowerCase();

export function resolveKeyword(
  { op, typmod: precision = 0, location }: SQLValueFunction,
  scope: Scope,
): Expr {
  const name = keywordName(op!);
  const typeName = MOMENTS.get(name);
  if (!typeName) return callBuiltIn(FUNCTIONS.get(name) ?? name, [], scope, location);
  const type = builtInTypeNamed(typeName)!;
  const typmod = op!.endsWith("_N") ? type.modifier!.parse([precision]) : -1;
  return coerce(callBuiltIn("now", [], scope, location), { type, typmod }, "explicit", scope);
}
