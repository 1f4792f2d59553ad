// Runs work against one system, and leaves no server behind, even when interrupted.
import { progress } from "../report.js";
import { startDuckDb } from "./duckdb.js";
import { startPostgres } from "./postgres.js";
import { startSpandrel } from "./spandrel.js";
import { NotInstalled, type System, type SystemName, type SystemOptions } from "./system.js";

const STARTERS: Readonly<Record<SystemName, (options: SystemOptions) => Promise<System>>> = {
  spandrel: startSpandrel,
  postgres: startPostgres,
  duckdb: startDuckDb,
};

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
const INTERRUPTED_EXIT_CODE = 130;

export function withSystem<Result>(
  name: SystemName,
  options: SystemOptions,
  work: (system: System) => Promise<Result>,
): Promise<Result | undefined> {
  return whileRunning(name, STARTERS[name](options), work);
}

/** Runs the work against each of the chosen systems that is a server, in turn. */
export async function onServers<Result>(
  options: SystemOptions & { readonly systems: readonly SystemName[] },
  work: (system: System) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const name of options.systems.filter((system) => system !== "duckdb")) {
    const result = await withSystem(name, options, work);
    if (result) results.push(result);
  }
  return results;
}

/** Undefined, after saying why, if the system or a tool that the work needs is not installed. */
export async function whileRunning<Running extends Pick<System, "stop">, Result>(
  name: string,
  starting: Promise<Running>,
  work: (running: Running) => Promise<Result>,
): Promise<Result | undefined> {
  progress(`Starting ${name}`);
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopping ??= starting.then(
      (system) => system.stop(),
      () => {},
    ));
  const interrupt = (): void => void stop().finally(() => process.exit(INTERRUPTED_EXIT_CODE));
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    return await work(await starting);
  } catch (error) {
    if (!(error instanceof NotInstalled)) throw error;
    progress("");
    console.log(`Skipping ${name}: ${error.message}.`);
    return undefined;
  } finally {
    await stop();
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}
