// Opens a data directory as a running cluster, with the real clock, disks, sockets and processes.
//
//     system/      the system group's store
//     groups/<n>/  each group's store
//     sockets/     where node processes listen for each other
import { mkdir, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Level } from "level";
import type { Engine } from "../exec/engine.js";
import { openLevelDisk } from "../storage/disk/level-disk.js";
import "./admin/functions.js";
import "./admin/views.js";
import { Gateway } from "./gateway.js";
import { childProcessLauncher } from "./nodes/child-process.js";
import { inProcessLauncher } from "./nodes/in-process.js";
import { systemRuntime as runtime, type Log } from "./runtime.js";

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

  // First, because its lock is what keeps a second server out.
  const systemDisk = await openLevelDisk(resolve(dataDirectory, "system"), Level);
  for (const directory of [groupsDirectory, socketDirectory])
    await mkdir(directory, { recursive: true, mode: 0o700 });
  const launcher =
    nodes > 0
      ? childProcessLauncher({ socketDirectory, directoryOf, memoryBytes })
      : inProcessLauncher({ runtime, memoryBytes, openDisk: (node) => openLevelDisk(directoryOf(node)) });
  const gateway = await Gateway.open({ runtime, systemDisk, launcher, groupCount, shardBytes, log });

  const drained = (await readdir(groupsDirectory)).map(Number).filter((node) => node > groupCount);
  await Promise.all(drained.map((node) => rm(directoryOf(node), { recursive: true })));
  return gateway;
}
