import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { serialize } from "pg-protocol";
import { RawClient } from "../harness/raw-client.js";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

const RUNAWAY =
  "SELECT count(*) FROM generate_series(1, 30000) a, generate_series(1, 30000) b, generate_series(1, 30000) c WHERE (a + b) % c = 1";

let server;
let db;
beforeAll(async () => {
  server = await startServer();
  db = await server.connect();
});
afterAll(() => server.stop());

async function untilActive(client) {
  const sql = "SELECT 1 FROM pg_stat_activity WHERE pid = $1 AND state = 'active'";
  while ((await rowsOf(db, sql, [client.processID])).length === 0);
}

async function sendCancel(processId, secret) {
  await (await RawClient.open(server)).send(serialize.cancel(processId, secret)).until();
}

describe("stopping a statement", () => {
  test("a cancel request needs the right secret", async () => {
    const client = await server.connect();
    const running = errorCodeOf(client.query(RUNAWAY));
    await untilActive(client);
    await sendCancel(client.processID, client.secretKey ^ 1);
    await untilActive(client);
    await sendCancel(client.processID, client.secretKey);
    expect(await running).toBe("57014");
  });

  test("a cancel request for an idle session does not hit its next statement", async () => {
    const client = await server.connect();
    await sendCancel(client.processID, client.secretKey);
    expect(await errorCodeOf(client.query("SELECT pg_sleep(0.01)"))).toBeUndefined();
  });

  test("statement_timeout stops work and waiting alike", async () => {
    const client = await server.connect();
    await client.query("SET statement_timeout = 30");
    for (const sql of [RUNAWAY, "SELECT pg_sleep(100)"])
      expect(await errorCodeOf(client.query(sql))).toBe("57014");
  });

  test.each([
    ["SET idle_in_transaction_session_timeout = 20; BEGIN", "25P03"],
    ["SET idle_session_timeout = 20", "57P05"],
    ["SET transaction_timeout = 20; COMMIT; BEGIN", "25P04"],
    ["SELECT pg_terminate_backend(pg_backend_pid())", "57P01"],
  ])("%s ends the session", async (sql, code) => {
    const raw = await RawClient.signedIn(server);
    expect((await raw.send(serialize.query(sql)).until("closed")).slice(-2)).toEqual([
      `error ${code}`,
      "closed",
    ]);
  });

  test("a client that vanishes gives up its locks and its writes", async () => {
    await db.query("CREATE TABLE abandoned (id int PRIMARY KEY)");
    const client = await server.connect();
    await client.query("BEGIN; INSERT INTO abandoned VALUES (1), (2)");
    const waiting = db.query("INSERT INTO abandoned VALUES (1)");
    client.connection.stream.destroy();
    await waiting;
    expect(await rowsOf(db, "SELECT * FROM abandoned")).toEqual([[1]]);
  });

  test("a client that vanishes stops its query, and one that says goodbye does not", async () => {
    const { parse, bind, execute, sync, query, end } = serialize;
    const vanishing = await RawClient.signedIn(server);
    vanishing.send(parse({ text: RUNAWAY }), bind(), execute(), sync()).socket.end();
    expect((await vanishing.until("closed")).at(-1)).toBe("closed");
    const polite = await RawClient.signedIn(server);
    polite.send(query("SELECT pg_sleep(0.05); CREATE TABLE farewell ()"), end()).socket.end();
    expect((await polite.until("closed")).slice(-3)).toEqual(["CREATE TABLE", "ready I", "closed"]);
  });

  test("a client that stops reading stops its query", async () => {
    await db.query("CREATE SEQUENCE produced");
    const raw = await RawClient.signedIn(server);
    raw.send(
      serialize.query("SELECT nextval('produced'), repeat('x', 1000) FROM generate_series(1, 100000000)"),
    );
    await raw.until("row");
    raw.socket.pause();
    const produced = async () =>
      Number((await rowsOf(db, "SELECT nextval('produced'), pg_sleep(0.05)"))[0][0]);
    let [before, after] = [0, await produced()];
    while (after > before + 1 && after < 200_000) [before, after] = [after, await produced()];
    raw.socket.destroy();
    expect(after).toBeLessThan(200_000);
  });
});

describe("conflicts", () => {
  test("transactions sent whole are retried, so their clients see no failure", async () => {
    await db.query("CREATE TABLE tally (id int PRIMARY KEY, n int); INSERT INTO tally VALUES (1, 0), (2, 0)");
    const clients = await Promise.all([1, 2, 3, 4].map(() => server.connect()));
    await Promise.all(
      clients.map(async (client, index) => {
        const [first, second] = index % 2 ? [1, 2] : [2, 1];
        const add = (id) => `UPDATE tally SET n = n + 1 WHERE id = ${id}`;
        for (let round = 0; round < 5; round++) {
          const results = await client.query(
            `SELECT sum(n) FROM tally; ${add(first)}; SELECT pg_sleep(0.001); ${add(second)}`,
          );
          expect(results.map(({ rowCount }) => rowCount)).toEqual([1, 1, 1, 1]);
        }
      }),
    );
    expect(await rowsOf(db, "SELECT n FROM tally")).toEqual([[20], [20]]);
  });

  test("an extended-protocol batch is replayed without a trace", async () => {
    await db.query("CREATE TABLE seats (id int PRIMARY KEY, n int); INSERT INTO seats VALUES (1, 0)");
    const holder = await server.connect();
    await holder.query("BEGIN; UPDATE seats SET n = 10");
    const raw = await RawClient.signedIn(server);
    const { parse, bind, execute, sync } = serialize;
    raw.send(parse({ text: "SELECT n FROM seats" }), bind(), execute());
    raw.send(
      parse({ name: "add", text: "UPDATE seats SET n = n + 1 RETURNING n" }),
      bind({ statement: "add" }),
      execute(),
      sync(),
    );
    while (
      (
        await rowsOf(
          db,
          "SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'UPDATE seats%'",
        )
      ).length === 0
    );
    await holder.query("COMMIT");
    const prepared = ["parseComplete", "bindComplete"];
    expect(await raw.until()).toEqual([
      ...prepared,
      "row 10",
      "SELECT 1",
      ...prepared,
      "row 11",
      "UPDATE 1",
      "ready I",
    ]);
  });
});

test("the views show who holds a lock and who waits for it", async () => {
  await db.query("CREATE TABLE gate (id int PRIMARY KEY); INSERT INTO gate VALUES (1)");
  const [holder, waiter] = [await server.connect(), await server.connect()];
  await holder.query(
    "BEGIN; DELETE FROM gate; SELECT pg_advisory_xact_lock(-4294967289), pg_advisory_xact_lock_shared(1, 2)",
  );
  await holder.query("SELECT pg_advisory_lock_shared(1, 2)");
  const waiting = waiter.query("DELETE FROM gate");
  const waits =
    "SELECT pid, wait_event, pg_blocking_pids(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
  while ((await rowsOf(db, waits)).length === 0);
  expect(await rowsOf(db, waits)).toEqual([[waiter.processID, "transactionid", [holder.processID]]]);
  const held =
    "SELECT locktype, relation::regclass, classid, objid, objsubid, mode FROM pg_locks WHERE pid = $1 AND granted ORDER BY 1, 5";
  expect(await rowsOf(db, held, [holder.processID])).toEqual([
    ["advisory", null, 4294967295, 7, 1, "ExclusiveLock"],
    ["advisory", null, 1, 2, 2, "ShareLock"],
    ["relation", "gate", null, null, null, "RowExclusiveLock"],
  ]);
  await holder.query("COMMIT; SELECT pg_advisory_unlock_all()");
  await waiting;
});

describe("cached plans", () => {
  test("follow DDL that another session commits", async () => {
    const client = await server.connect();
    const read = async () => (await client.query({ name: "read", text: "SELECT * FROM colours" })).rows;
    await db.query(
      "CREATE SCHEMA mine; CREATE TABLE colours (name text); INSERT INTO colours VALUES ('red')",
    );
    await client.query("SET search_path = mine, public");
    expect(await read()).toEqual([{ name: "red" }]);
    await db.query("CREATE TABLE mine.colours (name text); INSERT INTO mine.colours VALUES ('blue')");
    expect(await read()).toEqual([{ name: "blue" }]);
    await db.query("ALTER TABLE mine.colours ADD COLUMN shade int");
    await expect(read()).rejects.toMatchObject({ code: "0A000", routine: "RevalidateCachedQuery" });
  });

  test("do not show one session another's uncommitted table", async () => {
    const client = await server.connect();
    await client.query("BEGIN; CREATE TABLE drafts (id int)");
    await client.query("SELECT * FROM drafts");
    expect(await errorCodeOf(db.query("SELECT * FROM drafts"))).toBe("42P01");
    await client.query("ROLLBACK");
    expect(await errorCodeOf(client.query("SELECT * FROM drafts"))).toBe("42P01");
  });

  test("keep up an index that was added since", async () => {
    await db.query("CREATE TABLE tags (id int PRIMARY KEY, tag text)");
    const insert = (id) => db.query("INSERT INTO tags VALUES ($1, 'same')", [id]);
    await insert(1);
    await db.query("CREATE UNIQUE INDEX ON tags (tag)");
    expect(await errorCodeOf(insert(2))).toBe("23505");
  });
});

test("notifications arrive once, after the commit, between the listener's transactions", async () => {
  const listener = await server.connect();
  const heard = [];
  listener.on("notification", ({ channel, payload }) => heard.push(`${channel}:${payload}`));
  await listener.query("LISTEN jobs; COMMIT; BEGIN");
  await db.query(
    "BEGIN; NOTIFY jobs, 'a'; SELECT pg_notify('jobs', 'a'); SAVEPOINT s; NOTIFY jobs, 'b'; ROLLBACK TO s; NOTIFY other; COMMIT",
  );
  await listener.query("SELECT 1");
  expect(heard).toEqual([]);
  await listener.query("COMMIT");
  expect(heard).toEqual(["jobs:a"]);
  await Promise.all([once(listener, "notification"), db.query("NOTIFY jobs, 'idle'")]);
  await listener.query("UNLISTEN *");
  await db.query("NOTIFY jobs, 'late'");
  await listener.query("SELECT 1");
  expect(heard).toEqual(["jobs:a", "jobs:idle"]);
});

test("a held cursor larger than its memory budget scrolls through a file", async () => {
  const client = await server.connect();
  await client.query(
    "DECLARE wide SCROLL CURSOR WITH HOLD FOR SELECT n, repeat('x', 1000) || n FROM generate_series(1, 30000) n",
  );
  const ids = async (command) =>
    (await rowsOf(client, `FETCH ${command} FROM wide`)).map(([n, text]) => [n, text.slice(1000)]);
  expect(await ids("LAST")).toEqual([[30000, "30000"]]);
  expect(await ids("ABSOLUTE 2")).toEqual([[2, "2"]]);
  expect(await ids("ABSOLUTE 25000")).toEqual([[25000, "25000"]]);
  expect(await ids("BACKWARD 5000")).toEqual(
    Array.from({ length: 5000 }, (_, back) => [24999 - back, String(24999 - back)]),
  );
});
