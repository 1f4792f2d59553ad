// Finds the objects that DDL names, with PostgreSQL's errors for those that are missing or of another kind.
import type { Node, ObjectType, ObjectWithArgs, RangeVar, RoleSpec } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../planner/parser/nodes.js";
import { OBJECT_PROTO_BUNDLE } from "../../planner/parser/proto-bundles.js";
import type {
  CatalogObject,
  ColumnDefinition,
  FunctionDefinition,
  Relation,
  TableDefinition,
  TypeDefinition,
} from "../../sql/catalog/definitions.js";
import { bundleNamed } from "../../sql/catalog/proto-bundles.js";
import { isBuiltInSchema, schemaNamed } from "../../sql/catalog/schemas.js";
import { typeOwnerWithOid } from "../../sql/catalog/user-types.js";
import {
  formatType,
  functionSignature,
  functionWithInputs,
  isFunctionVisible,
  kindName,
  relationInSchema,
  routineKind,
} from "../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { Ddl, Scoped } from "./context.js";
import { resolveType } from "./expressions.js";
import { requireServer } from "./foreign/servers.js";
import { requireCast } from "./types/casts.js";

/** `OBJECT_FOREIGN_TABLE` is `foreign table`. */
export function objectTypeName(type: ObjectType): string {
  if (type === "OBJECT_FOREIGN_SERVER") return "server";
  return type === "OBJECT_MATVIEW"
    ? "materialized view"
    : type.slice("OBJECT_".length).toLowerCase().replaceAll("_", " ");
}

export function wrongKind(name: string, expected: string): SqlError {
  const article = expected === "index" || expected === "enum" ? "an" : "a";
  return new SqlError(SqlState.wrongObjectType, `"${name}" is not ${article} ${expected}`);
}

const ABSENCES = new Set<string>([
  SqlState.undefinedTable,
  SqlState.undefinedObject,
  SqlState.undefinedFunction,
  SqlState.undefinedColumn,
  SqlState.invalidSchemaName,
  SqlState.invalidCatalogName,
]);

export const isAbsence = (error: SqlError): boolean => ABSENCES.has(error.code);

/** Under IF EXISTS, gives a notice and undefined when `find` finds nothing. */
export function ifExists<Found>(
  ddl: Ddl,
  missingOk: boolean | undefined,
  find: () => Found,
): Found | undefined {
  try {
    return find();
  } catch (error) {
    if (!(error instanceof SqlError && isAbsence(error))) throw error;
    return ddl.skipOrThrow(error, missingOk);
  }
}

export function checkDatabaseName(
  { scope }: Scoped,
  { catalogname, schemaname, relname, location }: RangeVar,
): void {
  if (catalogname === undefined || catalogname === scope.catalog.get(scope.databaseOid)?.name) return;
  const message = `cross-database references are not implemented: "${catalogname}.${schemaname}.${relname}"`;
  throw new SqlError(SqlState.featureNotSupported, message, { location });
}

export function requireSchema({ scope }: Scoped, name: string, location?: number): number {
  const oid = schemaNamed(scope.catalog, scope.databaseOid, name, scope.environment.session?.processId);
  if (oid !== undefined) return oid;
  throw new SqlError(SqlState.invalidSchemaName, `schema "${name}" does not exist`, { location });
}

export function rangeVarOf(names: readonly string[]): RangeVar {
  if (names.length > 3)
    throw new SqlError(
      SqlState.syntaxError,
      `improper qualified name (too many dotted names): ${names.join(".")}`,
    );
  const [relname, schemaname, catalogname] = names.toReversed();
  return { relname, schemaname, catalogname };
}

/** The schemas in which a name is looked for. */
export function schemasFor(ddl: Scoped, target: RangeVar): readonly number[] {
  checkDatabaseName(ddl, target);
  return target.schemaname === undefined ? ddl.scope.searchPath : [requireSchema(ddl, target.schemaname)];
}

/** `noun` is what a message calls it if it is missing. */
export function requireRelation(ddl: Ddl, target: RangeVar, noun = "relation"): Relation {
  const name = target.relname!;
  for (const schema of schemasFor(ddl, target)) {
    const relation = relationInSchema(ddl.catalog, schema, name);
    if (relation && "kind" in relation) return relation;
    if (relation)
      throw new SqlError(SqlState.insufficientPrivilege, `permission denied: "${name}" is a system catalog`);
    if (ddl.catalog.find("type", schema, name)?.shape.kind === "composite")
      throw new SqlError(SqlState.wrongObjectType, `"${name}" is a composite type`);
  }
  const spelling = target.schemaname && noun === "relation" ? `${target.schemaname}.${name}` : name;
  const code = noun === "index" ? SqlState.undefinedObject : SqlState.undefinedTable;
  throw new SqlError(code, `${noun} "${spelling}" does not exist`);
}

export function requireKind(relation: Relation, type: ObjectType): Relation {
  if (kindName(relation) !== objectTypeName(type)) throw wrongKind(relation.name, objectTypeName(type));
  return relation;
}

/** Not a materialized view. */
export const requireTable = (ddl: Ddl, target: RangeVar): TableDefinition =>
  requireKind(requireRelation(ddl, target), "OBJECT_TABLE") as TableDefinition;

export function requireColumn(
  relation: { name: string; columns: readonly ColumnDefinition[] },
  name: string,
  message = `column "${name}" of relation "${relation.name}" does not exist`,
): ColumnDefinition {
  const column = relation.columns.find((candidate) => candidate.name === name);
  if (!column) throw new SqlError(SqlState.undefinedColumn, message);
  return column;
}

export function requireUserType(
  ddl: Ddl,
  names: Node[] | undefined,
  kind?: "enum" | "domain" | "composite",
): TypeDefinition {
  const { type } = resolveType(ddl, { names, typemod: -1 });
  const owner = typeOwnerWithOid(ddl.catalog, type.oid);
  if (owner?.kind === "type" && owner.oid === type.oid && (kind ?? owner.shape.kind) === owner.shape.kind)
    return owner;
  const name = formatType(ddl.scope, type);
  if (kind) throw wrongKind(name, kind === "composite" ? "composite type" : kind);
  const needer = owner ? `${kindName(owner)} ${owner.name}` : "the database system";
  throw new SqlError(
    SqlState.dependentObjectsStillExist,
    `cannot change type ${name} because ${needer} requires it`,
  );
}

const notUnique = (names: readonly string[]): SqlError =>
  new SqlError(SqlState.ambiguousFunction, `function name "${names.join(".")}" is not unique`, {
    hint: "Specify the argument list to select the function unambiguously.",
  });

export function requireFunction(
  ddl: Ddl,
  { objname, objargs, objfuncargs, args_unspecified }: ObjectWithArgs,
): FunctionDefinition {
  const names = namesOf(objname);
  const target = rangeVarOf(names);
  const schemas = schemasFor(ddl, target);
  if (args_unspecified) {
    const overloads = schemas
      .flatMap((schema) => ddl.catalog.functionsNamed(schema, target.relname!))
      .filter((fn) => isFunctionVisible({ catalog: ddl.catalog, searchPath: schemas }, fn));
    if (overloads.length === 1) return overloads[0];
    if (overloads.length === 0)
      throw new SqlError(SqlState.undefinedFunction, `could not find a function named "${names.join(".")}"`);
    throw notUnique(names);
  }
  const types = listOf(objargs, "TypeName").map((name) => resolveType(ddl, name).type);
  // Without modes, the list may be of a procedure's inputs or of all its parameters.
  const hasModes = listOf(objfuncargs, "FunctionParameter").some(({ mode }) => mode !== "FUNC_PARAM_DEFAULT");
  for (const schema of schemas) {
    const hasThemAll = ({ isProcedure, parameters }: FunctionDefinition): boolean | undefined =>
      isProcedure &&
      parameters.length === types.length &&
      parameters.every(({ type }, position) => type === types[position]);
    const byInputs = functionWithInputs(ddl.catalog, schema, target.relname!, types);
    const byAll = hasModes ? [] : ddl.catalog.functionsNamed(schema, target.relname!).filter(hasThemAll);
    const [fn, other] = new Set(byInputs ? [byInputs, ...byAll] : byAll);
    if (other) throw notUnique(names);
    if (fn) return fn;
  }
  const list = types.map((type) => formatType(ddl.scope, type)).join(", ");
  throw new SqlError(SqlState.undefinedFunction, `function ${names.join(".")}(${list}) does not exist`);
}

export function requireRole(ddl: Ddl, { roletype, rolename = "public" }: RoleSpec): number {
  if (roletype === "ROLESPEC_SESSION_USER") return ddl.session.sessionUserOid;
  if (roletype !== "ROLESPEC_CSTRING" && roletype !== "ROLESPEC_PUBLIC") return ddl.userOid;
  const role = ddl.catalog.find("role", 0, rolename);
  if (!role) throw new SqlError(SqlState.undefinedObject, `role "${rolename}" does not exist`);
  return role.oid;
}

export function requireDatabase(ddl: Ddl, name: string): Extract<CatalogObject, { kind: "database" }> {
  const database = ddl.catalog.find("database", 0, name);
  if (!database) throw new SqlError(SqlState.invalidCatalogName, `database "${name}" does not exist`);
  return database;
}

function requireUserSchema(ddl: Ddl, name: string): CatalogObject {
  const oid = requireSchema(ddl, name);
  if (!isBuiltInSchema(oid)) return ddl.catalog.expect("schema", oid);
  const message = `cannot change schema ${name} because it is required by the database system`;
  throw new SqlError(SqlState.dependentObjectsStillExist, message);
}

function requireBundle(ddl: Ddl, name: RangeVar): FunctionDefinition {
  const [bundle] = schemasFor(ddl, name).flatMap(
    (schema) => bundleNamed(ddl.catalog, schema, name.relname!) ?? [],
  );
  if (!bundle) throw new SqlError(SqlState.undefinedObject, `proto bundle "${name.relname}" does not exist`);
  return bundle;
}

/** The object that DROP, COMMENT or a general ALTER names. `noun` is as for `requireRelation`. */
export function requireObject(ddl: Ddl, type: ObjectType, name: Node, noun?: string): CatalogObject {
  const bareName = fieldsOf(name, "String")?.sval ?? "";
  if (type === OBJECT_PROTO_BUNDLE) return requireBundle(ddl, rangeVarOf(namesOf(itemsOf(name))));
  switch (type) {
    case "OBJECT_TABLE":
    case "OBJECT_INDEX":
    case "OBJECT_SEQUENCE":
    case "OBJECT_VIEW":
    case "OBJECT_MATVIEW":
    case "OBJECT_FOREIGN_TABLE":
      return requireKind(requireRelation(ddl, rangeVarOf(namesOf(itemsOf(name))), noun), type);
    case "OBJECT_TYPE":
    case "OBJECT_DOMAIN": {
      const names = fieldsOf(name, "TypeName")?.names ?? itemsOf(name);
      return requireUserType(ddl, names, type === "OBJECT_DOMAIN" ? "domain" : undefined);
    }
    case "OBJECT_FUNCTION":
    case "OBJECT_AGGREGATE":
    case "OBJECT_PROCEDURE":
    case "OBJECT_ROUTINE": {
      const fn = requireFunction(ddl, fieldsOf(name, "ObjectWithArgs")!);
      if (type === "OBJECT_ROUTINE" || routineKind(fn) === objectTypeName(type)) return fn;
      throw new SqlError(
        SqlState.wrongObjectType,
        `${functionSignature(ddl.scope, fn)} is not a ${objectTypeName(type)}`,
      );
    }
    case "OBJECT_CAST":
      return requireCast(ddl, listOf(itemsOf(name), "TypeName"));
    case "OBJECT_FOREIGN_SERVER":
      return requireServer(ddl, bareName);
    case "OBJECT_SCHEMA":
      return requireUserSchema(ddl, bareName);
    case "OBJECT_DATABASE":
      return requireDatabase(ddl, bareName);
    case "OBJECT_ROLE":
      return ddl.catalog.expect(
        "role",
        requireRole(ddl, { roletype: "ROLESPEC_CSTRING", rolename: bareName }),
      );
    case "OBJECT_EXTENSION": {
      const extension = ddl.catalog.find("extension", ddl.session.databaseOid, bareName);
      if (!extension) throw new SqlError(SqlState.undefinedObject, `extension "${bareName}" does not exist`);
      return extension;
    }
    default:
      throw unsupported(`an object of kind ${objectTypeName(type).toUpperCase()}`);
  }
}
