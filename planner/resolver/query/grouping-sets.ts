// Several grouping sets: the input is computed once, each set aggregates it, and the results are appended.
import { functionWithSignature, type AggregateFunction } from "../../../sql/core/function.js";
import { int4, int8 } from "../../../sql/types/integer.js";
import { numeric } from "../../../sql/types/numeric.js";
import { coalesce } from "../../expressions/build.js";
import { columnRef, type Column, type ColumnId, type Expr } from "../../plan/expr.js";
import type { AggregateCall, Branch, Plan } from "../../plan/plan.js";
import { freeColumns, outputColumns } from "../../plan/walk.js";
import { constant, passThrough, plain, Projection } from "../build.js";
import type { Scope } from "../scope.js";
import { replaceInExpression } from "../trees.js";
import { coerce } from "../typing/coerce.js";
import type { GroupingSet } from "./group-by.js";
import type { Grouping } from "./grouping.js";

const NAME = "grouping input";

/** The aggregate that gives `call`'s result from its results over parts of the rows, if one does so exactly. */
function combinerOf({
  fn,
  column: { type },
  distinct,
  orderBy,
}: AggregateCall): AggregateFunction | undefined {
  if (distinct || orderBy?.length || fn.schema !== "pg_catalog") return undefined;
  if (fn.intrinsic === "min" || fn.intrinsic === "max") return fn;
  const isExactSum = (fn.name === "count" || fn.name === "sum") && (type === int8 || type === numeric);
  return isExactSum
    ? (functionWithSignature(`pg_catalog.sum(${type.name})`) as AggregateFunction)
    : undefined;
}

/** Where one set has all the keys, as in ROLLUP and CUBE, the others can combine its groups in place of the rows. */
function overFinestGroups(grouping: Grouping, scope: Scope): Plan | undefined {
  const { input, keys, sets, aggregates, masks } = grouping;
  const combiners = aggregates.map(combinerOf);
  const outputs = new Set(keys.map(({ output }) => output.id));
  const usesOutputs = aggregates.some(({ args, filter }) =>
    [...args, ...(filter ? [filter] : [])].some((operand) =>
      [...freeColumns(operand)].some((id) => outputs.has(id)),
    ),
  );
  const hasFinestSet = keys.length > 0 && sets.some((set) => new Set(set).size === keys.length);
  if (!hasFinestSet || usesOutputs || !combiners.every((fn) => fn !== undefined)) return undefined;

  const parts = aggregates.map((call) => ({
    ...call,
    column: scope.state.newColumn(call.column.name, call.column),
  }));
  const combined = parts.map(({ column }, index): AggregateCall => {
    const typed = combiners[index].name === "sum" ? plain(numeric) : column;
    return {
      column: scope.state.newColumn(column.name, typed),
      fn: combiners[index],
      args: [columnRef(column)],
    };
  });
  const groupBy = [...new Map(keys.map((key) => [key.input.id, key.input])).values()];
  const finest: Plan = { kind: "Aggregate", input, groupBy, aggregates: parts, phase: "complete" };
  const results = aggregates.map(({ column, fn }, index) => {
    const value = coerce(columnRef(combined[index].column), column, "assignment", scope);
    return { column, value: fn.name === "count" ? coalesce(value, constant(int8, 0)) : value };
  });
  return {
    kind: "Project",
    input: aggregateEachSet({ ...grouping, input: finest, aggregates: combined }, scope),
    assignments: [
      ...keys.map(({ output }) => passThrough(output)),
      ...results,
      ...masks.map(({ column }) => passThrough(column)),
    ],
  };
}

export function unionOfGroupingSets(grouping: Grouping, scope: Scope): Plan {
  return overFinestGroups(grouping, scope) ?? aggregateEachSet(grouping, scope);
}

function aggregateEachSet(grouping: Grouping, scope: Scope): Plan {
  const { input, keys, sets, aggregates, masks } = grouping;
  const needed = new Set([
    ...keys.map((key) => key.input.id),
    ...aggregates.flatMap(({ args, filter, orderBy = [] }) => [
      ...[...args, ...(filter ? [filter] : [])].flatMap((operand) => [...freeColumns(operand)]),
      ...orderBy.map(({ column }) => column.id),
    ]),
  ]);
  const shared = outputColumns(input).filter((column) => needed.has(column.id));
  const id = scope.state.newCommonTableId();
  const columns = [
    ...keys.map(({ output }) => output),
    ...[...aggregates, ...masks].map(({ column }) => column),
  ];
  const branches = sets.map((set) => aggregateSet(grouping, set, { id, shared }, scope));
  const definition = { plan: input, columns: shared.map((column) => column.id) };
  return { kind: "With", id, name: NAME, definition, input: { kind: "UnionAll", columns, branches } };
}

function aggregateSet(
  grouping: Grouping,
  set: GroupingSet,
  source: { id: number; shared: readonly Column[] },
  scope: Scope,
): Branch {
  const fresh = (column: Column): Column => scope.state.newColumn(column.name, column);
  const copies = new Map(source.shared.map((column) => [column.id, fresh(column)]));
  const keyValues = grouping.keys.map(({ input }, index) =>
    set.includes(index) ? columnRef(copies.get(input.id)!) : constant(input.type, null, input.typmod),
  );
  const replacements = new Map<ColumnId, Expr>([
    ...[...copies].map(([id, copy]) => [id, columnRef(copy)] as const),
    ...grouping.keys.map(({ output }, index) => [output.id, keyValues[index]] as const),
  ]);
  const rename = (operand: Expr): Expr =>
    replaceInExpression(operand, {
      expression: (expr) => (expr.kind === "Column" ? replacements.get(expr.id) : undefined),
    });

  const aggregates = grouping.aggregates.map((call) => ({
    ...call,
    column: fresh(call.column),
    args: call.args.map(rename),
    directArgs: call.directArgs?.map(rename),
    filter: call.filter && rename(call.filter),
    orderBy: call.orderBy?.map((key) => ({ ...key, column: copies.get(key.column.id)! })),
  }));
  const input: Plan = { kind: "CteScan", id: source.id, name: NAME, columns: [...copies.values()] };
  const groupBy = set.map((index) => copies.get(grouping.keys[index].input.id)!);
  const projection = new Projection(
    { kind: "Aggregate", input, groupBy, aggregates, phase: "complete" },
    scope,
  );
  const masks = grouping.masks.map(({ keys }) =>
    constant(
      int4,
      keys.reduce((mask, key) => mask * 2 + (set.includes(key) ? 0 : 1), 0),
    ),
  );
  const values = [...keyValues, ...aggregates.map(({ column }) => columnRef(column)), ...masks];
  const columns = values.map((value) => projection.distinctColumn(value).id);
  return { plan: projection.plan(), columns };
}
