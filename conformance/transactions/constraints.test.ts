// What constraints say, and whom they keep waiting, beside other transactions and savepoints.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";
import { until } from "../harness/until.js";

const LEVELS = ["SERIALIZABLE", "REPEATABLE READ", "READ COMMITTED"];
const SUCCEEDS = undefined;

const SCHEMA = `
  CREATE TABLE parent (id int PRIMARY KEY, name text UNIQUE);
  CREATE TABLE child (id int REFERENCES parent);
  CREATE TABLE restricting (id int REFERENCES parent ON DELETE RESTRICT);
  CREATE TABLE deferring (id int REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
  CREATE TABLE interleaved (id int PRIMARY KEY) INTERLEAVE IN PARENT parent ON DELETE CASCADE;
  CREATE TABLE booking (during int4range, EXCLUDE USING gist (during WITH &&));
  CREATE TABLE unrelated (id int)`;

const DELETE_PARENT = "DELETE FROM parent";

/** The table that is read first, what another transaction commits, the write, and its outcome at each level. */
const RACES: [string, string, string, unknown[]][] = [
  ["parent", DELETE_PARENT, "INSERT INTO child VALUES (1)", ["40001", "40001", "23503"]],
  ["parent", DELETE_PARENT, "INSERT INTO deferring VALUES (1)", ["40001", "40001", "23503"]],
  ["parent", DELETE_PARENT, "INSERT INTO interleaved VALUES (1)", ["40001", "40001", "23503"]],
  ["parent", DELETE_PARENT, "INSERT INTO child VALUES (2)", ["23503", "23503", "23503"]],
  ["unrelated", DELETE_PARENT, "INSERT INTO child VALUES (1)", ["23503", "40001", "23503"]],
  ["unrelated", DELETE_PARENT, "INSERT INTO deferring VALUES (1)", ["23503", "40001", "23503"]],
  [
    "unrelated",
    DELETE_PARENT,
    "INSERT INTO interleaved SELECT id FROM parent",
    [SUCCEEDS, "40001", SUCCEEDS],
  ],
  ["child", "INSERT INTO child VALUES (1)", DELETE_PARENT, ["40001", "23503", "23503"]],
  ["restricting", "INSERT INTO restricting VALUES (1)", DELETE_PARENT, ["40001", "23001", "23001"]],
  ["unrelated", "INSERT INTO child VALUES (1)", DELETE_PARENT, ["23503", "23503", "23503"]],
  ["unrelated", "INSERT INTO deferring VALUES (1)", DELETE_PARENT, ["23503", "23503", "23503"]],
  [
    "unrelated",
    "INSERT INTO child VALUES (1)",
    "DELETE FROM parent WHERE id NOT IN (SELECT id FROM child)",
    [SUCCEEDS, "23503", SUCCEEDS],
  ],
  [
    "unrelated",
    "UPDATE parent SET name = 'uno'",
    "INSERT INTO parent VALUES (1, 'new') ON CONFLICT DO NOTHING",
    [SUCCEEDS, "40001", SUCCEEDS],
  ],
  [
    "booking",
    "INSERT INTO booking VALUES ('[1,5)')",
    "INSERT INTO booking VALUES ('[2,3)') ON CONFLICT DO NOTHING",
    ["40001", "40001", SUCCEEDS],
  ],
];

describe.each([0, 2])("with %i nodes", (nodes) => {
  let server;
  let client;
  let other;

  const reset = () =>
    other.query(`DELETE FROM child; DELETE FROM restricting; DELETE FROM deferring; DELETE FROM booking;
                 DELETE FROM parent; INSERT INTO parent VALUES (1, 'one')`);

  beforeAll(async () => {
    server = await startServer({ nodes });
    [client, other] = [await server.connect(), await server.connect()];
    await client.query(SCHEMA);
  });

  beforeEach(reset);
  afterAll(() => server.stop());

  test.each(RACES)("reading %s, and after another's %s: %s", async (table, committed, write, expected) => {
    const outcomes = [];
    for (const level of LEVELS) {
      await client.query(`BEGIN ISOLATION LEVEL ${level}; SELECT * FROM ${table}`);
      await other.query(committed);
      outcomes.push(await errorCodeOf(client.query(`${write}; COMMIT`)));
      await client.query("ROLLBACK");
      await reset();
    }
    expect(outcomes).toEqual(expected);
  });

  test.each([
    "INSERT INTO parent VALUES (1, 'other') ON CONFLICT DO NOTHING",
    "INSERT INTO parent VALUES (2, 'one') ON CONFLICT (name) DO NOTHING",
    "INSERT INTO child VALUES (1)",
  ])("an insert of a key that is present does not wait for %s", async (statement) => {
    await other.query(`BEGIN; ${statement}`);
    const outcomeOf = (insert) =>
      errorCodeOf(client.query(`SET LOCAL lock_timeout = '2s'; INSERT INTO parent VALUES ${insert}`));
    expect(await outcomeOf("(1, 'new') ON CONFLICT DO NOTHING")).toBe(SUCCEEDS);
    expect(await outcomeOf("(3, 'one') ON CONFLICT DO NOTHING")).toBe(SUCCEEDS);
    expect(await outcomeOf("(1, 'new')")).toBe("23505");
    expect(await outcomeOf("(3, 'one')")).toBe("23505");
    await other.query("COMMIT");
    expect(await rowsOf(client, "SELECT * FROM parent")).toEqual([[1, "one"]]);
  });

  test("of the inserts that wait for a key's removal, one adds it and the rest do nothing", async () => {
    await other.query(`BEGIN; ${DELETE_PARENT}`);
    const inserts = [client, await server.connect(), await server.connect()].map((inserter) =>
      inserter.query("BEGIN; INSERT INTO parent VALUES (1, 'new') ON CONFLICT DO NOTHING; COMMIT"),
    );
    const waiting = "SELECT 1 FROM pg_locks WHERE NOT granted";
    await until(async () => (await rowsOf(other, waiting)).length === inserts.length);
    await other.query("COMMIT");
    const counts = (await Promise.all(inserts)).map(([, insert]) => insert.rowCount);
    expect(counts.sort((left, right) => left - right)).toEqual([0, 0, 1]);
  });

  test("a deferred check that passed after a savepoint is made again once that is rolled back to", async () => {
    await client.query(`BEGIN; INSERT INTO deferring VALUES (2); SAVEPOINT before;
                        INSERT INTO parent VALUES (2); SET CONSTRAINTS ALL IMMEDIATE; ROLLBACK TO before`);
    expect(await errorCodeOf(client.query("COMMIT"))).toBe("23503");
    expect(await rowsOf(client, "SELECT * FROM deferring")).toEqual([]);
  });

  test("and it does not count on the lock that the rollback released", async () => {
    await client.query(`BEGIN ISOLATION LEVEL READ COMMITTED; INSERT INTO deferring VALUES (1);
                        SAVEPOINT before; SET CONSTRAINTS ALL IMMEDIATE; ROLLBACK TO before`);
    await other.query(DELETE_PARENT);
    expect(await errorCodeOf(client.query("COMMIT"))).toBe("23503");
  });
});
