// RENAME, SET SCHEMA and OWNER TO. Objects refer to each other by OID; where one holds a name in SQL text,
// the text is brought up to date here.
import type {
  AlterObjectSchemaStmt,
  AlterOwnerStmt,
  Node,
  ObjectType,
  RangeVar,
  RenameStmt,
} from "@pgsql/types";
import { itemsOf } from "../../planner/parser/nodes.js";
import {
  isRelation,
  type CatalogObject,
  type Relation,
  type TableDefinition,
} from "../../sql/catalog/definitions.js";
import { originalOf } from "../../sql/catalog/partitions.js";
import { isBuiltInSchema } from "../../sql/catalog/schemas.js";
import { indexesOf } from "../../sql/catalog/tables.js";
import { isTypeOwner } from "../../sql/catalog/user-types.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import { claimPolicyName, replacePolicy, requirePolicy } from "../access/policies.js";
import { renameRole } from "../access/roles/define.js";
import type { Ddl } from "./context.js";
import { awaitDisconnection, claimDatabaseName } from "./databases.js";
import { moveExtension } from "./extensions.js";
import { claimFunctionSignature } from "./functions.js";
import {
  ifExists,
  objectTypeName,
  requireColumn,
  requireKind,
  requireObject,
  requireRelation,
  requireRole,
  requireSchema,
  requireUserType,
  wrongKind,
} from "./lookup.js";
import { claimRelationName, claimTypeName, isTemporarySchema, type Placement } from "./naming.js";
import { renamedTogether } from "./partitions/alter.js";
import { claimSchemaName } from "./schemas.js";
import { sequencesOwnedBy } from "./sequences.js";
import { claimColumnName, refuseSystemColumnName, updateColumn } from "./tables/columns.js";
import { claimConstraintName, requireConstraint, updateConstraint } from "./tables/constraints.js";
import { refuseIfTyped } from "./tables/typed.js";
import { followRename, renameColumnInSql, renameWholeRows } from "./text/stored-names.js";
import { mapStoredSql } from "./text/stored-sql.js";
import { requireTrigger, updateTrigger } from "./triggers.js";
import { renameAttribute } from "./types/composites.js";
import { updateDomainConstraint } from "./types/domains.js";
import { changingRowType, propagateType } from "./types/propagate.js";
import { refuseIfFromBundle } from "./types/proto-bundles.js";

function* claimPlace(ddl: Ddl, object: CatalogObject, place: Placement): Task {
  if (isRelation(object) || (object.kind === "type" && object.shape.kind === "composite"))
    claimRelationName(ddl, place);
  if (isTypeOwner(object)) claimTypeName(ddl, place);
  if (object.kind === "function") claimFunctionSignature(ddl, { ...object, ...place });
  if (object.kind === "schema") claimSchemaName(ddl, place.name);
  if (object.kind === "index" && object.constraint && place.name !== object.name)
    claimConstraintName(ddl, ddl.table(object.table), place.name);
  if (object.kind === "database") {
    claimDatabaseName(ddl, place.name);
    if (object.oid === ddl.session.databaseOid)
      throw new SqlError(SqlState.featureNotSupported, "current database cannot be renamed");
    yield* awaitDisconnection(ddl, object);
  }
}

function placed(object: CatalogObject, place: Placement): CatalogObject {
  const { name } = place;
  if (object.kind === "table") {
    const checks = object.checks.map((check) => ({
      ...check,
      sql: renameWholeRows(check.sql, { ...object, name }),
    }));
    return { ...object, ...place, checks, layout: { ...object.layout, name } };
  }
  if (object.kind !== "index" || !object.secondary) return { ...object, ...place };
  return {
    ...object,
    ...place,
    secondary: { ...object.secondary, layout: { ...object.secondary.layout, name } },
  };
}

export function* renameObject(ddl: Ddl, object: CatalogObject, change: Partial<Placement>): Task {
  refuseIfFromBundle(ddl, object);
  const place = { parent: object.parent, name: object.name, ...change };
  yield* ddl.lock(object.oid);
  yield* claimPlace(ddl, object, place);
  const before = ddl.catalog;
  const followers =
    object.kind === "table" && change.parent
      ? [...indexesOf(before, object), ...sequencesOwnedBy(ddl, object)]
      : [];
  ddl.put(placed(object, place));
  for (const follower of followers) yield* renameObject(ddl, follower, change);
  if (object.kind === "index") ddl.updateTable(object.table, () => ({}));
  if (isTypeOwner(object) || object.kind === "function" || object.kind === "schema")
    followRename(ddl, before, object);
  if (isTypeOwner(object)) yield* propagateType(ddl, object.oid);
}

export function* renameColumn(ddl: Ddl, relation: Relation, from: string, to: string): Task {
  if (relation.kind !== "table" && relation.kind !== "view")
    throw new SqlError(SqlState.wrongObjectType, `cannot rename columns of relation "${relation.name}"`);
  const { id } = requireColumn(relation, from, `column "${from}" does not exist`);
  claimColumnName(relation, to);
  if (relation.kind === "table") refuseSystemColumnName(to);
  for (const object of [relation, ...(relation.kind === "table" ? indexesOf(ddl.catalog, relation) : [])])
    ddl.put(
      mapStoredSql(object, (sql, form) => (form === "statements" ? sql : renameColumnInSql(sql, from, to))),
    );
  yield* changingRowType(ddl, relation.oid, () => updateColumn(ddl, relation.oid, id, { name: to }));
}

function* renameConstraint(
  ddl: Ddl,
  table: TableDefinition,
  from: string,
  name: string,
  recurses?: boolean,
): Task {
  const constraint = requireConstraint(ddl, table, from);
  if ("index" in constraint) yield* renameObject(ddl, constraint.index, { name });
  else {
    const tables =
      constraint.kind === "check"
        ? renamedTogether(ddl, table, !originalOf(ddl.catalog, table, constraint), recurses)
        : [table];
    for (const each of tables)
      updateConstraint(ddl, each.oid, requireConstraint(ddl, each, from), {
        name: claimConstraintName(ddl, each, name),
      });
  }
}

interface Target {
  readonly relation?: RangeVar;
  readonly object?: Node;
  readonly missing_ok?: boolean;
}

/** ALTER TABLE takes any relation. */
function targetOf(
  ddl: Ddl,
  type: ObjectType,
  { relation, object, missing_ok }: Target,
): CatalogObject | undefined {
  if (!relation) return requireObject(ddl, type, object!);
  const found = ifExists(ddl, missing_ok, () => requireRelation(ddl, relation));
  return !found || type === "OBJECT_TABLE" || type === "OBJECT_INDEX" ? found : requireKind(found, type);
}

const alterTag = (type: ObjectType): string => `ALTER ${objectTypeName(type).toUpperCase()}`;

export function* rename(ddl: Ddl, statement: RenameStmt): Task<string> {
  const { renameType, relationType, subname = "", newname: name = "" } = statement;
  switch (renameType) {
    case "OBJECT_ROLE":
      return renameRole(ddl, statement);
    case "OBJECT_ATTRIBUTE":
      yield* renameAttribute(ddl, statement.relation!, subname, name, statement.behavior === "DROP_CASCADE");
      return "ALTER TYPE";
    case "OBJECT_DOMCONSTRAINT":
      updateDomainConstraint(ddl, requireUserType(ddl, itemsOf(statement.object), "domain"), subname, {
        name,
      });
      return "ALTER DOMAIN";
    case "OBJECT_COLUMN": {
      const relation = targetOf(ddl, relationType!, statement);
      if (relation) refuseIfTyped(relation, "rename a column of");
      const relations =
        relation?.kind === "table"
          ? renamedTogether(ddl, relation, !relation.partitionOf, statement.relation!.inh)
          : [relation ?? []].flat();
      for (const { oid } of relations)
        yield* renameColumn(ddl, ddl.catalog.get(oid) as Relation, subname, name);
      return alterTag(relationType!);
    }
    case "OBJECT_TABCONSTRAINT": {
      const table = targetOf(ddl, "OBJECT_TABLE", statement);
      if (table && table.kind !== "table") throw wrongKind(table.name, "table");
      if (table) yield* renameConstraint(ddl, table, subname, name, statement.relation!.inh);
      return "ALTER TABLE";
    }
    case "OBJECT_TRIGGER": {
      const { relationOid, trigger } = requireTrigger(requireRelation(ddl, statement.relation!), subname);
      if (trigger.partitionOf) throw unsupported("renaming a trigger that a partition has from its parent");
      if (name !== subname) updateTrigger(ddl, relationOid, trigger.oid, { name });
      return "ALTER TRIGGER";
    }
    case "OBJECT_POLICY": {
      const { table, policy } = requirePolicy(ddl, statement.relation!, subname);
      claimPolicyName(table, name);
      replacePolicy(ddl, table.oid, policy.oid, { ...policy, name });
      return "ALTER POLICY";
    }
    case "OBJECT_RULE":
      throw unsupported(alterTag(renameType));
    default: {
      const object = targetOf(ddl, renameType!, { object: { String: { sval: subname } }, ...statement });
      if (object) yield* renameObject(ddl, object, { name });
      return alterTag(renameType!);
    }
  }
}

function checkMovable(ddl: Ddl, object: CatalogObject, schemaName: string): void {
  const refuse = (message: string, code: string = SqlState.featureNotSupported): SqlError =>
    new SqlError(code, message);
  if (object.kind === "index")
    throw refuse(`cannot change schema of index "${object.name}"`, SqlState.wrongObjectType);
  if (object.kind === "sequence" && object.ownedBy)
    throw refuse("cannot move an owned sequence into another schema");
  if (
    schemaName === "pg_temp" ||
    (object.kind !== "extension" && isTemporarySchema(ddl, object.parent)) ||
    isTemporarySchema(ddl, requireSchema(ddl, schemaName))
  )
    throw refuse("cannot move objects into or out of temporary schemas");
  if (isBuiltInSchema(requireSchema(ddl, schemaName)))
    throw ddl.authority.superuser
      ? unsupported(`moving an object into schema ${schemaName}`)
      : refuse(`permission denied for schema ${schemaName}`, SqlState.insufficientPrivilege);
}

export function* changeSchema(ddl: Ddl, statement: AlterObjectSchemaStmt): Task<string> {
  const object = targetOf(ddl, statement.objectType!, statement);
  if (object) {
    checkMovable(ddl, object, statement.newschema!);
    const parent = requireSchema(ddl, statement.newschema!);
    if (object.kind === "extension") moveExtension(ddl, object, parent);
    else if (parent !== object.parent) yield* renameObject(ddl, object, { parent });
  }
  return alterTag(statement.objectType!);
}

export function* changeOwner(ddl: Ddl, statement: AlterOwnerStmt): Task<string> {
  const object = targetOf(ddl, statement.objectType!, statement)!;
  if (object.kind === "type") refuseIfFromBundle(ddl, object);
  const owner = requireRole(ddl, statement.newowner!);
  if ("owner" in object && object.owner !== owner) ddl.put({ ...object, owner });
  return alterTag(statement.objectType!);
}
