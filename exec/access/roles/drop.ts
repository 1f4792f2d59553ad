// DROP ROLE, and DROP OWNED and REASSIGN OWNED, which prepare for it.
import type { DropOwnedStmt, DropRoleStmt, Node, ReassignOwnedStmt } from "@pgsql/types";
import { listOf } from "../../../planner/parser/nodes.js";
import { isSecurable, withoutOrphans } from "../../../sql/access/acl.js";
import { denied } from "../../../sql/access/authority.js";
import { type Acl, FIRST_SUPERUSER } from "../../../sql/access/definitions.js";
import { FIRST_USER_OID, type CatalogObject, type RoleDefinition } from "../../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../../sql/catalog/dependencies.js";
import { isTemporarySchemaName } from "../../../sql/catalog/schemas.js";
import { describeObject } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { invalidParameter } from "../../../sql/types/value-errors.js";
import type { Ddl } from "../../ddl/context.js";
import { dropObjects } from "../../ddl/drop/cascade.js";
import { ifExists } from "../../ddl/lookup.js";
import { liveDefaults } from "../grants/defaults.js";
import { policiesInDatabase, policiesOf, replacePolicy } from "../policies.js";
import { requireControlOver } from "./define.js";
import { roleOf, rolesOf } from "./lookup.js";
import { membershipsIn, setMembers } from "./memberships.js";

const MAX_LISTED_DEPENDENTS = 100;

const mentions = (acl: Acl | undefined, role: number): boolean =>
  acl?.some(({ grantee, grantor }) => grantee === role || grantor === role) ?? false;

/** A temporary schema is its session's, whoever happened to make it. */
const isOwnedBy = (object: CatalogObject, role: number): boolean =>
  "owner" in object &&
  object.owner === role &&
  !(object.kind === "schema" && isTemporarySchemaName(object.name));

function dependentsOf(ddl: Ddl, role: number): string[] {
  return [...ddl.catalog.objects()].flatMap((object): string | string[] => {
    if (isOwnedBy(object, role)) return `owner of ${describeObject(ddl.scope, object)}`;
    if (object.kind === "database" && object.builtInAcls?.some(([, acl]) => mentions(acl, role)))
      return `privileges for built-in objects in database ${object.name}`;
    if (mentions(object.acl, role)) return `privileges for ${describeObject(ddl.scope, object)}`;
    if (object.kind === "table" && policiesOf(object).some(({ roles }) => roles.includes(role)))
      return `target of a policy on ${describeObject(ddl.scope, object)}`;
    if (object.kind !== "role") return [];
    if (liveDefaults(ddl.catalog, object).some(({ acl }) => object.oid === role || mentions(acl, role)))
      return `default privileges belonging to role ${object.name}`;
    return object.memberships?.some(({ grantor }) => grantor === role)
      ? `privileges for membership of role ${object.name}`
      : [];
  });
}

function checkDroppable(ddl: Ddl, role: RoleDefinition): void {
  const { userOid, sessionUserOid } = ddl.session;
  if (role.oid === userOid || role.oid === sessionUserOid)
    throw new SqlError(
      SqlState.objectInUse,
      `${role.oid === userOid ? "current" : "session"} user cannot be dropped`,
    );
  requireControlOver(ddl, role, "drop");
  refuseIfPredefined(role, "drop");
}

function refuseIfPredefined({ oid, name }: RoleDefinition, action: string): void {
  if (oid >= FIRST_USER_OID) return;
  throw new SqlError(
    SqlState.dependentObjectsStillExist,
    `cannot ${action} role ${name} because it is required by the database system`,
  );
}

export function* dropRole(ddl: Ddl, statement: DropRoleStmt): Task<string> {
  const roles = listOf(statement.roles, "RoleSpec").flatMap((spec) => {
    if (spec.roletype !== "ROLESPEC_CSTRING")
      throw invalidParameter("cannot use special role specifier in DROP ROLE");
    return ifExists(ddl, statement.missing_ok, () => roleOf(ddl, spec)) ?? [];
  });
  for (const role of roles) {
    checkDroppable(ddl, role);
    yield* ddl.lock(role.oid);
  }
  for (const { oid } of roles) setMembers(ddl, oid, [], true);
  for (const { oid } of roles) ddl.put({ ...ddl.catalog.expect("role", oid), memberships: [] });
  for (const { oid, name } of roles) {
    const dependents = dependentsOf(ddl, oid);
    if (dependents.length === 0) continue;
    throw new SqlError(
      SqlState.dependentObjectsStillExist,
      `role "${name}" cannot be dropped because some objects depend on it`,
      {
        detail: dependents.slice(0, MAX_LISTED_DEPENDENTS).join("\n"),
      },
    );
  }
  for (const { oid } of roles) ddl.remove(oid);
  return "DROP ROLE";
}

function controlledRoles(ddl: Ddl, specs: readonly Node[] | undefined, verb: string): number[] {
  return rolesOf(ddl, specs).map((role) => {
    if (!ddl.authority.hasPrivilegesOf(role.oid)) throw denied(`permission denied to ${verb} objects`);
    refuseIfPredefined(role, `${verb} objects owned by`);
    return role.oid;
  });
}

/** What is in this database, and the databases themselves. */
const reachableObjects = ({ catalog, session }: Ddl): CatalogObject[] => [
  ...catalog.list("database", 0),
  ...objectsInDatabase(catalog, session.databaseOid),
];

export function* reassignOwned(ddl: Ddl, statement: ReassignOwnedStmt): Task<string> {
  const roles = controlledRoles(ddl, statement.roles, "reassign");
  const owner = roleOf(ddl, statement.newrole!).oid;
  for (const { oid } of reachableObjects(ddl)) {
    const object = ddl.catalog.get(oid)!;
    if ("owner" in object && roles.some((role) => isOwnedBy(object, role))) ddl.put({ ...object, owner });
  }
  return "REASSIGN OWNED";
}

function revokeEverything(ddl: Ddl, role: number): void {
  const without = (acl: Acl): Acl => acl.filter((grant) => !mentions([grant], role));
  for (const object of reachableObjects(ddl))
    if (isSecurable(object) && object.owner !== role && mentions(object.acl, role))
      ddl.put({ ...object, acl: withoutOrphans(without(object.acl!), object.owner) });
  const current = ddl.catalog.expect("database", ddl.databaseOid);
  if (current.builtInAcls?.some(([, acl]) => mentions(acl, role)))
    ddl.put({
      ...current,
      builtInAcls: current.builtInAcls.map(
        ([key, acl]) => [key, withoutOrphans(without(acl), FIRST_SUPERUSER)] as const,
      ),
    });
  for (const { oid } of ddl.catalog.list("role", 0)) {
    const all = membershipsIn(ddl, oid);
    if (all.some(({ grantor }) => grantor === role))
      setMembers(
        ddl,
        oid,
        all.filter(({ grantor }) => grantor !== role),
        true,
      );
    const other = ddl.catalog.expect("role", oid);
    const entries = other.defaultPrivileges ?? [];
    const affected = entries.filter(
      ({ database, acl }) => database === ddl.session.databaseOid && (oid === role || mentions(acl, role)),
    );
    if (affected.length === 0) continue;
    const reduced = oid === role ? [] : affected.map((entry) => ({ ...entry, acl: without(entry.acl) }));
    ddl.put({
      ...other,
      defaultPrivileges: [...entries.filter((entry) => !affected.includes(entry)), ...reduced],
    });
  }
}

/** A policy that is left with no role goes. */
function removeFromPolicies(ddl: Ddl, role: number): void {
  for (const { table, policy } of policiesInDatabase(ddl)) {
    const roles = policy.roles.filter((other) => other !== role);
    if (roles.length < policy.roles.length)
      replacePolicy(ddl, table.oid, policy.oid, roles.length > 0 ? { ...policy, roles } : undefined);
  }
}

export function* dropOwned(ddl: Ddl, statement: DropOwnedStmt): Task<string> {
  const roles = controlledRoles(ddl, statement.roles, "drop");
  for (const role of roles) {
    revokeEverything(ddl, role);
    removeFromPolicies(ddl, role);
  }
  const owned = objectsInDatabase(ddl.catalog, ddl.session.databaseOid).filter((object) =>
    roles.some((role) => isOwnedBy(object, role)),
  );
  yield* dropObjects(ddl, owned, statement.behavior === "DROP_CASCADE");
  return "DROP OWNED";
}
