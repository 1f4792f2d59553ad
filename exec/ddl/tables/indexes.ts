// CREATE INDEX, and the indexes behind primary keys and unique constraints.
import type { IndexElem, Node } from "@pgsql/types";
import { fieldsOf, listOf, namesOf } from "../../../planner/parser/nodes.js";
import type { SpannerIndexStmt } from "../../../planner/parser/spanner-nodes.js";
import { keyColumnIdsOf } from "../../../sql/catalog/constraints.js";
import type {
  IndexDefinition,
  IndexKey,
  IndexSource,
  TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { INDEX_METHODS } from "../../../sql/catalog/index-methods.js";
import { columnWithId, primaryKeyOf } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { checkCollation } from "../collations.js";
import type { Ddl } from "../context.js";
import { refuseInTransactionBlock } from "../databases.js";
import { nameOfSql, storeExpression } from "../expressions.js";
import { requireColumn, requireRelation } from "../lookup.js";
import { chooseRelationName, claimRelationName } from "../naming.js";
import { createIndexOnline } from "../online/statements.js";
import { checkStorage, withParameters } from "../options.js";
import { bequeathChanges, checkUniqueAcrossPartitions } from "../partitions/inherit.js";
import { columnsNamedIn } from "../text/stored-names.js";
import { checkIndexable, holdsRows } from "./indexable.js";
import { interleaveIndex, refuseKeyChangeIfInterleaved } from "./interleave.js";
import { spellingOf } from "./layouts.js";
import { setNotNull } from "./not-null.js";
import { buildIndex, putIndex, rewriteTable, validateIfChecked } from "./rewrite.js";

const MAX_INDEX_COLUMNS = 32;

/** An index as it is declared, before it has a place in the catalog. */
export type IndexDeclaration = Omit<
  IndexDefinition,
  | "kind"
  | "oid"
  | "name"
  | "parent"
  | "table"
  | "declaredKeyLength"
  | "secondary"
  | "constraintOid"
  | "transition"
> & { readonly name?: string };

const sqlOf = (source: IndexSource): string[] => ("sql" in source ? [source.sql] : []);

export function columnIdsInExpressions(table: TableDefinition, index: IndexDefinition): number[] {
  const texts = [
    ...index.keys.flatMap(({ source }) => sqlOf(source)),
    ...(index.predicateSql ? [index.predicateSql] : []),
  ];
  return texts.flatMap((sql) => columnsNamedIn(sql, table)).map(({ id }) => id);
}

/** The ids of all the table's columns that decide what an index holds. */
export function columnIdsUsedBy(table: TableDefinition, index: IndexDefinition): number[] {
  return [...keyColumnIdsOf(index), ...index.includedColumnIds, ...columnIdsInExpressions(table, index)];
}

/** As pg_attribute has them. A name that repeats gets a number. */
export function indexColumnNames(
  table: TableDefinition,
  index: Pick<IndexDefinition, "keys" | "includedColumnIds">,
): string[] {
  const sources = [
    ...index.keys.map(({ source }) => source),
    ...index.includedColumnIds.map((columnId) => ({ columnId })),
  ];
  const names: string[] = [];
  for (const source of sources) {
    const base =
      "sql" in source ? (nameOfSql(source.sql) ?? "expr") : columnWithId(table, source.columnId).name;
    let name = base;
    for (let repeat = 1; names.includes(name); repeat++) name = base + String(repeat);
    names.push(name);
  }
  return names;
}

function defaultName(ddl: Ddl, table: TableDefinition, index: IndexDeclaration): string {
  if (index.constraint === "primaryKey") return chooseRelationName(ddl, table, [], "pkey");
  return chooseRelationName(
    ddl,
    table,
    indexColumnNames(table, index),
    index.constraint === "exclusion" ? "excl" : index.constraint ? "key" : "idx",
  );
}

export function* addIndex(ddl: Ddl, tableOid: number, declaration: IndexDeclaration): Task {
  const table = ddl.table(tableOid);
  if (declaration.keys.length + declaration.includedColumnIds.length > MAX_INDEX_COLUMNS)
    throw new SqlError(
      SqlState.tooManyColumns,
      `cannot use more than ${MAX_INDEX_COLUMNS} columns in an index`,
    );
  checkIndexable(ddl, table, declaration);
  checkUniqueAcrossPartitions(table, declaration);
  const place = { parent: table.parent, name: declaration.name ?? defaultName(ddl, table, declaration) };
  const index: IndexDefinition = {
    ...declaration,
    ...place,
    kind: "index",
    oid: yield* ddl.newId(),
    constraintOid: declaration.constraint && (yield* ddl.newId()),
    table: tableOid,
    declaredKeyLength: declaration.keys.length,
  };
  if (index.constraint === "primaryKey") return yield* addPrimaryKey(ddl, table, index);
  claimRelationName(ddl, place);
  if (holdsRows(ddl, table, index))
    return yield* ddl.isOnline ? createIndexOnline(ddl, index) : buildIndex(ddl, index);
  if (!index.constraint)
    ddl.notice(
      `${index.method} index "${index.name}" is recorded in the catalog, but is not built and speeds up no query`,
    );
  putIndex(ddl, index);
  yield* validateIfChecked(ddl, index);
}

/** Rows are stored in the order of their primary key, so a filled table is rewritten, unless the key may have duplicates for a while. */
function* addPrimaryKey(ddl: Ddl, table: TableDefinition, index: IndexDefinition): Task {
  if (primaryKeyOf(ddl.catalog, table))
    throw new SqlError(
      SqlState.invalidTableDefinition,
      `multiple primary keys for table "${table.name}" are not allowed`,
    );
  claimRelationName(ddl, index);
  for (const columnId of keyColumnIdsOf(index)) yield* setNotNull(ddl, table.oid, columnId);
  if (index.deferral ?? table.partitioning) return yield* buildIndex(ddl, index);
  refuseKeyChangeIfInterleaved(ddl, table);
  yield* rewriteTable(ddl, table.oid, { keys: index.keys, alongside: () => putIndex(ddl, index) });
}

export function indexColumnId(
  table: TableDefinition,
  name: string,
  message = `column "${name}" does not exist`,
): number {
  const column = requireColumn(table, name, message);
  if (column.virtual) throw unsupported("an index on a virtual generated column");
  return column.id;
}

/** `(a)` means the column itself. */
export function plainColumnName({ name, expr }: IndexElem): string | undefined {
  const fields = fieldsOf(expr, "ColumnRef")?.fields;
  return name ?? (fields?.length === 1 ? fieldsOf(fields[0], "String")?.sval : undefined);
}

function indexKey(
  ddl: Ddl,
  table: TableDefinition,
  element: IndexElem,
  method: string,
  dependencies: number[],
): IndexKey {
  const name = plainColumnName(element);
  let source: IndexSource;
  if (name === undefined) {
    const stored = storeExpression(ddl, element.expr!, "indexExpression", table);
    dependencies.push(...stored.dependencies);
    source = { sql: stored.sql };
  } else source = { columnId: indexColumnId(table, name) };
  if (element.collation) checkCollation(element.collation);
  const operatorClass = namesOf(element.opclass).at(-1);
  if (operatorClass !== undefined && !operatorClass.endsWith("_ops"))
    throw new SqlError(
      SqlState.undefinedObject,
      `operator class "${operatorClass}" does not exist for access method "${method}"`,
    );
  const { ordering, nulls_ordering: nulls } = element;
  if (method !== "btree" && (ordering !== "SORTBY_DEFAULT" || nulls !== "SORTBY_NULLS_DEFAULT"))
    throw new SqlError(
      SqlState.featureNotSupported,
      `access method "${method}" does not support ASC/DESC or NULLS options`,
    );
  const descending = ordering === "SORTBY_DESC";
  const nullsFirst = nulls === "SORTBY_NULLS_DEFAULT" ? descending : nulls === "SORTBY_NULLS_FIRST";
  return { source, descending, nullsFirst, operatorClass };
}

function includedColumnIds(table: TableDefinition, nodes: Node[] | undefined): number[] {
  return listOf(nodes, "IndexElem").map(({ name }) => {
    if (name === undefined)
      throw new SqlError(SqlState.featureNotSupported, "expressions are not supported in included columns");
    return indexColumnId(table, name);
  });
}

function indexMethod({ accessMethod: method = "btree", unique }: SpannerIndexStmt): string {
  if (!INDEX_METHODS.has(method))
    throw new SqlError(SqlState.undefinedObject, `access method "${method}" does not exist`);
  if (unique && method !== "btree")
    throw new SqlError(
      SqlState.featureNotSupported,
      `access method "${method}" does not support unique indexes`,
    );
  return method;
}

export function indexDeclaration(
  ddl: Ddl,
  table: TableDefinition,
  statement: SpannerIndexStmt,
): IndexDeclaration {
  const method = indexMethod(statement);
  const predicate =
    statement.whereClause && storeExpression(ddl, statement.whereClause, "indexPredicate", table);
  const dependencies = [...(predicate?.dependencies ?? [])];
  const keys = listOf(statement.indexParams, "IndexElem").map((element) =>
    indexKey(ddl, table, element, method, dependencies),
  );
  const conditions = statement.nullFiltered
    ? keys.map(({ source }) => `${spellingOf(table, source)} IS NOT NULL`)
    : [];
  if (predicate) conditions.push(conditions.length > 0 ? `(${predicate.sql})` : predicate.sql);
  const { idxname: name, interleave } = statement;
  if (method === "gin" && (interleave ?? statement.indexIncludingParams))
    throw new SqlError(
      SqlState.featureNotSupported,
      'access method "gin" does not support included columns or interleaving',
    );
  return {
    name,
    method,
    keys,
    unique: statement.unique ?? false,
    nullsNotDistinct: statement.nulls_not_distinct,
    includedColumnIds: includedColumnIds(table, statement.indexIncludingParams),
    predicateSql: conditions.join(" AND ") || undefined,
    dependencies,
    interleavedIn: interleave && interleaveIndex(ddl, table, { name: name ?? "", keys }, interleave),
    options: withParameters("index", statement.options),
  };
}

export function* createIndex(ddl: Ddl, statement: SpannerIndexStmt): Task<string> {
  if (statement.concurrent) refuseInTransactionBlock(ddl, "CREATE INDEX CONCURRENTLY");
  checkStorage(statement.tableSpace);
  const table = requireRelation(ddl, statement.relation!);
  if (table.kind !== "table") {
    throw new SqlError(SqlState.wrongObjectType, `cannot create index on relation "${table.name}"`, {
      detail: `This operation is not supported for ${table.kind === "index" ? "indexes" : `${table.kind}s`}.`,
    });
  }
  if (statement.concurrent && table.partitioning)
    throw unsupported("CREATE INDEX CONCURRENTLY on a partitioned table");
  ddl.isOnline = statement.concurrent === true && table.persistence !== "temporary";
  yield* ddl.lock(table.oid);
  const declaration = indexDeclaration(ddl, table, statement);
  const { name } = declaration;
  if (name === undefined || claimRelationName(ddl, { parent: table.parent, name }, statement.if_not_exists))
    yield* addIndex(ddl, table.oid, declaration);
  yield* bequeathChanges(ddl, table, statement.relation!.inh ?? false);
  return "CREATE INDEX";
}
