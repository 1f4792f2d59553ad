// pgbench against each server in turn: its two main scripts, in its three protocol modes.
import { geometricMean, printComparison, progress } from "../report.js";
import { onServers } from "../systems/start.js";
import type { System, SystemName, SystemOptions } from "../systems/system.js";
import { checkOutcome, initialize, runScript } from "./driver.js";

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
const WARM_UP_SECONDS = 2;

async function measure(system: System, options: PgbenchOptions): Promise<Rates> {
  await initialize(system, options.pgbenchScale, options.nodes);
  const rates: number[] = [];
  let failures = 0;
  for (const { script, mode } of RUNS) {
    progress(`${system.title}: ${script}, ${mode}`);
    const args = [`--builtin=${script}`, `--protocol=${mode}`, `--client=${options.clients}`];
    await runScript(system, [...args, `--time=${WARM_UP_SECONDS}`]);
    const report = await runScript(system, [...args, `--time=${options.seconds}`]);
    rates.push(report.transactionsPerSecond);
    failures += report.failures;
  }
  return { name: system.name, title: system.title, rates, isSound: await checkOutcome(system, failures) };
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
  const clients = options.clients === 1 ? "1 client" : `${options.clients} clients`;
  console.log(`\npgbench, scale ${options.pgbenchScale}, ${clients}, ${options.seconds} s each\n`);
  const results = await onServers(options, (system) => measure(system, options));
  if (results.length > 0) printRates(results);
  return results.every(({ isSound }) => isSound);
}

export const runPgbenchWithOneClient = (options: PgbenchOptions): Promise<boolean> =>
  runPgbench({ ...options, clients: 1 });

export const runPgbenchOnNodes = (options: PgbenchOptions): Promise<boolean> =>
  runPgbench({ ...options, nodes: Math.max(options.nodes, 2) });
