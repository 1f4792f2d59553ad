// The functions that a measure may have. Rows are aggregated in stages, so each must give the same for its own results
// as for all their inputs. That is taken on trust of an aggregate that a user has made.
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { functionsNamed } from "../../sql/core/function.js";
import type { ResolveContext } from "../resolve-context.js";

/** Those that a repeated row does not change. */
const IDEMPOTENT = new Set([
  "min",
  "max",
  "any_value",
  "logical_and",
  "logical_or",
  "bool_and",
  "bool_or",
  "bit_and",
  "bit_or",
]);
const ADDITIVE = new Set(["sum", "bit_xor", "array_concat_agg"]);

export const countsRepeats = (aggregation: string): boolean => !IDEMPOTENT.has(aggregation);

export function checkAggregation(name: string, { catalog, searchPath }: ResolveContext): void {
  if (IDEMPOTENT.has(name) || ADDITIVE.has(name)) return;
  if (name === "countif" || functionsNamed(name).some(({ kind }) => kind === "aggregate")) {
    throw unsupported(`${name} as the aggregation of a measure`, {
      hint: 'Count with 1 AS n [aggregation = "sum"], and divide sums in a query around them.',
    });
  }
  if (!searchPath.some((schema) => catalog.functionsNamed(schema, name).some(({ aggregate }) => aggregate)))
    throw new SqlError(SqlState.undefinedFunction, `aggregate function ${name} does not exist`);
}
