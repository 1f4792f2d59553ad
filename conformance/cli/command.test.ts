import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, describe, expect, test } from "@jest/globals";
import pg from "pg";
import { Command, errorCodeOf, PROJECT_ROOT, rowsOf } from "../harness/server.js";

const root = fs.mkdtempSync(join(tmpdir(), "spandrel-cli-"));
const commands = [];
afterAll(async () => {
  await Promise.all(commands.map((command) => command.stop("SIGKILL")));
  fs.rmSync(root, { recursive: true, force: true });
});

function run(args, variables = {}) {
  commands.push(new Command(args, variables));
  return commands.at(-1);
}

async function expectRefusal(args, line, variables = {}) {
  const command = run(args, variables);
  expect(await command.exitCode).toBe(1);
  expect([command.stdout, command.stderr]).toEqual(["", `spandrel: ${line}\n`]);
}

async function urlOf(data) {
  const command = run(["url"], { SPANDREL_DATA: data });
  await command.exitCode;
  return command.stdout.trim();
}

async function connect(url) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return client;
}

describe("one clear line", () => {
  const unused = join(root, "unused");
  const start = ["start", "--data", unused];

  test.each([
    [
      [],
      "name a command: start, node, certs, url, demo, backup, restore, check or status (see spandrel --help)",
    ],
    [[...start, "--prot", "1"], "Unknown argument: prot (see spandrel --help)"],
    [[...start, "--port"], "Not enough arguments following: port (see spandrel --help)"],
    [[...start, "--port", "0x10"], "port must be a whole number from 0 to 65535"],
    [[...start, "--nodes", "-1"], "nodes must be a whole number from 0 to 64"],
    [
      [...start, "--memory", "lots"],
      'memory must be a size of at least 64MB, in B, kB, MB, GB or TB, not "lots"',
    ],
    [[...start, "--set", "colour=red"], 'unrecognized configuration parameter "colour"'],
    [[...start, "--nodes", "3", "--replicas", "3"], "replication needs etcd: name its members with --etcd"],
    [
      [...start, "--nodes", "2", "--replicas", "3", "--etcd", "http://127.0.0.1:1"],
      "each replica needs a node of its own: give --nodes 3 or more",
    ],
    [
      [...start, "--nodes", "3", "--etcd", "127.0.0.1"],
      '--etcd takes URLs such as https://10.0.0.1:2379, not "127.0.0.1"',
    ],
    [
      [...start, "--nodes", "3", "--etcd", "https://root:secret@127.0.0.1:1"],
      "etcd passwords are not supported; use --etcd-certs",
    ],
    [
      ["node", "--data", unused, "--etcd", "https://127.0.0.1:1", "--listen", "127.0.0.1:2"],
      "nodes need certificates: make them with spandrel certs, and name this one's with --certs",
    ],
    [["certs", unused, "../elsewhere"], '"../elsewhere" is not a host\'s name or address'],
    [
      ["url", "--data", unused],
      `no server has been started on ${unused}; name its data directory with --data`,
    ],
  ])("for %j", async (args, line) => {
    await expectRefusal(args, line);
    expect(fs.existsSync(unused)).toBe(false);
  });

  test("for a taken port, given as a variable", async () => {
    const other = createServer().listen(0, "127.0.0.1");
    await once(other, "listening");
    const port = String(other.address().port);
    await expectRefusal(start, `port ${port} is already in use; choose another with --port`, {
      SPANDREL_PORT: port,
    }).finally(() => other.close());
    expect(fs.existsSync(unused)).toBe(false);
  });

  test("for a folder that is someone else's, which is left alone", async () => {
    const data = fs.mkdtempSync(join(root, "foreign-"));
    fs.writeFileSync(join(data, "thesis.txt"), "");
    const line = `${data} is not empty and is not a Spandrel data directory; choose a new or empty one`;
    await expectRefusal(["start", "--port", "0", "--data", data], line);
    expect(fs.readdirSync(data)).toEqual(["thesis.txt"]);
    await expectRefusal(
      ["start", "--port", "0", "--data", join(data, "thesis.txt")],
      `${data}/thesis.txt is not a directory`,
    );
  });

  test("for a format that this build does not know", async () => {
    const data = fs.mkdtempSync(join(root, "future-"));
    fs.writeFileSync(join(data, "spandrel-format"), "99\n");
    const line = `data directory ${data} has format "99", and this build of Spandrel reads only format 1`;
    await expectRefusal(["start", "--port", "0", "--data", data], line);
  });
});

test("a data directory is private, locked while in use, and keeps its data and its first password", async () => {
  const data = join(root, "it's mine");
  const args = ["start", "--port", "0", "--data", data];
  const first = run([...args, "--set", "default_transaction_isolation=read committed"]);
  await first.ready();
  const url = await urlOf(data);
  const { password } = new URL(url);
  expect(password.length).toBeGreaterThan(20);
  expect(first.stdout).not.toContain(password);
  const shown = /Connect with: +psql (.*)/.exec(first.stdout)[1];
  expect(execFileSync("sh", ["-c", `printf %s ${shown}`], { encoding: "utf8" })).toBe(url);
  expect([data, join(data, "password")].map((path) => fs.statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
  await expectRefusal(args, `data directory ${data} is in use by another Spandrel server`);

  const client = await connect(url);
  expect(await rowsOf(client, "SHOW transaction_isolation")).toEqual([["read committed"]]);
  await client.query("CREATE TABLE notes (note text); INSERT INTO notes VALUES ('committed')");
  await client.query("BEGIN; INSERT INTO notes VALUES ('open')");
  const interrupted = once(client, "error");
  expect(await first.stop("SIGINT")).toBe(0);
  expect((await interrupted)[0].code).toBe("57P01");

  const second = run(args, { SPANDREL_PASSWORD: "another" });
  await second.ready();
  const nextUrl = new URL(await urlOf(data));
  expect(nextUrl.password).toBe(password);
  expect(await rowsOf(await connect(nextUrl.href), "SELECT * FROM notes")).toEqual([["committed"]]);
  expect(await errorCodeOf(connect(Object.assign(nextUrl, { password: "another" }).href))).toBe("28P01");
  await (await connect(await urlOf(data))).query("ALTER ROLE postgres PASSWORD 'changed'");
  expect(new URL(await urlOf(data)).password).toBe("");
  expect(await second.stop("SIGTERM")).toBe(0);
  expect(second.stderr).toContain("the password that was given is ignored");
});

test("start() serves from a temporary folder, and after stop() nothing is left and nothing keeps Node running", () => {
  const temporary = fs.mkdtempSync(join(root, "t"));
  const program = `
    import pg from "pg";
    const { start } = await import(${JSON.stringify(pathToFileURL(join(PROJECT_ROOT, "dist/server/index.js")).href)});
    const db = await start({ nodes: 2 });
    const client = new pg.Client(db.url).on("error", () => {});
    await client.connect();
    console.log((await client.query("SELECT count(*) FROM spandrel.nodes WHERE state = 'up'")).rows[0].count);
    await Promise.all([db.stop(), db.stop()]);`;
  const options = {
    cwd: PROJECT_ROOT,
    env: { ...process.env, TMPDIR: temporary },
    encoding: "utf8",
    timeout: 50_000,
  };
  expect(execFileSync(process.execPath, ["--input-type=module", "--eval", program], options)).toBe("2\n");
  expect(fs.readdirSync(temporary)).toEqual([]);
});

test("a pool that has just been ended hears nothing of the server's stop", () => {
  const program = `
    import pg from "pg";
    import { start } from "spandrel";
    const db = await start();
    const pool = new pg.Pool({ connectionString: db.url });
    await Promise.all([1, 2, 3].map(() => pool.query("SELECT 1")));
    await pool.end();
    await db.stop();
    console.log("stopped");`;
  const options = { cwd: PROJECT_ROOT, encoding: "utf8", timeout: 50_000 };
  expect(execFileSync(process.execPath, ["--input-type=module", "--eval", program], options)).toBe(
    "stopped\n",
  );
});

test("the demo shows the paper's plan, and loses no row when it kills a node", async () => {
  const demo = run(["demo"]);
  expect([await demo.exitCode, demo.stderr]).toEqual([0, ""]);
  expect(demo.stdout).toMatch(/Top.*\n(.*\n)?\s+DistributedUnion.*\n(.*\n)?\s+Top/);
  expect(demo.stdout).toContain("Received 200000 rows, 200000 of them distinct.");
});
