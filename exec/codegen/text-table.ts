// Numbers distinct texts by their UTF-8, from 0 and in order of arrival. It keeps them in one buffer, so text that is
// stored as bytes never becomes a string, and millions of keys cost the garbage collector nothing.
import { randomInt } from "node:crypto";
import type { TextVector } from "../../sql/data/vector.js";
import { ByteWriter } from "../../storage/format/bytes.js";
import { HeldMemory } from "../heap.js";

export const ABSENT = -1;

/** So that nobody can choose texts that collide. */
const SEED = randomInt(2 ** 31) | 0;
const FIRST_CAPACITY = 4;
const FIRST_BYTES = 256;
/** Below this, a loop is faster than a call into the runtime. */
const SHORT_COPY_BYTES = 64;

export const viewOfBytes = (bytes: Buffer): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** One step of a hash. */
export function mix(hash: number, bits: number): number {
  const product = Math.imul(hash ^ bits, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Four bytes at a time, of which the last four may overlap those before. */
function hashOf(view: DataView, start: number, end: number): number {
  let hash = mix(SEED, end - start);
  if (end - start < 4) for (let at = start; at < end; at++) hash = mix(hash, view.getUint8(at));
  else {
    for (let at = start; at < end - 4; at += 4) hash = mix(hash, view.getInt32(at, true));
    hash = mix(hash, view.getInt32(end - 4, true));
  }
  return mix(hash, 0);
}

function areSame(
  view: DataView,
  start: number,
  other: DataView,
  otherStart: number,
  length: number,
): boolean {
  let at = 0;
  for (; at + 4 <= length; at += 4)
    if (view.getInt32(start + at, true) !== other.getInt32(otherStart + at, true)) return false;
  for (; at < length; at++) if (view.getUint8(start + at) !== other.getUint8(otherStart + at)) return false;
  return true;
}

const scratch = new ByteWriter();
let scratchBuffer = scratch.buffer;
let scratchView = viewOfBytes(scratchBuffer);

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
    const hash = hashOf(view, start, end);
    const mask = slots.length - 2;
    let slot = hash & mask;
    for (; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      if (slots[slot] !== hash) continue;
      const number = slots[slot + 1] - 1;
      const known = offsets[number];
      if (offsets[number + 1] - known === end - start && areSame(view, start, this.#view, known, end - start))
        return number;
    }
    if (!adds) return ABSENT;
    slots[slot] = hash;
    slots[slot + 1] = this.count + 1;
    return this.#append(view, start, end);
  }

  numberOf(text: string, adds: boolean): number {
    scratch.clear();
    scratch.rawText(text, "utf8");
    if (scratch.buffer !== scratchBuffer) scratchView = viewOfBytes((scratchBuffer = scratch.buffer));
    return this.numberOfBytes(scratchView, 0, scratch.length, adds);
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
    const own = this.#view;
    if (length > SHORT_COPY_BYTES)
      this.#bytes.set(new Uint8Array(view.buffer, view.byteOffset + start, length), target);
    else {
      let at = 0;
      for (; at + 4 <= length; at += 4) own.setInt32(target + at, view.getInt32(start + at, true), true);
      for (; at < length; at++) own.setUint8(target + at, view.getUint8(start + at));
    }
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
