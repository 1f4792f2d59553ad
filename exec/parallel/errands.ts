// Shares an operator's independent parts, such as an aggregate's partitions or a sort's ranges, with the workers.
//
// Invariant: output keeps the order of the parts, whichever thread did each. The main thread takes back a part that
// no worker has begun, so it waits only for work that is under way.
import { performance } from "node:perf_hooks";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { consume, inSlices, type Run } from "../run.js";
import { Loans } from "./loans.js";
import { pool, type Crew, type JobResult, type WorkerThread } from "./pool.js";
import { claim, type ErrandWork, type Looped } from "./protocol.js";

/** A shorter part is not worth its messages. A longer one would hold up the worker, which cannot be interrupted. */
const MIN_ERRAND_MS = 1;
const MAX_ERRAND_MS = 500;
/** One to work on, and one to go on with. */
const ERRANDS_PER_WORKER = 2;
/** The outputs of so many parts may be held, for each thread, while an earlier part is unfinished. */
const PARTS_AHEAD_PER_THREAD = 3;

export interface Part {
  readonly rowCount: number;
  /** Otherwise it is neither copied for a worker nor done ahead of its turn. */
  readonly fitsInMemory: boolean;
  /** Does it on this thread. */
  run(): Stream;
  /** Undefined if there is no room to share it. */
  describe(loans: Loans): Task<ErrandWork | undefined>;
  /** Gives what `run` would have, from a worker's answer. */
  adopt(answer: Uint8Array): Batch[];
}

class Errand {
  /** Set once the part is done. */
  outputs: Batch[] | undefined;
  thread: WorkerThread | undefined;
  result: JobResult | undefined;
  answered: Promise<unknown> = Promise.resolve();
  readonly #claimed = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

  constructor(readonly part: Part) {}

  sendTo(thread: WorkerThread, work: ErrandWork): void {
    this.thread = thread;
    this.answered = new Promise((resolve) => {
      const request = { kind: "errand", claimed: this.#claimed, work } as const;
      thread.send(request, (result) => resolve((this.result = result)));
    });
  }

  /** False if a worker has begun it. */
  takeBack(): boolean {
    return !this.outputs && claim(this.#claimed);
  }

  isDone(): boolean {
    while (!this.outputs && !this.result && this.thread!.poll());
    if (!this.outputs && this.result) {
      if ("error" in this.result) throw this.result.error;
      this.outputs = this.part.adopt((this.result as Looped).packed);
    }
    return this.outputs !== undefined;
  }
}

class Errands {
  /** The parts that have been begun or sent, and whose outputs have not been given. */
  readonly #open: Errand[] = [];
  readonly #loans: Loans;
  #next = 0;
  /** On this thread, by the last part. Zero until then, which makes no part worth sending. */
  #msPerRow = 0;

  constructor(
    readonly run: Run,
    readonly crew: Crew,
    readonly parts: readonly Part[],
  ) {
    this.#loans = new Loans(crew.lender);
  }

  *outputs(): Stream {
    while (this.#open.length > 0 || this.#next < this.parts.length) {
      yield* this.#handOut();
      if (this.#open[0]?.isDone()) yield* inSlices(this.run, this.#open.shift()!.outputs!);
      else if (this.#mayBeginNext()) yield* this.#doHere(this.#beginNext());
      else if (this.#open.length === 0) yield* this.parts[this.#next++].run();
      else {
        const unbegun = this.#open.findLast((errand) => errand.takeBack());
        yield* unbegun ? this.#doHere(unbegun) : wait(this.#open[0].answered);
      }
    }
  }

  close(): void {
    for (const errand of this.#open) errand.takeBack();
    this.#loans.close();
  }

  #mayBeginNext(): boolean {
    const hasRoom = this.#open.length < PARTS_AHEAD_PER_THREAD * (this.crew.threads.length + 1);
    return hasRoom && this.#next < this.parts.length && this.parts[this.#next].fitsInMemory;
  }

  #beginNext(): Errand {
    const errand = new Errand(this.parts[this.#next++]);
    this.#open.push(errand);
    return errand;
  }

  #isFree(thread: WorkerThread): boolean {
    const unfinished = this.#open.filter((errand) => errand.thread === thread && !errand.isDone());
    return unfinished.length < ERRANDS_PER_WORKER && thread.hasRoom();
  }

  /** The last part is left for this thread. */
  *#handOut(): Task {
    while (this.#mayBeginNext() && this.#next < this.parts.length - 1) {
      const part = this.parts[this.#next];
      const expectedMs = part.rowCount * this.#msPerRow;
      if (expectedMs < MIN_ERRAND_MS || expectedMs > MAX_ERRAND_MS) return;
      const thread = this.crew.threads.find((each) => this.#isFree(each));
      const work = thread && (yield* part.describe(this.#loans));
      if (!work) return;
      const errand = this.#beginNext();
      errand.sendTo(thread, work);
      this.#loans.keepUntil(errand.answered);
    }
  }

  *#doHere(errand: Errand): Task {
    const outputs: Batch[] = [];
    const start = performance.now();
    yield* consume(errand.part.run(), (batch) => outputs.push(batch));
    this.#msPerRow = (performance.now() - start) / Math.max(1, errand.part.rowCount);
    errand.outputs = outputs;
  }
}

/** Unless `mayShare`, or while no worker is ready, this thread does them all. */
export function* outputsOfParts(run: Run, parts: readonly Part[], mayShare: boolean): Stream {
  const crew = mayShare && pool.workerCount > 0 ? pool.acquire() : undefined;
  if (!crew) {
    for (const part of parts) yield* part.run();
    return;
  }
  const errands = new Errands(run, crew, parts);
  try {
    yield* errands.outputs();
  } finally {
    errands.close();
    pool.release();
  }
}
