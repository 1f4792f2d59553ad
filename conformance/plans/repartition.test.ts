import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { rowsOf, startServer } from "../harness/server.js";

let server;
let client;

beforeAll(async () => {
  server = await startServer({ nodes: 2 });
  client = await server.connect();
  for (const [table, step] of [
    ["clicks", 2],
    ["views", 3],
  ]) {
    await client.query(`CREATE TABLE ${table} (id int PRIMARY KEY, visitor int8, name text, kind int)`);
    await client.query(`SELECT spandrel.split('${table}', 40000)`);
    await client.query(
      `SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE table_name = '${table}' AND end_key IS NULL`,
    );
    await client.query(
      `INSERT INTO ${table} SELECT g, nullif(g * ${step} % 90001, 6), 'v' || g * ${step}, g % 3 FROM generate_series(1, 80000) g`,
    );
  }
});
afterAll(async () => {
  await client.end();
  await server.stop();
});

async function withoutRepartitioning(sql) {
  await client.query("SET spandrel.disabled_rules = 'RepartitionJoin'");
  const rows = await rowsOf(client, sql);
  await client.query("RESET spandrel.disabled_rules");
  return rows;
}

test.each([
  "SELECT c.kind, count(*), sum(v.id) FROM clicks c JOIN views v USING (visitor) GROUP BY 1 ORDER BY 1",
  "SELECT count(*), count(c.id), count(v.id) FROM clicks c FULL JOIN views v USING (visitor)",
  "SELECT count(*), min(c.name) FROM clicks c WHERE NOT EXISTS (SELECT FROM views v WHERE v.name = c.name)",
])("two large tables are joined a hash partition per group: %s", async (sql) => {
  const plan = (await rowsOf(client, `EXPLAIN ANALYZE ${sql}`)).flat();
  expect(plan.find((line) => line.includes("DistributedUnion"))).toMatch(
    /a hash partition per group.* calls=2 /,
  );
  expect(await rowsOf(client, sql)).toEqual(await withoutRepartitioning(sql));
});

test("a partition sees the transaction's own writes, and is run again if its node dies", async () => {
  const sql = "SELECT count(*) FROM clicks JOIN views USING (visitor)";
  const [[before]] = await rowsOf(client, sql);
  await client.query("BEGIN; INSERT INTO clicks VALUES (0, -1); INSERT INTO views VALUES (90000, -1)");
  expect(await rowsOf(client, sql)).toEqual([[String(Number(before) + 1)]]);
  await client.query("ROLLBACK");

  const [[pid]] = await rowsOf(client, "SELECT pid FROM spandrel.nodes WHERE node_id = 2");
  const running = rowsOf(client, sql);
  setTimeout(() => process.kill(pid, "SIGKILL"), 5);
  expect(await running).toEqual([[before]]);
});
