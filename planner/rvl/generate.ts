// The SQL for some columns of a relation: its grouping columns among them are the key, and its measures are aggregated.
//
// Invariant: a measure counts once in a group for each row of its source, however many rows a join makes of that one.
// Mostly the sources' keys and the joins' equalities prove that. Where they do not, only a row's first copy counts.
import type { Node, SelectStmt } from "@pgsql/types";
import { googleCall, integerNode, selectOf, subselectNode, targetNode } from "../parser/googlesql/nodes.js";
import { DEFAULT_FRAME_OPTIONS } from "../resolver/expressions/frames.js";
import { countsRepeats } from "./aggregations.js";
import { allOf, columnsIn, equality, sqlColumn, substitute } from "./expressions.js";
import { flatten, flattenSelect, type Demand, type Flat, type Value } from "./flatten.js";
import { isGrouping, isMeasure, type Column, type Relation, type SelectRelation } from "./relation.js";
import { Aliases, type Source } from "./sources.js";

export interface Output {
  readonly column: Column;
  readonly name: string;
}

interface Target extends Output {
  readonly sql: Node;
}

export const aggregated = ({ aggregation }: Column, value: Node, agg_filter?: Node): Node =>
  aggregation === undefined ? value : googleCall(aggregation, [value], undefined, { agg_filter });

/** Without a grouping column SQL gives a row even for no rows, which a source must not. */
export function grouped(
  targets: readonly Target[],
  from: Node,
  filters: readonly Node[],
  isSource: boolean,
): SelectStmt {
  const keys = targets.flatMap(({ column }, index) => (isGrouping(column) ? integerNode(index + 1) : []));
  const count = googleCall("count", [], undefined, { agg_star: true });
  const hasRows: Node = { BoolExpr: { boolop: "NOT_EXPR", args: [equality(count, integerNode(0))] } };
  return selectOf({
    targetList: targets.map(({ sql, name }) => targetNode(sql, name)),
    fromClause: [from],
    whereClause: allOf(filters),
    groupClause: keys.length > 0 ? keys : undefined,
    havingClause: keys.length === 0 && (isSource || targets.length === 0) ? hasRows : undefined,
  });
}

/** Whether one row of each owner, within one group, can be part of only one joined row. */
function isUnrepeated(
  { sources, dependencies }: Flat,
  { owners, isStored }: Value,
  groupKeys: readonly Node[],
): boolean {
  const fixed = new Set(owners);
  const known = new Set([...groupKeys, ...owners.flatMap(({ columns }) => columns)]);
  const usable = dependencies.filter(({ within }) => !within || (isStored && within.includes(owners[0])));
  for (let size = -1; size < known.size + fixed.size;) {
    size = known.size + fixed.size;
    for (const { from, to } of usable) if (known.has(from)) known.add(to);
    for (const source of sources) {
      if (fixed.has(source) || !source.key.every((column) => known.has(column))) continue;
      fixed.add(source);
      for (const column of source.columns) known.add(column);
    }
  }
  return fixed.size === sources.length;
}

function copyNumber(owners: readonly Source[], groupKeys: readonly Node[]): Node {
  const partitionClause = [
    ...new Set([...groupKeys, ...owners.flatMap((owner) => [...owner.key, owner.isPresent()])]),
  ];
  return googleCall("row_number", [], undefined, {
    over: { partitionClause, frameOptions: DEFAULT_FRAME_OPTIONS },
  });
}

function regroup(flat: Flat, outputs: readonly Output[], isSource: boolean): SelectStmt {
  const sqlOf = ({ column }: Output): Node => flat.values.get(column)!.sql;
  const groupKeys = outputs.filter(({ column }) => isGrouping(column)).map(sqlOf);
  const identities = new Map<Output, string>();
  const repeated = new Map<string, readonly Source[]>();
  const proofs = new Map<string, boolean>();
  for (const output of outputs) {
    if (isGrouping(output.column) || !countsRepeats(output.column.aggregation!)) continue;
    const value = flat.values.get(output.column)!;
    const { owners } = value;
    const identity = owners.map((owner) => flat.sources.indexOf(owner)).join();
    const claim = `${identity} ${value.isStored}`;
    if (!proofs.has(claim)) proofs.set(claim, isUnrepeated(flat, value, groupKeys));
    if (proofs.get(claim)) continue;
    identities.set(output, identity);
    repeated.set(identity, owners);
  }
  if (repeated.size === 0) {
    const targets = outputs.map((output) => ({ ...output, sql: aggregated(output.column, sqlOf(output)) }));
    return grouped(targets, flat.from, flat.filters, isSource);
  }

  const copyName = (identity: string): string => `copy${[...repeated.keys()].indexOf(identity) + 1}`;
  const targetList = [
    ...outputs.map((output, index) => targetNode(sqlOf(output), `c${index + 1}`)),
    ...[...repeated].map(([identity, owners]) =>
      targetNode(copyNumber(owners, groupKeys), copyName(identity)),
    ),
  ];
  const numbered = selectOf({ targetList, fromClause: [flat.from], whereClause: allOf(flat.filters) });
  const targets = outputs.map((output, index) => {
    const identity = identities.get(output);
    const isFirst =
      identity === undefined ? undefined : equality(sqlColumn(copyName(identity)), integerNode(1));
    return { ...output, sql: aggregated(output.column, sqlColumn(`c${index + 1}`), isFirst) };
  });
  return grouped(targets, subselectNode(numbered, "joined"), [], isSource);
}

const demandFor = (outputs: readonly Output[], filters: readonly Node[]): Demand => ({
  columns: new Set(outputs.map(({ column }) => column)),
  perRow: new Set(),
  filters,
  isAlone: true,
});

/** `filters` are over grouping columns. A SELECT's own order and limit are left to `generate`. */
function unordered(
  relation: Relation,
  outputs: readonly Output[],
  filters: readonly Node[],
  isSource: boolean,
): SelectStmt {
  const demand = demandFor(outputs, filters);
  const flat =
    relation.kind === "select"
      ? flattenSelect(relation, demand, new Aliases())
      : flatten(relation, demand, new Aliases());
  return regroup(flat, outputs, isSource);
}

/** `outputs` has all of its grouping columns. */
function ordered(select: SelectRelation, outputs: readonly Output[], isSource: boolean): SelectStmt {
  const { orderBy = [], limit } = select;
  const columns = [
    ...new Set([...outputs.map(({ column }) => column), ...columnsIn(orderBy).filter(isMeasure)]),
  ];
  const nameOf = (column: Column): string => `c${columns.indexOf(column) + 1}`;
  const inner = unordered(
    select,
    columns.map((column) => ({ column, name: nameOf(column) })),
    [],
    isSource,
  );
  const sqlOf = (column: Column): Node => sqlColumn("grouped", nameOf(column));
  return selectOf({
    targetList: outputs.map(({ column, name }) => targetNode(sqlOf(column), name)),
    fromClause: [subselectNode(inner, "grouped")],
    sortClause: orderBy.length > 0 ? orderBy.map((key) => substitute(key, sqlOf)) : undefined,
    ...limit,
  });
}

/** A limit applies to the relation's own rows, before fewer columns regroup them. */
export function generate(
  relation: Relation,
  outputs: readonly Output[],
  filters: readonly Node[],
  isSource: boolean,
): SelectStmt {
  if (relation.kind !== "select" || !(relation.limit ?? (relation.orderBy && !isSource)))
    return unordered(relation, outputs, filters, isSource);
  const isWhole =
    filters.length === 0 &&
    relation.columns.every(
      (column) => isMeasure(column) || outputs.some((output) => output.column === column),
    );
  if (isWhole) return ordered(relation, outputs, isSource);
  return regroup(flatten(relation, demandFor(outputs, filters), new Aliases()), outputs, isSource);
}
