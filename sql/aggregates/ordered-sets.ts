// Aggregates with WITHIN GROUP: percentiles, mode, and the rank that one more row would have.
import { orderingOf } from "../core/comparison.js";
import { aggregate, type Accumulator, type AggregateFunction, type Ranked } from "../core/function.js";
import type { Field, SqlType } from "../core/type.js";
import type { Row, Value } from "../core/value.js";
import { arrayOf, withElements, type SqlArray } from "../types/array.js";
import { float8 } from "../types/float.js";
import { int8 } from "../types/integer.js";
import { anyarray, anyelement } from "../types/pseudo.js";
import { record } from "../types/record.js";
import { text } from "../types/text.js";
import { outOfRange } from "../types/value-errors.js";
import { collect } from "./collecting.js";

/** Keeps the values that are not NULL, which the executor gives in the order of WITHIN GROUP. */
function overSorted<T extends NonNullable<Value>>(
  result: (values: Ranked<T>, direct: Value) => Value,
): Accumulator {
  return {
    start: (): T[] => [],
    step: (values: T[], value) => collect(values, value as T),
    ofSorted: (values) => values,
    finish: (values: Ranked<T>, direct) => result(values, direct),
  };
}

/** Declares it for one fraction and for an array of them. */
function definePercentile<T extends NonNullable<Value>>(
  name: string,
  type: SqlType,
  arrayType: SqlType,
  pick: (values: Ranked<T>, fraction: number) => T,
): void {
  function percentile(values: Ranked<T>, fraction: Value): Value {
    if (typeof fraction !== "number") return null;
    if (!(fraction >= 0 && fraction <= 1))
      throw outOfRange(`percentile value ${fraction} is not between 0 and 1`);
    return values.length === 0 ? null : pick(values, fraction);
  }
  function percentiles(values: Ranked<T>, direct: Value): Value {
    if (direct === null || values.length === 0) return null;
    const fractions = direct as SqlArray;
    return withElements(
      fractions,
      fractions.elements.map((fraction) => percentile(values, fraction)),
    );
  }
  aggregate({ name, args: [float8, type], returns: type, directArgCount: 1, ...overSorted(percentile) });
  aggregate({
    name,
    args: [arrayOf(float8), type],
    returns: arrayType,
    directArgCount: 1,
    ...overSorted(percentiles),
  });
}

/** Declares percentile_cont for a type whose values have others between them. */
export function defineContinuousPercentile<T extends NonNullable<Value>>(
  type: SqlType<T>,
  interpolate: (low: T, high: T, share: number) => T,
): void {
  definePercentile<T>("percentile_cont", type, arrayOf(type), (values, fraction) => {
    const place = fraction * (values.length - 1);
    const below = Math.floor(place);
    const low = values.at(below)!;
    return place === below ? low : interpolate(low, values.at(below + 1)!, place - below);
  });
}

defineContinuousPercentile(float8, (low, high, share) => low + share * (high - low));
definePercentile("percentile_disc", anyelement, anyarray, (values, fraction) => {
  return values.at(Math.max(Math.ceil(fraction * values.length) - 1, 0))!;
});

/** The run of equal values that is under way, and the first of the longest so far. */
interface Runs {
  current: Value;
  run: number;
  best: Value;
  longestRun: number;
}

aggregate({
  name: "mode",
  args: [anyelement],
  returns: anyelement,
  directArgCount: 0,
  bind({ argTypes }): Accumulator<[NonNullable<Value>], Runs> {
    const ordering = orderingOf(argTypes[0]);
    return {
      start: () => ({ current: null, run: 0, best: null, longestRun: 0 }),
      step(state, value) {
        if (state.current !== null && ordering.compare(state.current, value) === 0) state.run++;
        else [state.current, state.run] = [value, 1];
        if (state.run > state.longestRun) [state.best, state.longestRun] = [state.current, state.run];
        return state;
      },
      finish: (state) => state.best,
    };
  },
});

/** Two letters per sort key: `a` or `d` for its direction, then `f` or `l` for where NULLs go. */
export function encodeSortDirections(keys: readonly { descending: boolean; nullsFirst: boolean }[]): string {
  return keys
    .map(({ descending, nullsFirst }) => (descending ? "d" : "a") + (nullsFirst ? "f" : "l"))
    .join("");
}

function rowComparator(fields: readonly Field[], directions: string): (left: Row, right: Row) => number {
  const orderings = fields.map(({ type }) => orderingOf(type));
  return (left, right) => {
    for (const [index, ordering] of orderings.entries()) {
      const [a, b] = [left[index], right[index]];
      if (a === null && b === null) continue;
      if (a === null || b === null) return (a === null) === (directions[index * 2 + 1] === "f") ? -1 : 1;
      const order = ordering.compare(a, b);
      if (order !== 0) return directions[index * 2] === "d" ? -order : order;
    }
    return 0;
  };
}

/** How the group's rows lie around the hypothetical one. */
interface Placement {
  readonly before: number;
  readonly distinctBefore: number;
  readonly notAfter: number;
  readonly total: number;
}

function hypothetical(
  name: string,
  returns: SqlType,
  result: (placement: Placement) => number,
): AggregateFunction {
  return aggregate({
    schema: "internal",
    name: `hypothetical_${name}`,
    args: [record, text, record],
    returns,
    directArgCount: 2,
    bind: ({ argTypes: [rowType] }): Accumulator => ({
      start: (): Row[] => [],
      step: (rows: Row[], row) => collect(rows, row as Row),
      finish(rows: Row[], direct, directions) {
        const compare = rowComparator(rowType.fields!, directions as string);
        const before = rows.filter((row) => compare(row, direct as Row) < 0).sort(compare);
        return result({
          before: before.length,
          distinctBefore: before.filter((row, at) => at === 0 || compare(before[at - 1], row) !== 0).length,
          notAfter: rows.filter((row) => compare(row, direct as Row) <= 0).length,
          total: rows.length,
        });
      },
    }),
  });
}

/**
 * What `rank(…) WITHIN GROUP (ORDER BY …)` and its kin resolve to, by name. The direct arguments are a ROW of the
 * hypothetical values and `encodeSortDirections`; the one argument is a ROW of the sort keys, of the same type.
 */
export const HYPOTHETICAL_AGGREGATES: ReadonlyMap<string, AggregateFunction> = new Map([
  ["rank", hypothetical("rank", int8, ({ before }) => before + 1)],
  ["dense_rank", hypothetical("dense_rank", int8, ({ distinctBefore }) => distinctBefore + 1)],
  ["percent_rank", hypothetical("percent_rank", float8, ({ before, total }) => before / Math.max(total, 1))],
  ["cume_dist", hypothetical("cume_dist", float8, ({ notAfter, total }) => (notAfter + 1) / (total + 1))],
]);
