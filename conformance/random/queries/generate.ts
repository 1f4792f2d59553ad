// One random query over a database.
import type { Random } from "../../simulation/random.js";
import { fragmentsIn, list, optional, replaced, sql, type Sql } from "../fragment.js";
import type { Database, Kind } from "../schema/model.js";
import type { Dialect } from "./dialects.js";
import { Draft, outputName, type Place, type Select } from "./draft.js";
import { withOrder } from "./ordering.js";
import { firstRows, queryBody } from "./select.js";
import { write } from "./writes.js";

export interface RandomQuery {
  readonly dialect: Dialect["name"];
  /** Runs first, in the query's transaction, and is rolled back. Empty for most queries. */
  readonly write: Sql;
  readonly select: Sql;
  /** Over a large database, where no reference engine says so: whether the order of all rows is defined. */
  readonly isOrdered: boolean;
  readonly features: ReadonlySet<string>;
  readonly possibleErrors: ReadonlySet<string>;
}

const MAX_RESULT_ROWS = 5000;

export function randomQuery(random: Random, database: Database, dialect: Dialect): RandomQuery {
  const draft = new Draft(random, database, dialect);
  const place = {
    outer: [],
    repeats: 1,
    depth: random.pick(database.isLarge ? [1, 1, 2] : [0, 1, 1, 1, 2, 2, 3]),
  };
  const writable = database.tables.filter(({ rows }) => rows <= MAX_RESULT_ROWS);
  const change = random.chance(0.06) ? optional(write(draft, random.pick(writable))) : "";
  const { select, isOrdered } = outermost(draft, place);
  if (draft.features.size === 0) draft.features.add("single tables");
  const { features, possibleErrors } = draft;
  return { dialect: dialect.name, write: change, select, isOrdered, features, possibleErrors };
}

function outermost(draft: Draft, place: Place): Pick<RandomQuery, "select" | "isOrdered"> {
  const { random, database } = draft;
  if (random.chance(0.08)) return { select: firstRows(draft, place).sql, isOrdered: true };
  const body = queryBody(draft, place, undefined, !database.isLarge);
  const isLong = body.rows > MAX_RESULT_ROWS && random.chance(0.93);
  if (random.chance(0.3))
    return { select: withOrder(draft, body, isLong || random.chance(0.5)).sql, isOrdered: true };
  return { select: isLong ? digestOf(body) : body.sql, isOrdered: false };
}

const FINGERPRINTS: Readonly<Record<Kind, (name: string) => string>> = {
  int: (name) => `${name}::int8 % 1009`,
  numeric: (name) => `trunc(${name} * 100) % 1009`,
  float: (name) => `(${name} > 3)::int + (${name} > 300)::int`,
  text: (name) => `length(${name}) + ascii(right(${name}, 1))`,
  bool: (name) => `${name}::int`,
  date: (name) => `extract(doy FROM ${name})`,
  timestamp: (name) => `extract(doy FROM ${name}) + extract(minute FROM ${name})`,
  array: (name) => `cardinality(${name})`,
  interval: (name) => `extract(epoch FROM ${name})`,
  json: (name) => `length(${name}::text)`,
};

/** One row that stands for many. The products notice values that are right, but in the wrong rows. */
function digestOf({ sql: body, outputs }: Select): Sql {
  const prints = outputs.map(({ kind }, at) => `(${FINGERPRINTS[kind](outputName(at))})`);
  const sums = prints.flatMap((print, at) => [
    `count(${outputName(at)})`,
    `sum(${print})`,
    ...(at > 0 ? [`sum(${print} * ${prints[at - 1]})`] : []),
  ]);
  return sql`SELECT ${list(["count(*)", ...sums.map(optional)])} FROM (${body}) AS whole`;
}

/** The same shape with some other literals, which the server may answer from the first one's plan. */
export function withOtherLiterals(random: Random, query: RandomQuery): RandomQuery {
  const literals = [...fragmentsIn(query.select)].filter(({ redraw }) => redraw && random.chance(0.6));
  const select = replaced(query.select, new Map(literals.map((literal) => [literal, literal.redraw!()])));
  return { ...query, select, features: new Set([...query.features, "changed literals"]) };
}
