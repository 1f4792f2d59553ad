// How objects are named to a session: by their bare names where its search path finds them, and otherwise
// with their schemas.
import type { SqlType } from "../core/type.js";
import { builtInTypeNamed } from "../types/lookup.js";
import { bpchar } from "../types/text.js";
import type { Catalog } from "./catalog.js";
import {
  BUILT_IN_SCHEMAS,
  type CatalogObject,
  type ExtensionDefinition,
  type FunctionDefinition,
  inputParameters,
  isRelation,
  type Relation,
} from "./definitions.js";
import { quoteIdentifier, quoteQualified } from "./identifiers.js";
import { isBundle } from "./proto-bundles.js";
import { isBuiltInSchema, schemaNameOf } from "./schemas.js";
import {
  rowTypeOfSystemTable,
  type SystemTable,
  systemTableNamed,
  systemTableOfType,
} from "./system-table.js";
import { typeOwnerWithOid, typeWithOid, userTypeNamed } from "./user-types.js";

export interface NameScope {
  readonly catalog: Catalog;
  readonly searchPath: readonly number[];
  /** Needed for the types of extensions. */
  readonly databaseOid?: number;
}

type SchemaMember = Pick<CatalogObject, "name" | "parent">;

export function relationInSchema(
  catalog: Catalog,
  schema: number,
  name: string,
): Relation | SystemTable | undefined {
  if (!isBuiltInSchema(schema)) return catalog.find("relation", schema, name);
  return systemTableNamed(schemaNameOf(catalog, schema)!, name);
}

export function isRelationVisible(
  { catalog, searchPath }: NameScope,
  { name, parent }: SchemaMember,
): boolean {
  const hasIt = (schema: number): unknown =>
    relationInSchema(catalog, schema, name) ?? catalog.find("type", schema, name)?.shape.kind === "composite";
  return searchPath.find(hasIt) === parent;
}

/** The installed extension that brings the type or its element, if any. */
export function extensionOfType(
  { catalog, databaseOid = 0 }: NameScope,
  type: SqlType,
): ExtensionDefinition | undefined {
  const { extension } = type.element ?? type;
  return extension === undefined ? undefined : catalog.find("extension", databaseOid, extension);
}

/** Undefined for the type of an extension that is not installed. */
export function schemaOfType(scope: NameScope, type: SqlType): number | undefined {
  if ((type.element ?? type).extension) return extensionOfType(scope, type)?.schema;
  return (
    typeOwnerWithOid(scope.catalog, type.oid)?.parent ??
    BUILT_IN_SCHEMAS[systemTableOfType(type.oid)?.schema ?? "pg_catalog"]
  );
}

/** The domains of information_schema, which here stand for their base types. */
const STANDARD_DOMAINS = new Map(
  Object.entries({
    cardinal_number: "int4",
    character_data: "varchar",
    sql_identifier: "name",
    time_stamp: "timestamptz",
    yes_or_no: "varchar",
  }),
);

export function typeInSchema(scope: NameScope, schema: number, name: string): SqlType | undefined {
  const builtIn = builtInTypeNamed(name);
  if (builtIn && schemaOfType(scope, builtIn) === schema) return builtIn;
  if (!isBuiltInSchema(schema)) return userTypeNamed(scope.catalog, schema, name);
  const table = systemTableNamed(schemaNameOf(scope.catalog, schema)!, name);
  if (table) return rowTypeOfSystemTable(table);
  return schema === BUILT_IN_SCHEMAS.information_schema
    ? builtInTypeNamed(STANDARD_DOMAINS.get(name) ?? "")
    : undefined;
}

export function isTypeVisible(scope: NameScope, { name, parent }: SchemaMember): boolean {
  return scope.searchPath.find((schema) => typeInSchema(scope, schema, name)) === parent;
}

export const inputTypesOf = (fn: Pick<FunctionDefinition, "parameters">): SqlType[] =>
  inputParameters(fn).map(({ type }) => type);

export function functionWithInputs(
  catalog: Catalog,
  schema: number,
  name: string,
  types: readonly SqlType[],
): FunctionDefinition | undefined {
  const signature = (inputs: readonly SqlType[]): string => inputs.map(({ oid }) => oid).join();
  return catalog.functionsNamed(schema, name).find((fn) => signature(inputTypesOf(fn)) === signature(types));
}

export function isFunctionVisible({ catalog, searchPath }: NameScope, fn: FunctionDefinition): boolean {
  const types = inputTypesOf(fn);
  return searchPath.find((schema) => functionWithInputs(catalog, schema, fn.name, types)) === fn.parent;
}

export function qualifiedName(catalog: Catalog, { name, parent }: SchemaMember): string {
  return quoteQualified(schemaNameOf(catalog, parent)!, name);
}

function shortestName(scope: NameScope, member: SchemaMember, visible: boolean): string {
  return visible ? quoteIdentifier(member.name) : qualifiedName(scope.catalog, member);
}

export const relationName = (scope: NameScope, relation: SchemaMember): string =>
  shortestName(scope, relation, isRelationVisible(scope, relation));

export const functionName = (scope: NameScope, fn: FunctionDefinition): string =>
  shortestName(scope, fn, isFunctionVisible(scope, fn));

export function functionSignature(scope: NameScope, fn: FunctionDefinition): string {
  return `${functionName(scope, fn)}(${inputTypesOf(fn)
    .map((type) => formatType(scope, type))
    .join()})`;
}

/** A typmod of -1 is spelled so that it reads back as no modifier; a bare `character` would be `character(1)`. */
export function formatType(scope: NameScope, type: SqlType, typmod?: number): string {
  if (type.element && type.element.arrayOid === type.oid)
    return `${formatType(scope, type.element, typmod)}[]`;
  const parent = schemaOfType(scope, type) ?? BUILT_IN_SCHEMAS.pg_catalog;
  const member = { name: typeOwnerWithOid(scope.catalog, type.oid)?.name ?? type.name, parent };
  if (parent !== BUILT_IN_SCHEMAS.pg_catalog)
    return shortestName(scope, member, isTypeVisible(scope, member));
  if (typmod !== undefined && typmod >= 0)
    return type.modifier?.format(typmod) ?? `${type.displayName}(${typmod})`;
  if (typmod !== undefined && (type === bpchar || type.name === "bit")) return quoteIdentifier(type.name);
  return type.displayName;
}

/** As PostgreSQL's statements have it, to which a proto bundle is a function. */
export const routineKind = ({ isProcedure, aggregate }: FunctionDefinition): string =>
  isProcedure ? "procedure" : aggregate ? "aggregate" : "function";

/** As messages have it: `materialized view`, `sequence`. */
export function kindName(object: CatalogObject): string {
  if (object.kind === "function") return isBundle(object) ? "proto bundle" : routineKind(object);
  if (object.kind === "table" && object.foreign) return "foreign table";
  return object.kind === "table" && object.materialized ? "materialized view" : object.kind;
}

export function describeObject(scope: NameScope, object: CatalogObject): string {
  if (isRelation(object)) return `${kindName(object)} ${relationName(scope, object)}`;
  if (object.kind === "function" && isBundle(object)) return `proto bundle ${functionName(scope, object)}`;
  if (object.kind === "function") return `function ${functionSignature(scope, object)}`;
  if (object.kind === "type") return `type ${shortestName(scope, object, isTypeVisible(scope, object))}`;
  if (object.kind !== "cast") return `${object.kind} ${object.name}`;
  const [source, target] = [object.source, object.target].map((oid) =>
    formatType(scope, typeWithOid(scope.catalog, oid)!),
  );
  return `cast from ${source} to ${target}`;
}
