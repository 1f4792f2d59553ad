// PostgreSQL's binary COPY format: a header, then for each row a field count and that many values with their lengths.
import { badFormat, NULL_FIELD, RecordReader } from "./records.js";

export const BINARY_SIGNATURE = Buffer.from("PGCOPY\n\xff\r\n\0", "latin1");
/** The signature, the flags and the length of an extension. */
export const BINARY_HEADER_BYTES = BINARY_SIGNATURE.length + 8;
const END_OF_ROWS = -1;

export class BinaryReader extends RecordReader {
  #hasHeader = false;
  #hasTrailer = false;

  protected readRecord(): boolean {
    if (!this.#hasHeader) return this.#readHeader();
    if (this.position === this.bytes.length) return false;
    if (this.#hasTrailer) throw badFormat("received copy data after EOF marker");
    this.line++;
    if (this.#readRow()) return true;
    if (this.isLastChunk) throw badFormat("unexpected EOF in COPY data");
    this.line--;
    return false;
  }

  #readHeader(): boolean {
    const { bytes } = this;
    if (!bytes.subarray(0, BINARY_SIGNATURE.length).equals(BINARY_SIGNATURE)) {
      throw badFormat("COPY file signature not recognized", {
        hint: "Is the file text or CSV rather than binary?",
      });
    }
    const end = bytes.length < BINARY_HEADER_BYTES ? Infinity : BINARY_HEADER_BYTES + bytes.readUInt32BE(15);
    if (end > bytes.length) {
      if (this.isLastChunk) throw badFormat("invalid COPY file header");
      return false;
    }
    if (bytes.readUInt16BE(BINARY_SIGNATURE.length) !== 0)
      throw badFormat("unrecognized critical flags in COPY file header");
    this.position = end;
    return (this.#hasHeader = true);
  }

  #readRow(): boolean {
    const { bytes, width, starts, ends } = this;
    let at = this.position + 2;
    if (at > bytes.length) return false;
    const fieldCount = bytes.readInt16BE(this.position);
    if (fieldCount === END_OF_ROWS) {
      this.position = at;
      return (this.#hasTrailer = true);
    }
    if (fieldCount !== width) throw badFormat(`row field count is ${fieldCount}, expected ${width}`);
    for (let field = this.count * width, last = field + width; field < last; field++) {
      if (at + 4 > bytes.length) return false;
      const length = bytes.readInt32BE(at);
      if (length < -1) throw badFormat("invalid field size");
      at += 4;
      starts[field] = length === -1 ? NULL_FIELD : at;
      at += Math.max(length, 0);
      if (at > bytes.length) return false;
      ends[field] = at;
    }
    this.position = at;
    this.lines[this.count++] = this.line;
    return true;
  }
}
