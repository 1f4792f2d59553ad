// An Arrow stream or file as batches. One of its record batches is in memory at a time, and all its dictionaries.
import type { DictionaryBatch, RecordBatch } from "@uwdata/flechette";
import { unsupported } from "../../../sql/core/errors.js";
import { pushPiece } from "../../../sql/core/heap.js";
import type { Field } from "../../../sql/core/type.js";
import type { Value } from "../../../sql/core/value.js";
import { batchOf, type Stream } from "../../../sql/data/batch.js";
import { sliceIsOver } from "../../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../../sql/tasks/task.js";
import {
  batchRowsFor,
  columnName,
  inColumn,
  type ByteSource,
  type ColumnarFile,
  type Reading,
} from "../file.js";
import { flechette } from "../libraries.js";
import { checkLimit, decoding, expectIntact, MAX_FIELDS, MAX_VALUES, sizeOf } from "../limits.js";
import { typeOfShape } from "../shapes.js";
import { contentsOf, type Contents } from "./messages.js";
import { arrowField, type ArrowField } from "./schema.js";
import { nestedValueAt, vectorReader, type ArrowArray, type Context } from "./values.js";

/** By their numbers in the format. */
const CODECS = ["LZ4_FRAME", "ZSTD"];

function withDescendants(field: ArrowField): ArrowField[] {
  const inner = field.dictionary ? [field.dictionary.entries] : field.children;
  return [field, ...inner.flatMap(withDescendants)];
}

function checkSizes({ length, nodes, regions, variadic, body }: RecordBatch): void {
  for (const size of [length, ...nodes.flatMap((node) => [node.length, node.nullCount])]) sizeOf(size);
  const isWithin = regions.every((region) => sizeOf(region.offset) + sizeOf(region.length) <= body!.length);
  expectIntact(isWithin && variadic.every((count) => count <= regions.length), "a buffer is out of place");
}

export class ArrowFile implements ColumnarFile {
  readonly fields: readonly Field[];
  readonly #contents: Contents;
  readonly #columns: readonly ArrowField[];
  readonly #dictionaryFields = new Map<number, ArrowField>();

  constructor(source: ByteSource) {
    this.#contents = contentsOf(source);
    const { fields, endianness } = this.#contents.schema;
    if (endianness) throw unsupported("big-endian Arrow data");
    this.#columns = fields.map(arrowField);
    const all = this.#columns.flatMap(withDescendants);
    checkLimit(all.length, MAX_FIELDS, "fields");
    for (const { id, entries } of all.flatMap(({ dictionary }) => dictionary ?? [])) {
      if (this.#dictionaryFields.has(id)) throw unsupported("an Arrow dictionary that columns share");
      this.#dictionaryFields.set(id, entries);
    }
    this.fields = this.#columns.map(({ shape }, position) => ({
      name: columnName(fields[position].name, position),
      ...typeOfShape(shape),
    }));
  }

  *batches(positions: readonly number[], reading: Reading): Stream {
    const dictionaries = new Map<number, Value[]>();
    const context: Context = { reading, dictionaries, valueCount: 0 };
    for (const batch of this.#contents.batches(reading)) {
      if ("id" in batch) dictionaries.set(batch.id, yield* this.#entries(batch, dictionaries, context));
      else yield* this.#rows(batch, positions, context);
      reading.releaseAll();
      if (sliceIsOver()) yield* pause();
    }
  }

  *#arrays(batch: RecordBatch, fields: readonly ArrowField[], reading: Reading): Task<ArrowArray[]> {
    checkSizes(batch);
    const { createTable, field, setCompressionCodec } = flechette();
    if (batch.compression) {
      const decompress = yield* reading.decompressors.get(CODECS[batch.compression.codec]);
      // The library has one codec for the process, which serves this reader until the next wait.
      setCompressionCodec(batch.compression.codec, {
        encode: (bytes) => bytes,
        decode(bytes, size) {
          reading.hold(batch, sizeOf(size));
          return decompress(bytes, size!);
        },
      });
    }
    const schema = { ...this.#contents.schema, fields: fields.map(({ raw }) => field("", raw)) };
    const data = { schema, dictionaries: [], records: [batch], metadata: null };
    const table = decoding(() => createTable(data, { useBigInt: true, useDecimalInt: true }));
    const arrays = table.children.map((column) => column.data[0]);
    const isEven = batch.length === 0 || arrays.every((array) => array?.length === batch.length);
    expectIntact(isEven, "a column does not have a value for each row");
    return arrays;
  }

  *#entries(batch: DictionaryBatch, known: ReadonlyMap<number, Value[]>, context: Context): Task<Value[]> {
    const { id, isDelta, data, body } = batch;
    const field = this.#dictionaryFields.get(id);
    expectIntact(field && data, "a dictionary belongs to no column");
    const [array] = yield* this.#arrays({ ...data, body }, [field], context.reading);
    const entries = (isDelta && known.get(id)) || [];
    if (data.length === 0) return entries;
    checkLimit(entries.length + array.length, MAX_VALUES, "values in a dictionary");
    const valueAt = nestedValueAt(field, array, { ...context, valueCount: 0 });
    for (let index = 0; index < array.length; index++) {
      pushPiece(entries, valueAt(index));
      if (sliceIsOver()) yield* pause();
    }
    return entries;
  }

  *#rows(batch: RecordBatch, positions: readonly number[], context: Context): Stream {
    const arrays = yield* this.#arrays(batch, this.#columns, context.reading);
    const rowCount = batch.length!;
    if (rowCount === 0) return;
    const names = positions.map((position) => this.fields[position].name);
    const readers = positions.map((position, index) =>
      inColumn(names[index], () => vectorReader(this.#columns[position], arrays[position], context)),
    );
    const valueCount = batch.nodes.reduce((sum, { length }) => sum + length, 0);
    const batchRows = batchRowsFor(rowCount, valueCount);
    for (let start = 0; start < rowCount; start += batchRows) {
      const count = Math.min(batchRows, rowCount - start);
      const vectors = readers.map((read, index) => inColumn(names[index], () => read(start, count)));
      yield batchOf(vectors, count);
    }
  }
}
