// SQL counts characters, which are code points; JavaScript counts UTF-16 units. These convert between
// the two, and cost nothing for text that V8 holds with one byte per character.
import { isUtf8 } from "node:buffer";
import { SqlError, SqlState } from "../core/errors.js";

const SURROGATE = /[\ud800-\udfff]/;
const NON_ASCII = /[\u0080-\uffff]/;

export const hasSurrogates = (text: string): boolean => SURROGATE.test(text);
export const isAscii = (text: string): boolean => !NON_ASCII.test(text);
export const isHighSurrogate = (unit: number): boolean => (unit & 0xfc00) === 0xd800;
export const isLowSurrogate = (unit: number): boolean => (unit & 0xfc00) === 0xdc00;
export const isDigit = (unit: number): boolean => unit >= 48 && unit <= 57;
/** What C's `isspace` accepts, which is less than JavaScript's `trim` removes. */
export const isSpace = (unit: number): boolean => unit === 32 || (unit >= 9 && unit <= 13);

export function trimSpace(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && isSpace(text.charCodeAt(start))) start++;
  while (end > start && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Removes trailing blanks only. */
export function trimPadding(text: string): string {
  let end = text.length;
  while (end > 0 && text.charCodeAt(end - 1) === 32) end--;
  return end === text.length ? text : text.slice(0, end);
}

/** How many characters lie before the offset `end`. */
export function characterCount(text: string, end = text.length): number {
  if (!hasSurrogates(text)) return end;
  let count = end;
  for (let index = 0; index < end; index++) if (isLowSurrogate(text.charCodeAt(index))) count--;
  return count;
}

/** The offset after the first `count` characters, or the text's length if it has fewer. */
export function characterOffset(text: string, count: number): number {
  if (count >= text.length) return text.length;
  if (!hasSurrogates(text)) return count;
  let offset = 0;
  for (let rest = count; rest > 0 && offset < text.length; rest--)
    offset += isHighSurrogate(text.charCodeAt(offset)) ? 2 : 1;
  return offset;
}

/** The text's UTF-8, one byte per character. */
export function utf8Bytes(text: string): string {
  return isAscii(text) ? text : Buffer.from(text).toString("latin1");
}

/** Refuses what text cannot hold: malformed UTF-8, and NUL. */
export function decodeUtf8(bytes: Buffer): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  const shown = [...firstInvalidSequence(bytes)].map((byte) => `0x${byte.toString(16).padStart(2, "0")}`);
  const message = `invalid byte sequence for encoding "UTF8": ${shown.join(" ")}`;
  throw new SqlError(SqlState.characterNotInRepertoire, message);
}

function firstInvalidSequence(bytes: Buffer): Buffer {
  for (let offset = 0; ;) {
    const lead = bytes[offset];
    if (lead > 0 && lead < 0x80) {
      offset++;
      continue;
    }
    const length = lead < 0xc0 || lead >= 0xf8 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const sequence = bytes.subarray(offset, offset + length);
    if (lead === 0 || !isUtf8(sequence)) return sequence;
    offset += length;
  }
}

/** Where some UTF-8 ends without its trailing blanks. */
export function unpaddedEnd(bytes: Uint8Array, start: number, end: number): number {
  while (end > start && bytes[end - 1] === 32) end--;
  return end;
}
