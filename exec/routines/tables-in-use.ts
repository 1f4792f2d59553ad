import type { Catalog } from "../../sql/catalog/catalog.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";

function shapeOf(catalog: Catalog, oid: number): string | undefined {
  const table = catalog.get(oid);
  if (table?.kind !== "table") return undefined;
  const { layout, columns, indexes, checks, foreignKeys, partitioning } = table;
  const constraints = [...checks, ...foreignKeys].map((constraint) => constraint.oid);
  return JSON.stringify([
    layout.id,
    columns.map(({ id, notNull }) => [id, notNull]),
    indexes,
    constraints,
    partitioning?.partitions,
  ]);
}

/** A statement writes its tables as they were when it was planned, so a routine that it calls must not alter them. */
export function refuseChangedTables(oids: readonly number[], before: Catalog, after: Catalog): void {
  const changed = oids.find((oid) => shapeOf(before, oid) !== shapeOf(after, oid));
  if (changed === undefined) return;
  const message = `cannot alter table "${before.get(changed)!.name}" because it is being used by active queries in this session`;
  throw new SqlError(SqlState.objectInUse, message);
}
