import type { CatalogObject } from "../../../sql/catalog/definitions.js";

/** The OIDs of the catalogs that pg_depend and pg_description refer to. */
export const CLASS = {
  pg_type: 1247,
  pg_proc: 1255,
  pg_class: 1259,
  pg_authid: 1260,
  pg_database: 1262,
  pg_foreign_server: 1417,
  pg_foreign_data_wrapper: 2328,
  pg_attrdef: 2604,
  pg_cast: 2605,
  pg_constraint: 2606,
  pg_namespace: 2615,
  pg_rewrite: 2618,
  pg_trigger: 2620,
  pg_extension: 3079,
  pg_policy: 3256,
  pg_publication: 6104,
} as const;

const CLASS_BY_KIND: Record<CatalogObject["kind"], number> = {
  database: CLASS.pg_database,
  role: CLASS.pg_authid,
  schema: CLASS.pg_namespace,
  table: CLASS.pg_class,
  index: CLASS.pg_class,
  sequence: CLASS.pg_class,
  view: CLASS.pg_class,
  type: CLASS.pg_type,
  function: CLASS.pg_proc,
  extension: CLASS.pg_extension,
  cast: CLASS.pg_cast,
  server: CLASS.pg_foreign_server,
  "change stream": CLASS.pg_publication,
};

export const classOf = (object: CatalogObject): number => CLASS_BY_KIND[object.kind];

export const DEFAULT_TABLESPACE = 1663;
export const HEAP_METHOD = 2;
export const LANGUAGES: ReadonlyMap<string, number> = new Map([
  ["internal", 12],
  ["sql", 14],
  ["plpgsql", 13800],
  ["rvl", 13801],
  ["proto", 13802],
]);

/** Defaults and views' rules have no OIDs of their own. These are unique within their own catalogs, which is all that is needed. */
export const defaultOid = (relationOid: number, columnId: number): number =>
  (relationOid * 2048 + columnId) % 2 ** 32;
export const ruleOid = (viewOid: number): number => viewOid;
