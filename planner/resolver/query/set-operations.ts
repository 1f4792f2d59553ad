// UNION, INTERSECT and EXCEPT.
import type { SelectStmt } from "@pgsql/types";
import type { Typed } from "../../../sql/core/type.js";
import { columnRef, type Column } from "../../plan/expr.js";
import type { Branch, Plan } from "../../plan/plan.js";
import { Projection, relabel } from "../build.js";
import { notAllowed, syntaxError } from "../errors.js";
import { outputRange } from "../from/from.js";
import type { Scope } from "../scope.js";
import { inheritCollation } from "../typing/collations.js";
import { coerceToCommon, commonType } from "../typing/common-type.js";
import { readLocking, refuseLocking } from "./locking.js";
import { requireEquality, resolveLimit, resolveOrderBy } from "./ordering.js";
import { outputValue, resolveSelect, type Output, type QueryOptions, type ResolvedQuery } from "./query.js";
import { present } from "./select.js";
import type { Target } from "./targets.js";

export function resolveSetOperation(select: SelectStmt, scope: Scope, { lock }: QueryOptions): ResolvedQuery {
  const construct = select.op!.replace("SETOP_", "");
  const locking = readLocking(select, lock);
  if (locking) refuseLocking(locking, "UNION/INTERSECT/EXCEPT");

  const operands = operandsOf(select).map((operand) =>
    resolveSelect(operand, scope.nested(), { keepUntyped: true }),
  );
  const outputs = commonOutputs(operands, construct, scope);
  const columns = outputs.map(({ column }) => column);
  const branches = operands.map((operand) => toBranch(operand, columns, construct, scope));
  const all = select.all ?? false;
  if (!all || construct !== "UNION") for (const column of columns) requireEquality(columnRef(column), scope);

  const [left, right] = branches;
  const union: Plan = { kind: "UnionAll", columns, branches };
  let plan: Plan = all ? union : { kind: "Distinct", input: union, on: columns };
  if (construct !== "UNION")
    plan = {
      kind: "SetOperation",
      operation: construct === "EXCEPT" ? "except" : "intersect",
      all,
      columns,
      left,
      right,
    };
  return orderAndLimit({ plan, outputs }, select, scope);
}

/** A chain of unions is one operation, however long. */
function operandsOf(select: SelectStmt): SelectStmt[] {
  const continues = (inner: SelectStmt): boolean =>
    select.op === "SETOP_UNION" &&
    inner.op === "SETOP_UNION" &&
    (inner.all === true || !select.all) &&
    !(inner.sortClause ?? inner.limitCount ?? inner.limitOffset ?? inner.withClause ?? inner.lockingClause);
  const operands = [select.rarg!];
  let left = select.larg!;
  for (; continues(left); left = left.larg!) operands.push(left.rarg!);
  return [left, ...operands.reverse()];
}

export function checkColumnCount(operand: ResolvedQuery, count: number, construct: string): void {
  if (operand.outputs.length !== count)
    throw syntaxError(`each ${construct} query must have the same number of columns`);
}

/** Types are settled pair by pair from the left, so two NULLs make text before a later branch is looked at. */
function commonOutputs(
  [first, ...others]: readonly ResolvedQuery[],
  construct: string,
  scope: Scope,
): Output[] {
  for (const operand of others) checkColumnCount(operand, first.outputs.length, construct);
  return first.outputs.map((output, index) => {
    const typed = others.reduce(
      (sofar, { outputs }) => ({
        ...sofar,
        ...commonType([sofar, outputValue(outputs[index])], construct, scope),
      }),
      outputValue(output),
    );
    const sources = [first, ...others].map(({ outputs }) => outputValue(outputs[index]));
    return {
      name: output.name,
      column: inheritCollation(scope.state.newColumn(output.name, typed), sources, scope),
    };
  });
}

export function toBranch(
  { plan, outputs }: ResolvedQuery,
  types: readonly Typed[],
  construct: string,
  scope: Scope,
): Branch {
  if (outputs.every(({ column, untyped }, index) => !untyped && column.type === types[index].type)) {
    return { plan, columns: outputs.map(({ column }) => column.id) };
  }
  const projection = new Projection(plan, scope);
  const columns = outputs.map((output, index): Column => {
    const value = coerceToCommon(outputValue(output), types[index].type, construct, scope);
    return projection.distinctColumn(
      value.kind === "Column" ? value : relabel(value, types[index]),
      output.name,
    );
  });
  return { plan: projection.plan(), columns: columns.map(({ id }) => id) };
}

/** The ORDER BY and LIMIT of a set operation or VALUES, which see only its result. */
export function orderAndLimit(query: ResolvedQuery, select: SelectStmt, outer: Scope): ResolvedQuery {
  if (select.lockingClause) refuseLocking(readLocking(select)!, "VALUES");
  if (!select.sortClause && !select.limitCount && !select.limitOffset) return query;
  const scope = outer.seeing([outputRange(query.outputs)]);
  const targets: Target[] = query.outputs.map(({ name, column }) => ({ name, value: columnRef(column) }));
  const orderBy = resolveOrderBy(select, targets, scope);
  const { aggregates, windowCalls } = scope.level;
  if (
    (select.larg && targets.length > query.outputs.length) ||
    aggregates.length > 0 ||
    windowCalls.length > 0
  ) {
    const hint = "Add the expression/function to every SELECT, or move the UNION into a FROM clause.";
    throw notAllowed(
      "invalid UNION/INTERSECT/EXCEPT ORDER BY clause",
      scope.state.locationOf(targets.at(-1)!.value),
      hint,
    );
  }
  return present(query.plan, { targets, orderBy, limit: resolveLimit(select, outer) }, scope);
}
