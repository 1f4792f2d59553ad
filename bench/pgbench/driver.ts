// PostgreSQL's own pgbench, run against a system.
import { progress } from "../report.js";
import { postgresProgram, runProgram } from "../systems/postgres.js";
import type { System } from "../systems/system.js";

const ACCOUNTS_PER_SCALE = 100_000;

export interface Report {
  readonly transactions: number;
  readonly transactionsPerSecond: number;
  readonly failures: number;
}

async function pgbench(system: System, args: readonly string[]): Promise<string> {
  return (await runProgram(postgresProgram("pgbench"), [...args, system.url!])).stdout;
}

/** Gives each group an equal range of the accounts. */
async function spreadAccounts(system: System, scale: number, nodes: number): Promise<void> {
  const starts = Array.from({ length: nodes }, (_, n) =>
    Math.round((n * scale * ACCOUNTS_PER_SCALE) / nodes),
  );
  for (const start of starts.slice(1))
    await system.query(`SELECT spandrel.split('pgbench_accounts', ${start})`);
  const shards = await system.query(
    "SELECT shard_id, start_key FROM spandrel.shards WHERE table_name = 'pgbench_accounts'",
  );
  for (const [shard, startKey] of shards) {
    const group = starts.findLastIndex((start) => start <= Number(startKey)) + 1;
    await system.query(`SELECT spandrel.move(${shard}, ${group})`);
  }
}

export async function initialize(system: System, scale: number, nodes: number): Promise<void> {
  progress(`${system.title}: pgbench --initialize`);
  await pgbench(system, ["--initialize", "--quiet", `--scale=${scale}`]);
  if (system.name === "spandrel" && nodes > 1) await spreadAccounts(system, scale, nodes);
}

export async function runScript(system: System, args: readonly string[]): Promise<Report> {
  const report = await pgbench(system, ["--no-vacuum", ...args]);
  return {
    transactions: Number(/actually processed: (\d+)/.exec(report)?.[1]),
    transactionsPerSecond: Number(/^tps = ([\d.]+)/m.exec(report)?.[1]),
    failures: Number(/failed transactions: (\d+)/.exec(report)?.[1] ?? 0),
  };
}

/** No transaction may fail, and TPC-B adds each amount to an account, a teller and a branch, and records it. */
export async function checkOutcome(system: System, failures: number): Promise<boolean> {
  const [sums] = await system.query(`SELECT
    (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
    (SELECT sum(bbalance) FROM pgbench_branches), (SELECT sum(delta) FROM pgbench_history)`);
  const balances = new Set(sums).size === 1;
  progress("");
  if (failures > 0) console.log(`${system.title}: ${failures} transactions failed.`);
  if (!balances) console.log(`${system.title}: the sums of the balances differ.`);
  return balances && failures === 0;
}
