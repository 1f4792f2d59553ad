// Which schemas a possibly qualified name is looked for in.
import { BUILT_IN_SCHEMAS } from "../../../sql/catalog/definitions.js";
import { schemaNamed } from "../../../sql/catalog/schemas.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { AnyFunction } from "../../../sql/core/function.js";
import { GOOGLESQL_SCHEMA } from "../../../sql/googlesql/declare.js";
import type { ResolveContext } from "../../resolve-context.js";
import type { Scope } from "../scope.js";

/** Stands for the schema of GoogleSQL's functions, which is in no catalog and on no search path. */
const GOOGLESQL_SCHEMA_OID = -1;

export function findSchema(
  name: string,
  { catalog, databaseOid, environment }: ResolveContext,
): number | undefined {
  return schemaNamed(catalog, databaseOid, name, environment.session?.processId);
}

export function checkDatabaseName(
  names: readonly string[],
  context: ResolveContext,
  location?: number,
): void {
  if (names[0] === context.catalog.get(context.databaseOid)?.name) return;
  const message = `cross-database references are not implemented: ${names.join(".")}`;
  throw new SqlError(SqlState.featureNotSupported, message, { location });
}

export function tooManyDottedNames(names: readonly string[], location?: number): SqlError {
  const message = `improper qualified name (too many dotted names): ${names.join(".")}`;
  return new SqlError(SqlState.syntaxError, message, { location });
}

/** For the name of a type, function, operator or collation, whose last part is the object's own. */
export function schemasToSearch(
  names: readonly string[],
  context: ResolveContext,
  location?: number,
): readonly number[] {
  if (names.length === 1) return context.searchPath;
  if (names.length > 3) throw tooManyDottedNames(names, location);
  if (names.length === 3) checkDatabaseName(names, context, location);
  const name = names.at(-2)!;
  if (name === GOOGLESQL_SCHEMA) return [GOOGLESQL_SCHEMA_OID];
  const schema = findSchema(name, context);
  if (schema === undefined)
    throw new SqlError(SqlState.invalidSchemaName, `schema "${name}" does not exist`, { location });
  return [schema];
}

/** Where a function of the library is: in a built-in schema, or wherever the extension of that name is installed. */
export function librarySchema(name: string, { catalog, databaseOid }: ResolveContext): number | undefined {
  if (name === GOOGLESQL_SCHEMA) return GOOGLESQL_SCHEMA_OID;
  if (Object.hasOwn(BUILT_IN_SCHEMAS, name)) return BUILT_IN_SCHEMAS[name as keyof typeof BUILT_IN_SCHEMAS];
  return catalog.find("extension", databaseOid, name)?.schema;
}

/** Call it for each use of one of the library's functions or operators. */
export function useLibraryFunction(fn: AnyFunction, { context, state }: Scope): void {
  state.requirements.callBuiltIn(fn);
  const extension =
    fn.schema !== "pg_catalog" && context.catalog.find("extension", context.databaseOid, fn.schema);
  if (extension) state.dependencies.add(extension.oid);
}
