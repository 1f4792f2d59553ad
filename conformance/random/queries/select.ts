// Queries: a SELECT, a set operation, or either under WITH.
import { list, optional, sql, type Sql } from "../fragment.js";
import type { Kind } from "../schema/model.js";
import { outputName, type Column, type Draft, type Place, type Scope, type Select } from "./draft.js";
import { anyValuesOf, condition, link, value } from "./expressions.js";
import { fromClause, storedTable, where } from "./from.js";
import { grouped, impreciseAggregate } from "./grouping.js";
import { direction, withLimit, withOrder, withVaryingLimit } from "./ordering.js";
import { joinLikeCondition } from "./subqueries.js";
import { windowCall } from "./windows.js";

/** About how many rows a set-returning function gives. */
const EXPANSION = 4;

interface Source {
  /** FROM and WHERE. */
  readonly sql: Sql;
  readonly scope: Scope;
  readonly identity: readonly Column[];
  readonly rows: number;
}

export function source(draft: Draft, place: Place): Source {
  const { random, database } = draft;
  const from = fromClause(
    draft,
    place,
    random.pick(place.depth > 0 ? [0, 0, 0, 1, 1, 1, 2, 3] : [0, 0, 0, 1]),
  );
  const scope: Scope = { ...place, columns: from.columns, repeats: place.repeats * from.rows };
  const conjuncts: Sql[] = Array.from({ length: random.pick([0, 0, 0, 1, 1, 1, 1, 2]) }, () =>
    condition(draft, scope, random.int(0, 2)),
  );
  if (place.outer.length > 0 && random.chance(0.7))
    conjuncts.push(link(draft, from.columns, place.outer).sql);
  if (database.isLarge && place.repeats === 1 && random.chance(0.25))
    conjuncts.push(joinLikeCondition(draft, scope));
  return { sql: sql`FROM ${from.sql}${where(conjuncts)}`, scope, identity: from.identity, rows: from.rows };
}

function targets(draft: Draft, scope: Scope, kinds: readonly Kind[] | undefined): Column[] {
  const { random } = draft;
  const chosen = kinds ?? random.times(1, 4, () => random.pick(scope.columns).kind);
  return chosen.map((kind) => value(draft, scope, kind, random.pick([0, 0, 1, 1, 2])));
}

const targetList = (outputs: readonly Column[]): Sql =>
  list(outputs.map((output, at) => optional(sql`${output.sql} AS ${outputName(at)}`)));

const isComparable = (draft: Draft, outputs: Select["outputs"]): boolean =>
  outputs.every(({ kind }) => draft.isOrdered(kind));

/** With `isOutermost`, it may have a last column beyond `outputs`, which is imprecise. */
function groupedSelect(
  draft: Draft,
  from: Source,
  kinds: readonly Kind[] | undefined,
  isOutermost: boolean,
): Select {
  const { random } = draft;
  const { scope, ...grouping } = grouped(draft, from.scope, from.rows, kinds ?? []);
  const isComputed = kinds !== undefined || random.chance(0.4);
  const outputs = isComputed ? targets(draft, scope, kinds) : [...scope.columns];
  if (!kinds && random.chance(0.1)) outputs.push(windowCall(draft, scope, scope.columns, grouping.rows));
  const imprecise =
    isOutermost && random.chance(0.15)
      ? optional(sql`, ${impreciseAggregate(draft, from.scope)} AS imprecise`)
      : "";
  // Without GROUP BY, a select list that happens to have no aggregate gives a row for each of the input's.
  const rows = isComputed ? Math.max(grouping.rows, from.rows) : grouping.rows;
  return { sql: sql`SELECT ${targetList(outputs)}${imprecise} ${from.sql}${grouping.sql}`, outputs, rows };
}

function ungroupedSelect(draft: Draft, from: Source, kinds: readonly Kind[] | undefined): Select {
  const { random } = draft;
  let outputs = targets(draft, from.scope, kinds);
  if (random.chance(0.15)) {
    // Two windows may each take identical rows in another order, which only the reference engine can tell.
    const maxCalls = draft.database.isLarge ? 1 : 2;
    const calls = random.times(1, maxCalls, () => windowCall(draft, from.scope, from.identity, from.rows));
    outputs = kinds
      ? outputs.map((output) => calls.find(({ kind }) => kind === output.kind) ?? output)
      : [...outputs, ...calls];
  }
  const isDistinct = isComparable(draft, outputs) && random.chance(0.15);
  if (isDistinct) draft.features.add("distinct");
  return {
    sql: sql`SELECT ${isDistinct ? optional("DISTINCT ") : ""}${targetList(outputs)} ${from.sql}`,
    outputs,
    rows: from.rows,
  };
}

/** Has a set-returning function in its select list. */
function expandingSelect(draft: Draft, from: Source): Select {
  const array = value(draft, { ...from.scope, depth: 0 }, "array", 1).sql;
  const call = draft.random.pick([sql`unnest(${array})`, `generate_series(1, ${EXPANSION})`]);
  const outputs = [...targets(draft, from.scope, undefined), { ...anyValuesOf("int", EXPANSION), sql: call }];
  draft.features.add("unnest");
  return { sql: sql`SELECT ${targetList(outputs)} ${from.sql}`, outputs, rows: from.rows * EXPANSION };
}

export function simpleSelect(
  draft: Draft,
  place: Place,
  kinds?: readonly Kind[],
  isOutermost = false,
): Select {
  const from = source(draft, place);
  const mayExpand = !kinds && draft.isPostgres && from.rows * EXPANSION < draft.allowance(place);
  return draft.random.weighted([
    [draft.database.isLarge ? 7 : 3, () => groupedSelect(draft, from, kinds, isOutermost)],
    [7, () => ungroupedSelect(draft, from, kinds)],
    [mayExpand ? 0.3 : 0, () => expandingSelect(draft, from)],
  ]);
}

function distinctOn(draft: Draft, place: Place, kinds: readonly Kind[] | undefined): Select {
  const from = source(draft, place);
  const outputs = targets(draft, from.scope, kinds);
  const keys = outputs.map((_, at) => outputName(at) + direction(draft)).join(", ");
  draft.features.add("distinct");
  return {
    sql: sql`(SELECT DISTINCT ON (c0) ${list(outputs.map((output, at) => sql`${output.sql} AS ${outputName(at)}`))} ${from.sql} ORDER BY ${keys})`,
    outputs,
    rows: from.rows,
  };
}

/** Ordered by the columns of its tables, which is what an index can serve, and limited. */
export function firstRows(draft: Draft, place: Place, kinds?: readonly Kind[]): Select {
  const { random } = draft;
  const from = source(draft, place);
  const outputs = targets(draft, from.scope, kinds);
  const leading = random.some(from.scope.columns, random.int(0, 2));
  const shared = random.chance(0.6) ? random.pick(["", " DESC"]) : undefined;
  const keys = [...leading, ...from.identity]
    .filter(({ kind }) => draft.isOrdered(kind))
    .map((column) => sql`${column.sql}${shared ?? direction(draft)}`);
  const select = sql`SELECT ${targetList(outputs)} ${from.sql}${keys.length > 0 ? sql` ORDER BY ${list(keys)}` : ""}`;
  return withLimit(draft, { sql: select, outputs, rows: from.rows });
}

function setOperation(draft: Draft, place: Place, kinds: readonly Kind[] | undefined): Select {
  const { random } = draft;
  const inner = { ...place, depth: Math.max(place.depth - 1, 0) };
  const left = query(draft, inner, kinds);
  const right = query(
    draft,
    inner,
    left.outputs.map(({ kind }) => kind),
  );
  const operators = [
    "UNION ALL",
    "UNION ALL",
    "UNION DISTINCT",
    "EXCEPT DISTINCT",
    "EXCEPT ALL",
    "INTERSECT DISTINCT",
    "INTERSECT ALL",
  ];
  const operator = isComparable(draft, left.outputs) ? random.pick(operators) : "UNION ALL";
  draft.features.add("set operations");
  return {
    sql: sql`(${left.sql})${optional(sql` ${operator} (${right.sql})`)}`,
    outputs: left.outputs.map((output, at) => ({
      ...output,
      distinct: Math.min(output.distinct, right.outputs[at].distinct),
    })),
    rows: left.rows + right.rows,
  };
}

/** A walk of at most two steps along two integer columns of a table. */
function recursiveQuery(draft: Draft, place: Place, name: string): Select {
  const { random } = draft;
  const start = simpleSelect(draft, { ...place, depth: 0 }, ["int"]);
  const table = storedTable(draft, { ...place, repeats: place.repeats * start.rows });
  const [from, to] = [0, 1].map(
    () => value(draft, { ...place, outer: [], columns: table.columns }, "int", 0).sql,
  );
  const step = sql`SELECT (${to})::int8, c1 + 1 FROM ${name} JOIN ${table.sql} ON ${from} = c0 WHERE c1 < 2`;
  draft.features.add("recursion");
  return {
    sql: sql`SELECT c0::int8 AS c0, 0 AS c1 FROM (${start.sql}) AS start ${random.pick(["UNION", "UNION ALL"])} ${step}`,
    outputs: [anyValuesOf("int", 5), anyValuesOf("int", 3)],
    rows: start.rows * 4,
  };
}

function withCommonTable(draft: Draft, place: Place, kinds: readonly Kind[] | undefined): Select {
  const { random, isPostgres } = draft;
  const name = draft.newName("w");
  const isRecursive = isPostgres && !draft.database.isLarge && random.chance(0.2);
  const definition = isRecursive
    ? recursiveQuery(draft, place, name)
    : query(draft, { ...place, depth: place.depth - 1 });
  draft.commonTables.push({ ...definition, sql: name });
  const body = simpleSelect(draft, place, kinds);
  draft.commonTables.pop();
  const hint = isPostgres ? optional(random.pick(["", "", "MATERIALIZED ", "NOT MATERIALIZED "])) : "";
  draft.features.add("common tables");
  return {
    ...body,
    sql: sql`${optional(sql`WITH ${isRecursive ? "RECURSIVE " : ""}${name} AS ${hint}(${definition.sql}) `)}${body.sql}`,
  };
}

/** Has no ORDER BY, so that one can follow. */
export function queryBody(draft: Draft, place: Place, kinds?: readonly Kind[], isOutermost = false): Select {
  const mayNest = draft.allowsQueryIn(place);
  return draft.random.weighted([
    [12, () => simpleSelect(draft, place, kinds, isOutermost)],
    [mayNest ? 1.5 : 0, () => setOperation(draft, place, kinds)],
    [mayNest ? 1 : 0, () => withCommonTable(draft, place, kinds)],
  ]);
}

/** Without `kinds`, it has whatever columns suit its tables. */
export function query(draft: Draft, place: Place, kinds?: readonly Kind[]): Select {
  if (draft.isPostgres && draft.random.chance(0.04)) return distinctOn(draft, place, kinds);
  if (draft.random.chance(0.06)) return firstRows(draft, place, kinds);
  const body = queryBody(draft, place, kinds);
  const counts = place.outer.filter(({ kind }) => kind === "int");
  if (draft.isPostgres && counts.length > 0 && draft.random.chance(0.05))
    return withVaryingLimit(draft, body, draft.random.pick(counts).sql);
  return draft.random.chance(0.15) ? withOrder(draft, body, draft.random.chance(0.85)) : body;
}
