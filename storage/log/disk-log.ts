// The log on the store's own disk. A sync begins at the end of the turn of the event loop in which someone has asked
// for one, or else when the one under way ends, and takes all the records so far. That is all there is to group commit.
//
// A damaged entry looks like one that a crash has torn, so opening refuses a gap, and a log that ends before the disk's witness.
import type { CheckedDisk } from "../disk/checked-disk.js";
import { Completion } from "../disk/completion.js";
import { diskFailure } from "../disk/disk-errors.js";
import { ByteWriter } from "../format/bytes.js";
import type { Log } from "./log.js";

const DURABLE = Promise.resolve();

export class DiskLog implements Log {
  readonly #disk: CheckedDisk;
  readonly #gathered = new ByteWriter();
  /** The entries that `cut` has ended, which are written before what is being gathered. */
  readonly #ended: Buffer[] = [];
  /** The last position that has been given to the disk. */
  #written = 0;
  /** For the sync that has been asked for, and for the one under way. */
  #queued: Completion | undefined;
  #inFlight: Completion | undefined;
  #writing: Promise<void> | undefined;

  constructor(disk: CheckedDisk) {
    this.#disk = disk;
  }

  get isDurable(): boolean {
    return !this.#hasUnwritten && !this.#inFlight;
  }

  get #hasUnwritten(): boolean {
    return this.#gathered.length > 0 || this.#ended.length > 0;
  }

  async *open(after: number): AsyncIterable<readonly Buffer[]> {
    const { raw } = this.#disk;
    const missing = (): Error => this.#disk.damaged(`log entry ${this.#written + 1} is missing`);
    this.#written = after;
    try {
      for await (const some of raw.log.entries()) {
        const wanted = some.filter(([position]) => position > after);
        for (const [position] of wanted) {
          if (position !== this.#written + 1) throw missing();
          this.#written++;
        }
        yield wanted.map(([, records]) => records);
      }
    } catch (error) {
      throw diskFailure(raw.name, "read the log of", error);
    }
    if (this.#written < raw.witness) throw missing();
  }

  append(record: Buffer): void {
    if (this.#disk.failure) throw this.#disk.failure;

    this.#gathered.rawBytes(record, 0, record.length);
  }

  durable(): Promise<void> {
    if (!this.#hasUnwritten) return this.#inFlight?.done ?? DURABLE;
    if (this.#disk.failure) return Promise.reject(this.#disk.failure);
    if (!this.#queued && !this.#inFlight) setImmediate(() => void (this.#writing = this.#writeAll()));
    return (this.#queued ??= new Completion()).done;
  }

  cut(): number {
    if (this.#gathered.length > 0) this.#ended.push(Buffer.from(this.#gathered.written));
    this.#gathered.clear();
    return this.#written + this.#ended.length;
  }

  trim(position: number): Promise<void> {
    return this.#disk.raw.log.trim(position);
  }

  async close(): Promise<void> {
    while (!this.#disk.failure && !this.isDurable) await this.durable().catch(() => {});
    await this.#writing;
  }

  async #writeAll(): Promise<void> {
    const { raw } = this.#disk;
    try {
      while (this.#queued) {
        if (this.#disk.failure) throw this.#disk.failure;
        const completion = (this.#inFlight = this.#queued);
        const last = this.cut();
        this.#queued = undefined;
        while (this.#written < last) await raw.log.append(++this.#written, this.#ended.shift()!);
        raw.setWitness(last);
        this.#inFlight = undefined;
        completion.resolve();
      }
    } catch (error) {
      const failure = this.#disk.fail(error);
      this.#inFlight?.reject(failure);
      this.#queued?.reject(failure);
    }
  }
}
