// Remembers what a correlated subplan gave for the outer values that it has met, during one pass over its input.
import { effectsOf } from "../../planner/expressions/facts.js";
import type { ColumnId } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import type { Value } from "../../sql/core/value.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Frame } from "../codegen/frame.js";
import type { Operator, Run } from "../run.js";

const MAX_ENTRIES = 8192;
/** After so many misses it gives up, unless a quarter as many lookups were hits. */
const TRIAL_MISSES = 2048;
const MAX_ROWS_PER_ENTRY = 32;
const MAX_TEXT_LENGTH = 256;

class Cache<Result> {
  readonly #results = new Map<unknown, Result>();
  #hits = 0;

  constructor(readonly ids: readonly ColumnId[]) {}

  /** Undefined if the current values are not to be remembered. Values that are equal but print differently must differ. */
  keyFor({ outer }: Run): string | number | undefined {
    if (this.#results.size >= TRIAL_MISSES && this.#hits * 4 < TRIAL_MISSES) return undefined;
    const values = this.ids.map((id) => outer[id]);
    if (!values.every(isSmallPrimitive)) return undefined;
    return values.length === 1 && typeof values[0] === "number" ? values[0] : JSON.stringify(values);
  }

  get(key: unknown): Result | undefined {
    const result = this.#results.get(key);
    if (result !== undefined) this.#hits++;
    return result;
  }

  set(key: unknown, result: Result): void {
    if (key !== undefined && this.#results.size < MAX_ENTRIES) this.#results.set(key, result);
  }
}

function isSmallPrimitive(value: Value): boolean {
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  return typeof value === "string"
    ? value.length <= MAX_TEXT_LENGTH
    : value === null || typeof value === "boolean";
}

function cacheIn<Result>(frame: Frame, ids: readonly ColumnId[]): Cache<Result> {
  return frame.derive(ids, ids, () => new Cache<Result>(ids));
}

/** `ids` are the outer references that vary from row to row. Only small results are kept. */
export function rememberingValues(
  plan: Plan,
  ids: readonly ColumnId[],
  evaluate: (run: Run) => Task<Value>,
): (frame: Frame) => Task<Value> {
  if (effectsOf(plan).volatile) return (frame) => evaluate(frame.run);
  return function* (frame) {
    const cache = cacheIn<Value>(frame, ids);
    const key = cache.keyFor(frame.run);
    const known = cache.get(key);
    if (known !== undefined) return known;
    const value = yield* evaluate(frame.run);
    if (typeof value === "object" ? value === null || "scale" in value : isSmallPrimitive(value))
      cache.set(key, value);
    return value;
  };
}

export function rememberingRows(
  plan: Plan,
  ids: readonly ColumnId[],
  operator: Operator,
): (frame: Frame) => Iterable<Batch | Wait> {
  if (effectsOf(plan).volatile) return (frame) => operator(frame.run);
  return (frame) => {
    const cache = cacheIn<Batch[]>(frame, ids);
    const key = cache.keyFor(frame.run);
    if (key === undefined) return operator(frame.run);
    return cache.get(key) ?? recording(operator(frame.run), (batches) => cache.set(key, batches));
  };
}

function* recording(stream: Stream, keep: (batches: Batch[]) => void): Stream {
  const batches: Batch[] = [];
  let rows = 0;
  for (const item of stream) {
    if (!(item instanceof Wait) && (rows += item.count) <= MAX_ROWS_PER_ENTRY)
      batches.push(compactBatch(item));
    yield item;
  }
  if (rows <= MAX_ROWS_PER_ENTRY) keep(batches);
}
