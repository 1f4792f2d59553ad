import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { LARGE_TEXT_LENGTH } from "../../server/large/large-text.js";
import { int32, RawClient } from "../harness/raw-client.js";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

let server;
let db;
beforeAll(async () => {
  server = await startServer();
  db = await server.connect();
});
afterAll(() => server.stop());

const list = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join();
const large = (text) => `/*${" ".repeat(LARGE_TEXT_LENGTH)}*/ ${text}`;
const failureOf = (query) =>
  query.then(
    () => undefined,
    ({ code, message, detail }) => `${code} ${message} ${detail}`,
  );

test("a refusal names its limit", async () => {
  expect(await failureOf(db.query(`SELECT '${"a".repeat(2 ** 24)}'`))).toMatch(
    /^54000 statement is too long.*16777216/,
  );
  expect(await failureOf(db.query(`SELECT ${"(".repeat(100_000)}1`))).toMatch(
    /^54001 statement is nested too deeply/,
  );
  expect(await failureOf(db.query(`SELECT 1${" + 1".repeat(700)}`))).toMatch(/^54001 .*600 levels/);
  expect(await errorCodeOf(db.query(`SELECT 1${" + 1".repeat(40_000)}`))).toBe("54001");
  const raw = await RawClient.signedIn(server);
  expect(await raw.send(Buffer.from("Q"), int32(2 ** 28 + 1)).until("closed")).toEqual([
    "error 08P01",
    "closed",
  ]);
});

test("a value with too many pieces for the heap is refused, and the server goes on", async () => {
  const small = await startServer({ variables: { NODE_OPTIONS: "--max-old-space-size=128" } });
  try {
    const client = await small.connect();
    for (const expression of [
      `('{' || repeat('1.5,', 5000000) || '1}')::numeric[]`,
      `('[' || repeat('[1],', 5000000) || '1]')::jsonb`,
      `to_tsvector(repeat('ab cd ', 1000000))`,
      `regexp_split_to_array(repeat('a,', 5000000), ',')`,
      `md5(repeat('a', 200000000))`,
    ])
      expect(await failureOf(client.query(`SELECT ${expression}`))).toMatch(/^53200 .*\d+ (pieces|bytes)/);
    // No cached plan keeps the value that it made.
    for (let round = 0; round < 12; round++)
      expect(
        await rowsOf(client, `SELECT ascii(x) AS a${round} FROM upper(repeat('a', 10000000)) x`),
      ).toEqual([[65]]);
    expect(await failureOf(client.query(`SELECT ARRAY[${"1,".repeat(300_000)}1]`))).toMatch(
      /^53200 .*too many parts/,
    );
  } finally {
    await small.stop();
  }
});

describe("a large text", () => {
  test("is parsed while others are served, and can be cancelled meanwhile", async () => {
    const other = await server.connect();
    const text = `SELECT 1 WHERE 1 IN (${list(200_000, String)}) is not valid`;
    const running = errorCodeOf(db.query(text));
    const cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND state = 'active'";
    let hasEnded = false;
    void running.then(() => (hasEnded = true));
    for (let rows = []; rows.length === 0 && !hasEnded;) rows = await rowsOf(other, cancel, [db.processID]);
    expect(await running).toBe("57014");
  });

  test("gives the same answers and errors, in both protocols", async () => {
    const text = large(
      `SELECT count(*)::int FROM generate_series(1, 9) n WHERE n IN (${list(9000, (n) => 3 * n)})`,
    );
    expect(await rowsOf(db, text)).toEqual([[3]]);
    expect(await rowsOf(db, `${text} AND n > $1`, [3])).toEqual([[2]]);
    const wrong = large("SELECT 'é' FROM FROM");
    await expect(db.query(wrong)).rejects.toMatchObject({
      code: "42601",
      position: String(wrong.length - 3),
    });
  });
});

describe("a long INSERT", () => {
  const ROWS = 2500;
  const insert = (make, tail = "") => large(`INSERT INTO items VALUES ${list(ROWS, make)} ${tail}`);
  const totals = () =>
    rowsOf(db, "SELECT count(*)::int, sum(price)::text, max(serial), count(DISTINCT at)::int FROM items");

  test("casts, fills in defaults, reads one snapshot and returns its rows in order", async () => {
    await db.query(
      "CREATE TABLE items (id int PRIMARY KEY, price numeric(9, 2), serial serial, at timestamptz DEFAULT now())",
    );
    const price = (id) => (id === ROWS - 1 ? "(SELECT count(*) FROM items)" : "'1.005'");
    const ids = await rowsOf(
      db,
      insert((id) => `(${ROWS - id}, ${price(id)}, DEFAULT)`, "RETURNING id"),
    );
    expect(ids.join()).toBe(list(ROWS, (id) => ROWS - id));
    expect(await totals()).toEqual([[ROWS, "2523.99", ROWS, 1]]);
  });

  test("meets conflicts, also between rows that are far apart", async () => {
    const upsert = "ON CONFLICT (id) DO UPDATE SET price = excluded.price";
    expect(
      (await db.query({ name: "upsert", text: insert((id) => `(${id + 1}, 2)`, upsert) })).rowCount,
    ).toBe(ROWS);
    expect(await errorCodeOf(db.query(insert((id) => `(${id % (ROWS - 1)}, 3)`, upsert)))).toBe("21000");
  });

  test("keeps no row if a late one is wrong", async () => {
    const endingWith = (row) => insert((id) => (id < 2000 ? `(${-id - 1}, 1)` : row));
    expect(await errorCodeOf(db.query(endingWith("(0, 'much')")))).toBe("22P02");
    expect(await errorCodeOf(db.query(endingWith("(0)")))).toBe("42601");
    expect(await totals()).toEqual([[ROWS, "5000.00", ROWS, 1]]);
  });

  test("needs the privilege", async () => {
    expect(
      await errorCodeOf(db.query(`CREATE ROLE ann; SET LOCAL ROLE ann; ${insert((id) => `(${-id}, 1, 1)`)}`)),
    ).toBe("42501");
  });
});

test("a client that does not sign in is disconnected, wherever it stops", async () => {
  await server.restart("SIGKILL", { flags: ["--set", "authentication_timeout=200ms"] });
  const [silent, halting] = [await RawClient.open(server), await RawClient.open(server)];
  expect(await halting.send(int32(50), int32(3 << 16)).until("closed")).toEqual(["error 57014", "closed"]);
  expect(await silent.until("closed")).toEqual(["closed"]);
});
