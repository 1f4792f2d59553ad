// The bytes of one column of a block. Its arrays are packed as `packing.ts` draws, and a plain one is used where it lies,
// so it starts at a multiple of its element size. `n` is the block's row count.
//
//     numbers      0 | width 0, 1, 2, 4 or 8 | base (double) | nulls | n elements of that width
//     dictionary   1 | entries (a list of cells) | n one-byte codes, unless there is one entry
//     text         2 | 1 if each byte is a character | nulls | length (varint) | bytes | n + 1 uint32 offsets
//     cells        3 | n cells
//
//     nulls        0, or 1 and then a byte for each row
//
// A number is the base plus its element: nothing at width 0, unsigned at 1 and 2, signed at 4. At 8 it is a double.
import { isAscii } from "node:buffer";
import { valueVector, type NullFlags, type NumberVector, type Vector } from "../../sql/data/vector.js";
import type { ByteReader, ByteWriter, TextEncoding } from "../format/bytes.js";
import { readCell, writeCell, type Cell } from "../format/cell.js";
import { readElements, TYPE_OF_WIDTH, widthOfSpread, writeElements, writeSmallNumbers } from "./packing.js";

const Encoding = { numbers: 0, dictionary: 1, text: 2, cells: 3 } as const;

/** Roughly what a decoded string or object costs on the heap, beyond its characters. */
const HEAP_BYTES_PER_VALUE = 48;

let sharedZeros = new Uint8Array(8192);

/** The elements of every constant column, which therefore has the shape of a narrow one and takes no room. */
function zeros(count: number): Uint8Array {
  if (sharedZeros.length < count) sharedZeros = new Uint8Array(count * 2);
  return sharedZeros.subarray(0, count);
}

export function constantVector(cell: Cell, count: number): Vector {
  return { kind: "dictionary", codes: zeros(count), entries: [cell] };
}

function writeNulls(writer: ByteWriter, nulls: NullFlags): void {
  writer.byte(nulls ? 1 : 0);
  if (nulls) writeSmallNumbers(writer, nulls, 1);
}

const readNulls = (reader: ByteReader, count: number): NullFlags =>
  reader.byte() === 1 ? readElements(reader, Uint8Array, count) : null;

function widthFor(min: number, max: number): number {
  if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max)) return 8;
  return max === min ? 0 : widthOfSpread(max - min);
}

let numberScratch = new Float64Array(0);

/** Zeros to fill and hand to `writeNumbers`. They last until the next call. */
export function blankNumbers(count: number): Float64Array {
  if (numberScratch.length < count) numberScratch = new Float64Array(count * 2);
  return numberScratch.subarray(0, count).fill(0);
}

/** `bounds` are those of integers, and are left out for floats. `values` is overwritten. */
export function writeNumbers(
  writer: ByteWriter,
  values: Float64Array,
  nulls: NullFlags,
  bounds: { readonly min: number; readonly max: number } | undefined,
): void {
  const isAllNull = bounds !== undefined && bounds.min > bounds.max;
  const width = isAllNull ? 0 : bounds ? widthFor(bounds.min, bounds.max) : 8;
  const base = width === 8 || isAllNull ? 0 : bounds!.min;
  writer.byte(Encoding.numbers);
  writer.byte(width);
  writer.double(base);
  writeNulls(writer, nulls);
  if (width === 0) return;
  if (base !== 0) for (let row = 0; row < values.length; row++) values[row] -= base;
  if (nulls) for (let row = 0; row < values.length; row++) if (nulls[row] === 1) values[row] = 0;
  const greatest = bounds && bounds.max - base;
  const isExact = bounds !== undefined && Math.max(greatest!, base - bounds.min) < 2 ** 52;
  writeElements(writer, values, TYPE_OF_WIDTH[width], isExact ? greatest : undefined);
}

function readNumbers(reader: ByteReader, width: number, count: number): NumberVector["data"] {
  return width === 0
    ? zeros(count)
    : (readElements(reader, TYPE_OF_WIDTH[width], count) as NumberVector["data"]);
}

export function writeDictionary(
  writer: ByteWriter,
  entries: readonly Cell[],
  codes: Uint8Array,
  encoding: TextEncoding,
): void {
  writer.byte(Encoding.dictionary);
  writer.list(entries, (entry) => writeCell(writer, entry, encoding));
  if (entries.length > 1) writeSmallNumbers(writer, codes, entries.length - 1);
}

export function writeText(
  writer: ByteWriter,
  bytes: Buffer,
  offsets: Uint32Array,
  nulls: NullFlags,
  encoding: TextEncoding,
): void {
  writer.byte(Encoding.text);
  writer.byte(encoding === "latin1" || isAscii(bytes) ? 1 : 0);
  writeNulls(writer, nulls);
  writer.bytes(bytes);
  writeElements(writer, new Float64Array(offsets), Uint32Array, bytes.length);
}

export function writeCells(writer: ByteWriter, cells: readonly Cell[], encoding: TextEncoding): void {
  writer.byte(Encoding.cells);
  for (const cell of cells) writeCell(writer, cell, encoding);
}

export function readColumn(reader: ByteReader, count: number): Vector {
  const encoding = reader.byte();
  switch (encoding) {
    case Encoding.numbers: {
      const width = reader.byte();
      const base = reader.double();
      const nulls = readNulls(reader, count);
      return { kind: "numbers", data: readNumbers(reader, width, count), base, nulls };
    }
    case Encoding.dictionary: {
      const entries = reader.list(() => readCell(reader));
      return {
        kind: "dictionary",
        codes: readNumbers(reader, entries.length > 1 ? 1 : 0, count) as Uint8Array,
        entries,
      };
    }
    case Encoding.text: {
      const ascii = reader.byte() === 1;
      const nulls = readNulls(reader, count);
      const bytes = reader.bytes();
      return { kind: "text", bytes, offsets: readElements(reader, Uint32Array, count + 1), ascii, nulls };
    }
    case Encoding.cells:
      return valueVector(Array.from({ length: count }, () => readCell(reader)));
    default:
      throw new Error(`unknown column encoding ${encoding}`);
  }
}

/** The memory that a vector which was read keeps, apart from `counted`. */
export function heldBytes(vector: Vector, counted?: ArrayBufferLike): number {
  const sizeOf = (array: ArrayBufferView | null): number =>
    array && array.buffer !== counted && array.buffer !== sharedZeros.buffer ? array.byteLength : 0;
  const heapBytes = (values: readonly unknown[]): number =>
    values.reduce<number>(
      (sum, value) => sum + HEAP_BYTES_PER_VALUE + (typeof value === "string" ? value.length : 0),
      0,
    );
  switch (vector.kind) {
    case "numbers":
      return sizeOf(vector.data) + sizeOf(vector.nulls);
    case "dictionary":
      return sizeOf(vector.codes) + heapBytes(vector.entries);
    case "text":
      return sizeOf(vector.bytes) + sizeOf(vector.offsets) + sizeOf(vector.nulls);
    case "values":
      return heapBytes(vector.values);
  }
}
