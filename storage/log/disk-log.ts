// The log on the store's own disk, an entry under each `l/<position>`. Whatever is appended while a sync
// is under way goes into the next entry, which is all there is to group commit.
//
// LevelDB drops damaged records without a word, so opening refuses a gap, and a log that ends before the disk's witness.
import type { CheckedDisk } from "../disk/checked-disk.js";
import { keysUnder, numberKey } from "../disk/disk.js";
import { ByteWriter } from "../format/bytes.js";
import type { Log } from "./log.js";

const ENTRIES = "l/";
const DELETIONS_PER_BATCH = 1024;

export class DiskLog implements Log {
  trimmedThrough = 0;
  readonly #disk: CheckedDisk;
  readonly #gathered = new ByteWriter();
  #last = 0;
  #durableThrough = 0;
  #durable = Promise.resolve();
  #isScheduled = false;

  constructor(disk: CheckedDisk) {
    this.#disk = disk;
  }

  get isDurable(): boolean {
    return this.#durableThrough === this.#last && this.#gathered.length === 0;
  }

  async *open(position: number, trimmedThrough: number): AsyncIterable<readonly Buffer[]> {
    this.#last = position;
    this.trimmedThrough = trimmedThrough;
    const missing = (): Error => this.#disk.damaged(`log entry ${this.#last + 1} is missing`);
    for await (const some of this.#disk.entries(ENTRIES + numberKey(position + 1), keysUnder(ENTRIES)[1])) {
      for (const [key] of some) {
        if (key !== ENTRIES + numberKey(this.#last + 1)) throw missing();
        this.#last++;
      }
      yield some.map(([, entry]) => entry);
    }
    if (this.#last < this.#disk.raw.witness) throw missing();
    this.#durableThrough = this.#last;
  }

  append(record: Buffer): void {
    if (!this.#isScheduled || this.#disk.failure) this.#schedule();
    this.#gathered.rawBytes(record, 0, record.length);
  }

  durable(): Promise<void> {
    return this.#durable;
  }

  cut(): number {
    if (this.#gathered.length === 0) return this.#last;
    this.#disk.put(ENTRIES + numberKey(++this.#last), this.#gathered.written);
    this.#gathered.clear();
    return this.#last;
  }

  async trim(position: number): Promise<void> {
    while (this.trimmedThrough < position) {
      const stop = Math.min(position, this.trimmedThrough + DELETIONS_PER_BATCH);
      while (this.trimmedThrough < stop) this.#disk.delete(ENTRIES + numberKey(++this.trimmedThrough));
      await this.#disk.written();
    }
  }

  #schedule(): void {
    let position = 0;
    const written = this.#disk.addToNextBatch(() => {
      this.#isScheduled = false;
      position = this.cut();
    });
    this.#isScheduled = true;
    this.#durable = written;
    // Being the first to hear of it, this runs before anyone who waits for `durable`.
    written.then(
      () => this.#markDurable(position),
      () => {},
    );
  }

  #markDurable(position: number): void {
    this.#durableThrough = position;
    try {
      this.#disk.raw.setWitness(position);
    } catch (error) {
      this.#disk.fail(error);
    }
  }
}
