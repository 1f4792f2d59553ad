// A growing buffer that numbers and short strings are written to without making other objects.

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
/** Up to here a loop is faster than a call into the runtime. */
const SHORT_BYTES = 40;
/** The same for a copy, which needs a view of its source. */
const SHORT_COPY_BYTES = 96;

function digitCount(magnitude: number): number {
  let count = 1;
  for (let limit = 10; magnitude >= limit; limit *= 10) count++;
  return count;
}

export class ByteWriter {
  /** Replaced when it grows, so do not keep it across a write. */
  bytes: Buffer;
  length = 0;

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafeSlow(capacity);
  }

  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(this.length + count, 2 * this.bytes.length));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  repeat(value: number, count: number): void {
    this.reserve(count);
    const { bytes, length: start } = this;
    this.length += count;
    if (count > SHORT_BYTES) Uint8Array.prototype.fill.call(bytes, value, start, start + count);
    else for (let at = start; at < start + count; at++) bytes[at] = value;
  }

  int16(value: number): void {
    this.reserve(2);
    this.bytes[this.length++] = value >> 8;
    this.bytes[this.length++] = value;
  }

  int32(value: number): void {
    this.reserve(4);
    this.setInt32(this.length, value);
    this.length += 4;
  }

  setInt32(at: number, value: number): void {
    const bytes = this.bytes;
    bytes[at] = value >> 24;
    bytes[at + 1] = value >> 16;
    bytes[at + 2] = value >> 8;
    bytes[at + 3] = value;
  }

  append(source: Uint8Array, start = 0, end = source.length): void {
    this.reserve(end - start);
    if (end - start > SHORT_COPY_BYTES) {
      this.bytes.set(new Uint8Array(source.buffer, source.byteOffset + start, end - start), this.length);
      this.length += end - start;
      return;
    }
    const bytes = this.bytes;
    let at = this.length;
    for (let index = start; index < end; index++) bytes[at++] = source[index];
    this.length = at;
  }

  /** As UTF-8. */
  string(text: string): void {
    if (text.length <= SHORT_BYTES && this.#ascii(text)) return;
    const isLong = text.length > 4096;
    this.reserve(isLong ? Buffer.byteLength(text) : 3 * text.length);
    this.length += this.bytes.write(text, this.length);
  }

  #ascii(text: string): boolean {
    this.reserve(text.length);
    const bytes = this.bytes;
    let at = this.length;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) return false;
      bytes[at++] = code;
    }
    this.length = at;
    return true;
  }

  /** The decimal digits of a safe integer. */
  integer(value: number): void {
    if (value < 0) this.byte(MINUS);
    const magnitude = Math.abs(value);
    this.#digits(magnitude, digitCount(magnitude));
  }

  /** A safe integer divided by 10^scale, with `scale` digits after the point. */
  decimal(value: number, scale: number): void {
    if (value < 0) this.byte(MINUS);
    const magnitude = Math.abs(value);
    this.#digits(magnitude, Math.max(digitCount(magnitude), scale + 1));
    this.reserve(1);
    const bytes = this.bytes;
    const pointAt = this.length - scale;
    for (let at = this.length++; at > pointAt; at--) bytes[at] = bytes[at - 1];
    bytes[pointAt] = POINT;
  }

  #digits(magnitude: number, count: number): void {
    this.reserve(count);
    const { bytes, length: start } = this;
    let at = (this.length += count);
    let large = magnitude;
    while (large > 0x7fffffff) {
      const digit = large % 10;
      bytes[--at] = ZERO + digit;
      large = (large - digit) / 10;
    }
    let small = large | 0;
    while (at > start) {
      const rest = (small / 10) | 0;
      bytes[--at] = ZERO + small - rest * 10;
      small = rest;
    }
  }
}
