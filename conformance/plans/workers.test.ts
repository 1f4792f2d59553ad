import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

const ROWS = 400_000;
const PAIRS = 1_000_000;
const withWorkers = availableParallelism() > 1 ? test : test.skip;
let server;
let client;

const jobsDone = async () => Number((await rowsOf(client, "SELECT sum(jobs) FROM spandrel.workers"))[0][0]);

beforeAll(async () => {
  server = await startServer({ flags: ["--memory", "1GB"] });
  client = await server.connect();
  await client.query(`
    CREATE TABLE facts (id int PRIMARY KEY, kind text, amount numeric(12,2), label int, note text);
    INSERT INTO facts SELECT g, 'k' || g % 3, nullif(g % 1000, 7) / 4.0, g % 50, 'né' || g FROM generate_series(1, ${ROWS}) g;
    CREATE TABLE labels AS SELECT g AS label, 'l' || g % 2 AS name, g::text AS digits FROM generate_series(0, 39) g;
    CREATE TABLE pairs AS SELECT g AS id, 'wö' || g % ${PAIRS / 2} AS word, nullif(g % 2, 1) AS parity FROM generate_series(0, ${PAIRS - 1}) g`);
  await client.query("ANALYZE pairs");
  await client.query("UPDATE facts SET amount = 1 WHERE id % 997 = 0 AND id > 100000");
});
afterAll(async () => {
  await client.end();
  await server.stop();
});

/** Workers start in the background, and a statement runs without them until they have. */
async function onWorkers(run) {
  for (let attempt = 0; attempt < 30; attempt++) {
    const before = await jobsDone();
    const result = await run();
    if ((await jobsDone()) > before) return result;
    await sleep(100);
  }
  throw new Error("no worker took part");
}

withWorkers.each([
  "SELECT kind, count(*), sum(amount), min(note), count(amount) FILTER (WHERE label < 9) FROM facts WHERE id % 7 > 0 GROUP BY 1 ORDER BY 1",
  "SELECT name, sum(amount * id), avg(id) FROM facts LEFT JOIN labels USING (label) GROUP BY 1 ORDER BY 1",
  "SELECT id, note FROM facts WHERE note LIKE '%777%' ORDER BY id",
  "SELECT id, name, amount * 2 FROM facts JOIN labels ON digits = substr(note, 5) ORDER BY id",
])("workers give what one thread gives: %s", async (sql) => {
  // A volatile function keeps its pipeline on the main thread.
  const alone = await rowsOf(
    client,
    sql.replace("FROM facts", "FROM (SELECT * FROM facts WHERE random() < 2 OFFSET 0) facts"),
  );
  expect(alone.length).toBeGreaterThan(2);
  expect(await onWorkers(() => rowsOf(client, sql))).toEqual(alone);
});

withWorkers("an error on a worker reaches the client as it is, and the next statement runs", async () => {
  const failing = () => errorCodeOf(client.query("SELECT sum(1 / (id / 1000 - 90)) FROM facts"));
  expect(await onWorkers(failing)).toBe("22012");
  expect(await rowsOf(client, "SELECT count(*)::int FROM facts WHERE label < 50")).toEqual([[ROWS]]);
});

withWorkers(
  "partitions of an aggregate and of a DISTINCT are shared, and each group comes once",
  async () => {
    const grouped = `SELECT count(*)::int, sum(n)::int, max(n)::int, sum(least_id)::text
                   FROM (SELECT count(*) n, min(id) least_id FROM pairs GROUP BY word, parity) groups`;
    const groups = PAIRS / 2;
    expect(await onWorkers(() => rowsOf(client, grouped))).toEqual([
      [groups, PAIRS, 2, String((groups * (groups - 1)) / 2)],
    ]);
    const distinct =
      "SELECT parity, count(DISTINCT word)::int, count(*)::int FROM pairs GROUP BY 1 ORDER BY 1";
    expect(await onWorkers(() => rowsOf(client, distinct))).toEqual([
      [0, groups / 2, groups],
      [null, groups / 2, groups],
    ]);
  },
);

withWorkers.each(["word DESC", "parity NULLS FIRST, word", "convert_to(word, 'UTF8')"])(
  "ranges of a sort are shared, and ties keep their order: %s",
  async (order) => {
    // No other step of this statement is large enough for the workers.
    const sql = `SELECT count(*)::int, count(*) FILTER (WHERE NOT follows)::int FROM (
                   SELECT CASE WHEN word = lag(word) OVER sorted THEN id > lag(id) OVER sorted
                               ELSE parity IS DISTINCT FROM lag(parity) OVER sorted AND $1 OR (word > lag(word) OVER sorted) = $2
                          END AS follows
                   FROM (SELECT id, 'w' || lpad((id * 7 % 100000)::text, 6, '0') word, nullif(id % 2, 1) parity
                         FROM generate_series(1, 200000) id OFFSET 0) generated
                   WINDOW sorted AS (ORDER BY ${order})) steps`;
    const values = [order.startsWith("parity"), !order.endsWith("DESC")];
    expect(await onWorkers(() => rowsOf(client, sql, values))).toEqual([[200_000, 0]]);
  },
);

withWorkers("an error in a partition reaches the client, and the next statement runs", async () => {
  const sql = "SELECT word, sum(1 / (id - $1)) FROM pairs GROUP BY word, parity OFFSET 1000000";
  for (let id = 0; id < 4; id++) expect(await errorCodeOf(client.query(sql, [id]))).toBe("22012");
  expect(await rowsOf(client, "SELECT count(DISTINCT word)::int FROM pairs")).toEqual([[PAIRS / 2]]);
});
