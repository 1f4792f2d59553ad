// The levels and values of one page, decoded by the library once their counts have been checked.
import type { Encoding, SchemaElement } from "hyparquet";
import type { DataReader } from "hyparquet/src/types.js";
import { unsupported } from "../../../sql/core/errors.js";
import { checkHeap } from "../../../sql/core/heap.js";
import { hyparquet } from "../libraries.js";
import { decoding, expectIntact } from "../limits.js";
import type { Raw } from "../scalars.js";
import type { RawValues } from "../vectors.js";
import { checkDeltas, checkRuns } from "./bounds.js";

/** Gives a page's next values. */
export type ValueSource = (count: number) => RawValues;

/** What the heap needs for a Uint8Array. */
const VIEW_BYTES = 120;
/** The library misreads wider ones, which no dictionary within the limit needs. */
const MAX_RUN_WIDTH = 24;

const expectWithin = ({ view, offset }: DataReader): void =>
  expectIntact(offset <= view.byteLength, "a page ends too early");

/** Without `length`, the runs begin with theirs. */
export function readRuns<Output extends Uint8Array | Int32Array>(
  reader: DataReader,
  width: number,
  output: Output,
  length?: number,
): Output {
  if (width > MAX_RUN_WIDTH) throw unsupported(`a Parquet dictionary with codes of ${width} bits`);
  checkRuns({ ...reader, offset: reader.offset + (length === undefined ? 4 : 0) }, width, output.length);
  decoding(() => hyparquet().readRleBitPackedHybrid(reader, width, output, length));
  expectWithin(reader);
  return output;
}

export function readPlain(reader: DataReader, element: SchemaElement, count: number): RawValues {
  const values = decoding(() => hyparquet().readPlain(reader, element.type!, count, element.type_length));
  expectWithin(reader);
  return values as RawValues;
}

function readDeltas<Output extends Int32Array | BigInt64Array>(reader: DataReader, output: Output): Output {
  checkDeltas(reader, output.length);
  decoding(() => hyparquet().deltaBinaryUnpack(reader, output.length, output));
  return output;
}

/** With `sharesPrefixes`, a value may begin with a part of the one before. */
function readDeltaBytes(
  reader: DataReader,
  count: number,
  sharesPrefixes: boolean,
  hold: Hold,
): Uint8Array[] {
  const ahead = { ...reader };
  const prefixes = sharesPrefixes ? readDeltas(ahead, new Int32Array(count)) : new Int32Array(count);
  const suffixes = readDeltas(ahead, new Int32Array(count));
  let bytes = 0;
  for (let index = 0, previous = 0; index < count; index++) {
    const isPossible = prefixes[index] >= 0 && prefixes[index] <= previous && suffixes[index] >= 0;
    expectIntact(isPossible, "a value has an impossible length");
    previous = prefixes[index] + suffixes[index];
    bytes += previous;
    ahead.offset += suffixes[index];
  }
  expectWithin(ahead);
  hold(bytes);
  const values = new Array<Uint8Array>(count);
  const { deltaByteArray, deltaLengthByteArray } = hyparquet();
  decoding(() => (sharesPrefixes ? deltaByteArray : deltaLengthByteArray)(reader, count, values));
  return values;
}

type Hold = (bytes: number) => void;

function readAll(
  reader: DataReader,
  element: SchemaElement,
  encoding: Encoding,
  count: number,
  hold: Hold,
): RawValues {
  const { type, type_length: length } = element;
  const isBytes = type === "BYTE_ARRAY" || type === "FIXED_LEN_BYTE_ARRAY";
  hold(count * 8);
  checkHeap(count * (isBytes ? VIEW_BYTES : 8));
  if (encoding === "PLAIN") return readPlain(reader, element, count);
  if (encoding === "RLE" && type === "BOOLEAN")
    return Array.from(readRuns(reader, 1, new Uint8Array(count)), Boolean);
  if (encoding === "DELTA_BINARY_PACKED" && type === "INT32")
    return readDeltas(reader, new Int32Array(count));
  if (encoding === "DELTA_BINARY_PACKED" && type === "INT64")
    return readDeltas(reader, new BigInt64Array(count));
  if (isBytes && (encoding === "DELTA_BYTE_ARRAY" || encoding === "DELTA_LENGTH_BYTE_ARRAY")) {
    const values = readDeltaBytes(reader, count, encoding === "DELTA_BYTE_ARRAY", hold);
    const fit = type === "BYTE_ARRAY" || values.every((value) => value.length === length);
    expectIntact(fit, "a value has an impossible length");
    return values;
  }
  if (encoding !== "BYTE_STREAM_SPLIT")
    throw unsupported(`the Parquet encoding ${encoding ?? "of a later version"} for ${type}`);
  expectWithin({ ...reader, offset: reader.offset + count * (isBytes ? length! : 4) });
  return decoding(() => hyparquet().byteStreamSplit(reader, count, type!, length)) as RawValues;
}

export function inSlices(values: RawValues): ValueSource {
  let taken = 0;
  return (count) => (values as Raw[]).slice(taken, (taken += count));
}

/** For a page of `count` values that are not codes. `hold` is told of the memory that they take. */
export function valueSource(
  reader: DataReader,
  element: SchemaElement,
  encoding: Encoding,
  count: number,
  hold: Hold,
): ValueSource {
  if (count === 0) return () => [];
  if (encoding === "PLAIN" && element.type !== "BOOLEAN")
    return (wanted) => readPlain(reader, element, wanted);
  return inSlices(readAll(reader, element, encoding, count, hold));
}
