// The statistics views. Scans and changes are not counted for each table or index, so those columns are NULL.

import { isBoundByPolicies } from "../../../sql/access/policies.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { ExecutionSession } from "../../session.js";
import { liveTable, objectTable, type Database, type Fields, type Listing } from "./define.js";
import { inSchema } from "./views.js";

const indexRows: Listing = (database) =>
  database.all("index").map((index) => ({
    ...inSchema(database, index),
    relid: index.table,
    indexrelid: index.oid,
    relname: database.nameOf(index.table),
    indexrelname: index.name,
  }));

const sequenceRows: Listing = (database) =>
  database
    .all("sequence")
    .map((sequence) => ({ ...inSchema(database, sequence), relid: sequence.oid, relname: sequence.name }));

function* tableRows(database: Database, { engine }: ExecutionSession): Task<Fields[]> {
  return database.all("table").map((table) => ({
    ...inSchema(database, table),
    relid: table.oid,
    relname: table.name,
    n_live_tup: Math.round(engine.statistics.ofIndex(table.layout.id)?.rows ?? 0),
  }));
}

const INDEX_NAMES = "relid oid, indexrelid oid, schemaname, relname, indexrelname";
const TABLE_COLUMNS = `relid oid, schemaname, relname, seq_scan int8, last_seq_scan timestamptz, seq_tup_read int8, idx_scan int8,
  last_idx_scan timestamptz, idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8,
  n_tup_newpage_upd int8, n_live_tup int8, n_dead_tup int8, n_mod_since_analyze int8, n_ins_since_vacuum int8,
  last_vacuum timestamptz, last_autovacuum timestamptz, last_analyze timestamptz, last_autoanalyze timestamptz,
  vacuum_count int8, autovacuum_count int8, analyze_count int8, autoanalyze_count int8, total_vacuum_time float8,
  total_autovacuum_time float8, total_analyze_time float8, total_autoanalyze_time float8`;
const TABLE_READS = ["heap", "idx", "toast", "tidx"]
  .map((part) => `${part}_blks_read int8, ${part}_blks_hit int8`)
  .join();

// The system's tables are not stored, so all that there are statistics of are the user's.
for (const [which, oid] of Object.entries({ all: 12160, user: 12165 })) {
  liveTable(oid, `pg_stat_${which}_tables`, TABLE_COLUMNS, tableRows);
  liveTable(
    oid + 1,
    `pg_statio_${which}_tables`,
    `relid oid, schemaname, relname, ${TABLE_READS}`,
    tableRows,
  );
  objectTable(
    oid + 2,
    `pg_stat_${which}_indexes`,
    `${INDEX_NAMES}, idx_scan int8, last_idx_scan timestamptz, idx_tup_read int8, idx_tup_fetch int8`,
    indexRows,
  );
  objectTable(
    oid + 3,
    `pg_statio_${which}_indexes`,
    `${INDEX_NAMES}, idx_blks_read int8, idx_blks_hit int8`,
    indexRows,
  );
  objectTable(
    oid + 4,
    `pg_statio_${which}_sequences`,
    "relid oid, schemaname, relname, blks_read int8, blks_hit int8",
    sequenceRows,
  );
}

liveTable(
  12170,
  "pg_stat_database",
  `datid oid, datname, numbackends int4, xact_commit int8, xact_rollback int8, blks_read int8, blks_hit int8,
  tup_returned int8, tup_fetched int8, tup_inserted int8, tup_updated int8, tup_deleted int8, conflicts int8,
  temp_files int8, temp_bytes int8, deadlocks int8, checksum_failures int8, checksum_last_failure timestamptz,
  blk_read_time float8, blk_write_time float8, session_time float8, active_time float8, idle_in_transaction_time float8,
  sessions int8, sessions_abandoned int8, sessions_fatal int8, sessions_killed int8, parallel_workers_to_launch int8,
  parallel_workers_launched int8, stats_reset timestamptz`,
  function* ({ catalog }, session) {
    const peers = [...session.peers()];
    return catalog.list("database", 0).map(({ oid, name }) => ({
      datid: oid,
      datname: name,
      numbackends: peers.filter(({ databaseOid }) => databaseOid === oid).length,
    }));
  },
);

/** Above this share of the rows, the number of distinct values is given as that share, negated. */
const GROWING_SHARE = 0.1;

liveTable(
  12053,
  "pg_stats",
  `schemaname, tablename, attname, inherited bool, null_frac float4, avg_width int4?, n_distinct float4,
  most_common_vals _text, most_common_freqs _float4, histogram_bounds _text, correlation float4?, most_common_elems _text,
  most_common_elem_freqs _float4, elem_count_histogram _float4, range_length_histogram _text, range_empty_frac float4?,
  range_bounds_histogram _text`,
  function* (database, { engine, authority }) {
    yield* engine.refreshStatistics();
    return database.all("table").flatMap((table) => {
      const statistics = engine.statistics.ofIndex(table.layout.id);
      if (!statistics?.rows || isBoundByPolicies(authority, table)) return [];
      return table.columns.flatMap(({ id, name, type }) => {
        const column = statistics.columns.get(id);
        if (!column || !authority.has(table, "select", id)) return [];
        const share = Math.min(column.distinct / statistics.rows, 1);
        return {
          ...inSchema(database, table),
          tablename: table.name,
          attname: name,
          null_frac: Math.fround(column.nulls / statistics.rows),
          avg_width: type.length > 0 ? type.length : null,
          n_distinct: Math.fround(share > GROWING_SHARE ? -share : Math.round(column.distinct)),
        };
      });
    });
  },
);
