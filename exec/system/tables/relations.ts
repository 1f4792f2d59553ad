// pg_class, and the catalogs that say more about each kind of relation.
import { aclColumn } from "../../../sql/access/acl.js";
import { collationOid, isCollatable } from "../../../sql/catalog/collations.js";
import type {
  ColumnDefinition,
  IndexDefinition,
  NamedValues,
  TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { INDEX_METHODS } from "../../../sql/catalog/index-methods.js";
import { isComplete } from "../../../sql/catalog/partitions.js";
import type { IndexStatistics } from "../../../sql/catalog/statistics.js";
import { layoutOf, takesEntries } from "../../../sql/catalog/tables.js";
import type { Row } from "../../../sql/core/value.js";
import { withKeyOptions } from "../../ddl/tables/key-options.js";
import { columnIdOf } from "../../ddl/tables/layouts.js";
import { storedQueryOf } from "../../ddl/stored-queries.js";
import type { ExecutionSession } from "../../session.js";
import { printedNodeTree, nodeTree } from "../printing/node-tree.js";
import { printBound } from "../printing/partitions.js";
import { listedRelation, type ListedRelation } from "../relations.js";
import { vectorOf } from "../types/catalog-types.js";
import { objectTable, type Database, type Fields } from "./define.js";
import { CLASS, defaultOid, HEAP_METHOD, ruleOid } from "./oids.js";
import { operatorClassOf } from "./operators.js";
import { parentOidOf } from "./partitions.js";
import { storageOf } from "./types.js";

const PAGE_BYTES = 8192;
const PERSISTENCE = { temporary: "t", unlogged: "u" };

export const optionList = (options: NamedValues | undefined): string[] | undefined =>
  options?.map(([name, value]) => `${name}=${value}`);

const sizedRows = new WeakMap<
  readonly Row[],
  { sizes: (IndexStatistics | undefined)[]; rows: readonly Row[] }
>();

/** Sizes change while the catalog does not. */
function withSizes(
  rows: readonly Row[],
  { engine }: ExecutionSession,
  positionOf: (column: string) => number,
): readonly Row[] {
  const [layout, tuples, pages] = ["relfilenode", "reltuples", "relpages"].map(positionOf);
  const sizes = rows.map((row) => engine.statistics.ofIndex(row[layout] as number));
  const known = sizedRows.get(rows);
  if (known?.sizes.every((size, position) => size === sizes[position])) return known.rows;
  const sized = rows.map((row, position) => {
    const size = sizes[position];
    return size?.rows
      ? row.with(tuples, Math.fround(size.rows)).with(pages, Math.ceil(size.bytes / PAGE_BYTES))
      : row;
  });
  sizedRows.set(rows, { sizes, rows: sized });
  return sized;
}

function classRow({ catalog, scope }: Database, relation: ListedRelation): Fields {
  const { definition, letter } = relation;
  const table = definition?.kind === "table" ? definition : undefined;
  const triggers = (definition && "triggers" in definition && definition.triggers) || [];
  const holder = definition?.kind === "index" ? catalog.expect("table", definition.table) : definition;
  return {
    oid: relation.oid,
    relname: relation.name,
    relnamespace: relation.parent,
    reltype: relation.rowTypeOid,
    relowner: relation.owner,
    relam:
      definition?.kind === "index"
        ? INDEX_METHODS.get(definition.method)!.oid
        : table && !table.partitioning && !table.foreign
          ? HEAP_METHOD
          : 0,
    relfilenode: layoutOf(definition)?.id,
    reltuples: layoutOf(definition) ? 0 : -1,
    relhasindex: table && table.indexes.length > 0,
    relpersistence: holder?.persistence ? PERSISTENCE[holder.persistence] : "p",
    relkind: letter,
    relispartition: parentOidOf(definition) !== undefined,
    relhassubclass: Boolean(holder?.kind === "table" && holder.partitioning?.partitions.length),
    relpartbound: table?.partitionOf && printedNodeTree(printBound(scope, table)),
    relnatts: table?.lastColumnId ?? relation.columns.length,
    relchecks: table?.checks.length,
    relhasrules: letter === "v" || letter === "m",
    // psql looks for foreign keys only where there are triggers, which is how PostgreSQL enforces them.
    relrowsecurity: definition?.kind === "table" && definition.rowSecurity?.enabled,
    relforcerowsecurity: definition?.kind === "table" && definition.rowSecurity?.forced,
    relhastriggers:
      triggers.length > 0 || (table && table.foreignKeys.length + table.referencedBy.length > 0),
    relispopulated: table?.materialized?.populated ?? true,
    relreplident: table ? (table.replicaIdentity?.letter ?? "d") : "n",
    reloftype: table?.ofType,
    relacl: aclColumn(catalog, definition),
    reloptions: optionList(
      definition?.kind === "index"
        ? withKeyOptions(catalog, definition)
        : definition && "options" in definition
          ? definition.options
          : undefined,
    ),
  };
}

objectTable(
  CLASS.pg_class,
  "pg_class",
  `oid, relname, relnamespace oid, reltype oid, reloftype oid, relowner oid, relam oid, relfilenode oid,
  reltablespace oid, relpages int4, reltuples float4, relallvisible int4, relallfrozen int4, reltoastrelid oid,
  relhasindex bool, relisshared bool, relpersistence char, relkind char, relnatts int2, relchecks int2,
  relhasrules bool, relhastriggers bool, relhassubclass bool, relrowsecurity bool, relforcerowsecurity bool,
  relispopulated bool, relreplident char, relispartition bool, relrewrite oid, relfrozenxid xid, relminmxid xid,
  relacl _aclitem, reloptions _text, relpartbound pg_node_tree`,
  (database) => database.relations().map((relation) => classRow(database, relation)),
  withSizes,
);

export function collationOf({ type, collation }: Pick<ColumnDefinition, "type" | "collation">): number {
  return isCollatable(type) ? collationOid(collation ?? (type.name === "name" ? "C" : "default")) : 0;
}

function attributeRow({ catalog }: Database, relation: ListedRelation, column: ColumnDefinition): Fields {
  const { type, identity, generatedSql } = column;
  const { byValue, alignment, storage } = storageOf(type);
  return {
    attrelid: relation.oid,
    attname: column.name,
    atttypid: type.oid,
    attlen: type.length,
    attnum: column.id,
    atttypmod: column.typmod,
    attndims: type.element ? 1 : 0,
    attbyval: byValue,
    attalign: alignment,
    attstorage: storage,
    attnotnull: column.notNull,
    atthasdef: expressionOf(column) !== undefined,
    attidentity: identity && (identity === "always" ? "a" : "d"),
    attgenerated: generatedSql && (column.virtual ? "v" : "s"),
    attislocal: !parentOidOf(relation.definition),
    attinhcount: Number(parentOidOf(relation.definition) !== undefined),
    attcollation: collationOf(column),
    attoptions: optionList(column.options),
    attfdwoptions:
      relation.letter === "f" && column.foreignOptions?.length
        ? optionList(column.foreignOptions)
        : undefined,
    attacl: aclColumn(catalog, relation.definition, column.id),
  };
}

/** Tools count on column numbers without gaps, so each dropped column leaves a row. */
function attributeRows(database: Database, relation: ListedRelation): Fields[] {
  const rows = relation.columns.map((column) => attributeRow(database, relation, column));
  const count = relation.definition?.kind === "table" ? relation.definition.lastColumnId : rows.length;
  for (let attnum = 1; attnum <= count; attnum++) {
    if (rows[attnum - 1]?.attnum === attnum) continue;
    const dropped = {
      attrelid: relation.oid,
      attname: `........pg.dropped.${attnum}........`,
      attnum,
      attisdropped: true,
    };
    rows.splice(attnum - 1, 0, {
      ...dropped,
      attlen: -1,
      atttypmod: -1,
      attalign: "i",
      attstorage: "p",
      attislocal: true,
    });
  }
  return rows;
}

objectTable(
  1249,
  "pg_attribute",
  `attrelid oid, attname, atttypid oid, attlen int2, attnum int2, atttypmod int4, attndims int2, attbyval bool,
  attalign char, attstorage char, attcompression char, attnotnull bool, atthasdef bool, atthasmissing bool,
  attidentity char, attgenerated char, attisdropped bool, attislocal bool, attinhcount int2, attcollation oid,
  attstattarget int2?, attacl _aclitem, attoptions _text, attfdwoptions _text, attmissingval _text`,
  (database) => database.relations().flatMap((relation) => attributeRows(database, relation)),
);

/** An identity column's default is not one in PostgreSQL's eyes. */
export const expressionOf = (column: ColumnDefinition): string | undefined =>
  column.identity ? undefined : (column.defaultSql ?? column.generatedSql);

objectTable(CLASS.pg_attrdef, "pg_attrdef", "oid, adrelid oid, adnum int2, adbin pg_node_tree", (database) =>
  [...database.all("table"), ...database.all("view")].flatMap(({ oid, columns }) =>
    columns.filter(expressionOf).map((column) => ({
      oid: defaultOid(oid, column.id),
      adrelid: oid,
      adnum: column.id,
      adbin: nodeTree([expressionOf(column)!], oid, column),
    })),
  ),
);

function indexRow({ catalog }: Database, index: IndexDefinition): Fields {
  const table: TableDefinition = catalog.expect("table", index.table);
  const columns = listedRelation(catalog, index)!.columns;
  const keyColumns = columns.slice(0, index.keys.length);
  const expressions = index.keys.flatMap(({ source }) => ("sql" in source ? [source.sql] : []));
  return {
    indexrelid: index.oid,
    indrelid: table.oid,
    indnatts: columns.length,
    indnkeyatts: index.keys.length,
    indisunique: index.unique,
    indnullsnotdistinct: index.nullsNotDistinct,
    indisclustered: table.clusteredOn === index.oid,
    indisreplident: table.replicaIdentity?.index === index.oid,
    indisprimary: index.constraint === "primaryKey",
    indisexclusion: index.constraint === "exclusion",
    indimmediate: !index.deferral,
    indisvalid: !index.transition && isComplete(catalog, index),
    indisready: takesEntries(index),
    indislive: true,
    indkey: vectorOf([
      ...index.keys.map(({ source }) => columnIdOf(source) ?? 0),
      ...index.includedColumnIds,
    ]),
    indcollation: vectorOf(keyColumns.map(collationOf)),
    indclass: vectorOf(
      keyColumns.map(
        ({ type }, part) => operatorClassOf(index.method, type, index.keys[part].operatorClass).oid,
      ),
    ),
    indoption: vectorOf(
      index.keys.map(({ descending, nullsFirst }) => (descending ? 1 : 0) + (nullsFirst ? 2 : 0)),
    ),
    indexprs: expressions.length > 0 ? nodeTree(expressions, table.oid) : undefined,
    indpred: index.predicateSql && nodeTree([index.predicateSql], table.oid),
  };
}

objectTable(
  2610,
  "pg_index",
  `indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, indnullsnotdistinct bool,
  indisprimary bool, indisexclusion bool, indimmediate bool, indisclustered bool, indisvalid bool,
  indcheckxmin bool, indisready bool, indislive bool, indisreplident bool, indkey int2vector,
  indcollation oidvector, indclass oidvector, indoption int2vector, indexprs pg_node_tree, indpred pg_node_tree`,
  (database) => database.all("index").map((index) => indexRow(database, index)),
);

objectTable(
  2224,
  "pg_sequence",
  "seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8, seqcache int8, seqcycle bool",
  (database) =>
    database.all("sequence").map(({ oid, type, start, increment, max, min, cache, cycle }) => ({
      seqrelid: oid,
      seqtypid: type.oid,
      seqstart: start,
      seqincrement: increment,
      seqmax: max,
      seqmin: min,
      seqcache: cache,
      seqcycle: cycle,
    })),
);

objectTable(
  CLASS.pg_rewrite,
  "pg_rewrite",
  "oid, rulename, ev_class oid, ev_type char, ev_enabled char, is_instead bool, ev_qual pg_node_tree, ev_action pg_node_tree",
  (database) =>
    database.objects.filter(storedQueryOf).map(({ oid }) => ({
      oid: ruleOid(oid),
      rulename: "_RETURN",
      ev_class: oid,
      ev_type: "1",
      ev_enabled: "O",
      is_instead: true,
    })),
);
