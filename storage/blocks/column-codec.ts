// The bytes of one column of a block. Every encoding keeps random access, and all but `cells` are vectors as they lie.
// Arrays start at a multiple of their element size from the start of the block. `n` is the block's row count.
//
//     numbers      0 | width 0, 1, 2, 4 or 8 | base (double) | nulls | n elements of that width
//     dictionary   1 | entries (a list of cells) | n one-byte codes, unless there is one entry
//     text         2 | 1 if each byte is a character | nulls | length (varint) | bytes | n + 1 uint32 offsets
//     cells        3 | 1 if any is a large value | n cells
//
//     nulls        0, or 1 and then a byte for each row
//
// A number is the base plus its element: nothing at width 0, unsigned at 1 and 2, signed at 4. At 8 it is a double.
import { isAscii } from "node:buffer";
import { valueVector, type NullFlags, type NumberVector, type Vector } from "../../sql/data/vector.js";
import type { ByteReader, ByteWriter, TextEncoding } from "../format/bytes.js";
import { LargeValue, readCell, writeCell, type Cell } from "../format/cell.js";

const Encoding = { numbers: 0, dictionary: 1, text: 2, cells: 3 } as const;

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
  if (nulls) writer.array(nulls);
}

const readNulls = (reader: ByteReader, count: number): NullFlags =>
  reader.byte() === 1 ? reader.array(Uint8Array, count) : null;

function widthFor(min: number, max: number): number {
  if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max)) return 8;
  const spread = max - min;
  if (spread === 0) return 0;
  return spread < 2 ** 8 ? 1 : spread < 2 ** 16 ? 2 : spread < 2 ** 31 ? 4 : 8;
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
  if (width === 8) writer.array(values);
  else
    writer.array(
      width === 1 ? new Uint8Array(values) : width === 2 ? new Uint16Array(values) : new Int32Array(values),
    );
}

function readElements(reader: ByteReader, width: number, count: number): NumberVector["data"] {
  if (width === 0) return zeros(count);
  if (width === 1) return reader.array(Uint8Array, count);
  if (width === 2) return reader.array(Uint16Array, count);
  return width === 4 ? reader.array(Int32Array, count) : reader.array(Float64Array, count);
}

export function writeDictionary(
  writer: ByteWriter,
  entries: readonly Cell[],
  codes: Uint8Array,
  encoding: TextEncoding,
): void {
  writer.byte(Encoding.dictionary);
  writer.list(entries, (entry) => writeCell(writer, entry, encoding));
  if (entries.length > 1) writer.array(codes);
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
  writer.array(offsets);
}

export function writeCells(writer: ByteWriter, cells: readonly Cell[], encoding: TextEncoding): void {
  writer.byte(Encoding.cells);
  writer.byte(cells.some((cell) => cell instanceof LargeValue) ? 1 : 0);
  for (const cell of cells) writeCell(writer, cell, encoding);
}

export function columnHasLargeValues(block: Buffer, offset: number): boolean {
  return block[offset] === Encoding.cells && block[offset + 1] === 1;
}

export function readColumn(reader: ByteReader, count: number): Vector {
  const encoding = reader.byte();
  switch (encoding) {
    case Encoding.numbers: {
      const width = reader.byte();
      const base = reader.double();
      const nulls = readNulls(reader, count);
      return { kind: "numbers", data: readElements(reader, width, count), base, nulls };
    }
    case Encoding.dictionary: {
      const entries = reader.list(() => readCell(reader));
      return {
        kind: "dictionary",
        codes: readElements(reader, entries.length > 1 ? 1 : 0, count) as Uint8Array,
        entries,
      };
    }
    case Encoding.text: {
      const ascii = reader.byte() === 1;
      const nulls = readNulls(reader, count);
      const bytes = reader.bytes();
      return { kind: "text", bytes, offsets: reader.array(Uint32Array, count + 1), ascii, nulls };
    }
    case Encoding.cells:
      reader.byte();
      return valueVector(Array.from({ length: count }, () => readCell(reader)));
    default:
      throw new Error(`unknown column encoding ${encoding}`);
  }
}
