// Checks a query's requirements against the role that runs it.
import type { Query } from "../../planner/plan/query.js";
import { isSecurable } from "../../sql/access/acl.js";
import { denied, deniedOn, type Authority } from "../../sql/access/authority.js";
import type { Requirement } from "../../sql/access/definitions.js";
import { isBoundByPolicies, type Viewer } from "../../sql/access/policies.js";
import { schemaNamed } from "../../sql/catalog/schemas.js";
import { systemTables } from "../../sql/catalog/system-table.js";
import { SqlError } from "../../sql/core/errors.js";
import type { ExecutionSession } from "../session.js";

/** `spandrel.shards` shows keys of every table. */
const SUPERUSER_TABLES = new Set(["pg_authid", "pg_shadow", "pg_statistic", "shards"]);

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
