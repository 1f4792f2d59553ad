// Makes a new data directory from a folder of backups. No client can connect meanwhile.
//
// Invariant: until it is complete, the directory is marked as unfinished, and no server starts on it.
import { stat } from "node:fs/promises";
import "../../sql/library.js";
import "../../exec/system/index.js";
import type { BackupRecord, Head } from "../../cluster/backup/records.js";
import { Restoration } from "../../cluster/backup/restore.js";
import { openCluster } from "../../cluster/cluster.js";
import type { Gateway } from "../../cluster/gateway.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { unpack } from "../../sql/core/portable.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { DataDirectory } from "../data-directory.js";
import { StartError } from "../errors.js";
import { configure, type StartOptions } from "../options.js";
import { chainTo, damagedBackup, listBackups, readBackup, type BackupFile } from "./archive.js";

export interface RestoreOptions extends Pick<StartOptions, "nodes" | "memory" | "shardSize"> {
  readonly from: string;
  readonly data: string;
  /** As a timestamptz is written. Without it, the time of the newest backup. */
  readonly at?: string;
  /** In bytes of the backups. */
  readonly onProgress: (done: number, total: number) => void;
}

const timestampOf = (text: string): number => Number(timestamptz.parse(text, DEFAULT_ENVIRONMENT));

function covers({ takenAt, since }: BackupFile, moment: number): boolean {
  return timestampOf(since ?? takenAt) <= moment && moment <= timestampOf(takenAt);
}

/** The stretches of time that can be restored. */
function describeCoverage(backups: readonly BackupFile[]): string {
  const ends = backups.filter(({ takenAt }) => !backups.some(({ since }) => since === takenAt));
  const stretches = ends.map((last) => {
    const [first] = chainTo(backups, last);
    return first === last ? last.takenAt : `${first.takenAt} to ${last.takenAt}`;
  });
  return stretches.join(", ");
}

async function chooseChain({ from, at }: RestoreOptions): Promise<{ chain: BackupFile[]; moment: number }> {
  const backups = await listBackups(from);
  if (backups.length === 0) throw new StartError(`there is no backup in ${from}`);
  const moment = timestampOf(at ?? backups.at(-1)!.takenAt);
  const chains = backups.filter((backup) => covers(backup, moment)).map((last) => chainTo(backups, last));
  if (chains.length === 0)
    throw new StartError(`no backup in ${from} covers ${at}; they cover ${describeCoverage(backups)}`);
  const chain = chains.find(([first]) => first.since === undefined);
  if (!chain) throw new StartError(`the backup of ${chains[0][0].since} is needed, and is not in ${from}`);
  return { chain, moment };
}

async function readHead({ path, takenAt, since }: BackupFile): Promise<Head> {
  for await (const { record } of readBackup(path)) {
    const head = unpack<Head>(record);
    const matchesName =
      head.timestamp === timestampOf(takenAt) && head.since === (since && timestampOf(since));
    if (!matchesName) throw damagedBackup(path, "it is not the backup that its name says");
    return head;
  }
  throw damagedBackup(path, "it is cut short");
}

async function applyAll(
  restoration: Restoration,
  chain: readonly BackupFile[],
  options: RestoreOptions,
): Promise<void> {
  let total = 0;
  let done = 0;
  for (const { path } of chain) total += (await stat(path)).size;
  for (const { path } of chain) {
    let last: BackupRecord | undefined;
    for await (const { record, bytes } of readBackup(path)) {
      last = unpack<BackupRecord>(record);
      await runTaskAsync(restoration.apply(last));
      options.onProgress((done += bytes), total);
    }
    if (last?.kind !== "end") throw damagedBackup(path, "it is cut short");
  }
}

/** Gives the moment that the data is as of. */
export async function restore(options: RestoreOptions): Promise<string> {
  const { nodes, memoryBytes, shardBytes, log } = configure(options);
  const { chain, moment } = await chooseChain(options);
  const heads: Head[] = [];
  for (const backup of chain) heads.push(await readHead(backup));
  await DataDirectory.fill(options.data, async ({ path, temporaryPath }) => {
    const cluster = await openCluster({
      dataDirectory: path,
      temporaryPath,
      nodes,
      memoryBytes,
      shardBytes,
      log,
    });
    try {
      const restoration = new Restoration(cluster.engine as Gateway, moment);
      await runTaskAsync(restoration.begin(heads));
      await applyAll(restoration, chain, options);
    } finally {
      await cluster.close();
    }
  });
  return timestamptz.format(moment, DEFAULT_ENVIRONMENT);
}
