// Databases and schemas.
import { aclColumn } from "../../../sql/access/acl.js";
import { BUILT_IN_SCHEMAS } from "../../../sql/catalog/definitions.js";
import { SUPERUSER_OID } from "../../ddl/bootstrap.js";
import { catalogTable, LISTED_BUILT_IN_SCHEMAS } from "./define.js";
import { CLASS, DEFAULT_TABLESPACE } from "./oids.js";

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
    ...database.all("schema").map((schema) => ({
      oid: schema.oid,
      nspname: schema.name,
      nspowner: schema.owner,
      nspacl: aclColumn(database.catalog, schema),
    })),
  ],
);

// psql 15 asks for daticulocale, which is what its release called datlocale.
catalogTable(
  CLASS.pg_database,
  "pg_database",
  `oid, datname, datdba oid, encoding int4, datlocprovider char, datistemplate bool, datallowconn bool,
  dathasloginevt bool, datconnlimit int4, datfrozenxid xid, datminmxid xid, dattablespace oid, datcollate text,
  datctype text, datlocale text, daticurules text, datcollversion text, datacl _aclitem, daticulocale text`,
  ({ catalog }) =>
    catalog
      .list("database", 0)
      .map(({ oid, name, owner, isTemplate, refusesConnections, connectionLimit = -1 }) => ({
        oid,
        datname: name,
        datdba: owner,
        datacl: aclColumn(catalog, catalog.get(oid)),
        datistemplate: isTemplate,
        datallowconn: !refusesConnections,
        datconnlimit: connectionLimit,
        dattablespace: DEFAULT_TABLESPACE,
        encoding: UTF8,
        datlocprovider: "b",
        datcollate: "C",
        datctype: "C",
        datlocale: "C.UTF-8",
      })),
);

catalogTable(1213, "pg_tablespace", "oid, spcname, spcowner oid, spcacl _aclitem, spcoptions _text", () => [
  { oid: DEFAULT_TABLESPACE, spcname: "pg_default", spcowner: SUPERUSER_OID },
]);
