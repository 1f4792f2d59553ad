// Installs the package as a user would. It needs git and the npm registry.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import pg from "pg";

const repository = process.cwd();
const scratch = mkdtempSync(join(tmpdir(), "spandrel-install-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

async function run(cwd, command, ...args) {
  return (await promisify(execFile)(command, args, { cwd })).stdout.trim();
}

const SOURCES = {
  async tarball() {
    const output = await run(repository, "npm", "pack", "--ignore-scripts", "--pack-destination", scratch);
    return join(scratch, output.split("\n").at(-1));
  },
  git: async () => `git+${pathToFileURL(repository).href}`,
};

const QUERY = "SELECT count(*)::int AS up FROM spandrel.nodes WHERE state = 'up'";
const PROGRAM = `
  import { start } from "spandrel";
  import { Pool } from "spandrel/client";
  const db = await start({ nodes: 2 });
  const client = new Pool(db.url);
  await client.query("CREATE TABLE t AS SELECT generate_series(1, 100) AS n");
  console.log((await client.query("SELECT sum(n) FROM t")).rows[0].sum);
  await client.end();
  await db.stop();`;

describe.each(Object.keys(SOURCES))("installed from a %s", (source) => {
  const project = join(scratch, source);

  beforeAll(async () => {
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), "{}");
    await run(project, "npm", "install", "--prefer-offline", await SOURCES[source]());
  });

  test("start() serves spandrel/client on two nodes", async () => {
    writeFileSync(join(project, "main.mjs"), PROGRAM);
    expect(await run(project, process.execPath, "main.mjs")).toBe("5050");
  });

  test("npx spandrel start serves queries on two nodes", async () => {
    const args = ["--no", "--", "spandrel", "start", "--nodes", "2", "--port", "0"];
    const server = spawn("npx", args, { cwd: project, detached: true, stdio: ["ignore", "pipe", "inherit"] });
    const closed = once(server, "close");
    try {
      await Promise.race([once(server.stdout, "data"), closed]);
      const client = new pg.Client(await run(project, "npx", "--no", "--", "spandrel", "url"));
      await client.connect();
      expect((await client.query(QUERY)).rows).toEqual([{ up: 2 }]);
      await client.end();
    } finally {
      process.kill(-Number(server.pid), "SIGINT");
      await closed;
    }
  });
});
