// A stream that runs at the gateway for a root, which takes it a part at a time.
import type { Batch } from "../../sql/data/batch.js";
import { approximateBytes, compactBatch } from "../../sql/data/compact.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { StreamPart } from "./protocol.js";

const PART_BYTES = 1 << 20;

/** A stream or a task. */
export type AnyStream<Result = unknown> = Generator<Batch | Wait, Result, void>;

export class HeldStream {
  hasEnded = false;
  /** What it wanted to wait for when there were rows to send first. */
  #waiting: Wait | undefined;

  constructor(private readonly source: AnyStream) {}

  /** All that it gives before it next has to wait, or at least one batch. */
  *pull(): Task<StreamPart> {
    const batches: Batch[] = [];
    this.hasEnded = true;
    for (let bytes = 0; bytes < PART_BYTES;) {
      if (this.#waiting && batches.length > 0) break;
      if (this.#waiting) yield this.#waiting;
      const { done, value } = this.source.next();
      if (done) return { batches, end: { value } };
      this.#waiting = value instanceof Wait ? value : undefined;
      if (value instanceof Wait) continue;
      batches.push(compactBatch(value));
      bytes += approximateBytes(batches.at(-1)!);
    }
    this.hasEnded = false;
    return { batches };
  }

  *close(): Task {
    // Nobody will hear how what it was about to wait for has ended.
    this.#waiting?.promise?.then(undefined, () => undefined);
    for (let step = this.source.return(undefined); !step.done; step = this.source.next())
      if (step.value instanceof Wait) yield step.value;
  }
}
