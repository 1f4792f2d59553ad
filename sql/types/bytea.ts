import { SqlError, SqlState } from "../core/errors.js";
import { defineType } from "../core/type.js";
import { encodeBytesKey } from "../data/key.js";
import { utf8Bytes } from "./characters.js";
import { invalidParameter } from "./value-errors.js";

/** Pairs of digits, with any white space between pairs. */
export function decodeHex(text: string): Buffer {
  const invalid = /[^\da-fA-F]/u.exec(text);
  if (!invalid && text.length % 2 === 0) return Buffer.from(text, "hex");
  const groups = text.split(/[ \t\n\r]+/);
  for (const [index, group] of groups.entries()) {
    const stray = /[^\da-fA-F]/u.exec(group)?.[0];
    if (stray) throw invalidParameter(`invalid hexadecimal digit: "${stray}"`);
    if (group.length % 2 === 0) continue;
    if (index < groups.length - 1) throw invalidParameter('invalid hexadecimal digit: " "');
    throw invalidParameter("invalid hexadecimal data: odd number of digits");
  }
  return Buffer.from(groups.join(""), "hex");
}

/** The traditional format, where `\\` is a backslash and `\ooo` any byte. */
export function decodeEscapes(text: string): Buffer {
  const bytes = utf8Bytes(text).replace(/\\(\\|[0-3][0-7]{2})?/g, (_, escape: string | undefined) => {
    if (!escape)
      throw new SqlError(SqlState.invalidTextRepresentation, "invalid input syntax for type bytea");
    return escape === "\\" ? escape : String.fromCharCode(Number.parseInt(escape, 8));
  });
  return Buffer.from(bytes, "latin1");
}

/** Escapes the bytes that the global pattern `escaped` matches. */
export function encodeEscapes(bytes: Buffer, escaped: RegExp): string {
  return bytes
    .toString("latin1")
    .replace(escaped, (byte) =>
      byte === "\\" ? "\\\\" : `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`,
    );
}

export const bytea = defineType<Buffer>({
  oid: 17,
  arrayOid: 1001,
  name: "bytea",
  category: "U",
  representation: "object",
  parse: (text) => (text.startsWith("\\x") ? decodeHex(text.slice(2)) : decodeEscapes(text)),
  format(value, { settings }) {
    if (settings.byteaOutput === "escape") return encodeEscapes(value, /[^ -[\]-~]/g);
    return `\\x${value.toString("hex")}`;
  },
  receive: (bytes) => Buffer.from(bytes),
  send: (value) => value,
  ordering: {
    compare: (left, right) => Buffer.compare(left, right),
    encodeKey: (value) => encodeBytesKey(value.toString("latin1")),
    hashKey: (value) => value.toString("latin1"),
  },
});
