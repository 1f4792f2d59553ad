// Makes a Disk trustworthy. LevelDB checks no checksums, reorders concurrent writes, and loses writes that follow a failed one.
//
// Invariants: every value ends with the CRC-32 of its key and bytes. Changes reach the disk in the order in which they
// were made, one synced batch at a time, and those made without a pause between them share a batch. After a failure nothing does.
import { crc32 } from "node:zlib";
import { LRUCache } from "lru-cache";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { Completion } from "./completion.js";
import { damaged, diskFailure } from "./disk-errors.js";
import type { Disk, DiskChange, DiskEntry } from "./disk.js";

const CHECKSUM_BYTES = 4;
const MAX_PREFETCHED_BYTES = 16 * 2 ** 20;

export const checksumOf = (key: string, value: Uint8Array): number => crc32(value, crc32(key));

class WriteBatch extends Completion {
  readonly changes: DiskChange[] = [];
  bytes = 0;

  find(key: string): DiskChange | undefined {
    return this.changes.findLast((change) => change[0] === key);
  }
}

export class CheckedDisk {
  failure: SqlError | undefined;
  readonly #onFailure: (error: SqlError) => void;
  #queued: WriteBatch | undefined;
  #inFlight: WriteBatch | undefined;
  #isClosed = false;
  /** A scan that ends early leaves some behind. */
  readonly #prefetched = new LRUCache<string, Buffer>({
    maxSize: MAX_PREFETCHED_BYTES,
    sizeCalculation: ({ length }) => length || 1,
  });

  constructor(
    readonly raw: Disk,
    onFailure: (error: SqlError) => void,
    private readonly onDamage?: (error: SqlError) => void,
  ) {
    this.#onFailure = onFailure;
  }

  get backlogBytes(): number {
    return (this.#queued?.bytes ?? 0) + (this.#inFlight?.bytes ?? 0);
  }

  damaged(what: string): SqlError {
    return this.#reported(damaged(this.raw.name, what));
  }

  /** Sees changes that are not yet written. `describe` names the value, should it be damaged. */
  get(key: string, describe?: () => string): Buffer | undefined {
    // A scan may outlive its store, whose successor deletes blobs and uses their ids again.
    if (this.#isClosed) throw this.failure!;
    const change = this.#queued?.find(key) ?? this.#inFlight?.find(key);
    try {
      const stored = change ? change[1] : (this.#takePrefetched(key) ?? this.raw.get(key));
      return stored && this.#verify(key, stored, describe);
    } catch (error) {
      throw this.#reported(diskFailure(this.raw.name, `read ${describe?.() ?? key} from`, error));
    }
  }

  /** For keys whose values never change: makes the next `get` of each cheap. It never fails, since that `get` will. */
  async prefetch(keys: string[]): Promise<void> {
    if (this.#isClosed || keys.length === 0) return;
    const values = await this.raw.getMany?.(keys).catch(() => undefined);
    values?.forEach((value, position) => value && this.#prefetched.set(keys[position], value));
  }

  #takePrefetched(key: string): Buffer | undefined {
    const value = this.#prefetched.peek(key);
    if (value) this.#prefetched.delete(key);
    return value;
  }

  /** Only what has been written. */
  async *entries(start: string, end: string): AsyncIterable<readonly DiskEntry[]> {
    try {
      for await (const some of this.raw.entries(start, end))
        yield some.map(([key, stored]) => [key, this.#verify(key, stored)]);
    } catch (error) {
      throw this.#reported(diskFailure(this.raw.name, "read", error));
    }
  }

  /** Copies `value`, and returns the copy. */
  put(key: string, value: Buffer): Buffer {
    const stored = Buffer.allocUnsafe(value.length + CHECKSUM_BYTES);
    stored.set(value);
    stored.writeUInt32LE(checksumOf(key, value), value.length);
    const batch = this.#nextBatch();
    batch.changes.push([key, stored]);
    batch.bytes += stored.length;
    return stored;
  }

  delete(key: string): void {
    this.#nextBatch().changes.push([key, undefined]);
  }

  /** Resolves when all changes so far are durable. */
  written(): Promise<void> {
    if (this.failure) return Promise.reject(this.failure);
    return (this.#queued ?? this.#inFlight)?.done ?? Promise.resolve();
  }

  /** Stops all writing, the log's too. Gives the first failure. */
  fail(error: unknown): SqlError {
    if (this.failure) return this.failure;
    this.failure = diskFailure(this.raw.name, "write to", error);
    this.#inFlight?.reject(this.failure);
    this.#queued?.reject(this.failure);
    this.#onFailure(this.failure);
    return this.failure;
  }

  /** Finishes the writes that are under way, and refuses others. */
  async close(): Promise<void> {
    while (!this.failure && (this.#queued || this.#inFlight)) await this.written().catch(() => {});
    this.failure ??= new SqlError(SqlState.adminShutdown, `store "${this.raw.name}" is closed`);
    this.#isClosed = true;
    await this.raw.close();
  }

  #reported(error: SqlError): SqlError {
    if (error.code === SqlState.dataCorrupted) this.onDamage?.(error);
    return error;
  }

  #verify(key: string, stored: Buffer, describe?: () => string): Buffer {
    const value = stored.subarray(0, -CHECKSUM_BYTES);
    if (stored.length < CHECKSUM_BYTES || stored.readUInt32LE(value.length) !== checksumOf(key, value))
      throw this.damaged(`${describe?.() ?? `entry ${key}`} fails its checksum`);
    return value;
  }

  #nextBatch(): WriteBatch {
    if (this.failure) throw this.failure;
    if (this.#queued) return this.#queued;
    this.#queued = new WriteBatch();
    // Not at once, so that all the changes of this turn of the event loop share a sync.
    if (!this.#inFlight) setImmediate(() => void this.#writeAll());
    return this.#queued;
  }

  async #writeAll(): Promise<void> {
    try {
      for (let batch = this.#queued; batch && !this.failure; batch = this.#queued) {
        this.#inFlight = batch;
        this.#queued = undefined;
        await this.raw.write(batch.changes, true);
        this.#inFlight = undefined;
        batch.resolve();
      }
    } catch (error) {
      this.fail(error);
    }
  }
}
