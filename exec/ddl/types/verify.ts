// Stored SQL reaches a composite's fields by name, wherever the value comes from, and no list of dependencies
// says which fields. So after a type has changed, all that is built on it is resolved again.
import { dependencyClosure } from "../../../sql/catalog/cross-references.js";
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { describeObject } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Ddl } from "../context.js";
import { resolveSql, subjectIn } from "../expressions.js";
import { resolveDefinition, storedQueryOf } from "../stored-queries.js";
import { mapStoredSql } from "../text/stored-sql.js";

function stillResolves(ddl: Ddl, object: CatalogObject): boolean {
  try {
    mapStoredSql(object, (sql, form) => {
      if (form !== "statements") resolveSql(ddl, sql, subjectIn(ddl.catalog, object, form));
      return sql;
    });
    const query = storedQueryOf(object);
    if (!query || !("columns" in object)) return true;
    const { results } = resolveDefinition(ddl, query);
    return object.columns.every(({ type }, position) => results![position]?.column.type.oid === type.oid);
  } catch (error) {
    if (error instanceof SqlError) return false;
    throw error;
  }
}

export function verifyDependents(ddl: Ddl, ownerOid: number, hasGrown: boolean): void {
  const [owner, ...dependents] = [...dependencyClosure(ddl.catalog, [ownerOid], () => true)].map((oid) =>
    ddl.catalog.get(oid)!,
  );
  const broken = dependents.find((object) => !stillResolves(ddl, object));
  if (!broken) return;
  const message = `cannot change ${describeObject(ddl.scope, owner)} in this way because ${describeObject(ddl.scope, broken)} depends on it`;
  // PostgreSQL can add a field under any query, whereas here it may shift the columns of one that uses `*`.
  throw new SqlError(hasGrown ? SqlState.featureNotSupported : SqlState.dependentObjectsStillExist, message);
}
