// What arrays, records and ranges share: members that may be NULL, which sort last and are sent with a length.
import { SqlError, SqlState } from "../core/errors.js";
import type { Ordering, SqlType, TypeDeclaration } from "../core/type.js";
import type { Value } from "../core/value.js";
import { decodeUtf8, isAscii } from "../types/characters.js";
import { plainText } from "../types/text.js";
import { invalidBinary } from "../types/value-errors.js";

export type MemberOrdering = Ordering<NonNullable<Value>>;

export function compareMembers(ordering: MemberOrdering, left: Value, right: Value): number {
  if (left === null) return right === null ? 0 : 1;
  return right === null ? -1 : ordering.compare(left, right);
}

/** Sorts before any member's key. */
export const END_OF_MEMBERS = "\x01";

export function encodeMemberKey(ordering: MemberOrdering, value: Value): string {
  return value === null ? "\x03" : `\x02${ordering.encodeKey(value)}`;
}

/** A container's text depends on all that its members' text depends on. */
export function combinedTextIo(types: readonly SqlType[]): TypeDeclaration<unknown>["textIo"] {
  if (types.some((type) => type.textIo === "needsSession")) return "needsSession";
  return types.some((type) => type.textIo) ? "stable" : undefined;
}

const SHORT_TEXT_BYTES = 64;

export class MemberReader {
  #offset = 0;

  constructor(private readonly bytes: Buffer) {}

  take(length: number): Buffer {
    if (length < 0 || this.#offset + length > this.bytes.length) {
      throw invalidBinary("insufficient data left in message");
    }
    this.#offset += length;
    return this.bytes.subarray(this.#offset - length, this.#offset);
  }

  uint16(): number {
    if (this.#offset + 2 > this.bytes.length) throw invalidBinary("insufficient data left in message");
    return (this.bytes[this.#offset++] << 8) | this.bytes[this.#offset++];
  }

  /** Text up to a zero byte, which it also takes. Undefined if there is none within `maxBytes`. */
  terminatedText(maxBytes: number): string | undefined {
    const { bytes } = this;
    const start = this.#offset;
    let bits = 0;
    let end = start;
    for (; end < bytes.length && bytes[end] !== 0; end++) bits |= bytes[end];
    if (end === bytes.length || end - start > maxBytes) return undefined;
    this.#offset = end + 1;
    return bits < 0x80 ? bytes.toString("latin1", start, end) : decodeUtf8(bytes.subarray(start, end));
  }

  int32(): number {
    if (this.#offset + 4 > this.bytes.length) throw invalidBinary("insufficient data left in message");
    this.#offset += 4;
    return this.bytes.readInt32BE(this.#offset - 4);
  }

  member(type: SqlType): Value {
    const length = this.int32();
    if (length === -1) return null;
    return (
      (type.receive === plainText.receive ? this.#shortAscii(length) : undefined) ??
      type.receive(this.take(length))
    );
  }

  /** Spares the commonest member a Buffer of its own and three calls into the runtime. */
  #shortAscii(length: number): string | undefined {
    const { bytes } = this;
    const end = this.#offset + length;
    if (length < 0 || length > SHORT_TEXT_BYTES || end > bytes.length) return undefined;
    for (let at = this.#offset; at < end; at++) if (bytes[at] === 0 || bytes[at] > 0x7f) return undefined;
    this.#offset = end;
    return bytes.toString("latin1", end - length, end);
  }

  finish(): void {
    if (this.#offset < this.bytes.length) throw invalidBinary();
  }
}

export class MemberWriter {
  readonly #parts: (number | Buffer | string)[] = [];
  #length = 0;

  int32(value: number): void {
    this.#parts.push(value);
    this.#length += 4;
  }

  bytes(bytes: Buffer): void {
    this.#parts.push(bytes);
    this.#length += bytes.length;
  }

  member(type: SqlType, value: Value): void {
    if (
      type.send === plainText.send &&
      typeof value === "string" &&
      value.length <= SHORT_TEXT_BYTES &&
      isAscii(value)
    ) {
      this.#parts.push(value.length, value);
      this.#length += 4 + value.length;
      return;
    }
    const bytes = value === null ? undefined : type.send(value);
    this.int32(bytes?.length ?? -1);
    if (bytes) this.bytes(bytes);
  }

  finish(): Buffer {
    const result = Buffer.allocUnsafe(this.#length);
    let offset = 0;
    for (const part of this.#parts) {
      if (typeof part === "number") offset = result.writeInt32BE(part | 0, offset);
      else if (typeof part === "string")
        for (let at = 0; at < part.length; at++) result[offset++] = part.charCodeAt(at);
      else {
        result.set(part, offset);
        offset += part.length;
      }
    }
    return result;
  }
}

const FIRST_USER_OID = 16384;

/** A user-defined type has another OID on the server that wrote a binary COPY, so only built-in ones must match. */
export function checkMemberOid(received: number, expected: SqlType): void {
  const oid = received >>> 0;
  if (oid === expected.oid || oid >= FIRST_USER_OID || expected.oid >= FIRST_USER_OID) return;
  throw new SqlError(
    SqlState.datatypeMismatch,
    `binary data has type ${oid} instead of expected ${expected.oid} (${expected.displayName})`,
  );
}
