// Raw values become a vector. The loops here take only the plainest values, and leave all else to `Scalar.read`.
import { isAscii, isUtf8 } from "node:buffer";
import type { Value } from "../../sql/core/value.js";
import { valueVector, type NullFlags, type Vector } from "../../sql/data/vector.js";
import { ByteWriter } from "../copy/byte-writer.js";
import type { Reading } from "./file.js";
import { textScalar, type Linear, type Raw, type Scalar } from "./scalars.js";

/** One raw value for each row that is not NULL. */
export type RawValues = ArrayLike<Raw>;

/** Exact for safe integers, and never safe for the others. */
function doublesOf(raws: RawValues): Float64Array {
  if (!(raws instanceof BigInt64Array))
    return ArrayBuffer.isView(raws) && !(raws instanceof BigUint64Array)
      ? new Float64Array(raws as ArrayLike<number>)
      : Float64Array.from(raws, Number);
  const words = new Int32Array(raws.buffer, raws.byteOffset, 2 * raws.length);
  const doubles = new Float64Array(raws.length);
  for (let index = 0; index < doubles.length; index++)
    doubles[index] = words[2 * index + 1] * 2 ** 32 + (words[2 * index] >>> 0);
  return doubles;
}

function linearValues(raws: RawValues, { min, max, factor, shift }: Linear): Float64Array | undefined {
  const doubles = doublesOf(raws);
  for (let index = 0; index < doubles.length; index++) {
    const raw = doubles[index];
    if (raw < min || raw > max) return undefined;
    doubles[index] = raw * factor + shift;
  }
  return doubles;
}

/** Undefined unless doubles hold them all. */
export function numbersOf({ type, linear }: Scalar, raws: RawValues): Float64Array | undefined {
  if (typeof raws[0] === "object") return undefined;
  if (type.representation === "float") return doublesOf(raws);
  return linear && linearValues(raws, linear);
}

export function valuesOf(scalar: Scalar, raws: RawValues, reading: Reading): Value[] {
  const values = new Array<Value>(raws.length);
  for (let index = 0; index < raws.length; index++) values[index] = scalar.read(raws[index], reading);
  return values;
}

/** Puts the items in the rows of `target` that are not NULL. */
export function spread<Item, Target extends Record<number, Item>>(
  items: ArrayLike<Item>,
  nulls: Uint8Array,
  target: Target,
): Target {
  for (let row = 0, index = 0; row < nulls.length; row++)
    if (nulls[row] === 0) (target as Record<number, Item>)[row] = items[index++];
  return target;
}

export function numberVector(numbers: Float64Array, nulls: NullFlags): Vector {
  const data = nulls ? spread(numbers, nulls, new Float64Array(nulls.length)) : numbers;
  return { kind: "numbers", data, base: 0, nulls };
}

export const spreadValues = (values: Value[], nulls: NullFlags): Vector =>
  valueVector(nulls ? spread(values, nulls, new Array<Value>(nulls.length).fill(null)) : values);

const isContinuation = (byte: number): boolean => (byte & 0xc0) === 0x80;

/** Undefined unless each is valid text. */
export function checkedText(bytes: Buffer, offsets: Uint32Array, nulls: NullFlags): Vector | undefined {
  const ascii = isAscii(bytes);
  const isValid = ascii || (isUtf8(bytes) && !offsets.some((offset) => isContinuation(bytes[offset])));
  return isValid && !bytes.includes(0) ? { kind: "text", bytes, offsets, ascii, nulls } : undefined;
}

function textVector(raws: readonly Uint8Array[], nulls: NullFlags, reading: Reading): Vector | undefined {
  const size = raws.reduce((sum, { length }) => sum + length, 0);
  reading.check(size);
  const output = new ByteWriter(size);
  const offsets = new Uint32Array((nulls ?? raws).length + 1);
  for (let row = 1, index = 0; row < offsets.length; row++) {
    if (!nulls?.[row - 1]) output.append(raws[index++]);
    offsets[row] = output.length;
  }
  return checkedText(output.bytes, offsets, nulls);
}

export function vectorOf(scalar: Scalar, raws: RawValues, nulls: NullFlags, reading: Reading): Vector {
  const numbers = numbersOf(scalar, raws);
  if (numbers) return numberVector(numbers, nulls);
  const texts = scalar === textScalar ? textVector(raws as Uint8Array[], nulls, reading) : undefined;
  return texts ?? spreadValues(valuesOf(scalar, raws, reading), nulls);
}
