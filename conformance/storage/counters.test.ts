// What SQL statements make the store load, as spandrel.stores shows it.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";

let server;
let client;

beforeAll(async () => {
  server = await startServer();
  client = await server.connect();
});

afterAll(async () => {
  await client.end();
  await server.stop();
});

const counter = async (name) => (await rowsOf(client, `SELECT sum(${name})::int FROM spandrel.stores`))[0][0];

/** The query's rows, and how much the counter grew while it ran. */
async function measure(name, query) {
  const before = await counter(name);
  return [await rowsOf(client, query), (await counter(name)) - before];
}

/** Runs a statement that makes a fold due, and waits for the fold. */
async function runAndFold(statement) {
  const before = await counter("folds");
  await client.query(statement);
  while ((await counter("folds")) === before);
}

test("only a read in the past loads old versions", async () => {
  await client.query("CREATE TABLE stock (id int PRIMARY KEY, quantity int)");
  await client.query("INSERT INTO stock SELECT id, 1 FROM generate_series(1, 5000) id");
  const [[then]] = await rowsOf(client, "SHOW spandrel.commit_timestamp");
  await runAndFold("UPDATE stock SET quantity = 2");
  const total = "SELECT sum(quantity)::int FROM stock";
  expect(await measure("inactive_blocks_read", total)).toEqual([[[10_000]], 0]);
  await client.query(`SET spandrel.read_staleness = 'READ_TIMESTAMP ${String(then)}'`);
  expect(await measure("inactive_blocks_read", total)).toEqual([[[5000]], 1]);
  await client.query("RESET spandrel.read_staleness");
});

test("only the large values that a query uses are loaded", async () => {
  await client.query("CREATE TABLE documents (id int PRIMARY KEY, year int, body text)");
  await runAndFold(
    "INSERT INTO documents SELECT id, 1900 + id, repeat('x', 20000 + id) FROM generate_series(1, 100) id",
  );
  const loadedBy = (query) => measure("large_values_loaded", query);
  expect(await loadedBy("SELECT max(year) FROM documents")).toEqual([[[2000]], 0]);
  expect(await loadedBy("SELECT length(body) FROM documents WHERE id = 7")).toEqual([[[20007]], 1]);
  expect(await loadedBy("SELECT length(body) FROM documents WHERE year = 1909")).toEqual([[[20009]], 1]);
});

test("reads of a queue's head get its deleted rows folded away", async () => {
  await client.query("CREATE TABLE queue (id int PRIMARY KEY)");
  await client.query("INSERT INTO queue SELECT generate_series(1, 5000)");
  for (let from = 0; from < 200; from += 20) await client.query(`DELETE FROM queue WHERE id <= ${from + 20}`);
  const before = await counter("folds");
  for (let read = 0; read < 200; read++)
    expect(await rowsOf(client, "SELECT id FROM queue ORDER BY id LIMIT 1")).toEqual([[201]]);
  expect(await counter("folds")).toBeGreaterThan(before);
});
