// Every object that DDL puts into the catalog passes through here. That gives one place for what creating,
// moving or giving away any kind of object needs, and for what becomes of its ACL.
import { isSecurable, withNewOwner, type Securable } from "../../../sql/access/acl.js";
import { denied, deniedOn, type Authority } from "../../../sql/access/authority.js";
import { PUBLIC, type Acl } from "../../../sql/access/definitions.js";
import {
  FIRST_USER_OID,
  type CatalogObject,
  type TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { isBundle, typesOfBundle } from "../../../sql/catalog/proto-bundles.js";
import { isTemporarySchemaName } from "../../../sql/catalog/schemas.js";
import { typeOwnerWithOid } from "../../../sql/catalog/user-types.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Ddl } from "../../ddl/context.js";
import { initialAcl } from "../grants/defaults.js";

function checkPlace(authority: Authority, object: CatalogObject): void {
  const { catalog, databaseOid } = authority;
  const database = catalog.expect("database", databaseOid);
  const parent = catalog.get(object.parent);
  if (object.kind === "database" && !authority.superuser && !authority.role?.createDatabase)
    throw denied("permission denied to create database");
  // What is put into another database is a copy of its template.
  if (parent !== database && parent?.parent !== databaseOid) return;
  const schema = parent?.kind === "schema" ? parent : object;
  if (schema.kind === "schema" && isTemporarySchemaName(schema.name)) {
    if (!authority.has(database, "temporary"))
      throw denied(`permission denied to create temporary tables in database "${database.name}"`);
  } else authority.require(parent as Securable, "create");
}

function checkOwner({ authority }: Ddl, object: CatalogObject & { owner: number }, isNew: boolean): void {
  if (!authority.mayBecome(object.owner))
    throw denied(`must be able to SET ROLE "${authority.catalog.get(object.owner)!.name}"`);
  if (!isNew)
    checkPlace(
      object.kind === "schema" || object.kind === "database" ? authority : authority.as(object.owner),
      object,
    );
}

function typesOf(object: CatalogObject | undefined): SqlType[] {
  if (object?.kind === "table" || object?.kind === "view") return object.columns.map(({ type }) => type);
  if (object?.kind === "function") return [object.returns, ...object.parameters.map(({ type }) => type)];
  if (object?.kind !== "type") return [];
  if (object.shape.kind === "composite") return object.shape.fields.map(({ type }) => type);
  return object.shape.kind === "domain" ? [object.shape.base.type] : [];
}

function checkTypes(
  { authority, catalog }: Ddl,
  object: CatalogObject,
  old: CatalogObject | undefined,
): void {
  const known = new Set(typesOf(old).map(({ oid }) => oid));
  for (const { oid } of typesOf(object)) {
    const definition = known.has(oid) ? undefined : typeOwnerWithOid(catalog, oid);
    if (definition?.kind === "type") authority.require(definition, "usage");
  }
}

/** A foreign key, like interleaving, tells which keys its parent has and can stop their deletion. */
function checkReferences(ddl: Ddl, table: TableDefinition, old: TableDefinition | undefined): void {
  const references = table.foreignKeys.filter(({ oid }) => !old?.foreignKeys.some((key) => key.oid === oid));
  for (const { parentTable, parentColumnIds } of references) {
    const parent = parentTable === table.oid ? table : ddl.table(parentTable);
    ddl.authority.requireSchema(parent.parent);
    if (!parentColumnIds.every((id) => ddl.authority.has(parent, "references", id))) throw deniedOn(parent);
  }
  if (table.interleave && table.interleave.parentTable !== old?.interleave?.parentTable)
    ddl.authority.require(ddl.table(table.interleave.parentTable), "references");
}

const ownerOf = (object: CatalogObject | undefined): number | undefined =>
  object && "owner" in object ? object.owner : undefined;

function checkChange(ddl: Ddl, object: CatalogObject, old: CatalogObject | undefined): void {
  const isRebuild = object.kind === "index" && object.transition?.replaces !== undefined;
  if (object.parent !== old?.parent && !isRebuild && object.kind !== "cast")
    checkPlace(ddl.authority, object);
  const mayNameOwner =
    old !== undefined ||
    object.kind === "database" ||
    (object.kind === "schema" && object.parent === ddl.session.databaseOid);
  if ("owner" in object && object.owner !== ownerOf(old) && mayNameOwner) checkOwner(ddl, object, !old);
  if (old && ddl.replacesObjects && (old.kind === "view" || old.kind === "function"))
    ddl.authority.requireOwnership(old);
  checkTypes(ddl, object, old);
  if (object.kind === "table") checkReferences(ddl, object, old as TableDefinition | undefined);
}

function aclAfter(ddl: Ddl, object: Securable, old: CatalogObject | undefined): Acl | undefined {
  if (!isSecurable(old)) return object.acl ?? initialAcl(ddl, object);
  // CREATE OR REPLACE builds its object afresh.
  const acl = object.acl ?? old.acl;
  const kept =
    "columns" in object
      ? acl?.filter(
          ({ columnId }) => columnId === undefined || object.columns.some(({ id }) => id === columnId),
        )
      : acl;
  return kept && object.owner !== old.owner ? withNewOwner(kept, old.owner, object.owner) : kept;
}

/** Gives the object as it is to be stored, or refuses it. */
export function admit<Definition extends CatalogObject>(ddl: Ddl, object: Definition): Definition {
  const old = ddl.catalog.get(object.oid);
  if (!ddl.authority.superuser) checkChange(ddl, object, old);
  const acl = isSecurable(object) ? aclAfter(ddl, object, old) : undefined;
  return acl ? { ...object, acl } : object;
}

/** What must change hands with the object: a table's serial and identity sequences, and a bundle's types. */
export function followersOf(
  { catalog }: Ddl,
  object: CatalogObject,
  old: CatalogObject | undefined,
): CatalogObject[] {
  if (!("owner" in object) || !old || ownerOf(old) === object.owner) return [];
  if (isBundle(object))
    return typesOfBundle(catalog, object).map((type) => ({ ...type, owner: object.owner }));
  if (object.kind !== "table") return [];
  return catalog
    .list("relation", object.parent)
    .flatMap((other) =>
      other.kind === "sequence" && other.ownedBy?.table === object.oid
        ? { ...other, owner: object.owner }
        : [],
    );
}

/** The roles that must not be dropped while the object is being written. */
export function rolesNamedBy(object: CatalogObject): number[] {
  const grants = [
    ...(object.acl ?? []),
    ...(object.kind === "role" ? (object.defaultPrivileges ?? []).flatMap(({ acl }) => acl) : []),
  ];
  const bound =
    object.kind === "table" ? (object.rowSecurity?.policies ?? []).flatMap(({ roles }) => roles) : [];
  return [
    ownerOf(object) ?? PUBLIC,
    ...bound,
    ...grants.flatMap(({ grantee, grantor }) => [grantee, grantor]),
  ].filter((role) => role >= FIRST_USER_OID);
}
