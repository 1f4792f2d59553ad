// Checks a query's requirements against the role that runs it.
import { isDeepStrictEqual } from "node:util";
import type { Query } from "../../planner/plan/query.js";
import { isSecurable } from "../../sql/access/acl.js";
import { type Authority, authorityOf, denied, deniedOn } from "../../sql/access/authority.js";
import type { Requirement } from "../../sql/access/definitions.js";
import { isBoundByPolicies, policiesFor, type Viewer } from "../../sql/access/policies.js";
import type { CatalogObject } from "../../sql/catalog/definitions.js";
import { schemaNamed } from "../../sql/catalog/schemas.js";
import { systemTables } from "../../sql/catalog/system-table.js";
import { kindName } from "../../sql/catalog/visibility.js";
import { SqlError } from "../../sql/core/errors.js";
import type { ExecutionSession } from "../session.js";

const SUPERUSER_TABLES = new Set(["pg_authid", "pg_shadow", "pg_statistic"]);

export function mayReadSystemTable(authority: Authority, oid: number): boolean {
  return (
    authority.superuser ||
    ![...systemTables()].some((table) => table.oid === oid && SUPERUSER_TABLES.has(table.name))
  );
}

function check({ oid, role, isNamed, privilege, columnIds }: Requirement, session: ExecutionSession): void {
  const authority = role === undefined ? session.authority : session.authority.as(role);
  // A read in the past may reach an object that has been dropped since.
  const object = authority.catalog.get(oid) ?? session.catalog.get(oid);
  if (!isSecurable(object)) {
    if (mayReadSystemTable(authority, oid)) return;
    throw denied(
      `permission denied for table ${[...systemTables()].find((table) => table.oid === oid)!.name}`,
    );
  }
  if (isNamed) authority.requireSchema(object.parent);
  const columns = columnIds.length > 0 ? columnIds : (["any"] as const);
  if (!columns.every((column) => authority.has(object, privilege, column))) throw deniedOn(object);
  if (authority.superuser || authority.catalog === session.catalog) return;

  // What was deleted, dropped or put under a policy before the role got its privilege was never meant for it.
  const earlier = session.catalog.get(oid);
  if (!isSecurable(earlier)) return;
  const then = authorityOf(session.catalog, authority.databaseOid, authority.oid);
  if (!columns.every((column) => then.has(earlier, privilege, column)))
    throw denied(`permission denied for ${kindName(earlier)} ${earlier.name} as of the read timestamp`);
  requireSamePolicies(authority, earlier, authority);
}

/** A plan has the policies that bound `planner` on the table as it was. It may not serve a role that others bind today. */
export function requireSamePolicies(
  planner: Authority,
  earlier: CatalogObject | undefined,
  today: Authority,
): void {
  const table = earlier && today.catalog.get(earlier.oid);
  if (earlier?.kind !== "table" || table?.kind !== "table" || !isBoundByPolicies(today, table)) return;
  const applied = isBoundByPolicies(planner, earlier) && policiesFor(planner, earlier, "select");
  if (!isDeepStrictEqual(applied, policiesFor(today, table, "select")))
    throw denied(
      `the row-level security policies of table "${table.name}" have changed since the read timestamp`,
    );
}

/** An Authority is immutable, so what it has passed once it always passes. */
const lastPassed = new WeakMap<Query["requirements"], Authority>();

/** Whether the query has the policies of the session's user in it. Whoever keeps plans must ask. */
export function servesViewer({ viewer }: Query, session: Viewer): boolean {
  return (
    viewer === undefined ||
    (viewer?.authority.oid === session.authority.oid &&
      viewer.acceptsRowSecurity === session.acceptsRowSecurity)
  );
}

export function checkRequirements(query: Query, session: ExecutionSession): void {
  if (!servesViewer(query, session)) throw new Error("the query was planned for another user's policies");
  const { requirements } = query;
  if (requirements.length === 0 || lastPassed.get(requirements) === session.authority) return;
  for (const requirement of requirements) check(requirement, session);
  lastPassed.set(requirements, session.authority);
}

/** The detail of a constraint's violation quotes the row, which the user may have no right to read. */
export function withoutUnreadableRow(error: unknown, session: ExecutionSession): unknown {
  if (!(error instanceof SqlError) || !error.code.startsWith("23") || error.fields.table === undefined)
    return error;
  const { catalog, databaseOid, processId, authority } = session;
  const schema = schemaNamed(catalog, databaseOid, error.fields.schema ?? "", processId);
  const table = catalog.find("relation", schema ?? 0, error.fields.table);
  if (
    table?.kind === "table" &&
    (isBoundByPolicies(authority, table) ||
      !table.columns.every(({ id }) => authority.has(table, "select", id)))
  )
    error.fields.detail = undefined;
  return error;
}
