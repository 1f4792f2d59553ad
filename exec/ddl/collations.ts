import type { Node } from "@pgsql/types";
import { namesOf } from "../../planner/parser/nodes.js";
import { COLLATIONS, isCollatable } from "../../sql/catalog/collations.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";

/** Gives the name to record, which is undefined for the default. */
export function checkCollation(names: Node[] | undefined, type?: SqlType): string | undefined {
  const name = namesOf(names).at(-1);
  if (name === undefined) return undefined;
  if (!COLLATIONS.has(name)) throw unsupported(`collation "${name}" on a column, domain or index`);
  if (type && !isCollatable(type))
    throw new SqlError(SqlState.datatypeMismatch, `collations are not supported by type ${type.displayName}`);
  return name === "default" ? undefined : name;
}
