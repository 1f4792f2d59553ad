// A Disk that lasts as long as its object, and can be opened again after it was closed.
import type { Disk, DiskChange, DiskEntry } from "./disk.js";

export class MemoryDisk implements Disk {
  readonly contents = new Map<string, Buffer>();
  witness = 0;

  constructor(readonly name = "memory") {}

  get(key: string): Buffer | undefined {
    return this.contents.get(key);
  }

  async *entries(start: string, end: string): AsyncIterable<readonly DiskEntry[]> {
    yield [...this.contents]
      .filter(([key]) => key >= start && key < end)
      .sort(([a], [b]) => (a < b ? -1 : 1));
  }

  async write(changes: readonly DiskChange[], _sync: boolean): Promise<void> {
    for (const [key, value] of changes) {
      if (value) this.contents.set(key, value);
      else this.contents.delete(key);
    }
  }

  setWitness(position: number): void {
    this.witness = position;
  }

  async reclaim(): Promise<void> {}

  async close(): Promise<void> {}
}
