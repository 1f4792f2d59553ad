// A Disk that lasts as long as its object, and can be opened again after it was closed.
import type { Disk, DiskChange, DiskEntry, LogDevice, LogEntry } from "./disk.js";

class MemoryLog implements LogDevice {
  readonly contents = new Map<number, Buffer>();

  async *entries(): AsyncIterable<readonly LogEntry[]> {
    yield [...this.contents];
  }

  async append(position: number, records: Buffer): Promise<void> {
    this.contents.set(position, records);
  }

  async trim(position: number): Promise<void> {
    for (const each of this.contents.keys()) if (each <= position) this.contents.delete(each);
  }
}

export class MemoryDisk implements Disk {
  readonly log = new MemoryLog();
  readonly contents = new Map<string, Buffer>();
  witness = 0;

  constructor(readonly name = "memory") {}

  copy(): MemoryDisk {
    const copy = new MemoryDisk(this.name);
    for (const [key, value] of this.contents) copy.contents.set(key, value);
    for (const [position, records] of this.log.contents) copy.log.contents.set(position, records);
    copy.witness = this.witness;
    return copy;
  }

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
