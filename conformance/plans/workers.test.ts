import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

const ROWS = 400_000;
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
    CREATE TABLE labels AS SELECT g AS label, 'l' || g % 2 AS name, g::text AS digits FROM generate_series(0, 39) g`);
  await client.query("UPDATE facts SET amount = 1 WHERE id % 997 = 0 AND id > 100000");
});
afterAll(async () => {
  await client.end();
  await server.stop();
});

/** Workers start in the background, and a statement runs without them until they have. */
async function onWorkers(run) {
  for (let attempt = 0; attempt < 100; attempt++) {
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
