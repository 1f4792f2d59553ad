// `spandrel status`: what a running server is made of, and what it is doing.
import type pg from "pg";
import { databasesOf, rowsOf, withClient, type Target } from "./connect.js";
import { counted, formatBytes, formatTable } from "./text.js";

const SERVER = `SELECT version(), extract(epoch FROM now() - pg_postmaster_start_time())::int AS "uptimeSeconds",
  count(*)::int AS connections, count(*) FILTER (WHERE state = 'active')::int AS active,
  count(*) FILTER (WHERE cardinality(pg_blocking_pids(pid)) > 0)::int AS "waitingForLocks"
  FROM pg_stat_activity WHERE pid <> pg_backend_pid()`;
const NODES = "SELECT node_id AS id, pid, state, restarts FROM spandrel.nodes ORDER BY 1";
const HOLDINGS = `SELECT node_id AS node, count(*)::int AS shards, coalesce(sum(estimated_bytes), 0)::float8 AS bytes
  FROM spandrel.shards GROUP BY 1`;
const CHANGES = `SELECT pid, datname AS database, command, phase, tuples_done::float8 AS done, tuples_total::float8 AS total
  FROM pg_stat_progress_create_index ORDER BY 1`;

interface Size {
  shards: number;
  bytes: number;
}

interface Status {
  server: {
    version: string;
    uptimeSeconds: number;
    connections: number;
    active: number;
    waitingForLocks: number;
  };
  nodes: ({ id: number; pid: number | null; state: string; restarts: number } & Size)[];
  databases: ({ name: string } & Size)[];
  schemaChanges: {
    pid: number;
    database: string;
    command: string;
    phase: string;
    done: number;
    total: number;
  }[];
}

function sumOf(sizes: readonly Size[]): Size {
  const sum = { shards: 0, bytes: 0 };
  for (const { shards, bytes } of sizes) {
    sum.shards += shards;
    sum.bytes += bytes;
  }
  return sum;
}

async function gather(target: Target, client: pg.Client): Promise<Status> {
  const [server] = await rowsOf<Status["server"]>(client, SERVER);
  const nodes = await rowsOf<Omit<Status["nodes"][number], keyof Size>>(client, NODES);
  const holdings = new Map<string, (Size & { node: number })[]>();
  for (const name of await databasesOf(client))
    holdings.set(
      name,
      await withClient(target, (own) => rowsOf<Size & { node: number }>(own, HOLDINGS), name),
    );
  const all = [...holdings.values()].flat();
  return {
    server,
    nodes: nodes.map((node) => ({ ...node, ...sumOf(all.filter((holding) => holding.node === node.id)) })),
    databases: [...holdings]
      .map(([name, sizes]) => ({ name, ...sumOf(sizes) }))
      .filter(({ name, shards }) => name !== "template1" || shards > 0),
    schemaChanges: await rowsOf<Status["schemaChanges"][number]>(client, CHANGES),
  };
}

function formatUptime(seconds: number): string {
  const days = Math.floor(seconds / 86_400);
  const clock = new Date(seconds * 1000).toISOString().slice(11, 19);
  return days > 0 ? `${counted(days, "day")} ${clock}` : clock;
}

function format({ server, nodes, databases, schemaChanges }: Status): string {
  const { version, uptimeSeconds, connections, active, waitingForLocks } = server;
  const load = `${counted(connections, "connection")}: ${active} active, ${waitingForLocks} waiting for a lock`;
  const sections = [
    `${version}\nUp ${formatUptime(uptimeSeconds)}, with ${load}`,
    formatTable(
      ["NODE", "STATE", "PID", "RESTARTS", "SHARDS", "SIZE"],
      nodes.map(({ id, state, pid, restarts, shards, bytes }) => [
        id,
        state,
        pid ?? "-",
        restarts,
        shards,
        formatBytes(bytes),
      ]),
    ),
    formatTable(
      ["DATABASE", "SHARDS", "SIZE"],
      databases.map(({ name, shards, bytes }) => [name, shards, formatBytes(bytes)]),
    ),
  ];
  const changes = schemaChanges.map(({ pid, database, command, phase, done, total }) => [
    pid,
    database,
    command,
    phase,
    `${done} of ${total}`,
  ]);
  if (changes.length > 0)
    sections.push(formatTable(["PID", "DATABASE", "SCHEMA CHANGE", "PHASE", "ROWS"], changes));
  return sections.join("\n\n");
}

/** Gives whether every node is up. */
export async function status(target: Target, asJson: boolean): Promise<boolean> {
  const found = await withClient(target, (client) => gather(target, client));
  console.log(asJson ? JSON.stringify(found, undefined, 2) : format(found));
  return found.nodes.every(({ state }) => state === "up");
}
