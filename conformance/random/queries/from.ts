// FROM clauses: tables, subqueries, lists, and joins of them.
import { list, optional, physical, sql, type Sql } from "../fragment.js";
import { keyOf, type Table, type Values } from "../schema/model.js";
import { outputName, type Column, type Draft, type Place, type Scope, type Select } from "./draft.js";
import { anyValuesOf, condition, link, literal, someKind, value } from "./expressions.js";
import { query } from "./select.js";

const MAX_USING_ROWS = 30;

export interface Relation {
  readonly sql: Sql;
  readonly columns: readonly Column[];
  /** Rows that agree on these agree on all. */
  readonly identity: readonly Column[];
  readonly rows: number;
  readonly isJoin?: boolean;
}

/** `needed` keeps the query's work bounded, so shrinking leaves it in. */
export function where(conjuncts: readonly Sql[], needed: readonly Sql[] = []): Sql {
  if (conjuncts.length + needed.length === 0) return "";
  const clause = sql` WHERE ${list([...needed, ...conjuncts.map(optional)], " AND ")}`;
  return needed.length > 0 ? clause : optional(clause);
}

export function tableAs(draft: Draft, table: Table, hint: Sql = ""): Relation {
  const alias = draft.newName("r");
  const columns = draft.columnsOf(table).map((column) => ({
    ...column,
    sql: `${alias}.${column.name}`,
    isLeadingKey: column === keyOf(table).at(0),
  }));
  const identity = table.keyLength > 0 ? columns.slice(0, table.keyLength) : columns;
  return { sql: sql`${table.name}${hint} AS ${alias}`, columns, identity, rows: Math.max(table.rows, 1) };
}

export function storedTable(draft: Draft, place: Place): Relation {
  const { random, database } = draft;
  const bySize = database.tables.toSorted((left, right) => left.rows - right.rows);
  const affordable = bySize.filter(({ rows }, at) => at === 0 || rows <= draft.allowance(place));
  const favoured = draft.written
    ? affordable.filter((each) => each === draft.written)
    : affordable.slice(database.isLarge ? -2 : 0);
  const table = random.pick(favoured.length > 0 && random.chance(0.65) ? favoured : affordable);
  if (table.indexes.length === 0 || random.chance(0.8)) return tableAs(draft, table);
  const index = `FORCE_INDEX = ${random.pick(table.indexes)}`;
  draft.features.add("forced indexes");
  return tableAs(draft, table, physical(draft.isPostgres ? ` /*@ ${index} */` : `@{${index}}`));
}

function named(
  draft: Draft,
  { outputs, rows }: Omit<Select, "sql">,
  spell: (alias: string) => Sql,
): Relation {
  const alias = draft.newName("r");
  const columns = outputs.map(({ kind, distinct, sample, family }, at) => ({
    kind,
    distinct,
    sample,
    family,
    sql: `${alias}.${outputName(at)}`,
  }));
  return { sql: spell(alias), columns, identity: columns, rows };
}

function derivedTable(draft: Draft, place: Place, prefix = ""): Relation {
  const inner = query(draft, { ...place, depth: place.depth - 1 });
  draft.features.add(prefix ? "lateral" : "derived tables");
  return named(draft, inner, (alias) => sql`${prefix}(${inner.sql}) AS ${alias}`);
}

function valuesList(draft: Draft): Relation {
  const { random, database } = draft;
  const outputs: Values[] = random.times(1, 2, () => ({
    ...random.pick(random.pick(database.tables).columns),
    distinct: 2,
  }));
  const rows = random.times(1, 4, () =>
    optional(sql`(${list(outputs.map((values) => literal(draft, values)))})`),
  );
  const names = outputs.map((_, at) => outputName(at)).join(", ");
  return named(
    draft,
    { outputs, rows: rows.length },
    (alias) => sql`(VALUES ${list(rows)}) AS ${alias} (${names})`,
  );
}

/** It may use the columns to its left. */
function unnested(draft: Draft, place: Place, columns: readonly Column[]): Relation {
  const array = value(draft, { ...place, columns, depth: 0 }, "array", 1).sql;
  const outputs = [anyValuesOf("int", 3), anyValuesOf("int", 3)];
  draft.features.add("unnest");
  if (draft.isPostgres)
    return named(
      draft,
      { outputs, rows: 3 },
      (alias) => sql`unnest(${array}) WITH ORDINALITY AS ${alias} (c0, c1)`,
    );
  const [element, offset] = [draft.newName("element"), draft.newName("position")];
  const own = [element, offset].map((name, at) => ({ ...outputs[at], sql: name }));
  return {
    sql: sql`UNNEST(${array}) AS ${element} WITH OFFSET AS ${offset}`,
    columns: own,
    identity: own,
    rows: 3,
  };
}

/** Two subqueries merged on their first columns. */
function joinUsing(draft: Draft, place: Place): Relation {
  const { random } = draft;
  const [left, right] = [0, 1].map(() =>
    storedTable(draft, { ...place, repeats: place.repeats * MAX_USING_ROWS }),
  );
  const kind = random.pick(["int", "int", "numeric", "text"] as const);
  const key = draft.newName("key");
  const [first, second] = [left, right].map((table) => {
    const scope = { ...place, columns: table.columns, depth: 0 };
    const other = random.pick(table.columns);
    const body = sql`SELECT ${value(draft, scope, kind, 1).sql} AS ${key}, ${other.sql} AS c0 FROM ${table.sql}`;
    return named(draft, { outputs: [other], rows: table.rows }, (alias) => sql`(${body}) AS ${alias}`);
  });
  // Once it is grouped by, PostgreSQL lets no subquery use a merged column that needed a cast.
  const columns = [
    { ...anyValuesOf(kind, 4), sql: key, isComputed: true },
    ...first.columns,
    ...second.columns,
  ];
  const type = random.pick(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]);
  draft.features.add("joins with USING");
  const rows = Math.max((left.rows * right.rows) / 4, left.rows, right.rows);
  return {
    sql: sql`${first.sql} ${type} ${second.sql} USING (${key})`,
    columns,
    identity: columns,
    rows,
    isJoin: true,
  };
}

/** A SELECT without FROM, whose values may come from the enclosing queries. */
function oneRow(draft: Draft, place: Place): Relation {
  const { random } = draft;
  const scope: Scope = { ...place, columns: place.outer, depth: place.depth - 1 };
  const outputs = random.times(1, 2, () => value(draft, scope, someKind(draft, scope), 1));
  const targets = list(outputs.map((output, at) => sql`${output.sql} AS ${outputName(at)}`));
  return named(draft, { outputs, rows: 1 }, (alias) => sql`(SELECT ${targets}) AS ${alias}`);
}

function item(draft: Draft, place: Place): Relation {
  const { random } = draft;
  const commonTables = draft.commonTables.filter(({ rows }) => rows <= draft.allowance(place));
  function commonTable(): Relation {
    const common = random.pick(commonTables);
    return named(draft, common, (alias) => sql`${common.sql} AS ${alias}`);
  }
  return random.weighted([
    [10, () => storedTable(draft, place)],
    [draft.allowsQueryIn(place) ? 2.5 : 0, () => derivedTable(draft, place)],
    [commonTables.length > 0 ? 15 : 0, commonTable],
    [draft.isPostgres ? 0.3 : 0, () => valuesList(draft)],
    [place.outer.length > 0 ? 0.6 : 0.1, () => oneRow(draft, place)],
    [!draft.database.isLarge && place.repeats < 5 ? 0.4 : 0, () => joinUsing(draft, place)],
  ]);
}

export function fromClause(draft: Draft, place: Place, joins: number): Relation {
  let relation = item(draft, place);
  for (let count = 0; count < joins; count++) relation = joinedTo(draft, relation, place) ?? relation;
  return relation;
}

/** Undefined if the join that was drawn is beyond the budget. */
function joinedTo(draft: Draft, left: Relation, place: Place): Relation | undefined {
  const { random, database, budget } = draft;
  const type = random.pick([
    "JOIN",
    "JOIN",
    "JOIN",
    "JOIN",
    "LEFT JOIN",
    "LEFT JOIN",
    "LEFT JOIN",
    "RIGHT JOIN",
    "FULL JOIN",
  ]);
  const perRow: Place = {
    ...place,
    outer: [...left.columns, ...place.outer],
    repeats: place.repeats * left.rows,
  };
  const mayCorrelate = type === "JOIN" || type === "LEFT JOIN";
  let isCorrelated = false;
  const correlated = (relation: Relation): Relation => ((isCorrelated = true), relation);
  const right = random.weighted([
    [10, () => item(draft, place)],
    [1, () => fromClause(draft, { ...place, depth: 0 }, 1)],
    [
      mayCorrelate && draft.isPostgres && draft.allowsQueryIn(perRow) ? 2 : 0,
      () => correlated(derivedTable(draft, perRow, "LATERAL ")),
    ],
    [mayCorrelate ? 0.6 : 0, () => correlated(unnested(draft, place, left.columns))],
  ]);
  const columns = [...left.columns, ...right.columns];
  const pairs = left.rows * right.rows;
  const isLoop = type !== "FULL JOIN" && random.chance(isCorrelated ? 0.6 : 0.1);
  const links = isLoop
    ? []
    : random.times(1, random.chance(0.2) ? 2 : 1, () => link(draft, left.columns, right.columns));
  const rows = Math.max(pairs / Math.max(1, ...links.map(({ distinct }) => distinct)), left.rows, right.rows);
  if (rows > draft.allowance(place) || (!database.isLarge && pairs * place.repeats > budget.pairs))
    return undefined;

  const scope = {
    ...place,
    columns,
    repeats: place.repeats * (database.isLarge ? rows : pairs),
    depth: type === "FULL JOIN" ? 0 : place.depth,
  };
  const extra = random.chance(isLoop ? 0.7 : 0.25) ? [optional(condition(draft, scope, 1))] : [];
  const conjuncts = [
    ...links.map((each) => (database.isLarge ? { parts: each.sql.parts } : each.sql)),
    ...extra,
  ];
  const on = conjuncts.length > 0 ? list(conjuncts, " AND ") : "true";
  draft.features.add(type === "JOIN" ? "inner joins" : "outer joins");
  const spelt: Sql = type === "JOIN" ? type : { parts: [type], fallback: "JOIN" };
  return {
    sql: sql`${left.sql}${optional(sql` ${spelt} ${right.isJoin ? sql`(${right.sql})` : right.sql} ON ${on}`)}`,
    columns,
    identity: [...left.identity, ...right.identity],
    rows,
    isJoin: true,
  };
}
