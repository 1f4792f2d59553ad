// An aggregate over each row's frame. While the frame only grows at its end, rows are added to the state
// so far. Counts and exact sums also take rows away at its start. Otherwise it is computed afresh.
import type { Environment } from "../../sql/core/environment.js";
import type { Accumulator, AggregateFunction } from "../../sql/core/function.js";
import type { Integer, Value } from "../../sql/core/value.js";
import type { Partition } from "./partition.js";

export class FrameAggregate {
  /** How many rows were stepped through since this was last reset. */
  work = 0;
  #state: unknown;
  #result: Value | undefined;
  #start = 0;
  #end = 0;
  /** How many rows the state holds. */
  #rows = 0;

  constructor(
    readonly fn: AggregateFunction,
    readonly accumulator: Accumulator,
    readonly environment: Environment,
    readonly partition: Partition,
  ) {
    this.#state = accumulator.start();
  }

  current(): Value {
    const { frameStart, frameEnd, frame } = this.partition;
    const movedForward =
      frame.exclude === "none" &&
      frameStart >= this.#start &&
      frameStart <= this.#end &&
      frameEnd >= this.#end;
    if (!movedForward || !this.#removeUpTo(frameStart)) this.#restartAt(frameStart);
    for (; this.#end < frameEnd; this.#end++) {
      const args = this.#argumentsAt(this.#end);
      this.work++;
      if (!args) continue;
      this.#state = this.accumulator.step.call(this.environment, this.#state, ...args);
      this.#rows++;
      this.#result = undefined;
    }
    if (this.#result === undefined)
      this.#result = this.accumulator.finish.call(this.environment, this.#state);
    return this.#result;
  }

  #restartAt(position: number): void {
    this.#state = this.accumulator.start();
    this.#result = undefined;
    this.#rows = 0;
    this.#start = this.#end = position;
  }

  /** False if the state cannot give those rows back. */
  #removeUpTo(position: number): boolean {
    for (; this.#start < position; this.#start++) {
      const args = this.#argumentsAt(this.#start);
      if (!args) continue;
      const { intrinsic } = this.fn;
      const amount = (intrinsic === "count" ? 1 : args[0]) as Integer;
      if ((intrinsic !== "count" && intrinsic !== "exactSum") || amount === Infinity) return false;
      const remainder = this.accumulator.merge!.call(
        this.environment,
        this.#state,
        amount === 0 ? 0 : -amount,
      );
      this.#state = --this.#rows === 0 ? this.accumulator.start() : remainder;
      this.#result = undefined;
    }
    return true;
  }

  /** Undefined for a row that the aggregate skips. */
  #argumentsAt(position: number): Value[] | undefined {
    const { inputs, offset } = this.partition;
    if (this.partition.isExcluded(position) || (inputs.filter && inputs.filter[offset + position] !== true))
      return undefined;
    const args = inputs.args.map((values) => values[offset + position]);
    return this.fn.strict && args.includes(null) ? undefined : args;
  }
}
