// Tells which partitions a filter rules out. The tests run with the statement, so that they also serve
// parameters, `now()` and the outer row of a join.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { columnIdIn, partitionParentOf } from "../../sql/catalog/partitions.js";
import { columnPosition } from "../../sql/catalog/tables.js";
import type { Comparison } from "../../sql/core/function.js";
import { baseType, type SqlType } from "../../sql/core/type.js";
import { directoryType, type Directory } from "../../sql/partitions/bounds.js";
import { partitionMayHold, partitionMayHoldAny } from "../../sql/partitions/pruning.js";
import { arrayOf } from "../../sql/types/array.js";
import { text } from "../../sql/types/text.js";
import { conjunctsOf, relabel } from "../expressions/build.js";
import { factsOf, usesAny } from "../expressions/facts.js";
import { asComparisonOn, withoutRelabel } from "../expressions/match.js";
import type { Column, Expr } from "../plan/expr.js";
import type { Plan, Scan } from "../plan/plan.js";
import { outputIds } from "../properties/columns.js";
import { call, constant } from "../resolver/build.js";
import { directoryOf } from "./routing.js";

function isSettled(expr: Expr, scan: Scan): boolean {
  const { volatile, hasSubquery } = factsOf(expr);
  return !usesAny(expr, outputIds(scan)) && !volatile && !hasSubquery;
}

/** An integer and a numeric of scale 0 are compared as they are, but they hash differently. */
function hashedAs(value: Expr, keyType: SqlType): Expr {
  const { element } = value.type;
  const isScaled = (element ?? value.type).scale !== undefined || keyType.scale !== undefined;
  return isScaled ? relabel(value, element ? arrayOf(keyType) : keyType) : value;
}

function testOf(
  conjunct: Expr,
  scan: Scan,
  { id: columnId, type }: Column,
  directory: Directory,
): Expr | undefined {
  const isKey = (expr: Expr): boolean => {
    const bare = withoutRelabel(expr);
    return bare.kind === "Column" && bare.id === columnId;
  };
  const args = (comparison: Comparison, value: Expr): Expr[] => [
    constant(directoryType, directory),
    constant(text, comparison),
    hashedAs(value, baseType(type)),
  ];
  if (conjunct.kind === "Quantified") {
    const { quantifier, fn, left, array } = conjunct;
    const applies = quantifier === "any" && fn.comparison && isKey(left) && isSettled(array, scan);
    return applies ? call(partitionMayHoldAny, args(fn.comparison, array)) : undefined;
  }
  const parts = asComparisonOn(conjunct, new Set([columnId]));
  return parts && isKey(parts.left) && isSettled(parts.right, scan)
    ? call(partitionMayHold, args(parts.comparison, parts.right))
    : undefined;
}

/** For the bound of `table`, which is the scanned leaf or one of its ancestors, and those above it. */
function testsFor(table: TableDefinition, scan: Scan, conjuncts: readonly Expr[], catalog: Catalog): Expr[] {
  const parent = partitionParentOf(catalog, table);
  if (!parent) return [];
  const above = testsFor(parent, scan, conjuncts, catalog);
  const { bound } = table.partitionOf!;
  const [key, ...otherKeys] = parent.partitioning!.keys;
  if ("sql" in key || (otherKeys.length > 0 && bound.kind !== "range")) return above;
  const leaf = catalog.expect("table", scan.table);
  const position = columnPosition(leaf, columnIdIn(leaf, parent, key.columnId));
  const column = scan.columns.find((scanned) => scanned.position === position)?.column;
  if (!column) return above;
  const siblings =
    bound.kind === "default" ? directoryOf(catalog, parent).filter(({ oid }) => oid !== table.oid) : [];
  const directory = [{ oid: table.oid, bound }, ...siblings];
  return [...above, ...conjuncts.flatMap((conjunct) => testOf(conjunct, scan, column, directory) ?? [])];
}

/** What must all hold for a branch of a union to have rows. There are none unless it filters a partition. */
export function partitionTests(branch: Plan, catalog: Catalog): Expr[] {
  if (branch.kind === "Project" || branch.kind === "Limit" || branch.kind === "Sort")
    return partitionTests(branch.input, catalog);
  if (branch.kind !== "Filter" || branch.input.kind !== "Scan") return [];
  const scan = branch.input;
  return testsFor(catalog.expect("table", scan.table), scan, conjunctsOf(branch.predicate), catalog);
}
