import type { SqlType } from "../core/type.js";

/** The collations that stored data may have, with their OIDs. All of them sort by code point. */
export const COLLATIONS: ReadonlyMap<string, number> = new Map([
  ["default", 100],
  ["pg_c_utf8", 811],
  ["C", 950],
  ["POSIX", 951],
  ["ucs_basic", 962],
]);

export function isCollatable(type: SqlType): boolean {
  const inner = type.base?.type ?? type.element;
  return inner ? isCollatable(inner) : type.category === "S";
}
