// Cuts a sequence of spans into blocks. The versions of one key stay in one block.
import type { Task } from "../../sql/tasks/task.js";
import type { Limits } from "../limits.js";
import type { Span } from "../versions/merge.js";
import type { BlobStore, BlockPurpose } from "./blob-store.js";
import type { BlockHandle } from "./block-cache.js";

/** The last block may be this full, so that no block is a sliver. */
const MAX_FILL = 1.25;

/** This bounds how far a block can overshoot when the rows after it encode worse. */
const MIN_SHRINKAGE = 0.5;

/** The share of a block that some rows take. */
export function fillOf(rows: number, bytes: number, limits: Limits): number {
  return Math.max(rows / limits.blockRows, bytes / limits.blockBytes);
}

/** Rows that come in bulk are mostly scanned, so wide ones get larger blocks, which a fold cuts down if they change. */
const RUN_BYTES_WEIGHT = 1 / 3;

const estimatedBytesOf = ({ part, from, to }: Span): number => (to - from) * part.source.traits.rowBytes;

export class BlockWriter {
  readonly handles: BlockHandle[] = [];
  readonly #blobs: BlobStore;
  readonly #purpose: BlockPurpose;
  #spans: Span[] = [];
  /** The spans before this one have been written. */
  #next = 0;
  /** Of the spans that have not been written. */
  #rows = 0;
  #estimatedBytes = 0;
  /** The last block's size as a share of its estimate. Encodings often do much better than a row's size suggests. */
  #shrinkage = 1;

  constructor(blobs: BlobStore, purpose: BlockPurpose) {
    this.#blobs = blobs;
    this.#purpose = purpose;
  }

  /** Writes the blocks that these spans complete, and keeps the rest. */
  *add(spans: readonly Span[]): Task {
    for (const span of spans) {
      this.#spans.push(span);
      this.#account(span, 1);
    }
    // The caller's spans end with a whole key, so a cut can always be found among them.
    while (this.#fill > MAX_FILL && this.#next < this.#spans.length)
      yield* this.#write(this.#takeFullBlock());
    if (this.#next > 0) this.#spans = this.#spans.slice(this.#next);
    this.#next = 0;
  }

  /** Writes what is left. More may be added afterwards. */
  *finish(): Task<BlockHandle[]> {
    const spans = this.#spans;
    this.#spans = [];
    this.#rows = this.#estimatedBytes = 0;
    if (spans.length > 0) yield* this.#write(spans);
    return this.handles;
  }

  /** Takes a block that is already stored as the next one. */
  *adopt(handle: BlockHandle): Task {
    yield* this.finish();
    this.handles.push(handle);
  }

  get #fill(): number {
    return this.#fillOf(this.#rows, this.#estimatedBytes);
  }

  #fillOf(rows: number, estimatedBytes: number): number {
    const weight = this.#purpose === "run" ? RUN_BYTES_WEIGHT : 1;
    return fillOf(rows, estimatedBytes * this.#shrinkage * weight, this.#blobs.limits);
  }

  #account(span: Span, sign: 1 | -1): void {
    this.#rows += sign * (span.to - span.from);
    this.#estimatedBytes += sign * estimatedBytesOf(span);
  }

  *#write(spans: readonly Span[]): Task {
    const handle = yield* this.#blobs.writeBlock(spans, this.#purpose);
    const { count, rowBytes } = handle.descriptor;
    const estimate = spans.reduce((bytes, span) => bytes + estimatedBytesOf(span), 0);
    this.#shrinkage = Math.max(MIN_SHRINKAGE, Math.min(1, (count * rowBytes) / estimate));
    this.handles.push(handle);
    yield* this.#blobs.pace();
  }

  #takeFullBlock(): Span[] {
    const taken: Span[] = [];
    let room = 1;
    let isFull = false;
    while (!isFull && this.#next < this.#spans.length) {
      let span = this.#spans[this.#next];
      const fill = this.#fillOf(1, span.part.source.traits.rowBytes);
      const cut = span.from + Math.max(1, Math.round(room / fill));
      if (cut < span.to) {
        this.#spans[this.#next] = span.slice(cut, span.to);
        span = span.slice(span.from, cut);
      } else this.#next++;
      taken.push(span);
      this.#account(span, -1);
      room -= (span.to - span.from) * fill;
      isFull = room < fill * 0.51 && !span.superseded;
    }
    return taken;
  }
}
