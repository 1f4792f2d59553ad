import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

let server;
let admin;
beforeAll(async () => {
  server = await startServer();
  admin = await server.connect();
});
afterAll(() => server.stop());

const signIn = (user, overrides) =>
  server.connect({ user, password: "secret", database: "postgres", ...overrides });

test("a role signs in with its password, and starts with its own settings", async () => {
  await admin.query("CREATE USER ann PASSWORD 'secret'; ALTER ROLE ann SET timezone = 'Asia/Tokyo'");
  const ann = await signIn("ann");
  expect(await rowsOf(ann, "SELECT current_user::text, current_setting('timezone')")).toEqual([
    ["ann", "Asia/Tokyo"],
  ]);
  expect(await errorCodeOf(signIn("ann", { password: "wrong" }))).toBe("28P01");
});

test.each([
  ["no_login", "NOLOGIN", "28000"],
  ["expired", "LOGIN VALID UNTIL '2001-01-01'", "28P01"],
  ["limited", "LOGIN CONNECTION LIMIT 0", "53300"],
])("role %s is turned away", async (name, attributes, code) => {
  await admin.query(`CREATE ROLE ${name} PASSWORD 'secret' ${attributes}`);
  expect(await errorCodeOf(signIn(name))).toBe(code);
});

test("connecting to a database needs CONNECT", async () => {
  const database = await server.createDatabase();
  await admin.query(`CREATE USER bob PASSWORD 'secret'; REVOKE CONNECT ON DATABASE ${database} FROM PUBLIC`);
  expect(await errorCodeOf(signIn("bob", { database }))).toBe("42501");
});

test("an ordinary role cannot become a superuser, or watch or stop one", async () => {
  await admin.query("CREATE USER eve PASSWORD 'secret'");
  expect(await errorCodeOf(signIn("eve", { options: "-c role=postgres" }))).toBe("42501");
  const eve = await signIn("eve");
  expect(await errorCodeOf(eve.query("SET SESSION AUTHORIZATION postgres"))).toBe("42501");
  expect(await errorCodeOf(eve.query("SELECT pg_terminate_backend($1)", [admin.processID]))).toBe("42501");
  expect(await rowsOf(eve, "SELECT query FROM pg_stat_activity WHERE pid = $1", [admin.processID])).toEqual([
    ["<insufficient privilege>"],
  ]);
});

test("a REVOKE also stops reads in the past", async () => {
  await admin.query(
    "CREATE USER joe PASSWORD 'secret'; CREATE TABLE ledger (n int); GRANT SELECT ON ledger TO joe",
  );
  const [[granted]] = await rowsOf(admin, "SHOW spandrel.commit_timestamp");
  const joe = await signIn("joe");
  await joe.query("SELECT set_config('spandrel.read_staleness', $1, false)", [
    `READ_TIMESTAMP ${String(granted)}`,
  ]);
  expect(await rowsOf(joe, "SELECT n FROM ledger")).toEqual([]);
  await admin.query("REVOKE SELECT ON ledger FROM joe");
  expect(await errorCodeOf(joe.query("SELECT n FROM ledger"))).toBe("42501");
});
