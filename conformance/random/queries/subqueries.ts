// Subqueries within expressions.
import { sql, type Sql } from "../fragment.js";
import type { Kind } from "../schema/model.js";
import { within, type Draft, type Place, type Scope } from "./draft.js";
import { COMPARISONS, condition, link, someKind, value } from "./expressions.js";
import { storedTable, where } from "./from.js";
import { aggregate } from "./grouping.js";
import { orderedBy } from "./ordering.js";
import { query, simpleSelect, source } from "./select.js";

function placeIn(draft: Draft, scope: Scope): Place {
  const place = within(scope);
  return draft.random.chance(0.25) ? { ...place, outer: [] } : place;
}

export function scalarSubquery(draft: Draft, scope: Scope, kind: Kind): Sql {
  const { random } = draft;
  const place = placeIn(draft, scope);
  draft.features.add("subqueries");
  if (kind === "array") {
    const inner = simpleSelect(draft, place, ["int"]);
    return sql`CAST(ARRAY(${inner.sql} ORDER BY c0) AS ${draft.dialect.types.array!})`;
  }
  function aggregated(): Sql {
    const from = source(draft, place);
    return sql`(SELECT ${aggregate(draft, from.scope, kind).sql} ${from.sql})`;
  }
  function unlimited(): Sql {
    draft.possibleErrors.add("21000");
    return sql`(${simpleSelect(draft, place, [kind]).sql})`;
  }
  function first(): Sql {
    const inner = simpleSelect(draft, place, [kind]);
    return sql`(${inner.sql} ${orderedBy(draft, inner.outputs)} LIMIT 1)`;
  }
  return random.weighted([
    [6, aggregated],
    [3, first],
    [0.5, unlimited],
  ]);
}

export function subqueryCondition(draft: Draft, scope: Scope): Sql {
  const { random, isPostgres } = draft;
  const place = placeIn(draft, scope);
  const not = random.pick(["", "NOT "]);
  const kinds = [someKind(draft, scope), someKind(draft, scope)];
  const [left, second] = kinds.map(
    (kind) => value(draft, { ...scope, depth: 0 }, kind, kind === "bool" ? 0 : 1).sql,
  );
  const comparison = random.pick(COMPARISONS);
  draft.features.add("subqueries");
  return random.weighted<Sql>([
    [4, () => sql`(${not}EXISTS (${query(draft, place).sql}))`],
    [4, () => sql`(${left} ${not}IN (${query(draft, place, [kinds[0]]).sql}))`],
    [3, () => sql`(${left} ${comparison} ${scalarSubquery(draft, scope, kinds[0])})`],
    [
      isPostgres ? 2 : 0,
      () =>
        sql`(${left} ${comparison} ${random.pick(["ANY", "ALL"])} (${query(draft, place, [kinds[0]]).sql}))`,
    ],
    [isPostgres ? 1 : 0, () => sql`((${left}, ${second}) ${not}IN (${query(draft, place, kinds).sql}))`],
  ]);
}

/** A conjunct over a table of any size, in one of the shapes that every engine turns into a join or a lookup. */
export function joinLikeCondition(draft: Draft, scope: Scope): Sql {
  const { random } = draft;
  const once: Place = { outer: [], repeats: 1, depth: 0 };
  const table = storedTable(draft, once);
  const inner: Scope = { ...once, columns: table.columns, repeats: table.rows };
  const not = random.pick(["", "NOT "]);
  const filters = random.times(0, 1, () => condition(draft, inner, 1));
  const from = (...conjuncts: Sql[]): Sql => sql`FROM ${table.sql}${where([...filters], conjuncts)}`;
  const member = random.pick(table.columns);
  const related = scope.columns.filter(({ family }) => family === member.family);
  const candidate =
    related.length > 0 ? random.pick(related) : value(draft, { ...scope, depth: 0 }, member.kind, 0);
  const linked = link(draft, scope.columns, table.columns);
  const isSelective = (scope.repeats * table.rows) / linked.distinct <= draft.budget.pairs;
  const key = table.columns.find(({ isLeadingKey }) => isLeadingKey);
  const probe = scope.columns.find(({ family }) => family === key?.family);
  const canLookUp = key && probe && (scope.repeats * table.rows) / key.distinct <= draft.budget.rows;
  const both: Scope = { ...inner, columns: [...scope.columns, ...table.columns] };
  const compared = (): Sql =>
    sql`${candidate.sql} ${random.pick(COMPARISONS)} (SELECT ${aggregate(draft, inner, member.kind).sql}`;
  draft.features.add("subqueries");
  return random.weighted<Sql>([
    [3, () => sql`(${candidate.sql} ${not}IN (SELECT ${member.sql} ${from()}))`],
    [1, () => sql`(${compared()} ${from()}))`],
    [isSelective ? 3 : 0, () => sql`(${not}EXISTS (SELECT 1 ${from(linked.sql)}))`],
    [
      isSelective ? 2 : 0,
      () => sql`(${not}EXISTS (SELECT 1 ${from(linked.sql, condition(draft, both, 0))}))`,
    ],
    [canLookUp ? 3 : 0, () => sql`(${compared()} ${from(sql`${key!.sql} = ${probe!.sql}`)}))`],
  ]);
}
