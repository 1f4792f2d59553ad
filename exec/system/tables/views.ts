// PostgreSQL's convenience views over the catalogs.
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { printView } from "../functions/definitions.js";
import { printIndex } from "../printing/definitions.js";
import { objectTable, liveTable, type Database, type Fields } from "./define.js";

const inSchema = (database: Database, { parent }: CatalogObject): Fields => ({
  schemaname: database.nameOf(parent),
});

objectTable(
  12033,
  "pg_tables",
  "schemaname, tablename, tableowner, tablespace, hasindexes bool, hasrules bool, hastriggers bool, rowsecurity bool",
  (database) =>
    database
      .relations()
      .filter(({ letter }) => letter === "r" || letter === "p")
      .map(({ name, parent, owner, definition }) => ({
        schemaname: database.nameOf(parent),
        tablename: name,
        tableowner: database.nameOf(owner),
        rowsecurity: definition?.kind === "table" && definition.rowSecurity?.enabled,
        hasindexes: definition?.kind === "table" && definition.indexes.length > 0,
      })),
);

objectTable(12028, "pg_views", "schemaname, viewname, viewowner, definition text", (database) =>
  database.all("view").map((view) => ({
    ...inSchema(database, view),
    viewname: view.name,
    viewowner: database.nameOf(view.owner),
    definition: printView(database.scope, view.oid),
  })),
);

objectTable(
  12038,
  "pg_matviews",
  "schemaname, matviewname, matviewowner, tablespace, hasindexes bool, ispopulated bool, definition text",
  (database) =>
    database
      .all("table")
      .filter(({ materialized }) => materialized)
      .map((view) => ({
        ...inSchema(database, view),
        matviewname: view.name,
        matviewowner: database.nameOf(view.owner),
        hasindexes: view.indexes.length > 0,
        ispopulated: view.materialized!.populated,
        definition: printView(database.scope, view.oid),
      })),
);

objectTable(12043, "pg_indexes", "schemaname, tablename, indexname, tablespace, indexdef text", (database) =>
  database.all("index").map((index) => ({
    ...inSchema(database, index),
    tablename: database.nameOf(index.table),
    indexname: index.name,
    indexdef: printIndex(database.scope, index, false),
  })),
);

liveTable(
  12048,
  "pg_sequences",
  `schemaname, sequencename, sequenceowner, data_type regtype, start_value int8, min_value int8, max_value int8,
  increment_by int8, cycle bool, cache_size int8, last_value int8`,
  function* (database, { engine }) {
    const rows: Fields[] = [];
    for (const sequence of database.all("sequence")) {
      const { name, owner, type, start, min, max, increment, cycle, cache } = sequence;
      const { lastValue, isCalled } = yield* engine.sequences.state(sequence);
      rows.push({
        ...inSchema(database, sequence),
        sequencename: name,
        sequenceowner: database.nameOf(owner),
        data_type: type.oid,
        start_value: start,
        min_value: min,
        max_value: max,
        increment_by: increment,
        cycle,
        cache_size: cache,
        last_value:
          isCalled &&
          (database.authority.has(sequence, "select") || database.authority.has(sequence, "usage"))
            ? lastValue
            : null,
      });
    }
    return rows;
  },
);

// Scans and changes are not counted for each table or index, so those columns of the statistics views are NULL.
objectTable(
  12196,
  "pg_stat_user_indexes",
  "relid oid, indexrelid oid, schemaname, relname, indexrelname, idx_scan int8, last_idx_scan timestamptz, idx_tup_read int8, idx_tup_fetch int8",
  (database) =>
    database.all("index").map((index) => ({
      ...inSchema(database, index),
      relid: index.table,
      indexrelid: index.oid,
      relname: database.nameOf(index.table),
      indexrelname: index.name,
    })),
);

liveTable(
  12165,
  "pg_stat_user_tables",
  `relid oid, schemaname, relname, seq_scan int8, last_seq_scan timestamptz, seq_tup_read int8, idx_scan int8,
  last_idx_scan timestamptz, idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8,
  n_tup_newpage_upd int8, n_live_tup int8, n_dead_tup int8, n_mod_since_analyze int8, n_ins_since_vacuum int8,
  last_vacuum timestamptz, last_autovacuum timestamptz, last_analyze timestamptz, last_autoanalyze timestamptz,
  vacuum_count int8, autovacuum_count int8, analyze_count int8, autoanalyze_count int8, total_vacuum_time float8,
  total_autovacuum_time float8, total_analyze_time float8, total_autoanalyze_time float8`,
  function* (database, { engine }) {
    return database.all("table").map((table) => ({
      ...inSchema(database, table),
      relid: table.oid,
      relname: table.name,
      n_live_tup: Math.round(engine.statistics.ofIndex(table.layout.id)?.rows ?? 0),
    }));
  },
);
