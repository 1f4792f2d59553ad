// GoogleSQL's functions of STRING and BYTES. Positions count characters or bytes, from 1.
import { createHash, randomUUID } from "node:crypto";
import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { scalar } from "../core/function.js";
import type { Integer } from "../core/value.js";
import { joinTexts, pad } from "../functions/strings/building.js";
import { position, TRIMS } from "../functions/strings/slicing.js";
import { arrayOf, makeArray, type SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { characterCount, characterOffset, decodeUtf8 } from "../types/characters.js";
import { int8 } from "../types/integer.js";
import { text } from "../types/text.js";
import { checkExpandedLength, invalidInput, invalidParameter } from "../types/value-errors.js";
import { define, defineForBytes, defineForBytesToo, inGoogleSql } from "./declare.js";
import { signed } from "./numbers.js";

/** Longer than any value. */
const EVERYTHING = 2 ** 31;

export function atLeast(minimum: number, value: Integer, what: string): number {
  if (value < minimum) throw invalidParameter(`${what} must be at least ${minimum}`);
  return Number(value);
}

/** A position below zero counts from the end. */
function substring(value: string, from: Integer, length: Integer): string {
  const skipped = Math.max(0, from < 0 ? characterCount(value) + Number(from) : Number(from) - 1);
  const rest = value.slice(characterOffset(value, skipped));
  return rest.slice(0, characterOffset(rest, atLeast(0, length, "the length")));
}

defineForBytesToo("substr substring", [text, int8, int8], text, substring, { defaults: [EVERYTHING] });
defineForBytesToo("left", [text, int8], text, (value, length) => substring(value, 1, length));
defineForBytesToo("right", [text, int8], text, (value, length) => substring(value, -length, length));
defineForBytesToo("length", [text], int8, (value) => characterCount(value));
define("char_length character_length", [text], int8, (value) => characterCount(value));
define("byte_length octet_length", [text], int8, (value) => Buffer.byteLength(value));
define("byte_length octet_length", [bytea], int8, (bytes) => bytes.length);
defineForBytesToo("concat", [text], text, (...parts) => joinTexts(parts, ""), { variadic: true });
defineForBytesToo("strpos", [text, text], int8, position);
defineForBytesToo("ends_with", [text, text], bool, (value, suffix) => value.endsWith(suffix));
defineForBytesToo("ascii", [text], int8, (value) => value.codePointAt(0) ?? 0);
define("unicode", [text], int8, (value) => value.codePointAt(0) ?? 0);
defineForBytes("starts_with", [text, text], bool, (value, prefix) => value.startsWith(prefix));
defineForBytes("lower", [text], text, (value) =>
  value.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
);
defineForBytes("upper", [text], text, (value) =>
  value.replace(/[a-z]+/g, (letters) => letters.toUpperCase()),
);
define("lower lcase", [text], text, (value) => value.toLowerCase());
define("upper ucase", [text], text, (value) => value.toUpperCase());
defineForBytes("replace", [text, text, text], text, (value, from, to) =>
  from === "" ? value : joinTexts(value.split(from), to),
);
defineForBytesToo("repeat", [text, int8], text, (value, count) => {
  checkExpandedLength(value.length * atLeast(0, count, "the count"));
  return value === "" ? value : value.repeat(Number(count));
});

for (const name of ["lpad", "rpad"]) {
  defineForBytesToo(
    name,
    [text, int8, text],
    text,
    (value, length, fill) => {
      if (fill === "") throw invalidParameter("the pattern must not be empty");
      return pad(value, atLeast(0, length, "the length"), fill, name === "lpad");
    },
    { defaults: [" "] },
  );
}

const WHITE_SPACE =
  "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000";
for (const [name, run] of Object.entries({ trim: TRIMS.btrim, ltrim: TRIMS.ltrim, rtrim: TRIMS.rtrim })) {
  define(name, [text, text], text, run, { defaults: [WHITE_SPACE] });
  defineForBytes(name, [text, text], text, run);
}

const split = (value: string, delimiter: string): SqlArray =>
  makeArray(
    delimiter === "" && value !== "" ? Array.from(value) : value === "" ? [""] : value.split(delimiter),
  );
define("split", [text, text], arrayOf(text), split, { defaults: [","] });
defineForBytes("split", [text, text], arrayOf(text), split);

define(
  "split_substr",
  [text, text, int8, int8],
  text,
  (value, delimiter, from, count) => {
    if (delimiter === "") throw invalidParameter("the delimiter must not be empty");
    const parts = value.split(delimiter);
    const first = Math.max(0, from < 0 ? parts.length + Number(from) : Number(from) - 1);
    return parts.slice(first, first + atLeast(0, count, "the count")).join(delimiter);
  },
  { defaults: [EVERYTHING] },
);

/** Occurrences may overlap. From a position below zero the search runs backwards. */
defineForBytesToo(
  "instr",
  [text, text, int8, int8],
  int8,
  (value, part, from, occurrence) => {
    if (from === 0) throw invalidParameter("the position must not be 0");
    const skipped = from < 0 ? characterCount(value) + Number(from) : Number(from) - 1;
    let start = skipped < 0 ? -1 : characterOffset(value, skipped);
    for (let left = atLeast(1, occurrence, "the occurrence"); start >= 0 && start <= value.length; left--) {
      const found = from < 0 ? value.lastIndexOf(part, start) : value.indexOf(part, start);
      if (found < 0) break;
      if (left === 1) return characterCount(value, found) + 1;
      start = found + Math.sign(Number(from));
    }
    return 0;
  },
  { defaults: [1, 1] },
);

function normalize(value: string, form: string): string {
  if (!/^nfk?[cd]$/.test(form)) throw invalidParameter(`invalid normalization form: ${form}`);
  return value.normalize(form.toUpperCase());
}
define("normalize", [text, text], text, normalize, { defaults: ["nfc"] });
define(
  "normalize_and_casefold",
  [text, text],
  text,
  (value, form) => normalize(normalize(value, form).toUpperCase().toLowerCase().replaceAll("ς", "σ"), form),
  { defaults: ["nfc"] },
);

const SOUNDEX_DIGITS = "0123012-02245501262301-202";
define("soundex", [text], text, (value) => {
  const letters = value.replace(/[^a-z]/gi, "");
  const digits = Array.from(letters.toUpperCase(), (letter) => SOUNDEX_DIGITS[letter.charCodeAt(0) - 65]);
  const runs = digits
    .join("")
    .replace(/(?<!^)-/g, "")
    .replace(/(.)\1+/g, "$1");
  return letters && (letters[0] + runs.slice(1).replaceAll("0", "")).padEnd(4, "0").slice(0, 4);
});

function codePoints({ elements }: SqlArray, isValid: (code: number) => boolean): number[] | undefined {
  const codes = elements.includes(null) ? undefined : elements.map(Number);
  const invalid = codes?.find((code) => code < 0 || !isValid(code));
  if (invalid !== undefined) throw invalidParameter(`invalid code point ${invalid}`);
  return codes;
}

function textOfCodePoints(codes: SqlArray): string | null {
  const valid = codePoints(codes, (code) => code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff));
  return valid?.map((code) => String.fromCodePoint(code)).join("") ?? null;
}

defineForBytesToo("to_code_points", [text], arrayOf(int8), (value) =>
  makeArray(Array.from(value, (character) => character.codePointAt(0)!)),
);
define("code_points_to_string", [arrayOf(int8)], text, textOfCodePoints);
define("chr", [int8], text, (code) => (code === 0 ? "" : textOfCodePoints(makeArray([code]))));
define("code_points_to_bytes", [arrayOf(int8)], bytea, (codes) => {
  const valid = codePoints(codes, (code) => code <= 0xff);
  return valid ? Buffer.from(valid) : null;
});
define("safe_convert_bytes_to_string", [bytea], text, (bytes) =>
  isUtf8(bytes) && !bytes.includes(0) ? decodeUtf8(bytes) : bytes.toString().replaceAll("\0", "\ufffd"),
);

define("to_hex", [bytea], text, (bytes) => bytes.toString("hex"));
define("from_hex", [text], bytea, (digits) => {
  if (/[^\da-f]/i.test(digits)) throw invalidInput("hexadecimal", digits);
  return Buffer.from(digits.length % 2 === 0 ? digits : `0${digits}`, "hex");
});
define("to_base64", [bytea], text, (bytes) => bytes.toString("base64"));
define("from_base64", [text], bytea, (digits) => {
  const bare = digits.replace(/\s/g, "").replace(/={1,2}$/, "");
  if (/[^\w+/-]/.test(bare) || bare.length % 4 === 1) throw invalidInput("base64", digits);
  return Buffer.from(bare, "base64");
});

const BASE32_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/** From numbers of `from` bits each to numbers of `to` bits. What is left over is padded only when that narrows. */
function regroup(numbers: Iterable<number>, from: number, to: number): number[] {
  const result: number[] = [];
  let [bits, count] = [0, 0];
  for (const number of numbers) {
    bits = ((bits << from) | number) & 0xffff;
    for (count += from; count >= to; count -= to) result.push((bits >> (count - to)) & ((1 << to) - 1));
  }
  if (count > 0 && to < from) result.push((bits << (to - count)) & ((1 << to) - 1));
  return result;
}

define("to_base32", [bytea], text, (bytes) => {
  const digits = regroup(bytes, 8, 5).map((digit) => BASE32_DIGITS[digit]);
  return digits.join("").padEnd(8 * Math.ceil(digits.length / 8), "=");
});
define("from_base32", [text], bytea, (spelling) => {
  const digits = Array.from(spelling.replace(/={1,6}$/, "").toUpperCase(), (digit) =>
    BASE32_DIGITS.indexOf(digit),
  );
  if (digits.includes(-1)) throw invalidInput("base32", spelling);
  return Buffer.from(regroup(digits, 5, 8));
});

function fingerprint(value: string | Buffer): Integer {
  const farmHash = createRequire(import.meta.url)("farmhash-modern") as typeof import("farmhash-modern");
  return signed(farmHash.fingerprint64(value));
}

for (const type of [text, bytea]) {
  for (const name of ["md5", "sha1", "sha256", "sha512"])
    define(name, [type], bytea, (value) => createHash(name).update(value).digest());
  define("farm_fingerprint", [type], int8, fingerprint);
}

scalar({
  ...inGoogleSql,
  name: "generate_uuid",
  args: [],
  returns: text,
  volatility: "volatile",
  run: () => randomUUID(),
});
