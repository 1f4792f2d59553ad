// What constraints and triggers share.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { Deferral } from "../../sql/catalog/triggers.js";
import type { Task } from "../../sql/tasks/task.js";
import type { StatementContext } from "../session.js";

/** Keeps what `compile` makes of a catalog object for as long as that version of the catalog is in use. */
export function perCatalog<T>(
  compile: (context: StatementContext, oid: number) => T,
): (context: StatementContext, oid: number) => T {
  const compiled = new WeakMap<Catalog, Map<number, T>>();
  return (context, oid) => {
    const { catalog } = context.session;
    let byOid = compiled.get(catalog);
    if (!byOid) compiled.set(catalog, (byOid = new Map()));
    let found = byOid.get(oid);
    if (!found) byOid.set(oid, (found = compile(context, oid)));
    return found;
  };
}

function* nextCommandOf(
  { session, environment, access }: StatementContext,
  latest: boolean,
): Task<StatementContext> {
  return { session, environment: { ...environment }, access: yield* access.nextCommand(latest) };
}

/** Sees all that this transaction has written and that others have committed. */
export const withLatestData = (context: StatementContext): Task<StatementContext> =>
  nextCommandOf(context, true);

/**
 * A check has found a row in the latest data. If `isFound` does not find it in the statement's own snapshot, acting
 * on it could contradict what the transaction has read, so the statement runs again or fails with 40001.
 */
export function* confirmInSnapshot(
  context: StatementContext,
  isFound: (context: StatementContext) => Task<boolean>,
): Task {
  const snapshot = yield* nextCommandOf(context, false);
  if (!(yield* isFound(snapshot))) yield* context.access.meetNewerRow();
}

export function isDeferred(
  { session }: StatementContext,
  constraintOid: number,
  deferral: Deferral | undefined,
): boolean {
  return (
    deferral?.deferrable === true &&
    (session.deferred.isDeferred(constraintOid) ?? deferral.initiallyDeferred)
  );
}

export function isReplica({ session }: StatementContext): boolean {
  return session.getSetting("session_replication_role") === "replica";
}
