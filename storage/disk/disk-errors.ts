// What users are told when the disk lets a store down. Every message names the place.
import { SqlError, SqlState } from "../../sql/core/errors.js";

export function damaged(place: string, what: string): SqlError {
  return new SqlError(SqlState.dataCorrupted, `store "${place}" is damaged: ${what}`, {
    hint: "Check the disk, and restore the data directory from a backup.",
  });
}

/** Decoders trust what has passed its checksum. If one fails all the same, the bytes were wrong when they were summed. */
export function undecodable(place: string, what: string, error: unknown): SqlError {
  if (error instanceof SqlError) return error;
  return damaged(place, `${what} cannot be decoded (${(error as Error).message.slice(0, 100)})`);
}

/** Explains an error from LevelDB or the file system. `action` completes "could not …". */
export function diskFailure(place: string, action: string, error: unknown): SqlError {
  if (error instanceof SqlError) return error;
  const { message, cause } = error as { message: string; cause?: { message?: string } };
  const reason = cause?.message ?? message;
  if (reason.startsWith("Corruption: ")) return damaged(place, reason.slice("Corruption: ".length));
  const summary = `could not ${action} store "${place}": ${reason}`;
  if (/No space left on device|quota exceeded|ENOSPC|EDQUOT|File too large/i.test(reason)) {
    return new SqlError(SqlState.diskFull, summary, {
      hint: "Free some disk space. A running server then recovers by itself.",
    });
  }
  if (reason.startsWith("IO error: lock ")) {
    return new SqlError(SqlState.objectInUse, `store "${place}" is in use by another server`);
  }
  return new SqlError(SqlState.ioError, summary);
}
