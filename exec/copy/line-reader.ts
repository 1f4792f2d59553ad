// What the text and CSV formats share: a record per line, fields between delimiters, and a header.
//
// A field's escapes are undone where it stands, and the bytes that this frees become spaces. So the input stays
// valid UTF-8 exactly if every field is, and can be checked in one go.
import { hintForFieldCount, warningForHeader } from "./hints.js";
import type { CopyOptions } from "./options.js";
import { badFormat, DEFAULT_FIELD, NULL_FIELD, RecordReader } from "./records.js";

export const LINE_FEED = 0x0a;
export const CARRIAGE_RETURN = 0x0d;
export const BACKSLASH = 0x5c;
export const PERIOD = 0x2e;
export const SPACE = 0x20;
const MAX_HINT_BYTES = 65536;
const BYTE_ORDER_MARK = Buffer.from("\ufeff");

export function spells(word: Buffer, bytes: Buffer, start: number, end: number): boolean {
  if (end - start !== word.length) return false;
  for (let index = 0; index < word.length; index++) if (bytes[start + index] !== word[index]) return false;
  return true;
}

export abstract class LineReader extends RecordReader {
  protected readonly delimiter: number;
  /** Ends a line. It is the carriage return only in a file whose first line ends with that alone. */
  protected terminator = LINE_FEED;
  readonly #names: readonly string[];
  readonly #options: CopyOptions;
  readonly #nullBytes: Buffer;
  readonly #defaultBytes: Buffer | undefined;
  /** By byte: whether a field with it needs a closer look. */
  readonly #stops = new Uint8Array(256);
  #awaitsHeader: boolean;

  /** `special` begins an escape or a quotation. */
  constructor(names: readonly string[], options: CopyOptions, special: number) {
    super(names.length);
    this.#names = names;
    this.#options = options;
    this.delimiter = options.delimiter.charCodeAt(0);
    this.#nullBytes = Buffer.from(options.nullText);
    this.#defaultBytes = options.defaultText === undefined ? undefined : Buffer.from(options.defaultText);
    this.#awaitsHeader = options.header !== false;
    for (const byte of [this.delimiter, special, LINE_FEED, CARRIAGE_RETURN]) this.#stops[byte] = 1;
  }

  /** The index of the first `terminator` from `start` that is not escaped or quoted, or -1. */
  protected abstract findTerminator(start: number): number;
  /** Records a field that has a special byte, and gives the index of the delimiter or line's end after it. */
  protected abstract readSpecialField(column: number, start: number, lineEnd: number): number;
  protected abstract isEndMarker(start: number, end: number): boolean;

  /** Where the line's content ends, which is before the carriage return of a CRLF. */
  protected contentEnd(start: number, terminatorAt: number): number {
    return terminatorAt > start && this.bytes[terminatorAt - 1] === CARRIAGE_RETURN
      ? terminatorAt - 1
      : terminatorAt;
  }

  protected override onNewBytes(): void {
    if (this.line > 0) return;
    if (this.bytes.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK))
      this.position = BYTE_ORDER_MARK.length;
    this.terminator = CARRIAGE_RETURN;
    const firstReturn = this.findTerminator(this.position);
    this.terminator = LINE_FEED;
    const firstFeed = this.findTerminator(this.position);
    const mayBeCut = firstReturn === this.bytes.length - 1 && !this.isLastChunk;
    if (firstReturn >= 0 && !mayBeCut && (firstFeed < 0 || firstFeed > firstReturn + 1))
      this.terminator = CARRIAGE_RETURN;
  }

  protected override get isSettled(): boolean {
    return this.terminator === LINE_FEED && !this.#awaitsHeader && this.width > 0 && this.line > 0;
  }

  protected readRecord(): boolean {
    return (this.isSettled && this.#readPlainLines()) || this.#readLine();
  }

  /** Takes lines for as long as they are whole, have the right number of fields, and have no special byte. False if none is. */
  #readPlainLines(): boolean {
    const { bytes, delimiter, width, starts, ends, lines, capacity } = this;
    const stops = this.#stops;
    const { length } = bytes;
    const nullLength = this.#nullBytes.length;
    const defaultLength = this.#defaultBytes?.length ?? -1;
    const firstCount = this.count;
    while (this.count < capacity) {
      let at = this.position;
      for (let column = 0, field = this.count * width; column < width; column++, field++, at++) {
        const start = at;
        while (at < length && stops[bytes[at]] === 0) at++;
        if (at >= length) return this.count > firstCount;
        const mayBeMarker = at - start === nullLength || at - start === defaultLength;
        starts[field] = mayBeMarker ? this.markerAt(column, start, at) : start;
        ends[field] = at;
        const isLast = column === width - 1;
        if (isLast && bytes[at] === CARRIAGE_RETURN && at + 1 < length) at++;
        if (bytes[at] !== (isLast ? LINE_FEED : delimiter)) return this.count > firstCount;
      }
      // It may be the end marker.
      if (bytes[this.position] === BACKSLASH) break;
      this.position = at;
      lines[this.count++] = ++this.line;
    }
    return this.count > firstCount;
  }

  #readLine(): boolean {
    const { bytes, position: start } = this;
    if (start >= bytes.length) return false;
    let terminatorAt = this.findTerminator(start);
    if (terminatorAt < 0) {
      if (!this.isLastChunk) return false;
      terminatorAt = bytes.length;
    }
    const end = this.contentEnd(start, terminatorAt);
    this.position = Math.min(terminatorAt + 1, bytes.length);
    this.line++;
    if (this.isEndMarker(start, end)) {
      this.isFinished = true;
      return false;
    }
    if (this.#awaitsHeader) {
      this.#awaitsHeader = false;
      if (this.#options.header === "match") this.#matchHeader(start, end);
      else
        this.warning = warningForHeader(
          bytes.toString("utf8", start, Math.min(end, start + MAX_HINT_BYTES)),
          this.#names,
          this.#options,
        );
      return true;
    }
    const line = this.line;
    const fieldCount = this.width === 0 && start === end ? 0 : this.#split(start, end);
    // A short line still counts as a record: as in PostgreSQL, a bad value in it is reported before what is missing.
    for (let column = fieldCount; column < this.width; column++) this.setField(column, NULL_FIELD, end);
    if (fieldCount <= this.width) this.lines[this.count++] = line;
    if (fieldCount !== this.width) throw this.#wrongFieldCount(fieldCount, start, end);
    return true;
  }

  /** Gives the number of fields. */
  #split(lineStart: number, lineEnd: number): number {
    const { bytes, delimiter } = this;
    const stops = this.#stops;
    let column = 0;
    for (let at = lineStart; at <= lineEnd; at++, column++) {
      const start = at;
      while (at < lineEnd && stops[bytes[at]] === 0) at++;
      if (at < lineEnd && bytes[at] !== delimiter) at = this.readSpecialField(column, start, lineEnd);
      else this.setField(column, this.markerAt(column, start, at), at);
    }
    return column;
  }

  protected setField(column: number, start: number, end: number): void {
    if (column >= this.width) return;
    const field = this.count * this.width + column;
    this.starts[field] = start;
    this.ends[field] = end;
  }

  /** NULL_FIELD or DEFAULT_FIELD if the bytes spell one of them, and otherwise `start`. */
  protected markerAt(_column: number, start: number, end: number): number {
    if (spells(this.#nullBytes, this.bytes, start, end)) return NULL_FIELD;
    return this.#defaultBytes && spells(this.#defaultBytes, this.bytes, start, end) ? DEFAULT_FIELD : start;
  }

  #matchHeader(start: number, end: number): void {
    const fieldCount = this.#split(start, end);
    if (fieldCount !== this.width) {
      const hint = hintForFieldCount(this.bytes.toString("utf8", start, end), this.width, this.#options);
      throw badFormat(`wrong number of fields in header line: got ${fieldCount}, expected ${this.width}`, {
        hint,
      });
    }
    for (const [column, name] of this.#names.entries()) {
      const field = this.count * this.width + column;
      const found =
        this.starts[field] < 0 ? "" : this.bytes.toString("utf8", this.starts[field], this.ends[field]);
      if (found === name) continue;
      throw badFormat(
        `column name mismatch in header line field ${column + 1}: got "${found}", expected "${name}"`,
      );
    }
  }

  #wrongFieldCount(fieldCount: number, start: number, end: number): Error {
    const message =
      fieldCount < this.width
        ? `missing data for column "${this.#names[fieldCount]}"`
        : "extra data after last expected column";
    return badFormat(message, {
      detail: `The line has ${fieldCount} ${fieldCount === 1 ? "field" : "fields"}, and should have ${this.width}.`,
      hint: hintForFieldCount(
        this.bytes.toString("utf8", start, Math.min(end, start + MAX_HINT_BYTES)),
        this.width,
        this.#options,
      ),
    });
  }
}
