// The columns that every table has without declaring them.

import { keyColumnIds } from "../../../sql/catalog/tables.js";
import { unsupported } from "../../../sql/core/errors.js";
import { definedTypeNamed } from "../../../sql/core/type.js";
import { oid } from "../../../sql/types/integer.js";
import { rowAddress } from "../../../sql/types/row-address.js";
import { call, constant, isNull } from "../../expressions/build.js";
import { chosenLeaf } from "../../partitions/routing.js";
import type { Expr } from "../../plan/expr.js";
import { choose } from "../build.js";
import type { Range, Scope } from "../scope.js";

const SYSTEM_COLUMNS = new Set(["tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"]);

export const isSystemColumnName = (name: string): boolean => SYSTEM_COLUMNS.has(name);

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
  if (name === "ctid" && table && !table.partitioning && stored?.length === table.layout.columns.length) {
    for (const id of keyColumnIds(table))
      scope.state.requirements.read({ origin: { table: table.oid, columnId: id } });
    return call(
      rowAddress,
      table.layout.key.map(({ position }) => stored[position]),
    );
  }
  throw unsupported(`system column "${name}"${name === "ctid" || name === "xmax" ? " in this place" : ""}`, {
    location,
  });
}
