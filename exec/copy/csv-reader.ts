// CSV as PostgreSQL reads it: a quotation may begin anywhere in a field, and only an unquoted field can be NULL.
import { BACKSLASH, CARRIAGE_RETURN, LINE_FEED, LineReader, PERIOD, SPACE } from "./line-reader.js";
import { chosenColumns, type CopyOptions } from "./options.js";
import { badFormat, NULL_FIELD } from "./records.js";

export class CsvReader extends LineReader {
  readonly #quote: number;
  readonly #escape: number;
  readonly #forceNotNull: readonly boolean[];
  readonly #forceNull: readonly boolean[];
  /** Lines that end before it have no quotation, so their end is found by a plain search. */
  #nextQuote = -1;

  constructor(names: readonly string[], options: CopyOptions, tableNames: readonly string[]) {
    super(names, options, options.quote.charCodeAt(0));
    this.#quote = options.quote.charCodeAt(0);
    this.#escape = options.escape.charCodeAt(0);
    this.#forceNotNull = chosenColumns(options.forceNotNull, names, tableNames);
    this.#forceNull = chosenColumns(options.forceNull, names, tableNames);
  }

  protected override onNewBytes(): void {
    this.#nextQuote = -1;
    super.onNewBytes();
  }

  /** Whether the byte at `at`, inside a quotation, makes the next one literal. */
  #escapes(at: number): boolean {
    const { bytes } = this;
    return bytes[at] === this.#escape && (bytes[at + 1] === this.#quote || bytes[at + 1] === this.#escape);
  }

  protected findTerminator(start: number): number {
    const { bytes, terminator } = this;
    const quote = this.#quote;
    if (this.#nextQuote < start) {
      const found = bytes.indexOf(quote, start);
      this.#nextQuote = found < 0 ? bytes.length : found;
    }
    const first = bytes.indexOf(terminator, start);
    if (first < this.#nextQuote) return first;
    let isQuoted = false;
    for (let at = this.#nextQuote; at < bytes.length; at++) {
      if (isQuoted && this.#escapes(at)) at++;
      else if (bytes[at] === quote) isQuoted = !isQuoted;
      else if (bytes[at] === terminator && !isQuoted) return at;
    }
    return -1;
  }

  /** psql before version 18 sends the marker that ends data in a script. With one column it could be a value. */
  protected isEndMarker(start: number, end: number): boolean {
    return (
      this.width > 1 &&
      end - start === 2 &&
      this.bytes[start] === BACKSLASH &&
      this.bytes[start + 1] === PERIOD
    );
  }

  protected override markerAt(column: number, start: number, end: number): number {
    const marker = super.markerAt(column, start, end);
    return marker === NULL_FIELD && this.#forceNotNull[column] ? start : marker;
  }

  protected readSpecialField(column: number, start: number, lineEnd: number): number {
    const { bytes, delimiter, line: firstLine } = this;
    const quote = this.#quote;
    let isQuoted = false;
    let written = start;
    let at = start;
    for (; at < lineEnd && (isQuoted || bytes[at] !== delimiter); at++) {
      const byte = bytes[at];
      if (isQuoted && this.#escapes(at)) bytes[written++] = bytes[++at];
      else if (byte === quote) isQuoted = !isQuoted;
      else {
        if (byte === LINE_FEED || byte === CARRIAGE_RETURN) this.#passLineBreak(byte, isQuoted);
        bytes[written++] = byte;
      }
    }
    if (isQuoted) {
      this.line = firstLine;
      throw badFormat("unterminated CSV quoted field", {
        hint: "A quote inside a quoted field must be doubled or escaped.",
      });
    }
    for (let freed = written; freed < at; freed++) bytes[freed] = SPACE;
    const isNull = this.#forceNull[column] && super.markerAt(column, start, written) === NULL_FIELD;
    this.setField(column, isNull ? NULL_FIELD : start, written);
    return at;
  }

  #passLineBreak(byte: number, isQuoted: boolean): void {
    if (!isQuoted) {
      const name = byte === LINE_FEED ? "newline" : "carriage return";
      throw badFormat(`unquoted ${name} found in data`, {
        hint: `Use quoted CSV field to represent ${name}.`,
      });
    }
    if (byte === this.terminator) this.line++;
  }
}
