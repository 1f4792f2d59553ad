// Whether a role that has proved who it is may connect, and the settings that it starts with.
import { authorityOf } from "../../sql/access/authority.js";
import type { DatabaseDefinition, NamedValues, RoleDefinition } from "../../sql/catalog/definitions.js";
import { SqlState } from "../../sql/core/errors.js";
import { FatalError } from "../errors.js";
import { MAX_CONNECTIONS, RESERVED_CONNECTIONS } from "../limits.js";
import type { Instance } from "../session/instance.js";

export function checkAdmission(instance: Instance, role: RoleDefinition, database: DatabaseDefinition): void {
  const refusal = instance.neighbours?.engine.refusal;
  if (refusal) throw new FatalError(refusal.code, refusal.message);
  if (!role.login)
    throw new FatalError(
      SqlState.invalidAuthorizationSpecification,
      `role "${role.name}" is not permitted to log in`,
    );
  if (database.refusesConnections)
    throw new FatalError(
      SqlState.objectNotInPrerequisiteState,
      `database "${database.name}" is not currently accepting connections`,
    );
  if (instance.sessions.size >= MAX_CONNECTIONS + (role.superuser ? RESERVED_CONNECTIONS : 0))
    throw new FatalError(
      SqlState.tooManyConnections,
      `too many clients already: the limit is ${MAX_CONNECTIONS}`,
    );
  if (role.superuser) return;
  const present = [...instance.sessions.values()].filter(({ databaseOid }) => databaseOid === database.oid);
  if (present.length >= (database.connectionLimit ?? Infinity))
    throw new FatalError(SqlState.tooManyConnections, `too many connections for database "${database.name}"`);
  const connected = [...instance.sessions.values()].filter(({ identity }) => identity.login.oid === role.oid);
  if (connected.length >= (role.connectionLimit ?? Infinity))
    throw new FatalError(SqlState.tooManyConnections, `too many connections for role "${role.name}"`);
  if (!authorityOf(instance.engine.catalog, database.oid, role.oid).has(database, "connect"))
    throw new FatalError(SqlState.insufficientPrivilege, `permission denied for database "${database.name}"`);
}

/** Later ones win. */
export function storedSettings(role: RoleDefinition, database: DatabaseDefinition): NamedValues {
  const ofRole = (oid: number): NamedValues =>
    role.settings?.find((entry) => entry.database === oid)?.values ?? [];
  return [...database.settings, ...ofRole(0), ...ofRole(database.oid)];
}
