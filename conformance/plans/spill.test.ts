// With the least memory that a server takes, an operator may hold 4 MB, so each of these spills many times.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";

const ROWS = 200_000;
const GROUPS = 70_001;
const ids = Array.from({ length: ROWS }, (_, index) => index + 1);
const keyOf = (id) => (id * 7919) % GROUPS;
let server;
let client;

beforeAll(async () => {
  server = await startServer({ flags: ["--memory", "64MB"] });
  client = await server.connect();
  await client.query(`CREATE TABLE t AS
    SELECT g AS id, (g * 7919::int8 % ${GROUPS})::int AS key, 'c' || g % 3 AS colour, repeat('x', 40) || g AS pad
    FROM generate_series(1, ${ROWS}) g`);
});
afterAll(async () => {
  await client.end();
  await server.stop();
});

const asText = (rows) => rows.map((row) => row.join()).join("\n");

test("a sort gives every row in order", async () => {
  const rows = await rowsOf(client, "SELECT key, id, pad FROM t ORDER BY key DESC, id");
  const expected = ids
    .map((id) => [keyOf(id), id, "x".repeat(40) + id])
    .sort((a, b) => b[0] - a[0] || a[1] - b[1]);
  expect(asText(rows) === asText(expected)).toBe(true);
});

test("an aggregate gives each group once, with all of its rows", async () => {
  const groups = new Map();
  for (const id of ids) {
    const name = `c${id % 3},${keyOf(id) % 50_000}`;
    const [count, sum] = groups.get(name) ?? [0, 0];
    groups.set(name, [count + 1, sum + id, id]);
  }
  const rows = await rowsOf(
    client,
    "SELECT colour, key % 50000, count(*), sum(id), max(id) FROM t GROUP BY 1, 2",
  );
  const expected = [...groups].map(([name, values]) => [name, ...values].join());
  expect(rows.map(String).sort().join("\n") === expected.sort().join("\n")).toBe(true);
});

test("a window sees each partition whole", async () => {
  const sql = `SELECT count(*), count(*) FILTER (WHERE place <> (id + 6) / 7 OR size < ${Math.floor(ROWS / 7)}), max(length(before))
    FROM (SELECT id, rank() OVER w AS place, count(*) OVER (PARTITION BY id % 7) AS size, lag(pad) OVER w AS before
          FROM t WINDOW w AS (PARTITION BY id % 7 ORDER BY id)) ranked`;
  expect(await rowsOf(client, sql)).toEqual([[String(ROWS), "0", 46]]);
});
