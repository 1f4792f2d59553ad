// Runs the simulation for a range of seeds, and prints what failed and what was reached.
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import "../../sql/library.js";
import { Random } from "./random.js";
import { runScenario } from "./scenario.js";
import { World } from "./world.js";

const options = yargs(hideBin(process.argv))
  .scriptName("npm run simulate --")
  .options({
    seeds: { type: "number", default: 1000, describe: "How many seeds to run" },
    first: { type: "number", default: 1, describe: "The first of them" },
    replay: { type: "number", describe: "Run this one seed, and print every message and transaction" },
    digests: { type: "boolean", describe: "Print a digest of each run, which depends on its seed alone" },
  })
  .version(false)
  .strict()
  .parseSync();

let unhandled: unknown;
process.on("unhandledRejection", (reason) => (unhandled ??= reason));

/** Gives what went wrong, if anything did. */
async function runSeed(world: World): Promise<unknown> {
  unhandled = undefined;
  try {
    await runScenario(world);
  } catch (error) {
    return unhandled ?? error;
  }
  // Node reports a rejection that nothing handled only once the event loop turns.
  await new Promise(setImmediate);
  return unhandled;
}

const isReplay = options.replay !== undefined;
const first = options.replay ?? options.first;
const count = isReplay ? 1 : options.seeds;
const totals = new Map<string, number>();
let failures = 0;
for (let seed = first; seed < first + count; seed++) {
  const world = new World(new Random(seed), isReplay ? console.log : undefined);
  const failure = await runSeed(world);
  if (failure) {
    failures++;
    console.log(`seed ${seed} failed:`, isReplay ? failure : (failure as Error).message);
  }
  if (options.digests) console.log(`seed ${seed} digest ${world.digest}`);
  for (const [what, times] of world.counts) totals.set(what, (totals.get(what) ?? 0) + times);
}
for (const what of [...totals.keys()].sort()) console.log(`${String(totals.get(what)).padStart(9)} ${what}`);
console.log(
  `${count - failures} of ${count} seeds passed${failures > 0 && !isReplay ? "; --replay SEED shows one" : ""}`,
);
process.exitCode = failures > 0 ? 1 : 0;
