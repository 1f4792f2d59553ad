// What replication costs: pgbench on three nodes with one copy of the data, and with three in both arrangements.
import { checkOutcome, initialize, runScript } from "../pgbench/driver.js";
import type { PgbenchOptions } from "../pgbench/rates.js";
import { printTable, progress } from "../report.js";
import { startSpandrel } from "../systems/spandrel.js";
import { whileRunning } from "../systems/start.js";
import type { System } from "../systems/system.js";
import { enterThrough, NODES, startMachines, startReplicated, SYSTEM_GROUP } from "./clusters.js";
import { measureFailover } from "./failover.js";
import { runModel } from "./model.js";

const WARM_UP_SECONDS = 2;

interface Column {
  readonly title: string;
  readonly figures: ReadonlyMap<string, string>;
  readonly isSound: boolean;
}

async function measure(system: System, isReplicated: boolean, options: PgbenchOptions): Promise<Column> {
  const figures = new Map<string, string>();
  const startedAt = performance.now();
  await initialize(system, options.pgbenchScale, NODES);
  figures.set("Load and spread, s", ((performance.now() - startedAt) / 1000).toFixed(1));
  let failures = 0;
  for (const script of ["select-only", "tpcb-like"]) {
    for (const clients of [options.clients, 1]) {
      progress(`${system.title}: ${script}`);
      const args = [`--builtin=${script}`, "--protocol=prepared", `--client=${clients}`];
      await runScript(system, [...args, `--time=${WARM_UP_SECONDS}`]);
      const report = await runScript(system, [...args, `--time=${options.seconds}`]);
      const label = `${script}, ${clients === 1 ? "one client" : `${clients} clients`}, per second`;
      figures.set(label, report.transactionsPerSecond.toFixed(0));
      failures += report.failures;
    }
  }
  const isSound = await checkOutcome(system, failures);
  const pause = isReplicated ? (await measureFailover(system)).toFixed(1) : "-";
  figures.set("Pause at the loss of a leader, s", pause);
  return { title: isReplicated ? system.title : "One copy", figures, isSound };
}

export async function runReplication(options: PgbenchOptions): Promise<boolean> {
  if (!options.systems.includes("spandrel")) return true;
  console.log(
    `\nReplication on ${NODES} nodes, pgbench scale ${options.pgbenchScale}, ${options.seconds} s each\n`,
  );
  const replicated = await whileRunning("replication", startReplicated(), (system) =>
    measure(system, true, options),
  );
  if (!replicated) return true;
  const plain = await whileRunning("spandrel", startSpandrel({ nodes: NODES }), (system) =>
    measure(system, false, options),
  );
  const onMachines = await whileRunning("nodes", startMachines(NODES), async (cluster) => {
    const gateway = await cluster.leaderOf(SYSTEM_GROUP);
    const root = cluster.machines.find((machine) => machine !== gateway)!;
    return measure(await enterThrough(cluster, root), true, options);
  });
  const columns = [plain!, replicated, onMachines!];
  printTable([
    ["pgbench", ...columns.map(({ title }) => title)],
    ...[...replicated.figures.keys()].map((label) => [
      label,
      ...columns.map(({ figures }) => figures.get(label)!),
    ]),
  ]);
  await runModel(options);
  return columns.every(({ isSound }) => isSound);
}
