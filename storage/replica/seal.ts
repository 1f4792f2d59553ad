// Prepares a store that has had a log of its own to follow a shared one.
import { decodeHead, HEAD_KEY } from "../checkpoint/manifest.js";
import { DiskLog } from "../log/disk-log.js";
import { recoverStore, type StoreOptions } from "../open.js";
import { Ressi } from "../ressi.js";

/** Puts all of its log into a checkpoint, and gives the position at which the shared log must go on. */
export async function sealStore(options: StoreOptions): Promise<number> {
  const store = await recoverStore(options, (disk) => new DiskLog(disk), Ressi);
  try {
    await store.checkpoint();
    return decodeHead(store.blobs.disk.get(HEAD_KEY)!).position;
  } finally {
    await store.close();
  }
}
