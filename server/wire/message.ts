// One message from a client. Reading never passes its end: a malformed message is an error, not a wrong value.
import type { ByteWriter } from "../../exec/copy/byte-writer.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { decodeUtf8 } from "../../sql/types/characters.js";

export const protocolViolation = (message: string): SqlError =>
  new SqlError(SqlState.protocolViolation, message);

export const MessageType = {
  /** The first messages of a connection have no type byte. */
  startup: -1,
  bind: 0x42, // B
  close: 0x43, // C
  describe: 0x44, // D
  execute: 0x45, // E
  functionCall: 0x46, // F
  flush: 0x48, // H
  parse: 0x50, // P
  query: 0x51, // Q
  sync: 0x53, // S
  terminate: 0x58, // X
  copyDone: 0x63, // c
  copyData: 0x64, // d
  copyFail: 0x66, // f
  password: 0x70, // p
} as const;

/** The fast decoder turns bad bytes into U+FFFD, so only text that has one needs the strict decoder. */
function decodeText(bytes: Buffer, start: number, end: number): string {
  if (start === end) return "";
  const text = bytes.toString("utf8", start, end);
  return text.includes("\ufffd") || text.includes("\0") ? decodeUtf8(bytes.subarray(start, end)) : text;
}

export class Message {
  readonly #bytes: Buffer;
  readonly #start: number;
  readonly #end: number;
  #position: number;

  constructor(
    readonly type: number,
    bytes: Buffer,
    start: number,
    end: number,
  ) {
    this.#bytes = bytes;
    this.#start = start;
    this.#end = end;
    this.#position = start;
  }

  get length(): number {
    return this.#end - this.#start;
  }

  rewind(): void {
    this.#position = this.#start;
  }

  #advance(count: number): number {
    const start = this.#position;
    if (count < 0 || count > this.#end - start) throw protocolViolation("insufficient data left in message");
    this.#position += count;
    return start;
  }

  byte(): number {
    return this.#bytes[this.#advance(1)];
  }

  uint16(): number {
    const at = this.#advance(2);
    return (this.#bytes[at] << 8) | this.#bytes[at + 1];
  }

  int32(): number {
    return this.#bytes.readInt32BE(this.#advance(4));
  }

  bytes(count: number): Buffer {
    return this.#bytes.subarray(this.#advance(count), this.#position);
  }

  rest(): Buffer {
    return this.bytes(this.#end - this.#position);
  }

  copyRestTo(writer: ByteWriter): void {
    writer.append(this.#bytes, this.#advance(this.#end - this.#position), this.#end);
  }

  text(count: number): string {
    return decodeText(this.#bytes, this.#advance(count), this.#position);
  }

  /** Text that ends with a zero byte. */
  string(): string {
    const start = this.#position;
    const bytes = this.#bytes;
    let end = start;
    while (end < this.#end && bytes[end] !== 0) end++;
    if (end === this.#end) throw protocolViolation("invalid string in message");
    this.#position = end + 1;
    return decodeText(bytes, start, end);
  }

  expectEnd(): void {
    if (this.#position !== this.#end) throw protocolViolation("invalid message format");
  }
}
