// On the tight server an operator may hold 16 kB, and a statement's hash tables 64 kB more.
// Each query must give what it gives on a server with room for it, and must really have gone to disk.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { loadParser } from "../../planner/parser/parse.js";
import { rowsOf } from "../harness/server.js";
import { MiniatureServer } from "../random/miniature-server.js";

const SCHEMA = `
  CREATE TABLE big AS SELECT g AS id, nullif(g * 7919 % 2003, 7) AS key, nullif(g % 5, 4) AS skewed,
    (g % 1500)::numeric / 10 AS amount, repeat('x', 100) || g AS pad FROM generate_series(1, 2600) g;
  CREATE TABLE small AS SELECT g AS id, nullif(g * 11, 55) AS key, 'é' || g AS name FROM generate_series(1, 300) g`;

const servers = [];
let tight;
let roomy;

beforeAll(async () => {
  await loadParser();
  [tight, roomy] = await Promise.all(
    [2 ** 14, 2 ** 26].map(async (operatorBytes) => {
      const server = new MiniatureServer({
        nodes: 0,
        operatorBytes,
        tuning: { storeLimits: { blockRows: 128, appendRows: 64 } },
      });
      const client = await server.restart();
      servers.push({ server, client });
      await client.query(SCHEMA);
      return client;
    }),
  );
});
afterAll(async () => {
  for (const { server, client } of servers) {
    await client.end();
    await server.stop();
  }
});

// Subqueries with OFFSET keep the planner from turning these into anything else.
const BIG = "(SELECT * FROM big OFFSET 0)";
/** The planner takes it for one row, and so builds the hash table from it. */
const BUILT = "(SELECT * FROM big WHERE id + 0 = id AND id + 1 = id + 1 AND id + 2 = id + 2 OFFSET 0)";
const ORDERED = "(SELECT * FROM small ORDER BY name DESC OFFSET 0)";
const PAIR = "s.id, b.id, right(b.pad, 6)";

/** The rows of these may come in any order. */
const UNORDERED = {
  "an inner join": `SELECT ${PAIR}, s.pad < b.pad FROM big s JOIN big b USING (key)`,
  "a left join": `SELECT ${PAIR} FROM small s LEFT JOIN ${BUILT} b ON b.key = s.key AND b.id > s.id`,
  "a right join": `SELECT ${PAIR} FROM small s RIGHT JOIN ${BUILT} b USING (key)`,
  "a full join on computed keys": `SELECT ${PAIR} FROM small s FULL JOIN ${BUILT} b ON 'é' || b.key = s.name`,
  "a join of equal numerics with other scales": `SELECT ${PAIR} FROM small s JOIN ${BUILT} b ON b.amount = s.id`,
  "a full join with one key": `SELECT ${PAIR} FROM small s FULL JOIN ${BUILT} b ON b.id / 2590 = s.id - 1 AND b.id % 7 > s.id`,
  "a left join with no key": `SELECT ${PAIR} FROM small s LEFT JOIN ${BUILT} b ON b.id < 3 - s.id WHERE s.id < 9 + 0 * s.key`,
  "a semi join": `SELECT id FROM small s WHERE EXISTS (SELECT FROM ${BUILT} b WHERE b.key = s.key AND (b.pad > s.name) = (s.id < 99))`,
  "an anti join with one key": `SELECT id FROM small s WHERE NOT EXISTS (SELECT FROM ${BUILT} b WHERE b.id / 3000 = s.id - 1 AND b.pad < s.name)`,
  "a semi join that builds its left side": `SELECT id, right(pad, 6) FROM ${BUILT} b WHERE key IN (SELECT key FROM small)`,
  "IN with a NULL among the values": `SELECT id, repeat('x', 100) || key IN (SELECT nullif(pad, repeat('x', 100) || 11) FROM ${BUILT} b) FROM small`,
  "IN with no NULL among the values": `SELECT id, repeat('x', 100) || key IN (SELECT pad FROM ${BUILT} b) FROM small`,
  DISTINCT:
    "SELECT right(p, 6), k FROM (SELECT DISTINCT left(pad, 103) || key % 9 || key AS p, key AS k FROM big) d",
  INTERSECT: "SELECT right(p, 6) FROM (SELECT left(pad, 103) p FROM big INTERSECT SELECT pad FROM big) d",
  "EXCEPT ALL": "SELECT right(p, 6) FROM (SELECT left(pad, 102) p FROM big EXCEPT ALL SELECT pad FROM big) d",
  "a CTE": `WITH c AS MATERIALIZED (SELECT * FROM big) SELECT id FROM c WHERE id < 9 UNION ALL SELECT length(pad) FROM c`,
  "a recursion of single rows": `WITH RECURSIVE r(n, p) AS (SELECT 1, repeat('x', 90) UNION ALL SELECT n + 1, p FROM r WHERE n < 2000)
    SELECT n, length(p) FROM r UNION ALL SELECT max(n), 0 FROM r`,
  "mergeable aggregates":
    "SELECT g % 5003, count(*), sum(g), max(g::text) FROM generate_series(1, 1500) g GROUP BY 1",
  "aggregates that collect": `SELECT key % 30, md5(string_agg(pad, ',')), array_agg(id ORDER BY id DESC), count(*)
    FROM (SELECT * FROM big ORDER BY amount, id OFFSET 0) b GROUP BY 1`,
  "DISTINCT aggregates": `SELECT skewed, count(DISTINCT pad), sum(id), array_agg(DISTINCT 100 / (key % 9)) FILTER (WHERE key % 9 > 0),
    count(DISTINCT key) FILTER (WHERE skewed = 1) FROM ${BIG} b GROUP BY 1`,
  "a DISTINCT aggregate without groups": `SELECT count(DISTINCT pad), avg(DISTINCT amount), min(id) FROM ${BIG} b`,
  "a window over one large partition": `SELECT id, rank() OVER w, right(lag(pad, 500) OVER w, 6), count(*) OVER (w GROUPS 2 PRECEDING),
    max(key) OVER (w ROWS BETWEEN 9 PRECEDING AND 1100 FOLLOWING), sum(id) OVER (w RANGE 30 PRECEDING)
    FROM (SELECT * FROM big ORDER BY id OFFSET 0) b WINDOW w AS (PARTITION BY id < 50, id > 2500 ORDER BY amount)`,
};

const IN_ORDER = {
  "a sort, with its ties": `SELECT id, right(pad, 6) FROM (SELECT * FROM big ORDER BY skewed DESC OFFSET 0) b`,
  "a large Top": "SELECT id, right(pad, 6) FROM (SELECT * FROM big ORDER BY key, id LIMIT 2000) b",
  "a join of ordered rows": `SELECT ${PAIR} FROM ${ORDERED} s LEFT JOIN ${BUILT} b USING (key)`,
  "DISTINCT ON":
    "SELECT id, right(pad, 6) FROM (SELECT DISTINCT ON (id % 2400) * FROM big ORDER BY id % 2400, id DESC) b",
};

async function expectSameRows(sql, arrange) {
  const [spilled, expected] = await Promise.all([tight, roomy].map((client) => rowsOf(client, sql)));
  const [lines, expectedLines] = [spilled, expected].map((rows) =>
    arrange(rows.map((row) => JSON.stringify(row))),
  );
  expect(lines.length).toBe(expectedLines.length);
  expect(lines.length).toBeGreaterThan(0);
  const place = lines.findIndex((line, at) => line !== expectedLines[at]);
  expect(lines[place]).toBe(expectedLines[place]);
  await expect(tight.query(`SET LOCAL temp_file_limit = '1kB'; ${sql}`)).rejects.toMatchObject({
    code: "53400",
  });
}

describe("spilling keeps the rows of", () => {
  test.each(Object.entries(UNORDERED))("%s", (_name, sql) => expectSameRows(sql, (lines) => lines.sort()));
});

describe("spilling keeps the rows and the order of", () => {
  test.each(Object.entries(IN_ORDER))("%s", (_name, sql) => expectSameRows(sql, (lines) => lines));
});

test("a scalar subquery's second row is found in another chunk", async () => {
  const sql = `SELECT (SELECT pad FROM ${BUILT} b WHERE b.id / 3000 = s.id - 1 AND b.id % 2500 = s.id) FROM small s`;
  await expect(tight.query(sql)).rejects.toMatchObject({ code: "21000" });
});

test("a statement's files stop counting when it ends, however it ends", async () => {
  const sort = "SELECT pad FROM big ORDER BY key";
  await tight.query("SET temp_file_limit = '400kB'");
  await expect(tight.query(`SELECT 1 / (length(pad) - 103) FROM (${sort} OFFSET 0) b`)).rejects.toThrow(
    "zero",
  );
  for (let round = 0; round < 2; round++) await tight.query(`SELECT * FROM (${sort} OFFSET 0) b LIMIT 1`);
  await expect(tight.query(`SELECT * FROM (${sort} OFFSET 0) b ORDER BY pad`)).rejects.toMatchObject({
    message: 'temporary file size exceeds "temp_file_limit" (400kB)',
  });
});
