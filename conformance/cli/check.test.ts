// `spandrel check` and `spandrel status`, on a sound server and on one that has been damaged on purpose.
// `backup.slow.test.ts` has more on backups.
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, runCommand, startServer, TestServer } from "../harness/server.js";

let server, client;
const run = (...args) => runCommand([...args, "--data", server.dataDirectory]);
const problemsOf = async (relation) =>
  (await rowsOf(client, "SELECT spandrel.check_relation($1)", [relation])).flat();

/** A function that is declared immutable, and then changed, makes an index or a check wrong. */
const defineTest = (body) =>
  client.query(`CREATE OR REPLACE FUNCTION passes(n int) RETURNS bool IMMUTABLE RETURN ${body}`);

beforeAll(async () => {
  server = await startServer({ nodes: 2 });
  await server.createDatabase();
  client = await server.connect();
  await defineTest("n <> 7");
  await client.query(`
    CREATE TABLE shelves (id int PRIMARY KEY, span int4range, EXCLUDE USING gist (span WITH &&));
    CREATE TABLE books (id int PRIMARY KEY, shelf int REFERENCES shelves, price numeric(6, 2), tags text[],
                        CONSTRAINT allowed CHECK (passes(id + 100)));
    INSERT INTO shelves VALUES (1, '[1,2)'), (2, '[2,3)');
    INSERT INTO books SELECT n, 1, n, ARRAY['a', 'b' || n] FROM generate_series(1, 3000) n;
    CREATE UNIQUE INDEX some_books ON books (price DESC) INCLUDE (tags) WHERE passes(id);
    CREATE INDEX ON books USING gin (tags);
    CREATE ROLE reader LOGIN PASSWORD 'pages'`);
  await client.query("SELECT spandrel.split('books', 1500)");
  await client.query("SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE start_key = '1500'");
});
afterAll(() => server.stop());

test("a sound server passes, while a writer holds locks", async () => {
  await client.query(
    "BEGIN; DELETE FROM books WHERE id < 50; UPDATE shelves SET span = '[7,8)' WHERE id = 1",
  );
  expect(await run("check")).toEqual({
    stdout: "Checked 3 stores, 2 tables and 2 indexes: no problems.\n",
    stderr: "",
    exitCode: 0,
  });
  await client.query("ROLLBACK");
});

test("status shows nodes, databases and connections", async () => {
  expect((await run("status")).stdout).toMatch(
    /1 connection: 0 active[^]*\n2 +up +\d+ +0 +\d+ +\d[^]*\ntest_1 +0 +0 bytes/,
  );
  expect(JSON.parse((await run("status", "--json")).stdout).nodes).toMatchObject([
    { state: "up" },
    { state: "up" },
  ]);
});

test("a full and an incremental backup restore to a sound server with the same rows", async () => {
  const folder = mkdtempSync(join(tmpdir(), "spandrel-backups-"));
  const copy = new TestServer({});
  try {
    await run("backup", folder);
    await client.query("UPDATE books SET tags = '{c}' WHERE id > 1000; DELETE FROM books WHERE id % 10 = 1");
    expect((await run("backup", folder)).stdout).toMatch(/^Incremental/);
    await runCommand(["restore", folder, "--data", copy.dataDirectory]);
    await copy.start();
    const digest = "SELECT md5(string_agg(books::text, ',' ORDER BY id)) FROM books";
    expect(await rowsOf(await copy.connect(), digest)).toEqual(await rowsOf(client, digest));
    expect((await runCommand(["check", "--url", copy.url])).stdout).toMatch(/no problems/);
  } finally {
    await copy.stop();
    rmSync(folder, { recursive: true });
  }
});

test("a missing entry and one without a row are found", async () => {
  await defineTest("n <> 8");
  expect((await problemsOf("some_books")).map(String).sort()).toEqual([
    "entry (7.00, 7, {a,b7}) is missing",
    "entry (8.00, 8, {a,b8}) belongs to no row",
  ]);
});

test("broken constraints are found", async () => {
  await defineTest("n NOT IN (7, 2900)");
  await client.query("SET session_replication_role = replica; UPDATE books SET shelf = 9 WHERE id = 5");
  const { stdout, exitCode } = await run("check");
  expect(stdout).toMatch(/database postgres: table public.books: check constraint "allowed"/);
  expect(stdout).toMatch(/Key \(shelf\)=\(9\) is not present/);
  expect(exitCode).toBe(1);
});

test("only a superuser can check", async () => {
  const reader = await server.connect({ user: "reader", password: "pages" });
  expect(await errorCodeOf(reader.query("SELECT spandrel.check_relation('books')"))).toBe("42501");
  expect(await errorCodeOf(reader.query("SELECT spandrel.check_store(1)"))).toBe("42501");
});

test("a flipped bit is found, and its table is named", async () => {
  await client.query("CREATE TABLE digests AS SELECT sha512(int4send(n)) FROM generate_series(1, 30000) n");
  // LevelDB moves its own log into a table file as it opens.
  await server.restart();
  await server.halt();
  expect((await run("check")).stderr).toMatch(/no server is running/);
  const groups = join(server.dataDirectory, "groups");
  const sought = createHash("sha512")
    .update(Buffer.from([0, 0, 0, 200]))
    .digest()
    .subarray(8, 40);
  // Some copies may be garbage that has not been deleted yet.
  for (const name of readdirSync(groups, { recursive: true }).filter((each) => each.endsWith(".ldb"))) {
    const bytes = readFileSync(join(groups, name));
    for (let at; (at = bytes.indexOf(sought)) >= 0;) bytes[at] ^= 1;
    writeFileSync(join(groups, name), bytes);
  }
  await server.start();
  expect((await run("check")).stdout).toMatch(/group \d: public.digests: .*block \d+ fails its checksum/);
});
