// GRANT and REVOKE of one role to another.
//
// Invariant: a membership's grantor is the first superuser, or has ADMIN OPTION by a chain that starts there.
import type { GrantRoleStmt } from "@pgsql/types";
import { listOf } from "../../../planner/parser/nodes.js";
import { dependentPrivileges, supported } from "../../../sql/access/acl.js";
import { denied } from "../../../sql/access/authority.js";
import { FIRST_SUPERUSER, PREDEFINED_ROLES, type Membership } from "../../../sql/access/definitions.js";
import type { RoleDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../../ddl/context.js";
import { requireRole } from "../../ddl/lookup.js";
import { optionBoolean } from "../../ddl/options.js";
import { invalidGrant, roleNamed, rolesOf, warn } from "./lookup.js";

type Options = Partial<Pick<Membership, "admin" | "inherit" | "set">>;
type Held = Membership & { readonly member: number };

export function membershipsIn(ddl: Ddl, role: number): Held[] {
  return ddl.catalog
    .list("role", 0)
    .flatMap(({ oid, memberships = [] }) =>
      memberships.filter((held) => held.role === role).map((held) => ({ ...held, member: oid })),
    );
}

function wellFounded(all: readonly Held[]): Held[] {
  return supported(
    all,
    ({ grantor }) => grantor === FIRST_SUPERUSER,
    (basis, { grantor }) => basis.admin && basis.member === grantor,
  );
}

/** Makes these the role's only memberships. Those that then lack a basis go too, if `cascade` allows. */
export function setMembers(ddl: Ddl, role: number, wanted: readonly Held[], cascade: boolean): void {
  const kept = wellFounded(wanted);
  if (kept.length < wanted.length && !cascade) throw dependentPrivileges();
  for (const oid of new Set([...membershipsIn(ddl, role), ...kept].map(({ member }) => member))) {
    const member = ddl.catalog.expect("role", oid);
    const others = member.memberships?.filter((held) => held.role !== role) ?? [];
    const own = kept.flatMap(({ member: holder, ...membership }) => (holder === oid ? [membership] : []));
    const memberships = [...others, ...own].sort((a, b) => a.oid - b.oid);
    if (JSON.stringify(memberships) !== JSON.stringify(member.memberships))
      ddl.put({ ...member, memberships });
  }
}

/** Checks that the current user may change who is in the role, and gives whom to record as the grantor. */
export function grantorFor(ddl: Ddl, role: RoleDefinition, isGrant: boolean, named?: number): number {
  const { authority } = ddl;
  const refuse = (detail: string): SqlError =>
    denied(`permission denied to ${isGrant ? "grant" : "revoke"} role "${role.name}"`, { detail });
  if (role.superuser && !authority.superuser)
    throw refuse("Only a superuser may change a superuser's members.");
  const needsOption = `Only roles with the ADMIN option on role "${role.name}" may do this.`;
  if (!authority.administers(role.oid)) throw refuse(needsOption);
  if (named !== undefined && !authority.hasPrivilegesOf(named))
    throw refuse("GRANTED BY must name a role whose privileges you have.");
  if (named === undefined ? authority.superuser : named === FIRST_SUPERUSER || !isGrant)
    return named ?? FIRST_SUPERUSER;
  const grantor = authority.adminAmong(named === undefined ? authority.inherited : [named], role.oid);
  if (grantor === undefined) throw refuse(needsOption);
  return grantor;
}

function checkNewMember(ddl: Ddl, role: RoleDefinition, member: RoleDefinition): void {
  if (role.oid === PREDEFINED_ROLES.pg_database_owner || member.oid === PREDEFINED_ROLES.pg_database_owner)
    throw new SqlError(
      SqlState.featureNotSupported,
      'role "pg_database_owner" cannot have explicit members or be one',
    );
  if (ddl.authority.as(role.oid).reachable().has(member.oid))
    throw invalidGrant(`role "${role.name}" is a member of role "${member.name}"`);
}

export function* addMember(
  ddl: Ddl,
  role: RoleDefinition,
  member: RoleDefinition,
  grantor: number,
  options: Options,
): Task {
  yield* ddl.lock(role.oid);
  checkNewMember(ddl, role, member);
  const all = membershipsIn(ddl, role.oid);
  if (options.admin && grantor !== FIRST_SUPERUSER) {
    const independent = wellFounded(all.filter((held) => held.member !== member.oid));
    if (!independent.some((held) => held.member === grantor && held.admin))
      throw invalidGrant("ADMIN option cannot be granted back to your own grantor");
  }
  const old = all.find((held) => held.member === member.oid && held.grantor === grantor);
  if (old && Object.entries(options).every(([option, value]) => old[option as keyof Options] === value))
    return ddl.notice(
      `role "${member.name}" has already been granted membership in role "${role.name}" by role "${ddl.catalog.get(grantor)!.name}"`,
    );
  const fresh = {
    role: role.oid,
    grantor,
    admin: false,
    inherit: member.inherit ?? false,
    set: true,
    member: member.oid,
  };
  const held = { ...(old ?? { oid: yield* ddl.newId(), ...fresh }), ...options };
  setMembers(ddl, role.oid, [...all.filter((other) => other !== old), held], false);
}

/** With options, takes only those away. */
export function* removeMember(
  ddl: Ddl,
  role: RoleDefinition,
  member: RoleDefinition,
  grantor: number,
  options: Options,
  cascade: boolean,
): Task {
  yield* ddl.lock(role.oid);
  const all = membershipsIn(ddl, role.oid);
  const old = all.find((held) => held.member === member.oid && held.grantor === grantor);
  if (!old)
    return warn(
      ddl,
      SqlState.warning,
      `role "${member.name}" has not been granted membership in role "${role.name}" by role "${ddl.catalog.get(grantor)!.name}"`,
    );
  const remainder = Object.keys(options).length > 0 ? [{ ...old, ...options }] : [];
  setMembers(ddl, role.oid, [...all.filter((other) => other !== old), ...remainder], cascade);
}

export function* grantRole(ddl: Ddl, statement: GrantRoleStmt): Task<string> {
  const options: { -readonly [Option in keyof Options]: boolean } = {};
  for (const option of listOf(statement.opt, "DefElem")) {
    const { defname, location } = option;
    if (defname !== "admin" && defname !== "inherit" && defname !== "set")
      throw new SqlError(SqlState.syntaxError, `unrecognized role option "${defname}"`, { location });
    options[defname] = optionBoolean(option);
  }
  const named = statement.grantor && requireRole(ddl, statement.grantor);
  const members = rolesOf(ddl, statement.grantee_roles);
  for (const { priv_name: name, cols } of listOf(statement.granted_roles, "AccessPriv")) {
    if (cols || !name) throw invalidGrant("column names cannot be included in GRANT/REVOKE ROLE");
    const role = roleNamed(ddl, name);
    const grantor = grantorFor(ddl, role, statement.is_grant ?? false, named);
    for (const member of members) {
      if (statement.is_grant) yield* addMember(ddl, role, member, grantor, options);
      else yield* removeMember(ddl, role, member, grantor, options, statement.behavior === "DROP_CASCADE");
    }
  }
  return statement.is_grant ? "GRANT ROLE" : "REVOKE ROLE";
}
