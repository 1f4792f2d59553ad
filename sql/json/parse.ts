// The one JSON parser. It checks the grammar and hands each piece, still as written, to a builder.
import { SqlError, SqlState } from "../core/errors.js";
import { pushPiece } from "../core/heap.js";
import { isDigit } from "../types/characters.js";

export const MAX_JSON_DEPTH = 2000;

/** Strings and keys come with their quotes and escapes; `decodeString` reads them. */
export interface JsonBuilder<T> {
  literal(written: "true" | "false" | "null"): T;
  number(written: string): T;
  string(written: string): T;
  array(items: T[]): T;
  object(keys: string[], values: T[]): T;
}

export const Char = {
  quote: 34,
  comma: 44,
  minus: 45,
  colon: 58,
  openBracket: 91,
  backslash: 92,
  closeBracket: 93,
  openBrace: 123,
  closeBrace: 125,
} as const;

export function skipSpace(text: string, start: number): number {
  let offset = start;
  for (; offset < text.length; offset++) {
    const unit = text.charCodeAt(offset);
    if (unit !== 32 && unit !== 10 && unit !== 13 && unit !== 9) break;
  }
  return offset;
}

const invalidJson = (detail: string): SqlError =>
  new SqlError(SqlState.invalidTextRepresentation, "invalid input syntax for type json", { detail });

export function checkJsonDepth(depth: number): void {
  if (depth <= MAX_JSON_DEPTH) return;
  throw new SqlError(SqlState.statementTooComplex, "stack depth limit exceeded", {
    detail: `JSON can be nested at most ${MAX_JSON_DEPTH} levels deep.`,
  });
}

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\w.\u0080-\uffff])/y;
const LITERAL = /(?:true|false|null)(?![\w\u0080-\uffff])/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const TOKEN = /"(?:[^"\\]|\\.){0,100}"?|[-+\w.\P{ASCII}]{1,100}|./suy;

const END = -1;

class Parser<T> {
  #offset = 0;

  constructor(
    readonly text: string,
    readonly builder: JsonBuilder<T>,
  ) {}

  document(): T {
    const value = this.#value(0);
    if (this.#peek() !== END) throw this.#unexpected("end of input");
    return value;
  }

  #peek(): number {
    this.#offset = skipSpace(this.text, this.#offset);
    return this.#offset < this.text.length ? this.text.charCodeAt(this.#offset) : END;
  }

  #take(unit: number): boolean {
    if (this.#peek() !== unit) return false;
    this.#offset++;
    return true;
  }

  #token(pattern: RegExp): string | undefined {
    const start = (pattern.lastIndex = this.#offset);
    return pattern.test(this.text) ? this.text.slice(start, (this.#offset = pattern.lastIndex)) : undefined;
  }

  #unexpected(expected: string): SqlError {
    const valid = this.#token(NUMBER) ?? this.#token(LITERAL);
    const token = valid ?? this.#token(TOKEN);
    if (token === undefined) return invalidJson("The input string ended unexpectedly.");
    if (!valid && !/^["{}[\]:,]/.test(token)) return invalidJson(`Token "${token}" is invalid.`);
    return invalidJson(`Expected ${expected}, but found "${token}".`);
  }

  #value(depth: number): T {
    const unit = this.#peek();
    if (unit === Char.quote) return this.builder.string(this.#string());
    if (unit === Char.openBrace) return this.#object(depth + 1);
    if (unit === Char.openBracket) return this.#array(depth + 1);
    const isNumber = unit === Char.minus || isDigit(unit);
    const token = this.#token(isNumber ? NUMBER : LITERAL);
    if (token === undefined) throw this.#unexpected("JSON value");
    return isNumber ? this.builder.number(token) : this.builder.literal(token as "true" | "false" | "null");
  }

  #string(): string {
    const { text } = this;
    const start = this.#offset;
    for (let offset = start + 1; offset < text.length; offset++) {
      const unit = text.charCodeAt(offset);
      if (unit === Char.quote) return text.slice(start, (this.#offset = offset + 1));
      if (unit < 32)
        throw invalidJson(`Character with value 0x${unit.toString(16).padStart(2, "0")} must be escaped.`);
      if (unit !== Char.backslash) continue;
      ESCAPE.lastIndex = offset++;
      if (ESCAPE.test(text)) continue;
      if (text[offset] === "u") throw invalidJson('"\\u" must be followed by four hexadecimal digits.');
      throw invalidJson(`Escape sequence "${text.slice(offset - 1, offset + 1)}" is invalid.`);
    }
    throw invalidJson(`Token "${text.slice(start, start + 100)}" is invalid.`);
  }

  #array(depth: number): T {
    checkJsonDepth(depth);
    this.#offset++;
    const items: T[] = [];
    if (this.#take(Char.closeBracket)) return this.builder.array(items);
    do pushPiece(items, this.#value(depth));
    while (this.#take(Char.comma));
    if (!this.#take(Char.closeBracket)) throw this.#unexpected('"," or "]"');
    return this.builder.array(items);
  }

  #object(depth: number): T {
    checkJsonDepth(depth);
    this.#offset++;
    const keys: string[] = [];
    const values: T[] = [];
    if (this.#take(Char.closeBrace)) return this.builder.object(keys, values);
    do {
      if (this.#peek() !== Char.quote) throw this.#unexpected(keys.length === 0 ? 'string or "}"' : "string");
      keys.push(this.#string());
      if (!this.#take(Char.colon)) throw this.#unexpected('":"');
      pushPiece(values, this.#value(depth));
    } while (this.#take(Char.comma));
    if (!this.#take(Char.closeBrace)) throw this.#unexpected('"," or "}"');
    return this.builder.object(keys, values);
  }
}

export const parseJson = <T>(text: string, builder: JsonBuilder<T>): T =>
  new Parser(text, builder).document();

const ignore = (): undefined => undefined;
export const BUILD_NOTHING: JsonBuilder<undefined> = {
  literal: ignore,
  number: ignore,
  string: ignore,
  array: ignore,
  object: ignore,
};

export function validateJson(text: string): string {
  parseJson(text, BUILD_NOTHING);
  return text;
}

/** JSON can spell two things that text cannot hold: NUL, and half of a surrogate pair. */
export function checkRepresentable(decoded: string): string {
  if (decoded.includes("\0")) {
    throw new SqlError(SqlState.untranslatableCharacter, "unsupported Unicode escape sequence", {
      detail: "\\u0000 cannot be converted to text.",
    });
  }
  if (/\p{Surrogate}/u.test(decoded))
    throw invalidJson("Unicode low surrogate must follow a high surrogate.");
  return decoded;
}

export function decodeString(written: string): string {
  return written.includes("\\") ? checkRepresentable(JSON.parse(written) as string) : written.slice(1, -1);
}

// oxlint-disable-next-line no-control-regex -- JSON escapes them.
const NEEDS_ESCAPES = /["\\\0-\x1f]/;

/** JavaScript escapes exactly what PostgreSQL does, in the same way. */
export const encodeString = (text: string): string =>
  NEEDS_ESCAPES.test(text) ? JSON.stringify(text) : `"${text}"`;
