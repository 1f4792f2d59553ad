// Random values and conditions over the columns in sight.
import { list, optional, sql, type Fragment, type Sql } from "../fragment.js";
import { NEAR_MISSES, ordinaryValues } from "../schema/column-types.js";
import { quoted, type Kind, type Values } from "../schema/model.js";
import { POSTGRES } from "./dialects.js";
import type { Column, Draft, Scope } from "./draft.js";
import { scalarSubquery, subqueryCondition } from "./subqueries.js";

export const COMPARISONS = ["=", "=", "<>", "<>", "<", "<=", "<=", ">", ">=", ">="];

/** The kinds that a value can be compared with after a cast, which is where key ranges are easy to get wrong. */
const RELATED_KINDS: Partial<Record<Kind, readonly Kind[]>> = {
  int: ["numeric", "float"],
  numeric: ["int", "float"],
  float: ["int", "numeric"],
  date: ["timestamp"],
  timestamp: ["date"],
};

export function anyValuesOf(kind: Kind, distinct: number): Values {
  return { kind, distinct, sample: (random) => random.pick(ordinaryValues(kind)) };
}

/** With `isUntyped`, PostgreSQL's dialect leaves a string's type to what it is compared with. */
export function literal(draft: Draft, values: Values, isUntyped = false): Fragment {
  const { random, dialect } = draft;
  const { kind } = values;
  function draw(): Fragment {
    const text = random.chance(0.08) ? random.pick(NEAR_MISSES[kind]) : values.sample(random);
    const spelling =
      isUntyped && draft.isPostgres && kind === "text" ? quoted(text) : dialect.literal(kind, text);
    return {
      parts: [spelling],
      role: kind,
      redraw: draw,
      parameterType: kind === "text" ? undefined : parameterType(kind, text),
    };
  }
  return random.chance(0.015) ? { parts: [`CAST(NULL AS ${dialect.types[kind]})`], role: kind } : draw();
}

/** The type that the literal has, so that a parameter in its place changes no result's type. */
function parameterType(kind: Kind, text: string): string | undefined {
  if (kind === "int") return Math.abs(Number(text)) < 2 ** 31 - 1 ? "int4" : undefined;
  return POSTGRES.types[kind];
}

function ofKind(draft: Draft, kind: Kind, body: Sql): Fragment {
  const fallback = kind === "bool" ? "true" : draft.dialect.literal(kind, ordinaryValues(kind)[1]);
  return { parts: [body], role: kind, fallback };
}

/** A kind that some column in sight has, if one can be compared. */
export function someKind(draft: Draft, { columns }: Scope): Kind {
  const kind = columns.length > 0 ? draft.random.pick(columns).kind : "int";
  return draft.isOrdered(kind) ? kind : "int";
}

/** `size` bounds how deeply it nests. */
export function value(draft: Draft, scope: Scope, kind: Kind, size: number): Column {
  const { random, dialect } = draft;
  const visible = scope.outer.length > 0 && random.chance(0.15) ? scope.outer : scope.columns;
  const columns = visible.filter((column) => column.kind === kind);
  if (size === 0 || random.chance(columns.length > 0 ? 0.55 : 0.15)) {
    if (columns.length === 0 || random.chance(0.08))
      return { ...anyValuesOf(kind, 1), sql: literal(draft, anyValuesOf(kind, 1)) };
    const column = random.pick(columns);
    return { ...column, sql: ofKind(draft, kind, column.sql) };
  }
  let body: Sql;
  if (random.chance(0.12) && draft.allowsQueryIn(scope)) body = scalarSubquery(draft, scope, kind);
  else if (kind === "bool" && random.chance(0.5)) body = condition(draft, scope, size - 1);
  else
    body = filledIn(
      draft,
      scope,
      kind,
      formFor(draft, scope, dialect.forms[random.chance(0.25) ? "any" : kind]),
      size - 1,
    );
  return { ...anyValuesOf(kind, 2), sql: ofKind(draft, kind, body) };
}

/** Mostly one that a column in sight fits, since a form of constants alone gives the same for every row. */
function formFor({ random }: Draft, { columns }: Scope, forms: readonly string[]): string {
  const holes = ["{T}", "{U}", ...new Set(columns.map(({ kind }) => `{${kind}}`))];
  const fitting = forms.filter((form) => holes.some((hole) => form.includes(hole)));
  return random.pick(fitting.length > 0 && random.chance(0.95) ? fitting : forms);
}

/** Fills the holes of one of a dialect's forms. */
export function filledIn(draft: Draft, scope: Scope, kind: Kind, form: string, size: number): Fragment {
  const [text, ...errors] = form.split(" !");
  for (const code of errors) draft.possibleErrors.add(code);
  const shared = someKind(draft, scope);
  let repeated: Sql | undefined;
  function fill(hole: string): Sql {
    if (hole.includes("|")) return draft.random.pick(hole.split("|"));
    if (hole === "V") return (repeated ??= repeatedValue(draft, scope, kind));
    const holeKind = hole === "T" ? kind : hole === "U" ? shared : (hole as Kind);
    return holeKind === "bool" && hole !== "T"
      ? condition(draft, scope, size)
      : value(draft, scope, holeKind, size).sql;
  }
  return { parts: text.split(/\{(.*?)\}/).map((piece, index) => (index % 2 === 0 ? piece : fill(piece))) };
}

function repeatedValue(draft: Draft, scope: Scope, formKind: Kind): Sql {
  const kind = formKind === "array" ? "int" : formKind;
  return sql`CAST(${value(draft, scope, kind, 0).sql} AS ${draft.dialect.types[kind]!})`;
}

export function condition(draft: Draft, scope: Scope, size: number): Fragment {
  const { random } = draft;
  const candidates = scope.columns.filter(({ kind }) => draft.isOrdered(kind));
  const body = random.weighted<Sql>([
    [size > 0 ? 3 : 0, () => connected(draft, scope, size - 1)],
    [candidates.length > 0 ? 6 : 0, () => columnTest(draft, scope, candidates)],
    [
      2,
      () =>
        filledIn(
          draft,
          size > 1 ? scope : { ...scope, depth: 0 },
          "bool",
          formFor(draft, scope, nonRecursive(draft, size)),
          Math.max(size - 1, 0),
        ),
    ],
    [size > 0 && draft.allowsQueryIn(scope) ? 3 : 0, () => subqueryCondition(draft, scope)],
    [scope.columns.some(({ kind }) => kind === "bool") ? 1 : 0.05, () => value(draft, scope, "bool", 0).sql],
  ]);
  return ofKind(draft, "bool", body);
}

/** At the deepest level, no form that needs another condition. */
function nonRecursive({ dialect }: Draft, size: number): readonly string[] {
  return size > 0 ? dialect.forms.bool : dialect.forms.bool.filter((form) => !/\{(bool|U)\}/.test(form));
}

function connected(draft: Draft, scope: Scope, size: number): Sql {
  const { random } = draft;
  const parts = random.times(2, 3, () => optional(condition(draft, scope, size)));
  const joined = sql`(${list(parts, random.pick([" AND ", " OR ", " OR ", " OR "]))})`;
  return random.chance(0.2) ? sql`(NOT ${joined})` : joined;
}

/** The tests that key ranges, block skipping and filters on encoded data are made from. */
function columnTest(draft: Draft, scope: Scope, candidates: readonly Column[]): Sql {
  const { random } = draft;
  const [column, other] = [random.pick(candidates), random.pick(candidates)];
  const nullTest = random.pick(["IS NULL", "IS NOT NULL", "IS NOT NULL"]);
  const not = random.pick(["", "NOT "]);
  const comparison = random.pick(COMPARISONS);
  function constant(of = column): Sql {
    const related = RELATED_KINDS[of.kind];
    if (!related || !draft.isPostgres || random.chance(0.85)) return literal(draft, of, true);
    return literal(draft, anyValuesOf(random.pick(related), 1));
  }
  return random.weighted<Sql>([
    [5, () => sql`(${column.sql} ${comparison} ${constant()})`],
    [1, () => sql`(${constant()} ${comparison} ${column.sql})`],
    [
      3,
      () =>
        sql`(${column.sql} ${comparison} ${value(draft, { ...scope, depth: 0 }, column.kind, column.kind === "bool" ? 0 : 1).sql})`,
    ],
    [1.5, () => sql`(${column.sql} ${nullTest})`],
    [2, () => sql`(${column.sql} ${not}IN (${list(random.times(1, 5, () => optional(constant())))}))`],
    [1.5, () => sql`(${column.sql} ${not}BETWEEN ${constant()} AND ${constant()})`],
    [
      draft.isPostgres ? 1 : 0,
      () => sql`((${column.sql}, ${other.sql}) ${comparison} (${constant()}, ${constant(other)}))`,
    ],
    [column.kind === "text" ? 3 : 0, () => sql`(${column.sql} ${not}LIKE ${patternFor(draft, column)})`],
  ]);
}

function patternFor({ random, dialect, isPostgres }: Draft, column: Column): string {
  const characters = Array.from(column.sample(random).replaceAll("\\", ""));
  const start = random.pick([0, 0, random.int(0, characters.length)]);
  const piece = characters.slice(start, start + random.int(1, 5)).join("");
  const pattern = (start > 0 ? "%" : "") + piece + random.pick(["%", "%", "_%", "%1", ""]);
  return isPostgres ? quoted(pattern) : dialect.literal("text", pattern);
}

/** An equality between two sets of columns, and about how many different values it compares. */
export function link(
  draft: Draft,
  left: readonly Column[],
  right: readonly Column[],
): { sql: Fragment; distinct: number } {
  const { random } = draft;
  const pairs = left.flatMap((a) =>
    right.filter((b) => a.kind === b.kind && draft.isOrdered(a.kind)).map((b) => [a, b]),
  );
  const related = pairs.filter(([a, b]) => a.family !== undefined && a.family === b.family);
  if (pairs.length === 0) return { sql: ofKind(draft, "bool", "true"), distinct: 1 };
  const [a, b] = random.pick(
    related.length > 0 && random.chance(draft.database.isLarge ? 0.9 : 0.5) ? related : pairs,
  );
  const shift = a.kind === "int" && random.chance(0.08) ? " + 1" : "";
  return {
    sql: ofKind(draft, "bool", sql`(${a.sql}${shift} = ${b.sql})`),
    distinct: Math.max(a.distinct, b.distinct),
  };
}
