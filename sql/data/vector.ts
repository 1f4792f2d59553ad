// A column of values. Blocks decode to vectors without copying, and generated loops are specialized
// for the vectors that they meet. Vectors are immutable plain data.
import type { Value } from "../core/value.js";

/** One byte per row, 1 for NULL. `null` when no row is. */
export type NullFlags = Uint8Array | null;

/** Values represented as `integer` or `float`, when none is a bigint. Row i is `base + data[i]`; with a Float64Array `base` is 0 and is not added. */
export interface NumberVector {
  readonly kind: "numbers";
  readonly data: Uint8Array | Uint16Array | Int32Array | Float64Array;
  readonly base: number;
  readonly nulls: NullFlags;
}

/** Row i is `entries[codes[i]]`. An entry may be NULL. */
export interface DictionaryVector {
  readonly kind: "dictionary";
  readonly codes: Uint8Array | Uint16Array;
  readonly entries: readonly Value[];
}

/** Row i is the UTF-8 in `bytes` from `offsets[i]` to `offsets[i + 1]`. */
export interface TextVector {
  readonly kind: "text";
  readonly bytes: Buffer;
  readonly offsets: Uint32Array;
  readonly ascii: boolean;
  readonly nulls: NullFlags;
}

export interface ValueVector {
  readonly kind: "values";
  readonly values: readonly Value[];
}

export type Vector = NumberVector | DictionaryVector | TextVector | ValueVector;

export const valueVector = (values: readonly Value[]): ValueVector => ({ kind: "values", values });

export function textAt(vector: TextVector, index: number): string {
  return vector.bytes.toString(
    vector.ascii ? "latin1" : "utf8",
    vector.offsets[index],
    vector.offsets[index + 1],
  );
}

/** For code off the hot path. */
export function valueAt(vector: Vector, index: number): Value {
  switch (vector.kind) {
    case "values":
      return vector.values[index];
    case "dictionary":
      return vector.entries[vector.codes[index]];
    case "numbers":
      if (vector.nulls?.[index]) return null;
      return vector.base === 0 ? vector.data[index] : vector.base + vector.data[index];
    case "text":
      return vector.nulls?.[index] ? null : textAt(vector, index);
  }
}
