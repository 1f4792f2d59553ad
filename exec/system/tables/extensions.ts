// pg_extension, and the extensions that could be installed.
import { BUILT_IN_SCHEMAS, FILE_WRAPPER, type TypeDefinition } from "../../../sql/catalog/definitions.js";
import { tableFunction } from "../../../sql/core/function.js";
import { record } from "../../../sql/types/record.js";
import { name as nameType, text } from "../../../sql/types/text.js";
import { SUPERUSER_OID } from "../../ddl/bootstrap.js";
import { availableExtensions, BUILT_IN_EXTENSIONS, EXTENSION_VERSION } from "../../ddl/extensions.js";
import { catalogTable, type Database } from "./define.js";
import { CLASS } from "./oids.js";

/** Is listed while there are bundles, with their types as its members, so that pg_dump leaves those to the bundles. */
export const PROTOBUF_EXTENSION = { oid: 13802, name: "protobuf" };

export const typesFromBundles = (database: Database): TypeDefinition[] =>
  database.all("type").filter(({ bundle }) => bundle !== undefined);

function installedExtensions(
  database: Database,
): { oid: number; name: string; owner: number; schema: number; version: string }[] {
  const common = { owner: SUPERUSER_OID, schema: BUILT_IN_SCHEMAS.pg_catalog, version: EXTENSION_VERSION };
  return [
    ...[...BUILT_IN_EXTENSIONS].map(([name, oid]) => ({ oid, name, ...common })),
    ...(typesFromBundles(database).length > 0 ? [{ ...PROTOBUF_EXTENSION, ...common }] : []),
    ...database.all("extension"),
  ];
}

catalogTable(
  CLASS.pg_extension,
  "pg_extension",
  "oid, extname, extowner oid, extnamespace oid, extrelocatable bool, extversion text, extconfig _oid, extcondition _text",
  (database) =>
    installedExtensions(database).map(({ oid, name, owner, schema, version }) => ({
      oid,
      extname: name,
      extowner: owner,
      extnamespace: schema,
      extversion: version,
    })),
);

catalogTable(
  12081,
  "pg_available_extensions",
  "name, default_version text, installed_version text, comment text",
  (database) =>
    availableExtensions().map((name) => ({
      name,
      default_version: EXTENSION_VERSION,
      installed_version: installedExtensions(database).find((extension) => extension.name === name)?.version,
    })),
);

catalogTable(
  12082,
  "pg_available_extension_versions",
  "name, version text, installed bool, superuser bool, trusted bool, relocatable bool, schema, requires _name, comment text",
  (database) =>
    availableExtensions().map((name) => ({
      name,
      version: EXTENSION_VERSION,
      installed: installedExtensions(database).some((extension) => extension.name === name),
      trusted: name !== FILE_WRAPPER,
    })),
);

tableFunction({
  name: "pg_available_extensions",
  args: [],
  returns: record,
  columns: [
    { name: "name", type: nameType, typmod: -1 },
    { name: "default_version", type: text, typmod: -1 },
    { name: "comment", type: text, typmod: -1 },
  ],
  run: () => availableExtensions().map((name) => [name, EXTENSION_VERSION, null]),
});
