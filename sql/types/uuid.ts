// A uuid is held as its canonical text, which sorts as its bytes do.
import { defineType } from "../core/type.js";
import { compareKeys } from "../data/key.js";
import { expectLength, invalidInput } from "./value-errors.js";

const CANONICAL = /^[\da-f]{8}-[\da-f]{4}-[\da-f]{4}-[\da-f]{4}-[\da-f]{12}$/;
const ACCEPTED = /^[\da-f]{4}(?:-?[\da-f]{4}){7}$/;

function hyphenate(hex: string): string {
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

export const uuidOfBytes = (bytes: Buffer): string => hyphenate(bytes.toString("hex", 0, 16));
export const bytesOfUuid = (value: string): Buffer => Buffer.from(value.replaceAll("-", ""), "hex");

const hexValue = (unit: number): number => (unit & 15) + (unit >> 6) * 9;

const byteAt = (value: string, index: number): number =>
  hexValue(value.charCodeAt(index)) * 16 + hexValue(value.charCodeAt(index + 1));

/** Where each byte's two digits are. */
const BYTE_OFFSETS = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
const keyBytes = BYTE_OFFSETS.map(() => 0);

function encodeUuidKey(value: string): string {
  for (let byte = 0; byte < keyBytes.length; byte++) keyBytes[byte] = byteAt(value, BYTE_OFFSETS[byte]);
  return String.fromCharCode(...keyBytes);
}

export const uuid = defineType<string>({
  oid: 2950,
  arrayOid: 2951,
  name: "uuid",
  category: "U",
  length: 16,
  representation: "text",
  parse(text) {
    if (CANONICAL.test(text)) return text;
    const digits = (text.startsWith("{") && text.endsWith("}") ? text.slice(1, -1) : text).toLowerCase();
    if (!ACCEPTED.test(digits)) throw invalidInput("uuid", text);
    return hyphenate(digits.replaceAll("-", ""));
  },
  format: (value) => value,
  receive: (bytes) => uuidOfBytes(expectLength(bytes, 16)),
  send: bytesOfUuid,
  ordering: { compare: compareKeys, encodeKey: encodeUuidKey },
});
