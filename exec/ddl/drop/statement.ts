// DROP, for all that is within a database.
import type { DropStmt } from "@pgsql/types";
import { itemsOf, namesOf } from "../../../planner/parser/nodes.js";
import { dependentsOf } from "../../../sql/catalog/cross-references.js";
import type { CatalogObject, IndexDefinition } from "../../../sql/catalog/definitions.js";
import { takesEntries } from "../../../sql/catalog/tables.js";
import { describeObject } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { replacePolicy, requirePolicyNamed } from "../../access/policies.js";
import type { Ddl } from "../context.js";
import { refuseInTransactionBlock } from "../databases.js";
import { dropColumnsOfExtension } from "../extensions.js";
import { ifExists, objectTypeName, requireObject } from "../lookup.js";
import { dropIndexOnline } from "../online/statements.js";
import { isIdentitySequence } from "../sequences.js";
import { requireTriggerNamed, updateTrigger } from "../triggers.js";
import { constraintBehind, describePart, dropObjects } from "./cascade.js";

/** What the object is an inseparable part of, if anything. */
function wholeOf(ddl: Ddl, object: CatalogObject): string | undefined {
  if (object.kind === "index" && object.partitionOf)
    return describeObject(ddl.scope, ddl.catalog.get(object.partitionOf)!);
  if (object.kind === "type" && object.bundle)
    return describeObject(ddl.scope, ddl.catalog.get(object.bundle)!);
  if (object.kind === "sequence" && isIdentitySequence(ddl, object))
    return describePart(ddl, ddl.table(object.ownedBy!.table), {
      kind: "column",
      columnId: object.ownedBy!.columnId,
    });
  return constraintBehind(ddl, object);
}

/** The plain way refuses an index that something depends on, and does for one whose rows nobody reads. */
function dropConcurrently(ddl: Ddl, index: IndexDefinition): Task {
  if (ddl.table(index.table).partitioning)
    throw unsupported("DROP INDEX CONCURRENTLY of a partitioned index");
  ddl.isOnline = true;
  const isInUse = index.secondary && takesEntries(index) && dependentsOf(ddl.catalog, index.oid).length === 0;
  return isInUse ? dropIndexOnline(ddl, index) : dropObjects(ddl, [index], false);
}

export function* drop(
  ddl: Ddl,
  { objects = [], removeType, behavior, missing_ok, concurrent }: DropStmt,
): Task<string> {
  if (concurrent) refuseInTransactionBlock(ddl, "DROP INDEX CONCURRENTLY");
  if (concurrent && objects.length > 1) throw unsupported("DROP INDEX CONCURRENTLY of several indexes");
  if (concurrent && behavior === "DROP_CASCADE") throw unsupported("DROP INDEX CONCURRENTLY with CASCADE");
  // CREATE STATISTICS keeps nothing.
  if (removeType === "OBJECT_STATISTIC_EXT") return "DROP STATISTICS";
  if (removeType === "OBJECT_TRIGGER") {
    const found = ifExists(ddl, missing_ok, () => requireTriggerNamed(ddl, namesOf(itemsOf(objects[0]))));
    if (found?.trigger.partitionOf)
      throw new SqlError(
        SqlState.dependentObjectsStillExist,
        `cannot drop trigger ${found.trigger.name} because the parent table's trigger requires it`,
      );
    if (found) updateTrigger(ddl, found.relationOid, found.trigger.oid);
    return "DROP TRIGGER";
  }
  if (removeType === "OBJECT_POLICY") {
    const found = ifExists(ddl, missing_ok, () => requirePolicyNamed(ddl, namesOf(itemsOf(objects[0]))));
    if (found) replacePolicy(ddl, found.table.oid, found.policy.oid);
    return "DROP POLICY";
  }
  const noun = objectTypeName(removeType!);
  const found = objects.flatMap(
    (name) => ifExists(ddl, missing_ok, () => requireObject(ddl, removeType!, name, noun)) ?? [],
  );
  for (const object of found) {
    const whole = wholeOf(ddl, object);
    if (!whole) continue;
    const message = `cannot drop ${describeObject(ddl.scope, object)} because ${whole} requires it`;
    throw new SqlError(SqlState.dependentObjectsStillExist, message, {
      hint: `You can drop ${whole} instead.`,
    });
  }
  const [first] = found;
  if (concurrent && first?.kind === "index") yield* dropConcurrently(ddl, first);
  else
    for (const object of found)
      if (object.kind === "extension")
        yield* dropColumnsOfExtension(ddl, object, behavior === "DROP_CASCADE");
  yield* dropObjects(ddl, found, behavior === "DROP_CASCADE");
  return `DROP ${noun.toUpperCase()}`;
}
