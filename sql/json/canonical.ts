// The one way in which jsonb writes each value: keys once each, shorter ones first; numbers as numeric prints
// them; only the escapes that are needed; and a space after each comma and colon.
import { joinTexts } from "../functions/strings/building.js";
import { formatDecimal, parseDecimal } from "../numeric/formats.js";
import { isAscii } from "../types/characters.js";
import { compareText } from "../types/text.js";
import { decodeString, encodeString, parseJson, type JsonBuilder } from "./parse.js";

export const writeArray = (elements: readonly string[]): string => `[${joinTexts(elements, ", ")}]`;

/** Of a repeated key the last value counts. */
export function writeObject(members: Iterable<readonly [key: string, value: string]>): string {
  const sorted: { key: string; bytes: number; value: string }[] = [];
  for (const [key, value] of members)
    sorted.push({ key, bytes: isAscii(key) ? key.length : Buffer.byteLength(key), value });
  sorted.sort((left, right) => left.bytes - right.bytes || compareText(left.key, right.key));
  const written: string[] = [];
  for (let index = 0; index < sorted.length; index++) {
    const { key, value } = sorted[index];
    if (index + 1 === sorted.length || sorted[index + 1].key !== key)
      written.push(`${encodeString(key)}: ${value}`);
  }
  return `{${joinTexts(written, ", ")}}`;
}

export const canonicalString = (written: string): string =>
  written.includes("\\") ? encodeString(decodeString(written)) : written;

export const CANONICAL: JsonBuilder<string> = {
  literal: (written) => written,
  number: (written) =>
    written.length > 1000 || /[eE]|^-0/.test(written) ? formatDecimal(parseDecimal(written)) : written,
  string: canonicalString,
  array: writeArray,
  object: (keys, values) => writeObject(keys.map((key, index) => [decodeString(key), values[index]])),
};

export const canonicalJson = (json: string): string => parseJson(json, CANONICAL);
