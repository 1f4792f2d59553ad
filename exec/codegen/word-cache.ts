// Remembers the words of short texts by their bytes, so that a key which comes again is not made into a string.
import type { TextVector } from "../../sql/data/vector.js";

const MIN_TEXT_BYTES = 4;
const MAX_TEXT_BYTES = 32;
const FIRST_SLOTS = 64;
const MAX_SLOTS = 2 ** 16;
/** Four bytes at a time, and then the length. */
const PARTS_PER_SLOT = MAX_TEXT_BYTES / 4 + 1;
/** With fewer hits for each miss, it is not worth asking. */
const MIN_HITS_PER_MISS = 0.5;

/** Each text has a pair of slots, where it replaces the older. */
export class WordCache {
  #texts = new Int32Array(FIRST_SLOTS * PARTS_PER_SLOT);
  #words = new Float64Array(FIRST_SLOTS);
  readonly #sought = new Int32Array(PARTS_PER_SLOT);
  #view: DataView = new DataView(new ArrayBuffer(0));
  #offsets: Uint32Array = new Uint32Array(0);
  /** Where the text that was last missed belongs, or -1. */
  #slot = -1;
  #hits = 0;
  #misses = 0;
  #isUseful = true;

  use({ bytes, offsets }: TextVector): this {
    if (offsets !== this.#offsets) this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#offsets = offsets;
    return this;
  }

  /** NaN if it is not known. Then `remember` may be told. */
  find(row: number): number {
    const start = this.#offsets[row] | 0;
    const length = (this.#offsets[row + 1] - start) | 0;
    this.#slot = -1;
    if (!this.#isUseful || length < MIN_TEXT_BYTES || length > MAX_TEXT_BYTES) return NaN;
    const [view, sought, texts] = [this.#view, this.#sought, this.#texts];
    const parts = (length + 3) >> 2;
    let hash = (sought[0] = length);
    for (let part = 0; part < parts; part++) {
      const bytes = (sought[part + 1] = view.getInt32(start + Math.min(4 * part, length - 4), true));
      hash = Math.imul(hash ^ bytes, 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    const pair = hash & (this.#words.length - 2);
    for (let slot = pair; slot < pair + 2; slot++) {
      let differences = 0;
      for (let part = 0; part <= parts; part++)
        differences |= texts[slot * PARTS_PER_SLOT + part] ^ sought[part];
      if (differences !== 0) continue;
      this.#hits++;
      return this.#words[slot];
    }
    this.#slot = pair;
    return NaN;
  }

  remember(word: number): number {
    const slot = this.#slot;
    if (slot < 0) return word;
    const at = slot * PARTS_PER_SLOT;
    this.#texts.copyWithin(at + PARTS_PER_SLOT, at, at + PARTS_PER_SLOT);
    this.#texts.set(this.#sought, at);
    this.#words[slot + 1] = this.#words[slot];
    this.#words[slot] = word;
    if (++this.#misses * 4 > this.#words.length) this.#review();
    return word;
  }

  #review(): void {
    const slots = this.#words.length;
    if (slots === MAX_SLOTS) {
      if (this.#misses < 2 * MAX_SLOTS) return;
      this.#isUseful = this.#hits >= this.#misses * MIN_HITS_PER_MISS;
    } else {
      this.#texts = new Int32Array(slots * 4 * PARTS_PER_SLOT);
      this.#words = new Float64Array(slots * 4);
    }
    this.#hits = this.#misses = 0;
  }
}
