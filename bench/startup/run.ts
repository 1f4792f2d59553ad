// How long an application waits for `start()`, and what the server then holds while it is idle.
import { fileURLToPath } from "node:url";
import { median, printTable } from "../report.js";
import { runProgram } from "../systems/postgres.js";
import type { SystemOptions } from "../systems/system.js";
import type { StartupCost } from "./probe.js";

const PROBE = fileURLToPath(new URL("probe.js", import.meta.url));

export async function runStartup({ nodes, repeats }: SystemOptions & { repeats: number }): Promise<boolean> {
  console.log(`\nstart() on a new folder, median of ${repeats}\n`);
  const costs: StartupCost[] = [];
  for (let run = 0; run < repeats; run++)
    costs.push(
      JSON.parse((await runProgram(process.execPath, [PROBE, String(nodes)])).stdout) as StartupCost,
    );
  printTable([
    ["", "Spandrel"],
    ["From import to first answer, ms", median(costs.map((cost) => cost.firstAnswerMs)).toFixed(0)],
    ["The whole process when idle, MB", median(costs.map((cost) => cost.idleBytes / 2 ** 20)).toFixed(0)],
  ]);
  return true;
}
