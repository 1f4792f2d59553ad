// PostgreSQL's own pgbench against each server in turn: its two main scripts, in its three protocol modes.
import { geometricMean, printComparison, progress } from "./report.js";
import { postgresProgram, runProgram } from "./systems/postgres.js";
import { withSystem, type SystemOptions } from "./systems/start.js";
import type { System, SystemName } from "./systems/system.js";

export interface PgbenchOptions extends SystemOptions {
  readonly systems: readonly SystemName[];
  readonly pgbenchScale: number;
  readonly clients: number;
  readonly seconds: number;
}

interface Rates {
  readonly name: SystemName;
  readonly title: string;
  /** Transactions per second, for each of `RUNS`. */
  readonly rates: readonly number[];
  readonly isSound: boolean;
}

const RUNS = ["select-only", "tpcb-like"].flatMap((script) =>
  ["simple", "extended", "prepared"].map((mode) => ({ script, mode })),
);
const WARM_UP_SECONDS = 1;

/** TPC-B adds each amount to an account, a teller and a branch, and records it. */
async function sumsBalance(system: System): Promise<boolean> {
  const [sums] = await system.query(`SELECT
    (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
    (SELECT sum(bbalance) FROM pgbench_branches), (SELECT sum(delta) FROM pgbench_history)`);
  return new Set(sums).size === 1;
}

async function measure(system: System, options: PgbenchOptions): Promise<Rates> {
  const pgbench = async (...args: string[]): Promise<string> =>
    (await runProgram(postgresProgram("pgbench"), [...args, system.url!])).stdout;
  progress(`${system.title}: pgbench --initialize`);
  await pgbench("--initialize", "--quiet", `--scale=${options.pgbenchScale}`);
  const rates: number[] = [];
  let failures = 0;
  for (const { script, mode } of RUNS) {
    progress(`${system.title}: ${script}, ${mode}`);
    const args = ["--no-vacuum", `--builtin=${script}`, `--protocol=${mode}`, `--client=${options.clients}`];
    await pgbench(...args, `--time=${WARM_UP_SECONDS}`);
    const report = await pgbench(...args, `--time=${options.seconds}`);
    rates.push(Number(/^tps = ([\d.]+)/m.exec(report)?.[1]));
    failures += Number(/failed transactions: (\d+)/.exec(report)?.[1] ?? 0);
  }
  const balances = await sumsBalance(system);
  progress("");
  if (failures > 0) console.log(`${system.title}: ${failures} transactions failed.`);
  if (!balances) console.log(`${system.title}: the sums of the balances differ.`);
  return { name: system.name, title: system.title, rates, isSound: balances && failures === 0 };
}

function printRates(results: readonly Rates[]): void {
  printComparison("Transactions per second", results, { better: "higher", digits: 0 }, [
    ...RUNS.map(
      ({ script, mode }, index) => [`${script}, ${mode}`, ({ rates }: Rates) => rates[index]] as const,
    ),
    ["Geometric mean", ({ rates }) => geometricMean(rates)],
  ]);
}

/** Gives whether no transaction failed and the sums balance. */
export async function runPgbench(options: PgbenchOptions): Promise<boolean> {
  console.log(
    `\npgbench, scale ${options.pgbenchScale}, ${options.clients} clients, ${options.seconds} s each\n`,
  );
  const results: Rates[] = [];
  for (const name of options.systems.filter((system) => system !== "duckdb")) {
    const result = await withSystem(name, options, (system) => measure(system, options));
    if (result) results.push(result);
  }
  if (results.length > 0) printRates(results);
  return results.every(({ isSound }) => isSound);
}
