// Writes that are conditional on a row's commit timestamp, which was read on another connection.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";
import { until } from "../harness/until.js";

const READ = "SELECT n, spandrel_commit_timestamp::text FROM counter WHERE id = 1";
const WRITES = {
  "UPDATE by key": "UPDATE counter SET n = $1 WHERE id = 1 AND spandrel_commit_timestamp = $2",
  "UPDATE by scan": "UPDATE counter SET n = $1 WHERE n >= 0 AND spandrel_commit_timestamp = $2",
  DELETE: "DELETE FROM counter WHERE id = 1 AND $1 > 0 AND spandrel_commit_timestamp = $2",
  "ON CONFLICT": `INSERT INTO counter VALUES (1, $1)
                  ON CONFLICT (id) DO UPDATE SET n = $1 WHERE counter.spandrel_commit_timestamp = $2`,
  MERGE: `MERGE INTO counter USING (VALUES (1)) v (id) ON counter.id = v.id
          WHEN MATCHED AND spandrel_commit_timestamp = $2 THEN UPDATE SET n = $1`,
  "FOR UPDATE": "SELECT $1::int FROM counter WHERE id = 1 AND spandrel_commit_timestamp = $2 FOR UPDATE",
};
const MODES = [
  "default_transaction_isolation=serializable",
  "default_transaction_isolation=repeatable\\ read",
  "default_transaction_isolation=read\\ committed",
  "spandrel.read_lock_mode=pessimistic",
];

describe.each([0, 2])("on %i nodes", (nodes) => {
  let server;
  let client;

  beforeAll(async () => {
    server = await startServer({ nodes, flags: ["--set", "spandrel.version_retention=0"] });
    client = await server.connect();
    await client.query("CREATE TABLE counter (id int PRIMARY KEY, n int); INSERT INTO counter VALUES (1, 0)");
  });
  afterAll(() => server.stop());

  test.each(MODES)("a write that waited for another one finds the row changed, with %s", async (mode) => {
    const [late, watcher] = [await server.connect({ options: `-c ${mode}` }), await server.connect()];
    const isWaiting = async () =>
      (await rowsOf(watcher, "SELECT cardinality(pg_blocking_pids($1))", [late.processID]))[0][0] === 1;
    for (const [name, write] of Object.entries(WRITES)) {
      const [[, seen]] = await rowsOf(watcher, READ);
      await client.query("BEGIN; UPDATE counter SET n = n WHERE id = 1");
      await late.query("BEGIN");
      const writing = late.query(write, [7, seen]).then(
        ({ rowCount }) => rowCount,
        ({ code }) => code,
      );
      await until(isWaiting);
      await client.query("COMMIT");
      expect([name, await writing]).toEqual([name, mode.includes("repeatable") ? "40001" : 0]);
      await late.query("ROLLBACK");
    }
  });

  test.each(MODES)("no increment is lost, with %s", async (mode) => {
    await client.query("UPDATE counter SET n = 0");
    async function increment(write) {
      const writer = await server.connect({ options: `-c ${mode}` });
      const reader = await server.connect();
      for (let done = 0; done < 10;) {
        const [[n, seen]] = await rowsOf(reader, READ);
        done += (await writer.query(write, [Number(n) + 1, seen])).rowCount;
      }
    }
    const { DELETE: _, "FOR UPDATE": __, ...updates } = WRITES;
    await Promise.all(Object.values(updates).map(increment));
    expect((await rowsOf(client, READ))[0][0]).toBe(40);
  });

  test("a row keeps its timestamp through folds, resharding and a crash", async () => {
    await client.query(
      "CREATE TABLE wide AS SELECT 0 AS id, '' AS filler; ALTER TABLE wide ADD PRIMARY KEY (id)",
    );
    await client.query("UPDATE wide SET filler = 'kept'");
    const [[committed]] = await rowsOf(client, "SHOW spandrel.commit_timestamp");
    await client.query(
      "INSERT INTO wide SELECT n, md5(n::text) FROM generate_series(-9000, 9000) n WHERE n <> 0",
    );
    await client.query("UPDATE wide SET filler = '' WHERE id <> 0; SELECT spandrel.split('wide', -5)");
    await client.query("SELECT spandrel.move(shard_id, $1) FROM spandrel.shards WHERE start_key = '-5'", [
      nodes || 1,
    ]);
    await server.restart("SIGKILL");
    client = await server.connect();
    const deleted = await rowsOf(
      client,
      "DELETE FROM wide WHERE spandrel_commit_timestamp = $1 RETURNING id",
      [committed],
    );
    expect(deleted).toEqual([[0]]);
  });

  test("reading it needs the privilege to read the key", async () => {
    await client.query("CREATE ROLE clerk; GRANT SELECT (n) ON counter TO clerk; SET ROLE clerk");
    expect(await errorCodeOf(client.query("SELECT n, spandrel_commit_timestamp FROM counter"))).toBe("42501");
  });
});
