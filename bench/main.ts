// `npm run bench`. Exits with 1 if a query fails or the systems' answers differ.
import { availableParallelism, cpus, totalmem } from "node:os";
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { runEveryday } from "./everyday/run.js";
import { runExternal } from "./external/run.js";
import { runOrders } from "./orders/run.js";
import { runChangeStream } from "./pgbench/change-stream.js";
import { runEndurance } from "./pgbench/endurance.js";
import { runPgbench, runPgbenchOnNodes, runPgbenchWithOneClient } from "./pgbench/rates.js";
import { runReplication } from "./replication/run.js";
import { messageOf, progress } from "./report.js";
import { runIndexBuilds } from "./schema/index-builds.js";
import { runIntrospection } from "./schema/introspection.js";
import { runStartup } from "./startup/run.js";
import { SYSTEM_NAMES } from "./systems/system.js";
import { QUERY_COUNT } from "./tpch/queries.js";
import { runAdHoc, runTpch } from "./tpch/run.js";

const PARTS = {
  tpch: runTpch,
  "ad-hoc": runAdHoc,
  pgbench: runPgbench,
  "one-client": runPgbenchWithOneClient,
  nodes: runPgbenchOnNodes,
  replication: runReplication,
  changes: runChangeStream,
  orders: runOrders,
  everyday: runEveryday,
  "index-builds": runIndexBuilds,
  introspection: runIntrospection,
  external: runExternal,
  startup: runStartup,
  endurance: runEndurance,
};
const PART_NAMES = Object.keys(PARTS) as (keyof typeof PARTS)[];
const QUERY_NUMBERS = Array.from({ length: QUERY_COUNT }, (_, index) => index + 1);

/** A flag that takes some of `choices`, separated by commas. */
function someOf<Choice extends string | number>(flag: string, choices: readonly Choice[], describe: string) {
  function choose(word: string): Choice {
    const choice = choices.find((candidate) => String(candidate) === word);
    if (choice === undefined) throw new Error(`--${flag} takes some of ${choices.join(",")}, not "${word}"`);
    return choice;
  }
  const coerce = (text: string): Choice[] => [...new Set(String(text).split(","))].map(choose);
  return { type: "string", describe, default: choices.join(","), defaultDescription: "all", coerce } as const;
}

function atLeast(flag: string, least: number, fallback: number, describe: string) {
  function coerce(value: number): number {
    if (value >= least && (Number.isInteger(value) || !Number.isInteger(least))) return value;
    throw new Error(
      `--${flag} takes a ${Number.isInteger(least) ? "whole " : ""}number of at least ${least}`,
    );
  }
  return { type: "number", describe, default: fallback, coerce } as const;
}

const options = yargs(hideBin(process.argv))
  .scriptName("npm run bench --")
  .usage("$0 [flags]\n\nTimes Spandrel beside PostgreSQL 18 (its programs' folder in PGBIN) and DuckDB.")
  .options({
    parts: {
      ...someOf("parts", PART_NAMES, `Some of ${PART_NAMES.join(",")}`),
      default: PART_NAMES.filter((part) => part !== "endurance").join(","),
      defaultDescription: "all but endurance",
    },
    systems: someOf("systems", SYSTEM_NAMES, `Some of ${SYSTEM_NAMES.join(",")}`),
    nodes: atLeast("nodes", 0, 0, "Spandrel's --nodes"),
    memory: { type: "string", describe: "Spandrel's --memory, such as 2GB" },
    scale: atLeast("scale", 0.001, 1, "TPC-H's scale factor"),
    queries: someOf("queries", QUERY_NUMBERS, "TPC-H's queries, such as 1,6"),
    repeats: atLeast("repeats", 1, 3, "Timed runs of each query, and of each case of a change stream"),
    seed: { type: "number", describe: "Draws the queries' parameters, in place of the validation ones" },
    mixed: {
      type: "boolean",
      default: false,
      describe: "TPC-H again beside point queries, and after updates",
    },
    "file-rows": atLeast("file-rows", 1, 2_000_000, "Rows of the larger external file"),
    warehouses: atLeast("warehouses", 1, 8, "Warehouses of the order-entry mix"),
    "pgbench-scale": atLeast("pgbench-scale", 1, 10, "pgbench's scale"),
    clients: atLeast("clients", 1, 16, "Connections of pgbench and the order-entry mix"),
    seconds: atLeast("seconds", 1, 5, "Length of each of their runs"),
    minutes: atLeast("minutes", 0.1, 10, "Length of the endurance run"),
    "endurance-scale": atLeast("endurance-scale", 1, 100, "pgbench's scale in it"),
    operations: {
      type: "string",
      describe: "A pattern for the names of everyday operations",
      default: ".",
      coerce: (pattern: string) => new RegExp(pattern, "i"),
    },
  })
  .strict()
  .version(false)
  .showHelpOnFail(false, "Use --help for the flags.")
  .parseSync();

const memory = `${(totalmem() / 2 ** 30).toFixed(0)} GB`;
console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, ${memory}, Node ${process.versions.node}`);
console.log("A ratio above 1× means that Spandrel is ahead.");
try {
  for (const part of options.parts) if (!(await PARTS[part](options))) process.exitCode = 1;
} catch (error) {
  progress("");
  console.error(`The benchmark failed: ${messageOf(error)}`);
  process.exitCode = 1;
}
