import type { Batch } from "../../sql/data/batch.js";
import type { Run } from "../run.js";

/** What generated code keeps from batch to batch, during one pass over its input. */
export class Frame {
  /** Each stage's state, in order, and then the sink's. */
  readonly states: unknown[] = [];
  /** Where in the batch the loop starts, and afterwards where it stopped. */
  position = 0;
  /** What the last call did beyond one step per row. */
  work = 0;
  /** Whether the current batch has been through the pipeline's sieve. */
  isSieved = false;
  sift: ((batch: Batch) => Batch) | undefined;
  /** Set when no more input is wanted. */
  finished = false;
  #kept: Map<unknown, unknown> | undefined;

  constructor(readonly run: Run) {}

  get kept(): Map<unknown, unknown> {
    return (this.#kept ??= new Map());
  }

  /** What `make` gives for `source`. It is made again only when this place in the code meets another source. */
  derive<Source, Result>(place: unknown, source: Source, make: (source: Source) => Result): Result {
    const last = this.kept.get(place) as { source: Source; result: Result } | undefined;
    if (last?.source === source) return last.result;
    const result = make(source);
    this.kept.set(place, { source, result });
    return result;
  }
}
