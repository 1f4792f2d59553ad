// Reads a table through a GIN index: look up the search's terms, keep the keys that have enough of them, fetch those
// rows, and test the whole predicate on each.
import { countRows } from "../../sql/aggregates/general.js";
import { publicIndexesOf, type SecondaryIndex } from "../../sql/catalog/tables.js";
import { neededTerms, SEARCHES, soughtTerms } from "../../sql/functions/search-terms.js";
import { int4, int8 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { andIfAny, call, compare, constant } from "../expressions/build.js";
import { isRepeatable, usesAny } from "../expressions/facts.js";
import { implies } from "../expressions/implication.js";
import { isSame, withoutRelabel } from "../expressions/match.js";
import { columnRef, type Expr } from "../plan/expr.js";
import type { Plan, Scan } from "../plan/plan.js";
import { outputIds } from "../properties/columns.js";
import { columnName, expressionsOfIndex, keyEqualTo } from "./index-view.js";
import { COST, costed, readCost, type Costed } from "./model.js";
import type { Planner } from "./planner.js";

/** Nothing is known of how common a term is. Whoever made the index expects searches to find few rows. */
const MATCHING_FRACTION = 0.002;

const isKey = (operand: Expr, key: Expr): boolean =>
  isSame(withoutRelabel(operand), withoutRelabel(key)) &&
  operand.type.element?.ordering === key.type.element?.ordering;

/** The arguments of `soughtTerms`, if the conjunct is a search of one of the keys. */
function searchIn(conjunct: Expr, keys: readonly Expr[], scan: Scan): Expr[] | undefined {
  if (conjunct.kind !== "Call" || !isRepeatable(conjunct) || conjunct.fn.schema !== "pg_catalog")
    return undefined;
  for (const [side, search] of SEARCHES.get(conjunct.fn.name)?.entries() ?? []) {
    const keyNumber = keys.findIndex((key) => isKey(conjunct.args[side], key));
    const sought = conjunct.args[1 - side];
    if (search && keyNumber >= 0 && !usesAny(sought, outputIds(scan)))
      return [constant(text, search), constant(int4, keyNumber), sought];
  }
  return undefined;
}

function planSearch(
  planner: Planner,
  scan: Scan,
  conjuncts: readonly Expr[],
  index: SecondaryIndex,
  search: Expr[],
): Costed {
  const { context, estimator } = planner;
  const { layout } = index.secondary;
  const table = context.catalog.expect("table", scan.table);
  const rows = Math.max(1, estimator.rowsOf(scan.index) * MATCHING_FRACTION);
  const names = scan.index.key.map(({ position }) => columnName(table, position));
  const key = names.map((name, part) => context.newColumn(name, layout.columns[part + 1].type));
  const entries: Scan = {
    ...scan,
    index: layout,
    columns: key.map((column, part) => ({ column, position: part + 1 })),
    keyFilter: {
      tree: { kind: "inArray", part: 0, operand: 0 },
      operands: [call(soughtTerms, search)],
      names: ["term"],
    },
    estimatedRows: rows,
  };
  const found = context.newColumn("terms", int8);
  const counted: Plan = {
    kind: "Aggregate",
    input: entries,
    groupBy: key,
    aggregates: [{ column: found, fn: countRows, args: [] }],
    phase: "complete",
    estimatedRows: rows,
  };
  const predicate = compare(columnRef(found), ">=", call(neededTerms, search));
  const candidates: Plan = { kind: "Filter", input: counted, predicate, estimatedRows: rows };
  const map: Scan = {
    ...scan,
    keyFilter: keyEqualTo(key, names),
    filter: andIfAny(conjuncts),
    estimatedRows: 1,
  };
  const cost = COST.startHashTable + COST.seek * (rows + 1) + readCost(rows);
  return costed({ kind: "Apply", type: "inner", input: candidates, map }, rows, cost);
}

/** By the first GIN index that serves one of the conjuncts. */
export function planTermSearch(planner: Planner, scan: Scan, conjuncts: readonly Expr[]): Costed | undefined {
  const { catalog } = planner.context;
  for (const index of publicIndexesOf(catalog, catalog.expect("table", scan.table))) {
    if (!index.secondary.layout.inverted || (scan.forcedIndex ?? index.name) !== index.name) continue;
    const { entry, predicate } = expressionsOfIndex(scan, index, planner.rewriter);
    if (entry[0].kind !== "Call" || !predicate.every((each) => implies(conjuncts, each))) continue;
    const keys = entry[0].args;
    const search = conjuncts.map((conjunct) => searchIn(conjunct, keys, scan)).find(Boolean);
    if (search) return planSearch(planner, scan, conjuncts, index, search);
  }
  return undefined;
}
