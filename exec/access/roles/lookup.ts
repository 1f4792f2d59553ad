import type { Node, RoleSpec } from "@pgsql/types";
import { listOf } from "../../../planner/parser/nodes.js";
import { PUBLIC } from "../../../sql/access/definitions.js";
import type { RoleDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Ddl } from "../../ddl/context.js";
import { requireRole } from "../../ddl/lookup.js";

export const roleOf = (ddl: Ddl, spec: RoleSpec): RoleDefinition =>
  ddl.catalog.expect("role", requireRole(ddl, spec));

export const roleNamed = (ddl: Ddl, rolename: string): RoleDefinition =>
  roleOf(ddl, { roletype: "ROLESPEC_CSTRING", rolename });

export const rolesOf = (ddl: Ddl, specs: readonly Node[] | undefined): RoleDefinition[] =>
  listOf(specs, "RoleSpec").map((spec) => roleOf(ddl, spec));

/** PUBLIC may be among them. */
export const granteesOf = (ddl: Ddl, specs: readonly Node[] | undefined): number[] =>
  listOf(specs, "RoleSpec").map((spec) =>
    spec.roletype === "ROLESPEC_PUBLIC" ? PUBLIC : requireRole(ddl, spec),
  );

export const invalidGrant = (message: string): SqlError =>
  new SqlError(SqlState.invalidGrantOperation, message);

export function warn(ddl: Ddl, code: string, message: string): void {
  ddl.session.notice({ severity: "WARNING", code, message });
}
