// Consumers rebuild the tables from a change stream while writers run, nodes die and shards split, merge and move.
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";
import { until } from "../harness/until.js";
import { Random, seeds } from "../simulation/random.js";
import { Replica } from "./replica.js";

const NODES = 3;
const KEYS = 100;
const TABLES = ["account", "receipt", "owner", "item", "log"];
/** Nothing but the stream keeps old versions, and the balancer has shards to split and move too. */
const FLAGS = ["--set", "spandrel.version_retention=0", "--shard-size", "64kB"];
const CONFLICT_OR_UNKNOWN = ["40001", "40P01", "08007"];
const CONNECTION_LOST = /^57P01$|ECONNRESET|EPIPE|Connection terminated/;

const SCHEMA = `
  CREATE TABLE account (id int PRIMARY KEY, balance int); CREATE INDEX ON account (balance);
  CREATE TABLE receipt (id int PRIMARY KEY);
  CREATE TABLE owner (id int PRIMARY KEY, list int[]);
  CREATE TABLE item (id int, k int, label text, PRIMARY KEY (id, k)) INTERLEAVE IN PARENT owner ON DELETE CASCADE;
  CREATE TABLE log (n int);
  CREATE CHANGE STREAM feed FOR ALL;
  INSERT INTO account SELECT n, 0 FROM generate_series(0, ${KEYS - 1}) n;
  INSERT INTO owner SELECT n, '{}' FROM generate_series(0, 9999) n`;

const WRITES = [
  (id, n) => `UPDATE account SET balance = balance - ${n} WHERE id = ${id};
              UPDATE account SET balance = balance + ${n} WHERE id = ${n}`,
  (id, n) =>
    `INSERT INTO owner VALUES (${id}, '{}') ON CONFLICT (id) DO UPDATE SET list = owner.list || ${n}`,
  (id, n) => `INSERT INTO item SELECT id, ${n % 5}, 'x' FROM owner WHERE id = ${id} ON CONFLICT DO NOTHING`,
  (id, n) => `UPDATE item SET label = 'v${n}' WHERE id BETWEEN ${id} AND ${id + 20}`,
  (id) => `DELETE FROM owner WHERE id = ${id}`,
  (id, n) => `UPDATE owner SET list = list || ${n} WHERE id IN (${id}, ${n}); INSERT INTO log VALUES (${n})`,
  (id) => `DELETE FROM log WHERE n < ${id / 10}`,
];

/** Each is given a connection, a table and one of that table's shards. */
function faultsOf(server, random) {
  async function kill(client, condition) {
    const nodes = await rowsOf(client, `SELECT pid FROM spandrel.nodes WHERE ${condition}`);
    for (const [pid] of nodes) process.kill(Number(pid), "SIGKILL");
    const left = "SELECT 1 FROM spandrel.nodes WHERE state <> 'up' OR pid = ANY ($1)";
    await until(async () => (await rowsOf(client, left, [nodes.flat()])).length === 0);
  }
  const move = (client, { shard_id, group_id }) =>
    client.query("SELECT spandrel.move($1, $2)", [shard_id, (group_id % NODES) + 1]);
  return {
    split: (client, table) => client.query(`SELECT spandrel.split('${table}', ${random.int(1, KEYS - 1)})`),
    move: (client, _, shard) => move(client, shard),
    merge: (client, _, shard) => client.query("SELECT spandrel.merge($1)", [shard.shard_id]),
    kill: (client, _, shard) => kill(client, `node_id = ${shard.node_id}`),
    killAll: (client) => kill(client, "true"),
    async killDuringMove(client, _, shard) {
      const moving = errorCodeOf(move(await server.connect(), shard));
      await delay(random.int(0, 20));
      await kill(client, `node_id = ${shard.node_id}`);
      await moving;
    },
    rewrite: (client, table) =>
      client.query(
        table === "owner"
          ? "UPDATE owner SET list = list || 0; ALTER TABLE item ALTER label TYPE varchar(20) USING upper(label)"
          : "TRUNCATE log",
      ),
    disconnect: (client) =>
      client.query(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'consumer'",
      ),
    crash: () => server.restart("SIGKILL"),
  };
}

function expectWholeTransfers(replica) {
  expect(replica.rowsOf("account").reduce((sum, { balance }) => sum + balance, 0)).toBe(0);
}

test.each(seeds(1))("replaying a stream taken under chaos rebuilds the tables (SEED=%i)", async (seed) => {
  const server = await startServer({ nodes: NODES, flags: FLAGS });
  const random = new Random(seed);
  const acknowledged = [];
  let receipts = 0;
  let isRunning = true;
  let failure;

  /** Repeats a step until the end, on a new connection whenever the last is lost. */
  async function keepDoing(name, step) {
    while (isRunning) {
      const client = await server.connect({ application_name: name }).catch(() => delay(50));
      try {
        while (client && isRunning) await step(client);
      } catch (error) {
        if (!CONNECTION_LOST.test(error.code ?? error.message) && !/not queryable/.test(error.message))
          failure ??= error;
      }
      if (failure) return;
    }
  }

  async function write(client) {
    const receipt = ++receipts;
    const statements = random.pick(WRITES)(random.int(0, KEYS - 1), random.int(0, KEYS - 1));
    try {
      await client.query(`${statements}; INSERT INTO receipt VALUES (${receipt})`);
      acknowledged.push(receipt);
    } catch (error) {
      if (!CONFLICT_OR_UNKNOWN.includes(error.code)) throw error;
    }
    await delay(2);
  }

  const [live, paged, late] = [1, 2, 3].map(() => new Replica("feed", expectWholeTransfers));
  let clients = [];
  try {
    const first = await server.connect();
    await first.query(SCHEMA);
    const faults = faultsOf(server, random);
    const plan = Object.keys(faults).flatMap((kind) => ["account", "owner"].map((table) => [kind, table]));
    clients = [
      ...[1, 2, 3].map(() => keepDoing("writer", write)),
      keepDoing("consumer", (client) => live.follow(client)),
      keepDoing("consumer", (client) => paged.readPage(client, random.int(1, 2000)).then(() => delay(100))),
    ];
    for (const [kind, table] of random.some(plan, plan.length)) {
      const client = await server.connect();
      await faults.split(client, table);
      const shards = "SELECT * FROM spandrel.shards WHERE table_name = $1 AND end_key::int <= $2";
      await faults[kind](client, table, random.pick((await client.query(shards, [table, KEYS])).rows));
      const [commits, followed] = [acknowledged.length, live.count];
      await until(() => failure || (acknowledged.length > commits + 30 && live.count > followed));
      expect(failure).toBeUndefined();
    }

    isRunning = false;
    await Promise.all(clients.slice(0, 3));
    const reader = await server.connect();
    await reader.query("INSERT INTO receipt VALUES (0)");
    await until(() => failure || live.rowsOf("receipt").some(({ id }) => id === 0));
    await clients.at(-1);
    expect(failure).toBeUndefined();
    for (const replica of [paged, late]) while (await replica.readPage(reader, 15_000));
    for (const replica of [live, paged, late]) {
      await replica.expectEqualTo(reader, TABLES);
      expect(replica.count).toBe(late.count);
    }
    const replayed = new Set(live.rowsOf("receipt").map(({ id }) => id));
    expect(acknowledged.filter((receipt) => !replayed.has(receipt))).toEqual([]);
  } finally {
    isRunning = false;
    await server.stop();
    await Promise.all(clients);
  }
});
