// What reading a clause needs of a text's tokens, whichever dialect's scanner made them.
import type { SqlError } from "../../sql/core/errors.js";

export abstract class TokenCursor {
  position = 0;

  /** Of the current token, in UTF-8 bytes. */
  abstract get location(): number;
  /** A token's text in lower case, with any quotes, relative to the current one. */
  abstract peek(offset?: number): string | undefined;
  /** Reads an identifier, as the catalog would hold it. */
  abstract name(): string;
  abstract syntaxError(): SqlError;

  /** As `peek`, but with all of a literal's text. */
  peekWhole(): string | undefined {
    return this.peek();
  }

  get atStatementEnd(): boolean {
    return this.peek() === undefined || this.at(";");
  }

  at(...words: string[]): boolean {
    return words.every((word, offset) => this.peek(offset) === word);
  }

  accept(...words: string[]): boolean {
    if (!this.at(...words)) return false;
    this.position += words.length;
    return true;
  }

  /** Reads whichever of the words is next, if any. */
  acceptOneOf<Word extends string>(...words: Word[]): Word | undefined {
    return words.find((word) => this.accept(word));
  }

  expect(...words: string[]): void {
    for (const word of words) if (!this.accept(word)) throw this.syntaxError();
  }

  /** One or more, with commas between them. */
  list<Item>(read: () => Item): Item[] {
    const items = [read()];
    while (this.accept(",")) items.push(read());
    return items;
  }

  parenthesized<Result>(read: () => Result): Result {
    this.expect("(");
    const result = read();
    this.expect(")");
    return result;
  }
}
