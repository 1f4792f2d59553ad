// A compact batch in a temporary file, or on its way to another thread: a packed outline, then the typed arrays, which are read back where they lie.
import { pack, unpack } from "../../sql/core/portable.js";
import { batchOf, type Batch } from "../../sql/data/batch.js";
import type { Vector } from "../../sql/data/vector.js";
import { ByteReader, ByteWriter, type ArrayType } from "../../storage/format/bytes.js";

const ARRAY_TYPES = [Uint8Array, Uint16Array, Int32Array, Uint32Array, Float64Array] as const;
const ARRAY_FIELDS = ["data", "nulls", "codes", "bytes", "offsets"] as const;
type TypedArray = InstanceType<(typeof ARRAY_TYPES)[number]>;

/** A vector's fields. In an outline, each array is replaced by its type's number and its length. */
type Fields<Elements> = Partial<Record<(typeof ARRAY_FIELDS)[number], Elements | null>>;
type Outline = Fields<[type: number, length: number]>;

const writer = new ByteWriter();

function writeBatch({ columns, count }: Batch): void {
  const arrays: TypedArray[] = [];
  const outlines = columns.map((vector) => {
    const outline = { ...vector } as Outline;
    for (const field of ARRAY_FIELDS) {
      const array = (vector as Fields<TypedArray>)[field];
      if (!array) continue;
      arrays.push(array);
      outline[field] = [ARRAY_TYPES.findIndex((type) => array instanceof type), array.length];
    }
    return outline;
  });
  writer.bytes(pack([count, outlines]));
  for (const array of arrays) writer.array(array);
}

/** The bytes last until the next call. */
export function bytesOfBatch(batch: Batch): Buffer {
  writer.clear();
  writeBatch(batch);
  return writer.written;
}

/** In memory of their own. */
export function bytesOfBatches(batches: readonly Batch[]): Uint8Array {
  writer.clear();
  writer.bytes(pack(batches.length));
  for (const batch of batches) writeBatch(batch);
  return new Uint8Array(writer.written);
}

export const batchFromBytes = (bytes: Buffer): Batch => readBatch(new ByteReader(bytes));

export function batchesFromBytes(bytes: Uint8Array): Batch[] {
  const reader = new ByteReader(Buffer.from(bytes.buffer));
  return Array.from({ length: unpack<number>(reader.bytes()) }, () => readBatch(reader));
}

function readBatch(reader: ByteReader): Batch {
  const [count, outlines] = unpack<[number, Outline[]]>(reader.bytes());
  for (const outline of outlines) {
    for (const field of ARRAY_FIELDS) {
      if (!outline[field]) continue;
      const [type, length] = outline[field];
      (outline as Fields<Uint8Array | TypedArray>)[field] =
        field === "bytes"
          ? reader.rawBytes(length)
          : reader.array(ARRAY_TYPES[type] as ArrayType<TypedArray>, length);
    }
  }
  return batchOf(outlines as Vector[], count);
}
