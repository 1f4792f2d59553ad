// GoogleSQL's arrays have one dimension, and count from 0 or 1 as a subscript says, whatever their lower bound.
import { checkedElementCount } from "../arrays/value.js";
import { orderingOf } from "../core/comparison.js";
import { SqlError, SqlState } from "../core/errors.js";
import { scalar } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Integer, Value } from "../core/value.js";
import { joinTexts } from "../functions/strings/building.js";
import { add, compareDecimals, ONE, signOf } from "../numeric/decimal.js";
import { addExact } from "../numeric/exact.js";
import { arrayOf, makeArray, type SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { float8 } from "../types/float.js";
import { int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { any, anyarray, anycompatible, anycompatiblearray, anyelement } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { equalityOf, extremeOf } from "./comparisons.js";
import { define, inGoogleSql } from "./declare.js";

const MAX_GENERATED_ELEMENTS = 1_000_000;

const elementsOf = (array: Value): readonly Value[] => (array as SqlArray).elements;
const outOfBounds = (message: string): SqlError => new SqlError(SqlState.arraySubscriptError, message);

for (const [mode, first] of Object.entries({ offset: 0, ordinal: 1 })) {
  define(
    `$safe_${mode}`,
    [anyarray, int8],
    anyelement,
    (array, index) => elementsOf(array)[Number(index) - first] ?? null,
  );
  define(`$${mode}`, [anyarray, int8], anyelement, (array, index) => {
    const element = elementsOf(array)[Number(index) - first] as Value | undefined;
    if (element === undefined) throw outOfBounds(`array index ${index} is out of bounds`);
    return element;
  });
}

for (const [end, index] of Object.entries({ first: 0, last: -1 })) {
  define(`array_${end}`, [anyarray], anyelement, (array) => {
    if (elementsOf(array).length === 0) throw outOfBounds(`an empty array has no ${end} element`);
    return elementsOf(array).at(index)!;
  });
}

function joined(arrays: readonly Value[]): SqlArray {
  checkedElementCount([arrays.reduce<number>((sum, array) => sum + elementsOf(array).length, 0)], [1]);
  return makeArray(arrays.flatMap(elementsOf));
}

define("array_length", [anyarray], int8, (array) => elementsOf(array).length);
define("array_concat", [anycompatiblearray], anycompatiblearray, (...arrays) => joined(arrays), {
  variadic: true,
});
define("array_slice", [anyarray, int8, int8], anyarray, (array, ...bounds) => {
  const elements = elementsOf(array);
  const [first, last] = bounds.map((bound) => (bound < 0 ? elements.length + Number(bound) : Number(bound)));
  return makeArray(elements.slice(Math.max(first, 0), Math.max(last + 1, 0)));
});

/** Like an aggregate of no rows, it is NULL rather than empty. */
define("$without_nulls", [anyarray], anyarray, (array) => {
  const kept = elementsOf(array).filter((element) => element !== null);
  return kept.length === 0 ? null : makeArray(kept);
});
define("$prefix", [anyarray, int8], anyarray, (array, count) => {
  if (count < 0) throw invalidParameter("LIMIT must not be negative");
  return count === 0 ? null : makeArray(elementsOf(array).slice(0, Number(count)));
});
/** From rows of one field, which is an array. */
export const flattenRows = define(
  "flatten_rows",
  [anyarray],
  any,
  (rows) => {
    const arrays = elementsOf(rows)
      .map((row) => (row as Value[])[0])
      .filter((array) => array !== null);
    return arrays.length === 0 ? null : joined(arrays);
  },
  { schema: "internal" },
);
export const withOffsets = define(
  "with_offsets",
  [anyarray],
  any,
  (array) => makeArray(elementsOf(array).map((element, offset) => [element, offset])),
  { schema: "internal" },
);
define("$keep", [anyarray, arrayOf(bool)], anyarray, (array, tests) =>
  makeArray(elementsOf(array).filter((_, offset) => tests.elements[offset])),
);

function joinElements({ elements }: SqlArray, delimiter: string, forNull?: string): string {
  const parts = elements.map(
    (element) => (Buffer.isBuffer(element) ? element.toString("latin1") : element) ?? forNull,
  );
  return joinTexts(parts.filter((part) => part !== undefined) as string[], delimiter);
}

const joinBytes = (array: SqlArray, delimiter: Buffer, forNull?: Buffer): Buffer =>
  Buffer.from(joinElements(array, delimiter.toString("latin1"), forNull?.toString("latin1")), "latin1");

define("array_to_string", [arrayOf(text), text], text, joinElements);
define("array_to_string", [arrayOf(text), text, text], text, joinElements);
define("array_to_string", [arrayOf(bytea), bytea], bytea, joinBytes);
define("array_to_string", [arrayOf(bytea), bytea, bytea], bytea, joinBytes);

/** `make` is given the type of the elements. */
function defineByElement(
  name: string,
  args: readonly SqlType[],
  returns: SqlType,
  make: (element: SqlType) => (...args: Value[]) => Value,
): void {
  scalar({
    ...inGoogleSql,
    name,
    args,
    returns,
    bind: ({ argTypes }) => ({ run: make(argTypes[0].element!) }),
  });
}

function includesFor(element: SqlType): (array: Value, sought: Value) => boolean {
  const equal = equalityOf(element);
  return (array, sought) => elementsOf(array).some((value) => equal(value, sought) === true);
}

defineByElement("array_includes", [anycompatiblearray, anycompatible], bool, includesFor);
for (const [name, quantifier] of [
  ["any", "some"],
  ["all", "every"],
] as const) {
  defineByElement(`array_includes_${name}`, [anycompatiblearray, anycompatiblearray], bool, (element) => {
    const { encodeKey } = orderingOf(element, "=");
    const equal = equalityOf(element);
    return (array, sought) => {
      const present = new Set(
        elementsOf(array).flatMap((value) => (equal(value, value) ? encodeKey(value!) : [])),
      );
      return elementsOf(sought)[quantifier]((value) => value !== null && present.has(encodeKey(value)));
    };
  });
}
defineByElement("array_is_distinct", [anyarray], bool, (element) => {
  const { encodeKey } = orderingOf(element, "=");
  return (array) =>
    new Set(elementsOf(array).map((value) => (value === null ? null : encodeKey(value)))).size ===
    elementsOf(array).length;
});
for (const [name, sign] of Object.entries({ min: -1, max: 1 })) {
  defineByElement(`array_${name}`, [anyarray], anyelement, (element) => {
    const better = extremeOf(element, sign);
    return (array) => elementsOf(array).reduce(better, null);
  });
}

/** From `first` to `last`, in the direction that the sign of `step` gives. */
export function generateArray<Element extends NonNullable<Value>>(
  first: Element,
  last: Element,
  step: Integer,
  next: (previous: Element) => Element,
  compare = (left: Element, right: Element): number => (left < right ? -1 : left === right ? 0 : 1),
): SqlArray {
  if (step === 0 || Number.isNaN(step)) throw invalidParameter("the step must not be 0 or NaN");
  const elements: Element[] = [];
  for (let value = first; compare(value, last) * Number(step) <= 0; value = next(value)) {
    if (elements.push(value) > MAX_GENERATED_ELEMENTS)
      throw new SqlError(
        SqlState.programLimitExceeded,
        `cannot generate more than ${MAX_GENERATED_ELEMENTS} elements`,
      );
  }
  return makeArray(elements);
}

define(
  "generate_array",
  [int8, int8, int8],
  arrayOf(int8),
  (first, last, step) => generateArray(first, last, step, (previous) => addExact(previous, step)),
  { defaults: [1] },
);
define(
  "generate_array",
  [float8, float8, float8],
  arrayOf(float8),
  (first, last, step) => generateArray(first, last, Math.sign(step), (previous) => previous + step),
  { defaults: [1] },
);
define(
  "generate_array",
  [numeric, numeric, numeric],
  arrayOf(numeric),
  (first, last, step) =>
    generateArray(first, last, signOf(step), (previous) => add(previous, step), compareDecimals),
  { defaults: [ONE] },
);
