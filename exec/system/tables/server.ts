// Databases, schemas and roles.
import { BUILT_IN_SCHEMAS, type RoleDefinition } from "../../../sql/catalog/definitions.js";
import { SUPERUSER_OID } from "../../ddl/bootstrap.js";
import { catalogTable, LISTED_BUILT_IN_SCHEMAS, type Fields } from "./define.js";
import { CLASS, DEFAULT_TABLESPACE } from "./oids.js";
import { optionList } from "./relations.js";

const UTF8 = 6;

catalogTable(
  CLASS.pg_namespace,
  "pg_namespace",
  "oid, nspname, nspowner oid, nspacl _aclitem",
  (database) => [
    ...LISTED_BUILT_IN_SCHEMAS.map((nspname) => ({
      oid: BUILT_IN_SCHEMAS[nspname],
      nspname,
      nspowner: SUPERUSER_OID,
    })),
    ...database.all("schema").map(({ oid, name, owner }) => ({ oid, nspname: name, nspowner: owner })),
  ],
);

catalogTable(
  CLASS.pg_database,
  "pg_database",
  `oid, datname, datdba oid, encoding int4, datlocprovider char, datistemplate bool, datallowconn bool,
  dathasloginevt bool, datconnlimit int4, datfrozenxid xid, datminmxid xid, dattablespace oid, datcollate text,
  datctype text, datlocale text, daticurules text, datcollversion text, datacl _aclitem`,
  ({ catalog }) =>
    catalog.list("database", 0).map(({ oid, name, owner }) => ({
      ...{
        oid,
        datname: name,
        datdba: owner,
        datallowconn: true,
        datconnlimit: -1,
        dattablespace: DEFAULT_TABLESPACE,
      },
      ...{ encoding: UTF8, datlocprovider: "b", datcollate: "C", datctype: "C", datlocale: "C.UTF-8" },
    })),
);

catalogTable(2964, "pg_db_role_setting", "setdatabase oid, setrole oid, setconfig _text", ({ catalog }) =>
  catalog
    .list("database", 0)
    .filter(({ settings }) => settings.length > 0)
    .map(({ oid, settings }) => ({ setdatabase: oid, setconfig: optionList(settings) })),
);

catalogTable(1213, "pg_tablespace", "oid, spcname, spcowner oid, spcacl _aclitem, spcoptions _text", () => [
  { oid: DEFAULT_TABLESPACE, spcname: "pg_default", spcowner: SUPERUSER_OID },
]);

/** No catalog shows a password's verifier. */
const HIDDEN_PASSWORD = "********";

function roleRow({ oid, name, superuser }: RoleDefinition): Fields {
  return {
    ...{
      oid,
      rolname: name,
      rolinherit: true,
      rolcanlogin: true,
      rolconnlimit: -1,
      rolpassword: HIDDEN_PASSWORD,
    },
    ...{
      rolsuper: superuser,
      rolcreaterole: superuser,
      rolcreatedb: superuser,
      rolreplication: superuser,
      rolbypassrls: superuser,
    },
  };
}

const ROLE_COLUMNS =
  "rolname, rolsuper bool, rolinherit bool, rolcreaterole bool, rolcreatedb bool, rolcanlogin bool, rolreplication bool";

catalogTable(
  CLASS.pg_authid,
  "pg_authid",
  `oid, ${ROLE_COLUMNS}, rolbypassrls bool, rolconnlimit int4, rolpassword text, rolvaliduntil timestamptz`,
  ({ catalog }) => catalog.list("role", 0).map(roleRow),
);

catalogTable(
  12000,
  "pg_roles",
  `${ROLE_COLUMNS}, rolconnlimit int4, rolpassword text, rolvaliduntil timestamptz, rolbypassrls bool, rolconfig _text, oid`,
  ({ catalog }) => catalog.list("role", 0).map(roleRow),
);

catalogTable(
  12014,
  "pg_user",
  "usename, usesysid oid, usecreatedb bool, usesuper bool, userepl bool, usebypassrls bool, passwd text, valuntil timestamptz, useconfig _text",
  ({ catalog }) =>
    catalog.list("role", 0).map(({ oid, name, superuser }) => ({
      ...{ usename: name, usesysid: oid, passwd: HIDDEN_PASSWORD },
      ...{ usecreatedb: superuser, usesuper: superuser, userepl: superuser, usebypassrls: superuser },
    })),
);
