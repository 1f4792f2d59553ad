// An aggregate over each row's frame. While the frame only grows at its end, rows are added to the state so far.
// When its start moves, counts and exact sums take rows away, and other exact aggregates merge the state of the
// frame's older rows with that of its newer ones. Otherwise it is computed afresh, as rounding depends on the order.
import type { Environment } from "../../sql/core/environment.js";
import type { Accumulator, AggregateFunction, CallSite } from "../../sql/core/function.js";
import type { Integer, Value } from "../../sql/core/value.js";
import type { Partition } from "./partition.js";
import { SuffixStates } from "./suffix-states.js";

const STEPS_PER_CALL = 4096;
/** A shorter frame is quicker to compute afresh. */
const MIN_MERGED_ROWS = 8;

export class FrameAggregate {
  readonly #accumulator: Accumulator;
  readonly #subtracts: boolean;
  readonly #merges: boolean;
  /** The current row's arguments. */
  readonly #args: Value[];
  /** Over the rows from `#start`, or from the end of `#older`, up to `#end`. */
  #state: unknown;
  #older: SuffixStates | undefined;
  #result: Value | undefined;
  #start = 0;
  #end = 0;
  /** How many rows the state holds. */
  #rows = 0;
  /** Whether the state is still being brought up to the current row's frame. */
  #isBehind = false;

  constructor(
    readonly fn: AggregateFunction,
    site: CallSite,
    readonly environment: Environment,
    readonly partition: Partition,
  ) {
    const { intrinsic } = fn;
    this.#accumulator = fn.bind(site);
    this.#args = site.argTypes.map(() => null);
    this.#subtracts = intrinsic === "count" || intrinsic === "exactSum";
    const isExact = intrinsic !== undefined || site.argTypes.every((type) => type.representation !== "float");
    this.#merges = isExact && fn.schema === "pg_catalog" && this.#accumulator.merge !== undefined;
  }

  /** Adds the next rows' results until there are `count`, or it has worked long enough. */
  compute(results: Value[], count: number): void {
    const { partition } = this;
    let steps = 0;
    while (results.length < count) {
      if (!this.#isBehind) this.#advance();
      for (; this.#end < partition.frameEnd; this.#end++) {
        if ((this.#isBehind = ++steps > STEPS_PER_CALL)) return;
        if (!this.#readArguments(this.#end)) continue;
        this.#state = this.#step(this.#state);
        this.#rows++;
        this.#result = undefined;
      }
      if (this.#result === undefined) this.#result = this.#finish();
      results.push(this.#result);
    }
  }

  #advance(): void {
    this.partition.advance();
    const { position, frameStart, frameEnd, frame } = this.partition;
    const movedForward =
      position > 0 &&
      frame.exclude === "none" &&
      frameStart >= this.#start &&
      frameStart <= this.#end &&
      frameEnd >= this.#end;
    if (!movedForward) this.#restartAt(frameStart);
    else if (frameStart > this.#start && !this.#moveStart(frameStart)) this.#restartAt(frameStart);
  }

  #step(state: unknown): unknown {
    const args = this.#args;
    return args.length === 1
      ? this.#accumulator.step.call(this.environment, state, args[0])
      : this.#accumulator.step.call(this.environment, state, ...args);
  }

  #merge(state: unknown, other: unknown): unknown {
    return this.#accumulator.merge!.call(this.environment, state, other);
  }

  #finish(): Value {
    const accumulator = this.#accumulator;
    const state = this.#older
      ? this.#merge(this.#merge(accumulator.start(), this.#older.from(this.#start)), this.#state)
      : this.#state;
    return accumulator.finish.call(this.environment, state);
  }

  #restartAt(position: number): void {
    this.#state = this.#accumulator.start();
    this.#older = this.#result = undefined;
    this.#rows = 0;
    this.#start = this.#end = position;
  }

  /** False if the state cannot give up the rows before `position`. */
  #moveStart(position: number): boolean {
    this.#result = undefined;
    if (this.#subtracts) return this.#subtractUpTo(position);
    if (!this.#older || position >= this.#older.end) {
      const end = this.#end;
      if (!this.#merges || end - position < MIN_MERGED_ROWS) return false;
      this.#restartAt(end);
      this.#older = new SuffixStates(position, end, this.#accumulator.start(), (row, later) =>
        this.#readArguments(row) ? this.#merge(this.#step(this.#accumulator.start()), later) : later,
      );
    }
    this.#start = position;
    return true;
  }

  #subtractUpTo(position: number): boolean {
    for (; this.#start < position; this.#start++) {
      if (!this.#readArguments(this.#start)) continue;
      const amount = (this.fn.intrinsic === "count" ? 1 : this.#args[0]) as Integer;
      if (amount === Infinity) return false;
      const remainder = this.#merge(this.#state, amount === 0 ? 0 : -amount);
      this.#state = --this.#rows === 0 ? this.#accumulator.start() : remainder;
    }
    return true;
  }

  /** False for a row that the aggregate skips. */
  #readArguments(position: number): boolean {
    const { partition } = this;
    const { filter } = partition.inputs;
    if (partition.isExcluded(position) || (filter && filter.at(partition.offset + position) !== true))
      return false;
    for (let index = 0; index < this.#args.length; index++) {
      const value = partition.argument(index, position);
      if (value === null && this.fn.strict) return false;
      this.#args[index] = value;
    }
    return true;
  }
}
