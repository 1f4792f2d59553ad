// Opens a data directory as a running cluster, with the real clock, disks, sockets and processes.
//
//     system/      the system group's store
//     groups/<n>/  each group's store
//     sockets/     where node processes listen for each other
import { mkdir, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { ClassicLevel } from "classic-level";
import { Level } from "level";
import type { Engine } from "../exec/engine.js";
import type { Disk } from "../storage/disk/disk.js";
import { openLevelDisk } from "../storage/disk/level-disk.js";
import "./admin/functions.js";
import "./admin/views.js";
import "./backup/functions.js";
import "./check/functions.js";
import { Gateway } from "./gateway.js";
import { childProcessLauncher } from "./nodes/child-process.js";
import { inProcessLauncher } from "./nodes/in-process.js";
import { systemRuntime as runtime, type Log } from "./runtime.js";
import "./streams/functions.js";

/** The stores get this share of the memory. The rest is for running queries. */
const STORAGE_SHARE = 0.5;

export interface ClusterOptions {
  readonly dataDirectory: string;
  /** How many node processes to run. With 0 there is one node, in this process. */
  readonly nodes: number;
  /** For all the processes together. */
  readonly memoryBytes: number;
  readonly shardBytes: number;
  readonly log: Log;
}

export interface Cluster extends Engine {
  /** Stops the nodes. No transaction may be running. */
  close(): Promise<void>;
}

export async function openCluster({
  dataDirectory,
  nodes,
  shardBytes,
  log,
  ...options
}: ClusterOptions): Promise<Cluster> {
  const groupCount = Math.max(nodes, 1);
  const groupsDirectory = resolve(dataDirectory, "groups");
  const socketDirectory = resolve(dataDirectory, "sockets");
  const directoryOf = (node: number): string => join(groupsDirectory, String(node));
  const memoryBytes = Math.floor((options.memoryBytes * STORAGE_SHARE) / groupCount);

  // The gateway opens it before it starts any node, so its lock keeps a second server out.
  const openSystemDisk = (): Promise<Disk> =>
    openLevelDisk(resolve(dataDirectory, "system"), Level as unknown as typeof ClassicLevel);
  for (const directory of [groupsDirectory, socketDirectory])
    await mkdir(directory, { recursive: true, mode: 0o700 });
  const launcher =
    nodes > 0
      ? childProcessLauncher({ socketDirectory, directoryOf, memoryBytes })
      : inProcessLauncher({ runtime, memoryBytes, openDisk: (node) => openLevelDisk(directoryOf(node)) });
  const gateway = await Gateway.open({ runtime, openSystemDisk, launcher, groupCount, shardBytes, log });

  const drained = (await readdir(groupsDirectory)).map(Number).filter((node) => node > groupCount);
  await Promise.all(drained.map((node) => rm(directoryOf(node), { recursive: true })));
  return gateway;
}
