// CLUSTER, REPLICA IDENTITY and CREATE STATISTICS. They tune PostgreSQL's heap, logical log and planner, and change no
// result, so here they are checked, and the first two recorded for the catalogs.

import type { ClusterStmt, CreateStatsStmt, ReplicaIdentityStmt } from "@pgsql/types";
import { fieldsOf, listOf } from "../../../planner/parser/nodes.js";
import { keyColumnIdsOf } from "../../../sql/catalog/constraints.js";
import type { IndexDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import { columnWithId, indexesOf } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { storeExpression } from "../expressions.js";
import { requireColumn, requireRelation, wrongKind } from "../lookup.js";

function requireIndexOf(ddl: Ddl, table: TableDefinition, name: string): IndexDefinition {
  const index = indexesOf(ddl.catalog, table).find((candidate) => candidate.name === name);
  if (index) return index;
  if (ddl.catalog.find("relation", table.parent, name))
    throw wrongKind(name, `index for table "${table.name}"`);
  throw new SqlError(SqlState.undefinedObject, `index "${name}" for table "${table.name}" does not exist`);
}

/** Without a name, it takes the mark away. */
export function markClustered(ddl: Ddl, table: TableDefinition, indexName: string | undefined): void {
  const index = indexName === undefined ? undefined : requireIndexOf(ddl, table, indexName);
  if (index?.predicateSql)
    throw new SqlError(SqlState.featureNotSupported, `cannot cluster on partial index "${index.name}"`);
  ddl.put({ ...table, clusteredOn: index?.oid });
}

export function* cluster(ddl: Ddl, { relation, indexname }: ClusterStmt): Task<string> {
  const table = relation && requireRelation(ddl, relation);
  if (!table) return "CLUSTER";
  if (table.kind !== "table") throw wrongKind(table.name, "table or materialized view");
  if (indexname !== undefined) markClustered(ddl, table, indexname);
  else if (!table.indexes.includes(table.clusteredOn ?? 0))
    throw new SqlError(
      SqlState.undefinedObject,
      `there is no previously clustered index for table "${table.name}"`,
    );
  return "CLUSTER";
}

function checkIdentifiesRows(table: TableDefinition, index: IndexDefinition): void {
  const refuse = (code: string, reason: string): SqlError =>
    new SqlError(code, `index "${index.name}" cannot be used as replica identity because ${reason}`);
  const columnIds = keyColumnIdsOf(index);
  if (!index.unique) throw refuse(SqlState.wrongObjectType, "it is not unique");
  if (index.deferral || index.predicateSql || columnIds.length < index.keys.length)
    throw refuse(SqlState.featureNotSupported, "it is deferrable, partial or on an expression");
  if (!columnIds.every((id) => columnWithId(table, id).notNull))
    throw refuse(SqlState.wrongObjectType, "a column is nullable");
}

export function setReplicaIdentity(
  ddl: Ddl,
  table: TableDefinition,
  { identity_type, name }: ReplicaIdentityStmt,
): void {
  const index = name === undefined ? undefined : requireIndexOf(ddl, table, name);
  if (index) checkIdentifiesRows(table, index);
  ddl.put({ ...table, replicaIdentity: { letter: identity_type!, index: index?.oid } });
}

export function* createStatistics(ddl: Ddl, { relations = [], exprs }: CreateStatsStmt): Task<string> {
  const target = relations.length === 1 ? fieldsOf(relations[0], "RangeVar") : undefined;
  if (!target)
    throw new SqlError(
      SqlState.featureNotSupported,
      "only a single relation is allowed in CREATE STATISTICS",
    );
  const table = requireRelation(ddl, target);
  if (table.kind !== "table") throw wrongKind(table.name, "table or materialized view");
  for (const { name, expr } of listOf(exprs, "StatsElem")) {
    if (expr) storeExpression(ddl, expr, "indexExpression", table);
    else requireColumn(table, name!);
  }
  ddl.notice("extended statistics are not kept, and change no plan");
  return "CREATE STATISTICS";
}
