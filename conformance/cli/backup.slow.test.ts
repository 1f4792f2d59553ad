// `spandrel backup` and `spandrel restore`, as an operator runs them.
import { mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, runCommand, startServer, TestServer } from "../harness/server.js";
import { Random } from "../simulation/random.js";

const ACCOUNTS = 2000;
const folder = join(mkdtempSync(join(tmpdir(), "spandrel-backups-")), "backups");
const files = () => readdirSync(folder).sort();
let server, client, copy;

beforeAll(async () => {
  server = await startServer({ nodes: 2 });
  client = await server.connect();
  await client.query(`
    CREATE TYPE place AS (city text);
    CREATE TABLE accounts (id serial PRIMARY KEY, balance numeric(12, 2), owner text UNIQUE, home place, note text);
    CREATE INDEX ON accounts (balance);
    CREATE TABLE transfers (amount float8, detail jsonb);
    INSERT INTO accounts (balance, owner, home) SELECT 100, 'é' || n, ROW('Oslo') FROM generate_series(1, ${ACCOUNTS}) n;
    UPDATE accounts SET note = repeat('long ', 300000) WHERE id IN (7, 8);
    INSERT INTO transfers VALUES ('-0', '{"a": [1]}');
    CREATE ROLE teller LOGIN PASSWORD 'till'`);
  await client.query(`SELECT spandrel.split('accounts', n * 500) FROM generate_series(1, 3) n`);
  await client.query("SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE start_key = '1000'");
});
afterEach(() => copy?.stop());
afterAll(async () => {
  await server.stop();
  rmSync(join(folder, ".."), { recursive: true });
});

async function backup(...flags) {
  const { stdout, stderr, exitCode } = await runCommand([
    "backup",
    folder,
    "--data",
    server.dataDirectory,
    ...flags,
  ]);
  expect([stderr, exitCode]).toEqual(["", 0]);
  return stdout;
}

function tryToRestore(nodes, ...flags) {
  copy = new TestServer({ nodes });
  return runCommand(["restore", folder, "--data", copy.dataDirectory, "--nodes", String(nodes), ...flags]);
}

async function restore(nodes, ...flags) {
  expect((await tryToRestore(nodes, ...flags)).stderr).toBe("");
  await copy.start();
  return copy.connect();
}

async function underTransfers(work) {
  let isRunning = true;
  const tellers = [1, 2].map(async (seed) => {
    const [teller, random] = [await server.connect(), new Random(seed)];
    while (isRunning) {
      await teller.query(`UPDATE accounts SET balance = balance - 1 WHERE id = ${random.int(1, 999)};
                          UPDATE accounts SET balance = balance + 1 WHERE id = ${random.int(1000, ACCOUNTS)};
                          INSERT INTO transfers VALUES (1)`);
    }
  });
  try {
    return await work();
  } finally {
    isRunning = false;
    await Promise.all(tellers);
  }
}

const DIGEST = `SELECT (SELECT md5(string_agg(accounts::text, ',' ORDER BY id)) FROM accounts),
                       (SELECT md5(string_agg(transfers::text, ',' ORDER BY transfers::text)) FROM transfers)`;

async function digestAt(moment) {
  const reader = await server.connect();
  await reader.query(`SET spandrel.read_staleness = 'read_timestamp ${moment}'`);
  return rowsOf(reader, DIGEST);
}

const now = async () => (await rowsOf(client, "SHOW spandrel.commit_timestamp"))[0][0];

test("a backup taken under transfers restores to one moment, on another number of nodes", async () => {
  const said = await underTransfers(backup);
  const restored = await restore(0);
  expect(await rowsOf(restored, "SELECT sum(balance)::int FROM accounts")).toEqual([[100 * ACCOUNTS]]);
  expect(await rowsOf(restored, DIGEST)).toEqual(await digestAt(/^Full backup as of (\S+):/.exec(said)[1]));
  expect(await rowsOf(restored, "INSERT INTO accounts DEFAULT VALUES RETURNING id")).toEqual([
    [ACCOUNTS + 1],
  ]);
  await restored.query("INSERT INTO transfers VALUES (2); CREATE TABLE later (id int)");
  expect(await rowsOf(restored, "SELECT count(*)::int FROM later")).toEqual([[0]]);
  await copy.connect({ user: "teller", password: "till" });
  expect(statSync(join(folder, files()[0])).mode & 0o777).toBe(0o600);
});

let beforeMistake;

test("incremental backups follow rows and schema, across a move", async () => {
  await client.query(`ALTER TABLE accounts DROP note, ADD rank int DEFAULT 3; ALTER TYPE place ADD ATTRIBUTE zip int;
                      UPDATE accounts SET rank = 4, owner = owner || '!', home.zip = 5 WHERE id % 9 = 0`);
  await client.query("SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE start_key = '500'");
  expect(await underTransfers(backup)).toMatch(/^Incremental/);
  await client.query(
    "DELETE FROM accounts WHERE id % 5 = 0; ALTER TABLE transfers ADD id serial PRIMARY KEY",
  );
  beforeMistake = await now();
  await client.query("TRUNCATE transfers; ALTER TABLE accounts DROP rank; UPDATE accounts SET balance = 0");
  expect(await backup()).toMatch(/^Incremental/);
  const restored = await restore(3);
  expect(await rowsOf(restored, DIGEST)).toEqual(await rowsOf(client, DIGEST));
  expect(await rowsOf(restored, "SELECT count(DISTINCT node_id)::int FROM spandrel.shards")).toEqual([[3]]);
  expect((await runCommand(["check", "--url", copy.url])).stdout).toMatch(/no problems/);
});

test("a moment between two backups can be restored", async () => {
  expect(await rowsOf(await restore(0, "--at", beforeMistake), DIGEST)).toEqual(
    await digestAt(beforeMistake),
  );
  expect((await runCommand(["backup", folder, "--url", copy.url])).stdout).toMatch(/so this backup is full/);
  rmSync(join(folder, files().at(-1)));
});

test("a restore that cannot be right is refused, and leaves nothing", async () => {
  async function refusal(...flags) {
    const { stderr, exitCode } = await tryToRestore(0, ...flags);
    expect([exitCode, readdirSync(copy.dataDirectory)]).toEqual([1, []]);
    await copy.stop();
    return stderr;
  }
  expect(await refusal("--at", "2001-01-01")).toMatch(
    /no backup .* covers 2001-01-01; they cover \S+ to \S+\n/,
  );
  const middle = join(folder, files()[1]);
  const bytes = readFileSync(middle);
  renameSync(middle, `${middle}.away`);
  expect(await refusal()).toMatch(/is needed, and is not in/);
  bytes[bytes.length - 100] ^= 4;
  writeFileSync(middle, bytes);
  expect(await refusal()).toMatch(/is damaged/);
  expect((await runCommand(["restore", folder, "--data", server.dataDirectory])).stderr).toMatch(
    /is not empty/,
  );
});

test("only a superuser can take a backup", async () => {
  const teller = await server.connect({ user: "teller", password: "till" });
  expect(await errorCodeOf(teller.query("SELECT spandrel.start_backup(NULL)"))).toBe("42501");
  expect(await errorCodeOf(teller.query("SELECT spandrel.next_backup_record()"))).toBe("42501");
  expect(await errorCodeOf(client.query("SELECT spandrel.next_backup_record()"))).toBe("55000");
});
