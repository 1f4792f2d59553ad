// Lexemes as tsvector and tsquery write them: bare or in single quotes, with backslash escapes.
import type { MemberReader } from "../arrays/members.js";
import { SqlError, SqlState } from "../core/errors.js";
import { invalidBinary } from "../types/value-errors.js";

export const MAX_LEXEME_BYTES = 2046;
/** A weight's number is its position here. */
export const WEIGHT_LETTERS = "DCBA";

const QUOTED_PART = /[^'\\]+|''|\\[^]/uy;

export const quoteLexeme = (lexeme: string): string => `'${lexeme.replace(/['\\]/g, "$&$&")}'`;

export class LexemeReader {
  #position = 0;

  constructor(
    private readonly text: string,
    private readonly typeName: string,
  ) {}

  /** Consumes what a sticky pattern matches. */
  accept(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#position;
    const match = pattern.exec(this.text);
    if (match) this.#position = pattern.lastIndex;
    return match;
  }

  atEnd(): boolean {
    this.accept(/\s*/y);
    return this.#position === this.text.length;
  }

  /** `barePart` matches a run of ordinary characters, or an escape. */
  lexeme(barePart: RegExp): string {
    const isQuoted = this.accept(/'/y) !== null;
    let lexeme = "";
    for (let part; (part = this.accept(isQuoted ? QUOTED_PART : barePart)?.[0]);) {
      lexeme += part.startsWith("\\") || (isQuoted && part === "''") ? part.slice(1) : part;
    }
    if (lexeme === "" || (isQuoted && !this.accept(/'/y))) throw this.syntaxError();
    if (Buffer.byteLength(lexeme) > MAX_LEXEME_BYTES) {
      throw new SqlError(SqlState.programLimitExceeded, `word is too long (max ${MAX_LEXEME_BYTES} bytes)`);
    }
    return lexeme;
  }

  syntaxError(): SqlError {
    return new SqlError(SqlState.syntaxError, `syntax error in ${this.typeName}: "${this.text}"`);
  }
}

/** In the binary formats a lexeme ends with a zero byte. */
export function receiveLexeme(reader: MemberReader): string {
  const lexeme = reader.terminatedText(MAX_LEXEME_BYTES);
  if (!lexeme) throw invalidBinary("invalid lexeme");
  return lexeme;
}
