// Finds the parts of JSON text that is known to be valid, without parsing the rest. Each part is again JSON text.
import { pushPiece } from "../core/heap.js";
import { Char, decodeString, skipSpace } from "./parse.js";

export type JsonKind = "object" | "array" | "string" | "number" | "boolean" | "null";

export function kindOf(json: string): JsonKind {
  switch (json[skipSpace(json, 0)]) {
    case "{":
      return "object";
    case "[":
      return "array";
    case '"':
      return "string";
    case "t":
    case "f":
      return "boolean";
    case "n":
      return "null";
    default:
      return "number";
  }
}

export const isScalar = (json: string): boolean => kindOf(json) !== "object" && kindOf(json) !== "array";

function endOfString(json: string, start: number): number {
  let offset = start + 1;
  for (let unit; (unit = json.charCodeAt(offset)) !== Char.quote;) offset += unit === Char.backslash ? 2 : 1;
  return offset + 1;
}

/** For a value inside an array or an object. */
function endOfValue(json: string, start: number): number {
  let offset = start;
  for (let depth = 0; ;) {
    const unit = json.charCodeAt(offset);
    if (unit === Char.quote) offset = endOfString(json, offset) - 1;
    else if (unit === Char.openBrace || unit === Char.openBracket) depth++;
    else if (unit === Char.closeBrace || unit === Char.closeBracket) {
      if (depth-- === 0) return offset;
    } else if (depth === 0 && (unit === Char.comma || unit <= 32)) return offset;
    offset++;
  }
}

/** Steps over the bracket, comma or colon that comes next, and the space around it. */
const afterPunctuation = (json: string, offset: number): number =>
  skipSpace(json, skipSpace(json, offset) + 1);

/** The first `limit` elements of an array. */
export function elementsOf(array: string, limit = Infinity): string[] {
  const elements: string[] = [];
  let start = afterPunctuation(array, 0);
  while (start < array.length && array.charCodeAt(start) !== Char.closeBracket && elements.length < limit) {
    const end = endOfValue(array, start);
    pushPiece(elements, array.slice(start, end));
    start = afterPunctuation(array, end);
  }
  return elements;
}

/** An object's keys, still as JSON, and its values, in the order written and with any repeats. */
export function partsOf(object: string): { keys: string[]; values: string[] } {
  const keys: string[] = [];
  const values: string[] = [];
  for (let start = afterPunctuation(object, 0); start < object.length && object[start] === '"';) {
    const keyEnd = endOfString(object, start);
    const valueStart = afterPunctuation(object, keyEnd);
    const end = endOfValue(object, valueStart);
    keys.push(object.slice(start, keyEnd));
    pushPiece(values, object.slice(valueStart, end));
    start = afterPunctuation(object, end);
  }
  return { keys, values };
}

export function membersOf(object: string): [key: string, value: string][] {
  const { keys, values } = partsOf(object);
  return keys.map((key, position) => [decodeString(key), values[position]]);
}

/** In json a key can be spelled in many ways, and its last value counts. Null if there is none. */
export function lastMember(json: string, key: string): string | null {
  if (kindOf(json) !== "object") return null;
  const { keys, values } = partsOf(json);
  const position = keys.findLastIndex((candidate) => decodeString(candidate) === key);
  return position < 0 ? null : values[position];
}

/** In jsonb each key occurs once and has one spelling, which `writtenKey` is. Gives where its value starts, or -1. */
function startOfMember(jsonb: string, writtenKey: string): number {
  if (jsonb.charCodeAt(0) !== Char.openBrace) return -1;
  for (let start = 1; start < jsonb.length - 1;) {
    const keyEnd = endOfString(jsonb, start);
    if (keyEnd - start === writtenKey.length && jsonb.startsWith(writtenKey, start)) return keyEnd + 2;
    start = endOfValue(jsonb, keyEnd + 2) + 2;
  }
  return -1;
}

export function canonicalMember(jsonb: string, writtenKey: string): string | null {
  const start = startOfMember(jsonb, writtenKey);
  return start < 0 ? null : jsonb.slice(start, endOfValue(jsonb, start));
}

/** The object with a member's value changed, or without it if `change` gives undefined. Undefined if it has no such member. */
export function withMemberChanged(
  jsonb: string,
  writtenKey: string,
  change: (value: string) => string | undefined,
): string | undefined {
  const start = startOfMember(jsonb, writtenKey);
  if (start < 0) return undefined;
  const end = endOfValue(jsonb, start);
  const value = change(jsonb.slice(start, end));
  if (value !== undefined) return jsonb.slice(0, start) + value + jsonb.slice(end);
  const keyStart = start - writtenKey.length - 2;
  if (keyStart > 1) return jsonb.slice(0, keyStart - 2) + jsonb.slice(end);
  return end === jsonb.length - 1 ? "{}" : `{${jsonb.slice(end + 2)}`;
}

/** A closing quote is followed by one of these, so a key that begins with another can only be found at an opening one. */
const MAY_FOLLOW_STRING = /^"[,:}\]]/;

/** As `canonicalMember`, for many documents. A search for the key's text settles most with no walk over what precedes it. */
export function memberFinder(writtenKey: string): (jsonb: string) => string | null {
  if (MAY_FOLLOW_STRING.test(writtenKey)) return (jsonb) => canonicalMember(jsonb, writtenKey);
  // Without its opening quote, at which the search would stop far more often.
  const sought = `${writtenKey.slice(1)}: `;
  return (jsonb) => {
    if (jsonb.charCodeAt(0) !== Char.openBrace) return null;
    const found = jsonb.indexOf(sought, 2);
    if (found < 0) return null;
    const isKey =
      jsonb.charCodeAt(found - 1) === Char.quote && jsonb.charCodeAt(found - 2) !== Char.backslash;
    const nested = found === 2 ? -1 : jsonb.indexOf("{", 1);
    if (!isKey || (nested >= 0 && nested < found)) return canonicalMember(jsonb, writtenKey);
    const start = found + sought.length;
    return jsonb.slice(start, endOfValue(jsonb, start));
  };
}

/** A negative index counts from the end. */
export function elementAt(json: string, index: number): string | null {
  if (kindOf(json) !== "array") return null;
  return elementsOf(json, index < 0 ? Infinity : index + 1).at(index) ?? null;
}

/** A step of a path as an array index, if it is one. */
export function indexOfStep(step: string): number | undefined {
  return /^\s*[+-]?\d+$/.test(step) && Math.abs(Number(step) + 0.5) < 2 ** 31 ? Number(step) : undefined;
}

/** What `->>` makes of a value: a string's content, NULL for null, and otherwise the JSON itself. */
export function asText(json: string | null): string | null {
  if (json === null || json === "null") return null;
  return json.charCodeAt(0) === Char.quote ? decodeString(json) : json;
}
