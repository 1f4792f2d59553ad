// Joins, groups and filters over whole blocks, against the same work done on plain rows in this process.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";

const ROWS = 30_000;
let server, client, facts;

/** Each gives a table a different kind of index, and a scan a different kind of test. */
const KEYS = {
  consecutive: "g",
  "ordered, with gaps": "g / 3 * 7",
  scattered: "g * 7919 % 20011",
  "with NULLs": "nullif(g % 5000, 17)",
  "far apart": "g % 9000 * 1000000007::int8",
  "beyond 2^53": "g % 9000 + CASE WHEN g % 4 = 0 THEN 9007199254740990 ELSE 0 END",
  text: "'key é' || g % 3000",
};
const COLUMNS = Object.keys(KEYS).map((name, index) => [name, `k${index}`]);

beforeAll(async () => {
  server = await startServer();
  client = await server.connect();
  const keys = Object.values(KEYS).map((key, index) => `${key} AS k${index}`);
  await client.query(`
    CREATE TABLE facts AS SELECT g AS id, g % 97 AS tag, nullif(g % 1000, 3) - 500 AS amount, ${keys.join()}
    FROM generate_series(1, ${ROWS}) g`);
  await client.query("UPDATE facts SET amount = 1 WHERE id % 4001 = 0");
  facts = (await client.query("SELECT * FROM facts")).rows;
});
afterAll(async () => {
  await client.end();
  await server.stop();
});

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) (groups.get(keyOf(row)) ?? groups.set(keyOf(row), []).get(keyOf(row))).push(row);
  return groups;
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

describe.each(COLUMNS)("a key that is %s", (_name, key) => {
  test.each([1, 60])("joins to the rows of %i tags", async (tags) => {
    const built = facts.filter((row) => row.tag < tags && row[key] !== null);
    const byKey = groupBy(built, (row) => row[key]);
    const matches = facts.map((row) => byKey.get(row[key]) ?? []);
    const sameParity = matches.map((rows, at) => rows.filter(({ id }) => id % 2 === facts[at].id % 2));
    const on = `b.${key} = a.${key} AND b.tag < ${tags}`;
    const [counts] = await rowsOf(
      client,
      `SELECT (SELECT sum(b.id)::float8 FROM facts a JOIN facts b ON ${on}),
         (SELECT count(*)::int FROM facts a JOIN facts b ON ${on} AND a.id % 2 = b.id % 2),
         (SELECT count(*)::int FROM facts a LEFT JOIN facts b ON ${on} WHERE coalesce(b.id, 0) = 0),
         (SELECT count(*)::int FROM facts a WHERE EXISTS (SELECT FROM facts b WHERE ${on}))`,
    );
    const unmatched = matches.filter(({ length }) => length === 0).length;
    expect(counts).toEqual([
      sum(matches.flat().map(({ id }) => id)),
      sameParity.flat().length,
      unmatched,
      ROWS - unmatched,
    ]);
  });

  test("groups", async () => {
    const expected = [...groupBy(facts, (row) => row[key])].map(([value, rows]) => {
      const amounts = rows.map(({ amount }) => amount).filter((amount) => amount !== null);
      const results =
        amounts.length > 0 ? [sum(amounts), sum(amounts), Math.min(...amounts)] : [null, null, null];
      return [value, rows.length, ...results, value];
    });
    const groups = await rowsOf(
      client,
      `SELECT ${key}, count(*)::int, sum(amount)::int, sum(amount::float8), min(amount), max(${key}) FROM facts GROUP BY 1`,
    );
    expect(sorted(groups)).toEqual(sorted(expected));
  });
});

test("a test that may fail stays behind the one that guards it, however little that rejects", async () => {
  const [[count]] = await rowsOf(
    client,
    "SELECT count(*)::int FROM facts WHERE amount <> 0 AND 500 / amount = 500",
  );
  expect(count).toBe(facts.filter(({ amount }) => amount === 1).length);
});

test("a test that may fail never sees the old version of an updated row", async () => {
  await client.query(
    `CREATE TABLE shares AS SELECT g AS id, g % 5000 AS parts FROM generate_series(1, ${ROWS}) g`,
  );
  await client.query("UPDATE shares SET parts = 1 WHERE parts = 0");
  expect(await rowsOf(client, "SELECT count(*)::int FROM shares WHERE 2 / parts = 2")).toEqual([[12]]);
});

test("a function of a column with few values is right for each of them", async () => {
  const rows = await rowsOf(client, "SELECT id, to_hex(k2), to_hex(id) FROM facts");
  expect(sorted(rows)).toEqual(sorted(facts.map(({ id, k2 }) => [id, k2.toString(16), id.toString(16)])));
});

test("a sum of floats keeps an infinity, and fails if it overflows", async () => {
  const sumWith = (value) =>
    rowsOf(client, `SELECT sum(CASE WHEN tag = 5 THEN '${value}'::float8 ELSE 1 END) FROM facts`);
  expect(await sumWith("-Infinity")).toEqual([[-Infinity]]);
  await expect(sumWith("1e308")).rejects.toMatchObject({ code: "22003" });
});
