// The statements of job queues read few rows, however long the queue is.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";

const JOBS = 20_000;

describe.each([0, 2])("with %i nodes", (nodes) => {
  let server;
  let client;

  beforeAll(async () => {
    server = await startServer({ nodes });
    client = await server.connect();
    await client.query(`
      CREATE TABLE job (id int PRIMARY KEY, run_at int, lane int, worker text);
      CREATE INDEX ON job (run_at) WHERE worker IS NULL;
      INSERT INTO job SELECT n, -n FROM generate_series(1, ${JOBS}) n;
      CREATE TABLE lane (id int PRIMARY KEY);
      CREATE TABLE task (queue text, id int, state text, PRIMARY KEY (queue, id)) PARTITION BY LIST (queue);
      CREATE TABLE mail PARTITION OF task FOR VALUES IN ('mail');
      CREATE TABLE print PARTITION OF task FOR VALUES IN ('print');
      INSERT INTO task SELECT queue, n FROM generate_series(1, ${JOBS}) n, unnest('{mail,print}'::text[]) queue;
      ANALYZE`);
  });

  afterAll(() => server.stop());

  async function rowsReadBy(sql) {
    const plan = (await rowsOf(client, `EXPLAIN ANALYZE ${sql}`)).join("\n");
    return [...plan.matchAll(/rows read=(\d+)/g)].reduce((sum, [, rows]) => sum + Number(rows), 0);
  }

  test("taking the next job stops at the head of its index", async () => {
    const take = `SELECT id FROM job WHERE worker IS NULL
      AND (lane IS NULL OR lane IN (SELECT id FROM lane FOR UPDATE SKIP LOCKED))
      ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED`;
    expect(await rowsOf(client, take)).toEqual([[JOBS]]);
    expect(await rowsReadBy(take)).toBeLessThan(500);
  });

  test.each([
    "UPDATE task SET state = 'done' WHERE queue = 'mail' AND id IN (SELECT unnest('{7,8}'::int[]))",
    "UPDATE task SET state = 'done' FROM (VALUES (7), (8)) picked (id) WHERE queue = 'mail' AND task.id = picked.id",
  ])("a join seeks in the one partition: %s", async (sql) => {
    expect((await client.query(sql)).rowCount).toBe(2);
    expect(await rowsReadBy(sql)).toBe(2);
  });

  test("a partition's estimate is its own size", async () => {
    const [[line]] = await rowsOf(client, "EXPLAIN SELECT id FROM task WHERE queue = 'mail'");
    expect(Number(/estimate=(\d+)/.exec(line)[1])).toBeGreaterThan(JOBS / 2);
  });
});
