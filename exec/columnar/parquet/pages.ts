// One leaf's values in one row group, read a page at a time.
import { crc32 } from "node:zlib";
import type { ColumnMetaData, Encoding } from "hyparquet";
import type { DataReader, PageHeader } from "hyparquet/src/types.js";
import { unsupported } from "../../../sql/core/errors.js";
import { checkHeap } from "../../../sql/core/heap.js";
import type { Value } from "../../../sql/core/value.js";
import type { NullFlags, Vector } from "../../../sql/data/vector.js";
import { bufferOf, viewOf, type Decompress } from "../codecs.js";
import { readWithin, type ByteSource, type Reading } from "../file.js";
import { hyparquet } from "../libraries.js";
import { checkLimit, decoding, expectIntact, MAX_METADATA_BYTES, MAX_VALUES, sizeOf } from "../limits.js";
import { textScalar } from "../scalars.js";
import { valuesOf, vectorOf } from "../vectors.js";
import { checkThrift } from "./bounds.js";
import { Dictionary } from "./dictionary.js";
import { readPlain, readRuns, valueSource } from "./encodings.js";
import { readPlainTexts } from "./plain-text.js";
import type { Leaf } from "./schema.js";

/** A page has an entry for each value, NULL or empty list. Levels that are all the same may be left out: each is then a value, and begins a row. */
export interface Page {
  readonly count: number;
  readonly repetitions: Uint8Array | undefined;
  readonly definitions: Uint8Array | undefined;
  /** Both take the next `count` of the values that are there. */
  vector(count: number, nulls: NullFlags): Vector;
  values(count: number): Value[];
}

type Levels = Pick<Page, "count" | "repetitions" | "definitions">;

/** Enough for a header, unless it has long statistics. */
const USUAL_HEADER_BYTES = 1024;
const HEAP_BYTES_PER_ENTRY = 200;

const readerOf = (bytes: Uint8Array): DataReader => ({ view: viewOf(bytes), offset: 0 });

export function countAt(levels: Uint8Array, level: number): number {
  let count = 0;
  for (let index = 0; index < levels.length; index++) if (levels[index] === level) count++;
  return count;
}

export class PageReader {
  #position: number;
  #entriesLeft: number;
  #dictionary: Dictionary | undefined;

  constructor(
    readonly source: ByteSource,
    readonly leaf: Leaf,
    chunk: ColumnMetaData,
    readonly decompress: Decompress,
    readonly reading: Reading,
  ) {
    expectIntact(chunk.type === leaf.element.type, "a column's data is not of the type in its schema");
    // Some writers give 0 for what the chunk does not have.
    const starts = [chunk.dictionary_page_offset, chunk.data_page_offset].filter(Boolean).map(sizeOf);
    this.#position = Math.min(...starts, source.size);
    this.#entriesLeft = sizeOf(chunk.num_values);
  }

  get hasMore(): boolean {
    return this.#entriesLeft > 0;
  }

  /** Undefined if the page was one that holds no rows. */
  next(): Page | undefined {
    expectIntact(this.hasMore, "a column has fewer values than its row group has rows");
    const header = this.#header();
    const size = header.compressed_page_size;
    this.reading.release(this);
    this.reading.hold(this, Math.max(size, header.uncompressed_page_size));
    const bytes = readWithin(this.source, this.#position, size);
    this.#position += size;
    expectIntact(header.crc === undefined || header.crc === (crc32(bytes) | 0), "a page fails its checksum");
    if (header.type === "DATA_PAGE") return this.#dataPage(header, bytes);
    if (header.type === "DATA_PAGE_V2") return this.#dataPageV2(header, bytes);
    expectIntact(header.type === "DICTIONARY_PAGE" && !this.#dictionary, "a page is of the wrong kind");
    this.#readDictionary(header, bytes);
    return undefined;
  }

  #header(): PageHeader {
    const checked = (length: number): DataReader => {
      const available = Math.min(length, this.source.size - this.#position);
      const reader = readerOf(readWithin(this.source, this.#position, available));
      checkThrift(reader);
      return reader;
    };
    let reader: DataReader | undefined;
    for (let length = USUAL_HEADER_BYTES; !reader; length *= 16) {
      try {
        reader = checked(length);
      } catch (error) {
        if (length >= Math.min(MAX_METADATA_BYTES, this.source.size)) throw error;
      }
    }
    const header = decoding(() => hyparquet().parquetHeader(reader));
    this.#position += reader.offset;
    // The library gives each field as whatever type the file says it has.
    return {
      ...header,
      compressed_page_size: sizeOf(header.compressed_page_size),
      uncompressed_page_size: sizeOf(header.uncompressed_page_size),
    };
  }

  #count(stated: number | undefined): number {
    const count = sizeOf(stated);
    checkLimit(count, MAX_VALUES, "values in a page");
    return count;
  }

  #readDictionary(header: PageHeader, bytes: Buffer): void {
    const { leaf, reading } = this;
    const count = this.#count(header.dictionary_page_header?.num_values);
    reading.hold(leaf, header.uncompressed_page_size + 8 * count);
    checkHeap(header.uncompressed_page_size + count * HEAP_BYTES_PER_ENTRY);
    const reader = readerOf(this.decompress(bytes, header.uncompressed_page_size));
    this.#dictionary = new Dictionary(leaf.scalar, readPlain(reader, leaf.element, count), reading);
  }

  /** `lengths` are those of the repetition and definition levels, if the page's header has them. */
  #levels(reader: DataReader, stated: number, lengths: readonly number[] = []): Levels {
    const count = this.#count(stated);
    this.#entriesLeft -= count;
    this.reading.hold(this, 2 * count);
    const [repetitions, definitions] = [this.leaf.listDefinitions.length, this.leaf.maxDefinition].map(
      (max, index) => {
        if (max > 0) return readRuns(reader, 32 - Math.clz32(max), new Uint8Array(count), lengths[index]);
        reader.offset += lengths[index] ?? 0;
        return undefined;
      },
    );
    return { count, repetitions, definitions };
  }

  #dataPage({ data_page_header: header, uncompressed_page_size: size }: PageHeader, bytes: Buffer): Page {
    expectIntact(header, "a page has no header");
    if (this.leaf.maxDefinition > 0 && header.definition_level_encoding === "BIT_PACKED")
      throw unsupported("the Parquet encoding BIT_PACKED");
    const reader = readerOf(this.decompress(bytes, size));
    return this.#page(this.#levels(reader, header.num_values), reader, header.encoding);
  }

  #dataPageV2(
    { data_page_header_v2: header, uncompressed_page_size: size }: PageHeader,
    bytes: Buffer,
  ): Page {
    expectIntact(header, "a page has no header");
    const lengths = [header.repetition_levels_byte_length, header.definition_levels_byte_length].map(sizeOf);
    const levelBytes = lengths[0] + lengths[1];
    const levels = this.#levels(readerOf(bytes.subarray(0, levelBytes)), header.num_values, lengths);
    const rest = bytes.subarray(levelBytes);
    const values = header.is_compressed ? this.decompress(rest, sizeOf(size - levelBytes)) : rest;
    return this.#page(levels, readerOf(values), header.encoding);
  }

  #page(given: Levels, reader: DataReader, encoding: Encoding): Page {
    const { leaf, reading } = this;
    const hasNoNulls = leaf.maxDefinition === 1 && !bufferOf(given.definitions!).includes(0);
    const levels = hasNoNulls ? { ...given, definitions: undefined } : given;
    const count = levels.definitions ? countAt(levels.definitions, leaf.maxDefinition) : levels.count;
    if (count > 0 && (encoding === "RLE_DICTIONARY" || encoding === "PLAIN_DICTIONARY"))
      return this.#pageOfCodes(levels, reader, count);
    const take = valueSource(reader, leaf.element, encoding, count, (bytes) => reading.hold(this, bytes));
    const isPlainText =
      encoding === "PLAIN" && leaf.element.type === "BYTE_ARRAY" && leaf.scalar === textScalar;
    return {
      ...levels,
      vector: (wanted, nulls) =>
        (isPlainText && readPlainTexts(reader, wanted, nulls)) ||
        vectorOf(leaf.scalar, take(wanted), nulls, reading),
      values: (wanted) => valuesOf(leaf.scalar, take(wanted), reading),
    };
  }

  #pageOfCodes(levels: Levels, reader: DataReader, count: number): Page {
    const dictionary = this.#dictionary;
    expectIntact(dictionary, "a page has no dictionary");
    this.reading.hold(this, 4 * count);
    const codes = new Int32Array(count);
    const width = decoding(() => reader.view.getUint8(reader.offset++));
    if (width > 0) readRuns(reader, width, codes, 0);
    dictionary.check(codes);
    let taken = 0;
    const take = (wanted: number): Int32Array => codes.subarray(taken, (taken += wanted));
    return {
      ...levels,
      vector: (wanted, nulls) => dictionary.vector(take(wanted), nulls),
      values: (wanted) => dictionary.values(take(wanted)),
    };
  }
}
