// What SQL scripts cannot show: DDL racing DDL, other databases, restarts and sessions acting on each other.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

let server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

async function sessions(count) {
  const database = await server.createDatabase();
  return Promise.all(Array.from({ length: count }, () => server.connect({ database })));
}

/** Sends `sql`, and returns once the server has it running, which for these statements means waiting for a lock. */
async function begun(client, observer, sql) {
  const outcome = errorCodeOf(client.query(sql));
  const running = "SELECT FROM pg_stat_activity WHERE query = $1 AND state = 'active'";
  while ((await rowsOf(observer, running, [sql])).length === 0);
  return { outcome };
}

const notes = (fields) => `CREATE OR REPLACE PROTO BUNDLE notes AS 'message Note { ${fields} }'`;

test.each([
  ["a name", "CREATE TABLE twin (n int)", "CREATE TABLE twin (n int)", "42P07"],
  ["a new view", "CREATE VIEW seen AS TABLE base", "DROP TABLE base", "2BP01"],
  ["a new view's column", "CREATE VIEW seen AS SELECT n FROM base", "ALTER TABLE base DROP n", "2BP01"],
  ["a new use of a type", "CREATE TABLE moods (m mood)", "DROP TYPE mood", "2BP01"],
  ["a dropped type", "DROP TYPE mood", "CREATE TABLE moods (m mood)", "42704"],
  ["a new message", `INSERT INTO notes VALUES ('\\x0801')`, notes("optional string title = 1;"), "42P17"],
  [
    "a new table of messages",
    `CREATE TABLE more AS SELECT '\\x0801'::Note`,
    notes("optional string title = 1;"),
    "42P17",
  ],
  ["a new field", notes("optional string title = 1;"), `INSERT INTO notes VALUES ('\\x0801')`, "22P03"],
  ["a new table in a schema", "CREATE TABLE annex.t ()", "DROP SCHEMA annex", "2BP01"],
  ["a new duplicate", "INSERT INTO base VALUES (1), (1)", "CREATE UNIQUE INDEX ON base (n)", "23505"],
  ["a new NULL", "INSERT INTO base VALUES (NULL)", "ALTER TABLE base ALTER n SET NOT NULL", "23502"],
  ["a new constraint", "ALTER TABLE base ADD CHECK (n > 0)", "INSERT INTO base VALUES (0)", "23514"],
])("a statement that waits for a transaction then sees %s", async (_, first, second, code) => {
  const [one, two, observer] = await sessions(3);
  await one.query("CREATE TABLE base (n int); CREATE TYPE mood AS ENUM ('calm'); CREATE SCHEMA annex");
  await one.query(`${notes("")}; CREATE TABLE notes (note Note)`);
  await one.query(`BEGIN; ${first}`);
  const { outcome } = await begun(two, observer, second);
  await one.query("COMMIT");
  expect(await outcome).toBe(code);
});

test("a table made while a label is added gets the label", async () => {
  const [one, two, observer] = await sessions(3);
  await one.query("CREATE TYPE mood AS ENUM ('calm')");
  await one.query("BEGIN; CREATE TABLE moods (m mood)");
  const { outcome } = await begun(two, observer, "ALTER TYPE mood ADD VALUE 'wild'");
  await one.query("COMMIT");
  expect(await outcome).toBeUndefined();
  expect(await rowsOf(one, "INSERT INTO moods VALUES ('wild') RETURNING m")).toEqual([["wild"]]);
});

test("catalog tables follow each kind of change", async () => {
  const [client] = await sessions(1);
  const shown = async () => [
    ...(await rowsOf(client, "SELECT indexdef FROM pg_indexes WHERE indexname = 'by_n'")),
    ...(await rowsOf(client, "SELECT column_default FROM information_schema.columns WHERE table_name = 't'")),
  ];
  await client.query("CREATE TABLE t (n serial); CREATE INDEX by_n ON t (n)");
  expect((await shown()).flat()).toEqual([
    "CREATE INDEX by_n ON public.t USING btree (n)",
    "nextval('t_n_seq'::regclass)",
  ]);
  await client.query("ALTER TABLE t RENAME n TO m");
  expect((await shown())[0]).toEqual(["CREATE INDEX by_n ON public.t USING btree (m)"]);
  await client.query("CREATE TEMP TABLE other ()");
  await shown();
  await client.query("CREATE TEMP SEQUENCE t_n_seq");
  expect((await shown())[1]).toEqual(["nextval('public.t_n_seq'::regclass)"]);
});

test("a copy of a database has its rows and goes its own way", async () => {
  const admin = await server.connect();
  await admin.query("CREATE DATABASE original");
  const original = await server.connect({ database: "original" });
  await original.query(`
    CREATE TYPE mood AS ENUM ('calm', 'wild');
    CREATE TABLE person (id serial PRIMARY KEY, name text UNIQUE, moods mood[]);
    CREATE TABLE visit (person int REFERENCES person);
    CREATE VIEW names AS SELECT name, moods::text FROM person ORDER BY id;
    INSERT INTO person (name, moods) VALUES ('Ann', '{wild}'); INSERT INTO visit VALUES (1)`);
  await original.end();
  await admin.query("CREATE DATABASE copy TEMPLATE original");
  await admin.query("DROP DATABASE original");

  const copy = await server.connect({ database: "copy" });
  expect(await rowsOf(copy, "INSERT INTO person (name) VALUES ('Bo') RETURNING id")).toEqual([[2]]);
  expect(await rowsOf(copy, "TABLE names")).toEqual([
    ["Ann", "{wild}"],
    ["Bo", null],
  ]);
  expect(await errorCodeOf(copy.query("INSERT INTO person (name) VALUES ('Ann')"))).toBe("23505");
  expect(await errorCodeOf(copy.query("DELETE FROM person"))).toBe("23503");
  await admin.query("DROP DATABASE copy WITH (FORCE)");
  await expect(copy.query("SELECT")).rejects.toThrow();
});

test("only its owner may copy a database that is not a template", async () => {
  const admin = await server.connect();
  for (const sql of ["CREATE ROLE copier CREATEDB", "CREATE DATABASE secret", "SET ROLE copier"])
    await admin.query(sql);
  expect(await errorCodeOf(admin.query("CREATE DATABASE stolen TEMPLATE secret"))).toBe("42501");
  await admin.query("CREATE DATABASE own TEMPLATE template0");
  await admin.query("CREATE DATABASE own_copy TEMPLATE own");
  await admin.query("RESET ROLE; ALTER DATABASE secret IS_TEMPLATE true; SET ROLE copier");
  expect(await errorCodeOf(admin.query("CREATE DATABASE shared TEMPLATE secret"))).toBeUndefined();
});

test("new databases are copies of template1, and template0 takes no connections", async () => {
  const template = await server.connect({ database: "template1" });
  await template.query("CREATE TABLE inherited AS SELECT 1 AS a, 2 AS b, 3 AS c, 4 AS d, 5 AS e");
  await template.query("ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO pg_monitor");
  await template.end();
  const [copy] = await sessions(1);
  const again = await server.connect({ database: "template1" });
  await again.query("DROP TABLE inherited");
  await again.end();
  expect(await rowsOf(copy, "TABLE inherited")).toEqual([[1, 2, 3, 4, 5]]);
  await copy.query("CREATE TABLE later ()");
  expect(await rowsOf(copy, "SELECT has_table_privilege('pg_monitor', 'later', 'SELECT')")).toEqual([[true]]);
  expect(await errorCodeOf(server.connect({ database: "template0" }))).toBe("55000");
});

test("pg_cancel_backend ends another session's pg_sleep", async () => {
  const [sleeper, waker] = await sessions(2);
  const [[processId]] = await rowsOf(sleeper, "SELECT pg_backend_pid()");
  const { outcome } = await begun(sleeper, waker, "SELECT pg_sleep(1000)");
  expect(await rowsOf(waker, "SELECT pg_cancel_backend($1)", [processId])).toEqual([[true]]);
  expect(await outcome).toBe("57014");
});

test("advisory locks keep apart two kinds of key, and databases", async () => {
  const [one, two] = await sessions(2);
  const [elsewhere] = await sessions(1);
  await one.query("SELECT pg_advisory_lock(1)");
  const tries = "SELECT pg_try_advisory_xact_lock(1), pg_try_advisory_xact_lock(0, 1)";
  expect(await rowsOf(two, tries)).toEqual([[false, true]]);
  expect(await rowsOf(elsewhere, tries)).toEqual([[true, true]]);
  await one.query("SELECT pg_advisory_unlock(1)");
  expect(await rowsOf(two, tries)).toEqual([[true, true]]);
});

test("a crash keeps definitions and a database's settings, and leaves no temporary table", async () => {
  const database = await server.createDatabase();
  const before = await server.connect({ database });
  await before.query(`
    CREATE DOMAIN small AS numeric(4, 1) CHECK (VALUE < 10); CREATE TABLE t (n small); INSERT INTO t VALUES (1);
    ALTER TABLE t ADD tags text[] DEFAULT '{old}'; CREATE TEMP TABLE scratch (n int);
    ALTER DATABASE ${database} SET search_path = elsewhere, public`);
  await server.restart("SIGKILL");
  const after = await server.connect({ database });
  expect(await rowsOf(after, "SELECT *, current_setting('search_path') FROM t")).toEqual([
    ["1.0", ["old"], "elsewhere, public"],
  ]);
  expect(await errorCodeOf(after.query("INSERT INTO t VALUES (10)"))).toBe("23514");
  expect(await rowsOf(after, "SELECT relname FROM pg_class WHERE relpersistence = 't'")).toEqual([]);
});
