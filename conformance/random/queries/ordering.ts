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

export function withOrder(draft: Draft, select: Select, isLimited: boolean): Select {
  const { random, database } = draft;
  const order = orderedBy(draft, select.outputs);
  draft.features.add(isLimited ? "limits" : "sorting");
  if (!isLimited) return { ...select, sql: sql`${select.sql} ${order}` };
  const count = random.pick(database.isLarge ? [1, 10, 100, 2000] : [0, 1, 1, 2, 3, 5, 8]);
  const offset = random.chance(0.3)
    ? ` OFFSET ${random.pick(database.isLarge ? [1, 50, 9000] : [0, 1, 2])}`
    : "";
  const hasTies = draft.isPostgres && random.chance(0.1);
  const limit = hasTies ? `${offset} FETCH FIRST ${count} ROWS WITH TIES` : ` LIMIT ${count}${offset}`;
  const rows = hasTies ? select.rows : Math.max(Math.min(select.rows, count), 1);
  return { ...select, rows, sql: sql`${select.sql} ${order}${optional(limit)}` };
}
