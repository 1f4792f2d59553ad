import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";

let server;
let client;

beforeAll(async () => {
  server = await startServer();
  client = await server.connect();
  await client.query(`CREATE TABLE event (id int PRIMARY KEY, at int8, size int);
    INSERT INTO event SELECT g, g * 10 + g % 25, nullif(g, 30000) FROM generate_series(1, 80000) g`);
  await client.query("UPDATE event SET at = 900000 WHERE id = 20000");
});
afterAll(async () => {
  await client.end();
  await server.stop();
});

async function rowsRead(sql) {
  const plan = (await rowsOf(client, `EXPLAIN ANALYZE ${sql}`)).join("\n");
  return Number(/rows read\W+(\d+)/.exec(plan)[1]);
}

test.each([
  ["at", [1, 2, 3]],
  ["at DESC", [20000, 79999, 79998]],
  ["size DESC", [30000, 80000, 79999]],
  ["size DESC NULLS LAST", [80000, 79999, 79998]],
  ["size NULLS FIRST", [30000, 1, 2]],
])("the first rows by %s are found without reading most blocks", async (order, ids) => {
  const sql = `SELECT id FROM event WHERE id % 1000 <> 500 ORDER BY ${order}, id DESC LIMIT 3`;
  expect((await rowsOf(client, sql)).flat()).toEqual(ids);
  expect(await rowsRead(sql)).toBeLessThan(30_000);
});
