// Syncs a file on whichever thread is quicker. Handing a sync to the thread pool costs two wake-ups, which on a fast
// disk is as much again as the sync, so this thread does it itself while it has had nothing else to do meanwhile.
import { fdatasync, fdatasyncSync } from "node:fs";
import { promisify } from "node:util";
import { slicesRun } from "../../sql/tasks/scheduler.js";

/** No task ran during so many syncs in a row. */
const IDLE_SYNCS = 8;
/** Then so many are made on this thread, before one in the pool finds out whether that still holds. */
const BLOCKING_SYNCS = 32;
/** A slower sync gains too little from blocking to keep a newcomer waiting. */
const MAX_BLOCKING_MS = 1;

const syncInPool = promisify(fdatasync);

export class Syncer {
  #idleSyncs = 0;
  #blockingSyncsLeft = 0;

  async sync(descriptor: number): Promise<void> {
    const start = performance.now();
    const slicesBefore = slicesRun();
    const blocks = this.#blockingSyncsLeft > 0;
    try {
      if (blocks) fdatasyncSync(descriptor);
      else await syncInPool(descriptor);
    } catch (error) {
      // Whatever the cause, what was written may yet be found, so it must not pass for a write that was refused.
      throw new Error(`a sync failed with error number ${(error as NodeJS.ErrnoException).errno}`);
    }
    if (slicesRun() !== slicesBefore || performance.now() - start > MAX_BLOCKING_MS)
      this.#idleSyncs = this.#blockingSyncsLeft = 0;
    else if (blocks) this.#blockingSyncsLeft--;
    else if (++this.#idleSyncs >= IDLE_SYNCS) this.#blockingSyncsLeft = BLOCKING_SYNCS;
  }
}
