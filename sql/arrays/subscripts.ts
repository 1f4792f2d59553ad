// Reading and replacing parts of an array. An omitted slice bound is -Infinity or +Infinity.
import { SqlError, SqlState } from "../core/errors.js";
import type { Value } from "../core/value.js";
import { checkedElementCount, EMPTY_ARRAY, upperBound, withElements, type SqlArray } from "./value.js";

/** The first and last subscript along each dimension. */
interface Box {
  readonly lower: readonly number[];
  readonly upper: readonly number[];
}

export const subscriptError = (message: string): SqlError =>
  new SqlError(SqlState.arraySubscriptError, message);

const extentsOf = ({ lower, upper }: Box): number[] => lower.map((first, axis) => upper[axis] - first + 1);

export function elementAt(array: SqlArray, subscripts: readonly number[]): Value {
  if (subscripts.length !== array.dimensions.length) return null;
  let offset = 0;
  for (let axis = 0; axis < subscripts.length; axis++) {
    const index = subscripts[axis] - array.lowerBounds[axis];
    if (index < 0 || index >= array.dimensions[axis]) return null;
    offset = offset * array.dimensions[axis] + index;
  }
  return array.elements[offset];
}

/** Where the elements of a box inside the array are, in row-major order. */
function offsetsIn(array: SqlArray, box: Box): number[] {
  let offsets = [0];
  for (const [axis, extent] of array.dimensions.entries()) {
    const inner: number[] = [];
    for (const offset of offsets) {
      const origin = offset * extent - array.lowerBounds[axis];
      for (let index = box.lower[axis]; index <= box.upper[axis]; index++) inner.push(origin + index);
    }
    offsets = inner;
  }
  return offsets;
}

/** `bounds` holds a lower and an upper bound for each of the first few dimensions. */
export function sliceOf(array: SqlArray, bounds: readonly number[]): SqlArray {
  if (bounds.length > 2 * array.dimensions.length) return EMPTY_ARRAY;
  const box = {
    lower: array.lowerBounds.map((first, axis) => Math.max(first, bounds[2 * axis] ?? first)),
    upper: array.lowerBounds.map((_, axis) =>
      Math.min(upperBound(array, axis), bounds[2 * axis + 1] ?? Infinity),
    ),
  };
  const dimensions = extentsOf(box);
  if (dimensions.some((extent) => extent <= 0)) return EMPTY_ARRAY;
  const elements = offsetsIn(array, box).map((offset) => array.elements[offset]);
  return { dimensions, lowerBounds: dimensions.map(() => 1), elements };
}

/** An array that covers the box. Only an empty or one-dimensional array can grow, and it is padded with NULLs. */
function grownToCover(array: SqlArray, box: Box): SqlArray {
  const covers = (first: number, axis: number): boolean =>
    first <= box.lower[axis] && box.upper[axis] <= upperBound(array, axis);
  const isEmpty = array.elements.length === 0;
  if (!isEmpty && array.lowerBounds.every(covers)) return array;
  if (array.dimensions.length > 1) throw subscriptError("array subscript out of range");
  const grown = isEmpty
    ? box
    : {
        lower: [Math.min(box.lower[0], array.lowerBounds[0])],
        upper: [Math.max(box.upper[0], upperBound(array, 0))],
      };
  const dimensions = extentsOf(grown);
  const elements = new Array<Value>(checkedElementCount(dimensions, grown.lower)).fill(null);
  const shift = array.lowerBounds[0] - grown.lower[0];
  for (let index = 0; index < array.elements.length; index++) elements[shift + index] = array.elements[index];
  return elements.length === 0 ? EMPTY_ARRAY : { dimensions, lowerBounds: grown.lower, elements };
}

function replaceBox(array: SqlArray, box: Box, values: readonly Value[]): SqlArray {
  const grown = grownToCover(array, box);
  if (grown.elements.length === 0) return grown;
  const offsets = offsetsIn(grown, box);
  if (offsets.length > values.length) throw subscriptError("source array too small");
  const elements = grown.elements.slice();
  for (const [index, offset] of offsets.entries()) elements[offset] = values[index];
  return withElements(grown, elements);
}

export function withElement(array: SqlArray, subscripts: readonly number[], value: Value): SqlArray {
  if (array.elements.length > 0 && subscripts.length !== array.dimensions.length) {
    throw subscriptError("wrong number of array subscripts");
  }
  return replaceBox(array, { lower: subscripts, upper: subscripts }, [value]);
}

export function withSlice(array: SqlArray, bounds: readonly number[], source: SqlArray): SqlArray {
  const lower = bounds.filter((_, index) => index % 2 === 0);
  const upper = bounds.filter((_, index) => index % 2 === 1);
  if (array.elements.length === 0) {
    if (!bounds.every(Number.isFinite)) {
      throw subscriptError("array slice subscript must provide both boundaries");
    }
  } else if (lower.length > array.dimensions.length) throw subscriptError("wrong number of array subscripts");
  for (const [axis, first] of array.lowerBounds.entries()) {
    if (!Number.isFinite(lower[axis])) lower[axis] = first;
    if (!Number.isFinite(upper[axis])) upper[axis] = upperBound(array, axis);
    if (lower[axis] > upper[axis]) throw subscriptError("upper bound cannot be less than lower bound");
  }
  return replaceBox(array, { lower, upper }, source.elements);
}
