// The indexes that can serve a scan, each seen as the scan's columns at that index's own positions.
import type { Catalog } from "../../sql/catalog/catalog.js";
import { BUILT_IN_SCHEMAS, type TableDefinition } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { columnPosition, publicIndexesOf, type SecondaryIndex } from "../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { resolveRowRules, type RowRules } from "../dml/row-rules.js";
import { conjunctsOf } from "../expressions/build.js";
import { implies } from "../expressions/implication.js";
import { isSame, withoutRelabel } from "../expressions/match.js";
import { rewriteOperands, substitute } from "../expressions/traverse.js";
import { columnRef, type Column, type Expr } from "../plan/expr.js";
import type { KeyFilter, KeyFilterNode, Scan } from "../plan/plan.js";
import type { Rewriter } from "../rules/rewriter.js";

export interface IndexView {
  readonly index: IndexLayout;
  /** Those of the scan's columns that the index has, and a new one for each of its expressions. */
  readonly columns: Scan["columns"];
  /** Of the index's columns, by position. */
  readonly names: readonly string[];
  /** For each position in the index, the one in the table. Undefined for an expression. */
  readonly tablePositions: readonly (number | undefined)[];
  /** The conjuncts that are left to test, in terms of this index, each with the scan's own form of it. */
  readonly conjuncts: ReadonlyMap<Expr, Expr>;
  /** What holds for all its rows, if it is partial. */
  readonly predicate: readonly Expr[];
}

/** Stands for a column that the query does not use, so that an expression over it matches nothing. */
const UNUSED_COLUMN = -1;

export const columnName = (table: TableDefinition, position: number): string =>
  table.columns[position]?.name ?? "rowid";

const rowRulesCache = new WeakMap<TableDefinition, RowRules>();

/** An index's expressions and predicate over the scan's columns, simplified as the query's own are. */
export function expressionsOfIndex(
  scan: Scan,
  { oid }: SecondaryIndex,
  rewriter: Rewriter,
): { entry: Expr[]; predicate: readonly Expr[] } {
  const { catalog, environment } = rewriter.context;
  const table = catalog.expect("table", scan.table);
  let rules = rowRulesCache.get(table);
  if (!rules) {
    const databaseOid = catalog.expect("schema", table.parent).parent;
    rules = resolveRowRules(table, {
      catalog,
      environment,
      databaseOid,
      searchPath: [BUILT_IN_SCHEMAS.pg_catalog],
    });
    rowRulesCache.set(table, rules);
  }
  const inScan = (column: Column, at: number): Column =>
    scan.columns.find(({ position }) => position === at)?.column ?? { ...column, id: UNUSED_COLUMN };
  const substitution = new Map(rules.columns.map((column, at) => [column.id, columnRef(inScan(column, at))]));
  const adapt = (expr: Expr): Expr => rewriter.simplify(substitute(expr, substitution));
  const { entry, predicate } = rules.indexes.find(({ index }) => index.oid === oid)!;
  return { entry: entry.map(adapt), predicate: conjunctsOf(predicate && adapt(predicate)) };
}

function secondaryView(
  scan: Scan,
  definition: SecondaryIndex,
  conjuncts: readonly Expr[],
  rewriter: Rewriter,
): IndexView | undefined {
  const { context } = rewriter;
  const { layout, sources } = definition.secondary;
  const table = context.catalog.expect("table", scan.table);
  const tablePositions = sources.map((source) =>
    "columnId" in source ? columnPosition(table, source.columnId) : undefined,
  );
  const isPlain = !definition.predicateSql && !tablePositions.includes(undefined);
  const { entry, predicate } = isPlain
    ? { entry: [], predicate: [] }
    : expressionsOfIndex(scan, definition, rewriter);
  if (!predicate.every((each) => implies(conjuncts, each))) return undefined;
  const stored = scan.columns
    .map(({ column, position }) => ({ column, position: tablePositions.indexOf(position) }))
    .filter(({ position }) => position >= 0);
  const computed = sources.flatMap((source, position) =>
    "sql" in source
      ? [{ column: context.newColumn(source.sql, withoutRelabel(entry[position]).type), position }]
      : [],
  );
  function useIndexed(expr: Expr): Expr {
    const indexed = computed.find(({ position }) => isSame(withoutRelabel(entry[position]), expr));
    return indexed ? columnRef(indexed.column) : rewriteOperands(expr, useIndexed);
  }
  const left = conjuncts.filter((conjunct) => !predicate.some((each) => isSame(each, conjunct)));
  const adapted = new Map(
    left.map((conjunct) => [computed.length > 0 ? useIndexed(conjunct) : conjunct, conjunct]),
  );
  const names = sources.map((source, at) =>
    "sql" in source ? source.sql : columnName(table, tablePositions[at]!),
  );
  return {
    index: layout,
    names,
    columns: [...stored, ...computed],
    tablePositions,
    conjuncts: adapted,
    predicate,
  };
}

/** Those that have at most one entry for a row. */
const orderedIndexesOf = (catalog: Catalog, table: TableDefinition): SecondaryIndex[] =>
  publicIndexesOf(catalog, table).filter(({ secondary }) => !secondary.layout.inverted);

/** Finds the row of a table whose key an index entry has given. */
export function keyEqualTo(key: readonly Column[], names: readonly string[]): KeyFilter {
  const children = key.map((_, part): KeyFilterNode => ({
    kind: "compare",
    comparison: "=",
    part,
    operand: part,
  }));
  return {
    tree: children.length > 1 ? { kind: "and", children } : children[0],
    operands: key.map(columnRef),
    names,
  };
}

/** Undefined for the primary key, and for `_base_table`. */
function forcedIndexOf(scan: Scan, name: string, catalog: Catalog): SecondaryIndex | undefined {
  const table = catalog.expect("table", scan.table);
  return orderedIndexesOf(catalog, table).find((index) => index.name === name);
}

/** The table's own comes first, unless FORCE_INDEX rules it out. */
export function indexViews(scan: Scan, conjuncts: readonly Expr[], rewriter: Rewriter): IndexView[] {
  const { catalog } = rewriter.context;
  const { index, columns, forcedIndex } = scan;
  const unchanged = new Map(conjuncts.map((conjunct) => [conjunct, conjunct]));
  const table = catalog.expect("table", scan.table);
  const names = index.columns.map((_, position) => columnName(table, position));
  const primary = {
    index,
    names,
    columns,
    tablePositions: [...index.columns.keys()],
    conjuncts: unchanged,
    predicate: [],
  };
  if (forcedIndex === undefined) {
    const secondaries = orderedIndexesOf(catalog, table);
    return [
      primary,
      ...secondaries.flatMap((definition) => secondaryView(scan, definition, conjuncts, rewriter) ?? []),
    ];
  }
  const forced = forcedIndexOf(scan, forcedIndex, catalog);
  const view = forced ? secondaryView(scan, forced, conjuncts, rewriter) : primary;
  if (view) return [view];
  throw new SqlError(
    SqlState.objectNotInPrerequisiteState,
    `index "${forcedIndex}" omits rows that the query needs`,
    {
      hint: "Add the index's condition to the query's WHERE clause.",
    },
  );
}
