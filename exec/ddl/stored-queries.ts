// The queries of views and materialized views, on their way into the catalog and back.
import { isDeepStrictEqual } from "node:util";
import type { Node } from "@pgsql/types";
import { forEachNode } from "../../planner/parser/nodes.js";
import type { Query } from "../../planner/plan/query.js";
import type { ResolveContext } from "../../planner/resolve-context.js";
import {
  findRelationOrSystemTable,
  finishQuery,
  newScope,
  resolveStatement,
  resolveStoredQuery as resolveInScope,
} from "../../planner/resolver/index.js";
import { Catalog } from "../../sql/catalog/catalog.js";
import { objectsNeeding } from "../../sql/catalog/cross-references.js";
import type {
  CatalogObject,
  RelationBinding,
  RowTypeBinding,
  StoredQuery,
  TableDefinition,
} from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Ddl, Scoped } from "./context.js";
import { lockDependents } from "./drop/cascade.js";
import { objectsUsed } from "./expressions.js";
import { isTemporarySchema } from "./naming.js";
import { Findings } from "./text/findings.js";
import { parseQuery } from "./text/source-text.js";
import { withFixedNames } from "./text/stored-names.js";
import type { NewColumn } from "./tables/columns.js";

export function storedQueryOf(object: CatalogObject): StoredQuery | undefined {
  return object.kind === "view" ? object : object.kind === "table" ? object.materialized : undefined;
}

/** A name that WITH defines may also be a relation's, which the query then does not depend on. */
function bindingsOf(ddl: Ddl, node: Node, query: Query): RelationBinding[] {
  const bindings = new Map<string, RelationBinding>();
  forEachNode(node, "RangeVar", (target) => {
    const relation = findRelationOrSystemTable(target, ddl.scope);
    if (!relation || "rows" in relation || !query.dependencies.includes(relation.oid)) return;
    const columns = "columns" in relation ? relation.columns.map(({ id, name }) => ({ id, name })) : [];
    const binding = { schemaName: target.schemaname, name: target.relname!, oid: relation.oid, columns };
    bindings.set(JSON.stringify([binding.schemaName, binding.name]), binding);
  });
  return [...bindings.values()];
}

function checkViewQuery(node: Node): void {
  forEachNode(node, "SelectStmt", ({ intoClause }) => {
    if (intoClause) throw new SqlError(SqlState.syntaxError, "views must not contain SELECT INTO");
  });
  forEachNode(node, "CommonTableExpr", ({ ctequery }) => {
    if (!("SelectStmt" in ctequery!))
      throw new SqlError(
        SqlState.featureNotSupported,
        "views must not contain data-modifying statements in WITH",
      );
  });
}

/** `location` and `wrap` are as for `SourceText.query`. */
export function storeQuery(
  ddl: Ddl,
  node: Node,
  location: number,
  wrap?: (sql: string) => string,
): { stored: StoredQuery; query: Query } {
  if (!ddl.respelling) return storeParsed(ddl, node, () => ddl.source.query(node, location, wrap));
  resolveStatement(node, forDefinitions(ddl.scope), null);
  const sql = ddl.respelling.query(node);
  return storeParsed(ddl, parseQuery(sql), () => sql);
}

/** For a query that the statement does not spell out as it is. */
export function storeQueryText(ddl: Ddl, sql: string): StoredQuery {
  try {
    return storeParsed(ddl, parseQuery(sql), () => sql).stored;
  } catch (error) {
    if (error instanceof SqlError) error.fields.location = undefined;
    throw error;
  }
}

function storeParsed(ddl: Ddl, node: Node, text: () => string): { stored: StoredQuery; query: Query } {
  checkViewQuery(node);
  const findings = new Findings(forDefinitions(ddl.scope));
  const query = resolveStatement(node, findings.context, null);
  findings.readLiteralsIn(query.plan);
  const bindings = bindingsOf(ddl, node, query);
  const used = objectsUsed(ddl, query.dependencies);
  // What the views that it reads depend on is their own affair, and may change when they are replaced.
  const inherited = new Set(bindings.flatMap(({ oid }) => relationsReadBy(ddl, oid)));
  const dependencies = used.filter(
    (oid) => !inherited.has(oid) || bindings.some((binding) => binding.oid === oid),
  );
  const sql = withFixedNames(ddl, text(), "statements", dependencies, findings);
  return {
    query,
    stored: {
      sql,
      searchPath: ddl.scope.searchPath,
      bindings,
      rowTypes: query.rowTypes,
      files: query.files,
      dependencies,
    },
  };
}

function relationsReadBy(ddl: Ddl, oid: number): number[] {
  const view = ddl.catalog.get(oid);
  return view?.kind === "view"
    ? view.bindings.flatMap((binding) => [binding.oid, ...relationsReadBy(ddl, binding.oid)])
    : [];
}

export function resolveStoredQuery({ scope: context }: Scoped, stored: StoredQuery): Query {
  const scope = newScope(context);
  return finishQuery("SELECT", resolveInScope(stored, scope), scope);
}

/** The latest version that was asked about, and the same with every materialized view populated. */
let populated: { readonly actual: Catalog; readonly pretended: Catalog } = {
  actual: Catalog.EMPTY,
  pretended: Catalog.EMPTY,
};

function asPopulated(object: CatalogObject | undefined): CatalogObject | undefined {
  if (object?.kind !== "table" || object.materialized?.populated !== false) return object;
  return { ...object, materialized: { ...object.materialized, populated: true } };
}

/** A query that is only being defined or examined may name a materialized view that has no rows yet. */
export function forDefinitions(context: ResolveContext): ResolveContext {
  const differences = context.catalog.differencesFrom(populated.actual);
  const changes = differences.map(({ before, after }) => ({
    oid: (after ?? before)!.oid,
    object: asPopulated(after),
  }));
  if (changes.length > 0)
    populated = { actual: context.catalog, pretended: populated.pretended.apply(changes) };
  return { ...context, catalog: populated.pretended, viewer: undefined };
}

export const resolveDefinition = ({ scope }: Scoped, stored: StoredQuery): Query =>
  resolveStoredQuery({ scope: forDefinitions(scope) }, stored);

export function usesTemporaryObjects(ddl: Ddl, { dependencies }: StoredQuery): boolean {
  return dependencies.some((oid) => {
    const object = ddl.catalog.get(oid)!;
    return object.parent !== ddl.databaseOid && isTemporarySchema(ddl, object.parent);
  });
}

/** `names` replace the first few of the query's own. */
export function resultColumns({ results = [] }: Query, names: readonly string[]): NewColumn[] {
  if (names.length > results.length)
    throw new SqlError(SqlState.syntaxError, "too many column names were specified");
  return results.map(({ name, column, typmod, collation }, position) => ({
    name: names[position] ?? name,
    type: column.type,
    typmod,
    collation,
  }));
}

const NO_COLUMN = -1;

/** A query uses a column if it would mean anything else, or nothing, with that column out of sight. */
export function usesColumn(ddl: Ddl, stored: StoredQuery, tableOid: number, columnId: number): boolean {
  const { rowTypeOid } = ddl.table(tableOid);
  const isOfTable = ({ oid }: RowTypeBinding): boolean => oid === tableOid || oid === rowTypeOid;
  if (!stored.bindings.some(isOfTable) && !stored.rowTypes?.some(isOfTable)) return false;
  function withoutColumn<Binding extends RowTypeBinding>(binding: Binding): Binding {
    if (!isOfTable(binding)) return binding;
    const columns = binding.columns.map((column) =>
      column.id === columnId ? { ...column, id: NO_COLUMN } : column,
    );
    return { ...binding, columns };
  }
  const hidden = {
    bindings: stored.bindings.map(withoutColumn),
    rowTypes: stored.rowTypes?.map(withoutColumn),
  };
  const { plan } = resolveDefinition(ddl, stored);
  try {
    return !isDeepStrictEqual(resolveDefinition(ddl, { ...stored, ...hidden }).plan, plan);
  } catch (error) {
    if (error instanceof SqlError) return true;
    throw error;
  }
}

export function* queriesUsingColumn(
  ddl: Ddl,
  table: TableDefinition,
  columnId: number,
): Task<CatalogObject[]> {
  yield* lockDependents(ddl, new Set([table.oid]));
  return objectsNeeding(ddl.catalog, table.oid).filter((object) => {
    const stored = storedQueryOf(object);
    return stored !== undefined && usesColumn(ddl, stored, table.oid, columnId);
  });
}
