// Copies a store that is in use, for a replica that has lost its own or fallen too far behind.
//
// A round reads one snapshot of the disk, which is what a crash at that moment would have left. Blobs never change, so
// a later round passes on only the new ones, and brings the copy near the present however long the first took.
import { isBlobKey } from "../blocks/blob-store.js";
import { CheckedDisk } from "../disk/checked-disk.js";
import { keysUnder, type Disk, type DiskChange } from "../disk/disk.js";

export class StoreCopier {
  #copied = new Set<string>();

  constructor(private readonly disk: CheckedDisk) {}

  async *round(): AsyncGenerator<DiskChange[], void> {
    const present = new Set<string>();
    for await (const some of this.disk.entries(...keysUnder(""))) {
      for (const [key] of some) present.add(key);
      yield some.filter(([key]) => !isBlobKey(key) || !this.#copied.has(key));
    }
    yield [...this.#copied].filter((key) => !present.has(key)).map((key) => [key, undefined]);
    this.#copied = present;
  }
}

/** Fills an empty disk with whole rounds of a copy, and closes it. */
export async function writeCopy(empty: Disk, rounds: AsyncIterable<readonly DiskChange[]>): Promise<void> {
  const disk = new CheckedDisk(empty, () => {});
  try {
    for await (const changes of rounds) {
      await disk.written();
      for (const [key, value] of changes) {
        if (value) disk.put(key, value);
        else disk.delete(key);
      }
    }
    await disk.written();
  } finally {
    await disk.close();
  }
}
