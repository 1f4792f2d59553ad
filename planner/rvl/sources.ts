// The items of the FROM clause that RVL becomes. Each has one row for each value of the grouping columns that are needed
// of it: a table as it is if those hold its key, and otherwise a subquery that aggregates before any join.
import type { Node, SelectStmt } from "@pgsql/types";
import { booleanNode, selectOf, subselectNode, targetNode } from "../parser/googlesql/nodes.js";
import { aggregated, grouped, generate, type Output } from "./generate.js";
import { columnsIn, isVolatile, referenceTo, sqlColumn, substitute } from "./expressions.js";
import { alsoEvaluating, inSql, type Demand, type Flat } from "./flatten.js";
import {
  isGrouping,
  isMeasure,
  type Column,
  type Relation,
  type TableRelation,
  type UnionRelation,
} from "./relation.js";

export interface Source {
  /** In SQL: the columns that tell its rows apart, and all of its columns. */
  readonly key: readonly Node[];
  readonly columns: readonly Node[];
  /** In SQL: true unless an outer join found no row of it. */
  isPresent(): Node;
}

const MAX_STEM_LENGTH = 12;

/** Names that differ from each other, and stay short enough for SQL text. */
export class Aliases {
  readonly #taken = new Set<string>();

  take(wanted: string): string {
    let name = wanted.toLowerCase();
    for (let number = 2; this.#taken.has(name); number++)
      name = `${Array.from(wanted.toLowerCase()).slice(0, MAX_STEM_LENGTH).join("")}_${number}`;
    this.#taken.add(name);
    return name;
  }
}

function asFlat(
  from: Node,
  source: Source,
  sqlOf: ReadonlyMap<Column, Node>,
  filters: readonly Node[],
): Flat {
  const values = new Map(
    [...sqlOf].map(([column, sql]) => [column, { sql, owners: [source], isStored: true }]),
  );
  return {
    from,
    sources: [source],
    anchors: [source],
    values,
    filters: filters.map((filter) => inSql(filter, values)),
    dependencies: [],
  };
}

function bareTable(
  { table, columns, key = [] }: TableRelation,
  filters: readonly Node[],
  aliases: Aliases,
): Flat {
  const aliasname = aliases.take(table.relname!);
  const sqlOf = new Map(columns.map((column) => [column, sqlColumn(aliasname, column.name)]));
  const source: Source = {
    key: key.map((column) => sqlOf.get(column)!),
    columns: [...sqlOf.values()],
    isPresent: () => ({ NullTest: { arg: source.key[0], nulltesttype: "IS_NOT_NULL" } }),
  };
  return asFlat(
    { RangeVar: aliasname === table.relname ? table : { ...table, alias: { aliasname } } },
    source,
    sqlOf,
    filters,
  );
}

function unionOf(
  { operands, columns }: UnionRelation,
  outputs: readonly Output[],
  filters: readonly Node[],
): SelectStmt {
  const branches = operands.map((operand) => {
    const own = (column: Column): Column => operand.columns[columns.indexOf(column)];
    const ownFilters = filters.map((filter) => substitute(filter, (column) => referenceTo(own(column))));
    return generate(
      operand,
      outputs.map(({ name, column }) => ({ name, column: own(column) })),
      ownFilters,
      true,
    );
  });
  const union = branches.reduce((larg, rarg) => selectOf({ op: "SETOP_UNION", all: true, larg, rarg }));
  const targets = outputs.map(({ name, column }) => ({
    name,
    column,
    sql: aggregated(column, sqlColumn(name)),
  }));
  return grouped(targets, subselectNode(union, "operands"), [], true);
}

function subqueryOf(relation: Relation, outputs: readonly Output[], filters: readonly Node[]): SelectStmt {
  return relation.kind === "union"
    ? unionOf(relation, outputs, filters)
    : generate(relation, outputs, filters, true);
}

export function makeSource(relation: Relation, given: Demand, aliases: Aliases): Flat {
  const isLimited = relation.kind === "select" && relation.limit !== undefined;
  const goesInside = (filter: Node): boolean =>
    !isLimited && !isVolatile(filter) && columnsIn([filter]).every(isGrouping);
  const outside = given.filters.filter((filter) => !goesInside(filter));
  const demand = alsoEvaluating(given, outside);
  const keepsRows = demand.allRows || demand.perRow.size > 0 || isLimited;
  if (relation.kind === "table" && isUsableAsItIs(relation, demand, keepsRows))
    return bareTable(relation, given.filters, aliases);

  const names = new Aliases();
  const outputs = relation.columns
    .filter((column) => demand.columns.has(column) || (keepsRows && isGrouping(column)))
    .map((column) => ({ column, name: names.take(column.name) }));
  const query = subqueryOf(relation, outputs, given.filters.filter(goesInside));
  const alias = aliases.take(relation.kind === "table" ? relation.table.relname! : relation.kind);
  const sqlOf = new Map(outputs.map(({ column, name }) => [column, sqlColumn(alias, name)]));
  let marker: string | undefined;
  const source: Source = {
    key: outputs.filter(({ column }) => !isMeasure(column)).map(({ column }) => sqlOf.get(column)!),
    columns: [...sqlOf.values()],
    isPresent() {
      if (marker === undefined)
        query.targetList!.push(targetNode(booleanNode(true), (marker = names.take("present"))));
      return sqlColumn(alias, marker);
    },
  };
  return asFlat(subselectNode(query, alias), source, sqlOf, outside);
}

function isUsableAsItIs({ key }: TableRelation, { columns, isAlone }: Demand, keepsRows: boolean): boolean {
  if (keepsRows) return key !== undefined;
  return isAlone === true || (key?.every((column) => columns.has(column)) ?? false);
}
