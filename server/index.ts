// The package's entry point: a whole server inside the calling process.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import "../sql/library.js";
import "../exec/system/index.js";
import { openCluster } from "../cluster/cluster.js";
import type { Engine } from "../exec/engine.js";
import { pool } from "../exec/parallel/pool.js";
import "../exec/parallel/view.js";
import { workspaceIn } from "../exec/spill/workspace.js";
import { loadParser } from "../planner/parser/parse.js";
import { connectionUrl, DataDirectory } from "./data-directory.js";
import { forgetChangedPassword, takeUpDuties } from "./gateway-duties.js";
import type { Log } from "./monitoring/log.js";
import "./monitoring/views.js";
import { Exposure, withPort } from "./network/exposure.js";
import { listen, Listener } from "./network/listener.js";
import { configure, type Configuration, type StartOptions } from "./options.js";
import "./session/activity.js";
import { Instance } from "./session/instance.js";
import "./session/connection-functions.js";
import "./session/transaction-ids.js";
import "./session/views.js";

export { StartError } from "./errors.js";
export type { StartOptions };

export interface Database {
  /** With the password, for `new pg.Client(url)` or psql. */
  readonly url: string;
  readonly port: number;
  /** What it listens on, such as `127.0.0.1:5432`. */
  readonly address: string;
  /** Undefined unless the console was asked for. */
  readonly consoleUrl: string | undefined;
  readonly dataDirectory: string;
  /** Reads the TLS certificate and key again, for new connections. If they are unusable, it logs that and keeps the old. */
  reloadCertificate(): void;
  /** Ends every connection and closes the data. Calling it again is harmless. */
  stop(): Promise<void>;
}

type Cleanup = () => Promise<void>;

/** Runs every step, the latest first, even if one fails. */
async function undo(steps: Cleanup[]): Promise<void> {
  try {
    await steps.pop()?.();
  } finally {
    if (steps.length > 0) await undo(steps);
  }
}

function reloadCertificate({ certificate }: Exposure, log: Log): void {
  if (!certificate) return;
  try {
    certificate.reload();
    log("reloaded the TLS certificate", { valid_until: certificate.current.leaf.validTo }, "info");
  } catch (error) {
    log(`${(error as Error).message}; keeping the certificate in use`, {}, "error");
  }
}

async function open(configuration: Configuration, cleanups: Cleanup[]): Promise<Omit<Database, "stop">> {
  const { data, nodes, memoryBytes, shardBytes, replication, log } = configuration;
  const exposure = await Exposure.check(configuration.exposure);
  const settings = configuration.settings
    .with("ssl", exposure.certificate ? "on" : "off")
    .with("listen_addresses", exposure.address);
  const listener = await Listener.open(exposure, configuration.port);
  cleanups.push(() => listener.close());

  const path = data ?? (await mkdtemp(join(tmpdir(), "spandrel-")));
  if (data === undefined) cleanups.push(() => rm(path, { recursive: true, force: true }));
  const directory = await DataDirectory.open(path);
  cleanups.push(directory.unlock);

  // Replicas already take the cores.
  if (!replication) pool.configure({ memoryBytes, nodeCount: nodes, log });
  const workspace = workspaceIn(directory.temporaryPath, memoryBytes);
  const instanceOf = (engine: Engine): Instance => new Instance(engine, settings, workspace, log);
  const parserIsLoaded = loadParser();
  const cluster = await openCluster({
    dataDirectory: directory.path,
    temporaryPath: directory.temporaryPath,
    nodes,
    memoryBytes,
    shardBytes,
    log,
    replication,
    signal: configuration.signal,
    clientAddress:
      replication?.machine && exposure.addressFromOutside(replication.machine.listen, listener.port),
    async atGateway(gateway) {
      await parserIsLoaded;
      const duties = await takeUpDuties(instanceOf(gateway), directory, configuration);
      log("this node is now the gateway", {}, "info");
      return duties;
    },
  });
  cleanups.push(() => cluster.close());
  await parserIsLoaded;

  const instance = instanceOf(cluster.engine);
  instance.externalDirectory = configuration.externalDirectory;
  instance.onRoleChanged = () => forgetChangedPassword(directory, cluster.engine);
  if (!instance.neighbours) {
    const duties = await takeUpDuties(instance, directory, configuration);
    cleanups.push(() => duties.stop());
  }
  directory.keepAddress(listener.address);

  // From here on sessions use the cluster, so they must end before it closes.
  cleanups.push(cleanups.shift()!);
  listener.serve(instance);
  let consoleUrl: string | undefined;
  if (configuration.consolePort !== undefined) {
    const { WebConsole } = await import("./console/console.js");
    const site = new WebConsole(instance, exposure, listener.port);
    cleanups.push(async () => site.close());
    const port = await listen(site.server, exposure.address, configuration.consolePort, "--console");
    consoleUrl = exposure.urlOf(port);
  }
  return {
    url: connectionUrl(listener.address, directory.readPassword() ?? configuration.password),
    port: listener.port,
    consoleUrl,
    dataDirectory: directory.path,
    address: withPort(exposure.address, listener.port),
    reloadCertificate: () => reloadCertificate(exposure, log),
  };
}

/** Resolves once the server answers queries. Rejects with a `StartError` for what the caller can put right. */
export async function start(options: StartOptions = {}): Promise<Database> {
  const cleanups: Cleanup[] = [];
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= undo(cleanups));
  try {
    return { ...(await open(configure(options), cleanups)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
