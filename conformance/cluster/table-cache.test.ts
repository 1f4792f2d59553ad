import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";

let server;
let reader;
let writer;
beforeAll(async () => {
  server = await startServer({ nodes: 2 });
  [reader, writer] = [await server.connect(), await server.connect()];
  await writer.query(`
    CREATE TABLE figures (customer int, n int, amount int, PRIMARY KEY (customer, n));
    INSERT INTO figures SELECT customer, n, customer FROM generate_series(1, 2) customer, generate_series(1, 5) n`);
});
afterAll(() => server.stop());

const total = async (client, customer = 1) =>
  Number((await rowsOf(client, "SELECT sum(amount) FROM figures WHERE customer = $1", [customer]))[0][0]);
const add = (client) => client.query("UPDATE figures SET amount = amount + 1 WHERE customer = 1 AND n = 1");

test("rows that were read under one root key are not asked of their node again", async () => {
  expect([await total(reader, 1), await total(reader, 2)]).toEqual([5, 10]);
  const pids = (await rowsOf(reader, "SELECT pid FROM spandrel.nodes WHERE node_id > 0")).flat();
  for (const pid of pids) process.kill(pid, "SIGSTOP");
  try {
    expect([await total(reader, 1), await total(reader, 2)]).toEqual([5, 10]);
  } finally {
    for (const pid of pids) process.kill(pid, "SIGCONT");
  }
});

test("each reader sees its own snapshot, whichever of them filled the cache", async () => {
  const before = await total(reader);
  await reader.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM figures");
  await writer.query("BEGIN");
  await add(writer);
  expect([await total(writer), await total(reader)]).toEqual([before + 1, before]);
  await writer.query("COMMIT");
  for (let round = 0; round < 2; round++)
    expect([await total(writer), await total(reader)]).toEqual([before + 1, before]);
  await reader.query("COMMIT");
  expect(await total(reader)).toBe(before + 1);
});

test("a read never misses a commit that was acknowledged before it began", async () => {
  let acknowledged = await total(reader);
  let isWriting = true;
  async function write() {
    for (let count = 0; count < 50; count++, acknowledged++) await add(writer);
    isWriting = false;
  }
  async function read() {
    while (isWriting) {
      const least = acknowledged;
      expect(await total(reader)).toBeGreaterThanOrEqual(least);
    }
  }
  await Promise.all([write(), read()]);
  expect(await total(reader)).toBe(acknowledged);
});
