// Between text and bytes: hex and base64, character encodings, and digests.
import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { SqlError, SqlState, unsupported } from "../../core/errors.js";
import { bytea, decodeEscapes, decodeHex, encodeEscapes } from "../../types/bytea.js";
import { characterCount, decodeUtf8 } from "../../types/characters.js";
import { int4, int8 } from "../../types/integer.js";
import { name, text } from "../../types/text.js";
import { checkValueLength, invalidParameter } from "../../types/value-errors.js";
import { pure } from "../declare.js";

function decodeBase64(encoded: string): Buffer {
  const symbols = encoded.replace(/[ \t\n\r]/g, "");
  const stray = /[^A-Za-z\d+/=]/u.exec(symbols)?.[0];
  if (stray) throw invalidParameter(`invalid symbol "${stray}" found while decoding base64 sequence`);
  const padding = symbols.indexOf("=");
  if (padding >= 0 && padding % 4 < 2)
    throw invalidParameter('unexpected "=" while decoding base64 sequence');
  if (symbols.length % 4 !== 0) {
    throw invalidParameter("invalid base64 end sequence", {
      hint: "Input data is missing padding, is truncated, or is otherwise corrupted.",
    });
  }
  return Buffer.from(symbols, "base64");
}

interface Codec {
  encode(bytes: Buffer): string;
  decode(encoded: string): Buffer;
}

const BINARY_FORMATS = new Map<string, Codec>([
  ["hex", { encode: (bytes) => bytes.toString("hex"), decode: decodeHex }],
  [
    "base64",
    { encode: (bytes) => bytes.toString("base64").replace(/[^=]{76}/g, "$&\n"), decode: decodeBase64 },
  ],
  // oxlint-disable-next-line no-control-regex -- Text cannot hold NUL.
  ["escape", { encode: (bytes) => encodeEscapes(bytes, /[\0\\\x80-\xff]/g), decode: decodeEscapes }],
]);

function binaryFormat(format: string): Codec {
  const codec = BINARY_FORMATS.get(format.toLowerCase());
  if (!codec) throw invalidParameter(`unrecognized encoding: "${format}"`);
  return codec;
}

pure("encode", [bytea, text], text, (bytes, format) => {
  checkValueLength(bytes.length * 2);
  return binaryFormat(format).encode(bytes);
});
pure("decode", [text, text], bytea, (encoded, format) => binaryFormat(format).decode(encoded));

/** PostgreSQL's one-byte encodings, by their names without punctuation, as the WHATWG labels that Node knows. */
const ONE_BYTE_ENCODINGS = new Map<string, string>([
  ...[1, 2, 3, 4, 9, 10, 13, 14, 15].map((part, index) => [`latin${index + 1}`, `iso-8859-${part}`] as const),
  ...[1, 2, 3, 4, 5, 6, 7, 8, 15].map((part) => [`iso8859${part}`, `iso-8859-${part}`] as const),
  ...[874, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258].flatMap((page) =>
    ["win", "windows"].map((prefix) => [`${prefix}${page}`, `windows-${page}`] as const),
  ),
  ["win866", "ibm866"],
  ["koi8r", "koi8-r"],
  ["koi8u", "koi8-u"],
]);
const MULTI_BYTE_ENCODINGS = /^(euc(jp|cn|kr|tw|jis2004)|sjis|shiftjis(2004)?|big5|gbk|uhc|gb18030|johab)$/;

/** The character for each byte. Undefined for the encodings that leave text as it is. */
function characterTable(encoding: string): string | undefined {
  const key = encoding.toLowerCase().replace(/[^a-z\d]/g, "");
  if (["utf8", "unicode", "sqlascii"].includes(key)) return undefined;
  if (MULTI_BYTE_ENCODINGS.test(key)) throw unsupported(`encoding "${encoding}"`);
  const label = ONE_BYTE_ENCODINGS.get(key);
  if (!label) throw invalidParameter(`invalid encoding name "${encoding}"`);
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  // WHATWG reads the label of Latin-1 as Windows-1252. Streaming keeps Node from doing the reverse.
  return label === "iso-8859-1"
    ? bytes.toString("latin1")
    : new TextDecoder(label).decode(bytes, { stream: true });
}

function convertFrom(bytes: Buffer, encoding: string): string {
  const table = characterTable(encoding);
  if (!table) return decodeUtf8(bytes);
  return decodeUtf8(
    Buffer.from(bytes.toString("latin1").replace(/[\x80-\xff]/g, (byte) => table[byte.charCodeAt(0)])),
  );
}

function convertTo(value: string, encoding: string): Buffer {
  const table = characterTable(encoding);
  if (!table) return Buffer.from(value);
  const bytes = value.replace(/\P{ASCII}/gu, (character) => {
    if (table.includes(character)) return String.fromCharCode(table.indexOf(character));
    const message = `character "${character}" has no equivalent in encoding "${encoding.toUpperCase()}"`;
    throw new SqlError(SqlState.untranslatableCharacter, message);
  });
  return Buffer.from(bytes, "latin1");
}

pure("convert_from", [bytea, name], text, convertFrom);
pure("convert_to", [text, name], bytea, convertTo);
pure("convert", [bytea, name, name], bytea, (bytes, from, to) => convertTo(convertFrom(bytes, from), to));
pure("length", [bytea, name], int4, (bytes, encoding) => characterCount(convertFrom(bytes, encoding)));

pure("md5", [text], text, (value) => hash("md5", value));
pure("md5", [bytea], text, (bytes) => hash("md5", bytes));
for (const algorithm of ["sha224", "sha256", "sha384", "sha512"])
  pure(algorithm, [bytea], bytea, (bytes) => hash(algorithm, bytes, "buffer"));

const CASTAGNOLI_POLYNOMIAL = 0x82f63b78;

pure("crc32", [bytea], int8, (bytes) => crc32(bytes));
pure("crc32c", [bytea], int8, (bytes) => {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (CASTAGNOLI_POLYNOMIAL & -(crc & 1));
  }
  return ~crc >>> 0;
});
