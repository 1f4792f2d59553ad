import type { CommonTableExpr } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import type { Scope } from "../scope.js";

export function withSearchAndCycle(table: CommonTableExpr, _scope: Scope): CommonTableExpr {
  if (table.search_clause ?? table.cycle_clause)
    throw unsupported("SEARCH or CYCLE", { location: table.location });
  return table;
}
