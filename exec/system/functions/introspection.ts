// Small functions that drivers and tools use in their queries of the catalogs.

import type { SqlArray } from "../../../sql/arrays/value.js";
import { INDEX_METHODS } from "../../../sql/catalog/index-methods.js";
import { KEYWORD_CATEGORIES, KEYWORDS_NEEDING_AS } from "../../../sql/catalog/keywords.js";
import { layoutOf, primaryKeyOf } from "../../../sql/catalog/tables.js";
import { typeWithOid } from "../../../sql/catalog/user-types.js";
import { formatType } from "../../../sql/catalog/visibility.js";
import { scalar, tableFunction } from "../../../sql/core/function.js";
import { baseType, type Field, type SqlType } from "../../../sql/core/type.js";
import type { Row, Value } from "../../../sql/core/value.js";
import { pure } from "../../../sql/functions/declare.js";
import { bool } from "../../../sql/types/boolean.js";
import { int4, oid } from "../../../sql/types/integer.js";
import { builtInTypeWithOid } from "../../../sql/types/lookup.js";
import { anyarray, anyelement } from "../../../sql/types/pseudo.js";
import { record } from "../../../sql/types/record.js";
import { char, name, text } from "../../../sql/types/text.js";
import { sizeFields } from "../information-schema/define.js";
import { catalogFunction } from "../scope.js";
import { oidvector } from "../types/catalog-types.js";
import { regclass, regtype } from "../types/object-identifiers.js";

const MAX_NAME_LENGTH = 63;

const columnsOf = (types: Record<string, SqlType>): Field[] =>
  Object.entries(types).map(([column, type]) => ({ name: column, type, typmod: -1 }));

tableFunction({
  name: "pg_get_keywords",
  args: [],
  returns: record,
  columns: columnsOf({ word: text, catcode: char, barelabel: bool, catdesc: text, baredesc: text }),
  run: () =>
    KEYWORD_CATEGORIES.flatMap(({ code, description, words }) =>
      words.map((word) => {
        const isBare = !KEYWORDS_NEEDING_AS.includes(word);
        return [word, code, isBare, description, isBare ? "can be bare label" : "requires AS"];
      }),
    ).sort(([a], [b]) => (a < b ? -1 : 1)),
});

catalogFunction("oidvectortypes", [oidvector], text, (scope, { elements }) =>
  elements
    .map((typeOid) => typeWithOid(scope.catalog, typeOid as number))
    .map((type) => (type ? formatType(scope, type) : "???"))
    .join(", "),
);

catalogFunction("pg_basetype", [regtype], regtype, ({ catalog }, typeOid) => {
  const type = typeWithOid(catalog, typeOid);
  return type && baseType(type).oid;
});

pure(
  "nameconcatoid",
  [name, oid],
  name,
  (prefix, suffix) => `${prefix.slice(0, MAX_NAME_LENGTH - `_${suffix}`.length)}_${suffix}`,
);

catalogFunction("pg_get_replica_identity_index", [regclass], regclass, ({ catalog }, tableOid) => {
  const table = catalog.get(tableOid);
  if (table?.kind !== "table") return undefined;
  const { letter = "d", index = 0 } = table.replicaIdentity ?? {};
  if (letter !== "d") return catalog.get(index)?.oid;
  const primaryKey = primaryKeyOf(catalog, table);
  return primaryKey?.deferral ? undefined : primaryKey?.oid;
});

catalogFunction(
  "pg_relation_filenode",
  [regclass],
  oid,
  ({ catalog }, relationOid) => layoutOf(catalog.get(relationOid))?.id,
);

const BTREE_ONLY_PROPERTIES = ["can_order", "can_unique", "can_include"];

pure("pg_indexam_has_property", [oid, text], bool, (methodOid, property) => {
  const [method] = [...INDEX_METHODS].find(([, { oid: candidate }]) => candidate === methodOid) ?? [];
  if (method === undefined) return null;
  if (BTREE_ONLY_PROPERTIES.includes(property)) return method === "btree";
  return property === "can_multi_col" || property === "can_exclude" ? true : null;
});

catalogFunction(
  "pg_index_column_has_property",
  [regclass, int4, text],
  bool,
  ({ catalog }, indexOid, column, property) => {
    const index = catalog.get(indexOid);
    const key = index?.kind === "index" && column > 0 ? index.keys.at(column - 1) : undefined;
    if (!key || index?.kind !== "index") return undefined;
    const { descending, nullsFirst } = key;
    const properties = new Map(
      Object.entries({
        orderable: true,
        asc: !descending,
        desc: descending,
        nulls_first: nullsFirst,
        nulls_last: !nullsFirst,
      }),
    );
    return properties.has(property) ? index.method === "btree" && properties.get(property) : undefined;
  },
);

const schema = "information_schema";

tableFunction({
  schema,
  name: "_pg_expandarray",
  args: [anyarray],
  returns: record,
  columns: columnsOf({ x: anyelement, n: int4 }),
  run: (array) => (array as SqlArray).elements.map((element, position) => [element, position + 1]),
});

const SIZE_FUNCTIONS = {
  _pg_char_max_length: "character_maximum_length",
  _pg_char_octet_length: "character_octet_length",
  _pg_numeric_precision: "numeric_precision",
  _pg_numeric_precision_radix: "numeric_precision_radix",
  _pg_numeric_scale: "numeric_scale",
  _pg_datetime_precision: "datetime_precision",
  _pg_interval_type: "interval_type",
};

for (const [functionName, field] of Object.entries(SIZE_FUNCTIONS)) {
  scalar({
    schema,
    name: functionName,
    args: [oid, int4],
    returns: (field === "interval_type" ? text : int4) as SqlType,
    run(typeOid, typmod) {
      const type = builtInTypeWithOid(typeOid);
      return (type && sizeFields({ type, typmod })[field]) ?? null;
    },
  });
}

// They take a row of pg_attribute and one of pg_type, and look through a domain.
for (const [functionName, returns, ofDomain, ofColumn] of [
  ["_pg_truetypid", oid, "typbasetype", "atttypid"],
  ["_pg_truetypmod", int4, "typtypmod", "atttypmod"],
] as const) {
  scalar({
    schema,
    name: functionName,
    args: [record, record],
    returns,
    bind({ argTypes }) {
      const field = (rows: readonly Row[], which: number, wanted: string): Value =>
        rows[which][argTypes[which].fields?.findIndex((candidate) => candidate.name === wanted) ?? -1] ??
        null;
      return {
        run: (...rows) =>
          (field(rows, 1, "typtype") === "d" ? field(rows, 1, ofDomain) : field(rows, 0, ofColumn)) as
            number | null,
      };
    },
  });
}
