import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { errorCodeOf, PASSWORD, rowsOf, startServer } from "../harness/server.js";

const SECRET = "hunter2";
let server;
let admin;
beforeAll(async () => {
  server = await startServer({ flags: ["--set", "log_connections=on"] });
  admin = await server.connect();
  await admin.query("CREATE EXTENSION pg_stat_statements; CREATE USER ann PASSWORD 'ann'");
  await admin.query("CREATE TABLE items (id int PRIMARY KEY); GRANT ALL ON items TO ann");
});
afterAll(() => server.stop());

const logged = (message) =>
  server.log
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ msg }) => msg.startsWith(message));

test("statements that differ only in their values are counted together, for each role", async () => {
  const ann = await server.connect({ user: "ann", password: "ann" });
  for (let id = 1; id <= 5; id++) await admin.query(`INSERT INTO items VALUES (${id})`);
  await admin.query("INSERT INTO items VALUES ($1)", [6]);
  expect(await errorCodeOf(admin.query("INSERT INTO items VALUES (6)"))).toBe("23505");
  for (const client of [admin, ann, ann]) await client.query("SELECT id FROM items WHERE id > 2");
  const totals = `SELECT userid::regrole::text, query, calls::int, rows::int FROM pg_stat_statements
    WHERE query ~ '^(INSERT|SELECT id)' AND min_exec_time > 0 AND mean_exec_time <= max_exec_time ORDER BY 1, 2`;
  const ofAnn = ["ann", "SELECT id FROM items WHERE id > $1", 2, 8];
  expect(await rowsOf(admin, totals)).toEqual([
    ofAnn,
    ["postgres", "INSERT INTO items VALUES ($1)", 6, 6],
    ["postgres", "SELECT id FROM items WHERE id > $1", 1, 4],
  ]);
  expect(await rowsOf(ann, totals)).toEqual([ofAnn]);
  expect(await errorCodeOf(ann.query("SELECT pg_stat_statements_reset()"))).toBe("42501");
  await admin.query("SELECT pg_stat_statements_reset()");
  await ann.query("SELECT id FROM items WHERE id > 2");
  expect(await rowsOf(admin, totals)).toEqual([["ann", ofAnn[1], 1, 4]]);
});

test("the statements that are kept are bounded, and a busy one stays", async () => {
  const once = Array.from({ length: 5200 }, (_, index) => `SET app.name${index % 10} = word${index}`);
  await admin.query(`SHOW ssl; SHOW ssl; ${once.join(";")}`);
  const kept =
    "SELECT count(*) <= 5000, count(*) FILTER (WHERE query = 'SHOW ssl')::int FROM pg_stat_statements";
  expect(await rowsOf(admin, kept)).toEqual([[true, 1]]);
});

test("only a superuser turns on the slow-query log, which has those that succeed and those that fail", async () => {
  const ann = await server.connect({ user: "ann", password: "ann" });
  expect(await errorCodeOf(ann.query("SET log_min_duration_statement = -1"))).toBe("42501");
  const client = await server.connect({
    application_name: "report",
    options: "-c log_min_duration_statement=20",
  });
  await client.query("SELECT pg_sleep(0.03)");
  await client.query("SET statement_timeout = 40");
  await errorCodeOf(client.query("SELECT pg_sleep($1)", [60]));
  await server.untilLogged("57014");
  const common = { level: "info", user: "postgres", application: "report", query: "SELECT pg_sleep($1)" };
  expect(logged("slow statement").filter(({ query }) => query.includes("sleep"))).toMatchObject([
    { ...common, rows: 1, duration_ms: expect.any(Number) },
    { ...common, code: "57014" },
  ]);
});

test("no password reaches the log or a view", async () => {
  const client = await server.connect({ options: "-c log_min_duration_statement=0" });
  const everyText = `SELECT query FROM pg_stat_activity UNION ALL SELECT query FROM pg_stat_statements`;
  for (const text of [
    `CREATE USER bob PASSWORD '${SECRET}'`,
    `ALTER ROLE bob PASSWORD E'\\'${SECRET}'`,
    `ALTER ROLE bob PASSWORD $x$${SECRET}$x$; SELECT 1 / 0`,
    `ALTER ROLE bob PASSWORD "${SECRET}"`,
    `ALTER ROLE bob PASSWORD ${SECRET}`,
    `ALTER ROLE bob PASSWORD '${SECRET}`,
    `ALTER ROLE bob PASWORD '${SECRET}'`,
    `DO $$ BEGIN EXECUTE format('ALTER ROLE bob PASSWORD %L', '${SECRET}'); END $$`,
  ]) {
    await errorCodeOf(client.query(text));
    expect(JSON.stringify(await rowsOf(admin, everyText))).not.toContain(SECRET);
  }
  await client.query({ name: "change", text: `ALTER ROLE bob PASSWORD '${SECRET}'` });
  expect(await rowsOf(client, "SELECT statement FROM pg_prepared_statements")).toEqual([
    ["ALTER ROLE bob PASSWORD $1"],
  ]);
  expect(await errorCodeOf(server.connect({ user: SECRET, password: SECRET }))).toBe("28P01");
  await server.untilLogged("28P01");
  expect(logged("connection refused")).toMatchObject([{ level: "warn", client: "127.0.0.1" }]);
  expect(logged("session started").length).toBeGreaterThan(0);
  for (const password of [SECRET, PASSWORD]) expect(server.log).not.toContain(password);
});
