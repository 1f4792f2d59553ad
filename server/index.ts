// The package's entry point: a whole server inside the calling process.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { makeVerifier, matchesVerifier } from "../exec/access/roles/verifier.js";
import "../sql/library.js";
import "../exec/system/index.js";
import { openCluster, type Cluster } from "../cluster/cluster.js";
import { bootstrapCatalog } from "../exec/ddl/bootstrap.js";
import { pool } from "../exec/parallel/pool.js";
import "../exec/parallel/view.js";
import { workspaceIn } from "../exec/spill/workspace.js";
import { loadParser } from "../planner/parser/parse.js";
import { runTaskAsync } from "../sql/tasks/scheduler.js";
import { connectionUrl, DataDirectory } from "./data-directory.js";
import type { Log } from "./monitoring/log.js";
import "./monitoring/views.js";
import { Exposure, withPort } from "./network/exposure.js";
import { listen, Listener } from "./network/listener.js";
import { configure, type Configuration, type StartOptions } from "./options.js";
import "./session/activity.js";
import { Instance } from "./session/instance.js";
import { resumeSchemaChanges } from "./session/resumed-changes.js";
import { deleteExpiredRows } from "./session/row-deletion.js";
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

/** A password that its user chose in SQL is never written down. */
function forgetChangedPassword(directory: DataDirectory, { catalog }: Cluster): void {
  const kept = directory.readPassword();
  if (kept !== undefined && !matchesVerifier(kept, catalog.find("role", 0, "postgres")?.passwordVerifier))
    directory.forgetPassword();
}

/** The password is settled at the first start. It is on disk before the catalog has it, so a crash cannot lose it. */
async function prepareCatalog(
  directory: DataDirectory,
  cluster: Cluster,
  { password, log }: Configuration,
): Promise<string> {
  if (!cluster.catalog.find("role", 0, "postgres")) {
    const first = directory.keepPassword(password);
    await runTaskAsync(bootstrapCatalog(cluster, makeVerifier(first)));
    return first;
  }
  await runTaskAsync(bootstrapCatalog(cluster, undefined));
  forgetChangedPassword(directory, cluster);
  const kept = directory.readPassword();
  if (kept !== undefined && password !== undefined && password !== kept) {
    log("the password that was given is ignored: this data directory keeps the one from its first start");
  }
  return kept ?? password ?? "";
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
  const { data, nodes, memoryBytes, shardBytes, log } = configuration;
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

  // Node processes already spread the work over the cores.
  if (nodes === 0) pool.configure({ memoryBytes, log });
  const [cluster] = await Promise.all([
    openCluster({ dataDirectory: directory.path, nodes, memoryBytes, shardBytes, log }),
    loadParser(),
  ]);
  cleanups.push(() => cluster.close());
  await runTaskAsync(cluster.setVersionRetention(1000 * settings.milliseconds("spandrel.version_retention")));
  const password = await prepareCatalog(directory, cluster, configuration);
  directory.keepAddress(listener.address);

  const instance = new Instance(cluster, settings, workspaceIn(directory.temporaryPath, memoryBytes), log);
  instance.onRoleChanged = () => forgetChangedPassword(directory, cluster);
  cleanups.push(resumeSchemaChanges(instance), deleteExpiredRows(instance));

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
    url: connectionUrl(listener.address, password),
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
