// Random joins, filters and projections in RVL, against a naive evaluation: join whole rows, remember which row of each
// table a joined row came from, and aggregate each measure over its table's distinct rows in each group.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";
import { Random, seeds } from "../simulation/random.js";

const TABLES = ["a", "b", "c", "d"];
const QUERIES_PER_SEED = 40;
const AGGREGATE = { sum: (values) => values.reduce((x, y) => x + y), max: (values) => Math.max(...values) };

let server;
let db;
beforeAll(async () => {
  server = await startServer();
  db = await server.connect();
  await db.query("SET spandrel.dialect = 'rvl'");
});
afterAll(() => server.stop());

/** Column names begin with their table's. */
function randomTable(random, name) {
  const hasKey = random.chance(0.5);
  const small = () => (random.chance(0.15) ? null : random.int(0, 2));
  const rows = random.times(0, 7, (position) => ({
    [`${name}_k`]: hasKey ? position : small(),
    [`${name}_x`]: small(),
    [`${name}_y`]: small(),
    [`${name}_sum`]: random.chance(0.1) ? null : random.int(1, 50),
    [`${name}_max`]: random.int(1, 50),
  }));
  const keys = ["k", "x", "y"].map((suffix) => `${name}_${suffix}`);
  const measures = ["sum", "max"].map((suffix) => `${name}_${suffix}`);
  const columns = [
    ...keys.map((key) => `${key} INT64`),
    ...measures.map((measure) => `${measure} INT64 OPTIONS (aggregation = '${measure.slice(2)}')`),
  ];
  const values = rows.map((row) => `(${Object.values(row).map(String).join()})`);
  const sql = `DROP TABLE IF EXISTS ${name}; CREATE TABLE ${name} (${columns.join()}) ${hasKey ? `PRIMARY KEY (${name}_k)` : ""};
    ${rows.length > 0 ? `INSERT ${name} (${keys.join()}, ${measures.join()}) VALUES ${values.join()}` : ""}`;
  const whole = project(
    rows.map((row) => ({ ...row, [name]: row })),
    keys,
    measures,
  );
  return {
    sql,
    relation: { text: name, keys, measures, rows: whole.map((row) => ({ ...row, [name]: row })) },
  };
}

function project(rows, keys, measures) {
  const groups = new Map(keys.length === 0 ? [["", []]] : []);
  for (const row of rows) {
    const key = keys.map((column) => row[column] ?? "null").join();
    groups.set(key, [...(groups.get(key) ?? []), row]);
  }
  return [...groups.values()].map((group) => {
    const aggregated = measures.map((measure) => {
      const sources = [...new Set(group.map((row) => row[measure[0]]))];
      const values = sources.map((source) => source?.[measure] ?? null).filter((value) => value !== null);
      return [measure, values.length === 0 ? null : AGGREGATE[measure.slice(2)](values)];
    });
    return Object.fromEntries([...keys.map((column) => [column, group[0][column] ?? null]), ...aggregated]);
  });
}

function filtered(random, relation) {
  if (random.chance(0.6)) return relation;
  const onMeasure = random.chance(0.3);
  const column = random.pick(onMeasure ? relation.measures : relation.keys);
  const bound = onMeasure ? random.int(10, 50) : random.int(0, 2);
  const [condition, passes] = random.pick([
    [`${column} <= ${bound}`, (value) => value !== null && value <= bound],
    [`IFNULL(${column}, 9) > ${bound}`, (value) => (value ?? 9) > bound],
  ]);
  const rows = relation.rows.filter((row) => passes(row[column] ?? null));
  return { ...relation, text: `(SELECT * FROM ${relation.text} WHERE ${condition})`, rows };
}

function joined(random, relations) {
  if (relations.length === 1) return filtered(random, relations[0]);
  const split = random.int(1, relations.length - 1);
  const [left, right] = [relations.slice(0, split), relations.slice(split)].map((side) =>
    joined(random, side),
  );
  const type = random.pick(["INNER", "LEFT", "LEFT", "RIGHT", ...(relations.length === 2 ? ["FULL"] : [])]);
  const pairs = random.times(1, 2, () => [random.pick(left.keys), random.pick(right.keys)]);
  const match = (l, r) => pairs.every(([x, y]) => (l[x] ?? null) !== null && l[x] === r[y]);
  const rows = [
    ...left.rows.flatMap((l) => right.rows.filter((r) => match(l, r)).map((r) => ({ ...l, ...r }))),
    ...left.rows.filter((l) => /LEFT|FULL/.test(type) && !right.rows.some((r) => match(l, r))),
    ...right.rows.filter((r) => /RIGHT|FULL/.test(type) && !left.rows.some((l) => match(l, r))),
  ];
  const text = `(${left.text} ${type} JOIN ${right.text} ON ${pairs.map((pair) => pair.join(" = ")).join(" AND ")})`;
  return filtered(random, {
    text,
    rows,
    keys: [...left.keys, ...right.keys],
    measures: [...left.measures, ...right.measures],
  });
}

test.each(seeds(3))("random projections agree with a naive evaluation (SEED=%i)", async (seed) => {
  const random = new Random(seed);
  const tables = TABLES.map((name) => randomTable(random, name));
  for (const { sql } of tables) await db.query(sql);
  for (let count = 0; count < QUERIES_PER_SEED; count++) {
    const from = joined(
      random,
      random.some(tables, random.int(1, 4)).map(({ relation }) => relation),
    );
    const keys = random.some(from.keys, random.int(0, 3));
    const measures = random.some(from.measures, random.int(keys.length === 0 ? 1 : 0, 3));
    const finer = [...new Set([...keys, ...random.some(from.keys, 2), ...measures])];
    const text = `SELECT ${[...keys, ...measures].join()} FROM ${random.chance(0.3) ? `(SELECT ${finer.join()} FROM ${from.text})` : from.text}`;
    const lines = (rows) => rows.map((row) => Object.values(row).map(String).join()).sort();
    expect([text, lines(await rowsOf(db, text))]).toEqual([text, lines(project(from.rows, keys, measures))]);
  }
});
