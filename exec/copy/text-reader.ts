// PostgreSQL's text format, in which a backslash escapes what follows it.
import { BACKSLASH, CARRIAGE_RETURN, LINE_FEED, LineReader, PERIOD, SPACE } from "./line-reader.js";
import type { CopyOptions } from "./options.js";
import { badFormat } from "./records.js";

/** The letters that stand for control characters. */
export const ESCAPED_BYTES = new Map(
  Object.entries({ b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 }).map(([letter, byte]) => [
    letter.charCodeAt(0),
    byte,
  ]),
);
const HEX_MARK = "x".charCodeAt(0);

const digitValue = (byte: number, radix: number): number => Number.parseInt(String.fromCharCode(byte), radix);

export class TextReader extends LineReader {
  constructor(names: readonly string[], options: CopyOptions) {
    super(names, options, BACKSLASH);
  }

  #isEscaped(lineStart: number, index: number): boolean {
    let at = index;
    while (at > lineStart && this.bytes[at - 1] === BACKSLASH) at--;
    return (index - at) % 2 === 1;
  }

  protected findTerminator(start: number): number {
    let at = this.bytes.indexOf(this.terminator, start);
    while (at >= 0 && this.#isEscaped(start, at)) at = this.bytes.indexOf(this.terminator, at + 1);
    return at;
  }

  protected override contentEnd(start: number, terminatorAt: number): number {
    const end = super.contentEnd(start, terminatorAt);
    return end < terminatorAt && this.#isEscaped(start, end) ? terminatorAt : end;
  }

  protected isEndMarker(start: number, end: number): boolean {
    return end - start === 2 && this.bytes[start] === BACKSLASH && this.bytes[start + 1] === PERIOD;
  }

  protected readSpecialField(column: number, start: number, lineEnd: number): number {
    const end = this.#fieldEnd(start, lineEnd);
    const marker = this.markerAt(column, start, end);
    this.setField(column, marker, marker < 0 ? end : this.#unescape(start, end));
    return end;
  }

  #fieldEnd(start: number, lineEnd: number): number {
    const { bytes, delimiter } = this;
    for (let at = start; at < lineEnd; at++) {
      const byte = bytes[at];
      if (byte === delimiter) return at;
      if (byte === BACKSLASH && bytes[++at] === PERIOD)
        throw badFormat("end-of-copy marker is not alone on its line");
      if (byte === CARRIAGE_RETURN || byte === LINE_FEED) {
        const [name, letter] = byte === LINE_FEED ? ["newline", "n"] : ["carriage return", "r"];
        throw badFormat(`literal ${name} found in data`, { hint: `Use "\\${letter}" to represent ${name}.` });
      }
    }
    return lineEnd;
  }

  /** Gives the field's new end. */
  #unescape(start: number, end: number): number {
    const { bytes } = this;
    let written = start;
    for (let at = start; at < end;) {
      let byte = bytes[at++];
      if (byte === BACKSLASH) {
        if (at === end) break;
        const isHex = bytes[at] === HEX_MARK && at + 1 < end && digitValue(bytes[at + 1], 16) >= 0;
        if (isHex || (bytes[at] >= 0x30 && bytes[at] <= 0x37)) {
          const radix = isHex ? 16 : 8;
          const limit = Math.min(at + 3, end);
          if (isHex) at++;
          for (byte = 0; at < limit && digitValue(bytes[at], radix) >= 0; at++) {
            byte = byte * radix + digitValue(bytes[at], radix);
          }
        } else {
          byte = ESCAPED_BYTES.get(bytes[at]) ?? bytes[at];
          at++;
        }
      }
      bytes[written++] = byte;
    }
    for (let at = written; at < end; at++) bytes[at] = SPACE;
    return written;
  }
}
