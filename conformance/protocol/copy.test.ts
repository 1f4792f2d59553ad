import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { serialize } from "pg-protocol";
import { RawClient } from "../harness/raw-client.js";
import { rowsOf, startServer } from "../harness/server.js";

const { query, parse, bind, execute, sync, copyDone, copyFail } = serialize;
const data = (text) => serialize.copyData(Buffer.from(text));
const lines = (from, to) =>
  Array.from({ length: to - from }, (_, n) => `${from + n}\t1\t${"x".repeat(50)}\n`).join("");

let server;
let db;
let tableCount = 0;
beforeAll(async () => {
  server = await startServer();
  db = await server.connect();
  await db.query("CREATE TABLE owners (id int PRIMARY KEY)");
});
afterAll(() => server.stop());

async function startCopy() {
  const table = `loaded_${++tableCount}`;
  await db.query(`CREATE TABLE ${table} (id int PRIMARY KEY, owner int, note text)`);
  const raw = await RawClient.signedIn(server);
  await raw.send(query(`COPY ${table} FROM STDIN`)).until("copyInResponse");
  return { raw, table, count: async () => Number((await rowsOf(db, `SELECT count(*) FROM ${table}`))[0][0]) };
}

test("CopyFail loads nothing, although rows have been written by then", async () => {
  const { raw, count } = await startCopy();
  expect(await raw.send(data(lines(0, 30_000)), copyFail("changed my mind")).until()).toEqual([
    "error 57014",
    "ready I",
  ]);
  expect(await count()).toBe(0);
});

test("after a bad row the rest of the data is dropped, and the connection goes on", async () => {
  const { raw, count } = await startCopy();
  raw.send(
    data(`oops\t1\t\n${lines(0, 30_000)}`),
    data(lines(30_000, 30_010)),
    copyDone(),
    query("SELECT 7"),
  );
  expect(await raw.until()).toEqual(["error 22P02", "ready I"]);
  expect(await raw.until()).toContain("row 7");
  expect(await count()).toBe(0);
});

test("a client that vanishes in the middle leaves no row and no lock", async () => {
  const { raw, table, count } = await startCopy();
  raw.send(data(lines(0, 30_000))).socket.end();
  await db.query(`BEGIN; LOCK ${table}; COMMIT`);
  expect(await count()).toBe(0);
});

test("in the extended protocol, the Sync that follows Execute is passed over", async () => {
  await db.query("CREATE TABLE piped (id int)");
  const raw = await RawClient.signedIn(server);
  raw.send(
    parse({ text: "COPY piped FROM STDIN" }),
    bind(),
    execute(),
    sync(),
    data("1\n2"),
    data("3\n"),
    copyDone(),
    sync(),
  );
  expect((await raw.until()).slice(2)).toEqual(["copyInResponse", "COPY 2", "ready I"]);
  expect(await rowsOf(db, "SELECT id FROM piped ORDER BY id")).toEqual([[1], [23]]);
});

test("a COPY that meets a newer parent is rerun from the rows that it has kept", async () => {
  await db.query("CREATE TABLE owned (id int PRIMARY KEY, owner int REFERENCES owners, note text)");
  const raw = await RawClient.signedIn(server);
  await raw.send(query("COPY owned FROM STDIN")).until("copyInResponse");
  await db.query("INSERT INTO owners VALUES (1)");
  expect(await raw.send(data(lines(0, 30_000)), copyDone()).until()).toEqual(["COPY 30000", "ready I"]);
  expect(await rowsOf(db, "SELECT count(DISTINCT id)::int FROM owned")).toEqual([[30_000]]);
});

test.each([
  [2, [29, 10, 2]],
  [0, [21]],
])("a binary COPY of %i rows has its header in the first message", async (count, lengths) => {
  const client = await server.connect();
  const seen = [];
  client.connection.on("copyData", ({ chunk }) => seen.push(chunk.length));
  await client.query(`COPY (SELECT generate_series(1, ${count})) TO STDOUT (FORMAT binary)`);
  expect(seen).toEqual(lengths);
});
