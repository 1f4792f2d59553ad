// A file of columns, whatever its format.
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Field } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { BATCH_ROWS, type Stream } from "../../sql/data/batch.js";
import { truncateName } from "../../sql/types/text.js";
import { sessionOf } from "../session.js";
import { Decompressors } from "./codecs.js";
import { checkLimit, expectIntact } from "./limits.js";

export interface ByteSource {
  readonly size: number;
  /** The result has an ArrayBuffer to itself. */
  read(position: number, length: number): Buffer;
}

export function readWithin(source: ByteSource, position: number, length: number): Buffer {
  expectIntact(position >= 0 && length >= 0 && position + length <= source.size, "it ends too early");
  return source.read(position, length);
}

/** What is known of a column within a group of rows. Values are in the column's stored type. */
export interface Extent {
  /** Both are undefined if they are not known. */
  readonly min?: Value;
  readonly max?: Value;
  readonly mayHaveNulls: boolean;
  readonly mayHaveValues: boolean;
}

/** Whether to read a group of rows. */
export type GroupFilter = (extentAt: (position: number) => Extent) => boolean;

export interface ColumnarFile {
  readonly fields: readonly Field[];
  /** Of the fields at these positions, in their stored types. */
  batches(positions: readonly number[], reading: Reading, wanted?: GroupFilter): Stream;
}

const MEMORY_SHARE = 1 / 4;
const MIN_HELD_BYTES = 128 * 2 ** 20;
/** Keeps every string that is made below V8's longest. */
const MAX_HELD_BYTES = 500 * 2 ** 20;

/** What one statement's reading of some files shares. */
export class Reading {
  readonly decompressors = new Decompressors();
  readonly #maxBytes: number;
  readonly #held = new Map<object, number>();
  #heldBytes = 0;
  #hasRounded = false;

  constructor(readonly environment: Environment) {
    const share = Math.floor(sessionOf(environment).workspace.memoryBytes * MEMORY_SHARE);
    this.#maxBytes = Math.min(Math.max(share, MIN_HELD_BYTES), MAX_HELD_BYTES);
  }

  /** Refuses bytes that are needed only for a moment, if they are too many. */
  check(bytes: number): void {
    const hint = "Read fewer columns, write the file with smaller pages or batches, or raise --memory.";
    checkLimit(bytes, this.#maxBytes, "bytes that are open at once", hint);
  }

  /** Accounts for more bytes that `holder` is about to keep. */
  hold(holder: object, bytes: number): void {
    this.#held.set(holder, (this.#held.get(holder) ?? 0) + bytes);
    this.check((this.#heldBytes += bytes));
  }

  release(holder: object): void {
    this.#heldBytes -= this.#held.get(holder) ?? 0;
    this.#held.delete(holder);
  }

  releaseAll(): void {
    this.#held.clear();
    this.#heldBytes = 0;
  }

  noteRounding(): void {
    if (this.#hasRounded) return;
    this.#hasRounded = true;
    const message = "nanoseconds in the file were rounded to microseconds";
    this.environment.session?.notice({ severity: "WARNING", code: SqlState.warning, message });
  }
}

const VALUES_PER_BATCH = 2 ** 18;

/** Fewer than usual if rows are wide, or hold long lists. */
export function batchRowsFor(rowCount: number, valueCount: number): number {
  const fitting = Math.ceil((VALUES_PER_BATCH * rowCount) / (valueCount || 1));
  return Math.max(1, Math.min(BATCH_ROWS, fitting));
}

/** As text that SQL can hold. */
export const fieldName = (name: string | null | undefined): string => (name ?? "").replaceAll("\0", "");

export const columnName = (name: string | null | undefined, position: number): string =>
  truncateName(fieldName(name)) || `column${position + 1}`;

/** Says in an error's context where it arose, before what the context says already. */
export function placed(error: unknown, place: string): unknown {
  if (error instanceof SqlError)
    error.fields.where = error.fields.where ? `${place}, ${error.fields.where}` : place;
  return error;
}

export function inColumn<Result>(name: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw placed(error, `column ${name}`);
  }
}
