// Writes a table as ASCII lines with `|` between the fields, which COPY and DuckDB both read.
import { closeSync, openSync, writeFileSync } from "node:fs";

const BUFFER_BYTES = 2 ** 20;
const MAX_ROW_BYTES = 1024;
const [BAR, NEWLINE, POINT, MINUS, ZERO] = Buffer.from("|\n.-0");

export class TableWriter {
  readonly #file: number;
  readonly #buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  #length = 0;

  constructor(path: string) {
    this.#file = openSync(path, "w");
  }

  #digits(value: number, minimum: number): void {
    let count = minimum;
    for (let limit = 10 ** minimum; value >= limit; limit *= 10) count++;
    for (let index = this.#length + count - 1, rest = value; index >= this.#length; index--) {
      const tens = Math.floor(rest / 10);
      this.#buffer[index] = ZERO + rest - tens * 10;
      rest = tens;
    }
    this.#length += count;
  }

  #endField(): this {
    this.#buffer[this.#length++] = BAR;
    return this;
  }

  integer(value: number): this {
    this.#digits(value, 1);
    return this.#endField();
  }

  hundredths(value: number): this {
    if (value < 0) this.#buffer[this.#length++] = MINUS;
    this.#digits(Math.floor(Math.abs(value) / 100), 1);
    this.#buffer[this.#length++] = POINT;
    this.#digits(Math.abs(value) % 100, 2);
    return this.#endField();
  }

  text(value: string): this {
    for (let index = 0; index < value.length; index++) this.#buffer[this.#length++] = value.charCodeAt(index);
    return this.#endField();
  }

  bytes(source: Buffer, start: number, length: number): this {
    for (let index = start; index < start + length; index++) this.#buffer[this.#length++] = source[index];
    return this.#endField();
  }

  endRow(): void {
    this.#buffer[this.#length - 1] = NEWLINE;
    if (this.#length > BUFFER_BYTES - MAX_ROW_BYTES) this.#flush();
  }

  #flush(): void {
    writeFileSync(this.#file, this.#buffer.subarray(0, this.#length));
    this.#length = 0;
  }

  close(): void {
    this.#flush();
    closeSync(this.#file);
  }
}
