import type { SqlError } from "../sql/core/errors.js";
import { BlobStore } from "./blocks/blob-store.js";
import { recover } from "./checkpoint/recover.js";
import { CheckedDisk } from "./disk/checked-disk.js";
import { undecodable } from "./disk/disk-errors.js";
import type { Disk } from "./disk/disk.js";
import { limitsFor, type Limits } from "./limits.js";
import { DiskLog } from "./log/disk-log.js";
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
  readonly limits?: Partial<Limits>;
}

/** Opens the store on a disk, which may be empty. Refuses one that has lost or garbled anything it reads. */
export async function openStore(options: StoreOptions): Promise<Store> {
  const disk = new CheckedDisk(options.disk, (error) => options.onFailure?.(error));
  const counters = { blocksLoaded: 0, inactiveBlocksRead: 0, largeValuesLoaded: 0, folds: 0, checkpoints: 0 };
  const state = new StoreState(
    new BlobStore(disk, { ...limitsFor(options.memoryBytes), ...options.limits }, counters),
  );
  const log = new DiskLog(disk);
  try {
    return new Ressi(state, log, await recover(state, log));
  } catch (error) {
    await disk.close();
    throw undecodable(options.disk.name, "its checkpoint or its log", error);
  }
}
