// Tables whose rows are computed when they are read, such as pg_class and spandrel.shards.
import type { TableFunction } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import { compositeType } from "../types/record.js";
import type { BUILT_IN_SCHEMAS } from "./definitions.js";

export interface SystemTable {
  readonly oid: number;
  readonly schema: keyof typeof BUILT_IN_SCHEMAS;
  readonly name: string;
  /** Takes no arguments, and has `columns`. */
  readonly rows: TableFunction;
}

const tables = new Map<string, SystemTable>();

/** The OIDs of the tables' row types and of their arrays follow, in the order of definition. */
const FIRST_ROW_TYPE_OID = 14_000;
const byRowType: SystemTable[] = [];
const rowTypes = new Map<SystemTable, SqlType>();

export function rowTypeOfSystemTable(table: SystemTable): SqlType {
  if (!rowTypes.has(table)) {
    const oid = FIRST_ROW_TYPE_OID + 2 * byRowType.indexOf(table);
    rowTypes.set(table, compositeType(oid, oid + 1, table.name, table.rows.columns!));
  }
  return rowTypes.get(table)!;
}

/** The table whose row has this type, or is its element. */
export function systemTableOfType(typeOid: number): SystemTable | undefined {
  return typeOid < FIRST_ROW_TYPE_OID ? undefined : byRowType.at((typeOid - FIRST_ROW_TYPE_OID) >> 1);
}

export function defineSystemTable(table: SystemTable): void {
  byRowType.push(table);
  tables.set(`${table.schema}.${table.name}`, table);
}

export const systemTableNamed = (schema: string, name: string): SystemTable | undefined =>
  tables.get(`${schema}.${name}`);
export const systemTables = (): Iterable<SystemTable> => tables.values();
