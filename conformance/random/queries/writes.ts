// A write to run before a query, in a transaction that is then rolled back. It breaks no constraint.
import { list, optional, sql, type Sql } from "../fragment.js";
import type { Table } from "../schema/model.js";
import type { Draft, Scope } from "./draft.js";
import { condition, link, value } from "./expressions.js";
import { storedTable, tableAs, type Relation } from "./from.js";

/** An assignment may find the value too large or too long for its column. */
const ASSIGNMENT_ERRORS = ["22003", "22001"];

export function write(draft: Draft, table: Table): Sql {
  const { random, database } = draft;
  const target = tableAs(draft, table);
  const scope: Scope = { columns: target.columns, outer: [], repeats: target.rows, depth: 1 };
  const other =
    draft.isPostgres && !database.isLarge && random.chance(0.25) ? storedTable(draft, scope) : undefined;
  const joined = other ? sql`${link(draft, target.columns, other.columns).sql} AND ` : "";
  const where = sql`WHERE ${joined}${condition(draft, scope, 2)}`;
  const nullable = draft.columnsOf(table).filter(({ notNull }) => !notNull);
  draft.features.add("writes");
  draft.written = table;
  if (table.keyLength === 0 && target.columns.length === table.columns.length && random.chance(0.4))
    return insertCopies(table, target, condition(draft, scope, 1));
  if (nullable.length === 0 || random.chance(0.35))
    return sql`DELETE FROM ${target.sql} ${other ? sql`USING ${other.sql} ` : ""}${where}`;
  for (const code of ASSIGNMENT_ERRORS) draft.possibleErrors.add(code);
  const inSight = { ...scope, columns: [...target.columns, ...(other?.columns ?? [])], depth: other ? 0 : 1 };
  const assignments = random
    .some(nullable, random.int(1, 2))
    .map(({ name, kind }) => optional(sql`${name} = ${value(draft, inSight, kind, 2).sql}`));
  return sql`UPDATE ${target.sql} SET ${list(assignments)} ${other ? sql`FROM ${other.sql} ` : ""}${where}`;
}

/** It must not see the rows that it adds. */
function insertCopies({ name, columns }: Table, source: Relation, predicate: Sql): Sql {
  const names = list(columns.map((column) => column.name));
  const values = list(source.columns.map((column) => column.sql));
  return sql`INSERT INTO ${name} (${names}) SELECT ${values} FROM ${source.sql} WHERE ${predicate}`;
}
