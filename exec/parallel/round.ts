// Some consecutive batches of a pass. Every thread, the main one too, takes the next that no other has, so a worker
// that is slow or busy holds up only the one batch that it is on.
import { unpack } from "../../sql/core/portable.js";
import { sliceBatch, type Batch } from "../../sql/data/batch.js";
import { FEW_ROWS, indexesOf } from "../../sql/data/compact.js";
import { holesIn } from "../../sql/data/holes.js";
import { passedRows } from "../sieve/shortcuts.js";
import { copyBytes, type Arena, type Pin } from "./arena.js";
import type { JobResult, WorkerThread } from "./pool.js";
import { ALL_PASSED, HOLED, SELECTED, UNREAD, type LoopOutputs, type Reach } from "./protocol.js";

const MAX_BATCHES = 256;
const MAX_BYTES = 2 ** 23;

export class Round implements Pin {
  lowest = Infinity;
  /** Of the arena, that it uses. */
  bytes = 0;
  readonly inputs: Batch[] = [];
  /** By input: the rows that passed the sieve, or what the sink gave. */
  readonly outputs: (readonly Batch[] | undefined)[] = [];
  /** Settles once no worker will read for it any more. */
  finished: Promise<unknown> = Promise.resolve();
  #failure: { readonly error: unknown } | undefined;
  #wake: (() => void) | undefined;
  /** The inputs that any thread can take, and the others. */
  readonly #offered: number[] = [];
  readonly #kept: number[] = [];
  readonly #description: number[] = [];
  readonly #turn = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  readonly #lists: Int32Array[] = [];
  #listsLength = 0;
  #rows = 0;

  /** `isRead` tells, by position, which columns the workers need. Without `reach` they take no part. */
  constructor(
    readonly arena: Arena,
    readonly reach: Reach | undefined,
    readonly isRead: readonly boolean[],
    readonly maxRows: number,
  ) {
    arena.pins.add(this);
  }

  get isFull(): boolean {
    return this.#rows >= this.maxRows || this.inputs.length >= MAX_BATCHES || this.bytes >= MAX_BYTES;
  }

  add(batch: Batch): void {
    const isOffered = this.reach !== undefined && batch.count > FEW_ROWS && this.#describe(batch);
    (isOffered ? this.#offered : this.#kept).push(this.inputs.length);
    this.inputs.push(batch);
    this.outputs.push(undefined);
    this.#rows += batch.count;
  }

  #describe(batch: Batch): boolean {
    const { columns, count, offset, selection } = batch;
    const description = this.#description;
    const start = description.length;
    const holes = holesIn(batch);
    const list = holes ?? (selection && indexesOf(batch));
    const listEnd = this.#listsLength + (list?.length ?? 0);
    description.push(
      count + (holes?.length ?? 0),
      holes ? HOLED : selection ? SELECTED : offset,
      this.#listsLength,
      listEnd,
    );
    for (let column = 0; column < columns.length; column++) {
      const position = this.isRead[column] ? this.arena.share(columns[column], this) : UNREAD;
      if (position === undefined) {
        description.length = start;
        return false;
      }
      description.push(position);
      if (position !== UNREAD) this.bytes += copyBytes(columns[column]);
    }
    if (list) this.#lists.push(list);
    this.#listsLength = listEnd;
    return true;
  }

  /** Ends the adding. */
  send(pass: number, threads: readonly WorkerThread[]): void {
    const helpers = this.#offered.length > 1 ? threads.filter((thread) => thread.hasRoom()) : [];
    if (helpers.length === 0) return void this.arena.pins.delete(this);
    const request = {
      kind: "round",
      pass,
      reach: this.reach!,
      arenaStart: this.arena.start,
      turn: this.#turn,
      batches: Float64Array.from(this.#description),
      lists: this.#joinedLists(),
    } as const;
    let working = helpers.length;
    this.finished = new Promise<void>((resolve) => {
      for (const thread of helpers) {
        thread.send(request, (result) => {
          this.#receive(result);
          if (--working > 0) return;
          this.arena.pins.delete(this);
          resolve();
        });
      }
    });
  }

  #joinedLists(): Int32Array {
    const joined = new Int32Array(this.#listsLength);
    let at = 0;
    for (const list of this.#lists) {
      joined.set(list, at);
      at += list.length;
    }
    return joined;
  }

  #receive(result: JobResult): void {
    if ("error" in result) this.#failure ??= result;
    else if (result.kind === "sifted") this.#receiveSifted(result.rows);
    else this.#receiveLooped(unpack<LoopOutputs>(Buffer.from(result.packed.buffer)));
    this.#wake?.();
  }

  #receiveLooped({ rows, counts }: LoopOutputs): void {
    let start = 0;
    for (const [number, count] of counts) {
      this.outputs[this.#offered[number]] = count > 0 ? [sliceBatch(rows!, start, count)] : [];
      start += count;
    }
  }

  #receiveSifted(rows: Int32Array): void {
    for (let at = 0; at < rows.length;) {
      const input = this.#offered[rows[at++]];
      const [batch, count] = [this.inputs[input], rows[at++]];
      if (count === ALL_PASSED) this.outputs[input] = [batch];
      else this.outputs[input] = [passedRows(batch, rows.subarray(at, (at += count)), count)];
    }
  }

  /** For the main thread: an input that it is to run, if any is left. */
  take(): number | undefined {
    return this.#kept.shift() ?? this.#offered[Atomics.add(this.#turn, 0, 1)];
  }

  /** Whether every input has its outputs. Throws what a worker has thrown. */
  isComplete(): boolean {
    if (this.#failure) throw this.#failure.error;
    return !this.outputs.includes(undefined);
  }

  nextReply(): Promise<void> {
    return new Promise((resolve) => (this.#wake = resolve));
  }

  /** Lets no thread start another batch. */
  abandon(): void {
    Atomics.store(this.#turn, 0, this.#offered.length);
  }
}
