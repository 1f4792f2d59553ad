// Replaces a replica's store by a copy of another's.
//
// Invariant: the old store stays until the copy is whole and has been read back.
import { renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { runTaskAsync } from "../../../sql/tasks/scheduler.js";
import type { DiskChange } from "../../../storage/disk/disk.js";
import { syncDirectory } from "../../../storage/disk/files.js";
import { openLevelDisk } from "../../../storage/disk/level-disk.js";
import { writeCopy } from "../../../storage/replica/copy.js";
import { ReplicaStore } from "../../../storage/replica/replica-store.js";
import type { NodeService } from "../node-service.js";
import { isSound } from "../status.js";
import type { ReplicaHost } from "./host.js";
import { ReplicaLog } from "./replica-log.js";

/** After a round this short, the log will still have what follows it. */
const SHORT_ROUND_MS = 2000;
const MAX_ROUNDS = 5;

/** The one that has saved the most. */
export function sourceFor({ registry, node, peers }: ReplicaHost, group: number): number | undefined {
  const savedBy = (other: number): number => registry.liveReplica(group, other)!.saved;
  return registry
    .nodesOf(group)
    .filter(
      (other) => other !== node && peers.isResponsive(other) && isSound(registry.liveReplica(group, other)),
    )
    .sort((left, right) => savedBy(right) - savedBy(left))[0];
}

async function* rounds(
  source: NodeService,
  group: number,
  signal: AbortSignal,
): AsyncIterable<readonly DiskChange[]> {
  for (let round = 1; round <= MAX_ROUNDS; round++) {
    const startedAt = performance.now();
    for (let changes; (changes = await runTaskAsync(source.copy({ group })));) {
      signal.throwIfAborted();
      yield changes;
    }
    if (performance.now() - startedAt < SHORT_ROUND_MS) return;
  }
}

async function verify(directory: string, memoryBytes: number): Promise<void> {
  const log = new ReplicaLog({ capacity: () => Infinity, *share() {} });
  const store = await ReplicaStore.open({ disk: await openLevelDisk(directory), memoryBytes }, log);
  const [damage] = await runTaskAsync(store.verify()).finally(() => store.close());
  if (damage) throw new Error(damage.message);
}

export async function rebuild(
  host: ReplicaHost,
  group: number,
  from: number,
  signal: AbortSignal,
): Promise<void> {
  const directory = host.directoryOf(group);
  const [copy, old] = [`${directory}.copy`, `${directory}.old`];
  const remove = (path: string): void => rmSync(path, { recursive: true, force: true });
  const source = host.peers.connectToNode(from);
  try {
    for (const leftover of [copy, old]) remove(leftover);
    await writeCopy(await openLevelDisk(copy), rounds(source.service, group, signal));
    await verify(copy, host.memoryBytesOf(group));
    renameSync(directory, old);
    renameSync(copy, directory);
    syncDirectory(dirname(directory));
  } finally {
    source.close();
    for (const leftover of [copy, old]) remove(leftover);
  }
}
