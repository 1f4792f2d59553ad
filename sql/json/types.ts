// Both JSON types are held as text: json as it was written, and jsonb in its canonical form. So storing and
// sending them costs nothing, and an operator reads only as far into a document as it needs to.
import { defineType, type TypeDeclaration } from "../core/type.js";
import { compareKeys, encodeIntegerKey } from "../data/key.js";
import { trimScale } from "../numeric/decimal.js";
import { formatDecimal, parseDecimal } from "../numeric/formats.js";
import { decodeUtf8 } from "../types/characters.js";
import { decimalOrdering } from "../types/numeric.js";
import { plainText, textOrdering } from "../types/text.js";
import { invalidBinary } from "../types/value-errors.js";
import { CANONICAL, canonicalJson } from "./canonical.js";
import { decodeString, parseJson, validateJson, type JsonBuilder } from "./parse.js";

export const json = defineType<string>({
  ...plainText,
  oid: 114,
  arrayOid: 199,
  name: "json",
  category: "U",
  parse: validateJson,
  receive: (bytes) => validateJson(decodeUtf8(bytes)),
});

const stringKey = (written: string): string => textOrdering.encodeKey(decodeString(written));

/** Kinds sort as null, string, number, boolean, array, object; and the last two by size first. */
const SORT_KEY: JsonBuilder<string> = {
  literal: (written) => (written === "null" ? "\x01" : written === "false" ? "\x04" : "\x05"),
  string: (written) => `\x02${stringKey(written)}`,
  number: (written) => `\x03${decimalOrdering.encodeKey(parseDecimal(written))}`,
  array: (items) => `\x06${encodeIntegerKey(items.length)}${items.join("")}`,
  object: (keys, values) =>
    `\x07${encodeIntegerKey(keys.length)}${keys.map((key, index) => stringKey(key) + values[index]).join("")}`,
};

/** As in PostgreSQL, an empty array that is the whole document comes before everything. */
const jsonbKey = (value: string): string => (value === "[]" ? "\x00" : parseJson(value, SORT_KEY));

const SHORTEST_NUMBERS: JsonBuilder<string> = {
  ...CANONICAL,
  number: (written) => formatDecimal(trimScale(parseDecimal(written))),
};

/** The same text for equal values, which can differ only in the zeros that end a fraction. */
export const withShortestNumbers = (value: string): string =>
  /\.\d*0(?!\d)/.test(value) ? parseJson(value, SHORTEST_NUMBERS) : value;

const BINARY_VERSION = 1;

/** For a type that is held as canonical text, and whose binary format is that text after a version byte. */
export function versionedText(
  typeName: string,
  parse: (text: string) => string,
): Pick<TypeDeclaration<string>, "parse" | "receive" | "send"> {
  return {
    parse,
    receive(bytes) {
      if (bytes[0] !== BINARY_VERSION)
        throw invalidBinary(`unsupported ${typeName} version number ${bytes[0]}`);
      return parse(decodeUtf8(bytes.subarray(1)));
    },
    send: (value) => Buffer.from(String.fromCharCode(BINARY_VERSION) + value),
  };
}

export const jsonb = defineType<string>({
  ...plainText,
  oid: 3802,
  arrayOid: 3807,
  name: "jsonb",
  category: "U",
  ...versionedText("jsonb", canonicalJson),
  ordering: {
    compare: (left, right) => (left === right ? 0 : compareKeys(jsonbKey(left), jsonbKey(right))),
    encodeKey: jsonbKey,
    hashKey: withShortestNumbers,
  },
});

export const JSON_TYPES = [json, jsonb] as const;
