// Binds a SELECT and a join, over relations that are bound already.
import type { Node } from "@pgsql/types";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { parameterPathOf } from "../parser/googlesql/literals.js";
import { bareNumber, pathOf } from "../parser/googlesql/nodes.js";
import { implicitAlias } from "../parser/googlesql/primaries.js";
import { ANONYMOUS } from "../parser/googlesql/select.js";
import { fieldsOf, listOf, startOf } from "../parser/nodes.js";
import type { Item, JoinSyntax, SelectSyntax } from "../parser/rvl/syntax.js";
import { invalidColumnReference, syntaxError } from "../resolver/errors.js";
import { sameName } from "../resolver/googlesql/structs.js";
import { columnOf, conjunctsOf, equality, referenceTo } from "./expressions.js";
import {
  bindExpression,
  columnNamed,
  requireName,
  undefinedColumn,
  type Bound,
  type InSight,
  type Parameters,
} from "./names.js";
import { argumentAt, stringIn } from "./parameters.js";
import {
  isGrouping,
  type Column,
  type JoinRelation,
  type Relation,
  type SelectRelation,
} from "./relation.js";

export const unnamed = (relation: Relation): Bound => ({ relation, columns: relation.columns, ranges: [] });

interface Output extends Column {
  readonly value: Node;
}

function bindStar({ range, except, location }: Item & { kind: "star" }, input: Bound): Output[] {
  const columns =
    range === undefined ? input.columns : input.ranges.find(({ name }) => sameName(name, range))?.columns;
  if (!columns)
    throw new SqlError(SqlState.undefinedTable, `missing FROM-clause entry for table "${range}"`, {
      location,
    });
  const missing = except.find((name) => !columns.some((column) => sameName(column.name, name)));
  if (missing !== undefined) throw undefinedColumn(missing, location);
  return columns.filter((column) => !except.some((name) => sameName(column.name, name))).map(passedOn);
}

const passedOn = (column: Column): Output => ({ ...column, value: referenceTo(column) });

function bindItem(item: Item, input: Bound, parameters: Parameters): Output[] {
  if (item.kind === "star") return bindStar(item, input);
  const value = bindExpression(item.value, input, parameters);
  const column = columnOf(value);
  const path = parameterPathOf(item.value);
  const named = path && stringIn(argumentAt(parameters.args, path));
  if (!column && named !== undefined && item.alias === undefined) throw undefinedColumn(named, item.location);
  const name =
    item.alias ??
    implicitAlias(item.value) ??
    (column && named?.split(".").at(-1)) ??
    column?.name ??
    ANONYMOUS;
  return [{ name, value, aggregation: item.aggregation ?? column?.aggregation }];
}

export function project(
  input: Bound,
  outputs: readonly Output[],
  filters: readonly Node[] = [],
): SelectRelation {
  const columns = outputs.map(({ name, aggregation }): Column => ({ name, aggregation }));
  const isCarried = (_: Column, index: number): boolean =>
    columnOf(outputs[index].value)?.aggregation === outputs[index].aggregation;
  const kept = new Set(outputs.filter(isGrouping).map(({ value }) => columnOf(value)));
  return {
    kind: "select",
    input: input.relation,
    columns,
    values: new Map(columns.map((column, index) => [column, outputs[index].value])),
    carried: new Set(columns.filter((column, index) => !isGrouping(column) && isCarried(column, index))),
    regroups: input.columns.some((column) => isGrouping(column) && !kept.has(column)),
    filters,
  };
}

/** A relation with just the columns that a star would give. */
export function closed(input: Bound): Relation {
  return input.columns === input.relation.columns
    ? input.relation
    : project(input, input.columns.map(passedOn));
}

function bindSortKey(key: Node, select: SelectRelation, input: Bound, parameters: Parameters): Node {
  const position = fieldsOf(bareNumber(key), "A_Const")?.ival?.ival;
  if (position !== undefined) {
    const column = position > 0 ? select.columns.at(position - 1) : undefined;
    if (!column)
      throw invalidColumnReference(`ORDER BY position ${position} is not in select list`, startOf(key));
    return referenceTo(column);
  }
  const selectedFrom = (columns: readonly Column[]): Column[] =>
    select.columns.filter((column) => columns.includes(columnOf(select.values.get(column))!));
  const ranges = input.ranges.map(({ name, columns }) => ({ name, columns: selectedFrom(columns) }));
  const inSight = { columns: select.columns, ranges };
  const path = parameterPathOf(key);
  if (!path) return bindExpression(key, inSight, parameters);
  return referenceTo(requireColumn(inSight, requireName(parameters.args, path, startOf(key)), startOf(key)));
}

function requireColumn({ columns }: InSight, name: string, location: number | undefined): Column {
  const column = columnNamed(columns, name, location);
  if (!column) throw undefinedColumn(name, location);
  return column;
}

export function bindSelect(
  { items, where, orderBy, limit }: SelectSyntax,
  input: Bound,
  parameters: Parameters,
): Bound {
  const outputs = items.flatMap((item) => bindItem(item, input, parameters));
  const select = project(input, outputs, conjunctsOf(where && bindExpression(where, input, parameters)));
  const count = (node: Node | undefined): Node | undefined =>
    node && bindExpression(node, { columns: [], ranges: [] }, parameters);
  return unnamed({
    ...select,
    orderBy:
      orderBy &&
      listOf(orderBy, "SortBy").map((key) => ({
        SortBy: { ...key, node: bindSortKey(key.node!, select, input, parameters) },
      })),
    limit: limit && { ...limit, limitCount: count(limit.limitCount), limitOffset: count(limit.limitOffset) },
  });
}

function usingName(node: Node, { args }: Parameters): string {
  const [parameter, path] = [parameterPathOf(node), pathOf(node)];
  if (parameter) return requireName(args, parameter, startOf(node));
  if (path?.length !== 1) throw syntaxError("USING takes the names of columns", startOf(node));
  return path[0];
}

export function bindJoin(
  { type, on, using = [] }: JoinSyntax,
  first: Bound,
  second: Bound,
  parameters: Parameters,
): Bound {
  const ranges = [...first.ranges, ...second.ranges];
  const all = [...first.columns, ...second.columns];
  const [left, right] = type === "right" ? [second, first] : [first, second];
  const pairs = using.map((node) =>
    [left, right].map((side) => requireColumn(side, usingName(node, parameters), startOf(node))),
  );
  const relation: JoinRelation = {
    kind: "join",
    type: type === "right" ? "left" : type,
    left: left.relation,
    right: right.relation,
    columns: [...left.relation.columns, ...right.relation.columns],
    conditions: [
      ...pairs.map(([a, b]) => equality(referenceTo(a), referenceTo(b))),
      ...conjunctsOf(on && bindExpression(on, { columns: all, ranges }, parameters)),
    ],
  };
  const others = all.filter((column) => !pairs.flat().includes(column));
  if (type !== "full" || pairs.length === 0)
    return { relation, columns: [...pairs.map(([column]) => column), ...others], ranges };

  // The merged column of a full join is either side's.
  const merged = pairs.map((pair) => ({
    name: pair[0].name,
    value: { CoalesceExpr: { args: pair.map(referenceTo) } },
  }));
  const select = project(unnamed(relation), [...merged, ...relation.columns.map(passedOn)]);
  const above = (column: Column): Column => select.columns[merged.length + relation.columns.indexOf(column)];
  return {
    relation: select,
    columns: [...select.columns.slice(0, merged.length), ...others.map(above)],
    ranges: ranges.map(({ name, columns }) => ({ name, columns: columns.map(above) })),
  };
}
