// CREATE ROLE and ALTER ROLE.
import type { AlterRoleSetStmt, AlterRoleStmt, CreateRoleStmt, DefElem, RenameStmt } from "@pgsql/types";
import { itemsOf } from "../../../planner/parser/nodes.js";
import { denied } from "../../../sql/access/authority.js";
import { FIRST_SUPERUSER } from "../../../sql/access/definitions.js";
import type { RoleDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { timestamptz } from "../../../sql/datetime/types.js";
import type { Task } from "../../../sql/tasks/task.js";
import { invalidParameter } from "../../../sql/types/value-errors.js";
import type { Ddl } from "../../ddl/context.js";
import { alterDatabaseSet, changedSettings } from "../../ddl/databases.js";
import { requireDatabase } from "../../ddl/lookup.js";
import { optionBoolean, optionsByName, optionText } from "../../ddl/options.js";
import { roleNamed, roleOf, rolesOf } from "./lookup.js";
import { addMember, grantorFor, removeMember } from "./memberships.js";
import { isVerifier, makeVerifier } from "./verifier.js";

type Options = ReadonlyMap<string, DefElem>;

/** By the parser's names for them. */
const FLAGS = {
  superuser: "superuser",
  createdb: "createDatabase",
  isreplication: "replication",
  bypassrls: "bypassRowSecurity",
  createrole: "createRole",
  canlogin: "login",
  inherit: "inherit",
} as const;

/** Only a role that has one of these may give it, or take it away. */
const GUARDED_FLAGS = ["superuser", "createdb", "isreplication", "bypassrls"] as const;

function verifierOf(ddl: Ddl, option: DefElem): string | undefined {
  if (!option.arg) return undefined;
  const password = optionText(option);
  if (/^md5[\da-f]{32}$/.test(password)) throw unsupported("an MD5-encrypted password");
  if (password !== "") return isVerifier(password) ? password : makeVerifier(password);
  ddl.notice("empty string is not a valid password, clearing password");
  return undefined;
}

function withOptions(ddl: Ddl, role: RoleDefinition, options: Options): RoleDefinition {
  let result = role;
  for (const [name, option] of options) {
    if (name in FLAGS) result = { ...result, [FLAGS[name as keyof typeof FLAGS]]: optionBoolean(option) };
    else if (name === "password") result = { ...result, passwordVerifier: verifierOf(ddl, option) };
    else if (name === "validUntil")
      result = {
        ...result,
        validUntil: Number(timestamptz.parse(optionText(option), ddl.statement.environment)),
      };
    else if (name === "connectionlimit") {
      const limit = Number(optionText(option));
      if (limit < -1) throw invalidParameter(`invalid connection limit: ${limit}`);
      result = { ...result, connectionLimit: limit < 0 ? undefined : limit };
    }
  }
  return result;
}

function checkGuardedFlags(
  { authority }: Ddl,
  verb: string,
  isChanged: (flag: keyof typeof FLAGS) => boolean,
): void {
  const missing = GUARDED_FLAGS.find(
    (flag) => isChanged(flag) && !authority.superuser && !authority.role?.[FLAGS[flag]],
  );
  if (!missing) return;
  const attribute = missing.replace(/^is/, "").toUpperCase();
  throw denied(`permission denied to ${verb} role`, {
    detail: `Only roles with the ${attribute} attribute may set it.`,
  });
}

/** For changing or dropping another role. */
export function requireControlOver({ authority }: Ddl, role: RoleDefinition, verb: string): void {
  if (
    authority.superuser ||
    (!role.superuser && authority.role?.createRole && authority.administers(role.oid))
  )
    return;
  const needed = role.superuser
    ? "the SUPERUSER attribute"
    : `the CREATEROLE attribute and the ADMIN option on role "${role.name}"`;
  throw denied(`permission denied to ${verb} role`, {
    detail: `Only roles with ${needed} may ${verb} this role.`,
  });
}

function refuseReservedName(name: string): void {
  if (!name.startsWith("pg_")) return;
  throw new SqlError(SqlState.reservedName, `role name "${name}" is reserved`, {
    detail: 'Role names starting with "pg_" are reserved.',
  });
}

function claimRoleName(ddl: Ddl, name: string): void {
  refuseReservedName(name);
  if (ddl.catalog.find("role", 0, name))
    throw new SqlError(SqlState.duplicateObject, `role "${name}" already exists`);
}

const listed = (ddl: Ddl, options: Options, name: string): RoleDefinition[] =>
  rolesOf(ddl, itemsOf(options.get(name)?.arg));

export function* createRole(ddl: Ddl, statement: CreateRoleStmt): Task<string> {
  const options = optionsByName(statement.options);
  const { superuser, role: creator } = ddl.authority;
  if (!superuser && !creator?.createRole)
    throw denied("permission denied to create role", {
      detail: "Only roles with the CREATEROLE attribute may create roles.",
    });
  checkGuardedFlags(ddl, "create", (flag) => options.has(flag) && optionBoolean(options.get(flag)!));
  claimRoleName(ddl, statement.role!);
  const identity = { kind: "role", oid: yield* ddl.newId(), name: statement.role!, parent: 0 } as const;
  const defaults = { superuser: false, inherit: true, login: statement.stmt_type === "ROLESTMT_USER" };
  const role = ddl.put(withOptions(ddl, { ...identity, ...defaults }, options));

  for (const group of listed(ddl, options, "addroleto"))
    yield* addMember(ddl, group, role, grantorFor(ddl, group, true), {});
  if (!superuser)
    yield* addMember(ddl, role, creator!, FIRST_SUPERUSER, { admin: true, inherit: false, set: false });
  const grantor = grantorFor(ddl, role, true);
  for (const member of listed(ddl, options, "rolemembers")) yield* addMember(ddl, role, member, grantor, {});
  for (const member of listed(ddl, options, "adminmembers"))
    yield* addMember(ddl, role, member, grantor, { admin: true });
  return "CREATE ROLE";
}

export function* alterRole(ddl: Ddl, statement: AlterRoleStmt): Task<string> {
  const role = roleOf(ddl, statement.role!);
  refuseReservedName(role.name);
  const options = optionsByName(statement.options);
  if (options.has("rolemembers")) {
    const adds = statement.action! > 0;
    const grantor = grantorFor(ddl, role, adds);
    for (const member of listed(ddl, options, "rolemembers"))
      yield* adds
        ? addMember(ddl, role, member, grantor, {})
        : removeMember(ddl, role, member, grantor, {}, false);
    return "ALTER ROLE";
  }
  const isOwnPassword = role.oid === ddl.userOid && [...options.keys()].every((name) => name === "password");
  if (!isOwnPassword) requireControlOver(ddl, role, "alter");
  checkGuardedFlags(ddl, "alter", (flag) => options.has(flag));
  const altered = withOptions(ddl, role, options);
  if (role.oid === FIRST_SUPERUSER && !altered.superuser) {
    throw new SqlError(SqlState.featureNotSupported, "permission denied to alter role", {
      detail: "The bootstrap superuser must have the SUPERUSER attribute.",
    });
  }
  ddl.put(altered);
  return "ALTER ROLE";
}

export function* alterRoleSet(
  ddl: Ddl,
  { role: spec, database: databaseName, setstmt }: AlterRoleSetStmt,
): Task<string> {
  if (!spec) {
    if (!databaseName) throw unsupported("ALTER ROLE ALL without IN DATABASE");
    ddl.authority.requireOwnership(requireDatabase(ddl, databaseName));
    yield* alterDatabaseSet(ddl, { dbname: databaseName, setstmt });
    return "ALTER ROLE";
  }
  const role = roleOf(ddl, spec);
  refuseReservedName(role.name);
  if (role.oid !== ddl.userOid) requireControlOver(ddl, role, "alter");
  const database = databaseName ? requireDatabase(ddl, databaseName).oid : 0;
  const old = role.settings?.find((entry) => entry.database === database);
  const values = changedSettings(ddl, old?.values ?? [], setstmt!);
  const others = role.settings?.filter((entry) => entry !== old) ?? [];
  ddl.put({ ...role, settings: values.length > 0 ? [...others, { database, values }] : others });
  return "ALTER ROLE";
}

export function renameRole(ddl: Ddl, { subname, newname }: RenameStmt): string {
  const role = roleNamed(ddl, subname!);
  if (role.oid === ddl.userOid || role.oid === ddl.session.sessionUserOid)
    throw new SqlError(
      SqlState.featureNotSupported,
      `${role.oid === ddl.session.sessionUserOid ? "session" : "current"} user cannot be renamed`,
    );
  refuseReservedName(role.name);
  claimRoleName(ddl, newname!);
  requireControlOver(ddl, role, "rename");
  ddl.put({ ...role, name: newname! });
  return "ALTER ROLE";
}
