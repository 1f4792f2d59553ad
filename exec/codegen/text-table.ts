// Numbers distinct texts by their UTF-8, from 0 and in order of arrival. It keeps them in one buffer, so text that is
// stored as bytes never becomes a string, and millions of keys cost the garbage collector nothing.
import { randomInt } from "node:crypto";
import {
  areSameBytes,
  copyShort,
  hashBytes,
  SHORT_COPY_BYTES,
  viewOfBytes,
} from "../../sql/data/short-bytes.js";
import type { TextVector } from "../../sql/data/vector.js";
import { ByteWriter } from "../../storage/format/bytes.js";
import { HeldMemory } from "../heap.js";

export const ABSENT = -1;

/** So that nobody can choose texts that collide. */
const SEED = randomInt(2 ** 31) | 0;
const FIRST_CAPACITY = 4;
const FIRST_BYTES = 256;

const scratch = new ByteWriter();
let scratchBuffer = scratch.buffer;
let scratchView = viewOfBytes(scratchBuffer);

/** Leaves a text's UTF-8 at the start of `scratchView`, and gives its length. */
function encode(text: string): number {
  scratch.clear();
  scratch.rawText(text, "utf8");
  if (scratch.buffer !== scratchBuffer) scratchView = viewOfBytes((scratchBuffer = scratch.buffer));
  return scratch.length;
}

/** The same as the hash of its bytes. */
export function hashText(seed: number, text: string): number {
  const length = encode(text);
  return hashBytes(seed, scratchView, 0, length);
}

export class TextTable {
  count = 0;
  #bytes = Buffer.allocUnsafe(FIRST_BYTES);
  #view = viewOfBytes(this.#bytes);
  #offsets = new Uint32Array(FIRST_CAPACITY + 1);
  /** Open addressing, at most half full. A slot is a hash, and its text's number plus one or else 0. */
  #slots = new Int32Array(FIRST_CAPACITY * 4);
  readonly #memory = new HeldMemory();

  /** A text that it has not met is numbered only if `adds`, and is otherwise `ABSENT`. */
  numberOfBytes(view: DataView, start: number, end: number, adds: boolean): number {
    const slots = this.#slots;
    const offsets = this.#offsets;
    const hash = hashBytes(SEED, view, start, end);
    const mask = slots.length - 2;
    let slot = hash & mask;
    for (; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      if (slots[slot] !== hash) continue;
      const number = slots[slot + 1] - 1;
      const known = offsets[number];
      if (
        offsets[number + 1] - known === end - start &&
        areSameBytes(view, start, this.#view, known, end - start)
      )
        return number;
    }
    if (!adds) return ABSENT;
    slots[slot] = hash;
    slots[slot + 1] = this.count + 1;
    return this.#append(view, start, end);
  }

  numberOf(text: string, adds: boolean): number {
    const length = encode(text);
    return this.numberOfBytes(scratchView, 0, length, adds);
  }

  /** All the texts, by number. Nothing is copied. */
  whole(): TextVector {
    const offsets = this.#offsets.subarray(0, this.count + 1);
    const bytes = this.#bytes.subarray(0, offsets[this.count]);
    return { kind: "text", bytes, offsets, ascii: false, nulls: null };
  }

  #append(view: DataView, start: number, end: number): number {
    const number = this.count++;
    const target = this.#offsets[number];
    const length = end - start;
    if (target + length > this.#bytes.length) this.#growBytes(target, target + length);
    if (length > SHORT_COPY_BYTES)
      this.#bytes.set(new Uint8Array(view.buffer, view.byteOffset + start, length), target);
    else copyShort(view, start, length, this.#view, target);
    this.#offsets[number + 1] = target + length;
    if (this.count === this.#offsets.length - 1) this.#growSlots();
    return number;
  }

  #growBytes(used: number, needed: number): void {
    const size = Math.max(needed, this.#bytes.length * (used < 2 ** 22 ? 4 : 2));
    this.#memory.add(size - this.#bytes.length);
    const bytes = Buffer.allocUnsafe(size);
    this.#bytes.copy(bytes, 0, 0, used);
    this.#view = viewOfBytes((this.#bytes = bytes));
  }

  #growSlots(): void {
    const capacity = this.count * (this.count < 2 ** 16 ? 4 : 2);
    this.#memory.add((capacity - this.count) * 5 * Int32Array.BYTES_PER_ELEMENT);
    const offsets = new Uint32Array(capacity + 1);
    offsets.set(this.#offsets);
    this.#offsets = offsets;
    const old = this.#slots;
    const slots = (this.#slots = new Int32Array(capacity * 4));
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = old[from] & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
  }
}
