// ORDER BY and LIMIT.
import { list, optional, sql, type Sql } from "../fragment.js";
import type { Values } from "../schema/model.js";
import { outputName, type Draft, type Select } from "./draft.js";

export const direction = ({ random }: Draft): string =>
  random.pick(["", "", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST"]);

/** On every output, unless the reference engine will be there to say which rows are tied. */
export function orderedBy(draft: Draft, outputs: readonly Values[]): Sql {
  const { random, database } = draft;
  const positions = [...outputs.keys()].filter((at) => draft.isOrdered(outputs[at].kind));
  if (positions.length === 0) return "";
  const shuffled = random.chance(0.5) ? positions : random.some(positions, positions.length);
  const kept = database.isLarge || random.chance(0.8) ? shuffled : shuffled.slice(0, 1);
  const keys = kept.map((at) => outputName(at) + direction(draft));
  return sql`ORDER BY ${list(database.isLarge ? keys : keys.map(optional))}`;
}

/** A count that changes with the enclosing query's row. */
export function withVaryingLimit(draft: Draft, select: Select, count: Sql): Select {
  const clause = draft.random.pick(["LIMIT", "LIMIT", "OFFSET"]);
  draft.features.add("limits");
  return {
    ...select,
    sql: sql`${withOrder(draft, select, false).sql}${optional(sql` ${clause} abs(${count} % 3)`)}`,
  };
}

export function withOrder(draft: Draft, select: Select, isLimited: boolean): Select {
  const ordered = { ...select, sql: sql`${select.sql} ${orderedBy(draft, select.outputs)}` };
  draft.features.add("sorting");
  return isLimited ? withLimit(draft, ordered) : ordered;
}

export function withLimit(draft: Draft, select: Select): Select {
  const { random, database } = draft;
  const count = random.pick(database.isLarge ? [1, 10, 100, 2000] : [0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 5, 8]);
  const offset = random.chance(0.25)
    ? ` OFFSET ${random.pick(database.isLarge ? [1, 50, Math.floor(select.rows / 10)] : [0, 1, 2])}`
    : "";
  const hasTies = draft.isPostgres && random.chance(0.1);
  const limit = hasTies ? `${offset} FETCH FIRST ${count} ROWS WITH TIES` : ` LIMIT ${count}${offset}`;
  const rows = hasTies ? select.rows : Math.max(Math.min(select.rows, count), 1);
  draft.features.add("limits");
  return { ...select, rows, sql: sql`${select.sql}${optional(limit)}` };
}
