import type { SqlError } from "../sql/core/errors.js";
import { BlobStore } from "./blocks/blob-store.js";
import type { Head } from "./checkpoint/manifest.js";
import { recover } from "./checkpoint/recover.js";
import { CheckedDisk } from "./disk/checked-disk.js";
import { undecodable } from "./disk/disk-errors.js";
import type { Disk } from "./disk/disk.js";
import { limitsFor, type Limits } from "./limits.js";
import { DiskLog } from "./log/disk-log.js";
import type { Log } from "./log/log.js";
import { Ressi } from "./ressi.js";
import { StoreState } from "./state.js";
import type { Store } from "./store.js";

export interface StoreOptions {
  /** The store takes it over, and closes it even if opening fails. */
  readonly disk: Disk;
  /** For the cache, patches and sorting together. */
  readonly memoryBytes: number;
  /** Called once, when a write has failed. From then on every change throws, and the store must be closed and opened again. */
  readonly onFailure?: (error: SqlError) => void;
  /** Called whenever a read has met damage, before its reader is told. */
  readonly onDamage?: (error: SqlError) => void;
  readonly limits?: Partial<Limits>;
}

/** Opens the store on a disk, which may be empty. Refuses one that has lost or garbled anything it reads. */
export function openStore(options: StoreOptions): Promise<Store> {
  return recoverStore(options, (disk) => new DiskLog(disk), Ressi);
}

export async function recoverStore<ItsLog extends Log, Opened>(
  options: StoreOptions,
  logOf: (disk: CheckedDisk) => ItsLog,
  Class: new (state: StoreState, log: ItsLog, head: Head) => Opened,
): Promise<Opened> {
  const disk = new CheckedDisk(options.disk, (error) => options.onFailure?.(error), options.onDamage);
  const counters = { blocksLoaded: 0, inactiveBlocksRead: 0, largeValuesLoaded: 0, folds: 0, checkpoints: 0 };
  const state = new StoreState(
    new BlobStore(disk, { ...limitsFor(options.memoryBytes), ...options.limits }, counters),
  );
  const log = logOf(disk);
  try {
    return new Class(state, log, await recover(state, log));
  } catch (error) {
    await disk.close();
    throw undecodable(options.disk.name, "its checkpoint or its log", error);
  }
}
