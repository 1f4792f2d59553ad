// One long run of TPC-B against Spandrel, shown a tenth at a time, to tell whether anything slows down or grows.
import { printTable, progress } from "../report.js";
import { withSystem } from "../systems/start.js";
import type { System, SystemOptions } from "../systems/system.js";
import { checkOutcome, initialize } from "./driver.js";
import { runLoggedScript } from "./log.js";

export interface EnduranceOptions extends SystemOptions {
  readonly enduranceScale: number;
  readonly minutes: number;
  readonly clients: number;
}

interface Period {
  /** Those of the sampled transactions that ended in it. */
  readonly latenciesMs: number[];
  memoryBytes?: number;
}

const PERIODS = 10;
/** pgbench logs this share of the transactions. */
const SAMPLING_RATE = 0.25;

function printPeriods(periods: readonly Period[], periodSeconds: number): void {
  const rateOf = ({ latenciesMs }: Period): number => latenciesMs.length / SAMPLING_RATE / periodSeconds;
  const rows = periods.map((period, index) => {
    const sorted = Float64Array.from(period.latenciesMs).sort();
    const percentile = (share: number): string => sorted.at(share * (sorted.length - 1))?.toFixed(1) ?? "-";
    const memory = period.memoryBytes === undefined ? "-" : (period.memoryBytes / 2 ** 20).toFixed(0);
    const end = ((index + 1) * periodSeconds).toFixed(0);
    return [end, rateOf(period).toFixed(0), percentile(0.5), percentile(0.99), percentile(1), memory];
  });
  printTable([["Until, s", "Per second", "Median, ms", "p99, ms", "Slowest, ms", "Memory, MB"], ...rows]);
  console.log(
    `The last period ran at ${(rateOf(periods.at(-1)!) / rateOf(periods[1])).toFixed(2)}× the second.`,
  );
}

async function measure(system: System, options: EnduranceOptions): Promise<boolean> {
  await initialize(system, options.enduranceScale, options.nodes);
  const seconds = Math.ceil(options.minutes * 60);
  const periodSeconds = seconds / PERIODS;
  const periods = Array.from({ length: PERIODS }, (): Period => ({ latenciesMs: [] }));
  const start = Date.now();
  const periodAt = (timeMs: number): Period =>
    periods[Math.min(Math.floor((timeMs - start) / 1000 / periodSeconds), PERIODS - 1)];
  const sampler = setInterval(() => {
    progress(`${system.title}: TPC-B, ${Math.round((Date.now() - start) / 1000)} of ${seconds} s`);
    const period = periodAt(Date.now());
    const bytes = system.memoryBytes?.();
    if (bytes) period.memoryBytes = Math.max(period.memoryBytes ?? 0, bytes);
  }, 1000);
  const { failures, log } = await runLoggedScript(system, [
    `--client=${options.clients}`,
    `--time=${seconds}`,
    `--sampling-rate=${SAMPLING_RATE}`,
  ]).finally(() => clearInterval(sampler));
  for (const { endMs, latencyMs } of log) periodAt(endMs).latenciesMs.push(latencyMs);
  printPeriods(periods, periodSeconds);
  return checkOutcome(system, failures);
}

/** Gives whether no transaction failed and the sums balance. */
export async function runEndurance(options: EnduranceOptions): Promise<boolean> {
  const { enduranceScale, clients, minutes } = options;
  console.log(`\nTPC-B for ${minutes} minutes, scale ${enduranceScale}, ${clients} clients\n`);
  return (await withSystem("spandrel", options, (system) => measure(system, options))) ?? true;
}
