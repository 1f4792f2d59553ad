// Aggregates that keep every value. They have no `merge`: a partial result would be as large as its rows,
// and running on the root keeps the order that the rows arrive in.
import { checkedElementCount, MAX_ELEMENTS } from "../arrays/value.js";
import { SqlError, SqlState } from "../core/errors.js";
import { aggregate } from "../core/function.js";
import { flattened, pushPiece } from "../core/heap.js";
import type { Value } from "../core/value.js";
import { concatenate } from "../functions/strings/building.js";
import { makeArray, stackArrays, type SqlArray } from "../types/array.js";
import { bytea } from "../types/bytea.js";
import { anyarray, anynonarray } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { checkValueLength } from "../types/value-errors.js";

/** Adds to a list that may be as long as an array. */
export function collect<T>(values: T[], value: T): T[] {
  pushPiece(values, value);
  if (values.length > MAX_ELEMENTS) checkedElementCount([values.length], [1]);
  return values;
}

aggregate({
  name: "string_agg",
  args: [text, text],
  returns: text,
  strict: false,
  start: (): string | null => null,
  step(joined, value, delimiter) {
    if (joined === null || value === null) return joined ?? value;
    return concatenate(joined, flattened((delimiter ?? "") + value));
  },
  finish: (joined) => joined,
});

aggregate({
  name: "string_agg",
  args: [bytea, bytea],
  returns: bytea,
  strict: false,
  start: () => ({ parts: [] as Buffer[], length: 0 }),
  step(state, value, delimiter) {
    if (value === null) return state;
    for (const part of delimiter && state.parts.length > 0 ? [delimiter, value] : [value]) {
      checkValueLength((state.length += part.length));
      state.parts.push(part);
    }
    return state;
  },
  finish: ({ parts }) => (parts.length === 0 ? null : Buffer.concat(parts)),
});

aggregate({
  name: "array_agg",
  args: [anynonarray],
  returns: anyarray,
  strict: false,
  start: (): Value[] => [],
  step: collect,
  finish: (values) => (values.length === 0 ? null : makeArray(values.slice())),
});

aggregate({
  name: "array_agg",
  args: [anyarray],
  returns: anyarray,
  strict: false,
  start: (): SqlArray[] => [],
  step(arrays, array) {
    if (array === null) throw new SqlError(SqlState.nullValueNotAllowed, "cannot accumulate null arrays");
    return collect(arrays, array as SqlArray);
  },
  finish(arrays) {
    if (arrays.length === 0) return null;
    const stacked = arrays[0].elements.length > 0 ? stackArrays(arrays) : undefined;
    if (stacked) return stacked;
    const kind = arrays[0].elements.length > 0 ? "arrays of different dimensionality" : "empty arrays";
    throw new SqlError(SqlState.arraySubscriptError, `cannot accumulate ${kind}`);
  },
});
