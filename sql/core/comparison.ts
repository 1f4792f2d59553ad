// The six comparison operators, derived from a type's ordering.
import { SqlError, SqlState } from "./errors.js";
import { scalar, type Comparison } from "./function.js";
import type { Ordering, SqlType } from "./type.js";
import type { Value } from "./value.js";

/** What each operator makes of a `compare` result, and the suffix of its function's name. */
export const COMPARISONS: Readonly<
  Record<Comparison, { suffix: string; holds: (order: number) => boolean }>
> = {
  "=": { suffix: "eq", holds: (order) => order === 0 },
  "<>": { suffix: "ne", holds: (order) => order !== 0 },
  "<": { suffix: "lt", holds: (order) => order < 0 },
  "<=": { suffix: "le", holds: (order) => order <= 0 },
  ">": { suffix: "gt", holds: (order) => order > 0 },
  ">=": { suffix: "ge", holds: (order) => order >= 0 },
};

/**
 * Declares `<prefix>eq` to `<prefix>ge` with their operators. `left` and `right` must share a
 * representation and an ordering, as int4 and int8 do; they may be polymorphic.
 */
export function defineComparisons(
  prefix: string,
  returns: SqlType<boolean>,
  left: SqlType,
  right: SqlType = left,
): void {
  for (const [operator, { suffix, holds }] of Object.entries(COMPARISONS)) {
    scalar({
      name: prefix + suffix,
      operator,
      comparison: operator as Comparison,
      args: [left, right],
      returns,
      bind(site) {
        const ordering = orderingOf(site.argTypes[0], operator);
        return { run: (a: NonNullable<Value>, b: NonNullable<Value>) => holds(ordering.compare(a, b)) };
      },
    });
  }
}

export function orderingOf(type: SqlType, operator = "<"): Ordering<NonNullable<Value>> {
  if (type.ordering) return type.ordering;
  const kind = operator === "=" || operator === "<>" ? "equality" : "ordering";
  throw new SqlError(
    SqlState.undefinedFunction,
    `could not identify an ${kind} operator for type ${type.displayName}`,
  );
}
