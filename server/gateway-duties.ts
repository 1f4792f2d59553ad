// What the server does wherever its gateway is: it prepares the catalog, and runs the work that no client asks for.
import type { GatewayDuties } from "../cluster/cluster.js";
import { nodeOfProcess } from "../cluster/roots/protocol.js";
import { makeVerifier, matchesVerifier } from "../exec/access/roles/verifier.js";
import { bootstrapCatalog, dropAbandonedObjects, supplyTemplates } from "../exec/ddl/bootstrap.js";
import type { Engine } from "../exec/engine.js";
import { runTaskAsync } from "../sql/tasks/scheduler.js";
import type { DataDirectory } from "./data-directory.js";
import type { Configuration } from "./options.js";
import type { Instance } from "./session/instance.js";
import { resumeSchemaChanges } from "./session/resumed-changes.js";
import { deleteExpiredRows } from "./session/row-deletion.js";
import { callForRoot } from "./session/stand-in.js";

/** A password that its user chose in SQL is never written down. */
export function forgetChangedPassword(directory: DataDirectory, { catalog }: Engine): void {
  const kept = directory.readPassword();
  if (kept !== undefined && !matchesVerifier(kept, catalog.find("role", 0, "postgres")?.passwordVerifier))
    directory.forgetPassword();
}

/** The password is settled at the first start. It is on disk before the catalog has it, so a crash cannot lose it. */
async function prepareCatalog(
  directory: DataDirectory,
  engine: Engine,
  { password, log }: Configuration,
): Promise<void> {
  if (!engine.catalog.find("role", 0, "postgres"))
    return runTaskAsync(bootstrapCatalog(engine, makeVerifier(directory.keepPassword(password))));
  await runTaskAsync(dropAbandonedObjects(engine, () => true));
  forgetChangedPassword(directory, engine);
  const kept = directory.readPassword();
  if (kept !== undefined && password !== undefined && password !== kept)
    log("the password that was given is ignored: this data directory keeps the one from its first start");
}

/** The instance's engine is the gateway itself. */
export async function takeUpDuties(
  instance: Instance,
  directory: DataDirectory,
  configuration: Configuration,
): Promise<GatewayDuties> {
  const { engine, settings } = instance;
  await runTaskAsync(engine.setVersionRetention(1000 * settings.milliseconds("spandrel.version_retention")));
  await prepareCatalog(directory, engine, configuration);
  await runTaskAsync(supplyTemplates(engine));
  const stops = [resumeSchemaChanges(instance), deleteExpiredRows(instance)];
  return {
    dropTemporaryObjectsOf: (node) =>
      dropAbandonedObjects(engine, (processId) => nodeOfProcess(processId) === node),
    callFunction: (transaction, access, call) => callForRoot(instance, transaction, access, call),
    async stop() {
      await Promise.all(stops.map((stop) => stop()));
    },
  };
}
