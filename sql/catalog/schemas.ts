// Schemas by name and by OID, whether built in or in the catalog.
import type { Catalog } from "./catalog.js";
import { BUILT_IN_SCHEMAS } from "./definitions.js";

const builtInOids = new Map<string, number>(Object.entries(BUILT_IN_SCHEMAS));
const builtInNames = new Map([...builtInOids].map(([name, oid]) => [oid, name]));

const TEMPORARY_PREFIX = "pg_temp_";

/** A session's temporary objects live in a schema of this name, made when it is first needed. */
export const temporarySchemaName = (processId: number): string => TEMPORARY_PREFIX + String(processId);
export const processIdOfTemporarySchema = (name: string): number =>
  Number(name.slice(TEMPORARY_PREFIX.length));
export const isTemporarySchemaName = (name: string): boolean => name.startsWith(TEMPORARY_PREFIX);

/** With `processId`, `pg_temp` means that session's temporary schema. */
export function schemaNamed(
  catalog: Catalog,
  databaseOid: number,
  name: string,
  processId?: number,
): number | undefined {
  const actualName = name === "pg_temp" && processId !== undefined ? temporarySchemaName(processId) : name;
  return builtInOids.get(name) ?? catalog.find("schema", databaseOid, actualName)?.oid;
}

export function schemaNameOf(catalog: Catalog, oid: number): string | undefined {
  const schema = catalog.get(oid);
  return schema?.kind === "schema" ? schema.name : builtInNames.get(oid);
}

export const isBuiltInSchema = (oid: number): boolean => builtInNames.has(oid);
