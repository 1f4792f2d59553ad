// The first step of COPY FROM: chunks that are split anywhere become records, whose fields are ranges of bytes.
//
// Invariant: the work is linear in the input. A record that is not yet whole is looked at again only once the
// unread bytes have doubled.
import { SqlError, SqlState, type ErrorFields } from "../../sql/core/errors.js";
import { BATCH_ROWS } from "../../sql/data/batch.js";
import { MAX_VALUE_LENGTH } from "../../sql/types/value-errors.js";

/** In place of a field's start. */
export const NULL_FIELD = -1;
export const DEFAULT_FIELD = -2;

export const GATHER_BYTES = 1 << 20;
const MAX_FIELDS_PER_BATCH = 1 << 17;

export function badFormat(message: string, fields?: ErrorFields): SqlError {
  return new SqlError(SqlState.badCopyFileFormat, message, fields);
}

/** Field `column` of record `row` is `bytes` from `starts[row * width + column]` to `ends[…]`, with escapes undone. */
export abstract class RecordReader {
  bytes: Buffer = Buffer.alloc(0);
  count = 0;
  readonly capacity: number;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  /** Each record's line number, from 1. */
  readonly lines: Float64Array;
  /** The part of `bytes` that these records came from. */
  span: Buffer = this.bytes;
  /** The number of the line that was read last. */
  line = 0;
  /** What is wrong with the line that was read last. Faults in the records come first. */
  failure: SqlError | undefined;
  /** What looks wrong in a file that may load nonetheless. */
  warning: string | undefined;

  protected position = 0;
  protected isLastChunk = false;
  /** After the format's own end marker. */
  protected isFinished = false;
  #chunks: Buffer[] = [];
  #chunkBytes = 0;

  constructor(readonly width: number) {
    this.capacity = Math.min(BATCH_ROWS, Math.floor(MAX_FIELDS_PER_BATCH / (width || 1)));
    this.starts = new Int32Array(this.capacity * width);
    this.ends = new Int32Array(this.capacity * width);
    this.lines = new Float64Array(this.capacity);
  }

  /** Whether it has read all that it was given, and the next byte would begin an ordinary line. */
  get isBetweenLines(): boolean {
    return (
      !this.isFinished && this.#chunkBytes === 0 && this.position === this.bytes.length && this.isSettled
    );
  }

  /** Whether it is past all that is special about the start, and lines end with a line feed. */
  protected get isSettled(): boolean {
    return false;
  }

  /** Gives whether it is time to call `read`. The chunk is not changed. */
  push(chunk: Buffer, isLast: boolean): boolean {
    this.#chunks.push(chunk);
    this.#chunkBytes += chunk.length;
    const unread = this.bytes.subarray(this.position);
    if (!isLast && this.#chunkBytes < Math.max(GATHER_BYTES, unread.length)) return false;
    this.bytes = Buffer.concat([unread, ...this.#chunks]);
    this.position = 0;
    this.#chunks = [];
    this.#chunkBytes = 0;
    this.isLastChunk = isLast;
    this.onNewBytes();
    return true;
  }

  /** Replaces the records with the next ones. False if there are none for now. */
  read(): boolean {
    const start = this.position;
    this.count = 0;
    try {
      while (this.count < this.capacity && !this.isFinished && this.readRecord());
      if (this.isFinished) this.position = this.bytes.length;
      if (this.count === 0 && this.bytes.length - this.position >= MAX_VALUE_LENGTH) {
        this.line++;
        throw new SqlError(
          SqlState.programLimitExceeded,
          `row is longer than the limit of ${MAX_VALUE_LENGTH} bytes`,
        );
      }
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      this.failure = error;
    }
    this.span = this.bytes.subarray(start, this.position);
    return this.count > 0 || this.failure !== undefined || this.warning !== undefined;
  }

  protected onNewBytes(): void {}

  /** Moves `position` past a header or some records, and counts the records. False if the next is not whole yet. */
  protected abstract readRecord(): boolean;
}
