// Makes the bytes that `block.ts` draws, and their descriptor, from some spans.
import { ByteWriter } from "../format/bytes.js";
import { LargeValue } from "../format/cell.js";
import { unionFormat, type Column } from "../format/row-format.js";
import { countRows, type Span } from "../versions/merge.js";
import { Operation } from "../versions/source.js";
import { writeNumbers, writeText } from "./column-codec.js";
import { ColumnEncoder, type LargeValueSink } from "./column-encoder.js";
import { makeDescriptor, type Descriptor } from "./descriptor.js";

export interface EncodingOptions {
  readonly largeValueBytes: number;
  /** The inactive area needs none. */
  readonly withSummaries: boolean;
  storeLargeValue(value: string, column: Column): LargeValue;
}

class LargeValueList implements LargeValueSink {
  readonly largeValueBytes: number;
  readonly ids: number[] = [];
  bytes = 0;
  readonly #options: EncodingOptions;

  constructor(options: EncodingOptions) {
    this.largeValueBytes = options.largeValueBytes;
    this.#options = options;
  }

  keep(cell: string | LargeValue, column: Column): LargeValue {
    const large = cell instanceof LargeValue ? cell : this.#options.storeLargeValue(cell, column);
    this.ids.push(large.id);
    this.bytes += large.length;
    return large;
  }
}

function writeStamps(
  writer: ByteWriter,
  spans: readonly Span[],
  count: number,
): { minStamp: number; maxStamp: number } {
  const stamps = new Float64Array(count);
  let at = 0;
  let min = Infinity;
  let max = -Infinity;
  for (const { part, from, to } of spans) {
    for (let row = from; row < to; row++) {
      const stamp = part.stampAt(row);
      if (stamp < min) min = stamp;
      if (stamp > max) max = stamp;
      stamps[at++] = stamp;
    }
  }
  writeNumbers(writer, stamps, null, { min, max });
  return { minStamp: min, maxStamp: max };
}

function writeOperations(
  writer: ByteWriter,
  spans: readonly Span[],
  count: number,
): { inserts: number; deletes: number } {
  const operations = new Float64Array(count);
  const counts = [0, 0, 0];
  let at = 0;
  for (const span of spans) {
    for (let row = span.from; row < span.to; row++) {
      const operation = span.operation ?? span.part.source.operationAt(row);
      counts[operation]++;
      operations[at++] = operation;
    }
  }
  const bounds = { min: counts.findIndex(Boolean), max: counts.findLastIndex(Boolean) };
  writeNumbers(writer, operations, null, bounds);
  return { inserts: counts[Operation.insert], deletes: counts[Operation.delete] };
}

function writeKeys(writer: ByteWriter, spans: readonly Span[], count: number): void {
  const keys = new ByteWriter(count * 16);
  const offsets = new Uint32Array(count + 1);
  let at = 0;
  for (const { part, from, to } of spans) {
    for (let row = from; row < to; row++) {
      keys.rawText(part.source.keyAt(row), "latin1");
      offsets[++at] = keys.length;
    }
  }
  writeText(writer, keys.written, offsets, null, "latin1");
}

/** Fills an empty writer. */
export function encodeBlock(
  writer: ByteWriter,
  spans: readonly Span[],
  options: EncodingOptions,
): Descriptor {
  const count = countRows(spans);
  const first = spans[0];
  const last = spans[spans.length - 1];
  const format = spans.reduce(
    (union, span) => unionFormat(union, span.part.source.format),
    first.part.source.format,
  );
  const largeValues = new LargeValueList(options);
  const offsets: number[] = [];

  const encoders = format.columns.map((column) => new ColumnEncoder(column, spans, count, largeValues));
  for (const encoder of encoders) {
    offsets.push(writer.length);
    encoder.write(writer);
  }
  offsets.push(writer.length);
  const stampBounds = writeStamps(writer, spans, count);
  offsets.push(writer.length);
  const operationCounts = writeOperations(writer, spans, count);
  const keyEncoders = format.integerKey.map(({ column }) => encoders[format.positionOf(column.id)!]);
  if (keyEncoders.length === 0 || !keyEncoders.every((encoder) => encoder.isPlainNumbers)) {
    offsets.push(writer.length);
    writeKeys(writer, spans, count);
  }

  const footerOffset = writer.length;
  writer.text(format.encoded, "latin1");
  writer.list(offsets, (offset) => writer.varint(offset));
  writer.uint32(footerOffset);
  return makeDescriptor({
    firstKey: first.part.source.keyAt(first.from),
    lastKey: last.part.source.keyAt(last.to - 1),
    count,
    ...operationCounts,
    bytes: writer.length,
    largeBytes: largeValues.bytes,
    repeats: spans.some((span) => span.superseded),
    ...stampBounds,
    largeValueIds: largeValues.ids,
    columns: options.withSummaries ? encoders.map((encoder) => encoder.summary) : [],
  });
}
