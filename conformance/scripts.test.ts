// Runs every script under scripts/, each in a database of its own, on one process and on two nodes.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "@jest/globals";
import pg from "pg";
import { runScript } from "./harness/script.js";
import { PROJECT_ROOT, startServer } from "./harness/server.js";

const folder = join(PROJECT_ROOT, "conformance", "scripts");
const names = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".sql"))
  .sort();

async function check(name, target, connect) {
  const path = join(folder, name);
  const script = readFileSync(path, "utf8");
  const actual = await runScript(script, target, connect);
  if (process.env.REWRITE) writeFileSync(path, actual);
  else expect(actual).toBe(script);
}

function onSpandrel(target, options) {
  let starting;
  afterAll(async () => (await starting)?.stop());
  test.each(names)("%s", async (name) => {
    const server = await (starting ??= startServer(options));
    const database = await server.createDatabase();
    await check(name, target, () => server.connect({ database }));
  });
}

function onPostgres(url) {
  async function connect(database) {
    const client = new pg.Client(database ? Object.assign(new URL(url), { pathname: database }).href : url);
    await client.connect();
    await client.query("SET TimeZone = UTC; SET default_transaction_isolation = serializable");
    return client;
  }
  test.each(names)("%s", async (name) => {
    const database = `spandrel_script_${process.pid}`;
    const admin = await connect(undefined);
    await admin.query(
      `CREATE DATABASE ${database} TEMPLATE template0 ENCODING UTF8 LOCALE_PROVIDER builtin BUILTIN_LOCALE 'C.UTF-8'`,
    );
    try {
      await check(name, "postgres", () => connect(database));
    } finally {
      await admin.query(`DROP DATABASE ${database} WITH (FORCE)`);
      await admin.end();
    }
  });
}

if (process.env.ORACLE) describe("postgres", () => onPostgres(process.env.ORACLE));
else {
  describe("process", () => onSpandrel("process", {}));
  describe("nodes", () => onSpandrel("nodes", { nodes: 2 }));
}
