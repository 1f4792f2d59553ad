// The CONCURRENTLY forms: each puts an index in its first phase, and sees it through.
// Also the ways to go on with an online change after a crash.
import type { Catalog } from "../../../sql/catalog/catalog.js";
import type { IndexDefinition } from "../../../sql/catalog/definitions.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { chooseRelationName } from "../naming.js";
import { runCommands } from "../tables/alter.js";
import { putIndex, withNewLayout } from "../tables/rewrite.js";
import { finishTransition } from "./phases.js";
import { survivingCrash } from "./validation.js";

function commandOf({ transition }: IndexDefinition): string {
  if (transition!.replaces !== undefined) return "REINDEX CONCURRENTLY";
  return transition!.phase === "dropping" ? "DROP INDEX CONCURRENTLY" : "CREATE INDEX CONCURRENTLY";
}

function* begin(ddl: Ddl, index: IndexDefinition): Task {
  putIndex(ddl, index);
  yield* ddl.publish();
  yield* finishTransition(ddl, index, commandOf(index), { isFresh: true });
}

export function* createIndexOnline(ddl: Ddl, index: IndexDefinition): Task {
  yield* begin(ddl, { ...(yield* withNewLayout(ddl, index)), transition: { phase: "loading" } });
}

/** The new rows belong to a plain index of their own until they are complete. */
export function* reindexOnline(ddl: Ddl, index: IndexDefinition): Task {
  if (index.transition ?? ddl.table(index.table).partitioning) return;
  yield* ddl.lock(index.oid);
  yield* begin(ddl, {
    ...(yield* withNewLayout(ddl, index)),
    oid: yield* ddl.newId(),
    name: chooseRelationName(ddl, index, [], "ccnew"),
    unique: index.unique && !index.deferral,
    constraint: undefined,
    constraintOid: undefined,
    deferral: undefined,
    exclusionOperators: undefined,
    partitionOf: undefined,
    transition: { phase: "loading", replaces: index.oid },
  });
}

/** Nothing may depend on the index. */
export function* dropIndexOnline(ddl: Ddl, index: IndexDefinition): Task {
  yield* ddl.lock(index.table);
  yield* ddl.lock(index.oid);
  yield* begin(ddl, { ...index, transition: { phase: "dropping" } });
}

export function unfinishedIndexes(catalog: Catalog): IndexDefinition[] {
  return [...catalog.objects()].flatMap((object) =>
    object.kind === "index" && object.transition ? object : [],
  );
}

/** Goes on with a change that an earlier run of the server began, unless someone has seen to the index since. */
export function* resumeTransition(ddl: Ddl, oid: number, isToBeKept: (error: unknown) => boolean): Task {
  const index = ddl.catalog.get(oid);
  if (index?.kind !== "index" || !index.transition) return;
  for (const locked of [index.table, oid, index.transition.replaces ?? oid]) yield* ddl.lock(locked);
  const finishing = finishTransition(ddl, index, commandOf(index), { isFresh: false, isToBeKept });
  yield* ddl.session.maintainAs(ddl.table(index.table).owner, finishing);
}

/** Likewise, for VALIDATE CONSTRAINT. */
export function* resumeValidation(ddl: Ddl, tableOid: number, isToBeKept: (error: unknown) => boolean): Task {
  yield* ddl.lock(tableOid);
  const table = ddl.session.catalog.get(tableOid);
  if (table?.kind !== "table" || table.validating === undefined) return;
  const name = table.validating;
  const running = runCommands(ddl, table, [{ subtype: "AT_ValidateConstraint", name }], true);
  yield* ddl.session.maintainAs(table.owner, survivingCrash(ddl, tableOid, name, running, isToBeKept));
  yield* ddl.flush();
}
