// Whether reading an index gives rows in a wanted order. Key columns that have a single value do not count.
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import type { ColumnId } from "../plan/expr.js";
import type { KeyOrder, SortKey } from "../plan/plan.js";
import { isNotNullColumn } from "../properties/not-null.js";
import type { KeyAccess } from "../ranges/key-filter.js";
import type { IndexView } from "./index-view.js";
import type { OrderGoal } from "./planner.js";

/** The direction to read in, or undefined if neither will do. */
export function scanOrder(
  goal: OrderGoal,
  view: IndexView,
  { pinnedLength }: KeyAccess,
  pinned: ReadonlySet<ColumnId>,
  table: TableDefinition,
): KeyOrder | undefined {
  let wanted: readonly SortKey[] = goal.keys.filter(({ column }) => !pinned.has(column.id));
  let order: KeyOrder = "any";
  for (const [part, key] of view.index.key.entries()) {
    if (wanted.length === 0) break;
    const id = view.columns.find(({ position }) => position === key.position)?.column.id;
    const next = (goal.onlyGroups ? wanted : wanted.slice(0, 1)).find(({ column }) => column.id === id);
    wanted = wanted.filter((other) => other !== next);
    if (part < pinnedLength || (id !== undefined && pinned.has(id))) continue;
    if (!next) return undefined;
    const isForward = goal.onlyGroups ?? key.descending === next.descending;
    const placesNulls = !goal.onlyGroups && !isNotNullColumn(table, view.tablePositions[key.position]!);
    if (placesNulls && (key.nullsFirst === next.nullsFirst) !== isForward) return undefined;
    if (order === (isForward ? "backward" : "forward")) return undefined;
    order = isForward ? "forward" : "backward";
  }
  // No two rows agree on the whole key, so whatever is still wanted orders nothing.
  return order;
}
