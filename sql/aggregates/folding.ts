import type { Accumulator } from "../core/function.js";

/** An aggregate whose state is its result so far, and NULL before the first value. `combine` must be associative. */
export function folding<T>(combine: (state: T, value: T) => T): Accumulator<[T], T | null, T> {
  return {
    start: () => null,
    step: (state, value) => (state === null ? value : combine(state, value)),
    merge: (state, other) => (state === null || other === null ? (state ?? other) : combine(state, other)),
    finish: (state) => state,
  };
}
