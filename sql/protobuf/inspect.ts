// Checks that bytes are a message of a type. The library would take any wire type for a field that it knows.
import { isUtf8 } from "node:buffer";
import { SqlError, SqlState } from "../core/errors.js";
import { isAscii } from "../types/characters.js";
import type { Message, MessageField } from "./message.js";
import { keyOfEntry } from "./read-fields.js";
import { FORBIDDEN_NUMBERS, isWithin, WireType } from "./schema.js";
import { Cursor } from "./wire.js";

export const MAX_DEPTH = 100;
/** Checking and printing a message cannot be paused. */
export const MAX_MESSAGE_BYTES = 16 * 2 ** 20;

const KNOWN_WIRE_TYPES: readonly number[] = Object.values(WireType);

class Inspection {
  hasRepeats = false;
  missing: string | undefined;
  readonly #cursor: Cursor;

  constructor(
    readonly root: Message,
    bytes: string,
  ) {
    this.#cursor = new Cursor().over(bytes);
  }

  refusal(detail: string): SqlError {
    return new SqlError(SqlState.invalidBinaryRepresentation, `invalid bytes for message ${this.root.name}`, {
      detail,
    });
  }

  message(message: Message, end: number, depth: number): void {
    if (depth > MAX_DEPTH)
      throw new SqlError(SqlState.programLimitExceeded, `messages can be nested at most ${MAX_DEPTH} deep`);
    const cursor = this.#cursor;
    const isTaken: boolean[] = [];
    let mapKeys: Set<unknown>[] | undefined;
    while (cursor.position < end) {
      const offset = cursor.position;
      const tag = cursor.varint();
      const [number, wireType] = [tag >>> 3, tag & 7];
      const field = message.byNumber.get(number);
      if (
        number === 0 ||
        cursor.position - offset > 5 ||
        cursor.high !== 0 ||
        !KNOWN_WIRE_TYPES.includes(wireType)
      )
        throw this.refusal(`There is no valid tag at byte ${offset}.`);
      const start = cursor.position;
      cursor.skip(wireType);
      if (cursor.position > end) throw this.refusal(`The field at byte ${offset} is cut short.`);
      if (!field) {
        if (message.takesUnknownFields && !isWithin(FORBIDDEN_NUMBERS, number)) continue;
        throw this.refusal(`${message.name} cannot have a field ${number}, as at byte ${offset}.`);
      }
      const fault = this.#payload(message, field, wireType, start, depth);
      if (fault) throw this.refusal(`Field ${message.name}.${field.name} at byte ${offset} ${fault}.`);
      if (field.message?.isMapEntry)
        this.#noteKey(field.message, start, ((mapKeys ??= [])[field.slot] ??= new Set()));
      if (isTaken[field.slot] && field.label !== "repeated") this.hasRepeats = true;
      isTaken[field.slot] = true;
    }
    if (message.name === "google.protobuf.Value" && isTaken.length === 0)
      this.missing ??= `${message.name}.kind`;
    const impliedValue = message.isMapEntry && !isTaken[1] ? message.fields[1].message : undefined;
    if (impliedValue) this.message(impliedValue, end, depth + 1);
    for (const { label, slot, name } of message.fields)
      if (label === "required" && !isTaken[slot]) this.missing ??= `${message.name}.${name}`;
  }

  /** Of what lies from `start` to the cursor, where it leaves the cursor. Gives what is wrong with it. */
  #payload(
    owner: Message,
    field: MessageField,
    wireType: number,
    start: number,
    depth: number,
  ): string | undefined {
    const isPacked = wireType !== field.wireType;
    if (isPacked && (wireType !== WireType.delimited || field.label !== "repeated"))
      return `has wire type ${wireType}, which no ${field.kind} has`;
    const isNull = field.typeName === "google.protobuf.NullValue";
    if (!isNull && (wireType !== WireType.delimited || field.kind === "bytes")) return undefined;
    const cursor = this.#cursor;
    cursor.position = start;
    if (isNull)
      return (isPacked ? /^\0*$/.test(cursor.delimited()) : cursor.varint() === 0)
        ? undefined
        : "is not null";
    if (field.kind === "string") {
      const bytes = cursor.delimited();
      if (owner.name === "google.protobuf.FieldMask")
        return /^[\w.]+$/.test(bytes) ? undefined : "is not a path";
      return isAscii(bytes) || isUtf8(Buffer.from(bytes, "latin1")) ? undefined : "is not UTF-8";
    }
    const end = cursor.endOfDelimited();
    if (field.message) this.message(field.message, end, depth + 1);
    while (cursor.position < end) cursor.skip(field.wireType);
    return cursor.position === end ? undefined : "ends within a number";
  }

  #noteKey(entry: Message, start: number, keys: Set<unknown>): void {
    this.#cursor.position = start;
    const key = keyOfEntry(entry, this.#cursor.delimited());
    this.hasRepeats ||= keys.has(key);
    keys.add(key);
  }
}

/** Throws if they are no such message. `repeats` says that a singular field, a oneof or a map's key comes twice. */
export function inspect(message: Message, bytes: string): "sound" | "repeats" {
  if (bytes.length > MAX_MESSAGE_BYTES)
    throw new SqlError(
      SqlState.programLimitExceeded,
      `a message can have at most ${MAX_MESSAGE_BYTES} bytes`,
    );
  const inspection = new Inspection(message, bytes);
  inspection.message(message, bytes.length, 1);
  // What one piece of a message lacks, another may have.
  if (inspection.hasRepeats) return "repeats";
  if (inspection.missing) throw inspection.refusal(`Required field ${inspection.missing} is not set.`);
  return "sound";
}
