// Roles, their memberships and their settings.
import { formatAcl } from "../../../sql/access/acl.js";
import type { AclKind } from "../../../sql/access/definitions.js";
import type { RoleDefinition } from "../../../sql/catalog/definitions.js";
import { liveDefaults } from "../../access/grants/defaults.js";
import { catalogTable, type Database, type Fields } from "./define.js";
import { CLASS } from "./oids.js";
import { optionList } from "./relations.js";

/** No catalog shows a password's verifier. */
const HIDDEN_PASSWORD = "********";

const rolesOf = ({ catalog }: Database): RoleDefinition[] => catalog.list("role", 0);

function roleRow(role: RoleDefinition): Fields {
  return {
    oid: role.oid,
    rolname: role.name,
    rolsuper: role.superuser,
    rolinherit: role.inherit,
    rolcreaterole: role.createRole,
    rolcreatedb: role.createDatabase,
    rolcanlogin: role.login,
    rolreplication: role.replication,
    rolbypassrls: role.bypassRowSecurity,
    rolconnlimit: role.connectionLimit ?? -1,
    rolpassword: HIDDEN_PASSWORD,
    rolvaliduntil: role.validUntil,
    rolconfig: optionList(role.settings?.find(({ database }) => database === 0)?.values),
  };
}

function userRow(role: RoleDefinition): Fields {
  const row = roleRow(role);
  return {
    usename: role.name,
    usesysid: role.oid,
    usecreatedb: role.createDatabase,
    usesuper: role.superuser,
    userepl: role.replication,
    usebypassrls: role.bypassRowSecurity,
    passwd: HIDDEN_PASSWORD,
    valuntil: role.validUntil,
    useconfig: row.rolconfig,
  };
}

const ROLE_COLUMNS =
  "rolname, rolsuper bool, rolinherit bool, rolcreaterole bool, rolcreatedb bool, rolcanlogin bool, rolreplication bool";

catalogTable(
  CLASS.pg_authid,
  "pg_authid",
  `oid, ${ROLE_COLUMNS}, rolbypassrls bool, rolconnlimit int4, rolpassword text, rolvaliduntil timestamptz`,
  (database) =>
    rolesOf(database).map((role) => ({
      ...roleRow(role),
      rolpassword: role.passwordVerifier && HIDDEN_PASSWORD,
    })),
);

catalogTable(
  12000,
  "pg_roles",
  `${ROLE_COLUMNS}, rolconnlimit int4, rolpassword text, rolvaliduntil timestamptz, rolbypassrls bool, rolconfig _text, oid`,
  (database) => rolesOf(database).map(roleRow),
);

for (const [name, oid] of Object.entries({ pg_shadow: 12005, pg_user: 12014 })) {
  catalogTable(
    oid,
    name,
    "usename, usesysid oid, usecreatedb bool, usesuper bool, userepl bool, usebypassrls bool, passwd text, valuntil timestamptz, useconfig _text",
    (database) =>
      rolesOf(database)
        .filter(({ login }) => login)
        .map(userRow),
  );
}

const membershipsOf = (database: Database) =>
  rolesOf(database).flatMap(({ oid, memberships = [] }) =>
    memberships.map((held) => ({ ...held, member: oid })),
  );

catalogTable(12010, "pg_group", "groname, grosysid oid, grolist _oid", (database) =>
  rolesOf(database)
    .filter(({ login }) => !login)
    .map(({ oid, name }) => ({
      groname: name,
      grosysid: oid,
      grolist: membershipsOf(database).flatMap(({ role, member }) => (role === oid ? member : [])),
    })),
);

catalogTable(
  1261,
  "pg_auth_members",
  "oid, roleid oid, member oid, grantor oid, admin_option bool, inherit_option bool, set_option bool",
  (database) =>
    membershipsOf(database).map(({ oid, role, member, grantor, admin, inherit, set }) => ({
      oid,
      roleid: role,
      member,
      grantor,
      admin_option: admin,
      inherit_option: inherit,
      set_option: set,
    })),
);

catalogTable(2964, "pg_db_role_setting", "setdatabase oid, setrole oid, setconfig _text", (database) =>
  [
    ...database.catalog
      .list("database", 0)
      .map(({ oid, settings }) => ({ role: 0, database: oid, values: settings })),
    ...rolesOf(database).flatMap(({ oid, settings = [] }) =>
      settings.map((entry) => ({ role: oid, ...entry })),
    ),
  ]
    .filter(
      (entry) => entry.values.length > 0 && (entry.database === 0 || database.catalog.get(entry.database)),
    )
    .map((entry) => ({
      setdatabase: entry.database,
      setrole: entry.role,
      setconfig: optionList(entry.values),
    })),
);

const DEFAULT_ACL_LETTERS: Partial<Record<AclKind, string>> = {
  table: "r",
  sequence: "S",
  function: "f",
  type: "T",
  schema: "n",
};

catalogTable(
  826,
  "pg_default_acl",
  "oid, defaclrole oid, defaclnamespace oid, defaclobjtype char, defaclacl _aclitem",
  (database) =>
    rolesOf(database).flatMap((role) =>
      liveDefaults(database.catalog, role)
        .filter((entry) => entry.database === database.scope.databaseOid)
        .map(({ oid, schema, kind, acl }) => ({
          oid,
          defaclrole: role.oid,
          defaclnamespace: schema,
          defaclobjtype: DEFAULT_ACL_LETTERS[kind],
          defaclacl: formatAcl(database.catalog, acl),
        })),
    ),
);
