import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import Cursor from "pg-cursor";
import { Command, errorCodeOf, PASSWORD, rowsOf, startServer } from "../harness/server.js";

const ROWS = 1_000_000;

let server;
let admin;

const shardsOf = (table) =>
  rowsOf(admin, "SELECT start_key, end_key, node_id FROM spandrel.shards WHERE table_name = $1", [table]);
const pidOf = async (node) =>
  (await rowsOf(admin, "SELECT pid FROM spandrel.nodes WHERE node_id = $1", [node]))[0][0];

async function splitOverNodes(table, key) {
  await admin.query(`SELECT spandrel.split('${table}', ${key})`);
  await admin.query(
    "SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE table_name = $1 AND end_key IS NULL",
    [table],
  );
}

beforeAll(async () => {
  server = await startServer({ nodes: 2 });
  admin = await server.connect();
  await admin.query("CREATE TABLE numbers (n int PRIMARY KEY, square bigint)");
  await splitOverNodes("numbers", ROWS / 2);
  await admin.query(`INSERT INTO numbers SELECT n, n::bigint * n FROM generate_series(0, ${ROWS - 1}) n`);
});

afterAll(() => server.stop());

test("a million rows arrive exactly once through a cursor while the nodes being read are killed", async () => {
  const reader = await server.connect();
  const cursor = reader.query(new Cursor("SELECT n FROM numbers", [], { rowMode: "array" }));
  const victims = [1, 2];
  const timesSeen = new Uint8Array(ROWS);
  for (let rows; (rows = await cursor.read(50_000)).length > 0;) {
    for (const [n] of rows) timesSeen[n]++;
    if (victims.length > 0) process.kill(await pidOf(victims.shift()), "SIGKILL");
  }
  expect(timesSeen.findIndex((times) => times !== 1)).toBe(-1);
  await reader.query("SELECT count(*) FROM numbers");
  expect(await rowsOf(admin, "SELECT state, restarts FROM spandrel.nodes")).toEqual([
    ["up", 1],
    ["up", 1],
  ]);
});

test("a query during which a node is down waits for it, and counts the restart", async () => {
  const pid = await pidOf(2);
  process.kill(pid, "SIGSTOP");
  const explaining = rowsOf(await server.connect(), "EXPLAIN ANALYZE SELECT sum(square) FROM numbers");
  await delay(200);
  process.kill(pid, "SIGKILL");
  expect((await explaining).join("\n")).toMatch(/shards called=2 .*restarts=1/);
});

test("a second server on the same directory fails with one line", async () => {
  const second = new Command(["start", "--data", server.dataDirectory, "--port", "0", "--nodes", "2"]);
  expect(await second.exitCode).toBe(1);
  expect(second.stderr.trim().split("\n")).toEqual([expect.stringContaining("in use")]);
  expect(await errorCodeOf(admin.query("SELECT * FROM numbers LIMIT 1"))).toBeUndefined();
});

test("nodes exit with a killed gateway, and shards move under a path too long for a socket", async () => {
  await server.halt("SIGKILL"); // It waits for every process that shares the server's output.
  const deep = join(server.dataDirectory, "d".repeat(120));
  const command = new Command(["start", "--data", deep, "--port", "0", "--nodes", "2"], {
    SPANDREL_PASSWORD: PASSWORD,
  });
  try {
    admin = await server.connect({ port: await command.ready() });
    await admin.query("CREATE TABLE few (n int PRIMARY KEY); INSERT INTO few VALUES (1), (2)");
    await splitOverNodes("few", 2);
    expect(await shardsOf("few")).toEqual([
      [null, "2", 1],
      ["2", null, 2],
    ]);
    expect(await rowsOf(admin, "SELECT n FROM few ORDER BY n")).toEqual([[1], [2]]);
  } finally {
    expect(await command.stop("SIGTERM")).toBe(0);
  }
});
