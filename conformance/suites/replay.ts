// Replays the recorded PostgreSQL suites, which are kept outside the repository, and fails if fewer statements
// of any file pass than counts.txt says. Without the suites there is nothing to check, and it succeeds.
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { PROJECT_ROOT, startServer } from "../harness/server.js";
import { compareCounts, formatCounts, parseCounts } from "./counts.js";

const COUNTS_PATH = join(PROJECT_ROOT, "conformance", "suites", "counts.txt");
const RECORDING = /\.jsonl(\.gz)?$/;
/** The replay tool's exit status when it ran, and some statements failed. */
const SOME_FAILED = 1;

type Tally = { readonly passed: number; readonly total: number };
interface Report {
  readonly passed: number;
  readonly failed: number;
  readonly files: readonly ({ readonly file: string } & Record<(typeof SCORED_KINDS)[number], Tally>)[];
}
const SCORED_KINDS = ["results", "commands", "errors"] as const;

const { values: flags, positionals: prefixes } = parseArgs({
  allowPositionals: true,
  options: {
    suites: { type: "string", default: join(PROJECT_ROOT, "..", "shared", "suites") },
    nodes: { type: "string", default: "0" },
    update: { type: "boolean", default: false },
  },
});
const suites = resolve(flags.suites);

/** The folders that directly hold recordings. */
function chosenFolders(): string[] {
  const recordings = readdirSync(suites, { recursive: true, encoding: "utf8" }).filter((name) =>
    RECORDING.test(name),
  );
  const folders = [...new Set(recordings.map(dirname))].sort();
  return folders.filter(
    (folder) => prefixes.length === 0 || prefixes.some((prefix) => folder.startsWith(prefix)),
  );
}

async function replay(folder: string): Promise<Report> {
  const nodes = Number(flags.nodes);
  const server = await startServer({ nodes, flags: nodes > 0 ? ["--shard-size", "16kB"] : [] });
  const args = [join(suites, "..", "tools", "replay.mjs"), server.url, join(suites, folder), "--json"];
  // The replay tool ends by itself once its server has gone.
  const abandon = (): void => void server.stop().finally(() => process.exit(1));
  process.once("SIGINT", abandon).once("SIGTERM", abandon);
  try {
    const output = await new Promise<string>((succeed, fail) => {
      execFile(process.execPath, args, { cwd: PROJECT_ROOT, maxBuffer: 2 ** 28 }, (error, stdout) => {
        if (error && error.code !== SOME_FAILED)
          fail(new Error(`${error.message}\n${server.log.slice(-2000)}`));
        else succeed(stdout);
      });
    });
    return JSON.parse(output) as Report;
  } finally {
    process.off("SIGINT", abandon).off("SIGTERM", abandon);
    await server.stop();
  }
}

async function main(): Promise<void> {
  if (!existsSync(suites)) return console.log(`No suites at ${suites}: skipped.`);
  const folders = chosenFolders();
  if (folders.length === 0) throw new Error(`no suite in ${suites} begins with ${prefixes.join(" or ")}`);
  const replayed = new Map<string, number>();
  for (const folder of folders) {
    const { passed, failed, files } = await replay(folder);
    console.log(`${folder}: ${passed} of ${passed + failed}`);
    for (const tallies of files) {
      replayed.set(
        `${folder}/${tallies.file}`,
        SCORED_KINDS.reduce((sum, kind) => sum + tallies[kind].passed, 0),
      );
    }
  }
  const recorded = parseCounts(readFileSync(COUNTS_PATH, "utf8"));
  const { fell, rose } = compareCounts(recorded, replayed);
  for (const { file, before, after } of fell) console.log(`FELL ${file}: from ${before} to ${after}`);
  if (flags.update) writeFileSync(COUNTS_PATH, formatCounts(new Map([...recorded, ...replayed])));
  else if (fell.length > 0) process.exitCode = 1;
  else if (rose.length > 0)
    console.log(`${rose.length} files pass more than before. Record that with --update.`);
}

await main();
