// Names as they are written in SQL text.
import { truncateName } from "../types/text.js";

/** The keywords that cannot stand everywhere as a bare name. */
const KEYWORDS = new Set(
  `all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both
  case cast char character check coalesce collate collation column concurrently constraint create cross
  current_catalog current_date current_role current_schema current_time current_timestamp current_user dec
  decimal default deferrable desc distinct do else end except exists extract false fetch float for foreign
  freeze from full grant greatest group grouping having ilike in initially inner inout int integer intersect
  interval into is isnull join json json_array json_arrayagg json_exists json_object json_objectagg json_query
  json_scalar json_serialize json_table json_value lateral leading least left like limit localtime
  localtimestamp merge_action national natural nchar none normalize not notnull null nullif numeric offset on
  only or order out outer overlaps overlay placing position precision primary real references returning right
  row select session_user setof similar smallint some substring symmetric system_user table tablesample then
  time timestamp to trailing treat trim true union unique user using values varchar variadic verbose when where
  window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot
  xmlserialize xmltable`.split(/\s+/),
);

/** Quotes only where it is needed. */
export function quoteIdentifier(name: string): string {
  return /^[a-z_][a-z0-9_]*$/.test(name) && !KEYWORDS.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

export const quoteQualified = (...names: string[]): string => names.map(quoteIdentifier).join(".");

/** For `standard_conforming_strings`, under which a backslash means itself. */
export const quoteString = (text: string): string => `'${text.replaceAll("'", "''")}'`;

const listItem = (separator: string): RegExp =>
  new RegExp(`\\s*(?:"((?:[^"]|"")*)"|([^\\s"${separator}][^\\s${separator}]*))\\s*([${separator}]|$)`, "y");
const LIST_ITEMS = { ".": listItem("."), ",": listItem(",") };

/** Reads `a."B"` or `a, "B"`, folding what is not quoted. Undefined if the text is no such list. */
export function splitIdentifiers(text: string, separator: "." | ","): string[] | undefined {
  if (text.trim() === "") return [];
  const item = LIST_ITEMS[separator];
  item.lastIndex = 0;
  const names: string[] = [];
  for (let match = item.exec(text); match; match = item.exec(text)) {
    const [, quoted, bare, following] = match;
    const name = quoted?.replaceAll('""', '"') ?? bare.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
    names.push(truncateName(name));
    if (following === "") return names;
  }
  return undefined;
}
