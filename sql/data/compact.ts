// Copies of some rows of a vector, in the vector's own form where that is cheap.
import type { Value } from "../core/value.js";
import { batchOf, vectorIndex, type Batch } from "./batch.js";
import { allocateArray, type ArrayType } from "./pool.js";
import { copyShort, SHORT_COPY_BYTES, viewOfBytes } from "./short-bytes.js";
import {
  valueAt,
  valueVector,
  type DictionaryVector,
  type NullFlags,
  type TextVector,
  type Vector,
} from "./vector.js";

/** Up to this many rows, plain values cost less than setting up typed arrays. */
export const FEW_ROWS = 16;

/** A batch that holds only its own rows, for keeping or shipping. */
export function compactBatch(batch: Batch): Batch {
  if (isOnlyPlainValues(batch)) return batch;
  if (batch.count <= FEW_ROWS) return copyFewRows(batch);
  const indexes = indexesOf(batch);
  return batchOf(
    batch.columns.map((vector) => gatherVector(vector, indexes)),
    batch.count,
  );
}

export function isOnlyPlainValues({ columns, count, offset, selection }: Batch): boolean {
  if (selection || offset > 0) return false;
  for (const vector of columns) if (vector.kind !== "values" || vector.values.length !== count) return false;
  return true;
}

function copyFewRows(batch: Batch): Batch {
  const columns: Vector[] = [];
  for (const vector of batch.columns) {
    const values: Value[] = [];
    for (let row = 0; row < batch.count; row++) values.push(valueAt(vector, vectorIndex(batch, row)));
    columns.push(valueVector(values));
  }
  return batchOf(columns, batch.count);
}

/** Where in its vectors each row of a batch is. */
export function indexesOf({ selection, offset, count }: Batch): Int32Array {
  if (selection) return selection.subarray(offset, offset + count);
  const indexes = count > FEW_ROWS ? allocateArray(Int32Array, count) : new Int32Array(count);
  for (let row = 0; row < count; row++) indexes[row] = offset + row;
  return indexes;
}

export function gatherVector(vector: Vector, indexes: Int32Array): Vector {
  if (indexes.length <= FEW_ROWS) return valueVector(gatherValues(vector, indexes));
  switch (vector.kind) {
    case "numbers":
      return {
        kind: "numbers",
        data: gatherArray(vector.data, indexes),
        base: vector.base,
        nulls: gatherNulls(vector.nulls, indexes),
      };
    case "dictionary":
      return vector.entries.length > indexes.length
        ? valueVector(gatherValues(vector, indexes))
        : gatherCodes(vector, indexes);
    case "text":
      return gatherText(vector, indexes);
    case "values":
      return valueVector(gatherValues(vector, indexes));
  }
}

/** The result keeps all of the dictionary's entries in memory. */
export function gatherCodes({ codes, entries }: DictionaryVector, indexes: Int32Array): DictionaryVector {
  return { kind: "dictionary", codes: gatherArray(codes, indexes), entries };
}

export function gatherValues(vector: Vector, indexes: Int32Array): Value[] {
  const count = indexes.length;
  const values = new Array<Value>(count).fill(null);
  if (vector.kind === "values") {
    const source = vector.values;
    for (let row = 0; row < count; row++) values[row] = source[indexes[row]];
  } else for (let row = 0; row < count; row++) values[row] = valueAt(vector, indexes[row]);
  return values;
}

function gatherArray<Data extends Uint8Array | Uint16Array | Int32Array | Float64Array>(
  data: Data,
  indexes: Int32Array,
): Data {
  const gathered = allocateArray(data.constructor as ArrayType<Data>, indexes.length);
  for (let row = 0; row < indexes.length; row++) gathered[row] = data[indexes[row]];
  return gathered;
}

function gatherNulls(nulls: NullFlags, indexes: Int32Array): NullFlags {
  return nulls && gatherArray(nulls, indexes);
}

export function gatherText(vector: TextVector, indexes: Int32Array): TextVector {
  const { bytes: source, offsets: sourceOffsets } = vector;
  const offsets = new Uint32Array(indexes.length + 1);
  for (let row = 0; row < indexes.length; row++) {
    offsets[row + 1] = offsets[row] + sourceOffsets[indexes[row] + 1] - sourceOffsets[indexes[row]];
  }
  const bytes = Buffer.allocUnsafe(offsets[indexes.length]);
  const [sourceView, view] = [viewOfBytes(source), viewOfBytes(bytes)];
  for (let row = 0; row < indexes.length; row++) {
    const target = offsets[row];
    const start = sourceOffsets[indexes[row]];
    while (row + 1 < indexes.length && indexes[row + 1] === indexes[row] + 1) row++;
    const end = sourceOffsets[indexes[row] + 1];
    if (end - start > SHORT_COPY_BYTES) source.copy(bytes, target, start, end);
    else copyShort(sourceView, start, end - start, view, target);
  }
  return { kind: "text", bytes, offsets, ascii: vector.ascii, nulls: gatherNulls(vector.nulls, indexes) };
}

export const BYTES_PER_BATCH = 64;

/** Of a compact batch. */
export function approximateBytes({ columns }: Batch): number {
  return columns.reduce((sum, vector) => sum + vectorBytes(vector), BYTES_PER_BATCH);
}

const BYTES_PER_VALUE = 16;

function objectBytes(value: object): number {
  if (Array.isArray(value)) return valuesBytes(value as Value[]);
  // A numeric is by far the commonest, and listing an object's values is slow.
  if (typeof (value as { unscaled?: unknown }).unscaled === "number") return 2 * BYTES_PER_VALUE;
  return ArrayBuffer.isView(value) ? value.byteLength : valuesBytes(Object.values(value) as Value[]);
}

function valuesBytes(values: readonly Value[]): number {
  let bytes = values.length * BYTES_PER_VALUE;
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (typeof value === "string") bytes += value.length;
    else if (typeof value === "object" && value !== null) bytes += objectBytes(value);
  }
  return bytes;
}

export function vectorBytes(vector: Vector): number {
  switch (vector.kind) {
    case "numbers":
      return vector.data.length * Float64Array.BYTES_PER_ELEMENT; // As wide as it is once joined with others.
    case "dictionary":
      return vector.codes.byteLength + valuesBytes(vector.entries);
    case "text":
      return vector.bytes.length + vector.offsets.byteLength;
    case "values":
      return valuesBytes(vector.values);
  }
}
