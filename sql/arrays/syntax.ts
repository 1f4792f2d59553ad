// The internal functions behind ARRAY[…], subscripts, slices, ROW(…), field selection and assignment to parts.
// The resolver coerces the arguments and gives each call its type. Subscripts are int4.
import { SqlError, SqlState } from "../core/errors.js";
import { scalar } from "../core/function.js";
import type { Row, Value } from "../core/value.js";
import { int4 } from "../types/integer.js";
import { any, anyelement } from "../types/pseudo.js";
import { record } from "../types/record.js";
import { anyArray } from "./signature-types.js";
import { elementAt, sliceOf, subscriptError, withElement, withSlice } from "./subscripts.js";
import { EMPTY_ARRAY, makeArray, stackArrays, type SqlArray } from "./value.js";

/** The constants to pass for the omitted bounds in `a[:2]` and `a[2:]`. */
export const OMITTED_LOWER_BOUND = -Infinity;
export const OMITTED_UPPER_BOUND = Infinity;

/** `ARRAY[a, b]` of scalars, or of nothing. */
export const arrayConstructor = scalar({
  schema: "internal",
  name: "array",
  args: [anyelement],
  variadic: true,
  returns: anyArray,
  strict: false,
  run: (...elements: Value[]) => makeArray(elements),
});

/** Puts together the pieces of a very long `ARRAY[…]`. */
export const joinedArrays = scalar({
  schema: "internal",
  name: "joined_arrays",
  args: [anyArray],
  variadic: true,
  returns: anyArray,
  run: (...pieces: SqlArray[]) => makeArray(pieces.flatMap(({ elements }) => elements)),
});

/** `ARRAY[a, b]` of arrays. */
export const nestedArrayConstructor = scalar({
  schema: "internal",
  name: "nested_array",
  args: [anyArray],
  variadic: true,
  returns: anyArray,
  strict: false,
  run(...arrays: (SqlArray | null)[]) {
    const stacked = stackArrays(arrays.map((member) => member ?? EMPTY_ARRAY));
    if (stacked) return stacked;
    throw subscriptError("multidimensional arrays must have array expressions with matching dimensions");
  },
});

/** `a[i][j]`: (a, i, j). */
export const arraySubscript = scalar({
  schema: "internal",
  name: "array_subscript",
  args: [anyArray, int4],
  variadic: true,
  returns: anyelement,
  run: (value, ...subscripts: number[]) => elementAt(value, subscripts),
});

/** `a[i:j][k:l]`: (a, i, j, k, l). Beside a slice, a lone subscript `[n]` means `[1:n]`. */
export const arraySlice = scalar({
  schema: "internal",
  name: "array_slice",
  args: [anyArray, int4],
  variadic: true,
  returns: anyArray,
  run: (value, ...bounds: number[]) => sliceOf(value, bounds),
});

function assignedSubscripts(subscripts: readonly (number | null)[]): readonly number[] {
  if (subscripts.every((subscript) => subscript !== null)) return subscripts;
  throw new SqlError(SqlState.nullValueNotAllowed, "array subscript in assignment must not be null");
}

/** `SET a[i][j] = v`: (a, v, i, j) gives the new array. */
export const assignElement = scalar({
  schema: "internal",
  name: "assign_element",
  args: [anyArray, anyelement, int4],
  variadic: true,
  returns: anyArray,
  strict: false,
  run: (target, value, ...subscripts: (number | null)[]) =>
    withElement(target ?? EMPTY_ARRAY, assignedSubscripts(subscripts), value),
});

/** `SET a[i:j] = v`: (a, v, i, j) gives the new array. */
export const assignSlice = scalar({
  schema: "internal",
  name: "assign_slice",
  args: [anyArray, anyArray, int4],
  variadic: true,
  returns: anyArray,
  strict: false,
  run(target, source, ...bounds: (number | null)[]) {
    const checked = assignedSubscripts(bounds);
    return source === null ? target : withSlice(target ?? EMPTY_ARRAY, checked, source);
  },
});

/** `ROW(a, b)`. */
export const rowConstructor = scalar({
  schema: "internal",
  name: "row",
  args: [any],
  variadic: true,
  returns: record,
  strict: false,
  run: (...fields: Value[]) => fields,
});

/** `(r).f`: (r, the field's position from 0). */
export const recordField = scalar({
  schema: "internal",
  name: "record_field",
  args: [record, int4],
  returns: any,
  run: (row, position) => row[position] ?? null,
});

/** `SET r.f = v`: (r, the field's position from 0, v) gives the new record. */
export const assignField = scalar({
  schema: "internal",
  name: "assign_field",
  args: [record, int4, any],
  returns: record,
  strict: false,
  bind({ returnType }) {
    const allNull: Row = returnType.fields!.map(() => null);
    return {
      run(row, position, value) {
        // Several times faster than `with`, and a row trigger mostly does little else.
        const changed = (row ?? allNull).slice();
        changed[position!] = value;
        return changed;
      },
    };
  },
});
