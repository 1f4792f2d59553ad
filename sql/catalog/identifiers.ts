// Names as they are written in SQL text.
import { truncateName } from "../types/text.js";

import { KEYWORD_CATEGORIES } from "./keywords.js";

/** The keywords that cannot stand everywhere as a bare name. */
const KEYWORDS = new Set(KEYWORD_CATEGORIES.flatMap(({ code, words }) => (code === "U" ? [] : words)));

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
