// Foreign tables. One is a table whose own storage stays empty, and whose options name the file that queries read instead.
import type { AlterTableCmd, CreateForeignTableStmt, Node } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf } from "../../../planner/parser/nodes.js";
import type { NamedValues, TableDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { optionText } from "../../copy/statement-options.js";
import { requireServerFiles } from "../../external/files.js";
import { copyOptionsOf } from "../../external/options.js";
import type { Ddl } from "../context.js";
import { requireColumn, wrongKind } from "../lookup.js";
import { updateColumn } from "../tables/columns.js";
import { createFilledTable } from "../tables/create.js";
import { requireServer } from "./servers.js";

/** Applies OPTIONS ([ADD | SET | DROP] name 'value', …). */
function changedOptions(old: NamedValues | undefined, nodes: readonly Node[] | undefined): NamedValues {
  const options = new Map(old);
  for (const option of listOf(nodes, "DefElem")) {
    const { defname: name = "", defaction: action } = option;
    const isNew = action !== "DEFELEM_SET" && action !== "DEFELEM_DROP";
    if (isNew && options.has(name))
      throw new SqlError(SqlState.duplicateObject, `option "${name}" provided more than once`);
    if (!isNew && !options.has(name))
      throw new SqlError(SqlState.undefinedObject, `option "${name}" not found`);
    if (action === "DEFELEM_DROP") options.delete(name);
    else options.set(name, optionText(option));
  }
  return [...options];
}

function setOptions(ddl: Ddl, oid: number, server: number, nodes: readonly Node[] | undefined): void {
  requireServerFiles(ddl.authority, 'set the "filename" option of a file_fdw foreign table');
  ddl.updateTable(oid, ({ foreign }) => ({
    foreign: { server, options: changedOptions(foreign?.options, nodes) },
  }));
}

export function setForeignColumnOptions(
  ddl: Ddl,
  oid: number,
  name: string,
  nodes: readonly Node[] | undefined,
): void {
  if (!nodes) return;
  const table = ddl.table(oid);
  if (!table.foreign) throw wrongKind(table.name, "foreign table");
  const { id, foreignOptions } = requireColumn(table, name);
  updateColumn(ddl, oid, id, { foreignOptions: changedOptions(foreignOptions, nodes) });
}

export function changeForeignOptions(ddl: Ddl, table: TableDefinition, { name, def }: AlterTableCmd): void {
  if (!table.foreign) throw wrongKind(table.name, "foreign table");
  if (name === undefined) setOptions(ddl, table.oid, table.foreign.server, itemsOf(def));
  else setForeignColumnOptions(ddl, table.oid, name, itemsOf(def));
}

export function* createForeignTable(
  ddl: Ddl,
  { base, servername, options }: CreateForeignTableStmt,
): Task<string> {
  const server = requireServer(ddl, servername!);
  ddl.authority.require(server, "usage");
  const table = yield* createFilledTable(ddl, base!);
  if (table) {
    setOptions(ddl, table.oid, server.oid, options);
    for (const { colname, fdwoptions } of (base!.tableElts ?? []).flatMap(
      (node) => fieldsOf(node, "ColumnDef") ?? [],
    ))
      setForeignColumnOptions(ddl, table.oid, colname!, fdwoptions);
  }
  return "CREATE FOREIGN TABLE";
}

/** Whichever statement changes a foreign table, it may have nothing that needs stored rows. */
export function checkForeignTable(table: TableDefinition): void {
  const features = {
    "a key or an index": table.indexes.length > 0,
    "a foreign key": table.foreignKeys.length + table.referencedBy.length > 0,
    interleaving: table.interleave,
    partitioning: table.partitioning ?? table.partitionOf,
    "row-level security": table.rowSecurity,
    "a trigger": table.triggers?.length,
    "a generated column": table.columns.some(({ generatedSql }) => generatedSql !== undefined),
    "a storage option": table.options?.length || table.persistence === "unlogged",
  };
  for (const [feature, isUsed] of Object.entries(features))
    if (isUsed) throw unsupported(`${feature} on foreign table "${table.name}"`);
  copyOptionsOf(table);
}
