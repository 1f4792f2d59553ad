// What a change stream costs its writers: pgbench's TPC-B script without one, with one, and with a follower too.
import pg from "pg";
import { median, printTable, progress } from "../report.js";
import { withSystem } from "../systems/start.js";
import type { System } from "../systems/system.js";
import { connectClient } from "../systems/wire.js";
import { checkOutcome, initialize, runScript } from "./driver.js";
import type { PgbenchOptions } from "./rates.js";

const CASES = ["No stream", "A stream of all tables", "That, and a live follower"] as const;
type Case = (typeof CASES)[number];

const WARM_UP_SECONDS = 2;
/** An account, a teller, a branch and a row of history. */
const CHANGES_PER_TRANSACTION = 4;

interface Outcome {
  readonly rate: number;
  readonly isSound: boolean;
}

/** Gives a function that waits until so many changes have come, and tells whether there were no more than that. */
async function follow(system: System): Promise<(count: number) => Promise<boolean>> {
  const client = await connectClient(system.url!);
  const query = client.query(new pg.Query("SELECT * FROM spandrel.changes('everything', '-infinity')"));
  let seen = 0;
  let failure: Error | undefined;
  query.on("row", () => seen++).on("error", (error) => (failure = error));
  return async (count) => {
    while (seen < count && !failure) await system.query("SELECT pg_sleep(0.01)");
    if (failure) throw failure;
    return seen === count;
  };
}

async function measure(system: System, which: Case, options: PgbenchOptions): Promise<Outcome> {
  await initialize(system, options.pgbenchScale, options.nodes);
  if (which !== CASES[0]) await system.query("CREATE CHANGE STREAM everything FOR ALL");
  const catchUp = which === CASES[2] ? await follow(system) : undefined;
  progress(which);
  const args = ["--builtin=tpcb-like", "--protocol=prepared", `--client=${options.clients}`];
  await runScript(system, [...args, `--time=${WARM_UP_SECONDS}`]);
  const report = await runScript(system, [...args, `--time=${options.seconds}`]);
  const [[transactions]] = await system.query("SELECT count(*) FROM pgbench_history");
  const isComplete = (await catchUp?.(Number(transactions) * CHANGES_PER_TRANSACTION)) ?? true;
  if (!isComplete) console.log("The follower got more changes than there were.");
  return {
    rate: report.transactionsPerSecond,
    isSound: (await checkOutcome(system, report.failures)) && isComplete,
  };
}

/** Each run has a new server, so that none inherits another's old versions, and the cases take turns. */
export async function runChangeStream(
  options: PgbenchOptions & { readonly repeats: number },
): Promise<boolean> {
  if (!options.systems.includes("spandrel")) return true;
  const { clients, seconds, repeats } = options;
  console.log(
    `\nTPC-B under a change stream, ${clients} clients, the median of ${repeats} runs of ${seconds} s\n`,
  );
  const outcomes = CASES.map((): Outcome[] => []);
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const [position, which] of CASES.entries()) {
      const outcome = await withSystem("spandrel", options, (system) => measure(system, which, options));
      if (!outcome) return true;
      outcomes[position].push(outcome);
    }
  }
  const rates = outcomes.map((runs) => median(runs.map(({ rate }) => rate)));
  printTable([
    ["Writers have", "Transactions per second", "Cost"],
    ...CASES.map((which, position) => [
      which,
      rates[position].toFixed(0),
      position === 0 ? "-" : `${(100 * (1 - rates[position] / rates[0])).toFixed(0)}%`,
    ]),
  ]);
  return outcomes.flat().every(({ isSound }) => isSound);
}
