// Opens a data directory as a running cluster, with the real clock, disks, sockets and processes. Without replicas it holds:
//
//     system/      the system group's store
//     groups/<n>/  each group's store
//     sockets/     where node processes listen for each other
import { mkdir, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { ClassicLevel } from "classic-level";
import { Level } from "level";
import type { DataAccess, Engine, Transaction } from "../exec/engine.js";
import type { Task } from "../sql/tasks/task.js";
import type { Disk } from "../storage/disk/disk.js";
import { openLevelDisk } from "../storage/disk/level-disk.js";
import type { ForwardedCall } from "./admin/forwarding.js";
import "./admin/functions.js";
import "./admin/node-views.js";
import "./admin/views.js";
import "./backup/functions.js";
import "./check/functions.js";
import { Gateway } from "./gateway.js";
import { childProcessLauncher } from "./nodes/child-process.js";
import { inProcessLauncher } from "./nodes/in-process.js";
import { readIdentity } from "./replication/identity.js";
import { openOnOneMachine } from "./replication/local/open.js";
import { openOnOwnMachine } from "./replication/machine.js";
import type { ReplicationOptions } from "./replication/options.js";
import { refusal } from "./replication/refusal.js";
import type { AnyStream } from "./roots/held-stream.js";
import { systemRuntime as runtime, type Log } from "./runtime.js";
import "./streams/functions.js";
import { systemStoreOn } from "./system/system-log.js";

/** The stores get this share of the memory. The rest is for running queries. */
const STORAGE_SHARE = 0.5;

export interface ClusterOptions {
  readonly dataDirectory: string;
  readonly temporaryPath: string;
  /** How many node processes to run. With 0 there is one node, in this process. */
  readonly nodes: number;
  /** For all the processes together. */
  readonly memoryBytes: number;
  readonly shardBytes: number;
  readonly log: Log;
  readonly replication?: ReplicationOptions;
  /** Aborting it gives up a start that is waiting for etcd or for other nodes. */
  readonly signal?: AbortSignal;
  /** For a node on a machine of its own: where its clients reach it, and what it does each time that it becomes the gateway. */
  readonly clientAddress?: string;
  readonly atGateway?: (gateway: Gateway) => Promise<GatewayDuties>;
}

/** What a gateway whose roots are elsewhere needs sessions for. */
export interface GatewayDuties {
  dropTemporaryObjectsOf(node: number): Task;
  callFunction(transaction: Transaction, access: DataAccess, call: ForwardedCall): AnyStream;
  stop(): Promise<void>;
}

export interface Cluster {
  readonly engine: Engine;
  /** Stops the nodes. No transaction may be running. */
  close(): Promise<void>;
}

export function openCluster(given: ClusterOptions): Promise<Cluster> {
  const options = { ...given, memoryBytes: given.memoryBytes * STORAGE_SHARE };
  const { replication } = options;
  if (!replication) return openUnreplicated(options);
  const { machine } = replication;
  return machine ? openOnOwnMachine(options, replication, machine) : openOnOneMachine(options, replication);
}

async function openUnreplicated({
  dataDirectory,
  nodes,
  shardBytes,
  log,
  ...options
}: ClusterOptions): Promise<Cluster> {
  if (readIdentity(dataDirectory))
    throw refusal(`the data in ${dataDirectory} is replicated; name its etcd with --etcd`);
  const groupCount = Math.max(nodes, 1);
  const groupsDirectory = resolve(dataDirectory, "groups");
  const socketDirectory = resolve(dataDirectory, "sockets");
  const directoryOf = (node: number): string => join(groupsDirectory, String(node));
  const memoryBytes = Math.floor(options.memoryBytes / groupCount);

  // The gateway opens it before it starts any node, so its lock keeps a second server out.
  const openSystemDisk = (): Promise<Disk> =>
    openLevelDisk(resolve(dataDirectory, "system"), Level as unknown as typeof ClassicLevel);
  for (const directory of [groupsDirectory, socketDirectory])
    await mkdir(directory, { recursive: true, mode: 0o700 });
  const launcher =
    nodes > 0
      ? childProcessLauncher({ socketDirectory, directoryOf, memoryBytes, nodeCount: nodes })
      : inProcessLauncher({ runtime, memoryBytes, openDisk: (node) => openLevelDisk(directoryOf(node)) });
  const openSystemStore = systemStoreOn(openSystemDisk, runtime);
  const gateway = await Gateway.open({ runtime, openSystemStore, launcher, groupCount, shardBytes, log });

  const drained = (await readdir(groupsDirectory)).map(Number).filter((node) => node > groupCount);
  await Promise.all(drained.map((node) => rm(directoryOf(node), { recursive: true })));
  return { engine: gateway, close: () => gateway.close() };
}
