// What no grammar reads.
import { SqlError, SqlState } from "../../sql/core/errors.js";

/** The parser needs some 35 times a text's size, in a heap of 1 GiB that never shrinks. */
export const MAX_TEXT_BYTES = 16 * 1024 * 1024;

/** Gives its size in bytes. */
export function checkText(text: string): number {
  const size = Buffer.byteLength(text);
  if (size > MAX_TEXT_BYTES) {
    throw new SqlError(SqlState.programLimitExceeded, "statement is too long", {
      detail: `It has ${size} bytes, and the limit is ${MAX_TEXT_BYTES}.`,
      hint: "Use COPY or parameters for large data.",
    });
  }
  if (text.includes("\0")) {
    throw new SqlError(SqlState.characterNotInRepertoire, 'invalid byte sequence for encoding "UTF8": 0x00');
  }
  return size;
}

export function tooManyParts(detail = "The parser has run out of memory."): SqlError {
  return new SqlError(SqlState.outOfMemory, "statement has too many parts to fit in memory", {
    detail,
    hint: "Split it, or use COPY or an array parameter for its values.",
  });
}

export function tooDeeplyNested(maxLevels?: number): SqlError {
  return new SqlError(SqlState.statementTooComplex, "statement is nested too deeply", {
    detail: maxLevels ? `The limit is ${maxLevels} levels.` : "It is deeper than the stack allows.",
    hint: "Split it, or use a list such as IN or VALUES in place of a long chain of operators.",
  });
}
