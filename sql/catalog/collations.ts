import { crc32 } from "node:zlib";
import type { SqlType } from "../core/type.js";

/** The collations that pg_collation always lists, with their OIDs. All of them sort by code point. */
export const COLLATIONS: ReadonlyMap<string, number> = new Map([
  ["default", 100],
  ["pg_c_utf8", 811],
  ["C", 950],
  ["POSIX", 951],
  ["ucs_basic", 962],
]);

/** There are too many locales to list, so theirs are made from their names. They stay below the users' OIDs. */
export const collationOid = (name: string): number => COLLATIONS.get(name) ?? 1000 + (crc32(name) % 15000);

export function isCollatable(type: SqlType): boolean {
  const inner = type.base?.type ?? type.element;
  return inner ? isCollatable(inner) : type.category === "S";
}
