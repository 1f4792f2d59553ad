// Tables filled by a query: CREATE TABLE AS, SELECT INTO and materialized views.
import type { CreateTableAsStmt, RefreshMatViewStmt, SelectStmt } from "@pgsql/types";
import { namesOf } from "../../../planner/parser/nodes.js";
import type { Query } from "../../../planner/plan/query.js";
import { resolveStatement } from "../../../planner/resolver/statement.js";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { indexesOf } from "../../../sql/catalog/tables.js";
import { qualifiedName } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { MAINTENANCE_SETTINGS } from "../../access/ddl/statements.js";
import { planQuery } from "../../program.js";
import type { Ddl } from "../context.js";
import { requireKind, requireRelation } from "../lookup.js";
import { firstRowText, writeRows } from "../rows.js";
import { resolveStoredQuery, resultColumns, storeQuery, usesTemporaryObjects } from "../stored-queries.js";
import { appendColumns } from "./columns.js";
import { createBareTable } from "./create.js";
import { emptyTable, rebuildIndexes } from "./rewrite.js";

/** The query reads the statement's own snapshot, as any SELECT would. */
function* fill(ddl: Ddl, tableOid: number, query: Query): Task<number> {
  yield* ddl.flush();
  const program = yield* planQuery(query, ddl.statement);
  return yield* writeRows(ddl.statement, program, ddl.table(tableOid).layout, ddl.parameters?.values);
}

export function* createTableAs(
  ddl: Ddl,
  { query: node, into, objtype, if_not_exists }: CreateTableAsStmt,
): Task<string> {
  const target = into!.rel!;
  if (!("SelectStmt" in node!)) throw unsupported("CREATE TABLE AS EXECUTE");
  const definition = objtype === "OBJECT_MATVIEW" ? storeQuery(ddl, node, target.location!) : undefined;
  if (definition && (target.relpersistence !== "p" || usesTemporaryObjects(ddl, definition.stored)))
    throw new SqlError(
      SqlState.featureNotSupported,
      "materialized views must not be unlogged, or use temporary tables or views",
    );
  const query = definition?.query ?? resolveStatement(node, ddl.scope, ddl.parameters?.types ?? null);
  const tagWithoutRows = definition ? "CREATE MATERIALIZED VIEW" : "CREATE TABLE AS";
  const table = yield* createBareTable(ddl, target, into!, if_not_exists);
  if (!table) return tagWithoutRows;
  appendColumns(ddl, table.oid, resultColumns(query, namesOf(into!.colNames)));
  if (definition)
    ddl.updateTable(table.oid, () => ({
      materialized: { ...definition.stored, populated: !into!.skipData },
    }));
  if (into!.skipData) return tagWithoutRows;
  return `SELECT ${yield* fill(ddl, table.oid, definition ? resolveStoredQuery(ddl, definition.stored) : query)}`;
}

/** In a set operation, INTO is written in the leftmost SELECT. */
export const intoClauseOf = (select: SelectStmt): SelectStmt["intoClause"] =>
  select.larg ? intoClauseOf(select.larg) : select.intoClause;

const withoutInto = (select: SelectStmt): SelectStmt =>
  select.larg ? { ...select, larg: withoutInto(select.larg) } : { ...select, intoClause: undefined };

export function selectInto(ddl: Ddl, select: SelectStmt): Task<string> {
  return createTableAs(ddl, { query: { SelectStmt: withoutInto(select) }, into: intoClauseOf(select) });
}

function checkConcurrentRefresh(ddl: Ddl, view: TableDefinition, skipData: boolean | undefined): void {
  if (!view.materialized!.populated)
    throw new SqlError(
      SqlState.featureNotSupported,
      "CONCURRENTLY cannot be used when the materialized view is not populated",
    );
  if (skipData)
    throw new SqlError(SqlState.syntaxError, "CONCURRENTLY and WITH NO DATA options cannot be used together");
  const identifiesRows = indexesOf(ddl.catalog, view).some(
    ({ unique, predicateSql, keys }) =>
      unique && !predicateSql && keys.every(({ source }) => "columnId" in source),
  );
  if (identifiesRows) return;
  throw new SqlError(
    SqlState.objectNotInPrerequisiteState,
    `cannot refresh materialized view "${view.name}" concurrently`,
    {
      hint: "Create a unique index with no WHERE clause on one or more columns of the materialized view.",
    },
  );
}

/** CONCURRENTLY matches old rows with new ones in PostgreSQL, which therefore has another error for equal rows. */
function* refuseEqualRows(ddl: Ddl, view: TableDefinition): Task {
  const rows = `SELECT ROW(v.*)::text FROM ${qualifiedName(ddl.catalog, view)} v WHERE ROW(v.*) IS NOT NULL`;
  const repeated = yield* firstRowText(ddl, `${rows} GROUP BY 1 HAVING count(*) > 1`);
  if (!repeated) return;
  const message = `new data for materialized view "${view.name}" contains duplicate rows without any null columns`;
  throw new SqlError(SqlState.cardinalityViolation, message, { detail: `Row: ${repeated[0]}` });
}

function* refill(ddl: Ddl, view: TableDefinition, concurrent: boolean | undefined): Task {
  yield* fill(ddl, view.oid, resolveStoredQuery(ddl, view.materialized!));
  if (concurrent) yield* refuseEqualRows(ddl, view);
  yield* rebuildIndexes(ddl, view.oid);
}

/** Readers go on seeing the old rows until it commits, with or without CONCURRENTLY. */
export function* refreshMaterializedView(
  ddl: Ddl,
  { relation, concurrent, skipData }: RefreshMatViewStmt,
): Task<string> {
  const view = requireKind(requireRelation(ddl, relation!), "OBJECT_MATVIEW") as TableDefinition;
  yield* ddl.lock(view.oid);
  if (concurrent) checkConcurrentRefresh(ddl, view, skipData);
  yield* emptyTable(ddl, view.oid);
  ddl.updateTable(view.oid, () => ({ materialized: { ...view.materialized!, populated: !skipData } }));
  if (!skipData) yield* ddl.session.withSettings(MAINTENANCE_SETTINGS, refill(ddl, view, concurrent));
  return "REFRESH MATERIALIZED VIEW";
}
