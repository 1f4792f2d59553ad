// A worker thread's part in COPY FROM: it converts a piece of the input that begins and ends with a line.
// It reports nothing. At any fault or surprise it gives up, and the main thread then reads that piece itself.
import type { Environment } from "../../sql/core/environment.js";
import { unpack } from "../../sql/core/portable.js";
import type { Typed } from "../../sql/core/type.js";
import { batchOf } from "../../sql/data/batch.js";
import type { NumberVector } from "../../sql/data/vector.js";
import { ByteReader, ByteWriter } from "../../storage/format/bytes.js";
import { batchFromBytes, bytesOfBatch } from "../spill/batch-bytes.js";
import { ColumnConverter, contentOf, type Conversion } from "./columns.js";
import type { CopyOptions } from "./options.js";
import { lineReaderFor } from "./readers.js";
import type { ConvertedRecords } from "./violations.js";

export interface PieceRecipe {
  readonly columns: readonly (Typed & { readonly name: string })[];
  /** The positions of those to convert. */
  readonly converted: readonly number[];
  readonly tableNames: readonly string[];
  readonly options: CopyOptions;
  readonly environment: Environment;
}

export interface PieceRequest {
  readonly kind: "piece";
  readonly recipe: Uint8Array;
  readonly bytes: Uint8Array;
}

/** A reader that is past its first line looks for no byte-order mark. */
const LINES_BEFORE_PIECE = 1;
const NONE_SKIPPED = new Set<number>();

const writer = new ByteWriter();

/** Empty if it gave up. Otherwise each batch, with a last column of line numbers, and after it the number of the last line read. */
export function convertPiece({ recipe, bytes }: PieceRequest): Uint8Array {
  const { columns, converted, tableNames, options, environment } = unpack<PieceRecipe>(recipe);
  const records = lineReaderFor(
    columns.map(({ name }) => name),
    tableNames,
    { ...options, header: false },
  );
  const converters = converted.map((position) => new ColumnConverter(position, columns[position]));
  let hasFault = false;
  records.line = LINES_BEFORE_PIECE;
  records.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  writer.clear();
  while (!hasFault && records.read()) {
    if (records.failure) return new Uint8Array(0);
    const conversion: Conversion = {
      records,
      content: contentOf(records),
      environment,
      reject: () => (hasFault = true),
    };
    const vectors = converters.map((converter) => converter.convert(conversion));
    vectors.push({ kind: "numbers", data: records.lines.subarray(0, records.count), base: 0, nulls: null });
    const batch = bytesOfBatch(batchOf(vectors, records.count));
    writer.double(batch.length);
    writer.array(batch);
    writer.array(Float64Array.of(records.line));
  }
  return hasFault || !records.isBetweenLines ? new Uint8Array(0) : new Uint8Array(writer.written);
}

/** `linesBefore` is the number of the line before the piece. */
export function readPiece(
  bytes: Uint8Array,
  linesBefore: number,
): { parts: ConvertedRecords[]; lastLine: number } {
  const reader = new ByteReader(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  const parts: ConvertedRecords[] = [];
  const shift = linesBefore - LINES_BEFORE_PIECE;
  let lastLine = linesBefore;
  while (!reader.isAtEnd) {
    const { columns, count } = batchFromBytes(reader.rawBytes(reader.double()));
    lastLine = reader.array(Float64Array, 1)[0] + shift;
    const lines = (columns.at(-1) as NumberVector).data as Float64Array;
    for (let row = 0; row < count; row++) lines[row] += shift;
    parts.push({ batch: batchOf(columns.slice(0, -1), count), lines, skipped: NONE_SKIPPED });
  }
  return { parts, lastLine };
}
