// Aggregates, GROUP BY and windows. Each gives columns that the select list then uses like any others.
import { list, optional, render, sql, type Sql } from "../fragment.js";
import type { Kind } from "../schema/model.js";
import type { Column, Draft, Scope } from "./draft.js";
import { anyValuesOf, condition, filledIn, someKind, value } from "./expressions.js";
import { direction } from "./ordering.js";

/** Beyond so many rows, only frames that every engine computes in linear time. */
const MAX_ROWS_FOR_ANY_FRAME = 500;

/** An aggregate of outer columns alone would belong to the outer query. */
const argumentScope = (scope: Scope): Scope => ({ ...scope, outer: [], depth: 0 });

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

const BOUNDS = [
  "UNBOUNDED PRECEDING",
  "2 PRECEDING",
  "1 PRECEDING",
  "CURRENT ROW",
  "1 FOLLOWING",
  "3 FOLLOWING",
  "UNBOUNDED FOLLOWING",
];

function frame(draft: Draft, unit: string, rows: number, allowsOffsets: boolean): string {
  const { random } = draft;
  const isCheap = rows <= MAX_ROWS_FOR_ANY_FRAME;
  const bounds = BOUNDS.filter((bound) => allowsOffsets || !/^\d/.test(bound));
  const start = isCheap || unit === "ROWS" ? random.int(0, bounds.length - 2) : 0;
  const end = random.int(Math.max(start, 1), bounds.length - (isCheap || start === 0 ? 1 : 2));
  const excludes = draft.isPostgres && isCheap && random.chance(0.25);
  const exclusion = excludes ? ` EXCLUDE ${random.pick(["CURRENT ROW", "GROUP", "TIES"])}` : "";
  return ` ${unit} BETWEEN ${bounds[start]} AND ${bounds[end]}${exclusion}`;
}

/** A call that can see the order of peers is given none, by ordering on `identity` last. */
export function windowCall(draft: Draft, scope: Scope, identity: readonly Column[], rows: number): Column {
  const { random } = draft;
  const ordered = scope.columns.filter(({ kind }) => draft.isOrdered(kind));
  const key = ordered.length > 0 ? random.pick(ordered) : value(draft, scope, "int", 0);
  const partition =
    ordered.length > 0 && random.chance(0.65) ? optional(sql`PARTITION BY ${random.pick(ordered).sql} `) : "";
  const partial = sql`${partition}ORDER BY ${key.sql}${direction(draft)}`;
  const total = list([
    partial,
    ...identity.filter(({ kind }) => draft.isOrdered(kind)).map((column) => column.sql),
  ]);
  const kind = someKind(draft, scope);
  const argument = value(draft, argumentScope(scope), kind, 1).sql;
  const summed = value(draft, argumentScope(scope), "int", 1).sql;
  const folds: [Kind, Sql, string?][] = [
    ["int", sql`count(${random.pick([argument, "*"])})`],
    ["int", sql`sum(${summed})`, draft.isPostgres ? "::int8" : ""],
    ["int", sql`max(${summed})`],
    kind === "bool" || kind === "array" || kind === "json"
      ? ["int", "count(*)"]
      : [kind, sql`${random.pick(["min", "max"])}(${argument})`],
    ["numeric", sql`${random.pick(["sum", "avg"])}(${value(draft, argumentScope(scope), "numeric", 0).sql})`],
  ];
  const [foldKind, fold, cast = ""] = random.pick(folds);
  const hasDistance = ["int", "numeric", "float"].includes(key.kind);
  const rowsFrame = frame(draft, "ROWS", rows, true);
  const [resultKind, call] = random.pick<[Kind, Sql]>([
    ["int", sql`${random.pick(["rank", "dense_rank"])}() OVER (${partial})`],
    ["float", sql`${random.pick(["percent_rank", "cume_dist"])}() OVER (${partial})`],
    ["int", sql`${random.pick(["row_number()", "row_number()", "ntile(3)"])} OVER (${total})`],
    [kind, sql`${random.pick(["lag", "lead"])}(${argument}${random.pick(["", ", 2"])}) OVER (${total})`],
    [kind, sql`${random.pick(["first_value", "last_value"])}(${argument}) OVER (${total}${rowsFrame})`],
    [kind, sql`nth_value(${argument}, 2) OVER (${total}${rowsFrame})`],
    [foldKind, sql`${fold} OVER (${partition})${cast}`],
    [foldKind, sql`${fold} OVER (${partial})${cast}`],
    [foldKind, sql`${fold} OVER (${total}${rowsFrame})${cast}`],
    [foldKind, sql`${fold} OVER (${partial}${frame(draft, "RANGE", rows, hasDistance)})${cast}`],
    [
      foldKind,
      sql`${fold} OVER (${partial}${frame(draft, draft.isPostgres ? "GROUPS" : "RANGE", rows, draft.isPostgres)})${cast}`,
    ],
  ]);
  draft.features.add("windows");
  return { ...anyValuesOf(resultKind, 2), isComputed: true, sql: call };
}
