// Times the everyday operations one at a time, through node-postgres on one connection or through psql.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "../../conformance/harness/server.js";
import { firstDifference } from "../answers.js";
import { geometricMean, messageOf, printComparison, progress } from "../report.js";
import { postgresProgram } from "../systems/postgres.js";
import { onServers } from "../systems/start.js";
import type { System, SystemName, TextRow, SystemOptions } from "../systems/system.js";
import { connectClient } from "../systems/wire.js";
import type { Attempt, Operation } from "./operation.js";
import { OPERATIONS } from "./operations.js";

export interface EverydayOptions extends SystemOptions {
  readonly systems: readonly SystemName[];
  /** Only the operations whose names match. */
  readonly operations: RegExp;
}

interface Case {
  readonly label: string;
  readonly operation: Operation;
  readonly size: number;
}

interface Timing {
  readonly ms: number;
  readonly rows: readonly TextRow[];
}

interface Timings {
  readonly name: SystemName;
  readonly title: string;
  /** Lacks the cases that failed. */
  readonly timings: ReadonlyMap<Case, Timing>;
}

const WARM_UP_MS = 150;
const MEASURE_MS = 250;

/** The mean, so that work which a system puts off until a later attempt is counted. */
async function timeCase(
  { operation, size }: Case,
  connection: Pick<Attempt, "client" | "url">,
): Promise<Timing> {
  let attempts = 0;
  const attempt = () => operation.run({ ...connection, size, key: ((attempts++ * 7919) % 10_000) + 1 });
  async function meanOver(durationMs: number): Promise<number> {
    const [start, before] = [performance.now(), attempts];
    do await attempt();
    while (performance.now() - start < durationMs);
    return (performance.now() - start) / (attempts - before);
  }
  const rows = (await attempt()) ?? [];
  await meanOver(WARM_UP_MS);
  return { ms: await meanOver(MEASURE_MS), rows };
}

async function measure(system: System, cases: readonly Case[]): Promise<Timings> {
  progress(`${system.title}: loading`);
  await system.query(readFileSync(join(PROJECT_ROOT, "bench", "everyday", "schema.sql"), "utf8"));
  if (system.name === "postgres") await system.query("VACUUM ANALYZE");
  const url = system.url!;
  const client = await connectClient(url);
  const timings = new Map<Case, Timing>();
  for (const item of cases) {
    progress(`${system.title}: ${item.label}`);
    try {
      timings.set(item, await timeCase(item, { client, url }));
    } catch (error) {
      progress("");
      console.log(`${system.title} failed "${item.label}": ${messageOf(error)}`);
      await client.query("ROLLBACK");
    }
  }
  return { name: system.name, title: system.title, timings };
}

function canRun({ name, program }: Operation): boolean {
  try {
    if (program) postgresProgram(program);
    return true;
  } catch (error) {
    console.log(`Skipping "${name}": ${messageOf(error)}.`);
    return false;
  }
}

/** Gives whether every operation ran everywhere, with the same answers. */
export async function runEveryday(options: EverydayOptions): Promise<boolean> {
  console.log("\nEveryday operations; mean milliseconds\n");
  const cases = OPERATIONS.filter(
    (operation) => options.operations.test(operation.name) && canRun(operation),
  ).flatMap((operation) =>
    operation.sizes.map((size) => ({ label: `${operation.name} (${size})`, operation, size })),
  );
  const results = await onServers(options, (system) => measure(system, cases));
  if (results.length === 0) return true;
  const finished = cases.filter((item) => results.every(({ timings }) => timings.has(item)));
  printComparison("", results, { better: "lower", digits: 3 }, [
    ...cases.map((item) => [item.label, ({ timings }: Timings) => timings.get(item)?.ms] as const),
    [
      `Geometric mean of ${finished.length}`,
      ({ timings }) => geometricMean(finished.map((item) => timings.get(item)!.ms)),
    ],
  ]);
  const complaints = finished.flatMap((item) => {
    const difference = firstDifference(
      results.at(-1)!.timings.get(item)!.rows,
      results[0].timings.get(item)!.rows,
    );
    return difference ? `${item.label}: ${results[0].title} gave ${difference}.` : [];
  });
  if (results.length > 1) console.log(complaints.join("\n") || "The answers agree.");
  return complaints.length === 0 && finished.length === cases.length;
}
