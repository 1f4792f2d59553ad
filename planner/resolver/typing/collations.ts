// COLLATE.
import type { CollateClause } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { namesOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { datatypeMismatch } from "../errors.js";
import type { Scope } from "../scope.js";
import { baseType } from "./kinds.js";

/** These sort by code point, as text does anyway. */
const CODE_POINT_COLLATIONS = new Set([
  "default",
  "C",
  "POSIX",
  "ucs_basic",
  "pg_c_utf8",
  "pg_unicode_fast",
  "C.utf8",
]);

export function resolveCollate(value: Expr, { collname, location }: CollateClause, _scope: Scope): Expr {
  const type = baseType(value.type);
  if (type !== unknown && (type.element ?? type).category !== "S") {
    throw datatypeMismatch(`collations are not supported by type ${value.type.displayName}`, location);
  }
  const name = namesOf(collname).at(-1)!;
  if (CODE_POINT_COLLATIONS.has(name)) return value;
  throw unsupported(`collation "${name}"`, { location });
}
