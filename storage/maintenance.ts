// A store's background work: folds and checkpoints, one at a time and in slices. It has no timer, and runs when a change makes work.
import { SqlError, SqlState } from "../sql/core/errors.js";
import { Interrupter, runTaskAsync } from "../sql/tasks/scheduler.js";
import { pause, wait, type Task } from "../sql/tasks/task.js";
import { checkpoint } from "./checkpoint/checkpoint.js";
import type { Head } from "./checkpoint/manifest.js";
import { absorbThinLayers, fold } from "./indexes/fold.js";
import type { Segment } from "./indexes/segment.js";
import type { Log } from "./log/log.js";
import type { StoreState } from "./state.js";

/** Shares of the patches' budget: folding the largest starts at the first, and goes on down to the second. */
const HIGH_WATER = 0.75;
const LOW_WATER = 0.7;
/** Multiples of `Limits.logBytes`: the blobs that make a checkpoint due, and the log at which commits wait for one. */
const MAX_WRITTEN = 8;
const MAX_GARBAGE = 1 / 4;
const MAX_LOG = 4;

class Stopped extends Error {}

export class Maintenance {
  readonly #state: StoreState;
  readonly #log: Log;
  readonly #interrupter = new Interrupter();
  /** Those with a damaged block. Reads report it, and the rest of the store goes on. */
  readonly #unfoldable = new WeakSet<Segment>();
  #head: Head;
  #running: Promise<void> | undefined;
  #isCheckpointWanted = false;
  #isStopped = false;
  /** When a fold is dropped, it and those in the queue. Each counts until it has ended. */
  #overdueFolds = 0;
  #stepWaiters: (() => void)[] = [];

  constructor(state: StoreState, log: Log, head: Head) {
    this.#state = state;
    this.#log = log;
    this.#head = head;
    state.ledger.onFoldWanted = () => this.nudge();
  }

  get isBehind(): boolean {
    const { ledger, logBytes, blobs } = this.#state;
    return (
      this.#running !== undefined &&
      (ledger.patchBytes > blobs.limits.patchBytes || logBytes > blobs.limits.logBytes * MAX_LOG)
    );
  }

  *waitForRoom(): Task {
    while (this.isBehind) yield* this.#nextStep();
  }

  /** A run that lands on a segment undoes its fold. If runs kept coming, layers would pile up and no fold would ever end. */
  *waitForOverdueFolds(): Task {
    while (this.#running && this.#overdueFolds > 0) yield* this.#nextStep();
  }

  #nextStep(): Task {
    return wait(new Promise<void>((resolve) => this.#stepWaiters.push(resolve)));
  }

  /** Starts work if there is any. */
  nudge(): void {
    if (this.#running || this.#isStopped) return;
    if (this.#state.ledger.foldQueue.size > 0 || this.#arePatchesHigh() || this.#isCheckpointDue())
      this.#running = this.#run();
  }

  /** Has a checkpoint taken once the folds that are due have been done. */
  wantCheckpoint(): void {
    this.#isCheckpointWanted = true;
    this.nudge();
  }

  async idle(): Promise<void> {
    while (this.#running) await this.#running;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#interrupter.interrupt(new Stopped());
    await this.idle();
  }

  #arePatchesHigh(): boolean {
    return this.#state.ledger.patchBytes > this.#state.blobs.limits.patchBytes * HIGH_WATER;
  }

  #isCheckpointDue(): boolean {
    const { logBytes, blobs, ledger } = this.#state;
    if (this.#isCheckpointWanted && ledger.foldQueue.size === 0) return true;
    const limit = blobs.limits.logBytes;
    return (
      logBytes >= limit ||
      blobs.writtenBytes >= limit * MAX_WRITTEN ||
      blobs.garbageBytes >= limit * MAX_GARBAGE
    );
  }

  async #run(): Promise<void> {
    try {
      await runTaskAsync(this.#work(), this.#interrupter);
    } catch (error) {
      this.#isStopped = true;
      if (!(error instanceof Stopped)) this.#state.blobs.disk.fail(error);
    }
    this.#running = undefined;
    this.#overdueFolds = 0;
    this.#endStep();
    if (this.#isCheckpointDue()) this.nudge();
  }

  *#work(): Task {
    yield* pause(); // Not in the time of the commit that made the work.
    while (yield* this.#step()) {
      this.#endStep();
      yield* this.#state.blobs.pace();
    }
  }

  /** False if there was nothing to do. */
  *#step(): Task<boolean> {
    const { foldQueue } = this.#state.ledger;
    if (this.#isCheckpointDue()) {
      if (foldQueue.size === 0) this.#isCheckpointWanted = false;
      this.#head = yield* checkpoint(this.#state, this.#log, this.#head);
      return true;
    }
    if (foldQueue.size === 0 && this.#arePatchesHigh()) this.#queueLargestPatches();
    const [segment] = foldQueue;
    if (segment) yield* this.#fold(segment);
    if (this.#overdueFolds > 0) this.#overdueFolds--;
    return segment !== undefined;
  }

  *#fold(segment: Segment): Task {
    const { blobs, ledger } = this.#state;
    const index = this.#state.index(segment.indexId);
    ledger.foldQueue.delete(segment);
    if (this.#unfoldable.has(segment)) return;
    try {
      if (!this.#arePatchesHigh() && absorbThinLayers(blobs, index, segment)) return;
      if (yield* fold(blobs, index, segment)) return;
      if (!segment.isRetired) ledger.considerFolding(segment);
      this.#overdueFolds = ledger.foldQueue.size + 1;
    } catch (error) {
      if (!(error instanceof SqlError && error.code === SqlState.dataCorrupted)) throw error;
      this.#unfoldable.add(segment);
    }
  }

  #queueLargestPatches(): void {
    const { indexes, ledger, blobs } = this.#state;
    const patched = [...indexes.values()].flatMap(({ segments }) =>
      segments.filter((each) => each.patch.count > 0 && !this.#unfoldable.has(each)),
    );
    let excessBytes = ledger.patchBytes - blobs.limits.patchBytes * LOW_WATER;
    for (const segment of patched.sort((a, b) => b.patch.memoryBytes - a.patch.memoryBytes)) {
      if (excessBytes <= 0) break;
      ledger.foldQueue.add(segment);
      excessBytes -= segment.patch.memoryBytes;
    }
  }

  #endStep(): void {
    for (const resolve of this.#stepWaiters.splice(0)) resolve();
  }
}
