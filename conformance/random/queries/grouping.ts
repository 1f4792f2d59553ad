// Aggregates and GROUP BY. They give columns that the select list then uses like any others.
import { list, optional, render, sql, type Sql } from "../fragment.js";
import type { Kind } from "../schema/model.js";
import type { Column, Draft, Scope } from "./draft.js";
import { anyValuesOf, condition, filledIn, someKind } from "./expressions.js";

/** An aggregate of outer columns alone would belong to the outer query. */
export const argumentScope = (scope: Scope): Scope => ({ ...scope, outer: [], depth: 0 });

export function aggregate(draft: Draft, scope: Scope, kind: Kind): Column {
  const { random, dialect } = draft;
  const inner = { ...argumentScope(scope), depth: scope.outer.length === 0 ? scope.depth : 0 };
  const [call, cast = ""] = random.pick(dialect.aggregates[kind]).split(/(?=::)/);
  const filter =
    draft.isPostgres && random.chance(0.12)
      ? optional(sql` FILTER (WHERE ${condition(draft, inner, 0)})`)
      : "";
  draft.features.add("aggregates");
  return {
    ...anyValuesOf(kind, 2),
    isComputed: true,
    sql: sql`${filledIn(draft, inner, kind, call, 1)}${filter}${cast}`,
  };
}

/** Nothing may be computed from it, or be ordered by it. */
export function impreciseAggregate(draft: Draft, scope: Scope): Sql {
  const columns = scope.columns.filter(({ kind }) => kind === "float" || kind === "int");
  return filledIn(
    draft,
    { ...argumentScope(scope), columns },
    "float",
    draft.random.pick(draft.dialect.impreciseAggregates),
    0,
  );
}

export interface Grouping {
  /** GROUP BY and HAVING. */
  readonly sql: Sql;
  readonly scope: Scope;
  readonly rows: number;
}

function groupingKey(draft: Draft, scope: Scope): Column[] {
  const { random } = draft;
  const column = random.pick(random.chance(0.3) ? scope.columns.slice(0, 1) : scope.columns);
  if (!draft.isOrdered(column.kind)) return [];
  if (random.chance(0.85)) return [column];
  const form = random.pick(draft.dialect.forms[column.kind]);
  const expression = filledIn(draft, argumentScope(scope), column.kind, form, 0);
  const usesColumn = /\br\d+\./.test(render(expression));
  return [usesColumn ? { ...anyValuesOf(column.kind, 2), isComputed: true, sql: expression } : column];
}

export function grouped(draft: Draft, scope: Scope, rows: number, wanted: readonly Kind[]): Grouping {
  const { random } = draft;
  const keys = [...new Set(random.times(0, 3, () => groupingKey(draft, scope)).flat())];
  const kinds = [...wanted, ...random.times(1, 2, () => someKind(draft, scope))];
  const columns = [...keys, ...kinds.map((kind) => aggregate(draft, scope, kind))];
  const keyList = list(keys.map((key) => optional(key.sql)));
  const hasSets = draft.isPostgres && keys.length > 0 && rows * 4 < draft.budget.rows && random.chance(0.12);
  if (hasSets) {
    draft.features.add("grouping sets");
    columns.push({ ...anyValuesOf("int", 2), isComputed: true, sql: sql`grouping(${keys[0].sql})` });
  }
  const groups =
    Math.min(
      rows,
      keys.reduce((product, key) => product * (key.isComputed ? rows : key.distinct + 1), 1),
    ) * (hasSets ? 4 : 1);
  const after: Scope = {
    ...scope,
    columns,
    repeats: (scope.repeats / rows) * (draft.database.isLarge && keys.length > 0 ? rows : groups),
  };
  const sets = [
    sql`ROLLUP (${keyList})`,
    sql`CUBE (${keyList})`,
    sql`GROUPING SETS (${keyList})`,
    sql`GROUPING SETS ((${keyList}), (), ())`,
  ];
  const by = hasSets ? random.pick(sets) : keyList;
  const groupBy = keys.length > 0 ? optional(sql` GROUP BY ${by}`) : "";
  const having =
    random.chance(0.25) && (keys.length > 0 || draft.isPostgres)
      ? optional(sql` HAVING ${condition(draft, after, 1)}`)
      : "";
  return { sql: sql`${groupBy}${having}`, scope: after, rows: groups };
}
