// `npm run fuzz`. Each fuzzer runs on a thread of its own, so that this one can tell when it hangs.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import yargs from "yargs";
import { startServer, type TestServer } from "../harness/server.js";
import { FUZZERS } from "./fuzzers.js";
import { Progress } from "./progress.js";
import type { Assignment, Finding } from "./worker.js";

const HANG_SECONDS = 120;
const HEAP_MB = 1024;
/** Runaway input is stopped by the timeout, so a case that outlasts it has found a loop that does not yield. */
const SERVER_FLAGS = ["--memory", "1GB", "--set", "statement_timeout=2s"];

const options = await yargs(process.argv.slice(2))
  .usage(`npm run fuzz -- [${[...FUZZERS.keys()].join("|")}]... [flags]`)
  .options({
    seconds: { type: "number", default: 10, describe: "How long each fuzzer runs" },
    cases: { type: "number", default: Infinity, describe: "Stop sooner, after so many cases" },
    seed: { type: "number", default: 1, describe: "The same seed gives the same cases" },
  })
  .check(({ _: names }) => names.every((name) => FUZZERS.has(String(name))) || "there is no such fuzzer")
  .strictOptions()
  .parseAsync();

/** Resolves when the fuzzer has finished, crashed or hung. */
async function supervise(
  assignment: Assignment,
  progress: Progress,
  report: (finding: Finding) => void,
): Promise<void> {
  const worker = new Worker(new URL("worker.js", import.meta.url), {
    workerData: assignment,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  const end = (kind?: string): void => {
    if (kind) report({ kind, input: progress.input });
    void worker.terminate();
  };
  let lastCases = -1;
  const watchdog = setInterval(() => {
    if (progress.cases === lastCases) end(`no answer in ${HANG_SECONDS} s`);
    lastCases = progress.cases;
  }, HANG_SECONDS * 1000);
  worker.on("message", (message: Finding | "finished") => (message === "finished" ? end() : report(message)));
  worker.on("error", (error: Error) => end(`crash: ${error.stack}`));
  await new Promise((resolve) => worker.once("exit", resolve));
  clearInterval(watchdog);
}

/** All that a server writes but its warnings: internal errors with their stacks, or the last words of a crash. */
function complaintsOf(server: TestServer | undefined): Set<string> {
  const lines = server?.log.split("\n").filter((line) => line !== "" && !line.startsWith('{"level":"warn"'));
  const stackOf = (line: string): string =>
    (JSON.parse(line) as { stack?: string }).stack?.split("\n").slice(0, 4).join("\n").slice(0, 700) ?? line;
  return new Set(lines?.map((line) => (line.startsWith("{") ? stackOf(line) : line)));
}

/** Gives whether it found nothing. */
async function fuzz(name: string): Promise<boolean> {
  const externalDirectory = mkdtempSync(join(tmpdir(), "spandrel-fuzz-"));
  const flags = [...SERVER_FLAGS, "--external-dir", externalDirectory];
  const server = FUZZERS.get(name)!.needsServer ? await startServer({ flags }) : undefined;
  const progress = new Progress();
  const kinds = new Set<string>();
  const { seed, seconds, cases } = options;
  const config = { ...server?.config, port: server?.port ?? 0 };
  await supervise(
    { name, seed, seconds, cases, config, externalDirectory, memory: progress.memory },
    progress,
    ({ kind, input }) => {
      if (!kinds.has(kind)) console.log(`${name}: ${kind}\n    ${input}`);
      kinds.add(kind);
    },
  );
  await server?.stop();
  rmSync(externalDirectory, { recursive: true });
  const complaints = complaintsOf(server);
  for (const complaint of complaints) console.log(`${name}: the server said: ${complaint}`);
  console.log(
    `${name}: ${progress.cases} cases, ${progress.accepted} accepted, ${kinds.size} kinds of finding`,
  );
  return kinds.size === 0 && complaints.size === 0;
}

for (const name of options._.length > 0 ? options._.map(String) : FUZZERS.keys())
  if (!(await fuzz(name))) process.exitCode = 1;
