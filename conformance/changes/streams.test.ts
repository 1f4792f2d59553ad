import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import pg from "pg";
import { errorCodeOf, rowsOf, runCommand, startServer, TestServer } from "../harness/server.js";
import { until } from "../harness/until.js";
import { Replica } from "./replica.js";

/** Nothing but a stream keeps old versions here. */
const FLAGS = ["--set", "spandrel.version_retention=0"];

let server;

beforeAll(async () => {
  server = await startServer({ nodes: 2, flags: FLAGS });
});
afterAll(() => server.stop());

async function newDatabase(sql) {
  const database = await server.createDatabase();
  const connect = () => server.connect({ database });
  const client = await connect();
  await client.query(sql);
  return { database, connect, client };
}

test("a follower gets each change as it commits, until it loses its privilege, is cancelled or loses its stream", async () => {
  const { connect, client } = await newDatabase(`
    CREATE TABLE t (id int PRIMARY KEY); CREATE CHANGE STREAM feed FOR t;
    CREATE ROLE follower; GRANT SELECT ON t TO follower`);
  const followers = [await connect(), await connect(), await connect()];
  await followers[0].query("SET ROLE follower");
  const seen = followers.map(() => []);
  const endings = followers.map((follower, n) => {
    const query = new pg.Query(
      "SELECT key FROM spandrel.changes('feed', '-infinity') WHERE key ->> 'id' LIKE '%00000'",
    );
    follower.query(query).on("row", ({ key }) => seen[n].push(key.id));
    return new Promise((resolve) => query.on("error", ({ code }) => resolve(code)));
  });
  await client.query("INSERT INTO t SELECT generate_series(80001, 100000)");
  await until(() => seen.every((ids) => ids.length === 1));
  await client.query("REVOKE SELECT ON t FROM follower; INSERT INTO t VALUES (200000)");
  await until(() => seen[1].length === 2 && seen[2].length === 2);
  await client.query("SELECT pg_cancel_backend($1)", [followers[1].processID]);
  await endings[1];
  await client.query("DROP CHANGE STREAM feed");
  expect(await Promise.all(endings)).toEqual(["42501", "57014", "42704"]);
  expect(seen).toEqual([[100000], [100000, 200000], [100000, 200000]]);
});

test("a reader resumes within a commit after a split, a move and a crash", async () => {
  const { database, client } = await newDatabase(`
    CREATE TABLE t (id int PRIMARY KEY, v int); CREATE CHANGE STREAM feed FOR t;
    INSERT INTO t SELECT n, 0 FROM generate_series(1, 100) n`);
  const replica = new Replica("feed");
  await replica.readPage(client, 30);
  await client.query("SELECT spandrel.split('t', 20); UPDATE t SET v = id WHERE id % 2 = 0");
  await client.query("SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE start_key IS NULL");
  await replica.readPage(client, 90);
  await server.restart("SIGKILL");
  const reader = await server.connect({ database });
  await replica.readPage(reader);
  await replica.expectEqualTo(reader, ["t"]);
  expect(replica.count).toBe(150);
});

test("now() as the end includes the commit that another connection has just been told of", async () => {
  const { connect, client } = await newDatabase(`
    CREATE TABLE t (id int PRIMARY KEY); CREATE CHANGE STREAM feed FOR t; SELECT spandrel.split('t', 0)`);
  await client.query("SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE start_key = '0'");
  const [reader, replica] = [await connect(), new Replica("feed")];
  for (let n = 1; n <= 50; n++) {
    await client.query("INSERT INTO t VALUES ($1), ($2)", [n, -n]);
    await replica.readPage(reader);
    expect(replica.count).toBe(2 * n);
  }
});

test("an end in the future is waited for", async () => {
  const { connect, client } = await newDatabase(
    "CREATE TABLE t (id int PRIMARY KEY); CREATE CHANGE STREAM feed FOR t",
  );
  const [[end]] = await rowsOf(client, "SELECT (now() + interval '0.5 s')::text");
  const reading = rowsOf(await connect(), "SELECT key FROM spandrel.changes('feed', '-infinity', $1)", [end]);
  await client.query("INSERT INTO t VALUES (1)");
  const [[isInTime]] = await rowsOf(client, "SELECT spandrel_commit_timestamp <= $1 FROM t", [end]);
  expect(await reading).toEqual(isInTime ? [[{ id: 1 }]] : []);
  expect(await rowsOf(client, "SELECT now() >= $1", [end])).toEqual([[true]]);
});

test("in a copy of a database and in a restored one, a stream starts with the rows as inserts", async () => {
  const { database, client } = await newDatabase(`
    CREATE TABLE t (id int PRIMARY KEY, v int); CREATE CHANGE STREAM feed FOR t; INSERT INTO t VALUES (1, 1), (2, 2)`);
  await client.query("UPDATE t SET v = 0 WHERE id = 1");
  const resuming = new Replica("feed");
  await resuming.readPage(client);
  await client.end();
  await (await server.connect()).query(`CREATE DATABASE copy TEMPLATE ${database}`);

  const folder = mkdtempSync(join(tmpdir(), "spandrel-backups-"));
  const restored = new TestServer({});
  try {
    await runCommand(["backup", folder, "--data", server.dataDirectory]);
    await runCommand(["restore", folder, "--data", restored.dataDirectory]);
    await restored.start();
    const copies = [await server.connect({ database: "copy" }), await restored.connect({ database })];
    for (const copy of copies) {
      await copy.query("DELETE FROM t WHERE id = 2");
      const replica = new Replica("feed");
      await replica.readPage(copy);
      await replica.expectEqualTo(copy, ["t"]);
      expect(replica.count).toBe(3);
    }
    expect(await errorCodeOf(resuming.readPage(copies[1]))).toBe("72000");
  } finally {
    await restored.stop();
    rmSync(folder, { recursive: true });
  }
});
