// The indexes that can serve a scan, each seen as the scan's columns at that index's own positions.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { secondaryIndexesOf, type SecondaryIndex } from "../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Expr } from "../plan/expr.js";
import type { Scan } from "../plan/plan.js";
import type { RuleContext } from "../rules/rule.js";

export interface IndexView {
  readonly index: IndexLayout;
  /** Those of the scan's columns that the index has. */
  readonly columns: Scan["columns"];
  /** For each position in the index, the one in the table. Undefined for an expression. */
  readonly tablePositions: readonly (number | undefined)[];
  /** The scan's conjuncts, in terms of this index. */
  readonly conjuncts: readonly Expr[];
}

/** What FORCE_INDEX calls the table itself. */
const BASE_TABLE = "_base_table";

function secondaryView(
  scan: Scan,
  definition: SecondaryIndex,
  conjuncts: readonly Expr[],
): IndexView | undefined {
  if (definition.predicateSql) return undefined;
  const { layout, sources } = definition.secondary;
  const tablePositions = sources.map((source) =>
    "columnId" in source ? scan.index.columns.findIndex(({ id }) => id === source.columnId) : undefined,
  );
  const columns = scan.columns
    .map(({ column, position }) => ({ column, position: tablePositions.indexOf(position) }))
    .filter(({ position }) => position >= 0);
  return { index: layout, columns, tablePositions, conjuncts };
}

function forcedIndexOf(scan: Scan, name: string, catalog: Catalog): SecondaryIndex | undefined {
  const table = catalog.expect("table", scan.table);
  if (name.toLowerCase() === BASE_TABLE) return undefined;
  const index = catalog.find("relation", table.parent, name);
  if (index?.kind !== "index" || index.table !== table.oid)
    throw new SqlError(SqlState.undefinedObject, `table "${table.name}" has no index "${name}"`);
  return secondaryIndexesOf(catalog, table).find(({ oid }) => oid === index.oid);
}

/** The table's own comes first, unless FORCE_INDEX rules it out. */
export function indexViews(scan: Scan, conjuncts: readonly Expr[], { catalog }: RuleContext): IndexView[] {
  const { index, columns, forcedIndex } = scan;
  const primary = { index, columns, tablePositions: [...index.columns.keys()], conjuncts };
  if (forcedIndex === undefined) {
    const secondaries = secondaryIndexesOf(catalog, catalog.expect("table", scan.table));
    return [
      primary,
      ...secondaries.flatMap((definition) => secondaryView(scan, definition, conjuncts) ?? []),
    ];
  }
  const forced = forcedIndexOf(scan, forcedIndex, catalog);
  const view = forced ? secondaryView(scan, forced, conjuncts) : primary;
  if (view) return [view];
  throw new SqlError(
    SqlState.objectNotInPrerequisiteState,
    `index "${forcedIndex}" omits rows that the query needs`,
    {
      hint: "Add the index's condition to the query's WHERE clause.",
    },
  );
}
