// Interleaving: a child's rows, or an index's, share the shards of a parent whose key is a prefix of theirs.
import type { Interleave } from "../../../planner/parser/spanner-nodes.js";
import type { IndexDefinition, IndexKey, TableDefinition } from "../../../sql/catalog/definitions.js";
import {
  columnWithId,
  hasHiddenKey,
  interleaveAncestorsOf,
  interleavedChildrenOf,
  indexesOf,
} from "../../../sql/catalog/tables.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { storedType } from "../../../sql/types/fixed.js";
import type { Ddl } from "../context.js";
import { requireTable } from "../lookup.js";
import { columnIdOf, keysOf } from "./layouts.js";
import { addReference } from "./references.js";
import { rewriteTable } from "./rewrite.js";

/** How many tables a chain may have, its root included. */
const MAX_DEPTH = 7;

function cannotInterleave(what: string, parent: TableDefinition, detail: string, hint?: string): SqlError {
  const message = `cannot interleave ${what} in table "${parent.name}"`;
  return new SqlError(SqlState.invalidTableDefinition, message, { detail, hint });
}

function checkKeyPrefix(
  what: string,
  table: TableDefinition,
  keys: readonly IndexKey[],
  parent: TableDefinition,
): void {
  if (hasHiddenKey(parent)) throw cannotInterleave(what, parent, "The parent has no primary key.");
  const parentKeys = keysOf(parent).map((key) => ({
    ...key,
    column: columnWithId(parent, columnIdOf(key.source)!),
  }));
  for (const [part, { column, descending }] of parentKeys.entries()) {
    const own = table.columns.find(({ id }) => part < keys.length && id === columnIdOf(keys[part].source));
    if (own?.name !== column.name) {
      const names = parentKeys.map((key) => key.column.name).join(", ");
      const detail = `Its key does not begin with the parent key (${names}).`;
      throw cannotInterleave(what, parent, detail, "List the parent's key columns first, in the same order.");
    }
    if (storedType(own) !== storedType(column))
      throw cannotInterleave(
        what,
        parent,
        `Key column "${own.name}" does not have the type that it has in the parent.`,
      );
    if (keys[part].descending !== descending)
      throw cannotInterleave(
        what,
        parent,
        `Key column "${own.name}" does not have the direction that it has in the parent.`,
      );
  }
}

/** For a table that has just been given its primary key. The caller checks that its rows have parents. */
export function* interleaveTable(
  ddl: Ddl,
  tableOid: number,
  { parent: parentName, onDelete }: Interleave,
): Task {
  const table = ddl.table(tableOid);
  const parent = requireTable(ddl, parentName);
  const what = `table "${table.name}"`;
  if (table.partitioning ?? table.partitionOf) throw unsupported("interleaving with partitioning");
  if (table.interleave) throw cannotInterleave(what, parent, "It is interleaved already.");
  if (parent.oid === table.oid) throw cannotInterleave(what, parent, "A table cannot be its own parent.");
  if ((table.persistence === "temporary") !== (parent.persistence === "temporary"))
    throw cannotInterleave(what, parent, "One is temporary and the other is not.");
  if (interleaveAncestorsOf(ddl.catalog, parent).length + 2 > MAX_DEPTH)
    throw cannotInterleave(what, parent, `Tables can be interleaved at most ${MAX_DEPTH} deep.`);
  checkKeyPrefix(what, table, keysOf(table), parent);
  yield* ddl.lock(parent.oid);
  const { keyspace, shardingKeyLength } = parent.layout;
  if (!ddl.newTables.has(tableOid)) yield* rewriteTable(ddl, tableOid, { sharding: parent.layout });
  ddl.updateTable(tableOid, ({ layout }) => ({
    layout: { ...layout, keyspace, shardingKeyLength },
    interleave: { parentTable: parent.oid, onDelete },
  }));
  addReference(ddl, parent.oid, table.oid);
}

/** Gives the OID of the ancestor, which may be the indexed table itself. */
export function interleaveIndex(
  ddl: Ddl,
  table: TableDefinition,
  index: Pick<IndexDefinition, "name" | "keys">,
  interleave: Interleave,
): number {
  const parent = requireTable(ddl, interleave.parent);
  const what = `index "${index.name}"`;
  if (![table, ...interleaveAncestorsOf(ddl.catalog, table)].includes(parent))
    throw cannotInterleave(what, parent, `Table "${table.name}" is not interleaved in it.`);
  checkKeyPrefix(what, table, index.keys, parent);
  return parent.oid;
}

/** Rows that are stored together must go on agreeing on their keys. */
export function refuseKeyChangeIfInterleaved(ddl: Ddl, table: TableDefinition): void {
  const sharesShards =
    table.interleave !== undefined ||
    interleavedChildrenOf(ddl.catalog, table).length > 0 ||
    indexesOf(ddl.catalog, table).some((index) => index.interleavedIn !== undefined);
  if (sharesShards) throw unsupported(`changing the primary key of interleaved table "${table.name}"`);
}
