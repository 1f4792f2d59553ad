// Tables, views, indexes and sequences by name.
import type { RangeVar } from "@pgsql/types";
import type { Relation } from "../../../sql/catalog/definitions.js";
import { isBuiltInSchema, schemaNameOf } from "../../../sql/catalog/schemas.js";
import { systemTableNamed, type SystemTable } from "../../../sql/catalog/system-table.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { SpannerRangeVar } from "../../parser/spanner-nodes.js";
import type { ResolveContext } from "../../resolve-context.js";
import { sameName } from "../googlesql/structs.js";
import { checkDatabaseName, findSchema } from "./schemas.js";

export const isSystemTable = (relation: Relation | SystemTable): relation is SystemTable =>
  "rows" in relation;

export function findRelationOrSystemTable(
  name: SpannerRangeVar,
  context: ResolveContext,
): Relation | SystemTable | undefined {
  const { catalogname, schemaname, relname = "", location } = name;
  if (catalogname) checkDatabaseName([catalogname, schemaname!, relname], context, location);
  for (const schema of schemaname ? [findSchema(schemaname, context)] : context.searchPath) {
    if (schema === undefined) continue;
    const found = isBuiltInSchema(schema)
      ? systemTableNamed(schemaNameOf(context.catalog, schema)!, relname)
      : context.catalog.find("relation", schema, relname);
    if (found) return found;
  }
  return name.caseless ? findInAnyCase(name, context) : undefined;
}

/** What PostgreSQL's dialect has named with capitals. */
function findInAnyCase(name: SpannerRangeVar, context: ResolveContext): Relation | undefined {
  const { catalog, databaseOid, searchPath } = context;
  const schemas = name.schemaname
    ? catalog
        .list("schema", databaseOid)
        .filter((schema) => sameName(schema.name, name.schemaname!))
        .map(({ oid }) => oid)
    : searchPath;
  const relations = schemas.flatMap((schema) => catalog.list("relation", schema));
  const found = relations.find((relation) => sameName(relation.name, name.relname!));
  if (!found) return undefined;
  const schemaname = name.schemaname && schemaNameOf(catalog, found.parent);
  context.respell?.(name, { RangeVar: { ...name, schemaname, relname: found.name } });
  return found;
}

/** For a statement that changes the relation, and so may not name a system table. */
export function findRelation(name: RangeVar, context: ResolveContext): Relation | undefined {
  const relation = findRelationOrSystemTable(name, context);
  if (relation && isSystemTable(relation)) {
    throw new SqlError(
      SqlState.insufficientPrivilege,
      `permission denied: "${relation.name}" is a system catalog`,
    );
  }
  return relation;
}

export function requireRelation(name: RangeVar, context: ResolveContext): Relation {
  const relation = findRelation(name, context);
  if (!relation) throw undefinedRelation(name);
  return relation;
}

export function undefinedRelation({ schemaname, relname, location }: RangeVar): SqlError {
  const name = schemaname ? `${schemaname}.${relname}` : relname;
  return new SqlError(SqlState.undefinedTable, `relation "${name}" does not exist`, { location });
}
