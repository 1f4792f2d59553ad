// One column of a record batch, as vectors. The library reads past a buffer's end without a word, so sizes are checked.
import type { Batch, DataType } from "@uwdata/flechette";
import { pushPiece } from "../../../sql/core/heap.js";
import type { Value } from "../../../sql/core/value.js";
import { valueVector, type Vector } from "../../../sql/data/vector.js";
import type { Reading } from "../file.js";
import { flechette } from "../libraries.js";
import { checkLimit, decoding, expectIntact, MAX_VALUES } from "../limits.js";
import type { Raw } from "../scalars.js";
import { nestedReader } from "../shapes.js";
import { vectorOf } from "../vectors.js";
import type { ArrowField } from "./schema.js";

export type ArrowArray = Batch<unknown>;

/** What reading a record batch needs besides its arrays. */
export interface Context {
  readonly reading: Reading;
  /** By id. Entries are nested values. */
  readonly dictionaries: ReadonlyMap<number, readonly Value[]>;
  /** Since the last vector. Lists may overlap, so a small file could stand for any number. */
  valueCount: number;
}

const TOO_SHORT = "a column has fewer values than it should";

function bitsPerValue(type: DataType): number {
  const { Type } = flechette();
  if (type.typeId === Type.Bool) return 1;
  if (type.typeId === Type.BinaryView) return 128;
  if (type.typeId === Type.Float) return 16 << type.precision;
  if (type.typeId === Type.FixedSizeBinary) return 8 * type.stride;
  return "bitWidth" in type ? type.bitWidth : 0;
}

/** The rows of the child, or the bytes, that a list or a string has. */
function rangeAt({ type, offsets, sizes }: ArrowArray, index: number): [start: number, end: number] {
  if ("stride" in type) return [index * type.stride, (index + 1) * type.stride];
  const start = Number(offsets[index]);
  return [start, sizes ? start + Number(sizes[index]) : Number(offsets[index + 1])];
}

function checkArray(array: ArrowArray): void {
  const { type, length, nullCount, validity, values } = array;
  const hasValidity = nullCount === 0 || !validity || 8 * validity.length >= length;
  const hasValues = 8 * (values?.byteLength ?? 0) >= length * bitsPerValue(type) && bitsPerValue(type) >= 0;
  expectIntact(hasValidity && hasValues, TOO_SHORT);
}

function rawAt(array: ArrowArray, index: number): Raw | null {
  const raw = array.at(index) as Raw | null;
  if (raw === null || !array.offsets || array.children) return raw;
  const [start, end] = rangeAt(array, index);
  expectIntact(start >= 0 && (raw as Uint8Array).length === end - start, TOO_SHORT);
  return raw;
}

type ValueAt = (index: number) => Value;

function presentValueAt(field: ArrowField, array: ArrowArray, context: Context): ValueAt {
  const { shape, dictionary } = field;
  if (dictionary) {
    const entries = context.dictionaries.get(dictionary.id) ?? [];
    return (index) => {
      const entry = entries[Number(array.value(index))];
      expectIntact(entry !== undefined, "a value is not in its dictionary");
      return entry;
    };
  }
  if (shape.kind === "scalar") {
    return (index) => {
      const raw = decoding(() => rawAt(array, index));
      return raw === null ? null : shape.read(raw, context.reading);
    };
  }
  const children = field.children.map((child, index) => nestedValueAt(child, array.children[index], context));
  if (shape.kind === "struct") return (index) => children.map((child) => child(index));
  return (index) => {
    const [start, end] = rangeAt(array, index);
    expectIntact(start <= end, "a list is malformed");
    const elements: Value[] = [];
    for (let at = start; at < end; at++) pushPiece(elements, children[0](at));
    return elements;
  };
}

/** Gives values as `Shape` describes them. */
export function nestedValueAt(field: ArrowField, array: ArrowArray, context: Context): ValueAt {
  checkArray(array);
  const present = presentValueAt(field, array, context);
  const mayBeNull = array.nullCount !== 0 && array.validity;
  return (index) => {
    expectIntact(index >= 0 && index < array.length, TOO_SHORT);
    checkLimit(++context.valueCount, MAX_VALUES, "nested values in a batch of rows");
    return mayBeNull && !array.isValid(index) ? null : present(index);
  };
}

export type VectorAt = (start: number, count: number) => Vector;

export function vectorReader(field: ArrowField, array: ArrowArray, context: Context): VectorAt {
  const { shape, raw } = field;
  if (shape.kind !== "scalar" || field.dictionary) {
    const valueAt = nestedValueAt(field, array, context);
    const read = nestedReader(shape, context.reading.environment);
    return (start, count) => {
      context.valueCount = 0;
      return valueVector(Array.from({ length: count }, (_, row) => read(valueAt(start + row))));
    };
  }
  checkArray(array);
  const { Type } = flechette();
  const isDirect = array.nullCount === 0 && (raw.typeId === Type.Int || raw.typeId === Type.Float);
  return (start, count) => {
    if (isDirect) return vectorOf(shape, array.slice(start, start + count) as Raw[], null, context.reading);
    const raws: Raw[] = [];
    const nulls = new Uint8Array(count);
    decoding(() => {
      for (let row = 0; row < count; row++) {
        const value = rawAt(array, start + row);
        if (value === null) nulls[row] = 1;
        else raws.push(value);
      }
    });
    return vectorOf(shape, raws, raws.length < count ? nulls : null, context.reading);
  };
}
