import type { Node } from "@pgsql/types";
import { namesOf } from "../../planner/parser/nodes.js";
import { isCollatable } from "../../sql/catalog/collations.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import { localeOf } from "../../sql/types/collation.js";

/** Gives the name to record, which is undefined for the default. */
export function checkCollation(names: Node[] | undefined, type?: SqlType): string | undefined {
  const name = namesOf(names).at(-1);
  if (name === undefined) return undefined;
  localeOf(name);
  if (type && !isCollatable(type))
    throw new SqlError(SqlState.datatypeMismatch, `collations are not supported by type ${type.displayName}`);
  return name === "default" ? undefined : name;
}
