// hstore: a map from text to text. A value is held as its canonical text, with shorter keys first.

import { MemberReader, MemberWriter } from "../../arrays/members.js";
import { SqlError, SqlState } from "../../core/errors.js";
import { defineType } from "../../core/type.js";
import { compareText, plainText, text, textOrdering } from "../../types/text.js";
import { invalidBinary } from "../../types/value-errors.js";

export type Pair = readonly [key: string, value: string | null];

const quoted = (part: string | null): string =>
  part === null ? "NULL" : `"${part.replace(/["\\]/g, "\\$&")}"`;

/** Of a repeated key the first counts. */
export function hstoreOf(pairs: Iterable<Pair>): string {
  const distinct = [...new Map([...pairs].reverse())];
  distinct.sort(([a], [b]) => Buffer.byteLength(a) - Buffer.byteLength(b) || compareText(a, b));
  return distinct.map(([key, value]) => `${quoted(key)}=>${quoted(value)}`).join(", ");
}

/** Reads any spelling, not only the canonical one. */
class PairReader {
  #position = 0;

  constructor(readonly input: string) {}

  /** Skips the space before it. */
  get next(): string | undefined {
    while (/\s/.test(this.input[this.#position] ?? "")) this.#position++;
    return this.input[this.#position];
  }

  #malformed(): SqlError {
    const near = this.input[this.#position];
    const place =
      near === undefined ? ": unexpected end of string" : `, near "${near}" at position ${this.#position}`;
    return new SqlError(SqlState.syntaxError, `syntax error in hstore${place}`);
  }

  expect(symbol: string): void {
    if (!this.next || !this.input.startsWith(symbol, this.#position)) throw this.#malformed();
    this.#position += symbol.length;
  }

  /** One without quotes ends at a space or at `end`. Before a comma it is a value, and may be NULL. */
  word(end: "=" | ","): string | null {
    const isQuoted = this.next === '"';
    if (this.next === undefined || (this.next === "=" && end === "=")) throw this.#malformed();
    if (isQuoted) this.#position++;
    let word = "";
    for (; this.#position < this.input.length; this.#position++) {
      const character = this.input[this.#position];
      if (isQuoted ? character === '"' : word !== "" && (character === end || /\s/.test(character))) break;
      word += character === "\\" ? (this.input[++this.#position] ?? "") : character;
    }
    if (isQuoted) this.expect('"');
    return !isQuoted && end === "," && word.toUpperCase() === "NULL" ? null : word;
  }
}

const QUOTED = String.raw`"([^"\\]*(?:\\.[^"\\]*)*)"`;
const CANONICAL_PAIR = new RegExp(`${QUOTED}=>(?:${QUOTED}|NULL)`, "gs");

const unescaped = (part: string): string => (part.includes("\\") ? part.replace(/\\(.)/gs, "$1") : part);

/** Of a value, which is in the canonical spelling. */
export function pairsOf(value: string): Pair[] {
  return Array.from(value.matchAll(CANONICAL_PAIR), ([, key, member]) => [
    unescaped(key),
    member === undefined ? null : unescaped(member),
  ]);
}

const PAIR_HERE = new RegExp(CANONICAL_PAIR.source, "sy");

/** Undefined if there is no such key. It reads no further than the key. */
export function valueAtKey(value: string, key: string): string | null | undefined {
  for (let start = 0; start < value.length; start = PAIR_HERE.lastIndex + ", ".length) {
    PAIR_HERE.lastIndex = start;
    const [, found, member] = PAIR_HERE.exec(value)!;
    if (unescaped(found) === key) return member === undefined ? null : unescaped(member);
  }
  return undefined;
}

function readPairs(input: string): Pair[] {
  const reader = new PairReader(input);
  const pairs: Pair[] = [];
  while (reader.next !== undefined) {
    const key = reader.word("=")!;
    reader.expect("=>");
    pairs.push([key, reader.word(",")]);
    if (reader.next !== undefined) reader.expect(",");
  }
  return pairs;
}

export function checkedKey(key: string | null): string {
  if (key === null) throw new SqlError(SqlState.nullValueNotAllowed, "null value not allowed for hstore key");
  return key;
}

function receive(bytes: Buffer): string {
  const reader = new MemberReader(bytes);
  const count = reader.int32();
  if (count < 0) throw invalidBinary();
  const pairs: Pair[] = [];
  while (pairs.length < count)
    pairs.push([checkedKey(reader.member(text) as string | null), reader.member(text) as string | null]);
  reader.finish();
  return hstoreOf(pairs);
}

function send(value: string): Buffer {
  const pairs = pairsOf(value);
  const writer = new MemberWriter();
  writer.int32(pairs.length);
  for (const part of pairs.flat()) writer.member(text, part);
  return writer.finish();
}

export const hstore = defineType<string>({
  ...plainText,
  oid: 13952,
  arrayOid: 13953,
  name: "hstore",
  extension: "hstore",
  category: "U",
  parse: (input) => hstoreOf(readPairs(input)),
  receive,
  send,
  ordering: textOrdering,
});
