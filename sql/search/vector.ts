// tsvector: a document as its distinct lexemes, each with the places where it occurs.
//
// Invariant: entries ascend by code point, and each one's occurrences by position.
import { MemberReader } from "../arrays/members.js";
import { pushPiece } from "../core/heap.js";
import { defineType, type Ordering } from "../core/type.js";
import { compareKeys, encodeBytesKey } from "../data/key.js";
import { compareText } from "../types/text.js";
import { invalidBinary } from "../types/value-errors.js";
import { LexemeReader, quoteLexeme, receiveLexeme, WEIGHT_LETTERS } from "./lexeme-reader.js";

/** A position from 1 in the low 14 bits, under a weight from 0 (D) to 3 (A). */
export type Occurrence = number;

export interface Entry {
  readonly lexeme: string;
  /** Empty if they were stripped. */
  readonly occurrences: readonly Occurrence[];
}

export type TextVector = readonly Entry[];

const WEIGHT_SHIFT = 14;
export const MAX_POSITION = 2 ** WEIGHT_SHIFT - 1;
const MAX_OCCURRENCES = 256;

export const positionOf = (occurrence: Occurrence): number => occurrence & MAX_POSITION;
export const weightOf = (occurrence: Occurrence): number => occurrence >> WEIGHT_SHIFT;
export const occurrenceAt = (position: number, weight = 0): Occurrence =>
  (weight << WEIGHT_SHIFT) | Math.min(position, MAX_POSITION);

/** Puts entries in order and merges them. Of two occurrences in one place, the weightier stays. */
export function makeVector(entries: Iterable<Entry>): TextVector {
  const merged = new Map<string, Occurrence[]>();
  for (const { lexeme, occurrences } of entries) {
    if (!merged.has(lexeme)) merged.set(lexeme, []);
    for (const occurrence of occurrences) merged.get(lexeme)!.push(occurrence);
  }
  return [...merged.keys()].sort(compareText).map((lexeme) => {
    const sorted = merged.get(lexeme)!.sort((a, b) => positionOf(a) - positionOf(b) || b - a);
    const distinct = sorted.filter(
      (item, index) => index === 0 || positionOf(item) !== positionOf(sorted[index - 1]),
    );
    return { lexeme, occurrences: distinct.slice(0, MAX_OCCURRENCES) };
  });
}

/** The position of the first entry that is not below the lexeme. */
export function firstEntryFrom(vector: TextVector, lexeme: string): number {
  let first = 0;
  for (let high = vector.length; first < high;) {
    const middle = (first + high) >>> 1;
    if (compareText(vector[middle].lexeme, lexeme) < 0) first = middle + 1;
    else high = middle;
  }
  return first;
}

export function findEntries(vector: TextVector, lexeme: string, isPrefix: boolean): TextVector {
  const first = firstEntryFrom(vector, lexeme);
  const matches = (found: string): boolean => (isPrefix ? found.startsWith(lexeme) : found === lexeme);
  let end = first;
  while (end < vector.length && matches(vector[end].lexeme)) end++;
  return vector.slice(first, end);
}

const BARE_PART = /(?<=^|\s):|[^\s:\\]+|\\[^]/uy;

function readOccurrences(reader: LexemeReader): Occurrence[] {
  const occurrences: Occurrence[] = [];
  if (!reader.accept(/:/y)) return occurrences;
  do {
    const [, digits, letter = "D"] = reader.accept(/(\d+)([a-d*])?(?=[\s,]|$)/iy) ?? [];
    if (!Number(digits)) throw reader.syntaxError();
    occurrences.push(
      occurrenceAt(Number(digits), WEIGHT_LETTERS.indexOf(letter.replace("*", "A").toUpperCase())),
    );
  } while (reader.accept(/,/y));
  return occurrences;
}

function parseVector(text: string): TextVector {
  const reader = new LexemeReader(text, "tsvector");
  const entries: Entry[] = [];
  while (!reader.atEnd())
    pushPiece(entries, { lexeme: reader.lexeme(BARE_PART), occurrences: readOccurrences(reader) });
  return makeVector(entries);
}

function formatEntry({ lexeme, occurrences }: Entry): string {
  const places = occurrences.map(
    (item) => `${positionOf(item)}${WEIGHT_LETTERS[weightOf(item)].replace("D", "")}`,
  );
  return quoteLexeme(lexeme) + (places.length > 0 ? `:${places.join(",")}` : "");
}

const arePositionsInOrder = (occurrences: readonly Occurrence[]): boolean =>
  occurrences.length <= MAX_OCCURRENCES &&
  occurrences.every((occurrence, index) => positionOf(occurrence) > positionOf(occurrences[index - 1] ?? 0));

function receiveVector(bytes: Buffer): TextVector {
  const reader = new MemberReader(bytes);
  const entries: Entry[] = [];
  for (const count = reader.int32(); entries.length < count;) {
    const lexeme = receiveLexeme(reader);
    const occurrences: Occurrence[] = [];
    for (let left = reader.uint16(); left > 0; left--) occurrences.push(reader.uint16());
    if (!occurrences.every(positionOf)) throw invalidBinary("invalid tsvector position");
    pushPiece(entries, { lexeme, occurrences });
  }
  reader.finish();
  const isInOrder = entries.every(
    (entry, index) =>
      arePositionsInOrder(entry.occurrences) &&
      (index === 0 || compareText(entries[index - 1].lexeme, entry.lexeme) < 0),
  );
  return isInOrder ? entries : makeVector(entries);
}

function sendVector(vector: TextVector): Buffer {
  let room = 4;
  for (const { lexeme, occurrences } of vector) room += 3 * lexeme.length + 3 + 2 * occurrences.length;
  const bytes = Buffer.allocUnsafe(room);
  let offset = bytes.writeInt32BE(vector.length);
  for (const { lexeme, occurrences } of vector) {
    offset += bytes.write(lexeme, offset);
    bytes[offset++] = 0;
    offset = bytes.writeUInt16BE(occurrences.length, offset);
    for (const occurrence of occurrences) offset = bytes.writeUInt16BE(occurrence, offset);
  }
  return bytes.subarray(0, offset);
}

/** These types have an order only so that they can be grouped and indexed. */
export function orderingOfBytes<T>(send: (value: T) => Buffer): Ordering<T> {
  const encodeKey = (value: T): string => encodeBytesKey(send(value).toString("latin1"));
  return {
    compare: (left, right) => compareKeys(encodeKey(left), encodeKey(right)),
    encodeKey,
    hashKey: encodeKey,
  };
}

export const tsvector = defineType<TextVector>({
  oid: 3614,
  arrayOid: 3643,
  name: "tsvector",
  category: "U",
  representation: "object",
  parse: parseVector,
  format: (vector) => vector.map(formatEntry).join(" "),
  receive: receiveVector,
  send: sendVector,
  ordering: orderingOfBytes(sendVector),
});
