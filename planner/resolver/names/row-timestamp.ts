// The system column that tells when a row was last committed. It is a lookup of the row by its key, so that
// the scans of a statement which does not use it are as they would be without it.
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { leavesOf, positionsIn } from "../../../sql/catalog/partitions.js";
import { ROW_TIMESTAMP_NAME, withRowTimestamp } from "../../../sql/catalog/row-timestamps.js";
import { timestamptz } from "../../../sql/datetime/types.js";
import { and, compare, constant } from "../../expressions/build.js";
import { chosenLeaf, isOid } from "../../partitions/routing.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { filtered, plain } from "../build.js";
import type { Range, Scope } from "../scope.js";
import { subquerySyntax } from "../trees.js";

function lookUp(table: TableDefinition, key: readonly Expr[], { state }: Scope): Expr {
  const index = withRowTimestamp(table.layout);
  const keyColumns = index.key.map(({ position }) => ({
    column: state.newColumn(table.columns.at(position)?.name ?? "rowid", plain(index.columns[position].type)),
    position,
  }));
  const column = state.newColumn(ROW_TIMESTAMP_NAME, plain(timestamptz));
  const scan: Plan = {
    kind: "Scan",
    table: table.oid,
    alias: table.name,
    index,
    columns: [...keyColumns, { column, position: index.columns.length - 1 }],
    order: "any",
    forcedIndex: "_base_table",
  };
  const plan = filtered(
    scan,
    and(keyColumns.map((each, part) => compare(columnRef(each.column), "=", key[part]))),
  );
  // Two mentions are the same expression, as GROUP BY needs, if they are about the same row.
  if (key.every((part) => part.kind === "Column"))
    subquerySyntax.set(plan, { String: { sval: key.map(({ id }) => id).join() } });
  return { kind: "Subquery", mode: "scalar", plan, value: columnRef(column), ...plain(timestamptz) };
}

/** `stored` is the row of `range`, in the table's layout. */
export function rowTimestamp(
  table: TableDefinition,
  range: Range,
  stored: readonly Expr[],
  scope: Scope,
): Expr {
  const lookUpIn = (leaf: TableDefinition): Expr => {
    const positions = positionsIn(table, leaf);
    const key = leaf.layout.key.map(({ position }) => stored[positions.at(position) ?? stored.length - 1]);
    return lookUp(leaf, key, scope);
  };
  if (!table.partitioning) return lookUpIn(table);
  const otherwise = constant(timestamptz, null);
  const leaves = leavesOf(scope.context.catalog, table);
  if (leaves.length === 0) return otherwise;
  const value = chosenLeaf(table, range, scope);
  const column = scope.columnFor(value, "tableoid");
  const branches = leaves.map((leaf) => ({
    when: isOid(columnRef(column), leaf.oid),
    result: lookUpIn(leaf),
  }));
  const body: Expr = { kind: "Case", branches, otherwise, ...plain(timestamptz) };
  return { kind: "Let", column, value, body, ...plain(timestamptz) };
}
