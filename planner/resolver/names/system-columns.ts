// The columns that every table has without declaring them.

import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { ROW_TIMESTAMP_NAME } from "../../../sql/catalog/row-timestamps.js";
import { keyColumnIds } from "../../../sql/catalog/tables.js";
import { unsupported } from "../../../sql/core/errors.js";
import { definedTypeNamed } from "../../../sql/core/type.js";
import { oid } from "../../../sql/types/integer.js";
import { rowAddress } from "../../../sql/types/row-address.js";
import { call, constant, isNull } from "../../expressions/build.js";
import { chosenLeaf } from "../../partitions/routing.js";
import type { Expr } from "../../plan/expr.js";
import { choose } from "../build.js";
import { CLAUSES } from "../clause.js";
import type { Range, Scope } from "../scope.js";
import { rowTimestamp } from "./row-timestamp.js";

const SYSTEM_COLUMNS = new Set(["tableoid", "ctid", "xmin", "xmax", "cmin", "cmax", ROW_TIMESTAMP_NAME]);

export const isSystemColumnName = (name: string): boolean => SYSTEM_COLUMNS.has(name);

function requireKeyColumns(table: TableDefinition, { state }: Scope): void {
  for (const columnId of keyColumnIds(table))
    state.requirements.read({ origin: { table: table.oid, columnId } });
}

export function systemColumn(
  range: Range,
  name: string,
  scope: Scope,
  location: number | undefined,
): Expr | undefined {
  const { relation, stored, conflict } = range;
  if (!relation || !SYSTEM_COLUMNS.has(name)) return undefined;
  const found = scope.context.catalog.get(relation.oid);
  if (found?.kind === "view" && name !== "tableoid") return undefined;
  const table = found?.kind === "table" ? found : undefined;
  if (name === "tableoid") return table ? chosenLeaf(table, range, scope) : constant(oid, relation.oid);
  if (name === "xmax" && conflict) {
    const xid = definedTypeNamed("xid")!;
    return choose(isNull(conflict), constant(xid, 0), constant(xid, 1));
  }
  const isStored = table !== undefined && stored?.length === table.layout.columns.length;
  if (name === ROW_TIMESTAMP_NAME) {
    if (!isStored || scope.clause === CLAUSES.returning || scope.clause.refusesSubqueries) {
      const hint = "After a commit, SHOW spandrel.commit_timestamp gives that of the rows which it wrote.";
      throw unsupported(`system column "${name}" in this place`, { location, hint });
    }
    requireKeyColumns(table, scope);
    return rowTimestamp(table, range, stored, scope);
  }
  if (name === "ctid" && isStored && !table.partitioning) {
    requireKeyColumns(table, scope);
    return call(
      rowAddress,
      table.layout.key.map(({ position }) => stored[position]),
    );
  }
  throw unsupported(`system column "${name}"${name === "ctid" || name === "xmax" ? " in this place" : ""}`, {
    location,
  });
}
