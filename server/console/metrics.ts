// `/metrics`, for Prometheus. The server counts in plain numbers, and they become metrics only when one asks.
import type pg from "pg";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { bucketEndMicros, totalOf } from "../monitoring/latencies.js";
import type { Monitor } from "../monitoring/monitor.js";
import type { NodeState } from "./api.js";
import { HttpError } from "./http.js";
import { NODES, rowsUnlessLate } from "./overview.js";

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** Each power of two from 16 µs to 67 s. */
const BOUNDS_MICROS = Array.from({ length: 23 }, (_, step) => 16 * 2 ** step);
const MAY_SCRAPE = "SELECT pg_has_role('pg_read_all_stats', 'usage') AS allowed";
const SESSIONS = "SELECT state, wait_event_type AS waits FROM pg_stat_activity WHERE pid <> pg_backend_pid()";
const STATES = ["active", "idle", "idle in transaction", "idle in transaction (aborted)"];

type Values = number | readonly (readonly [labels: Record<string, string | number>, value: number])[];

function add(registry: Registry, name: string, help: string, values: Values): void {
  const series = typeof values === "number" ? [[{}, values] as const] : values;
  if (series.length === 0) return;
  const options = { name, help, labelNames: Object.keys(series[0][0]), registers: [registry] };
  const metric = name.endsWith("_total") ? new Counter(options) : new Gauge(options);
  for (const [labels, value] of series) metric.inc(labels, value);
}

/** The library's histogram takes one observation at a time, so this one gives it the buckets instead. */
function addLatencies(registry: Registry, { latencies, totalMs }: Monitor): void {
  const name = "spandrel_statement_duration_seconds";
  const help = "How long the statements that succeeded took.";
  const upTo = (bound: number): number =>
    totalOf(latencies.filter((_, bucket) => bucketEndMicros(bucket) <= bound));
  const bucket = (le: number | string, value: number) => ({
    metricName: `${name}_bucket`,
    labels: { le },
    value,
  });
  const values = [
    ...BOUNDS_MICROS.map((bound) => bucket(bound / 1e6, upTo(bound))),
    bucket("+Inf", totalOf(latencies)),
    { metricName: `${name}_sum`, labels: {}, value: totalMs / 1000 },
    { metricName: `${name}_count`, labels: {}, value: totalOf(latencies) },
  ];
  Object.assign(new Histogram({ name, help, registers: [registry] }), {
    getForPromString: () => ({ name, help, type: "histogram", values }),
  });
}

function addStatements(registry: Registry, monitor: Monitor): void {
  addLatencies(registry, monitor);
  const errors = Array.from(monitor.errors, ([code, count]) => [{ code }, count] as const);
  add(registry, "spandrel_statement_errors_total", "Statements that failed, by SQLSTATE.", errors);
  add(registry, "spandrel_statement_rows_total", "Rows that statements returned or changed.", monitor.rows);
  add(
    registry,
    "spandrel_transaction_retries_total",
    "Transactions run again after a conflict.",
    monitor.retries,
  );
  add(
    registry,
    "spandrel_connections_refused_total",
    "Clients that were not let in.",
    monitor.refusedConnections,
  );
}

async function addSessions(registry: Registry, client: pg.Client): Promise<void> {
  const sessions = await rowsUnlessLate<{ state: string; waits: string | null }>(client, SESSIONS);
  if (!sessions) return;
  const byState = STATES.map(
    (state) => [{ state }, sessions.filter((session) => session.state === state).length] as const,
  );
  add(registry, "spandrel_sessions", "Connected clients, by state.", byState);
  add(
    registry,
    "spandrel_lock_waits",
    "Sessions that wait for a lock.",
    sessions.filter(({ waits }) => waits === "Lock").length,
  );
}

async function addNodes(registry: Registry, client: pg.Client): Promise<void> {
  const nodes = (await client.query<NodeState>(NODES)).rows;
  add(
    registry,
    "spandrel_node_up",
    "Whether a node is serving.",
    nodes.map(({ id, state }) => [{ node: id }, Number(state === "up")]),
  );
  add(
    registry,
    "spandrel_node_restarts_total",
    "How often a node was started again.",
    nodes.map(({ id, restarts }) => [{ node: id }, restarts]),
  );
}

function addProcess(registry: Registry): void {
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  const busySeconds = performance.eventLoopUtilization().active / 1000;
  add(
    registry,
    "process_cpu_seconds_total",
    "CPU time of the process that clients connect to.",
    (user + system) / 1e6,
  );
  add(registry, "process_resident_memory_bytes", "Its resident memory.", rss);
  add(registry, "process_start_time_seconds", "When it started.", performance.timeOrigin / 1000);
  add(registry, "nodejs_heap_size_used_bytes", "Its JavaScript heap.", heapUsed);
  add(
    registry,
    "spandrel_main_thread_busy_seconds_total",
    "Time that its main thread was not idle.",
    busySeconds,
  );
}

export async function metricsFor(client: pg.Client, monitor: Monitor): Promise<string> {
  const [{ allowed }] = (await client.query<{ allowed: boolean }>(MAY_SCRAPE)).rows;
  if (!allowed) throw new HttpError(403, "Metrics need a role with pg_monitor or pg_read_all_stats.");
  const registry = new Registry();
  await addSessions(registry, client);
  await addNodes(registry, client);
  addStatements(registry, monitor);
  addProcess(registry);
  return registry.metrics();
}
