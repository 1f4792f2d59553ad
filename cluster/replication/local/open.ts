// A replicated server on one machine. This process is the gateway, and always leads the system group.
//
//     cluster.json               see `identity.ts`
//     replicas/0/                the gateway's replica of the system group
//     nodes/<n>/replicas/<g>/    each node's replicas
import { randomBytes, randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Cluster, ClusterOptions } from "../../cluster.js";
import type { Gateway } from "../../gateway.js";
import { SYSTEM_GROUP } from "../../system/system-log.js";
import { found, grow, nameIsTaken, unreplicatedStores } from "../enrolment.js";
import { readIdentity, type Identity } from "../identity.js";
import { GATEWAY_NODE } from "../layout.js";
import { Member } from "../member.js";
import { unixNetwork } from "../network/networks.js";
import { clusterName, DEFAULT_REPLICAS, openRegistry, type ReplicationOptions } from "../options.js";
import { refusal } from "../refusal.js";
import type { Registry } from "../registry.js";
import { Replication } from "../replication.js";
import { keepRunning } from "./node-process.js";

/** A socket's path may have only about a hundred bytes. */
const MAX_SOCKET_FOLDER_BYTES = 88;
/** Without etcd the gateway's last records cannot be written, and it does without them. */
const CLOSING_MS = 3000;

export const nodeDirectory = (dataDirectory: string, node: number): string =>
  node === GATEWAY_NODE ? dataDirectory : join(dataDirectory, "nodes", String(node));

async function enrol(
  { dataDirectory, nodes: count }: ClusterOptions,
  { replicas }: ReplicationOptions,
  registry: Registry,
  known: Identity | undefined,
): Promise<void> {
  const nodes = Array.from({ length: count + 1 }, (_, node) => node);
  if (known && known.node !== GATEWAY_NODE)
    throw refusal("this data directory is a node's; start it with spandrel node");
  if (unreplicatedStores(dataDirectory).has(count + 1))
    throw refusal(
      `this data directory has more than ${count} nodes; start it once with --nodes ${count} and without --etcd`,
    );
  const founding = {
    node: GATEWAY_NODE,
    nodes,
    replicas: replicas ?? Math.min(DEFAULT_REPLICAS, count),
    heirOf: (group: number) => group,
    directoryOf: (node: number) => nodeDirectory(dataDirectory, node),
  };
  const identity = known?.isEnrolled ? known : await found(dataDirectory, registry, founding);
  if (!identity) throw nameIsTaken(registry);
  await grow(registry, identity, { nodes, replicas });
}

export async function openOnOneMachine(
  options: ClusterOptions,
  replication: ReplicationOptions,
): Promise<Cluster> {
  const { dataDirectory, nodes, shardBytes, temporaryPath, log } = options;
  const identity = readIdentity(dataDirectory);
  const cluster = clusterName(identity, replication, randomBytes(6).toString("hex"));
  const registry = await openRegistry(replication, cluster, log);
  const stopping = new AbortController();
  let sockets = join(dataDirectory, "sockets");
  if (Buffer.byteLength(sockets) > MAX_SOCKET_FOLDER_BYTES)
    sockets = mkdtempSync(join(tmpdir(), "spandrel-"));
  const socketOf = (node: number): string => join(sockets, `node-${node}.sock`);
  const processes: Promise<void>[] = [];
  let member: Member | undefined;
  let gateway: Gateway | undefined;

  async function close(): Promise<void> {
    const timer = setTimeout(() => void member?.close(), CLOSING_MS);
    await gateway?.close();
    clearTimeout(timer);
    stopping.abort();
    await Promise.all([member?.close(), ...processes]);
    registry.close();
    rmSync(sockets, { recursive: true, force: true });
  }

  try {
    await enrol(options, replication, registry, identity);
    mkdirSync(sockets, { recursive: true, mode: 0o700 });
    const memoryBytes = Math.floor(options.memoryBytes / nodes);
    const access = { etcd: replication.etcd, etcdCerts: replication.etcdCerts };
    for (let node = 1; node <= nodes; node++) {
      const directory = nodeDirectory(dataDirectory, node);
      const child = { node, directory, temporaryPath, socket: socketOf(node), memoryBytes, access, cluster };
      processes.push(keepRunning(child, registry, log, stopping.signal));
    }
    const network = unixNetwork(socketOf(GATEWAY_NODE));
    const own = {
      node: GATEWAY_NODE,
      owner: randomUUID(),
      directory: dataDirectory,
      memoryBytes,
      restarts: 0,
    };
    member = await Member.start({ ...own, registry, network, log });
    const replica = member.replicas.get(SYSTEM_GROUP)!;
    const next = (): ReturnType<typeof replica.untilLeading> => replica.untilLeading();
    options.signal?.addEventListener("abort", () => gateway ?? void member!.close());
    gateway = await Replication.openGateway(member, { next, shardBytes, signal: options.signal });
    return { engine: gateway, close };
  } catch (error) {
    await close();
    throw error;
  }
}
