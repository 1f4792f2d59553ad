// `spandrel start --nodes 3 --etcd …`.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import Cursor from "pg-cursor";
import { openLevelDisk } from "../../storage/disk/level-disk.js";
import { EtcdCluster } from "../harness/etcd.js";
import { rowsOf, runCommand, startServer } from "../harness/server.js";
import { until } from "../harness/until.js";

const ROWS = 150_000;
const SUMMARY = "SELECT count(*)::int, sum(hashtext(filler))::text FROM wide";
let etcds;
let server;
let client;
let summary;

const replicated = (nodes = 3) => ({ nodes, flags: etcds.flatMap(({ urls }) => ["--etcd", urls]) });
const valueOf = async (text) => (await rowsOf(client, text))[0][0];

async function restart(signal, options) {
  await server.restart(signal, options);
  client = await server.connect();
  await untilWhole();
}

function untilWhole() {
  return until(() =>
    valueOf(`SELECT bool_and(role IN ('leader', 'follower') AND problem IS NULL)
      AND (SELECT bool_and(group_id = leader_node_id) FROM spandrel.groups) FROM spandrel.replicas`),
  );
}

async function refusalOf(nodes, ...flags) {
  const { stderr, exitCode } = await runCommand([
    "start",
    "--data",
    server.dataDirectory,
    "--port",
    "0",
    "--nodes",
    nodes,
    ...flags,
  ]);
  expect(exitCode).toBe(1);
  return stderr;
}

beforeAll(async () => {
  etcds = [await EtcdCluster.start(), await EtcdCluster.start()];
  server = await startServer({ nodes: 2 });
  client = await server.connect();
  await client.query(`CREATE TABLE wide (id int PRIMARY KEY, filler text); CREATE TABLE events (id int PRIMARY KEY);
    INSERT INTO wide SELECT id, repeat(md5(id::text), 4) FROM generate_series(1, ${ROWS}) id`);
  await client.query("UPDATE wide SET filler = 'only in the log' WHERE id = 1");
  summary = await rowsOf(client, SUMMARY);
});
afterAll(async () => {
  await server?.stop();
  for (const etcd of etcds ?? []) await etcd.stop();
});

test("an unreplicated directory is given replicas, over two etcd clusters", async () => {
  await restart("SIGKILL", replicated());
  expect(await rowsOf(client, SUMMARY)).toEqual(summary);
  expect(
    await rowsOf(client, "SELECT DISTINCT count(*)::int FROM spandrel.replicas GROUP BY group_id"),
  ).toEqual([[3]]);
  expect((await runCommand(["check", "--url", server.url])).stdout).toContain("no problems");
});

test("a leader and its folder are lost, and neither a commit nor an open query is", async () => {
  await client.query(`INSERT INTO wide SELECT id, repeat(md5(id::text), CASE WHEN id % 9999 = 0 THEN 9999 ELSE 1 END)
    FROM generate_series(${ROWS + 1}, ${2 * ROWS}) id`);
  summary = await rowsOf(client, SUMMARY);
  const [reader, writer] = [await server.connect(), await server.connect()];
  const cursor = reader.query(new Cursor("SELECT id, filler FROM wide ORDER BY id"));
  await cursor.read(10);
  let written = 0;
  const writing = (async () => {
    for (; written < 400; written++) await writer.query("INSERT INTO events VALUES ($1)", [written]);
  })();
  await until(() => written > 50);

  const [[pid, folder]] = await rowsOf(client, "SELECT pid, data_dir FROM spandrel.nodes WHERE node_id = 1");
  process.kill(pid, "SIGKILL");
  rmSync(folder, { recursive: true, maxRetries: 3 });
  expect((await cursor.read(2 * ROWS)).length).toBe(2 * ROWS - 10);
  await writing;
  await until(() => valueOf("SELECT restarts = 1 AND state = 'up' FROM spandrel.nodes WHERE node_id = 1"));
  await untilWhole();
  expect(await valueOf("SELECT count(*)::int FROM events")).toBe(400);
  expect(await rowsOf(client, SUMMARY)).toEqual(summary);
  expect(await rowsOf(client, "SELECT * FROM spandrel.check_store(1)")).toEqual([]);
});

test("a query leaves a replica that has stopped answering", async () => {
  const reader = await server.connect();
  const cursor = reader.query(new Cursor("SELECT id, filler FROM wide ORDER BY id"));
  await cursor.read(10);
  const pid = await valueOf("SELECT pid FROM spandrel.nodes WHERE node_id = 1");
  process.kill(pid, "SIGSTOP");
  try {
    expect((await cursor.read(2 * ROWS)).length).toBe(2 * ROWS - 10);
    await client.query("INSERT INTO events VALUES (-1)");
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await untilWhole();
});

test("the log is truncated once the replicas have saved it", async () => {
  await client.query("CREATE TABLE churn (id int PRIMARY KEY, filler text)");
  for (let id = 0; id < 30; id++)
    await client.query("INSERT INTO churn VALUES ($1, repeat('x', 1000000))", [id]);
  await until(() => valueOf("SELECT max(log_bytes) < 20e6 FROM spandrel.replicas"));
  await restart("SIGKILL");
  expect(await valueOf("SELECT sum(length(filler))::int FROM churn")).toBe(30e6);
});

test("a damaged block is replaced from another replica, and no query sees it", async () => {
  await server.halt();
  const disk = await openLevelDisk(join(server.dataDirectory, "nodes/1/replicas/1"));
  for await (const some of disk.entries("b/", "b0")) {
    const parts = some.filter(([key]) => key.split("/").length === 3);
    for (const [, value] of parts) value[0] ^= 1;
    await disk.write(parts, true);
  }
  await disk.close();
  await restart("SIGTERM");
  expect(await rowsOf(client, SUMMARY)).toEqual(summary);
  await server.untilLogged("fails its checksum");
  await untilWhole();
  expect(await rowsOf(client, "SELECT * FROM spandrel.check_store(1)")).toEqual([]);
});

test("the gateway's own replica is rebuilt too, and nodes can be added", async () => {
  await server.halt();
  rmSync(join(server.dataDirectory, "replicas"), { recursive: true });
  await restart("SIGTERM", replicated(4));
  expect(await rowsOf(client, SUMMARY)).toEqual(summary);
  expect(readdirSync(join(server.dataDirectory, "nodes/4/replicas"))).toContain("4");
});

test("commits wait for etcd, and go on when it is back", async () => {
  await etcds[1].kill(0);
  const inserting = client.query("INSERT INTO events VALUES (-2)");
  await server.untilLogged("waiting for etcd");
  await etcds[1].revive(0);
  expect((await inserting).rowCount).toBe(1);
});

test("a start that could lose data is refused", async () => {
  await server.halt();
  const [first, second] = etcds.map(({ urls }) => ["--etcd", urls]);
  expect(await refusalOf("4")).toContain("is replicated; name its etcd with --etcd");
  expect(await refusalOf("3", ...first, ...second)).toContain("cannot have fewer");
  expect(await refusalOf("4", ...first)).toContain("more etcd clusters than --etcd names");
  expect(await refusalOf("4", ...second)).toContain("does not have this directory's cluster");
  expect(await refusalOf("4", ...second, ...first)).toContain("is not this cluster's etcd number 1");
  etcds.push(await EtcdCluster.start());
  expect(await refusalOf("4", ...first, "--etcd", etcds[2].urls)).toContain("etcd number 2");
});
