// `spandrel node`, three times over on loopback.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { connect } from "node:tls";
import Cursor from "pg-cursor";
import { Pool } from "../../client/index.js";
import { LOOPBACK } from "../harness/etcd.js";
import { MachineCluster } from "../harness/machines.js";
import { errorCodeOf, rowsOf, runCommand } from "../harness/server.js";
import { until } from "../harness/until.js";

const ROWS = 150_000;
const cluster = new MachineCluster();
const { machines } = cluster;
const connectToAll = () => Promise.all(machines.slice(0, 3).map((machine) => machine.connect()));

beforeAll(async () => {
  await cluster.start([LOOPBACK, LOOPBACK, LOOPBACK], [LOOPBACK]);
  const client = await machines[0].connect();
  await client.query(`CREATE TABLE wide (id int PRIMARY KEY, filler text);
    INSERT INTO wide SELECT id, repeat(md5(id::text), 4) FROM generate_series(1, ${ROWS}) id;
    SELECT spandrel.split('wide', ${ROWS - 20_000})`);
  await client.query("SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE start_key IS NOT NULL");
});
afterAll(() => cluster.stop());

test("what one node has acknowledged, every node sees at once", async () => {
  const clients = await connectToAll();
  for (const [number, writer] of clients.entries()) {
    const reader = clients[(number + 1) % 3];
    await writer.query(
      `CREATE TABLE seen_${number} (id serial, at timestamptz); CREATE ROLE user_${number} LOGIN PASSWORD 'x'`,
    );
    await reader.query(`INSERT INTO seen_${number} (at) VALUES ($1)`, ["2001-01-01"]);
    await writer.query(`INSERT INTO seen_${number} (at) VALUES (spandrel.pending_commit_timestamp())`);
    expect(await rowsOf(reader, `SELECT id, at < now() FROM seen_${number} ORDER BY id`)).toEqual([
      [1, true],
      [2, true],
    ]);
    const user = await machines[(number + 2) % 3].connect({
      user: `user_${number}`,
      password: "x",
      database: "postgres",
    });
    expect(await errorCodeOf(user.query("SELECT spandrel.split('wide', 5)"))).toBe("42501");
    expect(await rowsOf(user, "SELECT DISTINCT data_dir FROM spandrel.nodes")).toEqual([[null]]);
  }
});

test("locks, notifications and cancels cross nodes", async () => {
  const [first, second, third] = await connectToAll();
  const heard = [];
  first.on("notification", ({ payload }) => heard.push(payload));
  await first.query("LISTEN news; SELECT pg_advisory_lock(7)");
  await second.query("NOTIFY news, 'hello'");
  await until(() => heard.length > 0);
  expect(heard).toEqual(["hello"]);

  const waiting = errorCodeOf(second.query("SELECT pg_advisory_lock(7)"));
  await until(
    async () => (await rowsOf(third, `SELECT pg_blocking_pids(${second.processID})`))[0][0].length > 0,
  );
  expect(await rowsOf(third, `SELECT pg_cancel_backend(${second.processID})`)).toEqual([[true]]);
  expect(await waiting).toBe("57014");
  await third.query(`SELECT pg_terminate_backend(${first.processID})`);
  expect(
    await errorCodeOf(second.query("SELECT pg_advisory_lock(7), pg_advisory_unlock(7)")),
  ).toBeUndefined();
});

test("a write that follows a paged query in one batch is refused once, and never commits unchecked", async () => {
  const client = await machines[0].connect();
  await client.query("CREATE TABLE after_pages (id int PRIMARY KEY)");
  const batch = () =>
    errorCodeOf(
      new Promise((resolve, reject) => {
        const ignore = () => {};
        client.query({
          submit(connection) {
            for (const [text, rows] of [
              ["SELECT id FROM wide", 1],
              ["INSERT INTO after_pages VALUES (1)", 0],
            ]) {
              connection.parse({ text });
              connection.bind();
              connection.execute({ rows });
              connection.flush(); // What the client has seen cannot be run again behind its back.
            }
            connection.sync();
          },
          handleDataRow: ignore,
          handlePortalSuspended: ignore,
          handleCommandComplete: ignore,
          handleError: reject,
          handleReadyForQuery: resolve,
        });
      }),
    );
  expect([await batch(), await batch()]).toEqual(["40001", undefined]);
  expect(await rowsOf(client, "SELECT * FROM after_pages")).toEqual([[1]]);
});

test("a backup and a check run through any node", async () => {
  const gateway = await cluster.leaderOf(0);
  const { url } = machines.find((machine) => machine !== gateway);
  expect(await runCommand(["backup", join(cluster.directory, "backups"), "--url", url])).toMatchObject({
    exitCode: 0,
  });
  expect((await runCommand(["check", "--url", url])).stdout).toContain("no problems");
});

test("the client goes to the node with the key, and its stream outlives a root", async () => {
  const pool = new Pool(machines[0].url);
  const addressOf = (id) => `127.0.0.1:${machines.find((machine) => machine.id === id).port}`;
  const locate = (id) => pool.locate("SELECT * FROM wide WHERE id = $1", [id]);
  await until(async () => (await locate(ROWS)) === addressOf(2));
  expect(await locate(1)).toBe(addressOf(1));

  const ids = [];
  let root;
  for await (const { id } of pool.stream("SELECT * FROM wide ORDER BY id")) {
    ids.push(id);
    if (root) continue;
    for (const machine of machines) {
      const running = await machine.query(
        "SELECT FROM pg_stat_activity WHERE query LIKE '%FROM wide ORDER BY id'",
      );
      if (running.length > 0) root = machine;
    }
    await root.halt();
  }
  expect(ids.length).toBe(ROWS);
  expect(ids.every((id, position) => id === position + 1)).toBe(true);
  await pool.end();
  await root.start();
  await cluster.untilWhole();
});

test("snapshots outlive the gateway and its folder, and what it held is reported lost", async () => {
  const gateway = await cluster.leaderOf(0);
  const survivor = machines.find((machine) => machine !== gateway);
  const [reader, block, writer, locker, idler] = await Promise.all(
    [0, 1, 2, 3, 4].map(() => survivor.connect()),
  );
  const doomed = await gateway.connect();
  await doomed.query("CREATE TEMP TABLE scratch (a int)");
  await locker.query("SELECT pg_advisory_lock(8)");
  await block.query("BEGIN READ ONLY; SELECT 1 FROM wide LIMIT 1");
  const cursor = reader.query(new Cursor("SELECT * FROM wide ORDER BY id"));
  await cursor.read(10);
  await idler.query("DELETE FROM wide WHERE id > 100");
  await writer.query("BEGIN; DELETE FROM wide WHERE id = 1");

  await gateway.halt();
  rmSync(gateway.data, { recursive: true });
  const rest = await cursor.read(ROWS);
  expect(rest.length).toBe(ROWS - 10);
  expect(rest.every(({ id }, position) => id === position + 11)).toBe(true);
  expect(await rowsOf(block, "SELECT count(*)::int FROM wide")).toEqual([[ROWS]]);
  await block.query("COMMIT");
  expect(await errorCodeOf(writer.query("COMMIT"))).toBe("40001");
  expect(await errorCodeOf(locker.query("SELECT 1"))).toBeDefined();
  await idler.query("INSERT INTO wide VALUES (0, 'after')");
  expect(await rowsOf(idler, "SELECT count(*)::int FROM wide")).toEqual([[101]]);
  expect(await rowsOf(idler, "SELECT FROM pg_class WHERE relname = 'scratch'")).toEqual([]);

  await gateway.start();
  await cluster.untilWhole();
  expect(await gateway.query("SELECT * FROM spandrel.check_store(1)")).toEqual([]);
  expect(await gateway.query("SELECT count(*)::int FROM spandrel.nodes")).toEqual([[3]]);
});

test("a node whose clock leaves the bound stops serving until it is back", async () => {
  const stray = await cluster.leaderOf(0);
  const other = machines.find((machine) => machine !== stray);
  const client = await stray.connect();
  stray.setSkew(-500);
  await until(async () => (await errorCodeOf(client.query("SELECT 1 FROM wide LIMIT 1"))) === "57P03");
  await expect(stray.connect()).rejects.toThrow(/has stopped serving: its clock differs/);
  await other.query("UPDATE wide SET filler = 'meanwhile' WHERE id = 0");
  expect(await other.query(`SELECT state FROM spandrel.nodes WHERE node_id = ${stray.id}`)).toEqual([
    ["stopped"],
  ]);
  stray.setSkew(0);
  await cluster.untilWhole(other);
  expect(await rowsOf(client, "SELECT filler FROM wide WHERE id = 0")).toEqual([["meanwhile"]]);
});

test("a peer without the cluster's certificate is sent nothing", async () => {
  const socket = connect({ host: "127.0.0.1", port: machines[0].peerPort, rejectUnauthorized: false });
  let bytes = 0;
  socket.on("data", ({ length }) => (bytes += length)).on("error", () => {});
  await new Promise((resolve) => socket.on("close", resolve));
  expect(bytes).toBe(0);
});

test("an etcd whose certificate is for another host is refused", async () => {
  const { command, data } = machines[0];
  const { stderr } = await runCommand(
    [
      ["start", "--data", `${data}-other`, "--port", "0", "--nodes", "1"],
      ["--etcd", cluster.etcd.urls.replace("127.0.0.1", "localhost")],
      ["--etcd-certs", join(cluster.certs, "127.0.0.1")],
    ].flat(),
  );
  expect(stderr).toMatch(/cannot reach etcd.*does not match certificate/);
  expect(command.stderr).not.toContain("Warning");
});

test("a node joins a running cluster with a group of its own, and another replaces it", async () => {
  const fourth = await cluster.add(LOOPBACK);
  await fourth.start();
  await cluster.untilWhole();
  await fourth.query("SELECT spandrel.move(shard_id, 4) FROM spandrel.shards WHERE table_name = 'wide'");

  const heir = await cluster.add(LOOPBACK);
  await expect(heir.start(["--replace", "4"])).rejects.toThrow("node 4 is still running");
  await fourth.halt();
  machines.splice(machines.indexOf(fourth), 1);
  await heir.start(["--replace", "4"]);
  await cluster.untilWhole();
  expect(await heir.query("SELECT count(*)::int FROM wide")).toEqual([[101]]);
  // The group's leader steps down for the heir meanwhile, and opens its store again.
  do expect(await heir.query("SELECT * FROM spandrel.check_store(4)")).toEqual([]);
  while ((await cluster.leaderOf(4)) !== heir);
});

test("the whole cluster stops and starts again", async () => {
  expect(await Promise.all(machines.map(({ command }) => command.stop("SIGTERM")))).toEqual(
    machines.map(() => 0),
  );
  await Promise.all(machines.map((machine) => machine.start()));
  expect(await machines[1].query("SELECT count(*)::int FROM wide")).toEqual([[101]]);
});
