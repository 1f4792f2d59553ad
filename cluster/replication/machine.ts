// A node on a machine of its own. It holds replicas, is the root of its clients' queries, and is the gateway whenever
// it leads the system group.
//
//     cluster.json     see `identity.ts`
//     replicas/<g>/    its replicas
import { randomUUID } from "node:crypto";
import type { Cluster, ClusterOptions } from "../cluster.js";
import { RootEngine } from "../roots/root-engine.js";
import { Roots } from "../roots/roots.js";
import { messageOf, Signal } from "../runtime.js";
import { SYSTEM_GROUP } from "../system/system-log.js";
import { enlist, firstStatus, found, grow } from "./enrolment.js";
import { readIdentity, type Identity } from "./identity.js";
import { GATEWAY_NODE } from "./layout.js";
import { Member } from "./member.js";
import { readCertificates } from "./network/certificates.js";
import { tlsNetwork } from "./network/networks.js";
import {
  clusterName,
  DEFAULT_REPLICAS,
  openRegistry,
  type MachineOptions,
  type ReplicationOptions,
} from "./options.js";
import { refusal } from "./refusal.js";
import type { Registry } from "./registry.js";
import type { OpenReplica } from "./replica/open-replica.js";
import { Replication } from "./replication.js";

const DEFAULT_CLUSTER = "spandrel";
const FIRST_NODE = 1;

async function enrol(
  directory: string,
  { replicas }: ReplicationOptions,
  { listen, replaces }: MachineOptions,
  registry: Registry,
): Promise<Identity> {
  let identity = readIdentity(directory);
  if (identity?.node === GATEWAY_NODE)
    throw refusal("this data directory is a whole server's; start it with spandrel start");
  if (identity ? !identity.isEnrolled : !registry.layout) {
    identity = await found(directory, registry, {
      node: FIRST_NODE,
      nodes: [FIRST_NODE],
      replicas: replicas ?? DEFAULT_REPLICAS,
      heirOf: () => FIRST_NODE,
      directoryOf: () => directory,
      alongside: [firstStatus(registry, FIRST_NODE, listen)],
    });
  }
  identity ??= await enlist(directory, registry, listen, replaces);
  await grow(registry, identity, { replicas });
  return identity;
}

/** Returns when the term has ended. */
async function serveAsGateway(
  member: Member,
  system: OpenReplica,
  options: ClusterOptions,
  { clockBoundMicros }: MachineOptions,
): Promise<void> {
  const { signal } = system;
  const ended = new Signal();
  signal.addEventListener("abort", () => ended.resolve());
  const terms = [system];
  const gateway = await Replication.openGateway(member, {
    next: async () => terms.pop(),
    shardBytes: options.shardBytes,
    signal,
  });
  // What is waiting for a group must not outlast the term.
  void ended.promise.then(() => Promise.all(gateway.groups.map((group) => group.stop())));
  try {
    const duties = await options.atGateway!(gateway);
    const roots = new Roots({
      gateway,
      term: system.leadership!.term,
      clockBoundMicros,
      duties,
      log: member.log,
    });
    member.acceptRoot = (channel, node) => roots.accept(channel, node);
    if (!signal.aborted) await ended.promise;
    member.acceptRoot = undefined;
    await Promise.all([roots.close(), duties.stop()]);
  } finally {
    await gateway.close();
  }
}

export async function openOnOwnMachine(
  options: ClusterOptions,
  replication: ReplicationOptions,
  machine: MachineOptions,
): Promise<Cluster> {
  const { dataDirectory: directory, memoryBytes, clientAddress, log } = options;
  const network = tlsNetwork(machine.listen, readCertificates(machine.certs), log);
  const registry = await openRegistry(
    replication,
    clusterName(readIdentity(directory), replication, DEFAULT_CLUSTER),
    log,
  );
  let member: Member | undefined;
  let engine: RootEngine | undefined;
  let serving: Promise<void> | undefined;
  const closing = new AbortController();

  async function close(): Promise<void> {
    closing.abort();
    engine?.close();
    await member?.close();
    await serving;
    registry.close();
  }

  async function takeTurnsAsGateway(self: Member): Promise<void> {
    while (!closing.signal.aborted) {
      const system = await self.replicas.get(SYSTEM_GROUP)?.untilLeading();
      if (system) {
        await serveAsGateway(self, system, options, machine).catch((error: unknown) => {
          if (!system.signal.aborted)
            log(`node ${self.node} could not serve as the gateway: ${messageOf(error)}`);
        });
        await system.retire();
      }
      await registry.next(registry.signal);
    }
  }

  try {
    // A node whose port is taken must not get into the layout.
    (await network.listen((channel) => channel.close()))();
    const { node } = await enrol(directory, replication, machine, registry);
    const restarts = (registry.statuses.get(node)?.value.restarts ?? -1) + 1;
    const own = { node, owner: randomUUID(), directory, memoryBytes, restarts };
    const { clockBoundMicros } = machine;
    member = await Member.start({
      ...own,
      registry,
      network,
      log,
      machine: { clientAddress: clientAddress!, clockBoundMicros },
    });
    serving = takeTurnsAsGateway(member);
    engine = new RootEngine(member);
    await engine.untilLinked(options.signal);
    return { engine, close };
  } catch (error) {
    await close();
    throw error;
  }
}
