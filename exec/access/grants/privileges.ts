// Reads the list of privileges in GRANT or REVOKE.
import type { GrantStmt } from "@pgsql/types";
import { listOf, namesOf } from "../../../planner/parser/nodes.js";
import {
  COLUMN_PRIVILEGES,
  PRIVILEGE_LETTERS,
  PRIVILEGES_OF,
  PUBLIC,
  type AclKind,
  type Privilege,
} from "../../../sql/access/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Ddl } from "../../ddl/context.js";
import { granteesOf, invalidGrant } from "../roles/lookup.js";

export interface ListedPrivilege {
  readonly privilege: Privilege;
  readonly column?: string;
}

export function privilegeNamed(name: string): Privilege | undefined {
  const lower = name.toLowerCase();
  return lower === "temp"
    ? "temporary"
    : Object.hasOwn(PRIVILEGE_LETTERS, lower)
      ? (lower as Privilege)
      : undefined;
}

export function listedPrivileges({ privileges }: GrantStmt, kind: AclKind): ListedPrivilege[] {
  return (privileges ? listOf(privileges, "AccessPriv") : [{}]).flatMap(({ priv_name: name, cols }) => {
    if (cols && kind !== "table") throw invalidGrant("column privileges are only valid for relations");
    const allowed = cols ? COLUMN_PRIVILEGES : PRIVILEGES_OF[kind];
    const named = name === undefined ? undefined : privilegeNamed(name);
    if (name !== undefined && !named)
      throw new SqlError(SqlState.syntaxError, `unrecognized privilege type "${name}"`);
    if (named && !allowed.includes(named))
      throw invalidGrant(`invalid privilege type ${named.toUpperCase()} for ${cols ? "column" : kind}`);
    const columns = cols ? namesOf(cols) : [undefined];
    return (named ? [named] : allowed).flatMap((privilege) =>
      columns.map((column) => ({ privilege, column })),
    );
  });
}

export function listedGrantees(ddl: Ddl, { grantees, is_grant, grant_option }: GrantStmt): number[] {
  const roles = granteesOf(ddl, grantees);
  if (is_grant && grant_option && roles.includes(PUBLIC))
    throw invalidGrant("grant options can only be granted to roles");
  return roles;
}
