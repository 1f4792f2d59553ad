// Reading a partitioned table is reading all of its leaves.
//
// A partitioned table's layout always ends with a hidden key, which carries a leaf's own. For a leaf with a
// primary key it is 0, so that it is NULL only where there is no row.
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { leavesOf, positionsIn } from "../../sql/catalog/partitions.js";
import { hasHiddenKey } from "../../sql/catalog/tables.js";
import { int8 } from "../../sql/types/integer.js";
import { newStoredColumns } from "../dml/stored-row.js";
import { columnRef, type Column } from "../plan/expr.js";
import type { Assignment, Branch, Plan } from "../plan/plan.js";
import { choose } from "../resolver/build.js";
import type { ScannedTable } from "../resolver/from/tables.js";
import { constant, extended, type Scope } from "../resolver/index.js";
import { chosenLeaf, isOid } from "./routing.js";

function scanLeaf(table: TableDefinition, leaf: TableDefinition, scope: Scope): Branch {
  const stored = newStoredColumns(leaf, scope);
  const scan: Plan = {
    kind: "Scan",
    table: leaf.oid,
    alias: leaf.name,
    index: leaf.layout,
    columns: stored.map((column, position) => ({ column, position })),
    order: "any",
  };
  const columns = positionsIn(leaf, table).map((position) => stored[position].id);
  if (hasHiddenKey(leaf)) return { plan: scan, columns: [...columns, stored.at(-1)!.id] };
  const value = constant(int8, 0);
  const column = scope.columnFor(value, "rowid");
  return { plan: extended(scan, [{ column, value }]), columns: [...columns, column.id] };
}

/** Gives `columns`, which are one for each of the table's layout. */
export function scanPartitions(table: TableDefinition, columns: readonly Column[], scope: Scope): Plan {
  const branches = leavesOf(scope.context.catalog, table).map((leaf) => scanLeaf(table, leaf, scope));
  return branches.length === 0
    ? { kind: "Values", columns, rows: [] }
    : { kind: "UnionAll", columns, branches };
}

/** For FOR UPDATE: each leaf's key as columns of `plan`, which are NULL in the rows of other leaves. */
export function withLeafKeys(
  { table, plan, stored, range }: ScannedTable,
  scope: Scope,
): { plan: Plan; keys: { leaf: TableDefinition; key: Column[] }[] } {
  const value = chosenLeaf(table, range, scope);
  const chosen = scope.columnFor(value, "tableoid");
  const assignments: Assignment[] = [];
  const keys = leavesOf(scope.context.catalog, table).map((leaf) => {
    const positions = positionsIn(table, leaf);
    const key = leaf.layout.key.map(({ position }) => {
      const source = stored[positions.at(position) ?? stored.length - 1];
      const column = scope.state.newColumn(source.name, source);
      assignments.push({
        column,
        value: choose(isOid(columnRef(chosen), leaf.oid), columnRef(source), constant(source.type, null)),
      });
      return column;
    });
    return { leaf, key };
  });
  return { plan: extended(extended(plan, [{ column: chosen, value }]), assignments), keys };
}
