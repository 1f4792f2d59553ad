// Cuts a sequence of spans into blocks. The versions of one key stay in one block.
import type { Task } from "../../sql/tasks/task.js";
import type { Limits } from "../limits.js";
import type { Span } from "../versions/merge.js";
import type { Traits } from "../versions/source.js";
import type { BlobStore, BlockPurpose } from "./blob-store.js";
import type { BlockHandle } from "./block-cache.js";

/** The last block may be this full, so that no block is a sliver. */
const MAX_FILL = 1.25;

/** The share of a block that one of these rows takes. */
export function fillPerRow(traits: Traits, limits: Limits): number {
  return Math.max(1 / limits.blockRows, traits.rowBytes / limits.blockBytes);
}

export class BlockWriter {
  readonly handles: BlockHandle[] = [];
  readonly #blobs: BlobStore;
  readonly #purpose: BlockPurpose;
  #spans: Span[] = [];
  /** The spans before this one have been written. */
  #next = 0;
  #fill = 0;

  constructor(blobs: BlobStore, purpose: BlockPurpose) {
    this.#blobs = blobs;
    this.#purpose = purpose;
  }

  /** Writes the blocks that these spans complete, and keeps the rest. */
  *add(spans: readonly Span[]): Task {
    for (const span of spans) {
      this.#spans.push(span);
      this.#fill += (span.to - span.from) * this.#fillPerRow(span);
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
    this.#fill = 0;
    if (spans.length > 0) yield* this.#write(spans);
    return this.handles;
  }

  /** Takes a block that is already stored as the next one. */
  *adopt(handle: BlockHandle): Task {
    yield* this.finish();
    this.handles.push(handle);
  }

  #fillPerRow(span: Span): number {
    return fillPerRow(span.part.source.traits, this.#blobs.limits);
  }

  *#write(spans: readonly Span[]): Task {
    this.handles.push(this.#blobs.writeBlock(spans, this.#purpose));
    yield* this.#blobs.pace();
  }

  #takeFullBlock(): Span[] {
    const taken: Span[] = [];
    let room = 1;
    let isFull = false;
    while (!isFull && this.#next < this.#spans.length) {
      let span = this.#spans[this.#next];
      const fill = this.#fillPerRow(span);
      const cut = span.from + Math.max(1, Math.round(room / fill));
      if (cut < span.to) {
        this.#spans[this.#next] = span.slice(cut, span.to);
        span = span.slice(span.from, cut);
      } else this.#next++;
      taken.push(span);
      room -= (span.to - span.from) * fill;
      isFull = room < fill * 0.51 && !span.superseded;
    }
    this.#fill -= 1 - room;
    return taken;
  }
}
