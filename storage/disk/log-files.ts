// A log's entries in the files `wal-<number>` of a folder. Each entry is
//
//     checksum (4 bytes, of all that follows) | length of the records (4) | position (a double) | records
//
// A file is filled with zeros and synced before its first entry, so syncing an entry changes nothing in the file
// system's own journal and never waits for it.
//
// Invariant: a file is written only by the process that made it, so whatever a crash tore is at the end of one.
import { readdirSync, writeSync } from "node:fs";
import { open, readFile, rm, type FileHandle } from "node:fs/promises";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { numberKey, type LogDevice, type LogEntry } from "./disk.js";
import { Syncer } from "./syncer.js";

const PREFIX = "wal-";
const LENGTH_AT = 4;
const POSITION_AT = 8;
const HEADER_BYTES = 16;
/** Each file is larger than the one before, so that a store that is seldom written stays small. */
const FIRST_FILE_BYTES = 64 * 1024;
const MAX_FILE_BYTES = 4 * 2 ** 20;
const GROWTH = 4;
const ZEROS_PER_WRITE = 64 * 1024;

export const isLogFile = (name: string): boolean => /^wal-[0-9a-f]{12}$/.test(name);

interface OpenFile {
  readonly number: number;
  readonly handle: FileHandle;
  readonly size: number;
  used: number;
}

/** The whole entries that a file begins with, headers included. */
function framesIn(bytes: Buffer): Buffer[] {
  const frames: Buffer[] = [];
  for (let start = 0; start + HEADER_BYTES <= bytes.length;) {
    const frame = bytes.subarray(start, start + HEADER_BYTES + bytes.readUInt32LE(start + LENGTH_AT));
    if (frame.readUInt32LE(0) !== crc32(frame.subarray(LENGTH_AT))) break;
    frames.push(frame);
    start += frame.length;
  }
  return frames;
}

function frameOf(position: number, records: Buffer): Buffer {
  const frame = Buffer.allocUnsafe(HEADER_BYTES + records.length);
  frame.writeUInt32LE(records.length, LENGTH_AT);
  frame.writeDoubleLE(position, POSITION_AT);
  frame.set(records, HEADER_BYTES);
  frame.writeUInt32LE(crc32(frame.subarray(LENGTH_AT)), 0);
  return frame;
}

function writeAll(descriptor: number, bytes: Buffer, offset: number): void {
  for (let done = 0; done < bytes.length;)
    done += writeSync(descriptor, bytes, done, bytes.length - done, offset + done);
}

async function syncAfter(path: string, flags: string, change?: (descriptor: number) => void): Promise<void> {
  const handle = await open(path, flags);
  try {
    change?.(handle.fd);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

export class LogFiles implements LogDevice {
  readonly #directory: string;
  readonly #syncer = new Syncer();
  /** By number, the last position in each file that is no longer written. */
  readonly #finished = new Map<number, number>();
  #lastNumber = 0;
  #current: OpenFile | undefined;
  /** The next file, which is made while there is still room in this one. Undefined inside if that failed. */
  #spare: Promise<OpenFile | undefined> | undefined;

  constructor(directory: string) {
    this.#directory = directory;
  }

  async *entries(): AsyncIterable<readonly LogEntry[]> {
    const names = readdirSync(this.#directory).filter(isLogFile);
    let last: { path: string; frame: Buffer; offset: number } | undefined;
    for (const name of names.sort()) {
      const path = join(this.#directory, name);
      const bytes = await readFile(path);
      const frames = framesIn(bytes);
      const frame = frames.at(-1);
      this.#lastNumber = Number.parseInt(name.slice(PREFIX.length), 16);
      this.#finished.set(this.#lastNumber, frame?.readDoubleLE(POSITION_AT) ?? 0);
      if (frame) last = { path, frame, offset: frame.byteOffset - bytes.byteOffset };
      yield frames.map((each) => [each.readDoubleLE(POSITION_AT), each.subarray(HEADER_BYTES)]);
    }
    if (!last) return;
    // It may be only in the system's cache. After a failed sync it would stay there, unless it is written again.
    const { path, frame, offset } = last;
    await syncAfter(path, "r+", (descriptor) => writeAll(descriptor, frame, offset));
  }

  append(position: number, records: Buffer): Promise<void> {
    const frame = frameOf(position, records);
    const file = this.#current;
    return file && file.used + frame.length <= file.size
      ? this.#write(file, frame)
      : this.#startNextFile(position).then((next) => this.#write(next, frame));
  }

  async trim(position: number): Promise<void> {
    for (const [number, last] of this.#finished) {
      if (last > position) continue;
      this.#finished.delete(number);
      await rm(this.#pathOf(number));
    }
  }

  async close(): Promise<void> {
    await (await this.#spare)?.handle.close();
    await this.#current?.handle.close();
  }

  #write(file: OpenFile, frame: Buffer): Promise<void> {
    writeAll(file.handle.fd, frame, file.used);
    file.used += frame.length;
    if (file.used > file.size / 2) this.#spare ??= this.#createFile().catch(() => undefined);
    return this.#syncer.sync(file.handle.fd);
  }

  async #startNextFile(position: number): Promise<OpenFile> {
    const previous = this.#current;
    const next = (await this.#spare) ?? (await this.#createFile());
    this.#spare = undefined;
    this.#current = next;
    if (previous) {
      this.#finished.set(previous.number, position - 1);
      await previous.handle.close();
    }
    return next;
  }

  async #createFile(): Promise<OpenFile> {
    const number = (this.#current?.number ?? this.#lastNumber) + 1;
    const size = this.#current ? Math.min(this.#current.size * GROWTH, MAX_FILE_BYTES) : FIRST_FILE_BYTES;
    const handle = await open(this.#pathOf(number), "w", 0o600);
    try {
      // The system may cache a file in units as large as the writes that made it, and each sync would go through one.
      const zeros = Buffer.alloc(ZEROS_PER_WRITE);
      for (let filled = 0; filled < size;) filled += (await handle.write(zeros)).bytesWritten;
      await handle.sync();
      await syncAfter(this.#directory, "r");
    } catch (error) {
      await handle.close();
      throw error;
    }
    return { number, handle, size, used: 0 };
  }

  #pathOf(number: number): string {
    return join(this.#directory, PREFIX + numberKey(number));
  }
}
