// The one way in which jsonb writes each value: keys once each, shorter ones first; numbers as numeric prints
// them; only the escapes that are needed; and a space after each comma and colon.
import { compareKeys } from "../data/key.js";
import { joinTexts } from "../functions/strings/building.js";
import { formatDecimal, parseDecimal } from "../numeric/formats.js";
import { utf8Bytes } from "../types/characters.js";
import { decodeString, encodeString, parseJson, type JsonBuilder } from "./parse.js";

export const writeArray = (elements: readonly string[]): string => `[${joinTexts(elements, ", ")}]`;

const NOT_PLAIN = /[\\\u0080-\uffff]/;
const MAX_INSERTION_SORT = 16;

/** The positions of an object's keys, given as JSON, in canonical order. Of a repeated key the last counts. */
export function keyOrder(keys: readonly string[]): number[] {
  const isPlain = !keys.some((key) => NOT_PLAIN.test(key));
  const bytes = isPlain ? keys : keys.map((key) => utf8Bytes(decodeString(key)));
  const compare = (a: number, b: number): number =>
    bytes[a].length - bytes[b].length || compareKeys(bytes[a], bytes[b]);
  const order = keys.map((_, position) => position);
  if (keys.length > MAX_INSERTION_SORT) order.sort(compare);
  else {
    for (let position = 1; position < keys.length; position++) {
      let place = position;
      for (; place > 0 && compare(order[place - 1], position) > 0; place--) order[place] = order[place - 1];
      order[place] = position;
    }
  }
  return order.filter(
    (position, place) => place + 1 === order.length || bytes[position] !== bytes[order[place + 1]],
  );
}

/** Both the keys and the values are canonical JSON. */
export function writeObject(keys: readonly string[], values: readonly string[]): string {
  return `{${joinTexts(
    keyOrder(keys).map((position) => `${keys[position]}: ${values[position]}`),
    ", ",
  )}}`;
}

export const canonicalString = (written: string): string =>
  written.includes("\\") ? encodeString(decodeString(written)) : written;

export const CANONICAL: JsonBuilder<string> = {
  literal: (written) => written,
  number: (written) =>
    written.length > 1000 || /[eE]|^-0/.test(written) ? formatDecimal(parseDecimal(written)) : written,
  string: canonicalString,
  array: writeArray,
  object: (keys, values) => writeObject(keys.map(canonicalString), values),
};

export const canonicalJson = (json: string): string => parseJson(json, CANONICAL);
