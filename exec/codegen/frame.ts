import { sliceIsOver } from "../../sql/tasks/scheduler.js";

import type { Run } from "../run.js";
import type { Sieve } from "../sieve/sieve.js";
import { Keeper } from "./keeper.js";

/** What generated code keeps from batch to batch, during one pass over its input. */
export class Frame extends Keeper {
  static #count = 0;
  readonly serial = ++Frame.#count;
  /** Each stage's state, in order, and then the sink's. */
  readonly states: unknown[] = [];
  /** Where in the batch the loop starts, and afterwards where it stopped. */
  position = 0;
  /** What the last call did beyond one step per row. */
  work = 0;
  /** Whether the current batch has been through the pipeline's sieve. */
  isSieved = false;
  sieve: Sieve | undefined;
  /** How often a loop has stopped because its time was up. */
  overrunCount = 0;
  /** Set when no more input is wanted. */
  finished = false;

  constructor(readonly run: Run) {
    super();
  }

  /** For a loop whose rows may each be slow. */
  overruns(): boolean {
    if (!this.run.pauses || !sliceIsOver()) return false;
    this.overrunCount++;
    return true;
  }
}
