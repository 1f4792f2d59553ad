// The thread that runs a fuzzer's cases. It posts each finding, and then that it has finished.
import { parentPort, workerData } from "node:worker_threads";
import { Random } from "../simulation/random.js";
import type { Context } from "./fuzzer.js";
import { FUZZERS } from "./fuzzers.js";
import { Progress } from "./progress.js";

export interface Assignment {
  readonly name: string;
  readonly seed: number;
  readonly seconds: number;
  readonly cases: number;
  readonly config: Context["config"];
  readonly externalDirectory: string;
  readonly memory: SharedArrayBuffer;
}

export interface Finding {
  /** The same for findings that probably have one cause. */
  readonly kind: string;
  readonly input: string;
}

function kindOf(error: unknown): string {
  const { message, stack = "" } = error as Error;
  const place = /^ +at .*\/dist\/(?!conformance)((?!.*node_modules).*?)\)?$/m.exec(stack)?.[1];
  return `${String(message).split("\n")[0].replace(/\d+/g, "N").slice(0, 120)}${place ? ` (${place})` : ""}`;
}

const { name, seed, seconds, cases, config, externalDirectory, memory } = workerData as Assignment;
const progress = new Progress(memory);
const { fuzzer } = await FUZZERS.get(name)!.load();
const nextCase = await fuzzer.prepare({
  random: new Random(seed),
  config,
  externalDirectory,
  trying: (input) => (progress.input = input),
});
const deadline = performance.now() + seconds * 1000;
while (progress.cases < cases && performance.now() < deadline) {
  try {
    progress.count(await nextCase());
  } catch (error) {
    progress.count("failed");
    parentPort!.postMessage({ kind: kindOf(error), input: progress.input } satisfies Finding);
  }
}
parentPort!.postMessage("finished");
