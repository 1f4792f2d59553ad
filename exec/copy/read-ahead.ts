// Once a COPY has proved long, its input is cut into pieces at line feeds, and worker threads convert a few pieces ahead.
//
// Invariant: a cut is only a guess at the end of a line. A worker's result counts only if the loader's own reader
// is between lines when it reaches that piece, and the worker's was too at the piece's end.
import { pack } from "../../sql/core/portable.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { pool, type JobResult, type WorkerThread } from "../parallel/pool.js";
import { LINE_FEED } from "./line-reader.js";
import type { PieceRecipe } from "./plain-piece.js";
import { GATHER_BYTES } from "./records.js";

/** A shorter input would be over before the threads had started. */
const MIN_SHARED_BYTES = 8 * 2 ** 20;
const PIECES_PER_WORKER = 3;
/** Leaves room for a last line that is cut, in a piece that is still long enough for the reader to read at once. */
const PIECE_BYTES = GATHER_BYTES + 2 ** 16;

export class Piece {
  #thread: WorkerThread | undefined;
  #result: JobResult | undefined;
  #wake: (() => void) | undefined;

  constructor(readonly bytes: Buffer) {}

  sendTo(thread: WorkerThread, recipe: Uint8Array): void {
    this.#thread = thread;
    thread.send({ kind: "piece", recipe, bytes: this.bytes }, (result) => {
      this.#result = result;
      this.#wake?.();
    });
  }

  /** Undefined if no worker has converted it. */
  *converted(): Task<Uint8Array | undefined> {
    if (!this.#thread) return undefined;
    while (!this.#result && this.#thread.poll());
    if (!this.#result) yield* wait(new Promise<void>((resolve) => (this.#wake = resolve)));
    const result = this.#result!;
    return "packed" in result && result.packed.length > 0 ? result.packed : undefined;
  }
}

/** It must be closed. */
export class ReadAhead {
  readonly #pieces: Piece[] = [];
  #chunks: Buffer[] = [];
  #chunkBytes = 0;
  #totalBytes = 0;
  #hasEnded = false;
  #crew: { readonly threads: readonly WorkerThread[]; readonly recipe: Uint8Array } | undefined;

  /** `nextChunk` gives undefined at the end. Without a recipe, no worker is used. */
  constructor(
    readonly nextChunk: () => Task<Buffer | undefined>,
    readonly recipe: (() => PieceRecipe) | undefined,
  ) {}

  *next(): Task<Piece | undefined> {
    if (this.recipe && this.#totalBytes >= MIN_SHARED_BYTES && pool.workerCount > 0 && !this.#crew) {
      const threads = pool.acquire()?.threads;
      if (threads) this.#crew = { threads, recipe: new Uint8Array(pack(this.recipe())) };
    }
    const wanted = this.#crew ? this.#crew.threads.length * PIECES_PER_WORKER : 1;
    while (this.#pieces.length < wanted && !this.#hasEnded) {
      const chunk = yield* this.nextChunk();
      if (chunk) this.#add(chunk);
      else {
        this.#hasEnded = true;
        if (this.#chunkBytes > 0) this.#pieces.push(new Piece(Buffer.concat(this.#chunks)));
      }
    }
    return this.#pieces.shift();
  }

  close(): void {
    if (this.#crew) pool.release();
    this.#crew = undefined;
  }

  #add(chunk: Buffer): void {
    this.#totalBytes += chunk.length;
    if (!this.#crew) return void this.#pieces.push(new Piece(chunk));
    this.#chunks.push(chunk);
    this.#chunkBytes += chunk.length;
    if (this.#chunkBytes < PIECE_BYTES) return;
    const bytes = Buffer.concat(this.#chunks);
    const cut = bytes.lastIndexOf(LINE_FEED) + 1;
    const isCuttable = cut >= GATHER_BYTES;
    const piece = new Piece(isCuttable ? bytes.subarray(0, cut) : bytes);
    this.#chunks = [bytes.subarray(piece.bytes.length)];
    this.#chunkBytes = bytes.length - piece.bytes.length;
    this.#pieces.push(piece);
    // A job cannot be interrupted, so it must be short.
    const thread =
      isCuttable && cut < 4 * PIECE_BYTES ? this.#crew.threads.find((each) => each.hasRoom()) : undefined;
    if (thread) piece.sendTo(thread, this.#crew.recipe);
  }
}
