// Declares columns: their types, and the default, identity or expression that gives them values.
import type { Constraint, Node, TypeName } from "@pgsql/types";
import { fieldsOf } from "../../../planner/parser/nodes.js";
import type { SpannerColumnDef } from "../../../planner/parser/spanner-nodes.js";
import { isSystemColumnName } from "../../../planner/resolver/names/system-columns.js";
import type {
  ColumnDefinition,
  SequenceDefinition,
  TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { columnWithId } from "../../../sql/catalog/tables.js";
import { formatType } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Field, SqlType } from "../../../sql/core/type.js";
import type { Task } from "../../../sql/tasks/task.js";
import { checkCollation } from "../collations.js";
import type { Ddl } from "../context.js";
import { resolveType, storeExpression } from "../expressions.js";
import { createColumnSequence } from "../sequences.js";
import { columnsNamedIn } from "../text/stored-names.js";
import type { ColumnClauses } from "./column-clauses.js";
import { withColumns } from "./layouts.js";

const MAX_COLUMNS = 1600;

export type NewColumn = Field & Pick<ColumnDefinition, "collation" | "spelling">;

/** What a type is made of, itself included. */
export function typesWithin(type: SqlType): SqlType[] {
  const parts = [
    type.element,
    type.base?.type,
    type.subtype,
    ...(type.fields ?? []).map((field) => field.type),
  ];
  return [type, ...parts.flatMap((part) => (part ? typesWithin(part) : []))];
}

/** `ownerTypeOid` is the composite type that gets the column. */
export function checkColumnType(ddl: Ddl, { name, type }: Field, ownerTypeOid?: number): void {
  for (const part of typesWithin(type)) {
    if (part.category !== "P" && part.category !== "X" && part.oid !== ownerTypeOid) continue;
    const typeName = formatType(ddl.scope, part);
    const message =
      part.oid === ownerTypeOid
        ? `composite type ${typeName} cannot be made a member of itself`
        : `column "${name}" has pseudo-type ${typeName}`;
    throw new SqlError(SqlState.invalidTableDefinition, message);
  }
}

export function declaredColumn(
  ddl: Ddl,
  node: SpannerColumnDef,
  typeName: TypeName = node.typeName!,
): NewColumn {
  const name = node.colname!;
  if (typeName.setof)
    throw new SqlError(SqlState.invalidTableDefinition, `column "${name}" cannot be declared SETOF`);
  const { type, typmod } = resolveType(ddl, typeName);
  return {
    name,
    type,
    typmod,
    spelling: node.spelling,
    collation: checkCollation(node.collClause?.collname, type),
  };
}

/** Dropped columns count, since their numbers are never used again. */
const tooManyColumns = (): SqlError =>
  new SqlError(SqlState.tooManyColumns, `tables can have at most ${MAX_COLUMNS} columns`);

export function checkColumnNames(names: readonly string[]): void {
  if (names.length > MAX_COLUMNS) throw tooManyColumns();
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name))
      throw new SqlError(SqlState.duplicateColumn, `column "${name}" specified more than once`);
    seen.add(name);
  }
}

export function claimColumnName(relation: { name: string; columns: readonly Field[] }, name: string): void {
  if (relation.columns.some((column) => column.name === name))
    throw new SqlError(
      SqlState.duplicateColumn,
      `column "${name}" of relation "${relation.name}" already exists`,
    );
}

export function refuseSystemColumnName(name: string): void {
  if (isSystemColumnName(name))
    throw new SqlError(SqlState.duplicateColumn, `column name "${name}" conflicts with a system column name`);
}

/** The new columns are NULL in every row, and no row is touched. */
export function appendColumns(ddl: Ddl, tableOid: number, added: readonly NewColumn[]): ColumnDefinition[] {
  const table = ddl.table(tableOid);
  checkColumnNames([...table.columns, ...added].map(({ name }) => name));
  if (table.lastColumnId + added.length > MAX_COLUMNS) throw tooManyColumns();
  const columns = added.map(({ name, type, typmod, collation, spelling }, position): ColumnDefinition => {
    refuseSystemColumnName(name);
    checkColumnType(ddl, { name, type, typmod }, table.rowTypeOid);
    return { id: table.lastColumnId + 1 + position, name, type, typmod, collation, spelling, notNull: false };
  });
  const lastColumnId = table.lastColumnId + columns.length;
  ddl.put({ ...table, ...withColumns(table, [...table.columns, ...columns]), lastColumnId });
  return columns;
}

/** For a table's or a view's column, and for changes that leave its stored values as they are. */
export function updateColumn(
  ddl: Ddl,
  relationOid: number,
  columnId: number,
  change: Partial<ColumnDefinition>,
): void {
  const relation = ddl.catalog.get(relationOid);
  if (relation?.kind !== "table" && relation?.kind !== "view")
    throw new Error(`object ${relationOid} has no columns`);
  const columns = relation.columns.map((column) =>
    column.id === columnId ? { ...column, ...change } : column,
  );
  ddl.put({ ...relation, columns });
}

/** DEFAULT NULL is no default, except that it overrides a domain's. */
export function setDefault(
  ddl: Ddl,
  relationOid: number,
  column: ColumnDefinition,
  node: Node | undefined,
): void {
  const isNone = !node || (fieldsOf(node, "A_Const")?.isnull && !column.type.base);
  const stored = isNone ? undefined : storeExpression(ddl, node, "default", undefined, column);
  updateColumn(ddl, relationOid, column.id, { defaultSql: stored?.sql, dependencies: stored?.dependencies });
}

export function setGenerated(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  node: Node,
  virtual?: boolean,
): void {
  const { sql, dependencies } = storeExpression(ddl, node, "generated", table, column);
  updateColumn(ddl, table.oid, column.id, { generatedSql: sql, dependencies, virtual });
}

/** Once all the table's generated columns are known. */
export function checkGenerationOrder(table: TableDefinition): void {
  for (const { generatedSql } of table.columns) {
    const used =
      generatedSql === undefined
        ? undefined
        : columnsNamedIn(generatedSql, table).find((column) => column.generatedSql);
    if (!used) continue;
    throw new SqlError(
      SqlState.invalidObjectDefinition,
      `cannot use generated column "${used.name}" in column generation expression`,
      {
        detail: "A generated column cannot reference another generated column.",
      },
    );
  }
}

/** By OID, so that the sequence can be renamed, and so that no name is looked up for each row. */
export function drawFrom(
  ddl: Ddl,
  tableOid: number,
  columnId: number,
  sequence: SequenceDefinition,
  identity?: ColumnDefinition["identity"],
): void {
  const defaultSql = `nextval('${sequence.oid}'::regclass)`;
  updateColumn(ddl, tableOid, columnId, { defaultSql, dependencies: [sequence.oid], identity });
}

export const identityKind = (when: string): ColumnDefinition["identity"] =>
  when === "a" ? "always" : "byDefault";

export function* addIdentity(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  node: Constraint,
): Task {
  const sequence = yield* createColumnSequence(ddl, table, column, node.options);
  drawFrom(ddl, table.oid, column.id, sequence, identityKind(node.generated_when!));
}

export function* declareValue(
  ddl: Ddl,
  tableOid: number,
  columnId: number,
  { serial, value }: ColumnClauses,
): Task {
  const table = ddl.table(tableOid);
  const column = columnWithId(table, columnId);
  if (serial) drawFrom(ddl, tableOid, columnId, yield* createColumnSequence(ddl, table, column));
  else if (value?.contype === "CONSTR_IDENTITY") yield* addIdentity(ddl, table, column, value);
  else if (value?.contype === "CONSTR_GENERATED")
    setGenerated(ddl, table, column, value.raw_expr!, value.generated_kind === "v" || undefined);
  else if (value) setDefault(ddl, tableOid, column, value.raw_expr);
}
