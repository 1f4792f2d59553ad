// Rows that must be kept: a writing statement's until it ends, a cursor's for scrolling, COPY's for a rerun, a sort's runs.
//
// Invariant: memory is bounded. Past the budget, batches go to a file that has no name and so never outlives us.
import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { pack, unpack } from "../../sql/core/portable.js";
import { sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { approximateBytes, compactBatch } from "../../sql/data/compact.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause } from "../../sql/tasks/task.js";

interface Entry {
  /** The number of its first row. */
  readonly start: number;
  readonly bytes: number;
  /** The batch itself, or its place in the file. */
  readonly content: Batch | number;
}

export class Spool {
  /** Rows are numbered from 0, forgotten ones included. */
  rowCount = 0;
  readonly #directory: string;
  readonly #maxMemoryBytes: number;
  #entries: Entry[] = [];
  #memoryBytes = 0;
  #file: number | undefined;
  #fileBytes = 0;
  #lastRead: { readonly entry: Entry; readonly batch: Batch } | undefined;

  constructor(directory: string, maxMemoryBytes: number) {
    this.#maxMemoryBytes = maxMemoryBytes;
    this.#directory = directory;
  }

  get isMemoryFull(): boolean {
    return this.#memoryBytes >= this.#maxMemoryBytes;
  }

  /** The first row that is still kept. */
  get firstRow(): number {
    return this.#entries[0]?.start ?? this.rowCount;
  }

  append(batch: Batch): void {
    if (batch.count === 0) return;
    const content = compactBatch(batch);
    if (this.isMemoryFull) this.#spill(content);
    else {
      const bytes = approximateBytes(content);
      this.#entries.push({ start: this.rowCount, bytes, content });
      this.#memoryBytes += bytes;
    }
    this.rowCount += batch.count;
  }

  #spill(batch: Batch): void {
    const bytes = pack(batch);
    try {
      if (this.#file === undefined) {
        const path = join(this.#directory, randomUUID());
        this.#file = openSync(path, "wx+", 0o600);
        unlinkSync(path);
      }
      writeFileSync(this.#file, bytes);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const state = code === "ENOSPC" ? SqlState.diskFull : SqlState.ioError;
      throw new SqlError(state, `could not write to a temporary file in "${this.#directory}": ${message}`);
    }
    this.#entries.push({ start: this.rowCount, bytes: bytes.length, content: this.#fileBytes });
    this.#fileBytes += bytes.length;
  }

  /** The index of the entry that holds `row`. */
  #find(row: number): number {
    let low = 0;
    let high = this.#entries.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.#entries[middle].start <= row) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  #load(entry: Entry): Batch {
    if (typeof entry.content !== "number") return entry.content;
    if (this.#lastRead?.entry !== entry) {
      const bytes = Buffer.allocUnsafeSlow(entry.bytes);
      readSync(this.#file!, bytes, 0, entry.bytes, entry.content);
      this.#lastRead = { entry, batch: unpack<Batch>(bytes) };
    }
    return this.#lastRead.batch;
  }

  /** From 1 to `limit` rows that begin with `row`. */
  rowsFrom(row: number, limit: number): Batch {
    const entry = this.#entries[this.#find(row)];
    const batch = this.#load(entry);
    return sliceBatch(batch, row - entry.start, Math.min(limit, entry.start + batch.count - row));
  }

  /** From 1 to `limit` rows that end with `row`. */
  rowsUpTo(row: number, limit: number): Batch {
    const entry = this.#entries[this.#find(row)];
    const count = Math.min(limit, row - entry.start + 1);
    return sliceBatch(this.#load(entry), row - entry.start + 1 - count, count);
  }

  /** May keep some of the rows before `row`. */
  forgetBefore(row: number): void {
    for (const { content, bytes } of this.#entries.splice(0, this.#find(row))) {
      if (typeof content !== "number") this.#memoryBytes -= bytes;
    }
  }

  *batches(): Stream {
    for (const entry of this.#entries) {
      yield this.#load(entry);
      if (sliceIsOver()) yield* pause();
    }
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = this.#lastRead = undefined;
    this.#entries = [];
    this.#memoryBytes = 0;
  }
}
