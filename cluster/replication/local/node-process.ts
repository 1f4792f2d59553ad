// Keeps one node process of a replicated server running.
import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Log } from "../../runtime.js";
import type { EtcdAccess } from "../options.js";
import type { Registry } from "../registry.js";

const REPLICA_MAIN = fileURLToPath(new URL("./replica-main.js", import.meta.url));
const EXIT_GRACE_MS = 3000;
/** A node that lasted this long is started again at once. */
const STABLE_MS = 2000;
const RETRY_MS = 500;
const MOURNING_MS = 1000;

export interface NodeProcessOptions {
  readonly node: number;
  readonly directory: string;
  readonly temporaryPath: string;
  readonly socket: string;
  readonly memoryBytes: number;
  readonly access: EtcdAccess;
  readonly cluster: string;
}

async function runOnce(options: object, log: Log, stopping: AbortSignal): Promise<void> {
  const child = fork(REPLICA_MAIN, [JSON.stringify(options)], {
    execArgv: [],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  child.on("message", (message: string) => log(message));
  let timer: NodeJS.Timeout | undefined;
  const stop = (): void => {
    child.send("stop", () => undefined);
    timer = setTimeout(() => child.kill("SIGKILL"), EXIT_GRACE_MS);
  };
  stopping.addEventListener("abort", stop);
  await new Promise((resolve) => child.once("exit", resolve).once("error", resolve));
  stopping.removeEventListener("abort", stop);
  clearTimeout(timer);
}

/** Its process is known to have ended, so nobody need wait for its leases to. */
async function declareDead(registry: Registry, node: number, owner: string | undefined): Promise<void> {
  const signal = AbortSignal.timeout(MOURNING_MS);
  const status = registry.statuses.get(node)?.value;
  if (status) await registry.publish(node, { ...status, state: "down" }, signal);
  const held = [...registry.layout!.groups.keys()].filter(
    (group) => registry.nodesOf(group).includes(node) && registry.headOf(group),
  );
  await Promise.all(
    held.map(async (group) => {
      const head = await registry.logOf(group).readHead(signal);
      if (head.owner === owner && !head.isReleased)
        await registry.logOf(group).release(head, undefined, signal);
    }),
  );
}

/** Resolves when the signal has been aborted and the process has ended. */
export async function keepRunning(
  options: NodeProcessOptions,
  registry: Registry,
  log: Log,
  stopping: AbortSignal,
): Promise<void> {
  const { node } = options;
  await declareDead(registry, node, undefined).catch(() => undefined);
  for (let restarts = 0; !stopping.aborted; restarts++) {
    const owner = randomUUID();
    const startedAt = performance.now();
    await runOnce({ ...options, owner, restarts }, log, stopping);
    await declareDead(registry, node, owner).catch(() => undefined);
    if (stopping.aborted) return;
    log(`node ${node} stopped (its process ended); starting it again`);
    if (performance.now() - startedAt < STABLE_MS) await delay(RETRY_MS);
  }
}
