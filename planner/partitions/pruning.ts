// Skips the partitions that a filter rules out. The test runs with the statement, so that it also serves
// parameters and `now()`: a partition is read under a LIMIT that is either NULL or 0.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { columnIdIn, partitionParentOf } from "../../sql/catalog/partitions.js";
import { columnPosition } from "../../sql/catalog/tables.js";
import type { Comparison } from "../../sql/core/function.js";
import { baseType, type SqlType } from "../../sql/core/type.js";
import { directoryType, type Directory } from "../../sql/partitions/bounds.js";
import { partitionMayHold, partitionMayHoldAny } from "../../sql/partitions/pruning.js";
import { arrayOf } from "../../sql/types/array.js";
import { int8 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { conjunctsOf, relabel } from "../expressions/build.js";
import { factsOf } from "../expressions/facts.js";
import { asComparisonOn, withoutRelabel } from "../expressions/match.js";
import { rewriteInputs } from "../expressions/traverse.js";
import type { Column, Expr } from "../plan/expr.js";
import type { Plan, Scan } from "../plan/plan.js";
import { and, call, choose, constant } from "../resolver/build.js";
import { directoryOf } from "./routing.js";

function isSettled(expr: Expr): boolean {
  const { columns, volatile, hasSubquery } = factsOf(expr);
  return columns.size === 0 && !volatile && !hasSubquery;
}

/** An integer and a numeric of scale 0 are compared as they are, but they hash differently. */
function hashedAs(value: Expr, keyType: SqlType): Expr {
  const { element } = value.type;
  const isScaled = (element ?? value.type).scale !== undefined || keyType.scale !== undefined;
  return isScaled ? relabel(value, element ? arrayOf(keyType) : keyType) : value;
}

function testOf(conjunct: Expr, { id: columnId, type }: Column, directory: Directory): Expr | undefined {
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
    const applies = quantifier === "any" && fn.comparison && isKey(left) && isSettled(array);
    return applies ? call(partitionMayHoldAny, args(fn.comparison, array)) : undefined;
  }
  const parts = asComparisonOn(conjunct, new Set([columnId]));
  return parts && isKey(parts.left) && isSettled(parts.right)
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
  return [...above, ...conjuncts.flatMap((conjunct) => testOf(conjunct, column, directory) ?? [])];
}

function gated(branch: Plan, catalog: Catalog): Plan {
  const filter = branch.kind === "Project" ? branch.input : branch;
  if (filter.kind !== "Filter" || filter.input.kind !== "Scan") return branch;
  const tests = testsFor(
    catalog.expect("table", filter.input.table),
    filter.input,
    conjunctsOf(filter.predicate),
    catalog,
  );
  if (tests.length === 0) return branch;
  return { kind: "Limit", input: branch, count: choose(and(tests), constant(int8, null), constant(int8, 0)) };
}

/** Runs once filters have come to rest on their scans. */
export function prunePartitions(plan: Plan, catalog: Catalog): Plan {
  return rewriteInputs(plan, (input) => {
    const pruned = prunePartitions(input, catalog);
    return plan.kind === "UnionAll" ? gated(pruned, catalog) : pruned;
  });
}
