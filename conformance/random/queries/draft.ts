// What the parts of the query generator share while they write one query.
//
// Invariant: a query's estimated work stays within the budget, so that no engine is handed a runaway.
import type { Random } from "../../simulation/random.js";
import type { Sql } from "../fragment.js";
import type { Database, Kind, Table, TableColumn, Values } from "../schema/model.js";
import type { Dialect } from "./dialects.js";

export interface Column extends Values {
  readonly sql: Sql;
  /** An aggregate or a grouped expression, which a subquery could not name. */
  readonly isComputed?: boolean;
  /** Every engine can look up one of its values. */
  readonly isLeadingKey?: boolean;
}

/** Where a query stands. */
export interface Place {
  /** The columns of enclosing queries that it may use. */
  readonly outer: readonly Column[];
  /** How often a naive engine would run it. */
  readonly repeats: number;
  /** How many more levels of queries it may have within it. */
  readonly depth: number;
}

/** Where an expression stands. Its `repeats` count the rows of its own query too. */
export interface Scope extends Place {
  readonly columns: readonly Column[];
}

/** A query. Its columns are named c0, c1 and so on. */
export interface Select {
  readonly sql: Sql;
  readonly outputs: readonly Values[];
  readonly rows: number;
}

const SMALL_BUDGET = { rows: 200, pairs: 2500 };

function budgetFor({ isLarge, tables }: Database): Draft["budget"] {
  const largest = Math.max(...tables.map(({ rows }) => rows));
  return isLarge ? { rows: 3 * largest, pairs: 10 * largest } : SMALL_BUDGET;
}

export class Draft {
  /** For the table of results. */
  readonly features = new Set<string>();
  /** The SQLSTATEs that the query may raise or not, by the order in which an engine evaluates it. */
  readonly possibleErrors = new Set<string>();
  /** The WITH queries in sight, each under its name as `sql`. */
  readonly commonTables: Select[] = [];
  /** The most rows of an intermediate result, and the most pairs of rows for a nested loop. */
  readonly budget: { readonly rows: number; readonly pairs: number };
  /** What the write before the query has changed, and so what the query had better read. */
  written: Table | undefined;
  #names = 0;

  constructor(
    readonly random: Random,
    readonly database: Database,
    readonly dialect: Dialect,
  ) {
    this.budget = budgetFor(database);
    if (database.hasExtremes) for (const code of dialect.overflowErrors) this.possibleErrors.add(code);
  }

  get isPostgres(): boolean {
    return this.dialect.name === "postgresql";
  }

  newName(prefix: string): string {
    return prefix + this.#names++;
  }

  /** The most rows that a query in that place may read. */
  allowance({ repeats }: Place): number {
    return Math.min(this.budget.rows, this.budget.pairs / repeats);
  }

  /** Whether a subquery in that place can afford a table. */
  allowsQueryIn(place: Place): boolean {
    return place.depth > 0 && this.database.tables.some(({ rows }) => rows <= this.allowance(place));
  }

  columnsOf(table: Table): TableColumn[] {
    return table.columns.filter(({ kind }) => kind in this.dialect.types);
  }

  /** Whether values of the kind can be compared, sorted and grouped. */
  isOrdered(kind: Kind): boolean {
    return kind !== "array" || this.isPostgres;
  }
}

export const outputName = (position: number): string => `c${position}`;

/** The place of a subquery within an expression. */
export function within({ columns, outer, repeats, depth }: Scope): Place {
  return { outer: [...columns.filter(({ isComputed }) => !isComputed), ...outer], repeats, depth: depth - 1 };
}
