// `npm run conformance`: the project's scripts, sqllogictest files and random queries, against one server.
import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { messageOf } from "../../bench/report.js";
import { tuneGarbageCollector } from "../../exec/heap-growth.js";
import { DatabaseServer } from "../harness/databases.js";
import { startServer, type TestServer } from "../harness/server.js";
import { checkRandomQueries } from "../random/run.js";
import { checkLogicTests } from "./logic-test.js";
import { Report } from "./report.js";
import { checkScripts, filesIn, scriptNames } from "./scripts.js";

const DEFAULT_QUERIES = 5000;
const RANDOM_SUITES = ["random", "medium", "large"] as const;
const SUITES = ["scripts", "sqllogictest", ...RANDOM_SUITES] as const;
const COUNTS = [...RANDOM_SUITES, "seed", "seconds", "nodes"] as const;

const options = yargs(hideBin(process.argv))
  .scriptName("npm run conformance --")
  .usage(
    `$0 [options]\n\nWithout any of the first five options: all scripts, and ${DEFAULT_QUERIES} random queries.`,
  )
  .options({
    scripts: { type: "string", describe: "Run the project's scripts, or those whose path begins so" },
    sqllogictest: {
      type: "string",
      array: true,
      requiresArg: true,
      describe: "Run these files, or folders of *.test and *.slt files",
    },
    random: { type: "number", describe: "Run so many random queries over small tables" },
    medium: { type: "number", describe: "Run so many random queries over tables of thousands of rows" },
    large: { type: "number", describe: "Run so many random queries over large tables" },
    seed: { type: "number", default: 1, describe: "The first random database's seed" },
    seconds: { type: "number", describe: "Start no more random databases after this long" },
    shrink: {
      type: "boolean",
      default: true,
      describe: "Make each failing random query smaller; --no-shrink does not",
    },
    show: {
      type: "string",
      requiresArg: true,
      describe: "Print the random queries that the table counts under this reason",
    },
    oracle: {
      type: "string",
      requiresArg: true,
      describe: "The URL of a PostgreSQL to compare random queries with",
    },
    url: { type: "string", requiresArg: true, describe: "Test this server instead of starting one" },
    nodes: { type: "number", conflicts: "url", describe: "For the server that is started" },
    memory: {
      type: "string",
      requiresArg: true,
      conflicts: "url",
      describe: "Likewise. With 64MB, large queries spill",
    },
    bail: { type: "boolean", default: false, describe: "Stop after the first file or seed that fails" },
    junit: { type: "string", requiresArg: true, describe: "Write JUnit XML to this file" },
  })
  .check((given) => {
    const bad = COUNTS.find(
      (name) => name in given && !(Number.isSafeInteger(given[name]) && given[name]! >= 0),
    );
    return bad ? `--${bad} must be a whole number` : true;
  })
  .version(false)
  .strict()
  .parseSync();

let started: TestServer | undefined;
let opening: Promise<DatabaseServer> | undefined;

async function openServer(): Promise<DatabaseServer> {
  if (options.url) return DatabaseServer.at(options.url);
  started = await startServer({
    nodes: options.nodes,
    flags: options.memory ? ["--memory", options.memory] : [],
  });
  return DatabaseServer.at(started.url);
}

const server = (): Promise<DatabaseServer> => (opening ??= openServer());

function logicTestsAt(given: string): { folder: string; names: string[] } {
  const path = resolve(process.env.INIT_CWD ?? "", given);
  if (statSync(path).isFile()) return { folder: dirname(path), names: [basename(path)] };
  const names = filesIn(path, /\.(test|slt)$/);
  if (names.length === 0) throw new Error(`${given} has no *.test or *.slt files`);
  return { folder: path, names };
}

async function runSuites(report: Report): Promise<void> {
  const chosen: Partial<typeof options> = SUITES.some((suite) => suite in options)
    ? options
    : { scripts: "", random: DEFAULT_QUERIES };
  const { scripts } = chosen;
  const logicTests = (options.sqllogictest ?? []).map(logicTestsAt);
  const oracle = options.oracle ? await DatabaseServer.at(options.oracle) : undefined;
  if (oracle && oracle.target !== "postgres") throw new Error("--oracle must be a PostgreSQL server");
  if (scripts !== undefined) {
    const names = scriptNames().filter((name) => name.startsWith(scripts));
    if (names.length === 0) throw new Error(`no script's path begins with ${scripts}`);
    await checkScripts(await server(), names, report);
  }
  for (const { folder, names } of logicTests) await checkLogicTests(await server(), folder, names, report);
  const common = {
    oracle,
    firstSeed: options.seed,
    seconds: options.seconds,
    shrinks: options.shrink,
    shownReason: options.show,
  };
  const isChosen = [options.url, options.nodes, options.memory].some((option) => option !== undefined);
  for (const suite of RANDOM_SUITES) {
    const queries = chosen[suite];
    if (!queries) continue;
    const subject = isChosen || suite === "large" ? await server() : undefined;
    await checkRandomQueries({ ...common, suite, queries, server: subject }, report);
  }
}

tuneGarbageCollector();
const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => interruption.abort(new Error("interrupted")));
const report = new Report(interruption.signal, options.bail);
let isComplete = true;
try {
  await runSuites(report);
} catch (error) {
  console.error(`conformance: ${messageOf(error) || String(error)}`);
  isComplete = false;
}
const exitCode = report.failedCases > 0 ? 1 : isComplete ? 0 : 2;
report.print();
if (options.junit) report.writeJunit(resolve(process.env.INIT_CWD ?? "", options.junit));
if (exitCode === 1 && started?.log) console.log(`The end of the server's log:\n${started.log.slice(-3000)}`);
await started?.stop();
// A miniature server that was crashed leaves timers behind.
process.stdout.write("", () => process.exit(exitCode));
