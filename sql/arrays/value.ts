// An array value: flat elements in row-major order, with the extent and first subscript of each dimension.
//
// Invariant: an array without elements has no dimensions.
import { SqlError, SqlState } from "../core/errors.js";
import type { Value } from "../core/value.js";

export interface SqlArray<Element extends Value = Value> {
  readonly dimensions: readonly number[];
  readonly lowerBounds: readonly number[];
  readonly elements: readonly Element[];
}

export const MAX_DIMENSIONS = 6;
/** Keeps one value from exhausting the heap. */
export const MAX_ELEMENTS = 2 ** 24;
const MAX_SUBSCRIPT = 2 ** 31 - 2;
const FROM_ONE = [1];

export const EMPTY_ARRAY: SqlArray<never> = { dimensions: [], lowerBounds: [], elements: [] };

/** A one-dimensional array. It keeps `elements`, which must not change afterwards. */
export function makeArray<Element extends Value>(
  elements: readonly Element[],
  lowerBound = 1,
): SqlArray<Element> {
  if (elements.length === 0) return EMPTY_ARRAY;
  return { dimensions: [elements.length], lowerBounds: lowerBound === 1 ? FROM_ONE : [lowerBound], elements };
}

/** The same shape with other elements. */
export function withElements<Element extends Value>(
  array: SqlArray,
  elements: readonly Element[],
): SqlArray<Element> {
  return { dimensions: array.dimensions, lowerBounds: array.lowerBounds, elements };
}

export function checkDimensionCount(count: number): void {
  if (count <= MAX_DIMENSIONS) return;
  throw new SqlError(
    SqlState.programLimitExceeded,
    `number of array dimensions (${count}) exceeds the maximum allowed (${MAX_DIMENSIONS})`,
  );
}

/** How many elements a shape holds. Refuses a shape past the limits, so call it before allocating. */
export function checkedElementCount(dimensions: readonly number[], lowerBounds: readonly number[]): number {
  checkDimensionCount(dimensions.length);
  const count = dimensions.length === 0 ? 0 : dimensions.reduce((product, extent) => product * extent, 1);
  if (count > MAX_ELEMENTS || dimensions.some((extent) => extent < 0)) {
    throw new SqlError(
      SqlState.programLimitExceeded,
      `array size exceeds the maximum allowed (${MAX_ELEMENTS})`,
    );
  }
  for (const [axis, lowerBound] of lowerBounds.entries()) {
    if (lowerBound + dimensions[axis] - 1 > MAX_SUBSCRIPT) {
      throw new SqlError(SqlState.programLimitExceeded, `array lower bound is too large: ${lowerBound}`);
    }
  }
  return count;
}

export function shapedArray(
  dimensions: readonly number[],
  lowerBounds: readonly number[],
  elements: readonly Value[],
): SqlArray {
  return checkedElementCount(dimensions, lowerBounds) === 0
    ? EMPTY_ARRAY
    : { dimensions, lowerBounds, elements };
}

export const upperBound = (array: SqlArray, axis: number): number =>
  array.lowerBounds[axis] + array.dimensions[axis] - 1;

/** As in `[1:2][0:3]`. */
export function formatBounds(array: SqlArray): string {
  return array.lowerBounds.map((lower, axis) => `[${lower}:${upperBound(array, axis)}]`).join("");
}

/** Whether `inner` has the shape of `outer` without its first `skipped` dimensions. */
export function hasShapeOf(inner: SqlArray, outer: SqlArray, skipped = 0): boolean {
  return (
    inner.dimensions.length === outer.dimensions.length - skipped &&
    inner.dimensions.every(
      (extent, axis) =>
        extent === outer.dimensions[axis + skipped] &&
        inner.lowerBounds[axis] === outer.lowerBounds[axis + skipped],
    )
  );
}

/** Arrays of one shape as the rows of an array with one more dimension, or undefined if their shapes differ. */
export function stackArrays(arrays: readonly SqlArray[]): SqlArray | undefined {
  if (arrays.length === 0) return EMPTY_ARRAY;
  const [first] = arrays;
  if (!arrays.every((array) => hasShapeOf(array, first))) return undefined;
  if (first.elements.length === 0) return EMPTY_ARRAY;
  const dimensions = [arrays.length, ...first.dimensions];
  const lowerBounds = [1, ...first.lowerBounds];
  checkedElementCount(dimensions, lowerBounds);
  return { dimensions, lowerBounds, elements: arrays.flatMap((array) => array.elements) };
}

/** The elements under each subscript of the first dimension. */
export function itemsOf({ dimensions, elements }: SqlArray): (readonly Value[])[] {
  const size = elements.length / dimensions[0];
  return Array.from({ length: dimensions[0] ?? 0 }, (_, item) =>
    elements.slice(item * size, (item + 1) * size),
  );
}

/** The inverse of `itemsOf`, for any number of items. */
export function withItems(array: SqlArray, items: readonly (readonly Value[])[]): SqlArray {
  if (items.length === 0) return EMPTY_ARRAY;
  return {
    dimensions: array.dimensions.with(0, items.length),
    lowerBounds: array.lowerBounds,
    elements: items.flat(),
  };
}
