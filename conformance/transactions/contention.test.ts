import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

describe.each([0, 2])("with %i nodes", (nodes) => {
  let server;
  let clients;

  async function createSplit(definition, table, key) {
    await clients[0].query(definition);
    await clients[0].query(`SELECT spandrel.split('${table}', ${key})`);
    await clients[0].query(
      "SELECT spandrel.move(shard_id, $1) FROM spandrel.shards WHERE table_name = $2 AND end_key IS NULL",
      [Math.max(nodes, 1), table],
    );
  }

  beforeAll(async () => {
    server = await startServer({ nodes });
    clients = await Promise.all(Array.from({ length: 8 }, () => server.connect()));
  });

  afterAll(() => server.stop());

  test("workers drain a queue with SKIP LOCKED, each job once and without a conflict", async () => {
    await createSplit("CREATE TABLE jobs (id int PRIMARY KEY, runs int DEFAULT 0)", "jobs", 50);
    await clients[0].query("INSERT INTO jobs SELECT generate_series(1, 100)");
    async function work(client) {
      await client.query("BEGIN");
      const [job] = await rowsOf(
        client,
        "SELECT id FROM jobs WHERE runs = 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED",
      );
      if (job) await client.query("UPDATE jobs SET runs = runs + 1 WHERE id = $1", job);
      await client.query("COMMIT");
      if (job) await work(client);
    }
    await Promise.all(clients.map(work));
    expect(await rowsOf(clients[0], "SELECT DISTINCT runs FROM jobs")).toEqual([[1]]);
  });

  test("a write of consecutive keys locks each of them, and no other", async () => {
    const [writer, other] = clients;
    await writer.query("CREATE TABLE seats (id int PRIMARY KEY, taken int)");
    await writer.query("INSERT INTO seats SELECT generate_series(1, 300), 0");
    await writer.query("BEGIN; UPDATE seats SET taken = 1 WHERE id BETWEEN 101 AND 200");
    const lock = (id, mode) => `SELECT FROM seats WHERE id = ${id} FOR ${mode} NOWAIT;`;
    await other.query(lock(100, "UPDATE") + lock(201, "UPDATE") + lock(150, "KEY SHARE"));
    expect(await errorCodeOf(other.query(lock(200, "SHARE")))).toBe("55P03");
    expect(await errorCodeOf(other.query(lock(150, "KEY SHARE") + lock(150, "NO KEY UPDATE")))).toBe("55P03");
    await writer.query("COMMIT");
  });

  test("increments of the same rows queue up, and none fails", async () => {
    await createSplit("CREATE TABLE totals (id int PRIMARY KEY, n int)", "totals", 2);
    await clients[0].query("INSERT INTO totals VALUES (1, 0), (2, 0)");
    async function increment(client) {
      for (let round = 0; round < 10; round++) {
        for (const sql of [
          "BEGIN",
          "UPDATE totals SET n = n + 1 WHERE id = 1",
          "UPDATE totals SET n = n + 1 WHERE id = 2",
          "COMMIT",
        ])
          await client.query(sql);
      }
    }
    await Promise.all(clients.map(increment));
    expect(await rowsOf(clients[0], "SELECT n FROM totals")).toEqual([[80], [80]]);
  });

  test("an advisory lock makes read-then-write safe without a retry", async () => {
    await clients[0].query("CREATE TABLE tickets (n int PRIMARY KEY)");
    async function take(client) {
      await client.query("BEGIN");
      await client.query("SELECT pg_advisory_xact_lock(1)");
      await client.query(
        "INSERT INTO tickets VALUES ($1)",
        (await rowsOf(client, "SELECT count(*) FROM tickets"))[0],
      );
      await client.query("COMMIT");
    }
    await Promise.all(clients.map(take));
    expect(await rowsOf(clients[0], "SELECT max(n) FROM tickets")).toEqual([[7]]);
  });

  test("a change to a column or a row that the filter did not read is no conflict", async () => {
    const [first, second] = clients;
    await createSplit("CREATE TABLE notes (id int PRIMARY KEY, topic int, body text)", "notes", 2);
    await first.query("INSERT INTO notes VALUES (1, 1, ''), (2, 2, ''), (3, 3, '')");
    async function outcomeBeside(change) {
      await first.query(
        "BEGIN; SELECT count(*) FROM notes WHERE topic = 2; UPDATE notes SET body = 'x' WHERE id = 1",
      );
      await second.query(change);
      return errorCodeOf(first.query("COMMIT"));
    }
    expect(await outcomeBeside("UPDATE notes SET body = 'y' WHERE id = 2")).toBeUndefined();
    expect(await outcomeBeside("UPDATE notes SET topic = 4 WHERE id = 3")).toBeUndefined();
    expect(await outcomeBeside("UPDATE notes SET topic = 2 WHERE id = 3")).toBe("40001");
    expect(await outcomeBeside("UPDATE notes SET topic = 5 WHERE id = 2")).toBe("40001");
  });

  test("a pessimistic read blocks changes to the columns that it read, and no others", async () => {
    const [reader, writer] = clients;
    await reader.query(
      "CREATE TABLE pairs (id int PRIMARY KEY, a int, b int); INSERT INTO pairs VALUES (1, 0, 0)",
    );
    await reader.query("BEGIN; SET LOCAL spandrel.read_lock_mode = 'pessimistic'; SELECT a FROM pairs");
    const outcomeOf = (column) =>
      errorCodeOf(writer.query(`SET LOCAL lock_timeout = 50; UPDATE pairs SET ${column} = 1`));
    expect([await outcomeOf("b"), await outcomeOf("a")]).toEqual([undefined, "55P03"]);
    await reader.query("COMMIT");
  });

  test("a statement that is cancelled while it waits for a row leaves no lock and no write", async () => {
    const [holder, waiter, other] = clients;
    await createSplit("CREATE TABLE slots (id int PRIMARY KEY, n int)", "slots", 2);
    await holder.query("INSERT INTO slots VALUES (1, 0), (2, 0)");
    await holder.query("BEGIN; UPDATE slots SET n = 1 WHERE id = 2");
    await waiter.query("BEGIN; SET LOCAL statement_timeout = 100; SAVEPOINT before");
    expect(await errorCodeOf(waiter.query("UPDATE slots SET n = 9"))).toBe("57014");
    await waiter.query("ROLLBACK TO before");
    await holder.query("COMMIT");
    await other.query("SELECT * FROM slots FOR UPDATE NOWAIT");
    await waiter.query("COMMIT");
    expect(await rowsOf(other, "SELECT n FROM slots ORDER BY id")).toEqual([[0], [1]]);
  });

  test("rows hold their commit timestamp, in keys and indexes too", async () => {
    const definition =
      "CREATE TABLE events (at timestamptz PRIMARY KEY DEFAULT spandrel.pending_commit_timestamp(), n int, seen timestamptz UNIQUE)";
    await createSplit(definition, "events", "'2200-01-01'");
    async function record(client, n) {
      await client.query("BEGIN");
      await client.query("INSERT INTO events (n) VALUES ($1)", [n]);
      await client.query("UPDATE events SET seen = spandrel.pending_commit_timestamp() WHERE n = $1", [n]);
      await client.query("COMMIT");
      const [timestamp] = await rowsOf(client, "SHOW spandrel.commit_timestamp");
      return rowsOf(
        client,
        "SELECT n FROM events WHERE at = $1 UNION ALL SELECT n FROM events WHERE seen = $1",
        timestamp,
      );
    }
    expect(await record(clients[0], 1)).toEqual([[1], [1]]);
    expect(await record(clients[1], 2)).toEqual([[2], [2]]);
    expect(await rowsOf(clients[0], "SELECT count(*)::int FROM events")).toEqual([[2]]);
    expect(await errorCodeOf(clients[0].query("SELECT spandrel.pending_commit_timestamp()"))).toBe("0A000");
  });
});
