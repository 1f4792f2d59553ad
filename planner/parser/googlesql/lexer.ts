// GoogleSQL's tokens, one at a time, because a statement that PostgreSQL's grammar reads may stand between two others.
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { decodeUtf8, isAscii } from "../../../sql/types/characters.js";

export interface Token {
  readonly kind: "word" | "quoted" | "string" | "bytes" | "integer" | "float" | "symbol" | "end";
  /** As written. */
  readonly text: string;
  /** `text` in lower case, but only the opening quote of a literal. */
  readonly key: string | undefined;
  /** Without quotes and escapes. Bytes are in hexadecimal. */
  readonly value: string;
  /** In UTF-16 units. */
  readonly start: number;
  /** In UTF-8 bytes. */
  readonly location: number;
}

const SPACE = /[\s\b]+|(?:--|#)[^\n\r]*/y;
const OPENING_QUOTE = /(rb|br|r|b)?('''|"""|'|")|`/iy;
const WORD = /[a-z_]\w*/iy;
const NUMBER = /0x[\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;
/** `>>` is left as two, since it also closes two types. */
const SYMBOL = /<=|>=|<>|!=|<<|\|\||=>|->|::|./suy;
const ESCAPE = /\\(?:([0-3][0-7]{2})|[xX]([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))/gsu;
const SIMPLE_ESCAPES = new Map(
  Array.from("abfnrtv\\?\"'`", (letter, index) => [letter, "\x07\b\f\n\r\t\v\\?\"'`"[index]]),
);

export class Lexer {
  readonly #isAscii: boolean;
  #offset = 0;
  #counted = 0;
  #bytes = 0;

  constructor(readonly text: string) {
    this.#isAscii = isAscii(text);
  }

  /** Costs as much as the distance from the offset that was last asked about. */
  locationOf(offset: number): number {
    if (this.#isAscii) return offset;
    const between = Buffer.byteLength(this.text.substring(this.#counted, offset));
    this.#bytes += offset > this.#counted ? between : -between;
    this.#counted = offset;
    return this.#bytes;
  }

  moveTo(offset: number): void {
    this.#offset = offset;
  }

  next(): Token {
    this.#skipSpace();
    const start = this.#offset;
    if (start >= this.text.length) return this.#token("end", start);
    const opening = this.#match(OPENING_QUOTE);
    if (opening) return this.#quoted(start, opening[1]?.toLowerCase() ?? "", opening[2] ?? "`");
    if (this.#match(WORD)) return this.#token("word", start);
    const number = this.#match(NUMBER)?.[0];
    if (number === undefined) {
      this.#match(SYMBOL);
      return this.#token("symbol", start);
    }
    if (this.#match(WORD)) throw this.#error("missing space between a number and a name", start);
    return this.#token(/^(0x|\d+$)/i.test(number) ? "integer" : "float", start);
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#offset;
    const match = pattern.exec(this.text);
    if (match) this.#offset = pattern.lastIndex;
    return match;
  }

  #skipSpace(): void {
    for (;;) {
      if (this.#match(SPACE)) continue;
      if (!this.text.startsWith("/*", this.#offset)) return;
      const close = this.text.indexOf("*/", this.#offset + 2);
      if (close < 0) throw this.#error("unterminated comment", this.#offset);
      this.#offset = close + 2;
    }
  }

  #token(kind: Token["kind"], start: number, value?: string): Token {
    const text = this.text.slice(start, this.#offset);
    const key = kind === "end" ? undefined : value === undefined ? text.toLowerCase() : "'";
    return { kind, text, key, value: value ?? text, start, location: this.locationOf(start) };
  }

  #quoted(start: number, prefix: string, quote: string): Token {
    const { text } = this;
    const kind = quote === "`" ? "quoted" : prefix.includes("b") ? "bytes" : "string";
    let end = this.#offset;
    for (; !text.startsWith(quote, end); end += text[end] === "\\" ? 2 : 1) {
      if (end >= text.length || (quote.length === 1 && (text[end] === "\n" || text[end] === "\r")))
        throw this.#error(
          `unterminated ${kind === "quoted" ? "quoted identifier" : `${kind} literal`}`,
          start,
        );
    }
    const body = text.slice(this.#offset, end);
    this.#offset = end + quote.length;
    const isPlain = prefix.includes("r") || !body.includes("\\");
    if (kind === "bytes") {
      const bytes = isPlain ? Buffer.from(body) : this.#unescaped(body, kind, start);
      return this.#token(kind, start, bytes.toString("hex"));
    }
    const value = isPlain ? body : decodeUtf8(this.#unescaped(body, kind, start));
    if (kind === "quoted" && value === "") throw this.#error("zero-length quoted identifier", start);
    return this.#token(kind, start, value);
  }

  /** In text an octal or hexadecimal escape is a character, and in bytes a byte. */
  #unescaped(body: string, kind: Token["kind"], start: number): Buffer {
    const parts: Buffer[] = [];
    let copied = 0;
    for (const match of body.matchAll(ESCAPE)) {
      const [written, octal, hex, short, long, letter] = match as (string | undefined)[];
      const digits = hex ?? short ?? long;
      const code = digits ? parseInt(digits, 16) : octal ? parseInt(octal, 8) : simpleEscape(letter!);
      const isSurrogate = code >= 0xd800 && code <= 0xdfff;
      if (!(code <= 0x10ffff) || isSurrogate || (kind === "bytes" && (short ?? long)))
        throw this.#error(`illegal escape sequence ${written}`, start);
      const escaped = kind === "bytes" ? Buffer.of(code) : Buffer.from(String.fromCodePoint(code));
      parts.push(Buffer.from(body.slice(copied, match.index)), escaped);
      copied = match.index + written!.length;
    }
    return Buffer.concat([...parts, Buffer.from(body.slice(copied))]);
  }

  #error(message: string, offset: number): SqlError {
    return new SqlError(SqlState.syntaxError, `syntax error: ${message}`, {
      location: this.locationOf(offset),
    });
  }
}

/** NaN for a letter that escapes nothing. */
const simpleEscape = (letter: string): number => SIMPLE_ESCAPES.get(letter)?.charCodeAt(0) ?? NaN;
