// Finds the objects that GRANT or REVOKE names.
import type { GrantStmt, Node, ObjectType, ObjectWithArgs } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../../planner/parser/nodes.js";
import { librarySchema, schemasToSearch } from "../../../planner/resolver/names/schemas.js";
import { aclKindOf, isSecurable, type Securable } from "../../../sql/access/acl.js";
import {
  builtInCast,
  builtInFunction,
  builtInLanguage,
  type BuiltIn,
} from "../../../sql/access/built-ins.js";
import type { AclKind } from "../../../sql/access/definitions.js";
import { isBuiltInSchema } from "../../../sql/catalog/schemas.js";
import { typeOwnerWithOid } from "../../../sql/catalog/user-types.js";
import { kindName, relationInSchema } from "../../../sql/catalog/visibility.js";
import { findCast } from "../../../sql/core/cast.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { functionsNamed } from "../../../sql/core/function.js";
import { builtInTypeNamed } from "../../../sql/types/lookup.js";
import type { Ddl } from "../../ddl/context.js";
import { resolveType } from "../../ddl/expressions.js";
import {
  isAbsence,
  objectTypeName,
  requireObject,
  requireRelation,
  requireSchema,
  schemasFor,
  wrongKind,
} from "../../ddl/lookup.js";
import { invalidGrant } from "../roles/lookup.js";

/** Stands for a built-in type, schema or catalog, which everyone may use and whose privileges are fixed. */
export const BUILT_IN = "built-in";
export type Target = Securable | BuiltIn | typeof BUILT_IN;

const KINDS: Partial<Record<ObjectType, AclKind>> = {
  OBJECT_TABLE: "table",
  OBJECT_SEQUENCE: "sequence",
  OBJECT_FUNCTION: "function",
  OBJECT_PROCEDURE: "function",
  OBJECT_ROUTINE: "function",
  OBJECT_TYPE: "type",
  OBJECT_DOMAIN: "type",
  OBJECT_LANGUAGE: "type",
  OBJECT_SCHEMA: "schema",
  OBJECT_DATABASE: "database",
  OBJECT_FOREIGN_SERVER: "server",
};

export function kindOfTarget({ objtype }: GrantStmt): AclKind {
  const kind = KINDS[objtype!];
  if (!kind) throw unsupported(`GRANT or REVOKE ON ${objectTypeName(objtype!).toUpperCase()}`);
  return kind;
}

function relationTarget(ddl: Ddl, node: Node, kind: AclKind): Target {
  const name = fieldsOf(node, "RangeVar")!;
  const found = schemasFor(ddl, name)
    .map((schema) => relationInSchema(ddl.catalog, schema, name.relname!))
    .find(Boolean);
  if (found && !("kind" in found)) return BUILT_IN;
  const relation = requireRelation(ddl, name);
  if (relation.kind === "index" || (kind === "sequence" && relation.kind !== "sequence"))
    throw wrongKind(relation.name, kind);
  return relation;
}

function typeTarget(ddl: Ddl, node: Node, type: ObjectType): Target {
  const found = resolveType(ddl, { names: itemsOf(node), typemod: -1 }).type;
  if (found.element) throw invalidGrant("cannot set privileges of array types");
  if (type === "OBJECT_DOMAIN" && !found.base) throw wrongKind(found.name, "domain");
  const owner = typeOwnerWithOid(ddl.catalog, found.oid);
  if (owner && owner.kind !== "type") throw unsupported("GRANT or REVOKE on the row type of a table");
  return owner ?? BUILT_IN;
}

/** Undefined if the library has none of that name. */
function libraryFunction(
  ddl: Ddl,
  { objname, objargs, args_unspecified }: ObjectWithArgs,
): Target | undefined {
  const name = namesOf(objname).at(-1)!;
  const types = listOf(objargs, "TypeName").map((type) => resolveType(ddl, type).type);
  const schemas = schemasToSearch(namesOf(objname), ddl.scope);
  const named = functionsNamed(name).filter(({ schema }) =>
    schemas.includes(librarySchema(schema, ddl.scope) ?? 0),
  );
  const matches = named.filter(
    ({ args }) =>
      args_unspecified ||
      (args.length === types.length && args.every((type, position) => type === types[position])),
  );
  if (matches.length === 1) return builtInFunction(matches[0]);
  const target = builtInTypeNamed(name);
  if (target && types.length === 1 && findCast(types[0], target)) return builtInCast(types[0].name, name);
  // It may be a form that PostgreSQL declares apart, and that is here another with a default.
  return named.length > 0 ? BUILT_IN : undefined;
}

function functionTarget(ddl: Ddl, node: Node, type: ObjectType): Target {
  try {
    const routine = requireObject(ddl, "OBJECT_ROUTINE", node) as Securable;
    // GRANT has no ON AGGREGATE, so here an aggregate counts as a function.
    if (type === "OBJECT_FUNCTION" && kindName(routine) === "aggregate") return routine;
    return requireObject(ddl, type, node) as Securable;
  } catch (error) {
    const builtIn =
      error instanceof SqlError &&
      isAbsence(error) &&
      libraryFunction(ddl, fieldsOf(node, "ObjectWithArgs")!);
    if (builtIn) return builtIn;
    throw error;
  }
}

function namedTarget(ddl: Ddl, node: Node, statement: GrantStmt): Target {
  const kind = kindOfTarget(statement);
  const type = statement.objtype!;
  const name = fieldsOf(node, "String")?.sval ?? "";
  if (type === "OBJECT_LANGUAGE") {
    if (name === "sql" || name === "plpgsql") return builtInLanguage(name);
    throw new SqlError(SqlState.undefinedObject, `language "${name}" does not exist`);
  }
  if (kind === "table" || kind === "sequence") return relationTarget(ddl, node, kind);
  if (kind === "type") return typeTarget(ddl, node, type);
  if (kind === "function") return functionTarget(ddl, node, type);
  return kind === "schema" && isBuiltInSchema(requireSchema(ddl, name))
    ? BUILT_IN
    : (requireObject(ddl, type, node) as Securable);
}

function allInSchema(ddl: Ddl, name: string, statement: GrantStmt): Target[] {
  const schema = requireSchema(ddl, name);
  if (isBuiltInSchema(schema)) return [BUILT_IN];
  ddl.authority.requireSchema(schema);
  const kind = kindOfTarget(statement);
  const members = ddl.catalog
    .list(kind === "function" ? "function" : "relation", schema)
    .filter((object) => isSecurable(object));
  if (kind !== "function") return members.filter((object) => aclKindOf(object) === kind);
  if (statement.objtype === "OBJECT_ROUTINE") return members;
  return members.filter(
    (object) => (kindName(object) === "procedure") === (statement.objtype === "OBJECT_PROCEDURE"),
  );
}

export function targetsOf(ddl: Ddl, statement: GrantStmt): Target[] {
  if (statement.targtype === "ACL_TARGET_ALL_IN_SCHEMA")
    return namesOf(statement.objects).flatMap((name) => allInSchema(ddl, name, statement));
  return statement.objects!.map((node) => namedTarget(ddl, node, statement));
}
