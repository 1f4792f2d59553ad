// COPY TO: rows in the text, CSV or binary format.
import type { Environment } from "../../sql/core/environment.js";
import { unsupported } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import { batchFromRows, vectorIndex, type Batch } from "../../sql/data/batch.js";
import { text } from "../../sql/types/text.js";
import { BINARY_HEADER_BYTES, BINARY_SIGNATURE } from "./binary-reader.js";
import { ByteWriter } from "./byte-writer.js";
import { isUtf8Encoding } from "./encoding.js";
import { BACKSLASH, CARRIAGE_RETURN, LINE_FEED, spells } from "./line-reader.js";
import { chosenColumns, type CopyOptions } from "./options.js";
import { ESCAPED_BYTES } from "./text-reader.js";
import { textEncoder, writeBinary, writeText, type TextEncoder } from "./value-writer.js";

export interface CopyWriter {
  readonly isBinary: boolean;
  /** What comes before the first row, and after the last. */
  readonly header?: Buffer;
  readonly trailer?: Buffer;
  writeRow(output: ByteWriter, batch: Batch, row: number): void;
}

const ESCAPE_LETTERS = new Map([...ESCAPED_BYTES].map(([letter, byte]) => [byte, letter]));
const END_MARKER = Buffer.from("\\.");

function binaryWriter(types: readonly SqlType[]): CopyWriter {
  return {
    isBinary: true,
    header: Buffer.concat([BINARY_SIGNATURE], BINARY_HEADER_BYTES),
    trailer: Buffer.of(0xff, 0xff),
    writeRow(output, batch, row) {
      const index = vectorIndex(batch, row);
      output.int16(types.length);
      for (let column = 0; column < types.length; column++)
        writeBinary(output, types[column], batch.columns[column], index);
    },
  };
}

/** A value is written as it is, and rewritten only if it then turns out to need escapes or quotes. */
class LineWriter implements CopyWriter {
  readonly isBinary = false;
  header: Buffer | undefined;
  readonly #encoders: readonly TextEncoder[];
  readonly #environment: Environment;
  readonly #forceQuote: readonly boolean[];
  readonly #isCsv: boolean;
  readonly #delimiter: number;
  readonly #quote: number;
  readonly #escape: number;
  readonly #nullBytes: Buffer;
  /** By byte. */
  readonly #isSpecial = new Uint8Array(256);
  /** By column. Numbers and ISO dates are made of few characters, which are hardly ever special. */
  readonly #mayBeSpecial: readonly boolean[];

  constructor(
    types: readonly SqlType[],
    options: CopyOptions,
    forceQuote: readonly boolean[],
    environment: Environment,
  ) {
    this.#encoders = types.map(textEncoder);
    this.#environment = environment;
    this.#forceQuote = forceQuote;
    this.#isCsv = options.format === "csv";
    this.#delimiter = options.delimiter.charCodeAt(0);
    this.#quote = options.quote.charCodeAt(0);
    this.#escape = options.escape.charCodeAt(0);
    this.#nullBytes = Buffer.from(options.nullText);
    const special = this.#isCsv
      ? [this.#quote, LINE_FEED, CARRIAGE_RETURN]
      : [BACKSLASH, ...ESCAPE_LETTERS.keys()];
    for (const byte of [this.#delimiter, ...special]) this.#isSpecial[byte] = 1;
    const isTame =
      !/[\w .:+-]/.test(options.delimiter + options.quote) &&
      environment.settings.dateStyle.startsWith("ISO");
    this.#mayBeSpecial = this.#encoders.map(
      ({ shortcut }) => !isTame || shortcut === "text" || shortcut === "none",
    );
  }

  writeRow(output: ByteWriter, batch: Batch, row: number): void {
    const index = vectorIndex(batch, row);
    for (let column = 0; column < this.#encoders.length; column++) {
      if (column > 0) output.byte(this.#delimiter);
      const start = output.length;
      if (!writeText(output, this.#encoders[column], batch.columns[column], index, this.#environment)) {
        output.append(this.#nullBytes);
      } else if (this.#needsRewriting(output, start, column)) {
        if (this.#isCsv) this.#quoteFrom(output, start);
        else this.#escapeFrom(output, start);
      }
    }
    output.byte(LINE_FEED);
  }

  #needsRewriting({ bytes, length: end }: ByteWriter, start: number, column: number): boolean {
    const isSpecial = this.#isSpecial;
    const scanEnd = this.#mayBeSpecial[column] ? end : start;
    for (let at = start; at < scanEnd; at++) if (isSpecial[bytes[at]] !== 0) return true;
    if (!this.#isCsv) return false;
    if (this.#forceQuote[column] || spells(this.#nullBytes, bytes, start, end)) return true;
    return this.#encoders.length === 1 && spells(END_MARKER, bytes, start, end);
  }

  /** Both rewrite the end of the output in place, from its last byte backwards. */
  #quoteFrom(output: ByteWriter, start: number): void {
    const quote = this.#quote;
    const escape = this.#escape;
    const end = output.length;
    output.reserve(end - start + 2);
    const { bytes } = output;
    let escapes = 0;
    for (let at = start; at < end; at++) if (bytes[at] === quote || bytes[at] === escape) escapes++;
    let target = (output.length = end + escapes + 2);
    bytes[--target] = quote;
    let at = end;
    while (target - at > 1) {
      const byte = (bytes[--target] = bytes[--at]);
      if (byte === quote || byte === escape) bytes[--target] = escape;
    }
    bytes.copyWithin(start + 1, start, at);
    bytes[start] = quote;
  }

  #escapeFrom(output: ByteWriter, start: number): void {
    const isSpecial = this.#isSpecial;
    const end = output.length;
    output.reserve(end - start);
    const { bytes } = output;
    for (let at = start; at < end; at++) output.length += isSpecial[bytes[at]];
    for (let at = end, target = output.length; target > at;) {
      const byte = bytes[--at];
      bytes[--target] = isSpecial[byte] === 0 ? byte : (ESCAPE_LETTERS.get(byte) ?? byte);
      if (isSpecial[byte] !== 0) bytes[--target] = BACKSLASH;
    }
  }
}

export function copyWriter(
  names: readonly string[],
  types: readonly SqlType[],
  options: CopyOptions,
  environment: Environment,
): CopyWriter {
  if (options.format === "binary") return binaryWriter(types);
  if (!isUtf8Encoding(options.encoding)) throw unsupported(`COPY TO in encoding "${options.encoding}"`);
  const writer = new LineWriter(types, options, chosenColumns(options.forceQuote, names), environment);
  if (options.header) {
    const line = new ByteWriter(256);
    const headerTypes = names.map(() => text);
    new LineWriter(headerTypes, options, [], environment).writeRow(
      line,
      batchFromRows([names], names.length),
      0,
    );
    writer.header = line.bytes.subarray(0, line.length);
  }
  return writer;
}
