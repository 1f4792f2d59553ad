// Stored SQL reaches a composite's fields by name, wherever the value comes from, and no list of dependencies
// says which fields. So after a type has changed, all that is built on it is resolved again.
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { describeObject } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Ddl } from "../context.js";
import { dependentsIn } from "../drop/cascade.js";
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

export function verifyDependents(ddl: Ddl, ownerOid: number): void {
  const dependents = dependentsIn(ddl.catalog);
  const reached = new Set([ownerOid]);
  for (const oid of reached) {
    for (const { object } of dependents.get(oid) ?? []) {
      if (reached.has(object.oid)) continue;
      reached.add(object.oid);
      if (stillResolves(ddl, object)) continue;
      const [owner, dependent] = [ddl.catalog.get(ownerOid)!, object].map((each) =>
        describeObject(ddl.scope, each),
      );
      throw new SqlError(
        SqlState.dependentObjectsStillExist,
        `cannot change ${owner} in this way because ${dependent} depends on it`,
      );
    }
  }
}
