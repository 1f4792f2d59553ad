// A row that is found by its whole key is locked as it is read, and its write gets no answer. None of that may show.
import { setTimeout as delay } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

describe.each([0, 2])("with %i nodes", (nodes) => {
  let server;
  let first;
  let second;
  let third;

  const valueOf = async (client, id) =>
    (await rowsOf(client, "SELECT n FROM cells WHERE id = $1", [id]))[0]?.[0];

  async function untilSomeoneWaits() {
    while ((await rowsOf(third, "SELECT FROM pg_locks WHERE NOT granted")).length === 0) await delay(2);
  }

  beforeAll(async () => {
    server = await startServer({ nodes });
    [first, second, third] = await Promise.all([server.connect(), server.connect(), server.connect()]);
    await first.query("CREATE TABLE cells (id int PRIMARY KEY, n int); CREATE TABLE journal (n int)");
    await first.query("SELECT spandrel.split('cells', 100)");
    await first.query(
      "SELECT spandrel.move(shard_id, $1) FROM spandrel.shards WHERE table_name = 'cells' AND end_key IS NULL",
      [Math.max(nodes, 1)],
    );
  });

  beforeEach(() =>
    first.query(
      "DELETE FROM cells; DELETE FROM journal; INSERT INTO cells VALUES (1, 101), (2, 20), (101, 30)",
    ),
  );
  afterEach(() => Promise.all([first, second].map((client) => client.query("ROLLBACK"))));
  afterAll(() => server.stop());

  test("a row that the filter rejects is neither locked nor waited for", async () => {
    await first.query(
      "BEGIN; UPDATE cells SET n = 0 WHERE id = 1 AND n = 5; UPDATE cells SET n = 0 WHERE id = 2",
    );
    await second.query("SELECT FROM cells WHERE id = 1 FOR UPDATE NOWAIT");
    expect((await second.query("DELETE FROM cells WHERE id = 2 AND n = 5")).rowCount).toBe(0);
  });

  test.each([
    ["UPDATE cells SET n = 21 WHERE id = 2", [[22]]],
    ["UPDATE cells SET n = 99 WHERE id = 2", []],
    ["DELETE FROM cells WHERE id = 2", []],
  ])("after waiting for %s, the filter and the new value use the latest row", async (change, returned) => {
    await first.query(`BEGIN; ${change}`);
    await second.query("BEGIN; UPDATE cells SET n = n + 1 WHERE id = 101");
    const updating = rowsOf(second, "UPDATE cells SET n = n + 1 WHERE id = 2 AND n < 50 RETURNING n");
    await untilSomeoneWaits();
    await first.query("COMMIT");
    expect(await updating).toEqual(returned);
    await second.query("COMMIT");
    expect(await valueOf(third, 101)).toBe(31);
  });

  test.each([
    ["SERIALIZABLE", "22012"],
    ["REPEATABLE READ", "40001"],
  ])("under %s, an error that only the newer row causes is %s", async (level, code) => {
    await second.query(`BEGIN ISOLATION LEVEL ${level}; SELECT n FROM cells WHERE id = 1`);
    await first.query("UPDATE cells SET n = 0 WHERE id = 2");
    expect(await errorCodeOf(second.query("UPDATE cells SET n = 100 / n WHERE id = 2"))).toBe(code);
  });

  test("a key may be computed, or NULL", async () => {
    const change = "UPDATE cells SET n = n + 1 WHERE id = abs($1::int) + 100 RETURNING n";
    expect(await rowsOf(first, change, [-1])).toEqual([[31]]);
    expect(await rowsOf(first, change, [null])).toEqual([]);
  });

  test("a read is validated again once a savepoint has released its lock", async () => {
    await first.query(
      "BEGIN; SAVEPOINT s; UPDATE cells SET n = n + 1 WHERE id = 101 RETURNING n; ROLLBACK TO s",
    );
    await second.query("UPDATE cells SET n = 0 WHERE id = 101");
    await first.query("UPDATE cells SET n = 31 WHERE id = 2");
    expect(await errorCodeOf(first.query("COMMIT"))).toBe("40001");
  });

  test("a transaction reads its own last write of a row, however it was made or undone", async () => {
    await first.query("BEGIN");
    for (const [change, expected] of [
      ["UPDATE cells SET n = 1 WHERE id = 101", 1],
      ["SAVEPOINT s; UPDATE cells SET n = 2 WHERE id = 101", 2],
      ["ROLLBACK TO s", 1],
      ["UPDATE cells SET n = 3 WHERE id = 101; UPDATE cells SET n = n + 1", 4],
      ["UPDATE cells SET n = 5 WHERE id = 101; DELETE FROM cells WHERE id = 101", undefined],
      ["INSERT INTO cells VALUES (101, 6)", 6],
    ]) {
      await first.query(change);
      expect(await valueOf(first, 101)).toBe(expected);
    }
  });

  test("a cursor keeps the row as it was, and a query through another shard sees the write", async () => {
    await first.query("BEGIN; DECLARE c CURSOR FOR SELECT n FROM cells WHERE id = 101");
    await first.query("UPDATE cells SET n = 7 WHERE id = 101");
    const chained = "SELECT b.n FROM cells a JOIN cells b ON b.id = a.n WHERE a.id = 1";
    expect(await rowsOf(first, chained)).toEqual([[7]]);
    expect(await rowsOf(first, "FETCH c")).toEqual([[30]]);
  });

  test("a pessimistic reader and an insert without a key wait for each other, whichever comes first", async () => {
    const count = "SELECT count(*)::int FROM journal";
    await first.query("BEGIN; INSERT INTO journal VALUES (1)");
    await second.query("BEGIN; SET LOCAL spandrel.read_lock_mode = 'pessimistic'");
    const counting = rowsOf(second, count);
    await untilSomeoneWaits();
    await first.query("COMMIT; BEGIN");
    expect(await counting).toEqual([[1]]);
    const inserting = first.query("INSERT INTO journal VALUES (2)");
    await untilSomeoneWaits();
    await second.query("COMMIT");
    await inserting;
    await first.query("COMMIT");
    expect(await rowsOf(third, count)).toEqual([[2]]);
  });
});
