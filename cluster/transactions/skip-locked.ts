// SKIP LOCKED asks for whichever rows are free, so the rows that it passed over are not reads: they are
// what other workers are changing. The rows that it took cannot change, being locked. That leaves nothing
// to validate in the statement's reads of that table.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { secondaryIndexesOf } from "../../sql/catalog/tables.js";
import type { GatewayTransaction } from "./transaction.js";

const siblingsByCatalog = new WeakMap<Catalog, Map<number, number[]>>();

/** From the id of each table's primary index to those of all its indexes. */
function siblingsIn(catalog: Catalog): Map<number, number[]> {
  let siblings = siblingsByCatalog.get(catalog);
  if (siblings) return siblings;
  siblings = new Map();
  for (const table of catalog.objects()) {
    if (table.kind !== "table") continue;
    const secondary = secondaryIndexesOf(catalog, table).map((index) => index.secondary.layout.id);
    siblings.set(table.layout.id, [table.layout.id, ...secondary]);
  }
  siblingsByCatalog.set(catalog, siblings);
  return siblings;
}

export function exemptFromValidation(
  transaction: GatewayTransaction,
  fromCommand: number,
  index: IndexLayout,
): void {
  const indexIds = siblingsIn(transaction.catalog).get(index.id) ?? [index.id];
  const others = transaction.exemptions.filter(
    (exemption) => exemption.fromCommand !== fromCommand || exemption.indexIds[0] !== index.id,
  );
  transaction.exemptions = [...others, { fromCommand, throughCommand: transaction.command, indexIds }];
}
