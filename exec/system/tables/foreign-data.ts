// The catalogs of foreign data. The wrapper has the OID of the extension that brings it.
import { aclColumn } from "../../../sql/access/acl.js";
import {
  FILE_WRAPPER,
  type ExtensionDefinition,
  type TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { named, standardView } from "../information-schema/define.js";
import { catalogTable, type Database, type Fields } from "./define.js";
import { CLASS } from "./oids.js";
import { optionList } from "./relations.js";

export const wrappersIn = (database: Database): ExtensionDefinition[] =>
  database.all("extension").filter(({ name }) => name === FILE_WRAPPER);

const foreignTablesIn = (database: Database): TableDefinition[] =>
  database.all("table").filter(({ foreign }) => foreign);

catalogTable(
  CLASS.pg_foreign_data_wrapper,
  "pg_foreign_data_wrapper",
  "oid, fdwname, fdwowner oid, fdwhandler oid, fdwvalidator oid, fdwacl _aclitem, fdwoptions _text",
  (database) => wrappersIn(database).map(({ oid, name, owner }) => ({ oid, fdwname: name, fdwowner: owner })),
);

catalogTable(
  CLASS.pg_foreign_server,
  "pg_foreign_server",
  "oid, srvname, srvowner oid, srvfdw oid, srvtype text, srvversion text, srvacl _aclitem, srvoptions _text",
  (database) =>
    database.all("server").map((server) => ({
      oid: server.oid,
      srvname: server.name,
      srvowner: server.owner,
      srvfdw: server.wrapper,
      srvtype: server.type,
      srvversion: server.version,
      srvacl: aclColumn(database.catalog, server),
    })),
);

catalogTable(3118, "pg_foreign_table", "ftrelid oid, ftserver oid, ftoptions _text", (database) =>
  foreignTablesIn(database).map(({ oid, foreign }) => ({
    ftrelid: oid,
    ftserver: foreign!.server,
    ftoptions: optionList(foreign!.options),
  })),
);

const serverFields = (database: Database, oid: number): Fields => ({
  foreign_server_catalog: database.name,
  foreign_server_name: database.nameOf(oid),
});

standardView("foreign_tables", "foreign_table_*, foreign_server_catalog, foreign_server_name", (database) =>
  foreignTablesIn(database).map((table) => ({
    ...named(database, "foreign_table", table),
    ...serverFields(database, table.foreign!.server),
  })),
);

standardView(
  "foreign_servers",
  `foreign_server_catalog, foreign_server_name, foreign_data_wrapper_catalog, foreign_data_wrapper_name,
  foreign_server_type varchar, foreign_server_version varchar, authorization_identifier`,
  (database) =>
    database.all("server").map(({ oid, type, version, owner }) => ({
      ...serverFields(database, oid),
      foreign_data_wrapper_catalog: database.name,
      foreign_data_wrapper_name: FILE_WRAPPER,
      foreign_server_type: type,
      foreign_server_version: version,
      authorization_identifier: database.nameOf(owner),
    })),
);

standardView(
  "foreign_data_wrappers",
  `foreign_data_wrapper_catalog, foreign_data_wrapper_name, authorization_identifier, library_name varchar,
  foreign_data_wrapper_language varchar`,
  (database) =>
    wrappersIn(database).map(({ name, owner }) => ({
      foreign_data_wrapper_catalog: database.name,
      foreign_data_wrapper_name: name,
      authorization_identifier: database.nameOf(owner),
      foreign_data_wrapper_language: "c",
    })),
);

standardView("foreign_table_options", "foreign_table_*, option_name, option_value varchar", (database) =>
  foreignTablesIn(database).flatMap((table) =>
    table.foreign!.options.map(([name, value]) => ({
      ...named(database, "foreign_table", table),
      option_name: name,
      option_value: value,
    })),
  ),
);

// The one wrapper takes no options of its own or of a server, and no user mappings.
const OPTION = "option_name, option_value varchar";
const SERVER = "foreign_server_catalog, foreign_server_name";
for (const [name, columns] of Object.entries({
  foreign_data_wrapper_options: `foreign_data_wrapper_catalog, foreign_data_wrapper_name, ${OPTION}`,
  foreign_server_options: `${SERVER}, ${OPTION}`,
  user_mappings: `authorization_identifier, ${SERVER}`,
  user_mapping_options: `authorization_identifier, ${SERVER}, ${OPTION}`,
}))
  standardView(name, columns, () => []);
