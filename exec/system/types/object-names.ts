// From the text that regclass and its kin are given to an OID.
import type { TypeName } from "@pgsql/types";
import { fieldsOf } from "../../../planner/parser/nodes.js";
import { parseStatements } from "../../../planner/parser/parse.js";
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { splitIdentifiers } from "../../../sql/catalog/identifiers.js";
import { isBuiltInSchema, schemaNamed, schemaNameOf } from "../../../sql/catalog/schemas.js";
import { inputTypesOf, isFunctionVisible, relationInSchema } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { SqlType, Typed } from "../../../sql/core/type.js";
import { resolveType } from "../../ddl/expressions.js";
import { rangeVarOf, schemasFor } from "../../ddl/lookup.js";
import { builtInFunctionsNamed } from "../built-in-functions.js";

function namesIn(text: string, most = Infinity): string[] {
  const names = splitIdentifiers(text, ".");
  if (!names?.length || names.length > most) throw new SqlError(SqlState.invalidName, "invalid name syntax");
  return names;
}

export function relationOidNamed(scope: ResolveContext, text: string): number {
  const names = namesIn(text);
  const target = rangeVarOf(names);
  for (const schema of schemasFor({ scope }, target)) {
    const relation = relationInSchema(scope.catalog, schema, target.relname!);
    if (relation) return relation.oid;
    const shape = scope.catalog.find("type", schema, target.relname!)?.shape;
    if (shape?.kind === "composite") return shape.relationOid;
  }
  throw new SqlError(SqlState.undefinedTable, `relation "${names.join(".")}" does not exist`);
}

/** The grammar has no entry point for type names, so they are read as the argument list of a statement. */
function parseTypeNames(text: string): TypeName[] {
  const statements = withoutPosition(() => parseStatements(`PREPARE names (${text}\n) AS SELECT`));
  const { argtypes = [], query } = fieldsOf(statements[0].node, "PrepareStmt")!;
  if (statements.length > 1 || fieldsOf(query, "SelectStmt")?.targetList)
    throw new SqlError(SqlState.syntaxError, `invalid type name "${text}"`);
  return argtypes.map((node) => fieldsOf(node, "TypeName")!);
}

/** A position in the text of a value means nothing to the client. */
function withoutPosition<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof SqlError
      ? new SqlError(error.code, error.message, { ...error.fields, location: undefined })
      : error;
  }
}

function typesNamed(scope: ResolveContext, text: string): Typed[] {
  return parseTypeNames(text).map((name) => withoutPosition(() => resolveType({ scope }, name)));
}

export function typeNamed(scope: ResolveContext, text: string): Typed {
  const types = typesNamed(scope, text);
  if (types.length !== 1) throw new SqlError(SqlState.syntaxError, `invalid type name "${text}"`);
  return types[0];
}

export function functionsCalled(
  scope: ResolveContext,
  names: readonly string[],
): { oid: number; inputs: readonly SqlType[] }[] {
  const { catalog } = scope;
  const target = rangeVarOf(names);
  const searchPath = schemasFor({ scope }, target);
  return searchPath.flatMap((schema) => {
    if (isBuiltInSchema(schema)) {
      const entries = builtInFunctionsNamed(target.relname!).filter(
        (entry) => entry.schema === schemaNameOf(catalog, schema),
      );
      return entries.map(({ oid, args }) => ({ oid, inputs: args }));
    }
    const visible = catalog
      .functionsNamed(schema, target.relname!)
      .filter((fn) => isFunctionVisible({ catalog, searchPath }, fn));
    return visible.map((fn) => ({ oid: fn.oid, inputs: inputTypesOf(fn) }));
  });
}

const noSuchFunction = (text: string): SqlError =>
  new SqlError(SqlState.undefinedFunction, `function "${text}" does not exist`);

export function functionOidNamed(scope: ResolveContext, text: string): number {
  const found = functionsCalled(scope, namesIn(text));
  if (found.length > 1)
    throw new SqlError(SqlState.ambiguousFunction, `more than one function named "${text}"`);
  if (found.length === 0) throw noSuchFunction(text);
  return found[0].oid;
}

export function functionOidWithSignature(scope: ResolveContext, text: string): number {
  const match = /^((?:"[^"]*"|[^"(])*)\((.*)\)\s*$/s.exec(text);
  if (!match)
    throw new SqlError(
      SqlState.invalidTextRepresentation,
      "expected a name and a list of types in parentheses",
    );
  const wanted = match[2].trim() === "" ? [] : typesNamed(scope, match[2]).map(({ type }) => type.oid);
  const found = functionsCalled(scope, namesIn(match[1])).find(
    ({ inputs }) => inputs.map(({ oid }) => oid).join() === wanted.join(),
  );
  if (!found) throw noSuchFunction(text);
  return found.oid;
}

export function schemaOidNamed({ catalog, databaseOid }: ResolveContext, text: string): number {
  const [name] = namesIn(text, 1);
  const oid = schemaNamed(catalog, databaseOid, name);
  if (oid === undefined) throw new SqlError(SqlState.invalidSchemaName, `schema "${name}" does not exist`);
  return oid;
}

export function roleOidNamed({ catalog }: ResolveContext, text: string): number {
  const [name] = namesIn(text, 1);
  const role = catalog.find("role", 0, name);
  if (!role) throw new SqlError(SqlState.undefinedObject, `role "${name}" does not exist`);
  return role.oid;
}
