// The console's server. `console.slow.test.ts` has its page, in a browser.
import { once } from "node:events";
import fs from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { CERTIFIED_NAME, makeCertificate } from "../harness/certificate.js";
import { errorCodeOf, PASSWORD, rowsOf, startServer } from "../harness/server.js";

const root = fs.mkdtempSync(join(tmpdir(), "spandrel-console-"));
let certificate;
let server;
let admin;
beforeAll(async () => {
  certificate = await makeCertificate(root);
  server = await startServer({ flags: ["--console", "0", ...certificate.flags] });
  admin = await server.connect();
  await admin.query("CREATE TABLE salaries (id int PRIMARY KEY); CREATE USER ann PASSWORD 'ann'");
  await admin.query("CREATE USER scraper PASSWORD 'a:b' IN ROLE pg_monitor");
});
afterAll(async () => {
  await server.stop();
  fs.rmSync(root, { recursive: true });
});

async function send(path, { body, ...options } = {}) {
  const settings = { ca: certificate.ca, servername: CERTIFIED_NAME, agent: false, ...options };
  const [response] = await once(request(server.consoleUrl + path, settings).end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

async function call(name, fields, token, headers = {}) {
  const { status, body } = await send(`api/${name}`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${token}`, ...headers },
    body: JSON.stringify(fields),
  });
  return { status, ...JSON.parse(body) };
}

const signIn = (user, password, headers) =>
  call("sign-in", { user, password, database: "postgres" }, "", headers);
const overview = (token) => call("overview", { tableFilter: "" }, token);

test("other host names and other origins are refused", async () => {
  const statusFor = async (host) => (await send("", { headers: { host } })).status;
  for (const host of ["localhost:1", "127.0.0.1", "[::1]:80", CERTIFIED_NAME])
    expect(await statusFor(host)).toBe(200);
  for (const host of ["other.test", "localhost.other.test", "127.0.0.1.other.test", "a@localhost"])
    expect(await statusFor(host)).toBe(403);
  for (const origin of ["https://other.test", "https://127.0.0.1:1", "null"])
    expect((await signIn("postgres", PASSWORD, { origin })).status).toBe(403);
  expect((await signIn("postgres", PASSWORD, { "content-type": "text/plain" })).status).toBe(415);
  expect((await signIn("postgres", PASSWORD, { origin: new URL(server.consoleUrl).origin })).status).toBe(
    200,
  );
  expect((await send("")).headers["content-security-policy"]).toContain("default-src 'none'");
  expect((await send("%2e%2e%2fconsole.js")).status).toBe(404);
});

test("it needs a role's password, and forgets a visitor who signs out or is disconnected", async () => {
  for (const [user, password] of [
    ["postgres", "wrong"],
    ["postgres", ""],
    ["", PASSWORD],
  ])
    expect((await signIn(user, password)).status).toBe(401);
  expect((await signIn(["postgres"], PASSWORD)).status).toBe(400);
  expect((await overview("guess")).status).toBe(401);
  const [first, second] = [await signIn("ann", "ann"), await signIn("ann", "ann")];
  const { user, error } = await overview(first.token);
  expect({ user, error }).toEqual({ user: "ann" });
  await call("sign-out", {}, first.token);
  expect((await overview(first.token)).status).toBe(401);
  await admin.query("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = 'ann'");
  expect((await overview(second.token)).status).not.toBe(200);
});

test("a visitor sees and does only what their role may", async () => {
  const { token } = await signIn("ann", "ann");
  await admin.query("BEGIN; SELECT * FROM salaries");
  const seen = await overview(token);
  expect(seen.activity).toContainEqual(expect.objectContaining({ query: "<insufficient privilege>" }));
  expect(JSON.stringify(seen)).not.toContain("salaries");
  await admin.query("COMMIT");
  expect((await call("explain", { sql: "TABLE salaries" }, token)).error).toContain("permission denied");
  expect((await call("cancel", { pid: admin.processID }, token)).error).toContain("permission denied");
});

test("EXPLAIN ANALYZE leaves no change behind", async () => {
  const { token } = await signIn("postgres", PASSWORD);
  const explain = (sql) => call("explain", { sql, analyze: true }, token);
  expect(await explain("INSERT INTO salaries VALUES (1)")).toMatchObject({
    "Execution Time": expect.any(Number),
  });
  expect((await explain("INSERT INTO salaries VALUES (1); COMMIT")).status).toBe(422);
  expect(await rowsOf(admin, "TABLE salaries")).toEqual([]);
});

test("metrics need a monitoring role", async () => {
  expect((await send("metrics")).status).toBe(401);
  expect((await send("metrics", { auth: "ann:ann" })).status).toBe(403);
  expect(await errorCodeOf(admin.query("SELECT 1 / 0"))).toBe("22012");
  const { body } = await send("metrics", { auth: "scraper:a:b" });
  expect(body).toContain('\nspandrel_statement_errors_total{code="22012"} 1\n');
  expect(body).toContain('\nspandrel_node_up{node="1"} 1\n');
  const buckets = Array.from(
    body.matchAll(/^spandrel_statement_duration_seconds_bucket\S+ (\d+)$/gm),
    (match) => Number(match[1]),
  );
  expect(buckets).toEqual(buckets.toSorted((left, right) => left - right));
  expect(body).toContain(`\nspandrel_statement_duration_seconds_count ${buckets.at(-1)}\n`);
  expect(buckets.at(-1)).toBeGreaterThan(3);
});
