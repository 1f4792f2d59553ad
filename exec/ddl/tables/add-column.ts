// ADD COLUMN. It takes constant time unless each row needs a value of its own.
import type { Constraint } from "@pgsql/types";
import type { SpannerColumnDef } from "../../../planner/parser/spanner-nodes.js";
import { isVolatile } from "../../../planner/resolver/index.js";
import type { ColumnDefinition } from "../../../sql/catalog/definitions.js";
import { columnWithId } from "../../../sql/catalog/tables.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { resolveSql } from "../expressions.js";
import { evaluate } from "../rows.js";
import { changingRowType } from "../types/propagate.js";
import { columnClauses } from "./column-clauses.js";
import { changeColumnOptions } from "./column-options.js";
import {
  appendColumns,
  checkGenerationOrder,
  claimColumnName,
  declaredColumn,
  declareValue,
} from "./columns.js";
import { rewriteTable } from "./rewrite.js";

function domainDefault(ddl: Ddl, type: SqlType): string | undefined {
  const domain = type.base && ddl.catalog.get(type.oid);
  if (domain?.kind !== "type" || domain.shape.kind !== "domain") return undefined;
  return domain.shape.defaultSql ?? domainDefault(ddl, domain.shape.base.type);
}

/** A domain's constraints apply only if there are rows, even to NULL, so such a column is filled row by row. */
export function* fillColumn(ddl: Ddl, tableOid: number, column: ColumnDefinition): Task {
  const sql = column.generatedSql ?? column.defaultSql ?? domainDefault(ddl, column.type);
  if (
    column.generatedSql ||
    column.type.base ||
    (sql !== undefined && isVolatile(resolveSql(ddl, sql, undefined).expr))
  )
    return yield* rewriteTable(ddl, tableOid, { values: new Map([[column.id, sql ?? "NULL"]]) });
  if (sql === undefined) return;
  const missing = yield* evaluate(ddl, sql, column);
  ddl.updateTable(tableOid, ({ layout }) => ({
    layout: {
      ...layout,
      columns: layout.columns.map((stored) => (stored.id === column.id ? { ...stored, missing } : stored)),
    },
  }));
}

/** Gives the column's constraints, which are for the caller to add once all new columns are there. */
export function* addColumn(ddl: Ddl, tableOid: number, node: SpannerColumnDef): Task<readonly Constraint[]> {
  const table = ddl.table(tableOid);
  const clauses = columnClauses(node, table.name);
  claimColumnName(table, clauses.name);
  const declared = declaredColumn(ddl, node, clauses.typeName);
  yield* changingRowType(ddl, tableOid, () => appendColumns(ddl, tableOid, [declared]));
  const id = ddl.table(tableOid).lastColumnId;
  changeColumnOptions(ddl, tableOid, id, node.options);
  yield* declareValue(ddl, tableOid, id, clauses);
  checkGenerationOrder(ddl.table(tableOid));
  yield* fillColumn(ddl, tableOid, columnWithId(ddl.table(tableOid), id));
  return clauses.constraints;
}
