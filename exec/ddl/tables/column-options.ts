// The options of columns that mean something here, and Spanner's ways of altering a table.
import type { Node } from "@pgsql/types";
import { listOf } from "../../../planner/parser/nodes.js";
import type { RowDeletionPolicy, SpannerAlteration } from "../../../planner/parser/spanner-nodes.js";
import { checkAggregation } from "../../../planner/rvl/aggregations.js";
import { COLUMN_OPTIONS, expiringColumn, type ColumnOption } from "../../../sql/catalog/column-options.js";
import type { ColumnDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import { columnWithId, foreignKeysTo, interleavedChildrenOf } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { timestamptz } from "../../../sql/datetime/types.js";
import { invalidParameter } from "../../../sql/types/value-errors.js";
import type { Ddl } from "../context.js";
import { requireColumn, requireTable } from "../lookup.js";
import { optionBoolean, optionText } from "../options.js";
import { updateColumn } from "./columns.js";

const MAX_DAYS = 1_000_000;

const invalidTable = (message: string, hint?: string): SqlError =>
  new SqlError(SqlState.invalidTableDefinition, message, { hint });

/** Nothing may hold an expired row back. */
function checkCascades(ddl: Ddl, table: TableDefinition, seen = new Set<number>()): void {
  if (seen.has(table.oid)) return;
  seen.add(table.oid);
  const followers = [
    ...interleavedChildrenOf(ddl.catalog, table).map((child) => ({
      child,
      onDelete: child.interleave!.onDelete,
    })),
    ...foreignKeysTo(ddl.catalog, table).map(({ child, foreignKey }) => ({
      child,
      onDelete: foreignKey.onDelete,
    })),
  ];
  for (const { child, onDelete } of followers) {
    if (onDelete === "cascade") checkCascades(ddl, child, seen);
    else if (onDelete === "noAction" || onDelete === "restrict")
      throw invalidTable(
        `table "${child.name}" would keep expired rows of "${table.name}" from being deleted`,
        "Use ON DELETE CASCADE.",
      );
  }
}

function checkOption(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  name: ColumnOption,
  value: string,
): void {
  if (name === "aggregation") return checkAggregation(value, ddl.scope);
  if (column.type !== timestamptz)
    throw invalidTable(`column "${column.name}" must be a timestamp to have ${name}`);
  if (name !== "row_deletion_days") return;
  if (!/^\d+$/.test(value) || Number(value) > MAX_DAYS)
    throw invalidParameter(`${name} must be from 0 to ${MAX_DAYS}`);
  if ((expiringColumn(table) ?? column).id !== column.id)
    throw invalidTable(`table "${table.name}" already has a row deletion policy`);
  if (table.materialized ?? table.persistence === "temporary")
    throw unsupported("a row deletion policy on a temporary table or a view");
  checkCascades(ddl, table);
}

/** Without a value, unsets it. */
function setOption(ddl: Ddl, tableOid: number, columnId: number, name: ColumnOption, value?: string): void {
  const table = ddl.table(tableOid);
  const column = columnWithId(table, columnId);
  if (value !== undefined) checkOption(ddl, table, column, name, value);
  const options = [
    ...(column.options ?? []).filter(([other]) => other !== name),
    ...(value === undefined ? [] : [[name, value] as const]),
  ];
  updateColumn(ddl, tableOid, columnId, { options: options.length > 0 ? options : undefined });
}

/** Any other option tunes how PostgreSQL samples the column. */
export function changeColumnOptions(
  ddl: Ddl,
  tableOid: number,
  columnId: number,
  nodes: readonly Node[] | undefined,
  resets = false,
): void {
  for (const option of listOf(nodes, "DefElem")) {
    const name = COLUMN_OPTIONS.find((known) => known === option.defname);
    const isOff = resets || (name === "allow_commit_timestamp" && !optionBoolean(option));
    if (name) setOption(ddl, tableOid, columnId, name, isOff ? undefined : optionText(option).toLowerCase());
  }
}

export function addRowDeletionPolicy(ddl: Ddl, tableOid: number, { column, days }: RowDeletionPolicy): void {
  setOption(ddl, tableOid, requireColumn(ddl.table(tableOid), column).id, "row_deletion_days", String(days));
}

export function alterAsSpanner(ddl: Ddl, table: TableDefinition, alteration: SpannerAlteration): void {
  if (alteration.kind === "interleave") return changeInterleaving(ddl, table, alteration);
  const old = expiringColumn(table);
  if ((old === undefined) !== (alteration.kind === "add")) {
    const state = old ? "already has a" : "has no";
    throw new SqlError(
      old ? SqlState.duplicateObject : SqlState.undefinedObject,
      `table "${table.name}" ${state} row deletion policy`,
    );
  }
  if (old) setOption(ddl, table.oid, old.id, "row_deletion_days");
  if (alteration.policy) addRowDeletionPolicy(ddl, table.oid, alteration.policy);
}

function changeInterleaving(
  ddl: Ddl,
  table: TableDefinition,
  { parent, onDelete }: SpannerAlteration & { kind: "interleave" },
): void {
  const { interleave } = table;
  if (!interleave || (parent && requireTable(ddl, parent).oid !== interleave.parentTable))
    throw invalidTable(
      `table "${table.name}" is not interleaved in ${parent ? `"${parent.relname}"` : "any table"}`,
    );
  if (onDelete && !interleave.onDelete) throw unsupported("changing INTERLEAVE IN to INTERLEAVE IN PARENT");
  ddl.put({ ...table, interleave: { ...interleave, onDelete } });
  ddl.updateTable(interleave.parentTable, () => ({}));
}
