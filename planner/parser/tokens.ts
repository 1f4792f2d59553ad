// A cursor over a text's tokens that can overwrite them in place.
//
// Invariant: an overwrite keeps the text's length in bytes, so locations stay those of the user's text.
import { scanSync, type ScanToken } from "libpg-query";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { truncateName } from "../../sql/types/text.js";
import { TokenCursor } from "./token-cursor.js";

const NEWLINE = 0x0a;

const isComment = (token: ScanToken): boolean => token.tokenName.endsWith("_COMMENT");

function scan(text: string): readonly ScanToken[] {
  try {
    return text === "" ? [] : scanSync(text).tokens;
  } catch {
    throw new SqlError(
      SqlState.syntaxError,
      "unterminated or malformed quoted string, identifier, number or comment",
    );
  }
}

export class Tokens extends TokenCursor {
  readonly #bytes: Buffer;
  readonly #tokens: readonly ScanToken[];
  readonly comments: readonly ScanToken[];
  #line = 1;
  #counted = 0;

  constructor(text: string) {
    super();
    const tokens = scan(text);
    this.#bytes = Buffer.from(text);
    this.#tokens = tokens.filter((token) => !isComment(token));
    this.comments = tokens.filter(isComment);
  }

  get text(): string {
    return this.#bytes.toString();
  }

  get atEnd(): boolean {
    return this.position >= this.#tokens.length;
  }

  get location(): number {
    return this.#tokens[this.position]?.start ?? this.#bytes.length;
  }

  /** Of the current token, from 1. Cheap while it is asked for in order. */
  get line(): number {
    const { location } = this;
    for (; this.#counted < location; this.#counted++)
      if (this.#bytes[this.#counted] === NEWLINE) this.#line++;
    return this.#line;
  }

  peek(offset = 0): string | undefined {
    return this.#tokens[this.position + offset]?.text.toLowerCase();
  }

  name(): string {
    const token = this.#tokens[this.position] as ScanToken | undefined;
    if (!token || (token.tokenName !== "IDENT" && token.keywordKind === 0)) throw this.syntaxError();
    this.position++;
    return foldIdentifier(token.text);
  }

  syntaxError(): SqlError {
    const place = this.atEnd ? "at end of input" : `at or near "${this.#tokens[this.position].text}"`;
    return new SqlError(SqlState.syntaxError, `syntax error ${place}`, { location: this.location });
  }

  /** The text from the token at `from` up to the current one, with earlier overwrites. */
  textSince(from: number): string {
    return this.#bytes.toString("utf8", this.#tokens[from].start, this.#tokens[this.position - 1].end);
  }

  /** Overwrites the tokens from `from` up to the current one. `replacement` must fit. */
  overwriteSince(from: number, replacement = ""): void {
    const { start } = this.#tokens[from];
    this.#bytes.fill(" ", start, this.#tokens[this.position - 1].end);
    this.#bytes.write(replacement, start);
  }
}

export function foldIdentifier(text: string): string {
  const name = text.startsWith('"')
    ? text.slice(1, -1).replaceAll('""', '"')
    : text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  return truncateName(name);
}
