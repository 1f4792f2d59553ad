// LIKE on a text vector's bytes, for patterns without `_`. UTF-8 lets a piece be found byte by byte, so no string is made.
//
// The first piece between two % signs is sought through all the rows at once. Wherever it occurs it covers one of
// the few bytes that are sampled at every so many, and a table tells whether those are a part of it.
import type { Batch } from "../../sql/data/batch.js";
import type { TextVector } from "../../sql/data/vector.js";

/** Bounds the time of a search, which is at most bytes × piece. */
const MAX_PIECE_BYTES = 64;
const SAMPLE_BYTES = 4;
const TABLE_BITS = 14;
/** With fewer of its rows selected, they are searched one by one. */
const MIN_SELECTED_SHARE = 1 / 4;

let scratch = new Uint8Array(0);

export const isDense = ({ offsets }: TextVector, { count }: Batch): boolean =>
  count >= offsets.length * MIN_SELECTED_SHARE;

let lowered = Buffer.alloc(0);
let loweredWords = new Int32Array(0);

/** For an ASCII vector. It holds until the next call. */
export function inLowerCase(vector: TextVector): TextVector {
  const wordCount = (vector.bytes.length + 3) >> 2;
  if (loweredWords.length < wordCount)
    lowered = Buffer.from((loweredWords = new Int32Array(wordCount)).buffer);
  lowered.set(vector.bytes);
  const words = loweredWords;
  for (let index = 0; index < wordCount; index++) {
    // The top bit of each byte tells first whether it is at least A, and then whether it is past Z.
    const isCapital = (words[index] + 0x3f3f3f3f) & ~(words[index] + 0x25252525) & 0x80808080;
    words[index] |= isCapital >>> 2;
  }
  return { ...vector, bytes: lowered };
}

const slotOf = (sample: number): number => Math.imul(sample, 0x9e3779b1) >>> (32 - TABLE_BITS);

function isAt(bytes: Uint8Array, start: number, piece: Uint8Array): boolean {
  for (let index = 0; index < piece.length; index++) if (bytes[start + index] !== piece[index]) return false;
  return true;
}

/** Where the first occurrence between `from` and `to` starts, or -1. */
function search(bytes: Uint8Array, from: number, to: number, piece: Uint8Array): number {
  const [first, last] = [piece[0], piece[piece.length - 1]];
  for (let start = from, end = from + piece.length - 1; end < to; start++, end++)
    if (((bytes[start] ^ first) | (bytes[end] ^ last)) === 0 && isAt(bytes, start, piece)) return start;
  return -1;
}

/** The place of the first sample that is in the table, or else of one near the last. */
function nextHit(
  view: DataView,
  first: number,
  last: number,
  stride: number,
  mask: number,
  table: Uint8Array,
): number {
  const hitAt = (place: number): number => table[slotOf(view.getInt32(place | 0, true) & mask)];
  let place = first;
  for (const stop = last - 4 * stride; place <= stop; place = (place + 4 * stride) | 0) {
    const hits =
      hitAt(place) |
      (hitAt(place + stride) << 1) |
      (hitAt(place + 2 * stride) << 2) |
      (hitAt(place + 3 * stride) << 3);
    if (hits !== 0) return place + (31 - Math.clz32(hits & -hits)) * stride;
  }
  return place;
}

class Sampler {
  readonly #table = new Uint8Array(2 ** TABLE_BITS);
  readonly #mask: number;
  readonly #stride: number;

  constructor(readonly piece: Uint8Array) {
    const width = Math.min(SAMPLE_BYTES, Math.floor(piece.length / 2) + 1);
    this.#mask = -1 >>> (32 - 8 * width);
    this.#stride = piece.length - width + 1;
    const padded = Buffer.concat([piece, Buffer.alloc(SAMPLE_BYTES)]);
    for (let at = 0; at < this.#stride; at++) this.#table[slotOf(padded.readInt32LE(at) & this.#mask)] = 1;
  }

  /** As `search`. `view` is of `bytes`. */
  search(bytes: Uint8Array, view: DataView, from: number, to: number): number {
    const { piece } = this;
    const stride = this.#stride;
    const lastSample = to - SAMPLE_BYTES;
    let start = from;
    for (; start + stride - 1 <= lastSample; start += stride) {
      start = nextHit(view, start + stride - 1, lastSample, stride, this.#mask, this.#table) - stride + 1;
      const found = search(bytes, start, Math.min(to, start + stride - 1 + piece.length), piece);
      if (found >= 0) return found;
    }
    return search(bytes, start, to, piece);
  }
}

export class BytePattern {
  readonly #prefix: Uint8Array;
  readonly #middle: readonly Uint8Array[];
  /** Undefined if the pattern has no %. */
  readonly #suffix: Uint8Array | undefined;
  readonly #sampler: Sampler | undefined;

  private constructor(pieces: readonly Uint8Array[]) {
    this.#prefix = pieces[0];
    this.#middle = pieces.slice(1, -1).filter(({ length }) => length > 0);
    this.#suffix = pieces.length > 1 ? pieces.at(-1) : undefined;
    this.#sampler = this.#middle.length > 0 ? new Sampler(this.#middle[0]) : undefined;
  }

  /** From the texts between a pattern's % signs. Undefined if one is too long. */
  static of(texts: readonly string[]): BytePattern | undefined {
    const pieces = texts.map((text) => Buffer.from(text));
    const isShort = pieces.slice(1, -1).every(({ length }) => length <= MAX_PIECE_BYTES);
    return isShort ? new BytePattern(pieces) : undefined;
  }

  get searches(): boolean {
    return this.#sampler !== undefined;
  }

  /** Keeps the rows that match, or with `wanted` false those that do not. It does not look for NULLs. */
  select(vector: TextVector, rows: Batch, passed: Int32Array, wanted: boolean): number {
    const { bytes, offsets } = vector;
    const { selection, offset, count: total } = rows;
    const matches =
      this.#sampler && isDense(vector, rows) ? this.#matchAll(vector, this.#sampler) : undefined;
    const unwanted = wanted ? 0 : 1;
    let count = 0;
    for (let position = offset; position < offset + total; position++) {
      const row = selection === null ? position : selection[position];
      passed[count] = row;
      count += unwanted ^ (matches ? matches[row] : this.#match(bytes, offsets[row], offsets[row + 1]));
    }
    return count;
  }

  /** 1 for each row that matches. It holds until the next call. */
  #matchAll({ bytes, offsets }: TextVector, sampler: Sampler): Uint8Array {
    const rowCount = offsets.length - 1;
    if (scratch.length < rowCount) scratch = new Uint8Array(rowCount);
    const matches = scratch.fill(0, 0, rowCount);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let row = 0; row < rowCount; row++) {
      const found = sampler.search(bytes, view, offsets[row], offsets[rowCount]);
      if (found < 0) break;
      while (offsets[row + 1] <= found) row++;
      matches[row] = this.#match(bytes, offsets[row], offsets[row + 1], found);
    }
    return matches;
  }

  /** 1 or 0. No piece between two % signs starts before `earliest`. */
  #match(bytes: Uint8Array, start: number, end: number, earliest = start): number {
    const [prefix, middle, suffix] = [this.#prefix, this.#middle, this.#suffix];
    if (suffix === undefined) return end - start === prefix.length && isAt(bytes, start, prefix) ? 1 : 0;
    const to = end - suffix.length;
    if (start + prefix.length > to || !isAt(bytes, start, prefix) || !isAt(bytes, to, suffix)) return 0;
    let from = Math.max(earliest, start + prefix.length);
    for (let index = 0; index < middle.length; index++) {
      const found = search(bytes, from, to, middle[index]);
      if (found < 0) return 0;
      from = found + middle[index].length;
    }
    return 1;
  }
}
