// A table that is larger than the cache, on a real disk, so that scans read ahead and columns come and go.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";

const ROWS = 120_000;
const SUMMARY = "SELECT count(*), sum(n), sum(length(pad)) FROM t";
let server;
let client;

beforeAll(async () => {
  server = await startServer({ flags: ["--memory", "64MB"] });
  client = await server.connect();
  await client.query(`CREATE TABLE t (id int PRIMARY KEY, n int, pad text);
    INSERT INTO t SELECT g, g % 1000, lpad(g::text, 300, 'x') FROM generate_series(1, ${ROWS}) g`);
});
afterAll(async () => {
  await client.end();
  await server.stop();
});

const summary = (added) => [[ROWS, (ROWS / 1000) * 499_500 + added, ROWS * 300].map(String)];

test("every scan gives every row", async () => {
  for (let round = 0; round < 3; round++) expect(await rowsOf(client, SUMMARY)).toEqual(summary(0));
});

test("a cursor that has read ahead keeps its snapshot while the blocks are replaced", async () => {
  const reader = await server.connect();
  await reader.query(
    "BEGIN; DECLARE c CURSOR FOR SELECT id, n, right(pad, 6) FROM t ORDER BY id; MOVE 100000 IN c",
  );
  await client.query("UPDATE t SET n = n + 1 WHERE id > 90000");
  expect(await rowsOf(client, SUMMARY)).toEqual(summary(30_000));
  const rest = await rowsOf(reader, "FETCH ALL IN c");
  expect(rest.filter(([id, n, end]) => n === id % 1000 && end === String(id)).length).toBe(20_000);
  await reader.end();
});
