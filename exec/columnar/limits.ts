// How a file is refused: as damaged, or as past a limit. A size is checked before anything of that size is made.
import { SqlError, SqlState } from "../../sql/core/errors.js";

export const MAX_METADATA_BYTES = 64 * 2 ** 20;
/** Nested ones included. */
export const MAX_FIELDS = 16_384;
export const MAX_NESTING = 64;
/** In one Parquet page or dictionary, and in one nested column of a batch. */
export const MAX_VALUES = 2 ** 24;

export const damaged = (reason: string): SqlError =>
  new SqlError(SqlState.badCopyFileFormat, `the file is damaged: ${reason}`);

export function expectIntact(condition: unknown, reason: string): asserts condition {
  if (!condition) throw damaged(reason);
}

export function checkLimit(count: number, limit: number, what: string, hint?: string): void {
  if (count <= limit) return;
  const message = `the file exceeds the limit of ${limit} ${what}`;
  throw new SqlError(SqlState.programLimitExceeded, message, { hint });
}

/** A count or a position that the file states. */
export function sizeOf(stated: unknown): number {
  const size = typeof stated === "bigint" ? Number(stated) : stated;
  expectIntact(Number.isSafeInteger(size) && (size as number) >= 0, "a size is missing or negative");
  return size as number;
}

/** Runs a library on a file's bytes. Whatever it throws is the file's fault. */
export function decoding<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof SqlError ? error : damaged((error as Error).message);
  }
}
