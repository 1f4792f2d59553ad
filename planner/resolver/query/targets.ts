// Select lists and RETURNING lists.
import type { Node } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text } from "../../../sql/types/text.js";
import { fieldsOf, listOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { constant, Projection } from "../build.js";
import { expandItem, noteSource, resolveExpression } from "../expressions/expression.js";
import { outputName } from "../expressions/output-name.js";
import { plainPath } from "../googlesql/structs.js";
import { resolveColumnRef } from "../names/columns.js";
import type { Scope } from "../scope.js";
import { settle } from "../typing/coerce.js";
import type { Output, ResolvedQuery } from "./query.js";

const MAX_TARGETS = 1664;

/** ORDER BY and its kin refer to a target by identity, and its value is replaced as the query is put together. */
export interface Target {
  /** Absent if it is there only to be sorted or compared by. */
  readonly name?: string;
  value: Expr;
  readonly origin?: Output["origin"];
}

export function resolveTargets(nodes: readonly Node[] | undefined, scope: Scope): Target[] {
  const targets = listOf(nodes, "ResTarget").flatMap(({ name, val }): Target[] => {
    const columns = expandItem(val!, scope);
    if (columns) return columns;
    const reference = fieldsOf(plainPath(val!, scope), "ColumnRef");
    const column = reference && resolveColumnRef(reference, scope);
    const value = column ? noteSource(column.value, val!, scope) : resolveExpression(val!, scope);
    return [{ name: name ?? outputName(val!, scope.state) ?? "?column?", value, origin: column?.origin }];
  });
  if (targets.length > MAX_TARGETS)
    throw new SqlError(SqlState.tooManyColumns, `target lists can have at most ${MAX_TARGETS} entries`);
  return targets;
}

/** Adds a target's column to a projection. */
export function projectTarget({ name, value, origin }: Target, projection: Projection): Output {
  const untyped = value.type === unknown ? value : undefined;
  const column = projection.distinctColumn(untyped ? constant(text, null) : value, name);
  return { name: name ?? column.name, column, origin, untyped };
}

/** `scope` has the ranges that RETURNING sees, whose columns `input` gives. */
export function resolveReturning(
  nodes: readonly Node[] | undefined,
  input: Plan,
  scope: Scope,
): ResolvedQuery {
  if (!nodes?.length) return { plan: input, outputs: [] };
  const projection = new Projection(input, scope);
  const outputs = resolveTargets(nodes, scope.in("returning")).map((target) =>
    projectTarget({ ...target, value: settle(target.value, scope) }, projection),
  );
  return { plan: projection.plan(), outputs };
}
