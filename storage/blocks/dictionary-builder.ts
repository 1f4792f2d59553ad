// Gives each distinct value of a block's column a one-byte code, or finds out early that there are too many.
// Rows that are already codes or bytes are matched as they are, so only a new entry is ever made into a string.
import {
  textAt,
  valueAt,
  type DictionaryVector,
  type TextVector,
  type Vector,
} from "../../sql/data/vector.js";
import type { Cell } from "../format/cell.js";

/** One-byte codes only, so that loops meet one shape of dictionary. */
const MAX_ENTRIES = 256;
const SLOT_BITS = 10;
const SLOTS = 2 ** SLOT_BITS;
const NO_CODE = -1;

/** Where an entry's bytes were first seen. */
interface Sighting {
  readonly bytes: Buffer;
  readonly start: number;
  readonly length: number;
  readonly code: number;
}

export class DictionaryBuilder {
  readonly codes: Uint8Array;
  readonly codeOf = new Map<Cell, number>();
  readonly #maxEntries: number;
  readonly #isLarge: (cell: Cell) => boolean;
  /** From each source dictionary's codes to ours. */
  readonly #translations = new Map<DictionaryVector, Int16Array>();
  /** An open hash table. */
  #sightings: (Sighting | undefined)[] | undefined;

  constructor(rows: number, isLarge: (cell: Cell) => boolean) {
    this.codes = new Uint8Array(rows);
    this.#maxEntries = Math.min(MAX_ENTRIES, Math.max(3, rows / 2));
    this.#isLarge = isLarge;
  }

  /** Encodes some rows as the block's rows from `at` on. False if the column does not suit a dictionary. */
  add(vector: Vector, from: number, to: number, at: number): boolean {
    if (vector.kind === "dictionary") return this.#addCodes(vector, from, to, at);
    if (vector.kind === "text") return this.#addText(vector, from, to, at);
    let previous: Cell | undefined;
    let code = 0;
    for (let row = from; row < to; row++) {
      const cell = valueAt(vector, row) as Cell;
      if (cell !== previous) code = this.#encode((previous = cell));
      if (code === NO_CODE) return false;
      this.codes[at + row - from] = code;
    }
    return true;
  }

  #encode(cell: Cell): number {
    let code = this.codeOf.get(cell);
    if (code !== undefined) return code;
    if (this.codeOf.size >= this.#maxEntries || this.#isLarge(cell)) return NO_CODE;
    this.codeOf.set(cell, (code = this.codeOf.size));
    return code;
  }

  #addCodes(vector: DictionaryVector, from: number, to: number, at: number): boolean {
    let translation = this.#translations.get(vector);
    if (!translation)
      this.#translations.set(vector, (translation = new Int16Array(vector.entries.length).fill(NO_CODE)));
    for (let row = from; row < to; row++) {
      const old = vector.codes[row];
      if (translation[old] === NO_CODE) translation[old] = this.#encode(vector.entries[old] as Cell);
      if (translation[old] === NO_CODE) return false;
      this.codes[at + row - from] = translation[old];
    }
    return true;
  }

  #addText(vector: TextVector, from: number, to: number, at: number): boolean {
    const { nulls } = vector;
    this.#sightings ??= new Array<Sighting | undefined>(SLOTS).fill(undefined);
    for (let row = from; row < to; row++) {
      const code =
        nulls !== null && nulls[row] !== 0
          ? this.#encode(null)
          : this.#encodeBytes(this.#sightings, vector, row);
      if (code === NO_CODE) return false;
      this.codes[at + row - from] = code;
    }
    return true;
  }

  #encodeBytes(sightings: (Sighting | undefined)[], vector: TextVector, row: number): number {
    const { bytes, offsets } = vector;
    const start = offsets[row];
    const length = offsets[row + 1] - start;
    // A few bytes tell most entries apart, and all of them are compared anyway.
    const sample =
      length === 0
        ? 0
        : bytes[start] |
          (bytes[start + (length >> 1)] << 8) |
          (bytes[start + length - 1] << 16) |
          (bytes[start + Math.max(0, length - 2)] << 24);
    let slot = Math.imul(sample + length, 0x9e3779b1) >>> (32 - SLOT_BITS);
    for (let seen; (seen = sightings[slot]); slot = (slot + 1) % SLOTS) {
      if (seen.length !== length) continue;
      let index = 0;
      while (index < length && bytes[start + index] === seen.bytes[seen.start + index]) index++;
      if (index === length) return seen.code;
    }
    const code = this.#encode(textAt(vector, row));
    sightings[slot] = { bytes, start, length, code };
    return code;
  }
}
