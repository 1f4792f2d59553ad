// Finds the messages of an Arrow stream, or of an Arrow file, and has the library decode them one at a time.
import type { DictionaryBatch, Message, RecordBatch, Schema } from "@uwdata/flechette";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { readWithin, type ByteSource, type Reading } from "../file.js";
import { flechette } from "../libraries.js";
import { checkLimit, decoding, expectIntact, MAX_METADATA_BYTES, sizeOf } from "../limits.js";
import { checkFooter, checkMessage } from "./bounds.js";

export interface Contents {
  readonly schema: Schema;
  /** Each dictionary comes before the rows that use it. */
  batches(reading: Reading): Iterable<RecordBatch | DictionaryBatch>;
}

const MAGIC = "ARROW1";
const CONTINUATION = -1;
const PREFIX_BYTES = 8;
const MESSAGE_TYPES = { schema: 1, dictionary: 2, record: 3 };
const SLOTS = { version: 4, schema: 6, dictionaries: 8, records: 10, bodyLength: 10 };

function readMetadata(source: ByteSource, position: number, length: number): Buffer {
  expectIntact(length <= source.size, "it ends too early");
  checkLimit(length, MAX_METADATA_BYTES, "bytes of metadata");
  return readWithin(source, position, length);
}

/** Undefined for the mark that ends a stream. Its `index` is its length. */
function messageAt(source: ByteSource, position: number, reading?: Reading): Message | undefined {
  const prefix = readWithin(source, position, PREFIX_BYTES);
  expectIntact(prefix.readInt32LE() === CONTINUATION, "a message does not begin where it should");
  const length = prefix.readInt32LE(4);
  if (length === 0) return undefined;
  const metadata = readMetadata(source, position + PREFIX_BYTES, length);
  checkMessage(metadata);
  const { decodeMessage, readInt64, readObject } = flechette();
  const bodyBytes = sizeOf(decoding(() => readObject(metadata, 0)(SLOTS.bodyLength, readInt64, 0)));
  expectIntact(position + bodyBytes <= source.size && (reading || bodyBytes === 0), "it ends too early");
  reading?.check(bodyBytes);
  const bytes = readWithin(source, position, PREFIX_BYTES + length + bodyBytes);
  return decoding(() => decodeMessage(bytes, 0));
}

function batchIn(message: Message | undefined): RecordBatch | DictionaryBatch {
  const isBatch = message?.type === MESSAGE_TYPES.record || message?.type === MESSAGE_TYPES.dictionary;
  expectIntact(isBatch && message.content, "a message is of the wrong kind");
  return message.content as RecordBatch | DictionaryBatch;
}

function streamContents(source: ByteSource): Contents {
  const first = messageAt(source, 0);
  expectIntact(first?.type === MESSAGE_TYPES.schema && first.content, "it does not begin with a schema");
  return {
    schema: first.content as Schema,
    *batches(reading) {
      for (let position = first.index; position < source.size;) {
        const message = messageAt(source, position, reading);
        if (!message)
          return expectIntact(position + PREFIX_BYTES === source.size, "it goes on after its end");
        position += message.index;
        yield batchIn(message);
      }
    },
  };
}

function fileContents(source: ByteSource): Contents {
  const end = source.size - MAGIC.length - 4;
  const tail = readWithin(source, end, MAGIC.length + 4);
  expectIntact(tail.toString("latin1", 4) === MAGIC, "it ends too early");
  const footer = readMetadata(source, end - tail.readInt32LE(), tail.readInt32LE());
  checkFooter(footer);
  const { decodeBlocks, decodeSchema, readInt16, readObject, Version } = flechette();
  const slotAt = readObject(footer, 0);
  const version = slotAt(SLOTS.version, readInt16, Version.V1) as Schema["version"];
  const schema = decoding(() => slotAt(SLOTS.schema, (bytes, at) => decodeSchema(bytes, at, version!)));
  expectIntact(schema, "it has no schema");
  const blocks = [SLOTS.dictionaries, SLOTS.records].flatMap((slot) =>
    decoding(() => slotAt(slot, decodeBlocks, [])),
  );
  return {
    schema,
    *batches(reading) {
      for (const { offset } of blocks) yield batchIn(messageAt(source, offset, reading));
    },
  };
}

export function contentsOf(source: ByteSource): Contents {
  const start = source.size >= PREFIX_BYTES ? source.read(0, PREFIX_BYTES) : undefined;
  if (start?.toString("latin1", 0, MAGIC.length) === MAGIC) return fileContents(source);
  if (start?.readInt32LE() === CONTINUATION) return streamContents(source);
  throw new SqlError(SqlState.badCopyFileFormat, "the file is not an Arrow stream or file");
}
