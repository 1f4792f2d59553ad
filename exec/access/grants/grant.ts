// GRANT and REVOKE of privileges on objects.
import type { GrantStmt } from "@pgsql/types";
import {
  aclKindOf,
  aclOf,
  dependentPrivileges,
  sameAcl,
  type Securable,
  withGrants,
  withoutGrants,
  withoutOrphans,
} from "../../../sql/access/acl.js";
import { deniedOn, type Authority } from "../../../sql/access/authority.js";
import { changedAclOf, initialAclOf, requireBuiltIn, type BuiltIn } from "../../../sql/access/built-ins.js";
import { type Acl, FIRST_SUPERUSER, type Grant, PUBLIC } from "../../../sql/access/definitions.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../../ddl/context.js";
import { requireColumn, requireRole } from "../../ddl/lookup.js";
import { invalidGrant, warn } from "../roles/lookup.js";
import { listedGrantees, listedPrivileges } from "./privileges.js";
import { BUILT_IN, kindOfTarget, targetsOf } from "./targets.js";

const PRIVILEGE_NOT_REVOKED = "01006";
const PRIVILEGE_NOT_GRANTED = "01007";

type Wanted = Pick<Grant, "privilege" | "columnId">;

function holdsOption(acl: Acl, role: number, { privilege, columnId }: Wanted): boolean {
  return acl.some(
    (grant) =>
      grant.grantable &&
      grant.grantee === role &&
      grant.privilege === privilege &&
      (grant.columnId ?? columnId) === columnId,
  );
}

/** Of the roles that the user has the privileges of, the one that can give the most, with what it can give. */
function chooseGrantor(
  authority: Authority,
  object: Securable,
  wanted: readonly Wanted[],
): { grantor: number; allowed: readonly Wanted[] } {
  if (authority.owns(object)) return { grantor: object.owner, allowed: wanted };
  return [...authority.inherited]
    .map((grantor) => ({
      grantor,
      allowed: wanted.filter((each) => holdsOption(aclOf(object), grantor, each)),
    }))
    .reduce((best, other) => (other.allowed.length > best.allowed.length ? other : best));
}

function warnOfShortfall(ddl: Ddl, statement: GrantStmt, object: Securable, gotNone: boolean): void {
  if (!ddl.authority.sees(object)) throw deniedOn(object);
  if (!gotNone && !statement.privileges) return;
  const outcome = statement.is_grant ? "were granted" : "could be revoked";
  const code = statement.is_grant ? PRIVILEGE_NOT_GRANTED : PRIVILEGE_NOT_REVOKED;
  warn(ddl, code, `${gotNone ? "no" : "not all"} privileges ${outcome} for "${object.name}"`);
}

function checkNotCircular(acl: Acl, owner: number, grant: Grant): void {
  if (!grant.grantable || grant.grantor === owner) return;
  const independent = withoutOrphans(
    acl.filter(({ grantee }) => grantee !== grant.grantee),
    owner,
  );
  if (!holdsOption(independent, grant.grantor, grant))
    throw invalidGrant("grant options cannot be granted back to your own grantor");
}

function changedAcl(ddl: Ddl, statement: GrantStmt, object: Securable, grantees: readonly number[]): Acl {
  // Whoever may read any column may read tableoid.
  const listed = listedPrivileges(statement, aclKindOf(object)).filter(({ column }) => column !== "tableoid");
  const wanted = listed.map(({ privilege, column }): Wanted => {
    return column !== undefined && "columns" in object
      ? { privilege, columnId: requireColumn(object, column).id }
      : { privilege };
  });
  const { grantor, allowed } = chooseGrantor(ddl.authority, object, wanted);
  if (allowed.length < wanted.length) warnOfShortfall(ddl, statement, object, allowed.length === 0);
  const grantable = statement.grant_option ?? false;
  const grants = grantees.flatMap((grantee) =>
    allowed.map((each) => ({ ...each, grantee, grantor, grantable })),
  );
  if (statement.is_grant) {
    for (const grant of grants) checkNotCircular(aclOf(object), object.owner, grant);
    return withGrants(aclOf(object), grants);
  }
  const remaining = withoutGrants(aclOf(object), grants);
  const kept = withoutOrphans(remaining, object.owner);
  if (kept.length < remaining.length && statement.behavior !== "DROP_CASCADE") throw dependentPrivileges();
  return kept;
}

/** Only what would change nothing is accepted: giving what everyone has, or revoking what no role was given. */
function checkBuiltIn(statement: GrantStmt, grantees: readonly number[]): void {
  const privileges = listedPrivileges(statement, kindOfTarget(statement));
  const everyoneHas = privileges.every(({ privilege }) => ["select", "usage", "execute"].includes(privilege));
  if (statement.is_grant ? !everyoneHas || statement.grant_option : grantees.includes(PUBLIC))
    throw unsupported("changing the privileges of this built-in object");
}

function changeBuiltIn(ddl: Ddl, statement: GrantStmt, object: BuiltIn, grantees: readonly number[]): void {
  requireBuiltIn(ddl.authority, object);
  const standIn = {
    kind: kindOfTarget(statement),
    name: object.name,
    owner: FIRST_SUPERUSER,
    acl: changedAclOf(ddl.authority, object) ?? initialAclOf(object),
  } as Securable;
  const acl = changedAcl(ddl, statement, standIn, grantees);
  if (sameAcl(acl, standIn.acl!)) return;
  const database = ddl.catalog.expect("database", ddl.databaseOid);
  const others = (database.builtInAcls ?? []).filter(([key]) => key !== object.key);
  const builtInAcls = sameAcl(acl, initialAclOf(object)) ? others : [...others, [object.key, acl] as const];
  ddl.put({ ...database, builtInAcls: builtInAcls.length > 0 ? builtInAcls : undefined });
}

export function* grant(ddl: Ddl, statement: GrantStmt): Task<string> {
  if (statement.grantor && requireRole(ddl, statement.grantor) !== ddl.userOid)
    throw new SqlError(SqlState.featureNotSupported, "grantor must be current user");
  const targets = targetsOf(ddl, statement);
  const grantees = listedGrantees(ddl, statement);
  for (const target of targets) {
    if (target === BUILT_IN) checkBuiltIn(statement, grantees);
    else if ("key" in target) changeBuiltIn(ddl, statement, target, grantees);
    else {
      const object = ddl.catalog.get(target.oid) as Securable;
      ddl.authority.requireSchema(object.parent);
      ddl.put({ ...object, acl: changedAcl(ddl, statement, object, grantees) });
    }
  }
  return statement.is_grant ? "GRANT" : "REVOKE";
}
