// pgbench's log of each transaction.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { System } from "../systems/system.js";
import { runScript, type Report } from "./driver.js";

export interface LoggedTransaction {
  /** By the clock of `Date.now`. */
  readonly endMs: number;
  readonly latencyMs: number;
}

/** A line is: client, number, latency in microseconds, script, and the end in seconds and microseconds. */
function readLog(path: string): LoggedTransaction[] {
  const lines = readFileSync(path, "latin1").trimEnd().split("\n");
  return lines.map((line) => {
    const [, , latency, , seconds, micros] = line.split(" ").map(Number);
    return { endMs: seconds * 1000 + micros / 1000, latencyMs: latency / 1000 };
  });
}

export async function runLoggedScript(
  system: System,
  args: readonly string[],
): Promise<Report & { readonly log: readonly LoggedTransaction[] }> {
  const directory = mkdtempSync(join(tmpdir(), "spandrel-bench-"));
  try {
    const report = await runScript(system, [...args, "--log", `--log-prefix=${join(directory, "log")}`]);
    return { ...report, log: readdirSync(directory).flatMap((file) => readLog(join(directory, file))) };
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
