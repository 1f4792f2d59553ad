// Statements that name tables without changing their definitions: LOCK, VACUUM, ANALYZE and REINDEX.
import type { LockStmt, RangeVar, ReindexStmt, VacuumStmt } from "@pgsql/types";
import { listOf, namesOf } from "../../planner/parser/nodes.js";
import type { IndexDefinition, Relation } from "../../sql/catalog/definitions.js";
import { secondaryIndexesOf } from "../../sql/catalog/tables.js";
import { objectsInDatabase } from "../../sql/catalog/dependencies.js";
import { relationInSchema } from "../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import { MAINTENANCE_SETTINGS } from "../access/ddl/statements.js";
import type { TableLockMode } from "../engine.js";
import type { Ddl } from "./context.js";
import { refuseInTransactionBlock } from "./databases.js";
import {
  requireColumn,
  requireKind,
  requireRelation,
  requireSchema,
  schemasFor,
  wrongKind,
} from "./lookup.js";
import { reindexOnline } from "./online/statements.js";
import { optionsByName } from "./options.js";
import { buildIndex } from "./tables/rewrite.js";

/** The parser numbers them from 1. */
const LOCK_MODES: readonly TableLockMode[] = [
  "accessShare",
  "rowShare",
  "rowExclusive",
  "shareUpdateExclusive",
  "share",
  "shareRowExclusive",
  "exclusive",
  "accessExclusive",
];

/** Undefined for a system table, which has no stored rows to lock or tidy. */
function storedRelation(ddl: Ddl, target: RangeVar): Relation | undefined {
  const found = schemasFor(ddl, target)
    .map((schema) => relationInSchema(ddl.catalog, schema, target.relname!))
    .find(Boolean);
  return found && "rows" in found ? undefined : requireRelation(ddl, target);
}

const isLockable = (relation: { kind: string } | undefined): boolean =>
  relation?.kind === "table" || relation?.kind === "view";

/** Locking a view locks what it reads. */
export function* lockTables(ddl: Ddl, { relations, mode, nowait }: LockStmt): Task<string> {
  if (!ddl.session.inTransactionBlock)
    throw new SqlError(SqlState.noActiveSqlTransaction, "LOCK TABLE can only be used in transaction blocks");
  const oids = new Set<number>();
  for (const target of listOf(relations, "RangeVar")) {
    const relation = storedRelation(ddl, target);
    if (relation && !isLockable(relation))
      throw new SqlError(SqlState.wrongObjectType, `cannot lock relation "${relation.name}"`);
    if (relation) oids.add(relation.oid);
  }
  for (const oid of oids) {
    yield* ddl.session.transaction.lockObject(oid, LOCK_MODES[mode! - 1], nowait);
    const relation = ddl.catalog.get(oid);
    if (relation?.kind === "view")
      for (const binding of relation.bindings)
        if (isLockable(ddl.catalog.get(binding.oid))) oids.add(binding.oid);
  }
  return "LOCK TABLE";
}

const VACUUM_OPTIONS =
  /^(analyze|verbose|freeze|full|skip_locked|disable_page_skipping|index_cleanup|process_main|process_toast|truncate|parallel|(skip|only)_database_stats|buffer_usage_limit)$/;

/** Storage tidies itself and keeps its own statistics, so this only checks the names and reads the latest figures. */
export function* vacuum(ddl: Ddl, { is_vacuumcmd, options, rels }: VacuumStmt): Task<string> {
  const command = is_vacuumcmd ? "VACUUM" : "ANALYZE";
  if (is_vacuumcmd) refuseInTransactionBlock(ddl, command);
  for (const { defname, location } of listOf(options, "DefElem")) {
    if (!VACUUM_OPTIONS.test(defname!))
      throw new SqlError(SqlState.syntaxError, `unrecognized ${command} option "${defname}"`, { location });
  }
  for (const { relation: target, va_cols } of listOf(rels, "VacuumRelation")) {
    const relation = storedRelation(ddl, target!);
    if (relation?.kind === "table") for (const name of namesOf(va_cols)) requireColumn(relation, name);
  }
  yield* ddl.session.engine.refreshStatistics();
  return command;
}

function relationsToReindex(ddl: Ddl, { kind, relation: target, name }: ReindexStmt): Relation[] {
  if (kind === "REINDEX_OBJECT_INDEX") return [requireKind(requireRelation(ddl, target!), "OBJECT_INDEX")];
  if (kind === "REINDEX_OBJECT_TABLE") {
    const table = requireRelation(ddl, target!);
    if (table.kind !== "table") throw wrongKind(table.name, "table or materialized view");
    return [table];
  }
  refuseInTransactionBlock(ddl, `REINDEX ${kind!.slice("REINDEX_OBJECT_".length)}`);
  if (kind === "REINDEX_OBJECT_SYSTEM") return [];
  const schema = kind === "REINDEX_OBJECT_SCHEMA" ? requireSchema(ddl, name!) : undefined;
  const tables = objectsInDatabase(ddl.catalog, ddl.session.databaseOid).filter(
    (object) => object.kind === "table",
  );
  return tables.filter(
    ({ parent, persistence }) => (schema ?? parent) === parent && persistence !== "temporary",
  );
}

export function* reindex(ddl: Ddl, statement: ReindexStmt): Task<string> {
  ddl.isOnline = optionsByName(statement.params).has("concurrently");
  if (ddl.isOnline) refuseInTransactionBlock(ddl, "REINDEX CONCURRENTLY");
  const indexes: IndexDefinition[] = [];
  for (const relation of relationsToReindex(ddl, statement)) {
    yield* ddl.lock(relation.kind === "index" ? relation.table : relation.oid);
    if (relation.kind === "table") indexes.push(...secondaryIndexesOf(ddl.catalog, relation));
    else if (relation.kind === "index" && relation.secondary) indexes.push(relation);
  }
  for (const index of indexes)
    yield* ddl.session.withSettings(
      MAINTENANCE_SETTINGS,
      ddl.isOnline ? reindexOnline(ddl, index) : buildIndex(ddl, index),
    );
  return "REINDEX";
}
