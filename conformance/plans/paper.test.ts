// The worked examples of "Spanner: Becoming a SQL System", on its four shards in three groups: rows, plan and counts.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import type pg from "pg";
import { rowsOf, startServer, type TestServer } from "../harness/server.js";

let server: TestServer;
let client: pg.Client;

const SETUP = `
  CREATE TABLE Customer (ckey INT64, name STRING(MAX), city STRING(MAX)) PRIMARY KEY (ckey);
  CREATE TABLE Sales (ckey INT64, skey INT64, type STRING(MAX), amount INT64)
    PRIMARY KEY (ckey, skey), INTERLEAVE IN PARENT Customer;
  CREATE INDEX CustomerByCity ON Customer (city);
  CREATE TABLE Documents (ProjectId text, DocumentPath text, Version date, body text,
    PRIMARY KEY (ProjectId, DocumentPath, Version));
  CREATE TABLE Pairs (k1 int8, k2 text, value text, PRIMARY KEY (k1, k2));
  INSERT INTO Customer SELECT n, 'c' || n, CASE WHEN n IN (7, 300, 310, 820, 990) THEN 'Denver' ELSE 'city' || n % 100 END
    FROM generate_series(0, 999) n;
  INSERT INTO Sales SELECT c, s, CASE WHEN s % 2 = 0 THEN 'global' ELSE 'local' END, c + s
    FROM generate_series(0, 999) c, generate_series(1, 4) s;
  INSERT INTO Documents SELECT 'P001', '/proposals/doc' || d, date '2016-01-01' + v, 'text'
    FROM generate_series(1, 10) d, generate_series(0, 999) v;
  INSERT INTO Pairs SELECT k1, k2, 'v' || k1 FROM generate_series(0, 99) k1, unnest(ARRAY['', 'a', 'b', 'z']) k2`;

beforeAll(async () => {
  server = await startServer({ nodes: 3 });
  client = await server.connect();
  await client.query(SETUP);
  for (const key of [250, 500, 750]) await client.query(`SELECT spandrel.split('customer', ${key})`);
  const groups = (await rowsOf(client, "SELECT group_id FROM spandrel.groups ORDER BY 1")).flat();
  const shards = await rowsOf(
    client,
    "SELECT shard_id FROM spandrel.shards WHERE table_name = 'customer' ORDER BY start_key NULLS FIRST",
  );
  for (const [at, [shard]] of shards.entries())
    await client.query("SELECT spandrel.move($1, $2)", [shard, groups[[0, 1, 0, 2][at]]]);
}, 30_000);

afterAll(() => server.stop());

/** Each operator's name, indented, and the counters of the first operator with a given name. */
async function profile(sql: string, values?: unknown[]) {
  const [[[{ Plan }]]] = (await rowsOf(client, `EXPLAIN (ANALYZE, FORMAT JSON) ${sql}`, values)) as [
    [[{ Plan }]],
  ];
  const flatten = (node, depth) => [
    { ...node, depth },
    ...(node.Plans ?? []).flatMap((child) => flatten(child, depth + 1)),
  ];
  const nodes = flatten(Plan, 0);
  return {
    shape: nodes.map(
      (node) =>
        "  ".repeat(node.depth) +
        node["Node Type"] +
        (node["Node Type"] === "Scan" ? ` ${node.Subject}` : ""),
    ),
    counters: (name: string, nth = 0) => nodes.filter((node) => node["Node Type"] === name)[nth],
  };
}

const Q1 = `SELECT ANY_VALUE(c.name) AS name, SUM(s.amount) AS total
  FROM Customer c JOIN Sales s ON c.ckey = s.ckey
  WHERE s.type = 'global' AND c.ckey IN UNNEST($1::int8[])
  GROUP BY c.ckey ORDER BY total DESC LIMIT 5`;

test("Q1 runs all but its final Top on the three shards that its array names", async () => {
  const keys = [[7, 412, 7, 950]];
  expect(await rowsOf(client, Q1, keys)).toEqual([
    ["c950", "1906"],
    ["c412", "830"],
    ["c7", "20"],
  ]);
  const { shape, counters } = await profile(Q1, keys);
  expect(shape).toEqual([
    "Top",
    "  DistributedUnion",
    "    Top",
    "      GroupBy",
    "        CrossApply",
    "          Scan customer",
    "          Scan sales",
  ]);
  expect(counters("DistributedUnion")).toMatchObject({ "shards called": 3, "rows shipped": 3 });
});

test("over all customers, each group is called once and each shard ships five rows at most", async () => {
  const { counters } = await profile(Q1.replace(/AND c.ckey IN .*/, ""));
  expect(counters("DistributedUnion")).toMatchObject({ "shards called": 4, calls: 3 });
  expect(counters("DistributedUnion")["rows shipped"]).toBeLessThanOrEqual(20);
});

test("Q2 joins its index back to the table in one batch, from the index's shard", async () => {
  const q2 = "SELECT c.* FROM Customer c WHERE c.city = 'Denver'";
  expect((await rowsOf(client, q2)).map(([key]) => Number(key))).toEqual([7, 300, 310, 820, 990]);
  const { shape, counters } = await profile(q2);
  expect(shape).toEqual([
    "DistributedUnion",
    "  DistributedApply",
    "    Scan customerbycity",
    "    DistributedUnion",
    "      Scan customer",
  ]);
  expect(counters("DistributedUnion")).toMatchObject({ "shards called": 1 });
  expect(counters("DistributedUnion", 1)).toMatchObject({ "shards called": 3, calls: 3, "rows shipped": 5 });
});

test("a customer and its sales are one call to one shard", async () => {
  const { shape, counters } = await profile(
    "SELECT c.*, s.* FROM Customer c JOIN Sales s ON c.ckey = s.ckey WHERE c.ckey = $1",
    [412],
  );
  expect(shape).toEqual(["DistributedUnion", "  CrossApply", "    Scan customer", "    Scan sales"]);
  expect(counters("DistributedUnion")).toMatchObject({ "shards called": 1, calls: 1, "rows shipped": 4 });
});

test("the Documents query takes about two seeks for each path", async () => {
  const sql =
    "SELECT d.* FROM Documents d WHERE d.ProjectId = $1 AND STARTS_WITH(d.DocumentPath, '/proposals') AND d.Version = $2";
  const values = ["P001", "2017-01-01"];
  expect(await rowsOf(client, sql, values)).toHaveLength(10);
  const scan = (await profile(sql, values)).counters("Scan");
  expect(scan.seeks).toBeGreaterThanOrEqual(10);
  expect(scan.seeks).toBeLessThanOrEqual(22);
});

test("the filter tree reads one key and one range", async () => {
  const sql =
    "SELECT k1::int, k2 FROM Pairs WHERE (k1 = 1 AND k2 = 'a' AND value LIKE $1) OR (k1 = 2 AND k2 < 'b')";
  expect(await rowsOf(client, sql, ["v%"])).toEqual([
    [1, "a"],
    [2, ""],
    [2, "a"],
  ]);
  expect((await profile(sql, ["v%"])).counters("Scan")).toMatchObject({ seeks: 2, "rows read": 3 });
});

test("a small integer range is enumerated", async () => {
  const { counters } = await profile("SELECT * FROM Pairs WHERE k1 BETWEEN 5 AND 7 AND k2 = 'a'");
  expect(counters("Scan")).toMatchObject({ seeks: 3, "rows read": 3, rows: 3 });
});

test("an OR over two key columns loses no row", async () => {
  expect(await rowsOf(client, "SELECT count(*)::int FROM Pairs WHERE k1 = 1 OR k2 = 'a'")).toEqual([[103]]);
});

test("a small table is broadcast to the shards of a large one that it has no key into", async () => {
  const sql = "SELECT count(*)::int FROM Sales s JOIN Pairs p ON s.amount = p.k1 WHERE p.k2 < 'b'";
  expect(await rowsOf(client, sql)).toEqual([[780]]);
  const { shape, counters } = await profile(sql);
  expect(shape.map((line) => line.trim())).toEqual([
    "Project",
    "Aggregate",
    "DistributedUnion",
    "Aggregate",
    "HashJoin",
    "Scan sales",
    "Broadcast",
    "DistributedUnion",
    "Scan pairs",
  ]);
  expect(counters("DistributedUnion")["rows shipped"]).toBeLessThanOrEqual(4);
  expect(counters("Scan", 1)["rows read"]).toBe(400);
});

test("for an anti join, the shards send back only the rows that match a broadcast one", async () => {
  const sql =
    "SELECT k1::int FROM Pairs p WHERE k2 = 'a' AND NOT EXISTS (SELECT FROM Sales s WHERE s.amount = p.k1)";
  expect(await rowsOf(client, sql)).toEqual([[0]]);
  expect((await profile(sql)).counters("DistributedUnion", 1)["rows shipped"]).toBe(390);
});

test("a post-filter on leading key columns is decided again whenever one of them changes", async () => {
  const documents = "SELECT count(*)::int FROM Documents WHERE ProjectId || DocumentPath ~ 'doc[29]$'";
  expect(await rowsOf(client, documents)).toEqual([[2000]]);
  expect(await rowsOf(client, "SELECT count(*)::int FROM Pairs WHERE k1::text LIKE '%7'")).toEqual([[40]]);
});
