import { defineSystemTable } from "../../sql/catalog/system-table.js";
import { waitingTableFunction } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import { record } from "../../sql/types/record.js";
import { sessionIn } from "./session-in.js";
import type { Session } from "./session.js";

/** Without a function for its value, a column is always NULL. */
type ViewColumn<Item> = readonly [type: SqlType, value?: (item: Item, viewer: Session) => Value | undefined];

/** A view in pg_catalog, with a row for each item. */
export function defineView<Item>(
  oid: number,
  name: string,
  items: (viewer: Session) => Task<Iterable<Item>>,
  columns: Readonly<Record<string, ViewColumn<Item>>>,
): void {
  const rows = waitingTableFunction({
    schema: "internal",
    name,
    args: [],
    returns: record,
    columns: Object.entries(columns).map(([column, [type]]) => ({ name: column, type, typmod: -1 })),
    volatility: "stable",
    needsSession: true,
    *run() {
      const viewer = sessionIn(this);
      return Array.from(yield* items(viewer), (item) =>
        Object.values(columns).map(([, value]) => value?.(item, viewer) ?? null),
      );
    },
  });
  defineSystemTable({ oid, schema: "pg_catalog", name, rows });
}
