import { SqlError, SqlState } from "../sql/core/errors.js";
import type { Log } from "./monitoring/log.js";

/** Why a server could not start, as one line for the person who started it. */
export class StartError extends Error {
  override readonly name = "StartError";
}

/** Ends the connection. It is not a SqlError, so that nothing in a statement can handle it. */
export class FatalError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** What the client is told of an exception. Our own bugs are also logged, with their stack. */
export function toSqlError(error: unknown, log: Log): SqlError {
  if (error instanceof SqlError) return error;
  if (error instanceof FatalError) return new SqlError(error.code, error.message);
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof RangeError && message.includes("call stack size")) {
    return new SqlError(SqlState.statementTooComplex, "stack depth limit exceeded", {
      hint: "Nest expressions and subqueries less deeply.",
    });
  }
  if (/^Invalid string length|^Cannot create a string longer/.test(message)) {
    return new SqlError(SqlState.programLimitExceeded, "value exceeds the maximum length of a string");
  }
  log(`internal error: ${message}`, { stack: (error as Error | undefined)?.stack }, "error");
  return new SqlError(SqlState.internalError, `internal error: ${message}`);
}
