// What a DDL statement needs on the objects that it names, checked before it locks or reads anything.
// `objects.ts` checks what it creates. A kind of statement that is not listed here needs a superuser.
import type { Node, ObjectType, RangeVar } from "@pgsql/types";
import {
  fieldsOf,
  itemsOf,
  kindOf,
  listOf,
  namesOf,
  type NodeFields,
  type NodeKind,
} from "../../../planner/parser/nodes.js";
import { isSecurable } from "../../../sql/access/acl.js";
import { denied } from "../../../sql/access/authority.js";
import type { Privilege } from "../../../sql/access/definitions.js";
import { FILE_WRAPPER, type CatalogObject } from "../../../sql/catalog/definitions.js";
import { relationInSchema } from "../../../sql/catalog/visibility.js";
import { SqlError } from "../../../sql/core/errors.js";
import type { Ddl } from "../../ddl/context.js";
import {
  isAbsence,
  rangeVarOf,
  requireDatabase,
  requireFunction,
  requireObject,
  requireSchema,
  requireUserType,
  schemasFor,
} from "../../ddl/lookup.js";
import { requireControlOver } from "../roles/define.js";

/** What does not exist needs no privilege: the statement itself reports it, or skips it. */
function ifFound(find: () => CatalogObject | undefined): CatalogObject | undefined {
  try {
    return find();
  } catch (error) {
    if (error instanceof SqlError && isAbsence(error)) return undefined;
    throw error;
  }
}

/** ALTER TYPE names a composite type as a relation. Undefined for a system table, which no statement changes. */
function relationNamed(ddl: Ddl, name: RangeVar): CatalogObject | undefined {
  for (const schema of schemasFor(ddl, name)) {
    const found = relationInSchema(ddl.catalog, schema, name.relname!);
    if (found) return "kind" in found ? found : undefined;
    const type = ddl.catalog.find("type", schema, name.relname!);
    if (type?.shape.kind === "composite") return type;
  }
  return undefined;
}

/** These are named by their table's name and then their own. */
const PARTS_OF_TABLES = new Set<ObjectType>([
  "OBJECT_COLUMN",
  "OBJECT_TABCONSTRAINT",
  "OBJECT_TRIGGER",
  "OBJECT_POLICY",
]);

function objectNamed(ddl: Ddl, type: ObjectType, name: Node): CatalogObject | undefined {
  if (PARTS_OF_TABLES.has(type)) return relationNamed(ddl, rangeVarOf(namesOf(itemsOf(name).slice(0, -1))));
  if (type !== "OBJECT_DOMCONSTRAINT") return requireObject(ddl, type, name);
  return requireUserType(ddl, fieldsOf(itemsOf(name)[0], "TypeName")?.names ?? itemsOf(name));
}

function mustOwn(ddl: Ddl, find: () => CatalogObject | undefined): void {
  const object = ifFound(find);
  if (!object) return;
  if (object.kind === "role") return requireControlOver(ddl, object, "alter");
  ddl.authority.requireSchema(object.parent);
  ddl.authority.requireOwnership(object);
}

const mustOwnRelation = (ddl: Ddl, name: RangeVar | undefined): void =>
  mustOwn(ddl, () => name && relationNamed(ddl, name));

/** Any one of the privileges will do. For an index, they are its table's. */
function mustHave(ddl: Ddl, name: RangeVar, ...privileges: Privilege[]): void {
  const found = ifFound(() => relationNamed(ddl, name));
  const object = found?.kind === "index" ? ddl.table(found.table) : found;
  if (!isSecurable(object)) return;
  ddl.authority.requireSchema(object.parent);
  if (object.kind !== "type") ddl.authority.require(object, ...privileges);
}

/** For the statements that name an object of any kind, either as a relation or not. */
function mustOwnTarget(
  ddl: Ddl,
  type: ObjectType,
  { relation, object }: { relation?: RangeVar; object?: Node },
): void {
  mustOwn(ddl, () => (relation ? relationNamed(ddl, relation) : objectNamed(ddl, type, object!)));
}

function mustOwnSequenceTarget(ddl: Ddl, options: readonly Node[] | undefined): void {
  const names = namesOf(
    itemsOf(listOf(options, "DefElem").find(({ defname }) => defname === "owned_by")?.arg),
  );
  if (names.length > 1) mustOwnRelation(ddl, rangeVarOf(names.slice(0, -1)));
}

function mayUseSources(ddl: Ddl, { inhRelations, tableElts = [] }: NodeFields<"CreateStmt">): void {
  for (const parent of listOf(inhRelations, "RangeVar")) mustOwnRelation(ddl, parent);
  for (const like of tableElts.flatMap((element) => fieldsOf(element, "TableLikeClause") ?? []))
    mustHave(ddl, like.relation!, "select");
}

const ACCESS_SHARE = 1;
const ROW_EXCLUSIVE = 3;

const checksItself = (): void => undefined;
const onlyCreates = (): void => undefined;

const CHECKS: { readonly [Kind in NodeKind]?: (ddl: Ddl, statement: NodeFields<Kind>) => void } = {
  AlterDatabaseSetStmt: (ddl, { dbname }) => mustOwn(ddl, () => requireDatabase(ddl, dbname!)),
  AlterDatabaseStmt: (ddl, { dbname }) => mustOwn(ddl, () => requireDatabase(ddl, dbname!)),
  AlterDefaultPrivilegesStmt: checksItself,
  AlterDomainStmt: (ddl, { typeName }) => mustOwn(ddl, () => requireUserType(ddl, typeName, "domain")),
  AlterEnumStmt: (ddl, { typeName }) => mustOwn(ddl, () => requireUserType(ddl, typeName, "enum")),
  AlterExtensionStmt: checksItself,
  AlterFunctionStmt: (ddl, { func }) => mustOwn(ddl, () => requireFunction(ddl, func!)),
  AlterObjectSchemaStmt: (ddl, statement) => mustOwnTarget(ddl, statement.objectType!, statement),
  AlterOwnerStmt: (ddl, statement) => mustOwnTarget(ddl, statement.objectType!, statement),
  AlterPolicyStmt: (ddl, { table }) => mustOwnRelation(ddl, table),
  AlterRoleSetStmt: checksItself,
  AlterRoleStmt: checksItself,
  AlterSeqStmt(ddl, { sequence, options }) {
    mustOwnRelation(ddl, sequence);
    mustOwnSequenceTarget(ddl, options);
  },
  AlterTableStmt(ddl, { relation, cmds }) {
    mustOwnRelation(ddl, relation);
    for (const { def } of listOf(cmds, "AlterTableCmd"))
      mustOwnRelation(ddl, fieldsOf(def, "PartitionCmd")?.name ?? fieldsOf(def, "RangeVar"));
  },
  ClusterStmt: (ddl, { relation }) => relation && mustHave(ddl, relation, "maintain"),
  CommentStmt: (ddl, statement) => mustOwnTarget(ddl, statement.objtype!, statement),
  CompositeTypeStmt: onlyCreates,
  CreateCastStmt: checksItself,
  CreatedbStmt: onlyCreates,
  CreateDomainStmt: onlyCreates,
  CreateEnumStmt: onlyCreates,
  CreateExtensionStmt(_ddl, { extname }) {
    if (extname === FILE_WRAPPER) throw denied(`permission denied to create extension "${extname}"`);
  },
  CreateForeignTableStmt: (ddl, { base }) => mayUseSources(ddl, base!),
  CreateFunctionStmt: onlyCreates,
  CreatePolicyStmt: (ddl, { table }) => mustOwnRelation(ddl, table),
  CreateRangeStmt: onlyCreates,
  CreateRoleStmt: checksItself,
  CreateSchemaStmt: onlyCreates,
  CreateSeqStmt: (ddl, { options }) => mustOwnSequenceTarget(ddl, options),
  CreateStatsStmt: (ddl, { relations }) => mustOwnRelation(ddl, fieldsOf(relations![0], "RangeVar")),
  CreateStmt: mayUseSources,
  CreateTableAsStmt: onlyCreates,
  CreateTrigStmt(ddl, { relation, funcname, replace }) {
    if (replace) mustOwnRelation(ddl, relation);
    mustHave(ddl, relation!, "trigger");
    const fn = ifFound(() => requireFunction(ddl, { objname: funcname }));
    if (isSecurable(fn)) ddl.authority.require(fn, "execute");
  },
  DefineStmt: onlyCreates,
  DropdbStmt: (ddl, { dbname }) => mustOwn(ddl, () => requireDatabase(ddl, dbname!)),
  DropOwnedStmt: checksItself,
  DropRoleStmt: checksItself,
  DropStmt(ddl, { objects = [], removeType }) {
    if (removeType === "OBJECT_STATISTIC_EXT") return;
    for (const name of objects) {
      const object = ifFound(() => objectNamed(ddl, removeType!, name));
      const schema = object && !PARTS_OF_TABLES.has(removeType!) ? ddl.catalog.get(object.parent) : undefined;
      if (schema?.kind !== "schema" || !ddl.authority.owns(schema)) mustOwn(ddl, () => object);
    }
  },
  GrantRoleStmt: checksItself,
  GrantStmt: checksItself,
  IndexStmt: (ddl, { relation }) => mustOwnRelation(ddl, relation),
  LockStmt(ddl, { relations, mode }) {
    const privileges: Privilege[] = ["maintain", "update", "delete", "truncate"];
    if (mode! <= ROW_EXCLUSIVE) privileges.push("insert");
    if (mode === ACCESS_SHARE) privileges.push("select");
    for (const name of listOf(relations, "RangeVar")) mustHave(ddl, name, ...privileges);
  },
  ReassignOwnedStmt: checksItself,
  RefreshMatViewStmt: (ddl, { relation }) => mustHave(ddl, relation!, "maintain"),
  ReindexStmt(ddl, { kind, relation, name }) {
    if (relation) return mustHave(ddl, relation, "maintain");
    mustOwn(ddl, () =>
      ddl.catalog.get(kind === "REINDEX_OBJECT_SCHEMA" ? requireSchema(ddl, name!) : ddl.session.databaseOid),
    );
  },
  RenameStmt(ddl, { renameType, relation, subname, object = { String: { sval: subname } } }) {
    mustOwnTarget(ddl, renameType!, { relation, object });
  },
  SelectStmt: onlyCreates,
  TruncateStmt: checksItself,
  // It changes nothing, since storage tidies itself.
  VacuumStmt: checksItself,
  ViewStmt: onlyCreates,
};

export function authorizeDdl(ddl: Ddl, node: Node): void {
  if (ddl.authority.superuser) return;
  const check = CHECKS[kindOf(node)] as ((ddl: Ddl, statement: unknown) => void) | undefined;
  if (!check) throw denied("must be superuser to run this statement");
  check(ddl, Object.values(node)[0]);
}

/** These run code that a table's owner wrote, which must not get the privileges of whoever maintains the table. */
export function ownerToActAs(ddl: Ddl, node: Node): number | undefined {
  const name = (
    fieldsOf(node, "IndexStmt") ??
    fieldsOf(node, "ReindexStmt") ??
    fieldsOf(node, "RefreshMatViewStmt")
  )?.relation;
  const relation = name && ifFound(() => relationNamed(ddl, name));
  const table = relation?.kind === "index" ? ddl.table(relation.table) : relation;
  return table?.kind === "table" && table.owner !== ddl.userOid ? table.owner : undefined;
}

/** Nor may the maintainer's search path decide what that code calls. */
export const MAINTENANCE_SETTINGS = [["search_path", "pg_catalog, pg_temp"]] as const;
