// Messages from and to wire bytes, JSON and the text format.
//
// Invariant: every value comes through `fromWire`, and reading back its JSON loses nothing that the bytes held.
import type { JsonValue, Message as Decoded } from "@bufbuild/protobuf";
import { SqlError, SqlState } from "../core/errors.js";
import { parseJson } from "../json/parse.js";
import { trimScale } from "../numeric/decimal.js";
import { formatDecimal, parseDecimal } from "../numeric/formats.js";
import { decodeHex } from "../types/bytea.js";
import { descriptorOf, library } from "./descriptors.js";
import { inspect, MAX_DEPTH, MAX_MESSAGE_BYTES } from "./inspect.js";
import type { Message } from "./message.js";
import { camelCase, UNKNOWN_FIELDS } from "./schema.js";

export const bytesOf = (array: Uint8Array): string =>
  Buffer.from(array.buffer, array.byteOffset, array.length).toString("latin1");

/** `inspect` is what limits the depth of values. The library counts some levels twice. */
const LIMITS = { recursionLimit: 4 * MAX_DEPTH };

const decode = (message: Message, bytes: string): Decoded =>
  library("").fromBinary(descriptorOf(message), Buffer.from(bytes, "latin1"), LIMITS);

const encode = (message: Message, decoded: Decoded): string =>
  bytesOf(library("").toBinary(descriptorOf(message), decoded));

/** Turns the library's complaint into ours. */
function refusing<Result>(code: string, message: string, attempt: () => Result): Result {
  try {
    return attempt();
  } catch (error) {
    throw error instanceof SqlError
      ? error
      : new SqlError(code, message, { detail: (error as Error).message });
  }
}

/** The same bytes, unless they give a field twice. Then they are merged, so that a reader may stop at the first. */
export function fromWire(message: Message, bytes: string): string {
  if (inspect(message, bytes) === "sound") return bytes;
  const merged = refusing(
    SqlState.invalidBinaryRepresentation,
    `invalid bytes for message ${message.name}`,
    () => encode(message, decode(message, bytes)),
  );
  // Only now can it be told whether a required field is missing.
  inspect(message, merged);
  return merged;
}

const STAND_IN = camelCase(UNKNOWN_FIELDS);
type Carrier = Decoded & Record<string, unknown>;

function forEachMessage(value: unknown, visit: (decoded: Carrier) => void): void {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return;
  for (const part of Object.values(value)) forEachMessage(part, visit);
  if (library("").isMessage(value)) visit(value as Carrier);
}

function showUnknownFields(decoded: Carrier): void {
  if (!Array.isArray(decoded.$unknown)) return;
  const writer = new (library("/wire").BinaryWriter)();
  for (const { no, wireType, data } of decoded.$unknown) writer.tag(no, wireType).raw(data);
  decoded[STAND_IN] = writer.finish();
}

/** They may be fields that are known by now. */
function restoreUnknownFields(decoded: Carrier): void {
  const given = Object.hasOwn(decoded, STAND_IN) ? decoded[STAND_IN] : undefined;
  if (!(given instanceof Uint8Array)) return;
  Reflect.deleteProperty(decoded, STAND_IN);
  const reader = new (library("/wire").BinaryReader)(given);
  decoded.$unknown = [];
  while (reader.pos < reader.len) {
    const [no, wireType] = reader.tag();
    decoded.$unknown.push({ no, wireType, data: reader.skip(wireType, no) });
  }
}

const OPAQUE = new RegExp(`^\\{\\s*"${UNKNOWN_FIELDS}":\\s*"([\\w+/=]*)"\\s*\\}$`);
const HOLDS_ANY_JSON = /^google\.protobuf\.(Struct|Value|ListValue)$/;
const NEGATIVE_ZERO = "\0\0\0\x80";

const keepSignOfZero = (_: string, value: unknown): unknown => (Object.is(value, -0) ? "-0" : value);

/** Undefined if JSON cannot say it, as with a timestamp past the year 9999. */
function membersAsJson(message: Message, bytes: string): string | undefined {
  try {
    const decoded = decode(message, bytes);
    forEachMessage(decoded, showUnknownFields);
    const json = library("").toJson(descriptorOf(message), decoded, { useProtoFieldName: true });
    const text = JSON.stringify(json);
    const signed = bytes.includes(NEGATIVE_ZERO) ? JSON.stringify(json, keepSignOfZero) : text;
    // A Value would read "-0" back as a string.
    return signed !== text && message.schema.some(({ name }) => HOLDS_ANY_JSON.test(name))
      ? undefined
      : signed;
  } catch {
    return undefined;
  }
}

/** What JSON or jsonb cannot hold is given as a message whose fields are all unknown. */
export function toJson(message: Message, bytes: string, isForJsonb = false): string {
  const json = membersAsJson(message, bytes);
  if (json !== undefined && !OPAQUE.test(json) && !(isForJsonb && /(?<!\\)(\\\\)*\\u0000/.test(json)))
    return json;
  return JSON.stringify({ [UNKNOWN_FIELDS]: Buffer.from(bytes, "latin1").toString("base64") });
}

/** One that may be a 64-bit integer, and that a double may not hold. */
class WideNumber {
  constructor(readonly written: string) {}
}

/** The library takes any field's number as a string, and reads an integer from that exactly. */
function withoutWideNumbers(json: unknown, message: Message | undefined): unknown {
  const isFree = message !== undefined && HOLDS_ANY_JSON.test(message.name);
  if (json instanceof WideNumber)
    return isFree ? Number(json.written) : formatDecimal(trimScale(parseDecimal(json.written)));
  if (Array.isArray(json)) return json.map((item) => withoutWideNumbers(item, message));
  if (typeof json !== "object" || json === null) return json;
  const fieldOf = (key: string): Message["fields"][number] | undefined =>
    message?.fields.find(({ name, jsonName = camelCase(name) }) =>
      message.isMapEntry ? name === "value" : name === key || jsonName === key,
    );
  return Object.fromEntries(
    Object.entries(json).map(([key, value]) => [
      key,
      withoutWideNumbers(value, isFree ? message : fieldOf(key)?.message),
    ]),
  );
}

const MAY_HAVE_WIDE_NUMBER = /(?:^|[:,[])\s*-?(?:\d{16}|[\d.]+[eE])/;

function readJson(message: Message, text: string): JsonValue {
  try {
    if (!MAY_HAVE_WIDE_NUMBER.test(text)) return JSON.parse(text) as JsonValue;
  } catch {
    // The slower parser words the error as for json.
  }
  let hasWideNumbers = false;
  const json = parseJson<unknown>(text, {
    literal: JSON.parse,
    string: JSON.parse,
    number(written) {
      const size = Math.abs(Number(written));
      if (size <= Number.MAX_SAFE_INTEGER || size > 2 ** 64) return Number(written);
      hasWideNumbers = true;
      return new WideNumber(written);
    },
    array: (items) => items,
    object: (keys, values) => Object.fromEntries(keys.map((key, index) => [JSON.parse(key), values[index]])),
  });
  return (hasWideNumbers ? withoutWideNumbers(json, message) : json) as JsonValue;
}

/** JSON spells a byte in six characters at most, but names its fields as well. */
const MAX_TEXT_LENGTH = 4 * MAX_MESSAGE_BYTES;

function fromSpelling(message: Message, text: string, read: () => Decoded): string {
  if (text.length > MAX_TEXT_LENGTH)
    throw new SqlError(
      SqlState.programLimitExceeded,
      `a message's text can have at most ${MAX_TEXT_LENGTH} characters`,
    );
  const bytes = refusing(
    SqlState.invalidTextRepresentation,
    `invalid input for message ${message.name}`,
    () => {
      const decoded = read();
      if (/unknown_?fields/i.test(text)) forEachMessage(decoded, restoreUnknownFields);
      return encode(message, decoded);
    },
  );
  return fromWire(message, bytes);
}

export function fromJson(message: Message, text: string): string {
  const opaque = OPAQUE.exec(text);
  if (opaque) return fromWire(message, Buffer.from(opaque[1], "base64").toString("latin1"));
  return fromSpelling(message, text, () =>
    library("").fromJson(descriptorOf(message), readJson(message, text), LIMITS),
  );
}

/** Nothing, a comment or a field's name. JSON can start with a word too, but ends there. */
const TEXT_FORMAT = /^\s*(?:$|#|[a-z_]\w*\s*[^\w\s])/i;

/** JSON, the text format, or wire bytes as a bytea's hexadecimal digits. */
export function fromText(message: Message, text: string): string {
  if (text.startsWith("\\x")) return fromWire(message, bytesOf(decodeHex(text.slice(2))));
  if (!TEXT_FORMAT.test(text)) return fromJson(message, text);
  return fromSpelling(message, text, () => library("/txtpb").fromText(descriptorOf(message), text, LIMITS));
}
