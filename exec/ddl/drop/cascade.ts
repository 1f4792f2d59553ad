// Drops objects together with whatever depends on them, or refuses to.
import { constraintsOf } from "../../../sql/catalog/constraints.js";
import { dependencyClosure, dependentsOf, holderOf } from "../../../sql/catalog/cross-references.js";
import type { CatalogObject, IndexDefinition } from "../../../sql/catalog/definitions.js";
import { declaredDependencies, type Part } from "../../../sql/catalog/dependencies.js";
import type { Triggered } from "../../../sql/catalog/triggers.js";
import { describeObject } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { policiesOf, replacePolicy } from "../../access/policies.js";
import type { Ddl } from "../context.js";
import { forgetPartition } from "../partitions/attach.js";
import { refuseIfChecksArePending } from "../tables/alter.js";
import { updateColumn } from "../tables/columns.js";
import { dropConstraint } from "../tables/constraints.js";
import { refuseKeyChangeIfInterleaved } from "../tables/interleave.js";
import { referencedTables, reviewReference } from "../tables/references.js";
import { removeIndex, rewriteTable } from "../tables/rewrite.js";
import { updateTrigger } from "../triggers.js";
import { dropTypePart } from "../types/composites.js";
import { dropColumn } from "./column.js";

/**
 * Another transaction may have committed a dependent that this one's catalog does not show. Locking it
 * makes the statement run again with a catalog that does. The caller has locked `oids`, so no more can come.
 */
export function* lockDependents(ddl: Ddl, oids: ReadonlySet<number>): Task {
  const latest = ddl.session.engine.catalog;
  for (const { after: object } of latest.differencesFrom(ddl.session.catalog)) {
    if (
      object &&
      declaredDependencies(latest, object).some(({ on }) =>
        oids.has(holderOf(ddl.session.catalog, on)?.oid ?? on),
      )
    )
      yield* ddl.session.transaction.lockObject(object.oid, "accessShare");
  }
}

export function describePart(ddl: Ddl, object: CatalogObject, part: Part | undefined): string {
  const whole = describeObject(ddl.scope, object);
  if (!part) return whole;
  if (part.kind === "trigger")
    return `trigger ${(object as Triggered).triggers!.find(({ oid }) => oid === part.oid)!.name} on ${whole}`;
  if (part.kind === "policy")
    return `policy ${policiesOf(ddl.table(object.oid)).find(({ oid }) => oid === part.oid)!.name} on ${whole}`;
  const shape = object.kind === "type" ? object.shape : undefined;
  if (part.kind === "constraint") {
    const all =
      object.kind === "table"
        ? constraintsOf(ddl.catalog, object)
        : shape?.kind === "domain"
          ? shape.checks
          : [];
    return `constraint ${all.find(({ oid }) => oid === part.oid)?.name} on ${whole}`;
  }
  const column =
    shape?.kind === "composite"
      ? shape.fields[part.columnId - 1]
      : "columns" in object && object.columns.find(({ id }) => id === part.columnId);
  return `${part.kind === "default" ? "default value for " : ""}column ${column && column.name} of ${whole}`;
}

export function constraintBehind(ddl: Ddl, object: CatalogObject): string | undefined {
  if (object.kind !== "index" || !object.constraintOid) return undefined;
  return describePart(ddl, ddl.table(object.table), { kind: "constraint", oid: object.constraintOid });
}

/** `needs` pairs the description of each dependent with that of what it needs. */
export function announceOrRefuse(
  ddl: Ddl,
  dropped: string | undefined,
  needs: ReadonlyMap<string, string>,
  cascade: boolean,
): void {
  if (needs.size === 0) return;
  if (!cascade) {
    const subject = dropped
      ? `${dropped} because other objects depend on it`
      : "desired object(s) because other objects depend on them";
    throw new SqlError(SqlState.dependentObjectsStillExist, `cannot drop ${subject}`, {
      detail: [...needs].map(([dependent, needed]) => `${dependent} depends on ${needed}`).join("\n"),
      hint: "Use DROP ... CASCADE to drop the dependent objects too.",
    });
  }
  const lines = [...needs.keys()].map((dependent) => `drop cascades to ${dependent}`);
  if (lines.length === 1) ddl.notice(lines[0]);
  else ddl.notice(`drop cascades to ${lines.length} other objects`, lines.join("\n"));
}

/** With `quietly`, it cascades without a notice. */
export function* dropObjects(
  ddl: Ddl,
  objects: readonly CatalogObject[],
  cascade: boolean | "quietly",
): Task {
  const roots = objects.map(({ oid }) => oid).filter((oid) => ddl.catalog.get(oid));
  if (roots.length === 0) return;
  const doomed = dependencyClosure(ddl.catalog, roots, ({ part }) => !part);
  const asked = dependencyClosure(ddl.catalog, roots, ({ automatic }) => automatic === true);
  const edges = [...doomed].flatMap((oid) => dependentsOf(ddl.catalog, oid));
  const parts = edges.filter(({ object }) => !doomed.has(object.oid));
  if (cascade !== "quietly") {
    const followers = new Set(edges.filter(({ automatic }) => automatic).map(({ object }) => object.oid));
    const wholes = edges.filter(
      ({ object, part }) => !part && !asked.has(object.oid) && !followers.has(object.oid),
    );
    const needs = [...wholes, ...parts].map(
      ({ object, part, on }) =>
        [describePart(ddl, object, part), describeObject(ddl.scope, ddl.catalog.get(on)!)] as const,
    );
    announceOrRefuse(
      ddl,
      roots.length === 1
        ? (constraintBehind(ddl, objects[0]) ?? describeObject(ddl.scope, objects[0]))
        : undefined,
      new Map(needs),
      cascade,
    );
  }
  for (const oid of doomed) {
    yield* ddl.lock(oid);
    const object = ddl.catalog.get(oid);
    if (object?.kind === "table") refuseIfChecksArePending(ddl, object, "DROP TABLE");
  }
  yield* lockDependents(ddl, doomed);
  for (const { object, part } of parts.toReversed()) yield* dropPart(ddl, object.oid, part!);
  yield* removeAll(ddl, doomed);
}

/** An earlier step may have dropped it already. */
function* dropPart(ddl: Ddl, oid: number, part: Part): Task {
  const object = ddl.catalog.get(oid);
  if (!object) return;
  yield* ddl.lock(oid);
  if (part.kind === "trigger") updateTrigger(ddl, oid, part.oid);
  else if (part.kind === "policy") replacePolicy(ddl, oid, part.oid);
  else if (object.kind === "type") yield* dropTypePart(ddl, object, part);
  else if (part.kind === "constraint") {
    const constraint = constraintsOf(ddl.catalog, ddl.table(oid)).find(
      (candidate) => candidate.oid === part.oid,
    );
    if (constraint) yield* dropConstraint(ddl, oid, constraint, true);
  } else if (part.kind === "default")
    updateColumn(ddl, oid, part.columnId, {
      defaultSql: undefined,
      dependencies: undefined,
      identity: undefined,
    });
  else if (ddl.table(oid).columns.some(({ id }) => id === part.columnId))
    yield* dropColumn(ddl, oid, part.columnId, "quietly");
}

function* removeAll(ddl: Ddl, oids: ReadonlySet<number>): Task {
  const objects = [...oids].flatMap((oid) => ddl.catalog.get(oid) ?? []);
  const indexes = objects.filter((object) => object.kind === "index").filter(({ table }) => !oids.has(table));
  for (const index of indexes) yield* detachIndex(ddl, index);
  for (const { oid } of objects) ddl.remove(oid);
  for (const table of objects.filter((object) => object.kind === "table")) {
    forgetPartition(ddl, table);
    for (const parent of referencedTables(table)) reviewReference(ddl, parent, table.oid);
  }
}

/** Without its primary key, a table's rows are stored under a hidden one. */
function* detachIndex(ddl: Ddl, index: IndexDefinition): Task {
  yield* ddl.lock(index.table);
  if (index.constraint !== "primaryKey" || index.secondary) return removeIndex(ddl, index);
  refuseKeyChangeIfInterleaved(ddl, ddl.table(index.table));
  yield* rewriteTable(ddl, index.table, { keys: null, alongside: () => removeIndex(ddl, index) });
}
