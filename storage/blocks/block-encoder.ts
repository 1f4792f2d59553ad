// Makes the bytes that `block.ts` draws, and their descriptor, from some spans.
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { ByteWriter } from "../format/bytes.js";
import { LargeValue } from "../format/cell.js";
import { unionFormat, type Column } from "../format/row-format.js";
import { countRows, type Span } from "../versions/merge.js";
import { Operation } from "../versions/source.js";
import { BlockSummary } from "./block-summary.js";
import { blankNumbers, writeNumbers, writeText } from "./column-codec.js";
import { ColumnEncoder, type LargeValueSink } from "./column-encoder.js";
import { makeDescriptor, type Descriptor } from "./descriptor.js";

export interface EncodingOptions {
  readonly largeValueBytes: number;
  /** The inactive area needs none. */
  readonly withSummaries: boolean;
  /** A longer column is stored apart. */
  readonly partBytes: number;
  storeLargeValue(value: string, column: Column): LargeValue;
  /** Must copy the bytes. */
  storePart(bytes: Buffer): void;
}

/** Puts each column in the head or apart. */
class ColumnPlacer {
  readonly places: number[] = [];
  partCount = 0;
  partBytes = 0;

  constructor(
    readonly head: ByteWriter,
    readonly options: EncodingOptions,
  ) {}

  /** Every column starts aligned, so that it can be moved. */
  place<Result>(write: (writer: ByteWriter) => Result): Result {
    const { head, options } = this;
    while (head.length % 8 !== 0) head.byte(0);
    const start = head.length;
    const result = write(head);
    if (head.length - start <= options.partBytes) this.places.push(2 * start);
    else {
      this.places.push(2 * this.partCount++ + 1);
      options.storePart(head.buffer.subarray(start, head.length));
      this.partBytes += head.length - start;
      head.length = start;
    }
    return result;
  }
}

class LargeValueList implements LargeValueSink {
  readonly largeValueBytes: number;
  readonly ids: number[] = [];
  readonly columnIds = new Set<number>();
  bytes = 0;
  readonly #options: EncodingOptions;

  constructor(options: EncodingOptions) {
    this.largeValueBytes = options.largeValueBytes;
    this.#options = options;
  }

  keep(cell: string | LargeValue, column: Column): LargeValue {
    const large = cell instanceof LargeValue ? cell : this.#options.storeLargeValue(cell, column);
    this.ids.push(large.id);
    this.columnIds.add(column.id);
    this.bytes += large.length;
    return large;
  }
}

function writeStamps(
  writer: ByteWriter,
  spans: readonly Span[],
  count: number,
): { minStamp: number; maxStamp: number } {
  const stamps = blankNumbers(count);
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
  const operations = blankNumbers(count);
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
      part.source.writeKey(keys, row);
      offsets[++at] = keys.length;
    }
  }
  writeText(writer, keys.written, offsets, null, "latin1");
}

/** Fills an empty writer with the head. It may pause between columns. */
export function* encodeBlock(
  writer: ByteWriter,
  spans: readonly Span[],
  options: EncodingOptions,
): Task<Descriptor> {
  const count = countRows(spans);
  const first = spans[0];
  const last = spans[spans.length - 1];
  const format = spans.reduce(
    (union, span) => unionFormat(union, span.part.source.format),
    first.part.source.format,
  );
  const largeValues = new LargeValueList(options);
  const placer = new ColumnPlacer(writer, options);

  const encoders = format.columns.map((column) => new ColumnEncoder(column, spans, count, largeValues));
  for (const encoder of encoders) {
    placer.place((into) => encoder.write(into));
    // Nothing refers to its large values until the block is whole, so a checkpoint would take them for garbage.
    if (largeValues.ids.length === 0 && sliceIsOver()) yield* pause();
  }
  const stampBounds = placer.place((into) => writeStamps(into, spans, count));
  const operationCounts = placer.place((into) => writeOperations(into, spans, count));
  const keyEncoders = format.integerKey.map(({ column }) => encoders[format.positionOf(column.id)!]);
  if (keyEncoders.length === 0 || !keyEncoders.every((encoder) => encoder.isPlainNumbers))
    placer.place((into) => writeKeys(into, spans, count));

  const footerOffset = writer.length;
  writer.text(format.encoded, "latin1");
  writer.list(placer.places, (place) => writer.varint(place));
  writer.uint32(footerOffset);
  return makeDescriptor({
    firstKey: first.part.source.keyAt(first.from),
    lastKey: last.part.source.keyAt(last.to - 1),
    count,
    ...operationCounts,
    bytes: writer.length + placer.partBytes,
    partCount: placer.partCount,
    largeBytes: largeValues.bytes,
    repeats: spans.some((span) => span.superseded),
    ...stampBounds,
    largeValueIds: largeValues.ids,
    largeColumnIds: [...largeValues.columnIds],
    summary: new BlockSummary(options.withSummaries ? encoders : []),
  });
}
