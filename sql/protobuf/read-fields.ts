// One field of a message as a SQL value, without decoding the others.
//
// The bytes have passed `inspect`, so the first record of a singular field is its only one.
import type { SqlType } from "../core/type.js";
import { canonicalInteger, type Integer, type Value } from "../core/value.js";
import { decimal } from "../numeric/decimal.js";
import { makeArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { decodeUtf8 } from "../types/characters.js";
import { float4, float8 } from "../types/float.js";
import { int4, int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { text } from "../types/text.js";
import type { Message, MessageField } from "./message.js";
import { WireType, type FieldKind } from "./schema.js";
import { Cursor } from "./wire.js";

/** An upper half within this of zero leaves the whole a safe integer. */
const SAFE_HIGH = 2 ** 21 - 1;

function joined(low: number, high: number): Integer {
  if (high <= SAFE_HIGH && high >= -SAFE_HIGH) return high === 0 ? low >>> 0 : high * 2 ** 32 + (low >>> 0);
  return canonicalInteger((BigInt(high) << 32n) + BigInt(low >>> 0));
}

function unzigzag64(low: number, high: number): Integer {
  const sign = -(low & 1);
  return joined(((low >>> 1) | (high << 31)) ^ sign, (high >>> 1) ^ sign);
}

const unzigzag32 = (bits: number): number => (bits >>> 1) ^ -(bits & 1);

const bits = new DataView(new ArrayBuffer(8));

function float(cursor: Cursor): number {
  bits.setInt32(0, cursor.fixed32());
  return bits.getFloat32(0);
}

function double(cursor: Cursor): number {
  bits.setInt32(4, cursor.fixed32());
  bits.setInt32(0, cursor.fixed32());
  return bits.getFloat64(0);
}

function textOf(bytes: string): string {
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes.charCodeAt(index);
    if (byte === 0 || byte >= 0x80) return decodeUtf8(Buffer.from(bytes, "latin1"));
  }
  return bytes;
}

interface Decoding {
  /** Absent where the catalog has the type. */
  readonly type?: SqlType;
  readonly read: (cursor: Cursor) => Value;
  /** From the declaration's default, which may be empty. */
  readonly unset: (spelling: string) => Value;
}

const integer = (spelling: string): Integer => canonicalInteger(BigInt(spelling));
const int32 = { type: int4, unset: integer };
const int64 = { type: int8, unset: integer };
const uint64 = { type: numeric, unset: (spelling: string) => decimal(integer(spelling)) };

const DECODINGS: Readonly<Record<FieldKind, Decoding>> = {
  double: { type: float8, read: double, unset: Number },
  float: { type: float4, read: float, unset: (spelling) => Math.fround(Number(spelling)) },
  int32: { ...int32, read: (cursor) => cursor.varint() },
  sint32: { ...int32, read: (cursor) => unzigzag32(cursor.varint()) },
  sfixed32: { ...int32, read: (cursor) => cursor.fixed32() },
  uint32: { ...int64, read: (cursor) => cursor.varint() >>> 0 },
  fixed32: { ...int64, read: (cursor) => cursor.fixed32() >>> 0 },
  int64: { ...int64, read: (cursor) => joined(cursor.varint(), cursor.high) },
  sint64: { ...int64, read: (cursor) => unzigzag64(cursor.varint(), cursor.high) },
  sfixed64: { ...int64, read: (cursor) => joined(cursor.fixed64(), cursor.high) },
  uint64: { ...uint64, read: (cursor) => decimal(joined(cursor.varint(), cursor.high >>> 0)) },
  fixed64: { ...uint64, read: (cursor) => decimal(joined(cursor.fixed64(), cursor.high >>> 0)) },
  bool: { type: bool, read: (cursor) => (cursor.varint() | cursor.high) !== 0, unset: Boolean },
  string: { type: text, read: (cursor) => textOf(cursor.delimited()), unset: textOf },
  bytes: {
    type: bytea,
    read: (cursor) => Buffer.from(cursor.delimited(), "latin1"),
    unset: (spelling) => Buffer.from(spelling, "latin1"),
  },
  enum: { read: (cursor) => cursor.varint(), unset: integer },
  message: { read: (cursor) => cursor.delimited(), unset: () => null },
};

/** Undefined for an enum or a message. */
export const scalarTypeOf = (kind: FieldKind): SqlType | undefined => DECODINGS[kind].type;

type Reader = (bytes: string) => Value;

export function fieldReader(field: MessageField): Reader {
  if (field.label === "repeated") return repeatedReader(field);
  const { number } = field;
  const { read, unset } = DECODINGS[field.kind];
  const fallback = unset(field.default ?? "");
  return (bytes) => {
    const cursor = new Cursor().over(bytes);
    return cursor.seek(number) < 0 ? fallback : read(cursor);
  };
}

/** A row of the key and the value. An entry without its message has an empty one. */
function entryReader(entry: Message): (cursor: Cursor) => Value {
  const [key, value] = entry.fields.map(fieldReader);
  return (cursor) => {
    const bytes = cursor.delimited();
    return [key(bytes), value(bytes) ?? ""];
  };
}

/** Numbers may come singly, packed, or both. */
function repeatedReader({ number, kind, wireType, message }: MessageField): Reader {
  const read = message?.isMapEntry ? entryReader(message) : DECODINGS[kind].read;
  return (bytes) => {
    const cursor = new Cursor().over(bytes);
    const elements: Value[] = [];
    for (let found = cursor.seek(number); found >= 0; found = cursor.seek(number)) {
      if (found === wireType) elements.push(read(cursor));
      else if (found !== WireType.delimited) cursor.skip(found);
      else for (const end = cursor.endOfDelimited(); cursor.position < end;) elements.push(read(cursor));
    }
    return makeArray(elements);
  };
}

export const hasField = (bytes: string, number: number): boolean =>
  new Cursor().over(bytes).seek(number) >= 0;

/** Equal for entries of a map that have equal keys. */
export function keyOfEntry(entry: Message, bytes: string): unknown {
  const [{ kind, number }] = entry.fields;
  const { read, unset } = DECODINGS[kind === "string" ? "message" : kind];
  const cursor = new Cursor().over(bytes);
  const key = (cursor.seek(number) < 0 ? unset("") : read(cursor)) ?? "";
  return typeof key === "object" ? Object.values(key).join() : key;
}
