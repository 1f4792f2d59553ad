// What the query generator knows of a random database.
import type { Random } from "../../simulation/random.js";
import type { Sql } from "../fragment.js";

/** Values of one kind can be compared and mixed. `array` is an array of int8. */
export type Kind =
  "int" | "numeric" | "float" | "text" | "bool" | "date" | "timestamp" | "array" | "interval" | "json";

/** What is known of the values in a column, stored or computed. */
export interface Values {
  readonly kind: Kind;
  /** About how many different ones there are, or fewer if some are much more common than others. */
  readonly distinct: number;
  /** The text of one that it holds, or nearly. */
  readonly sample: (random: Random) => string;
  /** Columns of one family have many values in common. */
  readonly family?: string;
}

export interface TableColumn extends Values {
  readonly name: string;
  readonly type: string;
  readonly notNull: boolean;
  readonly collation?: string;
}

export interface Table {
  readonly name: string;
  readonly columns: readonly TableColumn[];
  /** The primary key is so many of the first columns. */
  readonly keyLength: number;
  readonly descending: readonly boolean[];
  readonly parent?: Table;
  readonly isPartitioned?: boolean;
  /** Its last column is added once it has rows. */
  readonly gainsColumn?: boolean;
  readonly rows: number;
  /** The indexes that a hint can force. */
  readonly indexes: string[];
}

export interface Database {
  readonly tables: readonly Table[];
  /** Creates, fills, patches and splits the tables. */
  readonly setup: readonly Sql[];
  /** Some values are so large that any arithmetic may overflow. */
  readonly hasExtremes: boolean;
  /** Too large for nested loops, and so for the reference engine. Each query must have one answer by construction. */
  readonly isLarge: boolean;
}

export const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
export const keyOf = (table: Table): readonly TableColumn[] => table.columns.slice(0, table.keyLength);
