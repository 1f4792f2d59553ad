// Replacing fields of a message. The records of the others are copied as they are, known or not.
import type { BinaryWriter } from "@bufbuild/protobuf/wire";
import { SqlError, SqlState } from "../core/errors.js";
import type { Row, Value } from "../core/value.js";
import { round, type Decimal } from "../numeric/decimal.js";
import type { SqlArray } from "../types/array.js";
import { outOfRange } from "../types/value-errors.js";
import { library } from "./descriptors.js";
import { bytesOf, fromWire } from "./formats.js";
import type { Message, MessageField } from "./message.js";
import { WireType } from "./schema.js";
import { Cursor } from "./wire.js";

function unsigned({ name, kind }: MessageField, value: Value, bits: 32 | 64): bigint {
  const whole = bits === 32 ? (value as number) : round(value as Decimal).unscaled;
  if (whole >= 0 && whole < 2 ** bits) return BigInt(whole);
  throw outOfRange(`value is out of range for ${kind} field ${name}`);
}

function writePayload(writer: BinaryWriter, field: MessageField, value: Value): void {
  const { kind, message, name } = field;
  if (value === null)
    throw new SqlError(SqlState.nullValueNotAllowed, `repeated field ${name} cannot hold NULL`);
  if (message?.isMapEntry) {
    writer.fork();
    for (const [position, part] of message.fields.entries())
      writeField(writer, part, (value as Row)[position]);
    writer.join();
  } else if (kind === "message") writer.bytes(Buffer.from(value as string, "latin1"));
  else if (kind === "uint32" || kind === "fixed32") writer[kind](Number(unsigned(field, value, 32)));
  else if (kind === "uint64" || kind === "fixed64") writer[kind](unsigned(field, value, 64));
  else writer[kind === "enum" ? "int32" : kind](value as never);
}

function isZero(value: Value): boolean {
  if (typeof value !== "object") return value === "" || value === false || Object.is(value, 0);
  return value instanceof Uint8Array ? value.length === 0 : (value as Decimal).unscaled === 0;
}

function writeField(writer: BinaryWriter, field: MessageField, value: Value): void {
  if (value === null || (field.label === "implicit" && isZero(value))) return;
  const values = field.label === "repeated" ? (value as SqlArray).elements : [value];
  if (field.packed && values.length > 0) {
    writer.tag(field.number, WireType.delimited).fork();
    for (const each of values) writePayload(writer, field, each);
    writer.join();
  } else for (const each of values) writePayload(writer.tag(field.number, field.wireType), field, each);
}

/** NULL clears a field. A value for a member of a oneof clears the other members. */
export function withFields(
  message: Message,
  bytes: string,
  fields: readonly MessageField[],
  values: Row,
): string {
  const writer = new (library("/wire").BinaryWriter)();
  for (const [position, field] of fields.entries()) writeField(writer, field, values[position]);
  const isReplaced = (old: MessageField | undefined): boolean =>
    fields.some(
      (field, position) => field === old || (field.slot === old?.slot && values[position] !== null),
    );
  let kept = "";
  for (const cursor = new Cursor().over(bytes); cursor.position < bytes.length;) {
    const start = cursor.position;
    const tag = cursor.varint();
    cursor.skip(tag & 7);
    if (!isReplaced(message.byNumber.get(tag >>> 3))) kept += bytes.substring(start, cursor.position);
  }
  return fromWire(message, kept + bytesOf(writer.finish()));
}
