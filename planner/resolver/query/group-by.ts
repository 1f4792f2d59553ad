// The GROUP BY clause, with ROLLUP, CUBE and GROUPING SETS spelled out.
import type { Node, SelectStmt } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { fieldsOf, startOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { groupingError, windowingError } from "../errors.js";
import { resolveExpression } from "../expressions/expression.js";
import type { Scope } from "../scope.js";
import { sameExpression, usesAny } from "../trees.js";
import { settle } from "../typing/coerce.js";
import { listedTarget, requireEquality } from "./ordering.js";
import type { Target } from "./targets.js";

/** Indexes into `GroupBy.keys`. */
export type GroupingSet = readonly number[];

export interface GroupBy {
  readonly keys: readonly Expr[];
  /** One, unless the clause has grouping sets. */
  readonly sets: readonly GroupingSet[];
}

const MAX_SETS = 4096;
const MAX_CUBE_ELEMENTS = 12;

export function resolveGroupBy(
  { groupClause = [], groupDistinct }: SelectStmt,
  targets: readonly Target[],
  outer: Scope,
): GroupBy {
  const scope = outer.in("groupBy");
  const keys: Expr[] = [];

  /** `(a, b)` is two keys here, and not a row. */
  function keysOf(node: Node): number[] {
    const list = fieldsOf(node, "RowExpr");
    if (list?.row_format === "COERCE_IMPLICIT_CAST") return list.args!.flatMap(keysOf);
    const value = resolveKey(node, targets, scope);
    const index = keys.findIndex((key) => sameExpression(key, value));
    return [index >= 0 ? index : keys.push(value) - 1];
  }

  function setsOf(node: Node): GroupingSet[] {
    const { kind, content = [], location } = fieldsOf(node, "GroupingSet") ?? {};
    if (!kind) return [keysOf(node)];
    if (kind === "GROUPING_SET_SETS") return content.flatMap(setsOf);
    const elements = content.map(keysOf);
    if (kind !== "GROUPING_SET_CUBE")
      return [...elements.map((_, dropped) => elements.slice(0, elements.length - dropped).flat()), []];
    if (elements.length > MAX_CUBE_ELEMENTS) {
      throw new SqlError(SqlState.tooManyColumns, `CUBE is limited to ${MAX_CUBE_ELEMENTS} elements`, {
        location,
      });
    }
    return product(elements.map((element) => [element, []]));
  }

  const sets = product(groupClause.map(setsOf)).map((set) => [...new Set(set)].sort((a, b) => a - b));
  return { keys, sets: groupDistinct ? [...new Map(sets.map((set) => [set.join(), set])).values()] : sets };
}

function product(factors: readonly (readonly GroupingSet[])[]): GroupingSet[] {
  if (factors.reduce((count, factor) => count * factor.length, 1) > MAX_SETS) {
    throw new SqlError(SqlState.statementTooComplex, `too many grouping sets present (maximum ${MAX_SETS})`);
  }
  return factors.reduce<GroupingSet[]>(
    (sets, factor) => sets.flatMap((set) => factor.map((more) => [...set, ...more])),
    [[]],
  );
}

function resolveKey(node: Node, targets: readonly Target[], scope: Scope): Expr {
  const { aggregates, groupings, windowCalls } = scope.level;
  const listed = listedTarget(node, targets, scope);
  const given = listed?.value ?? resolveExpression(node, scope);
  if (listed && usesAny(given, [...aggregates, ...groupings]))
    throw groupingError("aggregate functions are not allowed in GROUP BY", startOf(node));
  if (listed && usesAny(given, windowCalls))
    throw windowingError("window functions are not allowed in GROUP BY", startOf(node));
  const value = settle(given, scope);
  if (listed) listed.value = value;
  requireEquality(value, scope);
  return value;
}
