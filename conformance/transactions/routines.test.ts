// What the statements inside a function see of other transactions.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";

describe.each([0, 2])("with %i nodes", (nodes) => {
  let server;
  let caller;
  let other;

  beforeAll(async () => {
    server = await startServer({ nodes });
    caller = await server.connect();
    other = await server.connect();
    await caller.query(`
      CREATE TABLE seats (id serial PRIMARY KEY);
      CREATE FUNCTION seats_added_while_waiting() RETURNS int LANGUAGE plpgsql AS $$
      DECLARE before int := (SELECT count(*) FROM seats);
      BEGIN
        PERFORM pg_advisory_xact_lock(1);
        RETURN (SELECT count(*) FROM seats) - before;
      END $$`);
  });
  afterAll(() => server.stop());

  test.each([
    ["READ COMMITTED", 1],
    ["REPEATABLE READ", 0],
  ])("under %s, a volatile function's second read sees %i new rows", async (level, expected) => {
    await other.query("BEGIN; SELECT pg_advisory_xact_lock(1); INSERT INTO seats DEFAULT VALUES");
    await caller.query(`BEGIN ISOLATION LEVEL ${level}`);
    const added = rowsOf(caller, "SELECT seats_added_while_waiting()");
    while ((await rowsOf(other, "SELECT 1 FROM pg_locks WHERE NOT granted")).length === 0);
    await other.query("COMMIT");
    expect(await added).toEqual([[expected]]);
    await caller.query("COMMIT");
  });
});
