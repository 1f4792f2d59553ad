import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

const ROWS = 30_000;

let server;
let main;
let other;

const descriptorsOf = async (sql, count) =>
  (await rowsOf(main, "SELECT * FROM spandrel.partition_query($1, $2)", [sql, count])).flat().map(String);
const valueOf = async (sql, client = main) => (await rowsOf(client, sql))[0][0];

async function createItems(name) {
  await main.query(`CREATE TABLE ${name} (id int PRIMARY KEY, n int CHECK (n >= 0), tag int)`);
  await main.query(`SELECT spandrel.split('${name}', ${ROWS / 2})`);
  await main.query(
    "SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE table_name = $1 AND end_key IS NULL",
    [name],
  );
  await main.query(`INSERT INTO ${name} SELECT id, id, id FROM generate_series(1, ${ROWS}) id`);
}

beforeAll(async () => {
  server = await startServer({ nodes: 2 });
  [main, other] = [await server.connect(), await server.connect()];
});

afterAll(() => server.stop());

describe("a partitioned query", () => {
  beforeAll(() => createItems("items"));

  test("is shared evenly, and gives its snapshot on any connection through writes and moves", async () => {
    const descriptors = await descriptorsOf("SELECT id, n + 1 FROM items WHERE id > 10000 AND n % 2 = 0", 4);
    await main.query("UPDATE items SET n = 1 WHERE id % 100 = 0");
    await main.query(
      "SELECT spandrel.merge(shard_id) FROM spandrel.shards WHERE table_name = 'items' AND start_key IS NULL",
    );
    const parts = [];
    for (const descriptor of descriptors) parts.push(await rowsOf(other, `RUN PARTITION '${descriptor}'`));
    expect(parts.map(({ length }) => length > 1500)).toEqual([true, true, true, true]);
    const expected = Array.from({ length: 10_000 }, (_, n) => [10_002 + 2 * n, 10_003 + 2 * n]);
    expect(
      parts
        .flat()
        .sort(([a], [b]) => a - b)
        .join(),
    ).toBe(expected.join());
  });

  test.each([
    ["SELECT tag, count(*) FROM items GROUP BY tag", "its Aggregate"],
    ["SELECT id FROM items ORDER BY n LIMIT 5", "its Top"],
    ["SELECT random() FROM items", "volatile"],
    ["DELETE FROM items", "writes"],
    ["SHOW ALL", "not one SELECT"],
  ])("refuses %s, with the reason", async (sql, reason) => {
    await expect(descriptorsOf(sql, 2)).rejects.toMatchObject({
      code: "0A000",
      message: expect.stringContaining(reason),
    });
  });

  test("refuses a descriptor that it did not give", async () => {
    const [descriptor] = await descriptorsOf("SELECT * FROM items", 1);
    for (const wrong of [descriptor.replace("/0", "/1"), ""])
      expect(await errorCodeOf(other.query(`RUN PARTITION '${wrong}'`))).toBe("42704");
  });

  test("serves only the role that asked, and only while its privileges and policies last", async () => {
    await main.query(
      "CREATE ROLE reader; CREATE TABLE notes (id int PRIMARY KEY); GRANT SELECT ON notes TO reader; SET ROLE reader",
    );
    const [descriptor] = await descriptorsOf("SELECT * FROM notes", 1);
    const run = `RUN PARTITION '${descriptor}'`;
    expect(await rowsOf(main, run)).toEqual([]);
    expect(await errorCodeOf(other.query(run))).toBe("42501");
    await other.query("REVOKE SELECT ON notes FROM reader");
    expect(await errorCodeOf(main.query(run))).toBe("42501");
    await other.query("GRANT SELECT ON notes TO reader; ALTER TABLE notes ENABLE ROW LEVEL SECURITY");
    expect(await errorCodeOf(main.query(run))).toBe("42501");
    await main.query("RESET ROLE");
  });
});

describe("partitioned DML", () => {
  beforeAll(async () => {
    await createItems("stock");
    await main.query("SET spandrel.autocommit_dml_mode = 'partitioned_non_atomic'");
  });

  afterAll(() => main.query("RESET spandrel.autocommit_dml_mode"));

  test("changes every row, and counts them", async () => {
    expect((await main.query("UPDATE stock SET tag = $1 WHERE n % 3 = 0", [0])).rowCount).toBe(ROWS / 3);
    expect(await valueOf("SELECT count(*)::int FROM stock WHERE tag = 0")).toBe(ROWS / 3);
  });

  test("keeps the ranges that were done before an error, except in a transaction block", async () => {
    const failing = `UPDATE stock SET tag = -1, n = ${ROWS - 1} - id`;
    await main.query("BEGIN");
    expect(await errorCodeOf(main.query(failing))).toBe("23514");
    await main.query("ROLLBACK");
    expect(await valueOf("SELECT count(*)::int FROM stock WHERE tag = -1")).toBe(0);
    expect(await errorCodeOf(main.query(failing))).toBe("23514");
    expect(await rowsOf(main, `SELECT tag FROM stock WHERE id IN (1, ${ROWS}) ORDER BY id`)).toEqual([
      [-1],
      [0],
    ]);
  });

  test.each([
    "INSERT INTO stock VALUES (0, 0, 0)",
    "DELETE FROM stock RETURNING id",
    "DELETE FROM stock WHERE n > (SELECT avg(n) FROM stock)",
  ])("refuses %s", async (sql) => expect(await errorCodeOf(main.query(sql))).toBe("0A000"));
});

describe("a query and DML are partitioned", () => {
  beforeAll(async () => {
    await createItems("few");
    await main.query(`CREATE INDEX ON few (tag); ANALYZE few;
      CREATE FUNCTION last_tag() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN ${ROWS}; END'`);
  });

  test.each([
    ["id = 5 OR tag = 20000", [5, 20_000]],
    ["id = 20000", [20_000]],
    ["n + 0 >= last_tag()", [ROWS]],
  ])("where %s", async (condition, ids) => {
    const rows = [];
    for (const descriptor of await descriptorsOf(`SELECT id FROM few WHERE ${condition}`, 2))
      rows.push(...(await rowsOf(other, `RUN PARTITION '${descriptor}'`)));
    expect(rows.flat()).toEqual(ids);
    const client = await server.connect();
    await client.query("SET spandrel.autocommit_dml_mode = 'partitioned_non_atomic'");
    expect((await client.query(`UPDATE few SET n = n + 1 WHERE ${condition}`)).rowCount).toBe(ids.length);
  });
});
