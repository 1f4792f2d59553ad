// Reads all that a store has in LevelDB from the disk, whatever is cached, and lists what is damaged.
import { SqlError, SqlState } from "../sql/core/errors.js";
import { wait, type Task } from "../sql/tasks/task.js";
import { HEAD_KEY, MANIFEST } from "./checkpoint/manifest.js";
import type { CheckedDisk } from "./disk/checked-disk.js";
import { keysUnder } from "./disk/disk.js";
import type { StoreState } from "./state.js";
import type { Damage } from "./store.js";

function damageFrom(error: unknown, disk: CheckedDisk, indexId?: number): Damage {
  if (disk.failure || !(error instanceof SqlError)) throw error;
  return { indexId, message: error.message };
}

async function readManifest(disk: CheckedDisk): Promise<void> {
  disk.get(HEAD_KEY, () => "the head of the manifest");
  for await (const _ of disk.entries(...keysUnder(MANIFEST)));
}

export function* verifyStore({ blobs, indexes }: StoreState): Task<Damage[]> {
  const found: Damage[] = [];
  yield* wait(blobs.disk.written());
  try {
    yield* wait(readManifest(blobs.disk));
  } catch (error) {
    if (error instanceof SqlError && error.code === SqlState.queryCanceled) throw error;
    found.push(damageFrom(error, blobs.disk));
  }
  for (const index of indexes.values()) {
    for (const id of blobs.withLargeValues(index.blobIds())) {
      try {
        blobs.entriesOf(id);
      } catch (error) {
        found.push(damageFrom(error, blobs.disk, index.id));
      }
      yield* blobs.pace();
    }
  }
  return found;
}
