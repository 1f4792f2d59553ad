// A log's entries in the files `wal-<number>` of a folder. Each entry is
//
//     checksum (4 bytes, of all that follows) | length of the records (4) | position (a double) | records
//
// A file is filled with zeros and synced before its first entry, so syncing an entry changes nothing in the file
// system's own journal and never waits for it.
//
// Invariant: only zeros follow a file's last entry while it is written, so what a crash has torn cannot come to life later.
import { constants, readdirSync, writeSync } from "node:fs";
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

interface LogFile {
  readonly number: number;
  readonly size: number;
  used: number;
}

interface OpenFile extends LogFile {
  readonly handle: FileHandle;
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
  /** The last one that was there, which is written on. */
  #found: LogFile | undefined;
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
      const number = Number.parseInt(name.slice(PREFIX.length), 16);
      const used = frames.reduce((sum, { length }) => sum + length, 0);
      this.#found = { number, size: Math.max(bytes.length, FIRST_FILE_BYTES), used };
      this.#finished.set(number, frame?.readDoubleLE(POSITION_AT) ?? 0);
      if (frame) last = { path, frame, offset: used - frame.length };
      yield frames.map((each) => [each.readDoubleLE(POSITION_AT), each.subarray(HEADER_BYTES)]);
    }
    if (this.#found) this.#finished.delete(this.#found.number);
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
      : this.#fileWithRoom(position, frame.length).then((next) => this.#write(next, frame));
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
    if (file.used > file.size / 2) this.#spare ??= this.#createFileAfter(file).catch(() => undefined);
    return this.#syncer.sync(file.handle.fd);
  }

  /** An entry that is larger than a whole file makes a new one grow. */
  async #fileWithRoom(position: number, bytes: number): Promise<OpenFile> {
    const previous = (this.#current ??= await this.#open(
      this.#found ?? { number: 1, size: FIRST_FILE_BYTES, used: 0 },
    ));
    if (previous.used + bytes <= previous.size) return previous;
    const next = (await this.#spare) ?? (await this.#createFileAfter(previous));
    this.#spare = undefined;
    this.#current = next;
    this.#finished.set(previous.number, position - 1);
    await previous.handle.close();
    return next;
  }

  async #createFileAfter({ number, size }: LogFile): Promise<OpenFile> {
    try {
      return await this.#open({ number: number + 1, size: Math.min(size * GROWTH, MAX_FILE_BYTES), used: 0 });
    } catch (error) {
      // It may hold the last of the disk's space, without which the store could not be opened again.
      await rm(this.#pathOf(number + 1), { force: true });
      throw error;
    }
  }

  /** Makes the rest of it zeros, durably. */
  async #open(file: LogFile): Promise<OpenFile> {
    const handle = await open(this.#pathOf(file.number), constants.O_RDWR | constants.O_CREAT, 0o600);
    try {
      // The system may cache a file in units as large as the writes that made it, and each sync would go through one.
      const zeros = Buffer.alloc(ZEROS_PER_WRITE);
      for (let at = file.used; at < file.size;)
        at += (await handle.write(zeros, 0, Math.min(zeros.length, file.size - at), at)).bytesWritten;
      await handle.sync();
      await syncAfter(this.#directory, "r");
    } catch (error) {
      await handle.close();
      throw error;
    }
    return { ...file, handle };
  }

  #pathOf(number: number): string {
    return join(this.#directory, PREFIX + numberKey(number));
  }
}
