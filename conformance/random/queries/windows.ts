// Window calls. One that can see the order of peers is given none, by ordering on the rows' identity last.
import { list, optional, sql, type Sql } from "../fragment.js";
import type { Kind } from "../schema/model.js";
import type { Column, Draft, Scope } from "./draft.js";
import { anyValuesOf, condition, filledIn, someKind, value } from "./expressions.js";
import { argumentScope } from "./grouping.js";
import { direction } from "./ordering.js";

/** Beyond so many rows, only frames that every engine computes in linear time. */
const MAX_ROWS_FOR_ANY_FRAME = 500;
const BOUNDS = [
  "UNBOUNDED PRECEDING",
  "2 PRECEDING",
  "1 PRECEDING",
  "CURRENT ROW",
  "1 FOLLOWING",
  "3 FOLLOWING",
  "UNBOUNDED FOLLOWING",
];
const KINDS_WITH_DISTANCE: readonly Kind[] = ["int", "numeric", "float"];

type Call = readonly [Kind, Sql];

/** What goes within OVER (…). */
interface Windows {
  readonly unordered: Sql;
  readonly withPeers: Sql;
  readonly withoutPeers: Sql;
  readonly hasDistance: boolean;
  readonly rows: number;
}

function frame(draft: Draft, { rows, hasDistance }: Windows, unit: "ROWS" | "RANGE" | "GROUPS"): string {
  const { random } = draft;
  const isCheap = rows <= MAX_ROWS_FOR_ANY_FRAME;
  const bounds = BOUNDS.filter((bound) => unit !== "RANGE" || hasDistance || !/^\d/.test(bound));
  const start = isCheap || unit === "ROWS" ? random.int(0, bounds.length - 2) : 0;
  const end = random.int(Math.max(start, 1), bounds.length - (isCheap || start === 0 ? 1 : 2));
  const excludes = draft.isPostgres && isCheap && random.chance(0.25);
  const exclusion = excludes ? ` EXCLUDE ${random.pick(["CURRENT ROW", "GROUP", "TIES"])}` : "";
  return ` ${unit} BETWEEN ${bounds[start]} AND ${bounds[end]}${exclusion}`;
}

function ranking({ random }: Draft, { withPeers, withoutPeers }: Windows): Call {
  return random.pick<Call>([
    ["int", sql`${random.pick(["rank", "dense_rank"])}() OVER (${withPeers})`],
    ["float", sql`${random.pick(["percent_rank", "cume_dist"])}() OVER (${withPeers})`],
    ["int", sql`${random.pick(["row_number()", "row_number()", "ntile(3)"])} OVER (${withoutPeers})`],
  ]);
}

function otherRowsValue(draft: Draft, scope: Scope, windows: Windows): Call {
  const { random } = draft;
  const kind = someKind(draft, scope);
  const argument = value(draft, scope, kind, 1).sql;
  const framed = sql`${windows.withoutPeers}${frame(draft, windows, "ROWS")}`;
  const call = random.pick([
    sql`${random.pick(["lag", "lead"])}(${argument}${random.pick(["", ", 2"])}) OVER (${windows.withoutPeers})`,
    sql`${random.pick(["first_value", "last_value"])}(${argument}) OVER (${framed})`,
    sql`nth_value(${argument}, 2) OVER (${framed})`,
  ]);
  return [kind, call];
}

function aggregateOverFrame(draft: Draft, scope: Scope, windows: Windows): Call {
  const { random, isPostgres } = draft;
  const { unordered, withPeers, withoutPeers } = windows;
  const wanted = someKind(draft, scope);
  // OVER takes neither DISTINCT nor an aggregate's own ORDER BY.
  const formsOf = (kind: Kind): string[] =>
    draft.dialect.aggregates[kind].filter((form) => !form.includes("ORDER BY"));
  const kind = formsOf(wanted).length > 0 ? wanted : "int";
  const [form, cast = ""] = random
    .pick(formsOf(kind))
    .replace(/\{\|+DISTINCT \}/, "")
    .split(/(?=::)/);
  const isGrouped = scope.columns.some(({ isComputed }) => isComputed);
  const filter =
    isPostgres && !isGrouped && random.chance(0.1)
      ? optional(sql` FILTER (WHERE ${condition(draft, scope, 0)})`)
      : "";
  const over = random.pick([
    unordered,
    withPeers,
    sql`${withoutPeers}${frame(draft, windows, "ROWS")}`,
    sql`${withPeers}${frame(draft, windows, "RANGE")}`,
    sql`${withPeers}${frame(draft, windows, isPostgres ? "GROUPS" : "RANGE")}`,
  ]);
  return [kind, sql`${filledIn(draft, scope, kind, form, 1)}${filter} OVER (${over})${cast}`];
}

export function windowCall(draft: Draft, scope: Scope, identity: readonly Column[], rows: number): Column {
  const { random } = draft;
  const sortable = (columns: readonly Column[]): Column[] =>
    columns.filter(({ kind }) => draft.isOrdered(kind));
  const ordered = sortable(scope.columns);
  const key = ordered.length > 0 ? random.pick(ordered) : value(draft, scope, "int", 0);
  const unordered =
    ordered.length > 0 && random.chance(0.65) ? optional(sql`PARTITION BY ${random.pick(ordered).sql} `) : "";
  const withPeers = sql`${unordered}ORDER BY ${key.sql}${direction(draft)}`;
  const withoutPeers = list([withPeers, ...sortable(identity).map((column) => column.sql)]);
  const windows = {
    unordered,
    withPeers,
    withoutPeers,
    rows,
    hasDistance: KINDS_WITH_DISTANCE.includes(key.kind),
  };
  const [kind, call] = random.weighted([
    [3, () => ranking(draft, windows)],
    [3, () => otherRowsValue(draft, argumentScope(scope), windows)],
    [5, () => aggregateOverFrame(draft, argumentScope(scope), windows)],
  ]);
  draft.features.add("windows");
  return { ...anyValuesOf(kind, 2), isComputed: true, sql: call };
}
