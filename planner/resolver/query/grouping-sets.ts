// Several grouping sets: the input is computed once, each set aggregates it, and the results are appended.
import { int4 } from "../../../sql/types/integer.js";
import { columnRef, type Column, type ColumnId, type Expr } from "../../plan/expr.js";
import type { Branch, Plan } from "../../plan/plan.js";
import { freeColumns, outputColumns } from "../../plan/walk.js";
import { constant, Projection } from "../build.js";
import type { Scope } from "../scope.js";
import { replaceInExpression } from "../trees.js";
import type { GroupingSet } from "./group-by.js";
import type { Grouping } from "./grouping.js";

const NAME = "grouping input";

export function unionOfGroupingSets(grouping: Grouping, scope: Scope): Plan {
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
