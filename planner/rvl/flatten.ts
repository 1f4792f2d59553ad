// Turns a relation into one FROM clause, given what is wanted of it. Projections dissolve, so that each measure can still
// be traced to the source whose rows it belongs to. On the way down columns are pruned, filters are pushed to their
// sources, and a left join whose right side gives nothing is dropped, which in RVL never changes a result.
import type { Node } from "@pgsql/types";
import { booleanNode } from "../parser/googlesql/nodes.js";
import {
  allOf,
  columnOf,
  columnsIn,
  comparisonIn,
  equatedIn,
  isVolatile,
  referenceTo,
  substitute,
} from "./expressions.js";
import {
  isGrouping,
  isMeasure,
  type Column,
  type JoinRelation,
  type Relation,
  type SelectRelation,
} from "./relation.js";
import { makeSource, type Aliases, type Source } from "./sources.js";

export interface Demand {
  readonly columns: ReadonlySet<Column>;
  /** Those of `columns` that an expression needs row by row, so that the rows which hold them must not be merged. */
  readonly perRow: ReadonlySet<Column>;
  /** No rows at all may be merged. */
  readonly allRows?: boolean;
  /** Conjuncts, over the relation's columns. */
  readonly filters: readonly Node[];
  /** Nothing is joined to it, so the query's own GROUP BY is all the aggregation that it needs. */
  readonly isAlone?: boolean;
}

export interface Value {
  /** In SQL. A source's column is always the same node. */
  readonly sql: Node;
  /** The sources that it is made from. A measure counts once for each combination of their rows. */
  readonly owners: readonly Source[];
  /** It is a source's own column, and so NULL wherever that source is absent. */
  readonly isStored?: boolean;
}

/** Where `from` is known, so is `to`. With `within`, only for rows that have one of those sources. */
export interface Dependency {
  readonly from: Node;
  readonly to: Node;
  readonly within?: readonly Source[];
}

export interface Flat {
  readonly from: Node;
  readonly sources: readonly Source[];
  /** Each row has at least one of them. */
  readonly anchors: readonly Source[];
  readonly values: ReadonlyMap<Column, Value>;
  /** In SQL. They are still to be applied. */
  readonly filters: readonly Node[];
  readonly dependencies: readonly Dependency[];
}

export const inSql = (node: Node, values: Flat["values"]): Node =>
  substitute(node, (column) => values.get(column)!.sql);

/** Adds what evaluating the expressions takes: their columns, and their measures as they are in each row. */
export function alsoEvaluating(demand: Demand, nodes: readonly Node[]): Demand {
  const used = columnsIn(nodes);
  return {
    ...demand,
    columns: new Set([...demand.columns, ...used]),
    perRow: new Set([...demand.perRow, ...used.filter(isMeasure)]),
  };
}

export function flatten(relation: Relation, demand: Demand, aliases: Aliases): Flat {
  if (relation.kind === "join") return flattenJoin(relation, demand, aliases);
  if (relation.kind !== "select" || relation.limit) return makeSource(relation, demand, aliases);
  const { perRow, allRows } = alsoEvaluating(demand, demand.filters);
  const mustRegroup = relation.regroups && (allRows || perRow.size > 0);
  return mustRegroup ? makeSource(relation, demand, aliases) : flattenSelect(relation, demand, aliases);
}

/** Gives the rows of its input, not yet regrouped. */
export function flattenSelect(select: SelectRelation, given: Demand, aliases: Aliases): Flat {
  const valueOf = (column: Column): Node => select.values.get(column)!;
  const isComputed = (column: Column): boolean => isMeasure(column) && !select.carried.has(column);
  const isMovable = (filter: Node): boolean =>
    columnsIn([filter]).every((column) => !isComputed(column) && !isVolatile(valueOf(column)));
  const kept = given.filters.filter((filter) => !isMovable(filter));
  const demand = alsoEvaluating(given, kept);
  const wanted = [...demand.columns];
  const rowWise = wanted
    .filter((column) => demand.perRow.has(column) || isComputed(column))
    .map((column) => columnsIn([valueOf(column)]));
  const below: Demand = {
    columns: new Set(columnsIn(wanted.map(valueOf))),
    perRow: new Set(rowWise.flat()),
    allRows: demand.allRows || rowWise.some((columns) => columns.length === 0),
    filters: [
      ...select.filters,
      ...given.filters.filter(isMovable).map((filter) => substitute(filter, valueOf)),
    ],
    isAlone: demand.isAlone,
  };
  const flat = flatten(select.input, alsoEvaluating(below, wanted.filter(isGrouping).map(valueOf)), aliases);
  function valueFor(column: Column): Value {
    const owners = new Set(columnsIn([valueOf(column)]).flatMap((used) => flat.values.get(used)!.owners));
    const isStored = select.carried.has(column) && flat.values.get(columnOf(valueOf(column))!)!.isStored;
    return {
      sql: inSql(valueOf(column), flat.values),
      isStored,
      owners: owners.size > 0 ? [...owners] : flat.sources,
    };
  }
  const values = new Map(wanted.map((column) => [column, valueFor(column)]));
  return { ...flat, values, filters: [...flat.filters, ...kept.map((filter) => inSql(filter, values))] };
}

const columnSets = new WeakMap<Relation, ReadonlySet<Column>>();

function has(relation: Relation, column: Column): boolean {
  if (!columnSets.has(relation)) columnSets.set(relation, new Set(relation.columns));
  return columnSets.get(relation)!.has(column);
}

const isWithin =
  (side: Relation) =>
  (node: Node): boolean =>
    !isVolatile(node) && columnsIn([node]).every((column) => has(side, column));

/** A test of one column against constants holds for a column that is equal to it, too. */
function carriedOver(filters: readonly Node[], { conditions }: JoinRelation, side: Relation): Node[] {
  const pairs = conditions.flatMap((condition) => {
    const pair = equatedIn(condition);
    return pair?.every(isGrouping) ? [pair, pair.toReversed()] : [];
  });
  return filters.flatMap((filter) => {
    const test = comparisonIn(filter);
    const subject = columnsIn([test?.others]).length === 0 ? columnOf(test?.subject) : undefined;
    const equals = pairs.filter(([from, to]) => from === subject && has(side, to));
    return equals.map(([, to]) => substitute(filter, () => referenceTo(to)));
  });
}

function demandOn(side: Relation, { columns, perRow, allRows }: Demand, filters: readonly Node[]): Demand {
  const own = (all: ReadonlySet<Column>): Set<Column> =>
    new Set(side.columns.filter((column) => all.has(column)));
  return { columns: own(columns), perRow: own(perRow), allRows, filters };
}

/** What is computed on the side that an outer join fills with NULLs must be NULL there too. */
function nullWhereAbsent({ values, anchors }: Flat): [Column, Value][] {
  return [...values].map(([column, value]) => {
    if ("ColumnRef" in value.sql) return [column, value];
    const tests = anchors.map((source) => source.isPresent());
    const expr: Node = tests.length > 1 ? { BoolExpr: { boolop: "OR_EXPR", args: tests } } : tests[0];
    return [column, { ...value, sql: { CaseExpr: { args: [{ CaseWhen: { expr, result: value.sql } }] } } }];
  });
}

/** A full join has no place for its sides' own filters, so a side that has any is a subquery. */
function flattenWithoutFilters(relation: Relation, demand: Demand, aliases: Aliases): Flat {
  const flat = flatten(relation, demand, aliases);
  return flat.filters.length === 0 ? flat : makeSource(relation, demand, aliases);
}

function flattenJoin(join: JoinRelation, given: Demand, aliases: Aliases): Flat {
  const { type, left, right } = join;
  const wanted = alsoEvaluating(given, given.filters).columns;
  if (type === "left" && !given.allRows && !right.columns.some((column) => wanted.has(column)))
    return flatten(left, given, aliases);

  const all = [...given.filters, ...join.conditions];
  const toLeft = (type === "inner" ? all : type === "left" ? given.filters : []).filter(isWithin(left));
  const toRight = (type === "inner" ? all : type === "left" ? join.conditions : []).filter(isWithin(right));
  const stays = (node: Node): boolean => !toLeft.includes(node) && !toRight.includes(node);
  const conditions = (type === "inner" ? all : join.conditions).filter(stays);
  const filters = type === "inner" ? [] : given.filters.filter(stays);
  const demand = alsoEvaluating(given, [...conditions, ...filters]);

  const side = type === "full" ? flattenWithoutFilters : flatten;
  const first = side(
    left,
    demandOn(left, demand, [...toLeft, ...(type === "inner" ? carriedOver(toRight, join, left) : [])]),
    aliases,
  );
  const second = side(
    right,
    demandOn(right, demand, [...toRight, ...carriedOver(toLeft, join, right)]),
    aliases,
  );
  const matched = new Map([...first.values, ...second.values]);
  const values = new Map([
    ...(type === "full" ? nullWhereAbsent(first) : first.values),
    ...(type === "inner" ? second.values : nullWhereAbsent(second)),
  ]);
  const quals =
    allOf([...conditions.map((condition) => inSql(condition, matched)), ...second.filters]) ??
    booleanNode(true);
  const jointype = type === "inner" ? "JOIN_INNER" : type === "left" ? "JOIN_LEFT" : "JOIN_FULL";
  return {
    from: { JoinExpr: { jointype, larg: first.from, rarg: second.from, quals } },
    sources: [...first.sources, ...second.sources],
    anchors: type === "full" ? [...first.anchors, ...second.anchors] : first.anchors,
    values,
    filters: [...first.filters, ...filters.map((filter) => inSql(filter, values))],
    dependencies: [
      ...first.dependencies,
      ...second.dependencies,
      ...dependenciesOf(join, conditions, matched, second),
    ],
  };
}

function dependenciesOf(
  { type, left }: JoinRelation,
  conditions: readonly Node[],
  values: Flat["values"],
  right: Flat,
): Dependency[] {
  if (type === "full") return [];
  return conditions.flatMap((condition) => {
    const pair = equatedIn(condition);
    if (!pair || has(left, pair[0]) === has(left, pair[1])) return [];
    const [from, to] = (has(left, pair[0]) ? pair : pair.toReversed()).map(
      (column) => values.get(column)!.sql,
    );
    return [
      { from, to },
      { from: to, to: from, within: type === "left" ? right.sources : undefined },
    ];
  });
}
