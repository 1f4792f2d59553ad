// Tables whose rows are computed when they are read, such as pg_class and spandrel.shards.
import type { TableFunction } from "../core/function.js";
import type { BUILT_IN_SCHEMAS } from "./definitions.js";

export interface SystemTable {
  readonly oid: number;
  readonly schema: keyof typeof BUILT_IN_SCHEMAS;
  readonly name: string;
  /** Takes no arguments, and has `columns`. */
  readonly rows: TableFunction;
}

const tables = new Map<string, SystemTable>();

export function defineSystemTable(table: SystemTable): void {
  tables.set(`${table.schema}.${table.name}`, table);
}

export const systemTableNamed = (schema: string, name: string): SystemTable | undefined =>
  tables.get(`${schema}.${name}`);
export const systemTables = (): Iterable<SystemTable> => tables.values();
