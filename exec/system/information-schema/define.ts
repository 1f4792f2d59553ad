// What the views of information_schema share. Their columns have the base types of the standard's domains.
import { BUILT_IN_SCHEMAS, type CatalogObject } from "../../../sql/catalog/definitions.js";
import { formatType, schemaOfType } from "../../../sql/catalog/visibility.js";
import type { SqlType, Typed } from "../../../sql/core/type.js";
import { intervalModifier } from "../../../sql/datetime/interval-modifier.js";
import { scaleOfTypmod, precisionOfTypmod } from "../../../sql/types/numeric.js";
import { TYPMOD_OFFSET } from "../../../sql/types/text.js";
import { catalogTable, Database, objectTable, type Fields, type Listing } from "../tables/define.js";

let nextOid = 13100;

/** These views show only what the user has some privilege on. */
function accessiblePart(database: Database): Database {
  const { scope, objects, authority, hasBuiltIns } = database;
  return authority.superuser
    ? database
    : new Database(
        scope,
        objects.filter((object) => authority.sees(object)),
        hasBuiltIns,
      );
}

/** `table_*` in `columns` stands for `table_catalog, table_schema, table_name`. */
export function standardView(
  name: string,
  columns: string,
  list: Listing,
  declare: typeof objectTable = catalogTable,
): void {
  const declaration = columns.replace(/(\w+)_\*/g, "$1_catalog, $1_schema, $1_name");
  declare(nextOid++, `information_schema.${name}`, declaration, (database) => list(accessiblePart(database)));
}

/** One whose every row comes from one object, as for `objectTable`. */
export const objectView = (name: string, columns: string, list: Listing): void =>
  standardView(name, columns, list, objectTable);

/** The three columns that `prefix_*` stands for. */
export function named(
  database: Database,
  prefix: string,
  { name, parent }: Pick<CatalogObject, "name" | "parent">,
): Fields {
  return {
    [`${prefix}_catalog`]: database.name,
    [`${prefix}_schema`]: database.nameOf(parent),
    [`${prefix}_name`]: name,
  };
}

export const yesOrNo = (condition: unknown): string => (condition ? "YES" : "NO");

export const LENGTH_COLUMNS = "character_maximum_length int4?, character_octet_length int4?";
export const PRECISION_COLUMNS = `numeric_precision int4?, numeric_precision_radix int4?, numeric_scale int4?,
  datetime_precision int4?, interval_type varchar, interval_precision int4?`;
export const CHARACTER_COLUMNS = "character_set_*, collation_*";
export const SCOPE_COLUMNS = "scope_*, maximum_cardinality int4?, dtd_identifier";

const BINARY_PRECISIONS = new Map([
  ["int2", 16],
  ["int4", 32],
  ["int8", 64],
  ["float4", 24],
  ["float8", 53],
]);
const UNLIMITED_OCTETS = 2 ** 30;
const MAX_CHARACTER_BYTES = 4;
const MICROSECOND_DIGITS = 6;

export function sizeFields({ type: { name, representation }, typmod }: Typed): Fields {
  if (BINARY_PRECISIONS.has(name))
    return {
      numeric_precision: BINARY_PRECISIONS.get(name),
      numeric_precision_radix: 2,
      numeric_scale: representation === "integer" ? 0 : null,
    };
  if (name === "numeric") {
    const declared = typmod >= 0 && {
      numeric_precision: precisionOfTypmod(typmod),
      numeric_scale: scaleOfTypmod(typmod),
    };
    return { numeric_precision_radix: 10, ...declared };
  }
  if (/^(text|varchar|bpchar)$/.test(name)) {
    const length = typmod < 0 ? undefined : typmod - TYPMOD_OFFSET;
    return {
      character_maximum_length: length,
      character_octet_length: length ? length * MAX_CHARACTER_BYTES : UNLIMITED_OCTETS,
    };
  }
  if (name === "bit" || name === "varbit") return { character_maximum_length: typmod < 0 ? null : typmod };
  if (name === "date") return { datetime_precision: 0 };
  const fields =
    name === "interval" && typmod >= 0
      ? /^interval (.*)/.exec(intervalModifier.format(typmod))?.[1]
      : undefined;
  // An interval's modifier has its precision in the low half, with all bits set for none.
  return /^(time|interval)/.test(name)
    ? {
        datetime_precision: Math.min(typmod & 0xffff, MICROSECOND_DIGITS),
        interval_type: fields?.toUpperCase(),
      }
    : {};
}

export function typeNameFields(database: Database, prefix: string, type: SqlType): Fields {
  const parent = schemaOfType(database.scope, type) ?? BUILT_IN_SCHEMAS.pg_catalog;
  return named(database, prefix, { name: type.name, parent });
}

export function typeFields(database: Database, typed: Typed): Fields {
  const { type } = typed;
  const isUsers = schemaOfType(database.scope, type) !== BUILT_IN_SCHEMAS.pg_catalog;
  const name = type.element ? "ARRAY" : isUsers ? "USER-DEFINED" : formatType(database.scope, type);
  return { data_type: name, ...(!isUsers && sizeFields(typed)), ...typeNameFields(database, "udt", type) };
}
