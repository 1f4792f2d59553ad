// LIKE in CREATE TABLE.
import type { TableLikeClause } from "@pgsql/types";
import { parseExpression } from "../../../planner/parser/parse.js";
import type { ColumnDefinition, IndexDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import { schemaNameOf } from "../../../sql/catalog/schemas.js";
import { columnWithId, indexesOf } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { requireRelation, schemasFor } from "../lookup.js";
import { refuseNoInherit } from "../partitions/keys.js";
import { createColumnSequence } from "../sequences.js";
import { relationInSchema } from "../../../sql/catalog/visibility.js";
import { wholeRowsIn } from "../text/stored-names.js";
import { appendColumns, drawFrom, updateColumn } from "./columns.js";
import { claimConstraintName } from "./constraints.js";
import { addIndex, type IndexDeclaration } from "./indexes.js";
import { setNotNull } from "./not-null.js";

/** The bits of `TableLikeClause.options`. */
const INCLUDING = { comments: 1, constraints: 4, defaults: 8, generated: 16, identity: 32, indexes: 64 };

export interface Likeness {
  /** Absent unless the source is a table. */
  readonly source?: TableDefinition;
  /** The new columns' ids, by those of the source's. */
  readonly columnIds: ReadonlyMap<number, number>;
  includes(what: keyof typeof INCLUDING): boolean;
}

export function copyColumns(
  ddl: Ddl,
  tableOid: number,
  { relation: target, options = 0 }: TableLikeClause,
): Likeness {
  const includes = (what: keyof typeof INCLUDING): boolean => (options & INCLUDING[what]) !== 0;
  let original = target!;
  for (const schema of schemasFor(ddl, target!)) {
    const found =
      relationInSchema(ddl.catalog, schema, target!.relname!) ??
      ddl.catalog.find("type", schema, target!.relname!);
    if (!found || found.oid === tableOid) continue;
    original = { ...original, schemaname: schemaNameOf(ddl.catalog, schema) };
    const fields =
      "rows" in found
        ? found.rows.columns
        : found.kind === "type" && found.shape.kind === "composite"
          ? found.shape.fields
          : undefined;
    if (!fields) break;
    appendColumns(ddl, tableOid, fields);
    return { columnIds: new Map(), includes };
  }
  const source = requireRelation(ddl, original);
  if (source.oid === tableOid)
    throw new SqlError(SqlState.undefinedTable, `relation "${source.name}" does not exist`);
  if (source.kind !== "table" && source.kind !== "view")
    throw new SqlError(SqlState.wrongObjectType, `relation "${source.name}" is invalid in LIKE clause`);
  const copies = appendColumns(ddl, tableOid, source.columns);
  const columnIds = new Map(source.columns.map(({ id }, position) => [id, copies[position].id]));
  return { source: source.kind === "table" ? source : undefined, columnIds, includes };
}

function* copyColumnProperties(
  ddl: Ddl,
  tableOid: number,
  original: ColumnDefinition,
  likeness: Likeness,
): Task {
  const id = likeness.columnIds.get(original.id)!;
  const { defaultSql, generatedSql, virtual, dependencies, identity, comment } = original;
  if (identity && likeness.includes("identity")) {
    const table = ddl.table(tableOid);
    const model = ddl.catalog.expect("sequence", dependencies![0]);
    drawFrom(
      ddl,
      tableOid,
      id,
      yield* createColumnSequence(ddl, table, columnWithId(table, id), [], model),
      identity,
    );
  } else if (!identity && likeness.includes(generatedSql ? "generated" : "defaults"))
    updateColumn(ddl, tableOid, id, { defaultSql, generatedSql, virtual, dependencies });
  if (likeness.includes("comments")) updateColumn(ddl, tableOid, id, { comment });
  if (original.notNull && !columnWithId(ddl.table(tableOid), id).notNull)
    yield* setNotNull(ddl, tableOid, id, original.notNullConstraint!.name);
}

export function copiedIndex(index: IndexDefinition, likeness: Likeness): IndexDeclaration {
  const copyOf = (id: number): number => likeness.columnIds.get(id)!;
  const { constraint, unique, nullsNotDistinct, method, predicateSql, dependencies, options } = index;
  return {
    deferral: index.deferral,
    exclusionOperators: index.exclusionOperators,
    constraint,
    unique,
    nullsNotDistinct,
    method,
    predicateSql,
    dependencies,
    options,
    keys: index.keys.map((key) =>
      "sql" in key.source ? key : { ...key, source: { columnId: copyOf(key.source.columnId) } },
    ),
    includedColumnIds: index.includedColumnIds.map(copyOf),
    comment: likeness.includes("comments") ? index.comment : undefined,
  };
}

export function* copyProperties(ddl: Ddl, tableOid: number, likeness: Likeness): Task {
  const { source } = likeness;
  if (!source) return;
  for (const column of source.columns) yield* copyColumnProperties(ddl, tableOid, column, likeness);
  for (const check of likeness.includes("constraints") ? source.checks : []) {
    claimConstraintName(ddl, ddl.table(tableOid), check.name);
    if (ddl.table(tableOid).partitioning)
      refuseNoInherit(ddl.table(tableOid), { is_no_inherit: check.noInherit });
    if (wholeRowsIn(parseExpression(check.sql), source).length > 0)
      throw unsupported("copying a check that has a whole-row reference");
    const comment = likeness.includes("comments") ? check.comment : undefined;
    const copy = { ...check, oid: yield* ddl.newId(), notValid: undefined, comment };
    ddl.updateTable(tableOid, ({ checks }) => ({ checks: [...checks, copy] }));
  }
  for (const index of likeness.includes("indexes") ? indexesOf(ddl.catalog, source) : [])
    yield* addIndex(ddl, tableOid, copiedIndex(index, likeness));
}
