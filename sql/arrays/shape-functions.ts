// Functions that report or change an array's shape, without looking at its elements.
import { SqlError, SqlState } from "../core/errors.js";
import { scalar, tableFunction } from "../core/function.js";
import type { Value } from "../core/value.js";
import { arrayOf } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { int4 } from "../types/integer.js";
import { anycompatible, anyelement } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { anyArray, compatibleArray } from "./signature-types.js";
import { subscriptError } from "./subscripts.js";
import {
  checkedElementCount,
  EMPTY_ARRAY,
  formatBounds,
  hasShapeOf,
  itemsOf,
  shapedArray,
  upperBound,
  withItems,
  type SqlArray,
} from "./value.js";

scalar({ name: "cardinality", args: [anyArray], returns: int4, run: (array) => array.elements.length });
scalar({
  name: "array_ndims",
  args: [anyArray],
  returns: int4,
  run: (array) => array.dimensions.length || null,
});
scalar({ name: "array_dims", args: [anyArray], returns: text, run: (array) => formatBounds(array) || null });

const hasDimension = (array: SqlArray, dimension: number): boolean =>
  dimension >= 1 && dimension <= array.dimensions.length;

function defineMeasure(name: string, measure: (array: SqlArray, axis: number) => number): void {
  scalar({
    name,
    args: [anyArray, int4],
    returns: int4,
    run: (array, dimension) => (hasDimension(array, dimension) ? measure(array, dimension - 1) : null),
  });
}

defineMeasure("array_length", (array, axis) => array.dimensions[axis]);
defineMeasure("array_lower", (array, axis) => array.lowerBounds[axis]);
defineMeasure("array_upper", upperBound);

function* subscriptsOf(array: SqlArray, dimension: number, reverse = false): Iterable<number> {
  if (!hasDimension(array, dimension)) return;
  const axis = dimension - 1;
  for (let step = 0; step < array.dimensions[axis]; step++) {
    yield reverse ? upperBound(array, axis) - step : array.lowerBounds[axis] + step;
  }
}

tableFunction({ name: "generate_subscripts", args: [anyArray, int4], returns: int4, run: subscriptsOf });
tableFunction({
  name: "generate_subscripts",
  args: [anyArray, int4, bool],
  returns: int4,
  run: subscriptsOf,
});
tableFunction({ name: "unnest", args: [anyArray], returns: anyelement, run: (array) => array.elements });

function extended(array: SqlArray | null, before: readonly Value[], after: readonly Value[]): SqlArray {
  const { dimensions, lowerBounds, elements } = array ?? EMPTY_ARRAY;
  if (dimensions.length > 1) {
    throw new SqlError(SqlState.dataException, "argument must be empty or one-dimensional array");
  }
  const lowerBound = lowerBounds[0] ?? 1;
  if (before.length > 0 && lowerBound === -(2 ** 31)) {
    throw new SqlError(SqlState.numericValueOutOfRange, "integer out of range");
  }
  return shapedArray([elements.length + 1], [lowerBound], before.concat(elements, after));
}

scalar({
  name: "array_append",
  operator: "||",
  args: [compatibleArray, anycompatible],
  returns: compatibleArray,
  strict: false,
  run: (array, element) => extended(array, [], [element]),
});

scalar({
  name: "array_prepend",
  operator: "||",
  args: [anycompatible, compatibleArray],
  returns: compatibleArray,
  strict: false,
  run: (element, array) => extended(array, [element], []),
});

/** The shape of one item along the first dimension. */
const itemShape = (array: SqlArray): SqlArray => ({
  dimensions: array.dimensions.slice(1),
  lowerBounds: array.lowerBounds.slice(1),
  elements: [],
});

function concatenate(left: SqlArray | null, right: SqlArray | null): SqlArray | null {
  if (left === null || right === null) return left ?? right;
  if (left.elements.length === 0) return right;
  if (right.elements.length === 0) return left;
  const [outer, other] = right.dimensions.length > left.dimensions.length ? [right, left] : [left, right];
  const sameDepth = outer.dimensions.length === other.dimensions.length;
  if (!hasShapeOf(sameDepth ? itemShape(other) : other, outer, 1)) {
    throw new SqlError(SqlState.arraySubscriptError, "cannot concatenate incompatible arrays", {
      detail: `Arrays of dimensions ${formatBounds(left)} and ${formatBounds(right)} do not fit together.`,
    });
  }
  const dimensions = outer.dimensions.with(0, outer.dimensions[0] + (sameDepth ? other.dimensions[0] : 1));
  return shapedArray(dimensions, outer.lowerBounds, left.elements.concat(right.elements));
}

scalar({
  name: "array_cat",
  operator: "||",
  args: [compatibleArray, compatibleArray],
  returns: compatibleArray,
  strict: false,
  run: concatenate,
});

function integersOf(array: SqlArray | null): readonly number[] {
  if (array && array.dimensions.length > 1) throw subscriptError("wrong number of array subscripts");
  if (array === null || array.elements.includes(null)) {
    throw new SqlError(SqlState.nullValueNotAllowed, "array dimensions and lower bounds cannot be null");
  }

  return array.elements as readonly number[];
}

function fill(value: Value, extents: SqlArray | null, firsts?: SqlArray | null): SqlArray {
  const dimensions = integersOf(extents);
  const lowerBounds = firsts === undefined ? dimensions.map(() => 1) : integersOf(firsts);
  if (lowerBounds.length !== dimensions.length) throw subscriptError("wrong number of array subscripts");
  const count = checkedElementCount(dimensions, lowerBounds);
  return shapedArray(dimensions, lowerBounds, new Array<Value>(count).fill(value));
}

const integers = arrayOf(int4);
scalar({ name: "array_fill", args: [anyelement, integers], returns: anyArray, strict: false, run: fill });
scalar({
  name: "array_fill",
  args: [anyelement, integers, integers],
  returns: anyArray,
  strict: false,
  run: fill,
});

scalar({
  name: "array_reverse",
  args: [anyArray],
  returns: anyArray,
  run: (array) => withItems(array, itemsOf(array).reverse()),
});

scalar({
  name: "trim_array",
  args: [anyArray, int4],
  returns: anyArray,
  run(array, count) {
    const items = itemsOf(array);
    if (count < 0 || count > items.length) {
      throw subscriptError(`number of elements to trim must be between 0 and ${items.length}`);
    }
    const trimmed = withItems(array, items.slice(0, items.length - count));
    return { ...trimmed, lowerBounds: trimmed.dimensions.map(() => 1) };
  },
});

function shuffledItems(array: SqlArray): (readonly Value[])[] {
  const items = itemsOf(array);
  for (let last = items.length - 1; last > 0; last--) {
    const chosen = Math.floor(Math.random() * (last + 1));
    [items[last], items[chosen]] = [items[chosen], items[last]];
  }
  return items;
}

scalar({
  name: "array_shuffle",
  args: [anyArray],
  returns: anyArray,
  volatility: "volatile",
  run: (array) => withItems(array, shuffledItems(array)),
});

scalar({
  name: "array_sample",
  args: [anyArray, int4],
  returns: anyArray,
  volatility: "volatile",
  run(array, count) {
    const items = shuffledItems(array);
    if (count < 0 || count > items.length) {
      throw new SqlError(SqlState.invalidParameterValue, `sample size must be between 0 and ${items.length}`);
    }
    if (count === 0) return EMPTY_ARRAY;
    return withItems({ ...array, lowerBounds: array.lowerBounds.with(0, 1) }, items.slice(0, count));
  },
});
