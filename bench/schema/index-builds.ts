// How long writers are held up while an index is built concurrently under pgbench's TPC-B script.
import { setTimeout as delay } from "node:timers/promises";
import { checkOutcome, initialize, runScript } from "../pgbench/driver.js";
import { runLoggedScript } from "../pgbench/log.js";
import type { PgbenchOptions } from "../pgbench/rates.js";
import { printComparison, progress } from "../report.js";
import { onServers } from "../systems/start.js";
import type { System } from "../systems/system.js";

const KEYS = ["abalance", "bid, filler", "md5(aid::text)"];
const CLIENTS = 4;
const WARM_UP_SECONDS = 3;
const LEAD_SECONDS = 1;
/** pgbench writes its log only if it ends by itself, so it runs this many times as long as a build without it. */
const ALLOWANCE = 3;

interface Build {
  readonly seconds: number;
  /** Undefined if the build outlasted pgbench. */
  readonly slowestMs: number | undefined;
  readonly failures: number;
  readonly agrees: boolean;
}

async function timeBuild(system: System, key: string): Promise<{ startMs: number; endMs: number }> {
  const startMs = Date.now();
  await system.query(`CREATE INDEX CONCURRENTLY built ON pgbench_accounts (${key})`);
  return { startMs, endMs: Date.now() };
}

async function agreesWithTable(system: System, key: string): Promise<boolean> {
  if (system.name !== "spandrel") return true;
  const read = (index: string): string =>
    `SELECT aid, ${key} FROM pgbench_accounts /*@ FORCE_INDEX = ${index} */`;
  const [table, index] = [read("_base_table"), read("built")];
  const differences = `(${table} EXCEPT ALL ${index}) UNION ALL (${index} EXCEPT ALL ${table}) LIMIT 1`;
  return (await system.query(differences)).length === 0;
}

async function measureBuild(system: System, key: string): Promise<Build> {
  progress(`${system.title}: an index on ${key}`);
  const alone = await timeBuild(system, key);
  await system.query("DROP INDEX built");
  const seconds = 2 * LEAD_SECONDS + Math.ceil((ALLOWANCE * (alone.endMs - alone.startMs)) / 1000);
  const [{ log, failures }, { startMs, endMs }] = await Promise.all([
    runLoggedScript(system, [`--client=${CLIENTS}`, `--time=${seconds}`]),
    delay(LEAD_SECONDS * 1000).then(() => timeBuild(system, key)),
  ]);
  const during = log.filter((each) => each.endMs >= startMs && each.endMs - each.latencyMs <= endMs);
  const slowestMs = during.reduce((most, { latencyMs }) => Math.max(most, latencyMs), 0);
  const agrees = await agreesWithTable(system, key);
  if (!agrees) console.log(`${system.title}: the index on ${key} differs from its table.`);
  await system.query("DROP INDEX built");
  const wasCovered = log.some((each) => each.endMs > endMs);
  return {
    seconds: (endMs - startMs) / 1000,
    slowestMs: wasCovered ? slowestMs : undefined,
    failures,
    agrees,
  };
}

async function measure(system: System, options: PgbenchOptions) {
  await initialize(system, options.pgbenchScale, options.nodes);
  let { failures } = await runScript(system, [`--client=${CLIENTS}`, `--time=${WARM_UP_SECONDS}`]);
  const builds: Build[] = [];
  for (const key of KEYS) builds.push(await measureBuild(system, key));
  for (const build of builds) failures += build.failures;
  const isSound = (await checkOutcome(system, failures)) && builds.every(({ agrees }) => agrees);
  return { name: system.name, title: system.title, builds, isSound };
}

/** Gives whether no transaction failed and every index agrees with its table. */
export async function runIndexBuilds(options: PgbenchOptions): Promise<boolean> {
  console.log(`\nCREATE INDEX CONCURRENTLY under TPC-B, scale ${options.pgbenchScale}, ${CLIENTS} clients\n`);
  const results = await onServers(options, (system) => measure(system, options));
  if (results.length === 0) return true;
  const rowsOf = (figure: (build: Build) => number | undefined) =>
    KEYS.map((key, at) => [key, ({ builds }: (typeof results)[number]) => figure(builds[at])] as const);
  printComparison(
    "Build, s",
    results,
    { better: "lower", digits: 1 },
    rowsOf(({ seconds }) => seconds),
  );
  printComparison(
    "Slowest transaction, ms",
    results,
    { better: "lower", digits: 0 },
    rowsOf(({ slowestMs }) => slowestMs),
  );
  return results.every(({ isSound }) => isSound);
}
