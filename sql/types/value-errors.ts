// The errors that many types and functions share.
import { SqlError, SqlState, type ErrorFields } from "../core/errors.js";
import { checkHeap } from "../core/heap.js";

export function invalidInput(typeName: string, text: string): SqlError {
  const message = `invalid input syntax for type ${typeName}: "${text}"`;
  return new SqlError(SqlState.invalidTextRepresentation, message);
}

export function invalidBinary(message = "incorrect binary data format"): SqlError {
  return new SqlError(SqlState.invalidBinaryRepresentation, message);
}

export function invalidParameter(message: string, fields?: ErrorFields): SqlError {
  return new SqlError(SqlState.invalidParameterValue, message, fields);
}

export function outOfRange(message: string, fields?: ErrorFields): SqlError {
  return new SqlError(SqlState.numericValueOutOfRange, message, fields);
}

export const divisionByZero = (): SqlError => new SqlError(SqlState.divisionByZero, "division by zero");

/** For `receive` functions of a fixed size. */
export function expectLength(bytes: Buffer, length: number): Buffer {
  if (bytes.length === length) return bytes;
  if (bytes.length > length) throw invalidBinary();
  throw new SqlError(SqlState.protocolViolation, "insufficient data left in message");
}

/** The longest text (in UTF-16 units) or bytea that a function builds. */
export const MAX_VALUE_LENGTH = 256 * 1024 * 1024;

/** A shorter value cannot fill the heap before the next look at it. */
const MIN_CHECKED_LENGTH = 4 * 1024 * 1024;

/** For a value that is made all at once from a small one, and so may not fit in the heap. */
export function checkExpandedLength(length: number): void {
  checkValueLength(length);
  if (length >= MIN_CHECKED_LENGTH) checkHeap(length);
}

/** Called before building a value, so that a huge one is refused without being allocated. */
export function checkValueLength(length: number): void {
  if (length <= MAX_VALUE_LENGTH) return;
  throw new SqlError(SqlState.programLimitExceeded, "requested length too large", {
    detail: `A computed value can be at most ${MAX_VALUE_LENGTH} characters or bytes long.`,
  });
}
