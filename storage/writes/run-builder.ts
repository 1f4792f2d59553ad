// Turns the batches that one command appends to an index into runs.
//
// Batches that arrive in key order go straight into blocks. Others are held until there are enough to sort,
// and start a new run unless they all come after the current one.
import type { Key } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { BlobStore } from "../blocks/blob-store.js";
import type { BlockHandle } from "../blocks/block-cache.js";
import { BlockWriter } from "../blocks/block-writer.js";
import { Span, wholePart } from "../versions/merge.js";
import type { BatchSource } from "./batch-source.js";
import { isStrictlyAscending, sortRows } from "./sort.js";

export class RunBuilder {
  /** It holds the blocks of the run in progress. */
  writer: BlockWriter;
  readonly #blobs: BlobStore;
  readonly #addBlocks: (blocks: readonly BlockHandle[]) => void;
  #lastKey: Key | undefined;
  #unsorted: BatchSource[] = [];
  #unsortedBytes = 0;

  constructor(
    blobs: BlobStore,
    readonly command: number,
    addBlocks: (blocks: readonly BlockHandle[]) => void,
  ) {
    this.#blobs = blobs;
    this.#addBlocks = addBlocks;
    this.writer = new BlockWriter(blobs, "run");
  }

  *add(source: BatchSource, sortBytes: number): Task {
    if (this.#unsorted.length === 0 && isStrictlyAscending(source) && this.#continuesRun(source.keyAt(0))) {
      yield* this.#write([new Span(wholePart(source), 0, source.traits.count, false)]);
      return;
    }
    source.packText();
    this.#unsorted.push(source);
    this.#unsortedBytes += source.memoryBytes;
    if (this.#unsortedBytes >= sortBytes) yield* this.#sort();
  }

  *finish(): Task {
    if (this.#unsorted.length > 0) yield* this.#sort();
    yield* this.#endRun();
  }

  #continuesRun(key: Key): boolean {
    return this.#lastKey === undefined || key > this.#lastKey;
  }

  *#sort(): Task {
    const sources = this.#unsorted;
    this.#unsorted = [];
    this.#unsortedBytes = 0;
    yield* sortRows(sources, (spans) => this.#write(spans));
  }

  *#write(spans: readonly Span[]): Task {
    const first = spans[0];
    const last = spans[spans.length - 1];
    if (!this.#continuesRun(first.part.source.keyAt(first.from))) yield* this.#endRun();
    this.#lastKey = last.part.source.keyAt(last.to - 1);
    yield* this.writer.add(spans);
  }

  *#endRun(): Task {
    const blocks = yield* this.writer.finish();
    if (blocks.length > 0) this.#addBlocks(blocks);
    this.writer = new BlockWriter(this.#blobs, "run");
    this.#lastKey = undefined;
  }
}
