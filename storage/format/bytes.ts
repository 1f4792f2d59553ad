// The primitives of the stored format. Fixed-width numbers are little-endian. A varint has seven bits in each byte, lowest
// first, with the high bit set on all but the last. Strings and byte runs have their length in bytes before them, as a varint.

export type TextEncoding = "utf8" | "latin1";

/** Below this length a JavaScript loop is faster than a call into Node. */
const SHORT_TEXT = 48;
const MAX_KEPT_BYTES = 4 * 2 ** 20;

export class ByteWriter {
  buffer: Buffer;
  length = 0;

  constructor(capacity = 256) {
    this.buffer = Buffer.allocUnsafe(capacity);
  }

  /** A view, which the next write may change. */
  get written(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  /** Starts again, and lets go of a buffer that one huge value has grown. */
  clear(): void {
    this.length = 0;
    if (this.buffer.length > MAX_KEPT_BYTES) this.buffer = Buffer.allocUnsafe(256);
  }

  reserve(bytes: number): void {
    if (this.length + bytes <= this.buffer.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.length + bytes, this.buffer.length * 2));
    larger.set(this.written);
    this.buffer = larger;
  }

  byte(value: number): void {
    this.reserve(1);
    this.buffer[this.length++] = value;
  }

  /** For safe integers that are not negative. */
  varint(value: number): void {
    this.reserve(8);
    let rest = value;
    for (; rest > 0x7fffffff; rest = Math.floor(rest / 128)) this.buffer[this.length++] = (rest % 128) | 128;
    for (; rest > 127; rest >>>= 7) this.buffer[this.length++] = (rest & 127) | 128;
    this.buffer[this.length++] = rest;
  }

  uint32(value: number): void {
    this.reserve(4);
    this.length = this.buffer.writeUInt32LE(value, this.length);
  }

  double(value: number): void {
    this.reserve(8);
    this.length = this.buffer.writeDoubleLE(value, this.length);
  }

  text(value: string, encoding: TextEncoding): void {
    if (value.length < SHORT_TEXT / 2) {
      // It takes under 128 bytes, so its length takes one.
      this.byte(0);
      const start = this.length;
      this.rawText(value, encoding);
      this.buffer[start - 1] = this.length - start;
    } else {
      this.varint(Buffer.byteLength(value, encoding));
      this.rawText(value, encoding);
    }
  }

  bytes(value: Uint8Array): void {
    this.varint(value.length);
    this.rawBytes(value, 0, value.length);
  }

  list<T>(items: readonly T[], writeItem: (item: T) => void): void {
    this.varint(items.length);
    for (const item of items) writeItem(item);
  }

  /** Without its length. */
  rawText(value: string, encoding: TextEncoding): void {
    const count = value.length;
    if (count < SHORT_TEXT) {
      this.reserve(count);
      const { buffer, length } = this;
      let allBits = 0;
      for (let index = 0; index < count; index++) {
        const code = value.charCodeAt(index);
        buffer[length + index] = code;
        allBits |= code;
      }
      if (allBits < 128 || encoding === "latin1") {
        this.length += count;
        return;
      }
    }
    this.reserve(count < 4096 ? count * 3 : Buffer.byteLength(value, encoding));
    this.length += this.buffer.write(value, this.length, encoding);
  }

  /** Without their length. */
  rawBytes(source: Uint8Array, start: number, end: number): void {
    this.reserve(end - start);
    const { buffer, length } = this;
    if (end - start > 2 * SHORT_TEXT) buffer.set(source.subarray(start, end), length);
    else for (let index = start; index < end; index++) buffer[length + index - start] = source[index];
    this.length += end - start;
  }

  /** Padded with zeros to start at a multiple of its element size, so that `ByteReader.array` need not copy it. */
  array(values: Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array): void {
    while (this.length % values.BYTES_PER_ELEMENT !== 0) this.byte(0);
    this.rawBytes(new Uint8Array(values.buffer, values.byteOffset, values.byteLength), 0, values.byteLength);
  }
}

export interface ArrayType<T> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
}

/** Trusts its input, which has passed a checksum. */
export class ByteReader {
  constructor(
    readonly buffer: Buffer,
    public position = 0,
  ) {}

  get isAtEnd(): boolean {
    return this.position >= this.buffer.length;
  }

  byte(): number {
    return this.buffer[this.position++];
  }

  varint(): number {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.buffer.readUInt8(this.position++);
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  }

  double(): number {
    this.position += 8;
    return this.buffer.readDoubleLE(this.position - 8);
  }

  text(encoding: TextEncoding): string {
    const length = this.varint();
    this.position += length;
    return this.buffer.toString(encoding, this.position - length, this.position);
  }

  /** A view. */
  bytes(): Buffer {
    return this.rawBytes(this.varint());
  }

  rawBytes(length: number): Buffer {
    this.position += length;
    return this.buffer.subarray(this.position - length, this.position);
  }

  list<T>(readItem: () => T): T[] {
    const items: T[] = [];
    for (let count = this.varint(); count > 0; count--) items.push(readItem());
    return items;
  }

  /** A view, so the buffer itself must be aligned. */
  array<T>(type: ArrayType<T>, length: number): T {
    const size = type.BYTES_PER_ELEMENT;
    const start = Math.ceil(this.position / size) * size;
    this.position = start + length * size;
    return new type(this.buffer.buffer as ArrayBuffer, this.buffer.byteOffset + start, length);
  }
}

export function encodeWith(write: (writer: ByteWriter) => void): Buffer {
  const writer = new ByteWriter();
  write(writer);
  return writer.written;
}
