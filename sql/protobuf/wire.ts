// Reading the wire format where it lies. A message is a run of records, each a varint tag and then a payload:
//
//     tag = number × 8 + wire type       0 varint | 1 eight bytes | 2 a varint length, then bytes | 5 four bytes
//
// Bytes are held in a string, one per character, because a part of a string costs less than a part of a Buffer.
import { WireType } from "./schema.js";

const MAX_VARINT_BITS = 70;

/** It checks nothing. A read past the end gives zeros, and leaves `position` past the end. */
export class Cursor {
  bytes = "";
  position = 0;
  /** The upper half of the last varint. */
  high = 0;

  over(bytes: string): this {
    this.bytes = bytes;
    this.position = 0;
    return this;
  }

  /** Gives its lower 32 bits, signed. */
  varint(): number {
    const byte = this.bytes.charCodeAt(this.position++);
    this.high = 0;
    return byte < 0x80 ? byte : this.#restOfVarint(byte);
  }

  #restOfVarint(first: number): number {
    let low = first & 0x7f;
    for (let shift = 7; shift < MAX_VARINT_BITS; shift += 7) {
      const byte = this.bytes.charCodeAt(this.position++);
      const bits = byte & 0x7f;
      if (shift < 32) low |= bits << shift;
      if (shift >= 28) this.high |= shift === 28 ? bits >> 4 : bits << (shift - 32);
      if ((byte & 0x80) === 0) return low;
    }
    this.position = this.bytes.length + 1;
    return low;
  }

  /** Signed. */
  fixed32(): number {
    const { bytes, position } = this;
    this.position += 4;
    const lower = bytes.charCodeAt(position) | (bytes.charCodeAt(position + 1) << 8);
    return lower | (bytes.charCodeAt(position + 2) << 16) | (bytes.charCodeAt(position + 3) << 24);
  }

  /** As `varint` does. */
  fixed64(): number {
    const low = this.fixed32();
    this.high = this.fixed32();
    return low;
  }

  /** Reads a length, and gives where that many more bytes end. */
  endOfDelimited(): number {
    const length = this.varint();
    return length < 0 || this.high !== 0 ? this.bytes.length + 1 : this.position + length;
  }

  delimited(): string {
    const end = this.endOfDelimited();
    const start = this.position;
    this.position = end;
    return this.bytes.substring(start, end);
  }

  skip(wireType: number): void {
    if (wireType === WireType.delimited) this.position = this.endOfDelimited();
    else if (wireType === WireType.varint) this.varint();
    else this.position += wireType === WireType.fixed64 ? 8 : 4;
  }

  /** Moves to the payload of the field's next record and gives its wire type, or -1 if there is none. */
  seek(number: number): number {
    const { length } = this.bytes;
    while (this.position < length) {
      const tag = this.varint();
      if (tag >>> 3 === number) return tag & 7;
      this.skip(tag & 7);
    }
    return -1;
  }
}
