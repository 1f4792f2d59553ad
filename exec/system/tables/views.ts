// PostgreSQL's convenience views over the catalogs.
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { printView } from "../functions/definitions.js";
import { printIndex } from "../printing/definitions.js";
import { objectTable, liveTable, type Database, type Fields } from "./define.js";

export const inSchema = (database: Database, { parent }: CatalogObject): Fields => ({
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
