// Stored SQL reaches a composite's fields by name, wherever the value comes from, and no list of dependencies
// says which fields. So after a type has changed, all that is built on it is resolved again.
import { plain } from "../../../planner/resolver/build.js";
import { coerce } from "../../../planner/resolver/typing/coerce.js";
import { dependencyClosure } from "../../../sql/catalog/cross-references.js";
import { type CatalogObject, type CheckConstraint } from "../../../sql/catalog/definitions.js";
import { describeObject } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { isFromBundle } from "../../../sql/protobuf/types.js";
import type { Task } from "../../../sql/tasks/task.js";
import { unknown } from "../../../sql/types/pseudo.js";
import type { Ddl } from "../context.js";
import { dropObjects } from "../drop/cascade.js";
import { resolveSql, subjectIn } from "../expressions.js";
import { resolveDefinition, storedQueryOf } from "../stored-queries.js";
import { typesWithin } from "../tables/columns.js";
import { mapStoredSql } from "../text/stored-sql.js";

/** What goes wrong with it now, if anything. */
function faultOf(ddl: Ddl, object: CatalogObject): SqlError | "has other columns" | undefined {
  try {
    mapStoredSql(object, (sql, form, target) => {
      if (form === "statements") return sql;
      const { expr, scope } = resolveSql(ddl, sql, subjectIn(ddl.catalog, object, form));
      // A message's literal names its fields, and is not read until it has a type.
      if (target && expr.type === unknown && typesWithin(target).some(isFromBundle))
        coerce(expr, plain(target), "assignment", scope);
      return sql;
    });
    const query = storedQueryOf(object);
    if (!query || !("columns" in object)) return undefined;
    const { results } = resolveDefinition(ddl, query);
    const fits = object.columns.every(
      ({ type }, position) => results![position]?.column.type.oid === type.oid,
    );
    return fits ? undefined : "has other columns";
  } catch (error) {
    if (error instanceof SqlError) return error;
    throw error;
  }
}

function withChecks(object: CatalogObject, keep: (check: CheckConstraint) => boolean): CatalogObject {
  if (object.kind === "table") return { ...object, checks: object.checks.filter(keep) };
  if (object.kind !== "type" || object.shape.kind !== "domain") return object;
  return { ...object, shape: { ...object.shape, checks: object.shape.checks.filter(keep) } };
}

/** For CASCADE: drops a view or an index that no longer resolves, or such checks of a table or a domain. */
function* dropBroken(ddl: Ddl, object: CatalogObject): Task {
  if (object.kind === "index" || storedQueryOf(object)) return yield* dropObjects(ddl, [object], true);
  yield* ddl.lock(object.oid);
  ddl.put(
    withChecks(
      object,
      (check) =>
        !faultOf(
          ddl,
          withChecks(object, (other) => other === check),
        ),
    ),
  );
}

export function* verifyDependents(ddl: Ddl, ownerOid: number, hasGrown: boolean, cascade: boolean): Task {
  const [, ...dependents] = dependencyClosure(ddl.catalog, [ownerOid], () => true);
  const faultAt = (oid: number): ReturnType<typeof faultOf> =>
    ddl.catalog.get(oid) && faultOf(ddl, ddl.catalog.get(oid)!);
  for (const oid of dependents) {
    if (cascade && faultAt(oid)) yield* dropBroken(ddl, ddl.catalog.get(oid)!);
    const fault = faultAt(oid);
    if (!fault) continue;
    // The field is still there, and a check cannot use its new type.
    if (fault instanceof SqlError && fault.code === SqlState.undefinedFunction)
      throw new SqlError(fault.code, fault.message);
    const [owner, broken] = [ownerOid, oid].map((each) => describeObject(ddl.scope, ddl.catalog.get(each)!));
    // PostgreSQL can add a field under any query, whereas here a literal array of the type would be one value short.
    if (hasGrown) throw unsupported(`adding a field to ${owner}, whose fields ${broken} lists,`);
    throw new SqlError(
      SqlState.dependentObjectsStillExist,
      `cannot change ${owner} in this way because ${broken} depends on it`,
    );
  }
}
