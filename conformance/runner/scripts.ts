// The project's own SQL scripts, for `npm test` and `npm run conformance` alike.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DatabaseServer } from "../harness/databases.js";
import { runScript } from "../harness/script.js";
import { PROJECT_ROOT } from "../harness/server.js";
import type { Report } from "./report.js";

export const SCRIPTS_FOLDER = join(PROJECT_ROOT, "conformance", "scripts");

/** Paths within the folder, at any depth. */
export function filesIn(folder: string, ending: RegExp): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => ending.test(name))
    .sort();
}

export const scriptNames = (): string[] => filesIn(SCRIPTS_FOLDER, /\.sql$/);

/** The script as it is written, and with the output that the server gives. */
export async function playScript(
  server: DatabaseServer,
  name: string,
): Promise<{ written: string; actual: string }> {
  const written = readFileSync(join(SCRIPTS_FOLDER, name), "utf8");
  return {
    written,
    actual: await server.withDatabase((connect) => runScript(written, server.target, connect)),
  };
}

const CONTEXT_LINES = 4;

function firstDifference(written: string, actual: string): string {
  const [expected, given] = [written, actual].map((text) => text.split("\n"));
  const at = expected.findIndex((line, index) => line !== given[index]);
  const before = expected.slice(Math.max(at - CONTEXT_LINES, 0), at).map((line) => `  ${line}`);
  return [`line ${at + 1}:`, ...before, `- ${expected[at]}`, `+ ${given[at]}`].join("\n");
}

export async function checkScripts(
  server: DatabaseServer,
  names: readonly string[],
  report: Report,
): Promise<void> {
  for (const [index, name] of names.entries()) {
    report.progress(`script ${index + 1} of ${names.length}: ${name}`);
    await report.testCase("scripts", name, async () => {
      const { written, actual } = await playScript(server, name);
      report.count(`scripts: ${dirname(name)}`, actual === written ? "passed" : "failed");
      return actual === written ? [] : [firstDifference(written, actual)];
    });
  }
}
