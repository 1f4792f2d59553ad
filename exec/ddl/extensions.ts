// CREATE EXTENSION. An extension is the library's functions that name it as their schema; installing it lets SQL see them.
import type { AlterExtensionStmt, CreateExtensionStmt } from "@pgsql/types";
import { nameNode } from "../../planner/parser/nodes.js";
import { objectsNeeding } from "../../sql/catalog/cross-references.js";
import { BUILT_IN_SCHEMAS, FILE_WRAPPER, type ExtensionDefinition } from "../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../sql/catalog/dependencies.js";
import { isBuiltInSchema, schemaNameOf } from "../../sql/catalog/schemas.js";
import { describeObject } from "../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { allFunctions, functionsNamed } from "../../sql/core/function.js";
import type { Task } from "../../sql/tasks/task.js";
import { builtInTypeNamed } from "../../sql/types/lookup.js";
import type { Ddl } from "./context.js";
import { announceOrRefuse, describePart } from "./drop/cascade.js";
import { dropColumn } from "./drop/column.js";
import { requireObject, requireSchema } from "./lookup.js";
import { placeObject } from "./naming.js";
import { optionsByName, optionText } from "./options.js";
import { typesWithin } from "./tables/columns.js";
import { followMove } from "./text/stored-names.js";

export const EXTENSION_VERSION = "1.0";

/** Installed in every database, with their OIDs. */
export const BUILT_IN_EXTENSIONS: ReadonlyMap<string, number> = new Map([["plpgsql", 13801]]);

/** These only let more types into GiST and GIN indexes. */
const WITHOUT_FUNCTIONS = ["btree_gin", "btree_gist"];

export function availableExtensions(): string[] {
  const schemas = new Set([...allFunctions()].map(({ schema }) => schema));
  const optional = [...schemas].filter(
    (name) => name !== "internal" && !Object.hasOwn(BUILT_IN_SCHEMAS, name),
  );
  return [...BUILT_IN_EXTENSIONS.keys(), ...WITHOUT_FUNCTIONS, FILE_WRAPPER, ...optional].sort();
}

export function* createExtension(
  ddl: Ddl,
  { extname: name = "", options: nodes, if_not_exists }: CreateExtensionStmt,
): Task<string> {
  const parent = ddl.session.databaseOid;
  if (BUILT_IN_EXTENSIONS.has(name) || ddl.catalog.find("extension", parent, name)) {
    ddl.skipOrThrow(
      new SqlError(SqlState.duplicateObject, `extension "${name}" already exists`),
      if_not_exists,
    );
    return "CREATE EXTENSION";
  }
  if (!availableExtensions().includes(name)) {
    throw new SqlError(SqlState.featureNotSupported, `extension "${name}" is not available`, {
      hint: "pg_available_extensions lists those that are.",
    });
  }
  const options = optionsByName(nodes);
  const schema = options.has("schema")
    ? requireSchema(ddl, optionText(options.get("schema")!))
    : (yield* placeObject(ddl, [name])).parent;
  const version = options.has("new_version") ? optionText(options.get("new_version")!) : EXTENSION_VERSION;
  ddl.put({ kind: "extension", oid: yield* ddl.newId(), name, parent, owner: ddl.userOid, schema, version });
  return "CREATE EXTENSION";
}

/** A type names its extension and not that one's OID, so the columns that hold it are not among its dependents. */
export function* dropColumnsOfExtension(ddl: Ddl, extension: ExtensionDefinition, cascade: boolean): Task {
  const holders = objectsInDatabase(ddl.catalog, ddl.databaseOid).flatMap((table) =>
    table.kind === "table" && !table.materialized
      ? table.columns
          .filter(({ type }) => typesWithin(type).some((part) => part.extension === extension.name))
          .map(({ id }) => ({ table, id }))
      : [],
  );
  const dropped = describeObject(ddl.scope, extension);
  const needs = holders.map(
    ({ table, id }) => [describePart(ddl, table, { kind: "column", columnId: id }), dropped] as const,
  );
  announceOrRefuse(ddl, dropped, new Map(needs), cascade);
  for (const { table, id } of holders) {
    yield* ddl.lock(table.oid);
    if (ddl.table(table.oid).columns.some((column) => column.id === id))
      yield* dropColumn(ddl, table.oid, id, "quietly");
  }
}

/** ALTER EXTENSION … UPDATE. There is one implementation of each, whatever its version is called. */
export function* updateExtension(ddl: Ddl, { extname = "", options }: AlterExtensionStmt): Task<string> {
  if (BUILT_IN_EXTENSIONS.has(extname)) return "ALTER EXTENSION";
  const extension = requireObject(ddl, "OBJECT_EXTENSION", nameNode(extname)) as ExtensionDefinition;
  ddl.authority.requireOwnership(extension);
  const version = optionsByName(options).get("new_version");
  if (version) ddl.put({ ...extension, version: optionText(version) });
  return "ALTER EXTENSION";
}

/** Stored SQL names an extension's functions and types with their schema. */
export function moveExtension(ddl: Ddl, extension: ExtensionDefinition, schema: number): void {
  const [from, to] = [extension.schema, schema].map((oid) => schemaNameOf(ddl.catalog, oid)!);
  const isMember = (name: string): boolean =>
    builtInTypeNamed(name)?.extension === extension.name ||
    functionsNamed(name).some((fn) => fn.schema === extension.name);
  if (from === to) return;
  if (!isBuiltInSchema(schema)) ddl.authority.require(ddl.catalog.expect("schema", schema), "create");
  const user = objectsNeeding(ddl.catalog, extension.oid).at(0);
  // It may name one of the extension's operators with its schema, which is not followed.
  if (user) throw unsupported(`moving an extension that ${describeObject(ddl.scope, user)} uses`);
  ddl.put({ ...extension, schema });
  followMove(ddl, from, to, isMember);
}
