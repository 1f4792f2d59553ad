// A write to run before a query, in a transaction that is then rolled back. It breaks no constraint.
import { list, optional, sql, type Sql } from "../fragment.js";
import type { Table } from "../schema/model.js";
import type { Draft, Scope } from "./draft.js";
import { condition, value } from "./expressions.js";
import { tableAs } from "./from.js";

/** An assignment may find the value too large or too long for its column. */
const ASSIGNMENT_ERRORS = ["22003", "22001"];

export function write(draft: Draft, table: Table): Sql {
  const { random } = draft;
  const target = tableAs(table, draft.newName("r"));
  const scope: Scope = { columns: target.columns, outer: [], repeats: target.rows, depth: 1 };
  const where = sql`WHERE ${condition(draft, scope, 2)}`;
  const nullable = table.columns.filter(({ notNull }) => !notNull);
  draft.features.add("writes");
  if (nullable.length === 0 || random.chance(0.35)) return sql`DELETE FROM ${target.sql} ${where}`;
  for (const code of ASSIGNMENT_ERRORS) draft.possibleErrors.add(code);
  const assignments = random
    .some(nullable, random.int(1, 2))
    .map(({ name, kind }) => optional(sql`${name} = ${value(draft, scope, kind, 2).sql}`));
  return sql`UPDATE ${target.sql} SET ${list(assignments)} ${where}`;
}
