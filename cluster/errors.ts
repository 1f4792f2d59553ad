// The ways in which a transaction or a call fails for reasons other than what it says.
import { SqlError, SqlState } from "../sql/core/errors.js";
import { messageOf } from "./runtime.js";

/** A node could not be reached, or does not hold the keys now. Whether it acted on the request is unknown. */
export class Unavailable extends Error {}

export function serializationFailure(reason: string, detail?: string): SqlError {
  return new SqlError(SqlState.serializationFailure, `could not serialize access due to ${reason}`, {
    detail,
    hint:
      "The transaction might succeed if retried. Transactions are serializable by default; " +
      "READ COMMITTED, or locking rows with FOR UPDATE as they are read, makes them wait instead.",
  });
}

export const concurrentUpdate = (): SqlError => serializationFailure("concurrent update");

export const readsChanged = (): SqlError =>
  serializationFailure(
    "read/write dependencies among transactions",
    "Another transaction has changed rows that this one read.",
  );

export const groupRestarted = (group: number): SqlError =>
  serializationFailure("a node restart", `Group ${group} lost this transaction's locks and writes.`);

/** For a request that outlives its transaction in a group. A client hears of it only if the group's store has failed. */
export const transactionLost = (): SqlError => serializationFailure("a node restart");

export const shardMoved = (): SqlError =>
  serializationFailure("a shard move", "A shard that this transaction had locked rows in has moved.");

export const outcomeUnknown = (cause: string): SqlError =>
  new SqlError(
    SqlState.transactionResolutionUnknown,
    `could not learn whether the commit succeeded: ${cause}`,
    {
      hint: "Check whether the transaction's changes are there before running it again.",
    },
  );

/** A record that a full disk refused is not there. After any other failure it may be. */
export const commitWriteFailed = (error: unknown): SqlError =>
  error instanceof SqlError && error.code === SqlState.diskFull ? error : outcomeUnknown(messageOf(error));

export const deadlockDetected = (detail: string): SqlError =>
  new SqlError(SqlState.deadlockDetected, "deadlock detected", { detail });

export const lockTimedOut = (): SqlError =>
  new SqlError(SqlState.lockNotAvailable, "canceling statement due to lock timeout");

export const lockNotAvailable = (what: string): SqlError =>
  new SqlError(SqlState.lockNotAvailable, `could not obtain lock on ${what}`);

export const isLockRefusal = (error: unknown): boolean =>
  error instanceof SqlError && error.code === SqlState.lockNotAvailable;

const DISK_FAILURES: readonly string[] = [SqlState.diskFull, SqlState.dataCorrupted, SqlState.ioError];

export const isDiskFailure = (error: unknown): error is SqlError =>
  error instanceof SqlError && DISK_FAILURES.includes(error.code);
