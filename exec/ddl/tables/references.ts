// Keeps `referencedBy` true. A table is replaced whenever a reference to it changes, even if the list
// stays the same, because plans that write it have the referring tables' actions built in.
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { descendantsOf } from "../../../sql/catalog/partitions.js";
import type { Ddl } from "../context.js";

export function referencedTables({ foreignKeys, interleave }: TableDefinition): Set<number> {
  const oids = new Set(foreignKeys.map(({ parentTable }) => parentTable));
  return interleave ? oids.add(interleave.parentTable) : oids;
}

export function addReference(ddl: Ddl, parentOid: number, childOid: number): void {
  ddl.updateTable(parentOid, ({ referencedBy }) => ({
    referencedBy: [...new Set([...referencedBy, childOid])],
  }));
  for (const { oid } of descendantsOf(ddl.catalog, ddl.table(parentOid))) ddl.updateTable(oid, () => ({}));
}

/** After the child, or one of its foreign keys, has been dropped. The parent may have gone too. */
export function reviewReference(ddl: Ddl, parentOid: number, childOid: number): void {
  if (!ddl.catalog.get(parentOid)) return;
  const child = ddl.catalog.get(childOid);
  const stillRefers = child?.kind === "table" && referencedTables(child).has(parentOid);
  ddl.updateTable(parentOid, ({ referencedBy }) => ({
    referencedBy: referencedBy.filter((oid) => stillRefers || oid !== childOid),
  }));
}
