// What the page shows, as the visitor's role can see it.
import pg from "pg";
import { hideLiterals } from "../monitoring/hide-literals.js";
import type { Activity, NodeState, Overview, Sample, Shard, ShardedTable, StatementTotals } from "./api.js";

const MAX_TABLES = 8;
const MAX_SESSIONS = 100;
const QUERY_CANCELED = "57014";

const IDENTITY = `SELECT current_user::text AS "user", current_database()::text AS database`;

export const NODES = "SELECT node_id AS id, state, restarts FROM spandrel.nodes ORDER BY node_id";

const SHARDS = `SELECT CASE schema_name WHEN 'public' THEN table_name ELSE schema_name || '.' || table_name END AS name,
    shard_id AS id, node_id AS node, start_key AS "startKey", end_key AS "endKey",
    estimated_rows::float8 AS rows, estimated_bytes::float8 AS bytes
  FROM spandrel.shards`;

const ACTIVITY = `SELECT pid, usename::text AS "user", state, left(query, 2000) AS query,
    greatest(extract(epoch FROM clock_timestamp() - state_change)::float8 * 1000, 0) AS "elapsedMs",
    CASE wait_event_type WHEN 'Lock' THEN wait_event END AS "awaitedLock",
    CASE wait_event_type WHEN 'Lock' THEN pg_blocking_pids(pid) ELSE '{}' END AS blockers
  FROM pg_stat_activity WHERE pid <> pg_backend_pid() ORDER BY state_change`;

const STATEMENTS = `SELECT query, calls::float8, total_exec_time AS "totalMs", mean_exec_time AS "meanMs", rows::float8
  FROM pg_stat_statements JOIN pg_database ON oid = dbid
  WHERE datname = current_database() AND queryid IS NOT NULL AND query <> ALL ($1)
  ORDER BY total_exec_time DESC LIMIT 10`;

const OWN_STATEMENTS = [IDENTITY, NODES, SHARDS, ACTIVITY, STATEMENTS].map((text) => hideLiterals(text));

type ShardRow = Shard & { readonly name: string };

const bytesOf = ({ shards }: ShardedTable): number =>
  shards.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0);

/** For views that ask every node. Null if one did not answer in time, which is when the rest is most wanted. */
export async function rowsUnlessLate<Row extends object>(
  client: pg.Client,
  text: string,
): Promise<Row[] | null> {
  try {
    return (await client.query<Row>(text)).rows;
  } catch (error) {
    if (error instanceof pg.DatabaseError && error.code === QUERY_CANCELED) return null;
    throw error;
  }
}

/** The largest first. */
function tablesMatching(rows: readonly ShardRow[], filter: string): ShardedTable[] {
  const tables = new Map<string, Shard[]>();
  for (const { name, ...shard } of rows) {
    if (!tables.has(name)) tables.set(name, []);
    tables.get(name)!.push(shard);
  }
  return Array.from(tables, ([name, shards]) => ({ name, shards }))
    .filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()))
    .sort((left, right) => right.shards.length - left.shards.length || bytesOf(right) - bytesOf(left));
}

/** Those in another's way come first, so that the limit never drops them. */
function worthShowing(sessions: readonly Activity[]): Activity[] {
  const blockers = new Set(sessions.flatMap((session) => session.blockers));
  const busy = sessions.filter(({ pid, state }) => state !== "idle" && !blockers.has(pid));
  return [...sessions.filter(({ pid }) => blockers.has(pid)), ...busy].slice(0, MAX_SESSIONS);
}

export async function overviewFor(
  client: pg.Client,
  tableFilter: string,
  history: readonly Sample[],
): Promise<Overview> {
  const [identity] = (await client.query<Pick<Overview, "user" | "database">>(IDENTITY)).rows;
  const nodes = (await client.query<NodeState>(NODES)).rows;
  const shards = await rowsUnlessLate<ShardRow>(client, SHARDS);
  const tables = shards && tablesMatching(shards, tableFilter);
  const sessions = await rowsUnlessLate<Activity>(client, ACTIVITY);
  return {
    ...identity,
    connections: sessions && sessions.length + 1,
    history,
    nodes,
    tables: tables && tables.slice(0, MAX_TABLES),
    moreTables: Math.max((tables?.length ?? 0) - MAX_TABLES, 0),
    activity: sessions && worthShowing(sessions),
    statements: (await client.query<StatementTotals>(STATEMENTS, [OWN_STATEMENTS])).rows,
  };
}
