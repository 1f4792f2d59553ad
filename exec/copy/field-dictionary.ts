// Numbers the spellings that a text column's fields have, so that each is converted once and the column is loaded as codes.
import type { Value } from "../../sql/core/value.js";

const MAX_ENTRIES = 256;
const MAX_FIELD_BYTES = 64;
const SLOT_BITS = 10;
export const NO_CODE = -1;

export class FieldDictionary {
  /** The first is NULL. */
  readonly entries: Value[] = [null];
  /** An open hash table of codes, in which 0 is free. */
  readonly #slots = new Uint8Array(2 ** SLOT_BITS);
  readonly #lengths = new Uint8Array(MAX_ENTRIES);
  /** Each entry's spelling, in words. */
  readonly #words = new Int32Array((MAX_ENTRIES * MAX_FIELD_BYTES) / 4);
  readonly #sought = new Int32Array(MAX_FIELD_BYTES / 4);

  /** A code equal to `entries.length` is new, and the caller must push its value. NO_CODE if it has no room for the field. */
  codeOf(input: DataView, start: number, length: number): number {
    if (length > MAX_FIELD_BYTES) return NO_CODE;
    const sought = this.#sought;
    const words = this.#words;
    const slots = this.#slots;
    const wordCount = (length + 3) >> 2;
    let hash = length;
    for (let index = 0; index < wordCount; index++) {
      const word = wordAt(input, start + 4 * index, length - 4 * index);
      sought[index] = word;
      hash = Math.imul(hash ^ word, 0x9e3779b1);
    }
    let slot = hash >>> (32 - SLOT_BITS);
    for (let code; (code = slots[slot]) !== 0; slot = (slot + 1) & (slots.length - 1)) {
      if (this.#lengths[code] !== length) continue;
      const first = (code * MAX_FIELD_BYTES) >> 2;
      let index = 0;
      while (index < wordCount && words[first + index] === sought[index]) index++;
      if (index === wordCount) return code;
    }
    return this.#add(slot, length);
  }

  #add(slot: number, length: number): number {
    const code = this.entries.length;
    if (code === MAX_ENTRIES) return NO_CODE;
    this.#slots[slot] = code;
    this.#lengths[code] = length;
    this.#words.set(this.#sought, (code * MAX_FIELD_BYTES) >> 2);
    return code;
  }
}

/** Up to four of the `remaining` bytes at `at`, padded with zeros. */
function wordAt(input: DataView, at: number, remaining: number): number {
  if (remaining >= 4) return input.getInt32(at, true);
  if (at + 4 <= input.byteLength) return input.getInt32(at, true) & ((1 << (8 * remaining)) - 1);
  let word = 0;
  for (let index = 0; index < remaining; index++) word |= input.getUint8(at + index) << (8 * index);
  return word;
}
