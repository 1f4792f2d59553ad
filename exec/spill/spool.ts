// Rows that must be kept: a writing statement's until it ends, a cursor's for scrolling, COPY's for a rerun, an operator's.
//
// Invariant: memory is bounded. Past the budget, batches go to a temporary file.
import { sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { joinBatches } from "../../sql/data/builder.js";
import { approximateBytes, compactBatch } from "../../sql/data/compact.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause } from "../../sql/tasks/task.js";
import { batchFromBytes, bytesOfBatch } from "./batch-bytes.js";
import { TemporaryFile } from "./temporary-file.js";
import type { Workspace } from "./workspace.js";

/** What a batch's objects take, however few rows it has. */
const ENTRY_BYTES = 256;
/** Smaller batches are gathered and written as one, since each entry stays in memory. */
const MAX_SMALL_BYTES = 2048;
const MAX_GATHERED_BYTES = 2 ** 17;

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
  /** What all the rows would take in memory. */
  loadedBytes = 0;
  readonly #file: TemporaryFile;
  readonly #maxMemoryBytes: number;
  #entries: Entry[] = [];
  #memoryBytes = 0;
  /** The first row of the small batches at the end that are waiting to be written. */
  #gatheredFrom: number | undefined;
  #gatheredBytes = 0;
  #lastRead: { readonly entry: Entry; readonly batch: Batch } | undefined;

  constructor(workspace: Workspace, maxMemoryBytes: number) {
    this.#maxMemoryBytes = maxMemoryBytes;
    this.#file = new TemporaryFile(workspace);
  }

  get isMemoryFull(): boolean {
    return this.#memoryBytes >= this.#maxMemoryBytes;
  }

  /** The first row that is still kept. */
  get firstRow(): number {
    return this.#entries[0]?.start ?? this.rowCount;
  }

  append(batch: Batch): void {
    if (batch.count > 0) this.appendCompact(compactBatch(batch));
  }

  /** For a batch that holds only its own rows, and at least one. */
  appendCompact(batch: Batch): void {
    const bytes = approximateBytes(batch) + ENTRY_BYTES;
    const isSmall = bytes < MAX_SMALL_BYTES;
    if (!isSmall || this.#gatheredBytes >= MAX_GATHERED_BYTES) this.#writeGathered();
    const isOver = this.isMemoryFull;
    if (isOver && !isSmall) this.#write(this.rowCount, batch);
    else {
      if (isOver) {
        this.#gatheredFrom ??= this.rowCount;
        this.#gatheredBytes += bytes;
      }
      this.#entries.push({ start: this.rowCount, bytes, content: batch });
      this.#memoryBytes += bytes;
    }
    this.rowCount += batch.count;
    this.loadedBytes += bytes;
  }

  #write(start: number, batch: Batch): void {
    const packed = bytesOfBatch(batch);
    const entry = { start, bytes: packed.length, content: this.#file.append(packed) };
    this.#entries.push(entry);
    if (this.#maxMemoryBytes > 0) this.#lastRead = { entry, batch };
  }

  #writeGathered(): void {
    if (this.#gatheredFrom === undefined) return;
    const entries = this.#entries.splice(this.#find(this.#gatheredFrom));
    const rows = joinBatches(entries.map((entry) => this.#load(entry)));
    this.#release(entries);
    this.#gatheredFrom = undefined;
    this.#gatheredBytes = 0;
    this.#write(entries[0].start, rows);
  }

  #release(entries: readonly Entry[]): void {
    for (const { content, bytes } of entries) if (typeof content !== "number") this.#memoryBytes -= bytes;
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
    if (this.#lastRead?.entry !== entry)
      this.#lastRead = { entry, batch: batchFromBytes(this.#file.read(entry.content, entry.bytes)) };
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
    this.#release(this.#entries.splice(0, this.#find(row)));
  }

  *batches(): Stream {
    for (const entry of this.#entries) {
      yield this.#load(entry);
      if (sliceIsOver()) yield* pause();
    }
  }

  close(): void {
    this.#file.close();
    this.#lastRead = this.#gatheredFrom = undefined;
    this.#entries = [];
    this.#memoryBytes = 0;
  }
}
